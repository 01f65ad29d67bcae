"""The options that mean the same in every command."""

import logging
from typing import Annotated

from typer import Option, echo


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        echo(record.getMessage(), err=True)


def _show_progress(lean: bool) -> bool:
    """Lean's first run compiles a library, and says so."""
    if lean:
        logger = logging.getLogger("stepcert.lean")
        logger.handlers = [_Progress()]
        logger.setLevel(logging.INFO)
    return lean


JsonFlag = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
LatexFlag = Annotated[bool, Option("--latex", help="Print each statement and its proof as LaTeX.")]
LeanFlag = Annotated[
    bool, Option("--lean", callback=_show_progress, help="Have Lean 4 check each proof as well.")
]
Seed = Annotated[int, Option(metavar="S", help="The seed of the simulations.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="For each proof; past that it is undecided.")]

# How to read a table, where it could be read in two ways.
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether the first row holds names.")]
DecimalMark = Annotated[str | None, Option(metavar="MARK", help="The decimal mark: a point or a comma.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook to read.")]
