"""The command line. Each command imports the library inside its body, so `--help` is instant."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from stepcert import __version__
from stepcert.cli import check, covariance, infer, new, rate, recheck, report, reproduce, sharpest, verify
from stepcert.cli.output import print_json, with_short_errors


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """With --json, even a mistake in the options gives one JSON object."""
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except Exception as error:
            if as_json and hasattr(error, "format_message"):
                print_json({"error": error.format_message()})
            raise


app = typer.Typer(
    cls=_Commands,
    help="Check the mathematics of constant-step stochastic approximation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"stepcert {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


for command in (
    check.check,
    new.new,
    verify.verify,
    sharpest.sharpest,
    rate.rate,
    recheck.recheck,
    covariance.covariance,
    reproduce.reproduce,
    infer.infer,
    report.report,
):
    app.command()(with_short_errors(command))


def main() -> None:
    # The output has Greek letters, which the default encoding of a pipe on Windows lacks.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    app(prog_name="stepcert")
