"""What all commands share: the console, JSON, errors and exit codes."""

import json
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from functools import wraps
from typing import TYPE_CHECKING, Any

import typer

from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

VERDICT_STYLES = {
    Verdict.PROVED: "green",
    Verdict.REFUTED: "red",
    Verdict.SUPPORTED: "cyan",
    Verdict.CITED: "blue",
    Verdict.GAP: "yellow",
    Verdict.UNCHECKED: "dim",
    Verdict.UNDECIDED: "magenta",
}


class ExitCode(IntEnum):
    OK = 0
    UNEXPECTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def console(*, stderr: bool = False) -> Console:
    """A console that prints users' text as it is: style it with `rich.text.Text`, never with markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(document: Mapping[str, object]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def exit_code(found_and_expected: Iterable[tuple[Verdict, Verdict]]) -> ExitCode:
    surprises = {found for found, expected in found_and_expected if found != expected}
    if surprises - {Verdict.UNDECIDED}:
        return ExitCode.UNEXPECTED
    return ExitCode.UNDECIDED if surprises else ExitCode.OK


def with_short_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Turn bad input into one short message and exit code 2. Commands call their JSON flag `as_json`."""

    @wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            names_a_file = isinstance(error, OSError) and error.filename
            message = f"{error.filename}: {error.strerror}" if names_a_file else str(error)  # type: ignore[union-attr]
            typer.echo(f"error: {message}", err=True)
            if options.get("as_json"):
                print_json({"error": message})
            raise typer.Exit(ExitCode.BAD_INPUT) from None

    return guarded
