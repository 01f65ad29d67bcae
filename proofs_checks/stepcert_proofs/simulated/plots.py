"""Theory beside simulation, as Matplotlib figures. Each picks the checks that it shows from those given."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from stepcert_proofs.simulated.comparing import compare
from stepcert_proofs.simulated.regions import REGIONS, Region
from stepcert_proofs.simulated.results import ONE_STEP, SHARP, Comparison, Simulation
from stepcert_theory.errors import InputError
from stepcert_theory.formulas import formula
from stepcert_theory.updates import q_step

PAPER, TIGHT, SIMULATED, FALSE = "#e69f00", "#009e73", "#0b3c8c", "#c1121f"
_COLUMNS = 3
_BARS = "simulated, ± 2 standard errors"
_THEOREMS = {
    "fclt-lsa": "Theorem 3.1: LSA",
    "fclt-sgd": "Theorem 3.2: SGD",
    "fclt-q": "Theorem 3.3: Q-learning",
}
_ASPECTS = ("mean", "covariance", "Gaussian shape", "independence")


def contraction_figure(simulations: Iterable[Simulation]) -> Figure:
    """The three lemmas' bounds over t, a panel for each model and start."""
    curves: dict[str, dict[str, list[Comparison]]] = defaultdict(dict)
    for simulation in _picked(simulations, "lemma-"):
        for series, curve in _series(simulation).items():
            if not series.endswith(ONE_STEP):
                title = f"{simulation.name.replace('lemma-', 'Lemma ')}\n{series.removesuffix(SHARP)}"
                curves[title][series] = curve
    figure, panels = _grid(len(curves))
    for axes, (title, bounds) in zip(panels, curves.items(), strict=True):
        for series, curve in bounds.items():
            steps = [c.index[0] for c in curve]
            label, colour = ("sharp bound", TIGHT) if series.endswith(SHARP) else ("the paper's bound", PAPER)
            axes.plot(steps, [c.predicted for c in curve], color=colour, label=label)
        _draw_observed(axes, steps, curve)
        axes.set(title=title, yscale="log", xlabel="step t", ylabel=title.split("\n")[1].split(",")[0])
        axes.locator_params(axis="x", integer=True)
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
    return _finished(figure)


def covariance_figure(simulations: Iterable[Simulation]) -> Figure:
    """Λ, the lag covariances and Σ, entry by entry."""
    matrices = {
        series: entries
        for simulation in _picked(simulations, "stationary-cov", "lag-cov", "long-run-cov", "regression")
        for series, entries in _series(simulation).items()
        if len(entries[0].index) > 1
    }
    figure, panels = _grid(len(matrices))
    for axes, (series, entries) in zip(panels, matrices.items(), strict=True):
        axes.axhline(0, color="0.85", linewidth=0.8)
        (_draw_matrix if len(entries[0].index) == 2 else _draw_lags)(axes, entries)
        axes.set_ylabel("covariance")
        axes.set_title(f"{series}\nlargest gap: {max(c.excess for c in entries):.1f} standard errors")
    return _finished(figure)


def brownian_figure(simulations: Iterable[Simulation]) -> Figure:
    """How far each statistic of the partial sums lies from that of a Brownian motion."""
    picked = _picked(simulations, *_THEOREMS)
    figure, panels = _grid(len(picked), height=3.2)
    for axes, simulation in zip(panels, picked, strict=True):
        for place, aspect in enumerate(_ASPECTS):
            if group := [c for c in simulation.comparisons if f": {aspect}" in c.series]:
                spots = place + 0.7 * ((np.arange(len(group)) + 0.5) / len(group) - 0.5)
                limits = np.outer([simulation.allowed(c) for c in group], [-1, 1])
                axes.plot(spots, limits, "_", markersize=3, color=FALSE, label="allowed")
                axes.plot(spots, [c.deviation for c in group], ".", ms=3, color=SIMULATED, label="simulated")
        axes.axhline(0, color=PAPER, zorder=1, label="Brownian motion with covariance Σ")
        axes.set_xticks(range(len(_ASPECTS)), [aspect.replace(" ", "\n") for aspect in _ASPECTS])
        axes.set(title=_THEOREMS[simulation.name], xlabel="what is tested", ylabel="gap in standard errors")
    return _finished(figure)


def step_size_figure(seed: int = 0) -> Figure:
    """Above, each lemma's steps beside those at which its bound holds. Below, one step on one model."""
    figure, panels = _grid(2 * len(REGIONS), height=3.2)
    for region, above, below in zip(REGIONS, panels, panels[len(REGIONS) :], strict=False):
        _draw_region(above, region)
        _draw_factors(below, region, seed)
    return _finished(figure)


