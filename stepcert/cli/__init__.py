"""The command line. Each command imports the library inside its body, so `--help` is instant."""

from importlib import import_module

import typer

from stepcert.cli.output import with_short_errors

app = typer.Typer(
    help="Check the mathematics of constant-step stochastic approximation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    pass


for _name in ("check", "verify", "sharpest", "rate", "recheck", "covariance", "reproduce", "infer", "report"):
    try:
        app.command()(with_short_errors(getattr(import_module(f"stepcert.cli.{_name}"), _name)))
    except ModuleNotFoundError:
        continue


def main() -> None:
    app(prog_name="stepcert")
