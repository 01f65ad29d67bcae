"""Variance against the step size, up to the limit."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from stepcert_numerics.covariance.dynamics import DENSE_DIMENSION
from stepcert_numerics.covariance.stationary import Stationary

_MOST_LINES = 10


def variance_figure(
    solve: Callable[[float], Stationary], limit: float, names: tuple[str, ...], eta: float | None
) -> Figure:
    """The diagonals of Λ and Σ, with the limit and the step `eta` marked."""
    solve(limit / 2 or 1)  # refuses a model with no stable step
    angles = np.linspace(0.06, 0.94, 48 if len(names) <= DENSE_DIMENSION else 14) * np.pi
    steps = limit * (1 - np.cos(angles)) / 2  # denser at both ends, where the curves bend
    pairs = ((s.stationary_covariance, s.long_run_covariance) for s in map(solve, steps))
    variances = np.array([[matrix.diagonal().copy() for matrix in pair] for pair in pairs])

    figure = Figure(figsize=(10, 4), layout="constrained")
    titles = "One iterate: diagonal of Λ", "The average: diagonal of Σ"
    for axes, title, curves in zip(figure.subplots(1, 2), titles, variances.swapaxes(0, 1), strict=True):
        if len(names) <= _MOST_LINES:
            handles, labels = axes.plot(steps, curves), list(names)
        else:
            band = axes.fill_between(steps, curves.min(axis=1), curves.max(axis=1), alpha=0.25)
            handles = [*axes.plot(steps, curves.mean(axis=1)), band]
            labels = ["mean of the coordinates", "least to greatest"]
        handles.append(axes.axvline(limit, color="black", linestyle="--"))
        labels.append(f"limit, {limit:.4g}")
        if eta is not None:
            handles.append(axes.axvline(eta, color="grey", linestyle=":"))
            labels.append(f"η = {eta:.4g}")
        scale = "log" if curves.max() > 0 else "linear"
        axes.set(title=title, xlabel="step size η", ylabel="variance", yscale=scale, xlim=(0, None))
    legend = figure.legend(handles, labels, loc="outside right center")
    for text in legend.get_texts():
        text.set_parse_math(False)  # a column name is not TeX
    return figure
