"""Variance against the step size, up to the limit."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from stepcert_numerics.covariance.dynamics import DENSE_DIMENSION

if TYPE_CHECKING:
    from stepcert_numerics.covariance.model import LinearSA

_MOST_LINES = 10


def variance_figure(model: LinearSA, eta: float | None = None) -> Figure:
    """The diagonals of Λ and Σ, with the limit and the step `eta` marked."""
    limit = model.max_step()
    model.solve(limit / 2 or 1)  # refuses a model with no stable step
    angles = np.linspace(0.06, 0.94, 48 if model.d <= DENSE_DIMENSION else 14) * np.pi
    steps = limit * (1 - np.cos(angles)) / 2  # denser at both ends, where the curves bend
    pairs = ((s.stationary_covariance, s.long_run_covariance) for s in map(model.solve, steps))
    variances = np.array([[matrix.diagonal().copy() for matrix in pair] for pair in pairs])

    figure = Figure(figsize=(10, 4), layout="constrained")
    titles = "One iterate: diagonal of Λ", "The average: diagonal of Σ"
    for axes, title, curves in zip(figure.subplots(1, 2), titles, variances.swapaxes(0, 1), strict=True):
        if model.d <= _MOST_LINES:
            handles, labels = axes.plot(steps, curves), list(model.names)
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
