"""`stepcert covariance`: the largest stable step of a linear model, and its covariances at a step."""

import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from stepcert.cli.options import DecimalMark, Header, JsonFlag, Seed, Sheet
from stepcert.cli.output import ExitCode, print_json
from stepcert_numerics.saving import require_writable_plot, save_figure
from stepcert_theory.errors import InputError

_OPEN_SAMPLING = (
    "the model does not say whether TD follows one trajectory or draws each transition afresh, so both are "
    "given, and a step must be stable for both; --sampling markov or --sampling independent chooses one"
)


def covariance(
    model: Annotated[str, Argument(help="A .toml or .npz model, or a table for SGD (- is stdin).")],
    eta: Annotated[str | None, Option(metavar="H", help="The step size, such as 0.05 or 1/20.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The table's response column.")] = None,
    intercept: Annotated[bool, Option("--intercept", help="Add a column of ones to the table.")] = False,
    column: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Use this feature; repeatable.")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave it out; repeatable.")] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="The table's row weights.")] = None,
    header: Header = None,
    decimal: DecimalMark = None,
    sheet: Sheet = None,
    loss: Annotated[
        str | None,
        Option(metavar="NAME", help="The table's loss: squared (the default), logistic or poisson."),
    ] = None,
    ridge: Annotated[
        str | None, Option(metavar="LAMBDA", help="Add the penalty λ‖θ‖²/2 to the loss.")
    ] = None,
    sampling: Annotated[
        str | None, Option(metavar="HOW", help="For TD: markov (one trajectory) or independent.")
    ] = None,
    lag: Annotated[list[int] | None, Option(metavar="K", help="Give cov(θ₀, θₖ); repeatable.")] = None,
    steps: Annotated[
        int | None,
        Option(
            metavar="N", help="Give the error of the average of N steps. Without --eta, find the best step."
        ),
    ] = None,
    start: Annotated[str | None, Option(metavar="X,Y,...", help="θ₀ for --steps; 0 by default.")] = None,
    contraction: Annotated[bool, Option("--contraction", help="Give the rate also for a large d.")] = False,
    exact: Annotated[bool, Option("--exact", help="Give fractions as well, for a small model.")] = False,
    simulate: Annotated[bool, Option("--simulate", help="Put simulation beside theory.")] = False,
    replications: Annotated[int, Option(metavar="R", help="The runs of --simulate.")] = 64,
    seed: Seed = 0,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw variance against the step.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find a linear model's stable steps, bias and covariances."""
    from stepcert.cli.covariance_results import Request, plain, results
    from stepcert.reading.models import read_model
    from stepcert_numerics.covariance.inputs import step_size

    if eta is None and steps is None and (lag or contraction or simulate):
        raise InputError("--lag, --contraction and --simulate need a step size; add --eta")
    if start is not None and steps is None:
        raise InputError("--start is where the average of --steps begins; add --steps")
    require_writable_plot(plot)
    step = None if eta is None else step_size(eta)
    point = None if start is None else start.strip("[]() ").replace(",", " ").split()

    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", UserWarning)
        sa = read_model(
            model,
            target,
            intercept=intercept,
            columns=column or (),
            ignore=ignore or (),
            weights=weights,
            loss=loss,
            ridge=ridge,
            sampling=sampling,
            header=header,
            decimal=decimal,
            sheet=sheet,
        )
    chosen = {}
    if eta is None and steps is not None and sa.limit.step > 0:
        chosen["best_step"] = step = sa.best_step(steps, point)
    request = Request(
        eta or step, exact, contraction, lag or [], steps, point, replications if simulate else None, seed
    )
    remarks = [str(note.message) for note in notes] + [_OPEN_SAMPLING] * (sa.sampling is None)
    document = results(sa, request) | {"notes": remarks} | chosen
    if plot and sa.limit.step > 0:
        save_figure(sa.plot(step), plot)
        document["plot"] = str(plot)

    if as_json:
        print_json(plain(document))
    else:
        from stepcert.cli.covariance_text import lines

        print("\n".join(lines(document)))
    if document["stable"] is False:
        raise typer.Exit(ExitCode.UNEXPECTED)
