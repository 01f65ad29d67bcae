"""The options that mean the same in every command."""

from typing import Annotated

from typer import Option

JsonFlag = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
LatexFlag = Annotated[bool, Option("--latex", help="Print each statement and its proof as LaTeX.")]
LeanFlag = Annotated[bool, Option("--lean", help="Have Lean 4 check each proof as well.")]
Seed = Annotated[int, Option(metavar="S", help="The seed of the simulations.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each proof; past that it is undecided.")]
