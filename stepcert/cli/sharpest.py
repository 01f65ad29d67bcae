"""`stepcert sharpest`: the largest step size for a rate."""

import typer

from stepcert.cli import claim_options as claim
from stepcert.cli import plot_options as picture
from stepcert.cli.options import JsonFlag, LatexFlag, TimeLimit
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT


def sharpest(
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
    shape: claim.Shape = None,
    only: claim.Only = None,
    latex: LatexFlag = False,
    certificate: claim.CertificateFile = None,
    plot: picture.Plot = None,
    axes: picture.Axes = None,
    at: picture.At = None,
    cells: picture.Cells = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    as_json: JsonFlag = False,
) -> None:
    """Derive the largest step size for a rate, in closed form."""
    from stepcert import claims

    claim.derive(claims.sharpest, context.params)
