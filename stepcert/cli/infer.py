"""`stepcert infer`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from stepcert.cli.options import DecimalMark, Header, JsonFlag, Sheet
from stepcert.cli.output import ExitCode, print_json
from stepcert_numerics.saving import require_writable_plot, save_figure


def infer(
    files: Annotated[
        list[str],
        Argument(
            help="The iterates, a row a step, or - for standard input. Several files are several chains."
        ),
    ],
    method: Annotated[
        str | None,
        Option(
            help="random-scaling (the paper's plain interval), spectral-variance or batch-means. "
            "By default, random scaling that is widened where the run is short."
        ),
    ] = None,
    level: Annotated[float, Option(help="The confidence level, between 0 and 1.")] = 0.95,
    width: Annotated[int | None, Option(help="The lag window or the batch size, in steps.")] = None,
    burn_in: Annotated[int, Option(help="Leave out this many first steps of each chain.")] = 0,
    column: Annotated[list[str] | None, Option(help="Use only this column. May be repeated.")] = None,
    contrast: Annotated[
        list[str] | None, Option(help="Report a combination such as 'a - b' instead. May be repeated.")
    ] = None,
    joint: Annotated[bool, Option("--joint", help="Also give the joint region.")] = False,
    sample_size: Annotated[
        int | None,
        Option(
            metavar="N", help="The run drew with replacement from N rows: give intervals for the population."
        ),
    ] = None,
    draws_per_row: Annotated[
        int | None,
        Option(metavar="K", help="With --sample-size: the batch size times the steps per logged row."),
    ] = None,
    extrapolate: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="A run at twice the step size, to cancel a smooth problem's bias. One a chain.",
        ),
    ] = None,
    chain: Annotated[list[str] | None, Option(metavar="COLUMN", help="It tells chains apart.")] = None,
    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="It tells metrics apart.")] = None,
    one_run: Annotated[
        bool, Option("--one-run", help="Take the rows as one run, whatever their counters and labels say.")
    ] = False,
    header: Header = None,
    decimal: DecimalMark = None,
    sheet: Sheet = None,
    plot: Annotated[Path | None, Option(help="Draw the running means to this .png, .svg or .pdf.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Confidence intervals for the stationary mean of your own run."""
    from stepcert import inference

    require_writable_plot(plot)
    options: dict[str, Any] = {"method": method, "level": level, "width": width, "burn_in": burn_in}
    options |= {"columns": column, "contrasts": contrast or None, "joint": joint, "history": bool(plot)}
    options |= {"sample_size": sample_size, "draws_per_row": draws_per_row, "chain": chain, "by": by}
    options |= {"one_run": one_run, "header": header, "decimal": decimal, "sheet": sheet}
    runs, doubled = (
        [name if name == "-" else Path(name) for name in names] for names in (files, extrapolate or ())
    )
    # The result prints its warnings itself.
    with warnings.catch_warnings(action="ignore", category=inference.IntervalWarning):
        result = (
            inference.extrapolate(runs, doubled, **options)
            if extrapolate
            else inference.infer(runs, **options)
        )
    if joint and not result.without_interval:
        _ = result.region  # refused here if there can be none, before anything is written
    if plot:
        save_figure(result.plot(), plot)
    if as_json:
        print_json(result.to_json())
    else:
        typer.echo(result.to_text())
    if result.without_interval:
        raise typer.Exit(ExitCode.UNDECIDED)
