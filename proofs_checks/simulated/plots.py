"""Theory beside simulation, as Matplotlib figures."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from proofs_checks.simulated.results import ONE_STEP, Comparison, Simulation
from theory.errors import InputError

THEORY, SIMULATED = "#c2410c", "#1d4ed8"
_COLUMNS = 3
_BARS = "simulated, ± 2 standard errors"


def contraction_figure(simulations: Iterable[Simulation]) -> Figure:
    """One panel for each curve over t, from runs of `lemma-B.1`, `lemma-B.2` and `lemma-B.3`."""
    curves = {key: curve for key, curve in _series(simulations, 1).items() if not key[1].endswith(ONE_STEP)}
    if not curves:
        raise InputError("these simulations have no curve over t; give runs of the lemmas")
    figure, panels = _grid(len(curves))
    for axes, ((name, series), curve) in zip(panels, curves.items(), strict=True):
        steps = [c.index[0] for c in curve]
        label = "bound" if curve[0].relation == "<=" else "exact"
        axes.plot(steps, [c.predicted for c in curve], color=THEORY, label=label)
        _draw_observed(axes, steps, curve)
        axes.set(yscale="log", xlabel="step t")
        axes.set_title(f"{name}\n{series}", fontsize=9)
        axes.locator_params(axis="x", integer=True)
        axes.legend(fontsize=7, frameon=False)
    return figure


def covariance_figure(simulations: Iterable[Simulation]) -> Figure:
    """One panel for each matrix, from runs of the covariance checks and of `regression`."""
    matrices = _series(simulations, 2)
    if not matrices:
        raise InputError("these simulations have no matrix; give runs of the covariance checks")
    figure, panels = _grid(len(matrices))
    for axes, ((_, series), entries) in zip(panels, matrices.items(), strict=True):
        places = list(range(len(entries)))
        axes.axhline(0, color="0.85", linewidth=0.8)
        axes.plot(places, [c.predicted for c in entries], "_", markersize=22, color=THEORY, label="formula")
        _draw_observed(axes, places, entries)
        axes.set_xticks(places, [f"{c.index[0] + 1},{c.index[1] + 1}" for c in entries])
        axes.set(xlabel="row, column", xlim=(-0.5, len(entries) - 0.5))
        worst = max(c.excess for c in entries)
        axes.set_title(f"{series}\nlargest gap: {worst:.1f} standard errors", fontsize=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _series(simulations: Iterable[Simulation], axes: int) -> dict[tuple[str, str], list[Comparison]]:
    groups = defaultdict(list)
    for simulation in simulations:
        for comparison in simulation.comparisons:
            if len(comparison.index) == axes:
                groups[simulation.name, comparison.series].append(comparison)
    return groups


def _grid(count: int) -> tuple[Figure, list[Axes]]:
    rows, columns = math.ceil(count / _COLUMNS), min(count, _COLUMNS)
    figure = Figure(figsize=(3.6 * columns, 2.6 * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _draw_observed(axes: Axes, places: list[int], comparisons: list[Comparison]) -> None:
    observed, errors = np.array([(c.observed, c.standard_error) for c in comparisons]).T
    axes.errorbar(places, observed, 2 * errors, fmt="o", markersize=3, color=SIMULATED, label=_BARS)
