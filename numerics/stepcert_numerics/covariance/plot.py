"""Variance against the step size, up to the limit."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.figure import Figure

from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.results import Stationary

_MOST_LINES = 10
_SAMPLINGS = {"independent": "Independent samples", "markov": "Along the chain"}


def _curves(solve: Callable[[float], Stationary], steps: Array) -> dict[str, Array]:
    rows = [
        (
            s.stationary_covariance.diagonal().copy(),
            s.long_run_covariance.diagonal().copy(),
            s.stationary_bias,
        )
        for s in map(solve, steps)
    ]
    Lambda, Sigma, bias = np.swapaxes(rows, 0, 1)
    curves = {"One iterate: diagonal of Λ": Lambda, "The average: diagonal of Σ": Sigma}
    return curves | ({"Stationary mean less θ*": bias} if bias.any() else {})


def variance_figure(
    solvers: Mapping[str, Callable[[float], Stationary]],
    limit: float,
    names: tuple[str, ...],
    eta: float | None,
    points: int,
) -> Figure:
    """For each sampling, the diagonals of Λ and Σ and any bias, with the limit and the step `eta` marked."""
    angles = np.linspace(0.06, 0.94, points) * np.pi
    steps = limit * (1 - np.cos(angles)) / 2  # denser at both ends, where the curves bend
    panels = {sampling: _curves(solve, steps) for sampling, solve in solvers.items()}
    columns = max(map(len, panels.values()))
    figure = Figure(figsize=(2 + 4 * columns, 4 * len(panels)), layout="constrained")
    for row, (sampling, panel) in enumerate(panels.items()):
        for place, (title, curves) in enumerate(panel.items(), 1):
            axes = figure.add_subplot(len(panels), columns, row * columns + place)
            if len(names) <= _MOST_LINES:
                handles, labels = [*axes.plot(steps, curves)], list(names)
            else:
                band = axes.fill_between(steps, curves.min(axis=1), curves.max(axis=1), alpha=0.25)
                handles = [*axes.plot(steps, curves.mean(axis=1)), band]  # type: ignore[list-item]
                labels = ["mean of the coordinates", "least to greatest"]
            handles.append(axes.axvline(limit, color="black", linestyle="--"))
            labels.append(f"limit, {limit:.4g}")
            if eta is not None:
                handles.append(axes.axvline(eta, color="grey", linestyle=":"))
                labels.append(f"η = {eta:.4g}")
            is_variance = place <= 2
            axes.set(
                title=title if list(panels) == ["independent"] else f"{_SAMPLINGS[sampling]}\n{title}",
                xlabel="step size η",
                ylabel="variance" if is_variance else "bias",
                yscale="log" if is_variance and curves.max() > 0 else "linear",
                xlim=(0, None),
            )
    legend = figure.legend(handles, labels, loc="outside right center")
    for text in legend.get_texts():
        text.set_parse_math(False)  # a column name is not TeX
    return figure
