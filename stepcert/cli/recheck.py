"""`stepcert recheck`: a saved certificate, checked with no solver."""

from pathlib import Path
from typing import Annotated

import typer

from stepcert.cli.output import ExitCode, JsonFlag, print_json


def recheck(
    certificate: Annotated[Path, typer.Argument(help="A file saved with --certificate.")],
    as_json: JsonFlag = False,
) -> None:
    """Print what a saved certificate proves, and check it with no solver."""
    from stepcert import claims

    outcome = claims.recheck(certificate)
    if as_json:
        print_json(outcome.to_json())
    else:
        print(outcome)
    raise typer.Exit(ExitCode.OK if outcome.valid else ExitCode.UNEXPECTED)
