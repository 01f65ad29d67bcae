"""`stepcert infer`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stepcert.cli.options import JsonFlag
from stepcert.cli.output import ExitCode, print_json
from stepcert_numerics.saving import require_writable_plot, save_figure


def infer(
    file: Annotated[str, Argument(help="The iterates, a row a step: CSV or .npy, or - for standard input.")],
    method: Annotated[
        str, Option(help="random-scaling, spectral-variance or batch-means.")
    ] = "random-scaling",
    level: Annotated[float, Option(help="The confidence level, between 0 and 1.")] = 0.95,
    width: Annotated[int | None, Option(help="The lag window or the batch size, in steps.")] = None,
    burn_in: Annotated[int, Option(help="Leave out this many first steps.")] = 0,
    column: Annotated[list[str] | None, Option(help="Use only this column. May be repeated.")] = None,
    contrast: Annotated[
        list[str] | None, Option(help="Report a combination such as 'a - b' instead. May be repeated.")
    ] = None,
    joint: Annotated[bool, Option("--joint", help="Also give the joint region.")] = False,
    extrapolate: Annotated[
        str | None,
        Option(metavar="FILE", help="A run at twice the step size, to cancel a smooth problem's bias."),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the running means to this .png, .svg or .pdf.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Confidence intervals for the stationary mean of your own run."""
    from stepcert import inference

    require_writable_plot(plot)
    options: dict[str, Any] = {"method": method, "level": level, "width": width, "burn_in": burn_in}
    options |= {"columns": column, "contrasts": contrast or None, "joint": joint, "history": bool(plot)}
    # The result prints its warnings itself.
    with warnings.catch_warnings(action="ignore", category=inference.IntervalWarning):
        result = (
            inference.extrapolate(file, extrapolate, **options)
            if extrapolate
            else inference.infer(file, **options)
        )
    if joint:
        _ = result.region  # refused here if there can be none, before anything is written
    if plot:
        save_figure(result.plot(), plot)
    if as_json:
        print_json(result.to_json())
    else:
        typer.echo(result.to_text())
    if "negative" in result.status:
        raise typer.Exit(ExitCode.UNDECIDED)
