"""`stepcert report`: one HTML file for a reviewer."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from stepcert.cli.options import JsonFlag, LeanFlag, Seed, TimeLimit
from stepcert.cli.output import exit_code, print_json
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT


def report(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html.")],
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="Report on these claim files, not on the paper."),
    ] = None,
    replications: Annotated[
        int | None, Option(metavar="N", help="For each table; by default the paper's numbers.")
    ] = None,
    seed: Seed = 0,
    lean: LeanFlag = False,
    plots: Annotated[bool, Option(help="Plot the region of each lemma in the files.")] = True,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    as_json: JsonFlag = False,
) -> None:
    """Write the findings as one HTML file that works offline."""
    from stepcert import reporting

    written = reporting.report(
        out, files or (), seed=seed, replications=replications, lean=lean, plots=plots, time_limit=time_limit
    )
    if as_json:
        print_json({"path": str(written.path)})
    else:
        print(written.path)
    raise typer.Exit(exit_code(written.verdicts))
