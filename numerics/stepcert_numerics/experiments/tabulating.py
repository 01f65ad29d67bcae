"""From the totals of a study to its table: each cell beside the printed one, and the findings in words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

from stepcert_numerics.experiments import published
from stepcert_numerics.experiments.cells import Cell, Quantity
from stepcert_numerics.experiments.predictions import is_linear
from stepcert_numerics.experiments.results import Table
from stepcert_numerics.experiments.settings import PAPER
from stepcert_numerics.experiments.targets import Targets
from stepcert_numerics.experiments.trials import METHODS, Total
from stepcert_numerics.models.base import Array


def tabulate(targets: Targets, totals: Array) -> Table:
    setting, cells = targets.setting, []
    quantities = [Quantity.LENGTH]
    if setting.optimum is not None:
        quantities.insert(0, Quantity.COVERAGE_OPTIMUM)
    if not is_linear(setting.model):
        quantities.insert(0, Quantity.COVERAGE_STATIONARY_MEAN)
    layout = product(enumerate(setting.etas), quantities, enumerate(METHODS), enumerate(setting.ns))
    for (i, eta), quantity, (k, method), (j, n) in layout:
        cell = Cell(setting.table, eta, n, method, quantity, replications=setting.replications)
        total = totals[i, j, k].tolist()
        # Runs that have not yet gone far are no better off, if this step size is known to diverge.
        diverged = setting.replications if eta in targets.divergence else int(total[Total.DIVERGED])
        cell = replace(cell, diverged=diverged) if diverged else _measured(cell, total)
        if quantity is Quantity.LENGTH:
            cell = replace(cell, predicted=targets.prediction.length(eta, n, method))
        elif quantity is Quantity.COVERAGE_OPTIMUM and not diverged:
            cell = replace(cell, predicted=targets.prediction.coverage(eta, n, method))
        cells.append(_compared(cell))
    notes = (
        *targets.summary(),
        *targets.notes,
        *_run_notes(targets, cells),
        *_misprints(cells),
        *_swaps(cells),
    )
    return Table(setting, tuple(cells), targets.optimum, tuple(targets.means.values()), notes)


def _measured(cell: Cell, total: list[float]) -> Cell:
    count, intervals = cell.replications, int(total[Total.INTERVALS])
    cell = replace(cell, without_interval=count - intervals)
    if cell.quantity is Quantity.LENGTH:
        if intervals < 2:
            return cell
        mean = total[Total.LENGTH] / intervals
        spread = math.sqrt(max(0, total[Total.SQUARED_LENGTH] - intervals * mean**2) / (intervals - 1))
        return replace(
            cell, value=mean, standard_error=spread / math.sqrt(intervals), standard_deviation=spread
        )
    if cell.quantity is Quantity.COVERAGE_OPTIMUM:
        percent, from_target = 100 * total[Total.OPTIMUM] / count, 0.0
    else:
        percent = 100 * total[Total.MEAN] / count
        from_target = 50 * (total[Total.MEAN_HIGH] - total[Total.MEAN_LOW]) / count
    error = math.hypot(published.binomial_error(percent, count), from_target)
    return replace(cell, value=percent, standard_error=error)


def _compared(cell: Cell) -> Cell:
    if cell.table is None:
        return cell
    printed = published.printed_cells()[cell.table, cell.eta, cell.n, cell.method, cell.quantity]
    their_count = PAPER[cell.table].replications
    cell = replace(cell, published=printed.value, published_bracket=printed.bracket, agrees=False)
    if cell.value is None or cell.standard_error is None:
        return cell
    count = cell.replications
    if cell.standard_deviation is not None:
        tolerance = published.length_tolerance(cell.standard_deviation, count, printed.bracket, their_count)
    else:
        from_target = math.sqrt(
            max(0, cell.standard_error**2 - published.binomial_error(cell.value, count) ** 2)
        )
        tolerance = published.coverage_tolerance(cell.value, count, printed.value, their_count, from_target)
    return replace(cell, tolerance=tolerance, agrees=abs(cell.value - printed.value) <= tolerance)


def _run_notes(targets: Targets, cells: Sequence[Cell]) -> Iterator[str]:
    for eta in targets.setting.etas:
        own = [cell for cell in cells if cell.eta == eta and cell.quantity is Quantity.LENGTH]
        if own[0].diverged:
            counted = f"{own[0].diverged:,} of {own[0].replications:,} runs diverged"
            evidence = targets.divergence.get(eta, counted)
            yield f"η = {eta:g}: {evidence}. Nothing is averaged; take a shorter step."
        for cell in own:
            if cell.without_interval:
                yield (
                    f"η = {eta:g}, n = {cell.n:,}: {cell.method} gave no interval in "
                    f"{cell.without_interval:,} of the runs, since its estimate was negative. "
                    "They count as misses."
                )


def _misprints(cells: Sequence[Cell]) -> Iterator[str]:
    for cell in cells:
        if cell.table and cell.published and cell.published_bracket and cell.quantity is not Quantity.LENGTH:
            error = published.binomial_error(cell.published, PAPER[cell.table].replications)
            if abs(error - cell.published_bracket) > 0.01:
                yield (
                    f"η = {cell.eta:g}, n = {cell.n:,}, {cell.method}: the standard error printed with "
                    f"{cell.published_text} is {cell.published_bracket:.3f}, but that rate has {error:.3f}."
                )


def _swaps(cells: Sequence[Cell]) -> Iterator[str]:
    def fits(ours: Cell, theirs: Cell) -> bool:
        if ours.value is None or ours.tolerance is None or theirs.published is None:
            return False
        return abs(ours.value - theirs.published) <= ours.tolerance

    for one, other in combinations([cell for cell in cells if cell.agrees is False], 2):
        alike = (one.n, one.method, one.quantity) == (other.n, other.method, other.quantity)
        if alike and fits(one, other) and fits(other, one):
            yield (
                f"n = {one.n:,}, {one.method}, {one.quantity.label}: the cells of η = {one.eta:g} and "
                f"η = {other.eta:g} look swapped. Each agrees only with the other's printed value."
            )
