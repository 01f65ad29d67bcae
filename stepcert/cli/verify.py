"""`stepcert verify`: a proof or a counterexample for the user's step-size condition."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepcert.cli import claim_options as claim
from stepcert.cli.options import JsonFlag, LatexFlag, LeanFlag, TimeLimit
from stepcert.cli.output import VERDICT_STYLES, console, exit_code, print_json
from stepcert_numerics.file_kinds import LEAN
from stepcert_numerics.saving import save
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT
from stepcert_theory.errors import InputError

if TYPE_CHECKING:
    from stepcert_proofs.results.verify import Result


def verify(
    context: typer.Context,
    targets: claim.Targets,
    assume: claim.Assume = None,
    when: claim.When = None,
    given: claim.Given = None,
    rate: claim.Rate = None,
    offset: claim.Offset = None,
    contracts: claim.Contracts = False,
    parameters: claim.Parameters = None,
    update: claim.Update = None,
    batch: claim.Batch = None,
    distance: claim.Distance = None,
    functions: claim.Functions = None,
    operators: claim.Operators = None,
    sets: claim.Sets = None,
    vectors: claim.Vectors = None,
    draws: claim.Draws = None,
    steps: claim.Steps = None,
    potential: claim.Potential = None,
    measure: claim.Measure = None,
    step_size: claim.StepSize = None,
    find: claim.Find = None,
    hints: claim.Hints = None,
    show: claim.Show = None,
    only: claim.Only = None,
    explain: Annotated[bool, typer.Option("--explain", help="Give every proof of a file in full.")] = False,
    latex: LatexFlag = False,
    certificate: claim.CertificateFile = None,
    lean: LeanFlag = False,
    export_lean: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Save the proof as a Lean file.")
    ] = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    as_json: JsonFlag = False,
) -> None:
    """Prove a step-size condition, or refute it with an instance.

    The step size is eta. sgd-contraction has the symbols m and L, sgd-moment also C, S and d, and
    q-contraction has gamma. For example:

    \b
    stepcert verify sgd-contraction --when "eta <= m/L^2" --rate "1 - eta*m"
    """
    from stepcert import claims

    if lean:
        from stepcert_proofs.rendering.lean import find_lean

        find_lean()
    results = list(claim.outcomes(claims.verify, context.params))
    if lean:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(claims.checked_by_lean, results))
    if export_lean:
        _export(results, export_lean)
    claim.save(results, certificate)
    if as_json:
        print_json({"claims": [result.to_json() for result in results]})
    elif latex:
        print("\n".join(result.latex() for result in results))
    else:
        for result in results:
            _show(result, in_full=explain or len(results) == 1 or result.verdict != result.claim.expect)
        if results[1:]:
            print(_summary(results))
    raise typer.Exit(exit_code((result.verdict, result.claim.expect) for result in results))


def _export(results: list[Result], path: Path) -> None:
    if results[1:]:
        raise InputError("a Lean file holds one claim; pick it with --only NAME")
    if not results[0]:
        typer.echo(f"nothing was proved, so {path} was not written", err=True)
        return
    save(path, LEAN, results[0].lean())


def _show(result: Result, in_full: bool) -> None:
    from rich.text import Text

    remarks = [f"checked by {' and '.join(result.checked_by)}"] if result.checked_by else []
    if result.claim.name and result.verdict != result.claim.expect:
        remarks.append(f"but expected {result.claim.expect}")
    verdict = (f"{result.verdict:9}", f"bold {VERDICT_STYLES[result.verdict]}")
    remark = (f"  ({', '.join(remarks)})" if remarks else "", "dim")
    console().print(Text.assemble(verdict, " ", result.label, remark), soft_wrap=True)
    if in_full:
        print(f"\n{result.explanation}\n")


def _summary(results: list[Result]) -> str:
    counts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(r.verdict for r in results).items())
    surprises = sum(result.verdict != result.claim.expect for result in results)
    return f"{len(results)} claims: {counts}; {f'{surprises} not' if surprises else 'all'} as expected."
