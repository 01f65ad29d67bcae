"""The picture of a grid. Its colours are those of Okabe and Ito, which the colour-blind can tell apart."""

from collections.abc import Mapping
from math import ceil, floor
from textwrap import fill, shorten

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from stepcert_proofs.grids import Axis, Cell, Grid, Mark
from stepcert_proofs.language.exact import Number

_COLOURS = {
    Mark.PROVED: "#0072B2",
    Mark.SUFFICES: "#A6D8F5",
    Mark.REFUTED: "#E69F00",
    Mark.UNDECIDED: "#8C8C8C",
    Mark.OUTSIDE: "#FFFFFF",
}
_EVIDENCE = {Mark.PROVED: " by a certificate", Mark.REFUTED: " by an exact instance"}
_NO_CONTRACTION = "#F2DCC0"
_CHARACTERS = 75  # in a line over one panel


def _edges(axis: Axis) -> NDArray[np.float64]:
    half = (axis.values[1] - axis.values[0]) / 2
    return np.linspace(float(axis.values[0] - half), float(axis.values[-1] + half), len(axis.values) + 1)


def _centre(grid: Grid, cell: Cell) -> tuple[float, float]:
    return float(grid.axes[0].values[cell[0]]), float(grid.axes[1].values[cell[1]])


def _table(grid: Grid, values: Mapping[Cell, Number]) -> NDArray[np.float64]:
    table = np.full([len(axis.values) for axis in grid.axes], np.nan)
    for cell, value in values.items():
        table[cell] = float(value)
    return table.T


def _draw_marks(axes: Axes, grid: Grid) -> list[Artist]:
    table = _table(grid, {cell: list(_COLOURS).index(mark) for cell, mark in grid.marks.items()})
    colours = ListedColormap(list(_COLOURS.values()))
    axes.pcolormesh(*map(_edges, grid.axes), table, cmap=colours, vmin=0, vmax=colours.N, rasterized=True)
    axes.set_title(_wrapped(grid.question, _CHARACTERS * 4 // 5), fontsize=10, parse_math=False)
    return [
        Patch(facecolor=colour, edgecolor="0.3", linewidth=0.5, label=mark + _EVIDENCE.get(mark, ""))
        for mark, colour in _COLOURS.items()
        if mark in grid.marks.values()
    ]


def _draw_condition(axes: Axes, grid: Grid) -> Artist:
    """A dot in each cell that meets it, and a line around them."""
    x, y = map(_edges, grid.axes)
    sides = []
    for i, j in sorted(grid.within):
        sides += [
            [(x[i + k], y[j]), (x[i + k], y[j + 1])] for k in (0, 1) if (i + 2 * k - 1, j) not in grid.within
        ]
        sides += [
            [(x[i], y[j + k]), (x[i + 1], y[j + k])] for k in (0, 1) if (i, j + 2 * k - 1) not in grid.within
        ]
    axes.add_collection(LineCollection(sides, colors="black", linewidths=1.4), autolim=False)
    dots = np.array([_centre(grid, cell) for cell in sorted(grid.within)]).reshape(-1, 2)
    axes.scatter(dots[:, 0], dots[:, 1], s=min(2, (50 / len(x)) ** 2), color="black", linewidths=0)
    label = _wrapped(f"your condition{'' if grid.within else ', which no cell meets'}: {grid.when}", 45)
    return Line2D([], [], color="black", marker=".", linewidth=1.4, label=label)


def _bounds(grid: Grid, cell: Cell) -> str:
    """Each is rounded outwards."""
    sides = (("≤", ceil, grid.rates), ("≥", floor, grid.lower))
    shown = ((sign, rounded, known[cell]) for sign, rounded, known in sides if cell in known)
    return "\n".join(
        f"{sign} {rounded(value * unit) / unit:.12g}"
        for sign, rounded, value in shown
        for unit in [1000 if value < 10 else 1]
    )


def _draw_rates(figure: Figure, axes: Axes, grid: Grid) -> list[Artist]:
    table, colours = _table(grid, grid.rates), colormaps["viridis"].with_extremes(over=_NO_CONTRACTION)
    lowest = min(floor(np.nanmin(table, initial=1) * 100) / 100, 0.99)
    mesh = axes.pcolormesh(*map(_edges, grid.axes), table, cmap=colours, vmin=lowest, vmax=1, rasterized=True)
    figure.colorbar(mesh, ax=axes, extend="max", label=str(grid.rate_name))
    axes.set_title("The factor of one step (white: none is proved)", fontsize=10)
    box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}
    spots = [cell for cell in grid.spots if _bounds(grid, cell)]
    for cell in spots:
        axes.plot(*_centre(grid, cell), "o", markersize=2, color="black", markerfacecolor="white")
        axes.annotate(
            _bounds(grid, cell),
            _centre(grid, cell),
            (0, 6),
            textcoords="offset points",
            ha="center",
            fontsize=6.5,
            bbox=box,
        )
    label = "the best rate at this point:\n≤ by a certificate, ≥ by a run"
    key = Line2D([], [], color="black", marker="o", markerfacecolor="white", linestyle="", label=label)
    return [key] if spots else []


def _wrapped(words: str, width: int) -> str:
    return fill(shorten(words, 3 * width, placeholder=" …"), width)


def region_figure(grid: Grid) -> Figure:
    count = 2 if grid.rate_name else 1
    figure = Figure(figsize=(0.8 + 5.6 * count, 5.6), layout="constrained")
    panels = [figure.add_subplot(1, count, n + 1) for n in range(count)]
    keys = _draw_marks(panels[0], grid)
    keys += [_draw_condition(panels[0], grid)] if grid.when else []
    keys += _draw_rates(figure, panels[1], grid) if grid.rate_name else []
    for axes in panels:
        x, y = map(_edges, grid.axes)
        axes.set(xlabel=grid.axes[0].name, ylabel=grid.axes[1].name, xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
    place = ", ".join(f"{name} = {value}" for name, value in grid.at.items())
    title = _wrapped(grid.label + (f", at {place}" if place else ""), _CHARACTERS * count * 4 // 5)
    figure.suptitle(title, fontsize=12, parse_math=False)
    remark = "Each cell shows its centre." + (f" Note: {grid.note}." if grid.note else "")
    figure.legend(
        handles=keys,
        loc="outside lower center",
        ncols=2 * count,
        title=_wrapped(remark, _CHARACTERS * count),
        fontsize=9,
        title_fontsize=9,
        frameon=False,
    )
    return figure
