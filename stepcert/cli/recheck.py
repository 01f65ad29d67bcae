"""`stepcert recheck`: a saved certificate, checked in exact arithmetic."""

from pathlib import Path
from typing import Annotated

import typer

from stepcert.cli.options import JsonFlag, TimeLimit
from stepcert.cli.output import ExitCode, print_json
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT


def recheck(
    certificate: Annotated[Path, typer.Argument(help="A file saved with --certificate.")],
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    as_json: JsonFlag = False,
) -> None:
    """Check a saved certificate in exact arithmetic."""
    from stepcert import claims

    outcome = claims.recheck(certificate, time_limit=time_limit)
    if as_json:
        print_json(outcome.to_json())
    else:
        print(outcome)
    if faults := [entry for entry in outcome.entries if not entry.valid]:
        raise typer.Exit(ExitCode.UNDECIDED if all(e.out_of_time for e in faults) else ExitCode.UNEXPECTED)