def failure_figure() -> Figure:
    """Two MDPs without noise, at a step that Lemma B.3 allows, on which the distance exceeds its bound."""
    eta, gamma, steps = 1.5, 0.5, np.arange(7)
    best_next: dict[str, Callable[[Any], Any]] = {
        "One state, two actions": np.max,
        "Two states that swap, one action": np.flip,
    }
    figure, panels = _grid(len(best_next))
    for axes, (model, best) in zip(panels, best_next.items(), strict=True):
        tables = [np.array([1.0, -1.0])]  # the other run starts at 0, and stays there
        for _ in steps[1:]:
            tables.append(q_step(tables[-1], 0, best(tables[-1]), eta, gamma))
        claimed = formula("lemma-B.3/rate")(eta=eta, gamma=gamma) ** steps
        axes.plot(steps, claimed, color=PAPER, label="the paper's bound")
        axes.plot(steps, np.abs(tables).max(axis=1), "o-", markersize=3, color=FALSE, label="the update")
        axes.set(title=model, xlabel="step t", ylabel="‖Qₜ − Q′ₜ‖∞", ylim=(0, None))
    return _finished(figure)


def _draw_region(axes: Axes, region: Region) -> None:
    x = np.linspace(*region.span, 200)
    printed, sharp, stable = region.limits(x)
    axes.fill_between(x, sharp, color=TIGHT, alpha=0.3, linewidth=0, label="the paper's bound holds")
    axes.plot(x, printed, color=PAPER, linewidth=2, label="the paper's step-size limit")
    axes.plot(
        x, stable, color="0.3", linestyle="--", linewidth=1, label="some factor below 1 holds up to here"
    )
    if (wrong := printed > sharp * (1 + 1e-9)).any():
        label = "claimed, but false"
        axes.fill_between(x, sharp, printed, where=wrong, color=FALSE, alpha=0.25, linewidth=0, label=label)
    axes.set(title=region.title, xlabel=region.axis, ylabel="step size η", xlim=region.span, ylim=(0, None))


def _draw_factors(axes: Axes, region: Region, seed: int) -> None:
    printed, _, stable = map(float, region.limits(np.array(region.constants[region.parameter])))
    reach = 1.1 * max(printed, stable)
    etas, tried = np.linspace(0, reach, 200), np.linspace(0, reach, 12)[1:].tolist()
    claimed, exact = region.factors(etas)
    axes.axhline(1, color="0.85", linewidth=0.8)
    axes.plot(etas, exact, color=TIGHT, label="exact factor")
    axes.plot(etas, claimed, color=PAPER, linestyle=":", label="the paper's factor")
    axes.axvline(printed, color=PAPER, linewidth=2)
    samples = np.column_stack([region.simulate(eta, (seed, 14, k)) for k, eta in enumerate(tried)])
    _draw_observed(axes, tried, compare("factor", samples, "=", region.factors(np.array(tried))[1]))
    axes.set(title=region.model, xlabel="step size η", ylabel="factor in one step", xlim=(0, None))


def _draw_matrix(axes: Axes, entries: list[Comparison]) -> None:
    places = list(range(len(entries)))
    left, right = np.add.outer([-0.3, 0.3], places)
    axes.hlines([c.predicted for c in entries], left, right, PAPER, label="formula")
    _draw_observed(axes, places, entries)
    axes.set_xticks(places, [_entry_name(c) for c in entries])
    axes.set_xlabel("row, column")


def _draw_lags(axes: Axes, entries: list[Comparison]) -> None:
    curves = defaultdict(list)
    for comparison in entries:
        curves[_entry_name(comparison)].append(comparison)
    for name, curve in curves.items():
        lags = [c.index[0] for c in curve]
        axes.plot(lags, [c.predicted for c in curve], color=PAPER, label="formula")
        _draw_observed(axes, lags, curve)
        axes.annotate(name, (1, curve[1].predicted), (-5, 6), textcoords="offset points", fontsize=8)
    axes.set_xlabel("lag k")


def _entry_name(comparison: Comparison) -> str:
    return ",".join(str(i + 1) for i in comparison.index[-2:])


def _draw_observed(axes: Axes, places: Iterable[float], comparisons: list[Comparison]) -> None:
    observed, errors = np.array([(c.observed, c.standard_error) for c in comparisons]).T
    axes.errorbar(list(places), observed, 2 * errors, fmt="o", markersize=3, color=SIMULATED, label=_BARS)


def _picked(simulations: Iterable[Simulation], *beginnings: str) -> list[Simulation]:
    """One run of each check whose name has one of the beginnings, in their order."""
    runs = sorted({s.name: s for s in simulations if s.worst.replications}.items())
    if picked := [run for beginning in beginnings for name, run in runs if name.startswith(beginning)]:
        return picked
    raise InputError(f"nothing to draw; give a check whose name begins with {' or '.join(beginnings)}")


def _series(simulation: Simulation) -> dict[str, list[Comparison]]:
    """The curves and matrices, without the single numbers."""
    groups = defaultdict(list)
    for comparison in simulation.comparisons:
        if comparison.index:
            groups[comparison.series].append(comparison)
    return groups


def _grid(count: int, height: float = 2.7) -> tuple[Figure, list[Axes]]:
    rows, columns = math.ceil(count / _COLUMNS), min(count, _COLUMNS)
    figure = Figure(figsize=(3.7 * max(columns, 2), height * rows + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _finished(figure: Figure) -> Figure:
    """Give all panels one legend, and small print."""
    keys: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        keys.update(zip(labels, handles, strict=True))
        axes.set_title(axes.get_title(), fontsize=10)
        axes.tick_params(which="both", labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, fontsize=9, frameon=False)
    return figure
