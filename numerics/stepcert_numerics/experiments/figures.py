"""The paper's Figures 1 to 3, and the like for any other table."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from stepcert_numerics.experiments.cells import Quantity, TableData
from stepcert_numerics.experiments.export import GRID_FIGURE, figure_name, shows_grid
from stepcert_numerics.experiments.trials import METHODS
from stepcert_numerics.models import grid_world, mdp

_PANELS = (Quantity.COVERAGE_OPTIMUM, Quantity.COVERAGE_STATIONARY_MEAN, Quantity.LENGTH)
_COLOURS = dict(zip(METHODS, ("#0072b2", "#e69f00", "#009e73"), strict=True))
_STYLES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"), ("-", "v"), ("--", "P"), (":", "X"))


def all_figures(tables: Sequence[TableData]) -> dict[str, Figure]:
    grid = {GRID_FIGURE: grid_figure()} if any(shows_grid(table.setting) for table in tables) else {}
    return grid | {figure_name(table.setting): table_figure(table) for table in tables}


def grid_figure() -> Figure:
    """Figure 1: the grid, with every optimal action and the optimal value of each cell."""
    rows, columns = mdp.GRID_SHAPE
    Q = grid_world().q_star.reshape(rows, columns, -1)
    figure = Figure(figsize=(4.4, 3.6))
    axes = figure.add_axes((0.02, 0.02, 0.96, 0.88), aspect="equal")
    axes.set(
        xlim=(-0.52, columns - 0.48),
        ylim=(rows - 0.48, -0.52),
        title="Grid world: optimal actions and values",
    )
    axes.set_axis_off()
    for cell in np.ndindex(rows, columns):
        (y, x), colour = cell, "#e6e6e6"
        if cell in mdp.GRID_WALLS:
            colour = "black"
        elif prize := mdp.GRID_TERMINALS.get((y, x)):
            colour = "#56b4e9" if prize > 0 else "#e69f00"
            axes.text(x, y, f"{prize:+g}".replace("-", "−"), ha="center", va="center", size=15)
        else:
            axes.text(x - 0.45, y + 0.43, f"{Q[cell].max():.3f}", size=8)
            for value, (down, right) in zip(Q[cell], mdp.MOVES.values(), strict=True):
                if np.isclose(value, Q[cell].max()):
                    axes.arrow(x, y, 0.22 * right, 0.22 * down, width=0.03, color="#c00000", zorder=2)
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white", lw=2))
    return figure


def table_figure(table: TableData) -> Figure:
    """Coverage and length against n: a colour for each method, a style for each step size."""
    setting, rows = table.setting, list(table.rows())
    panels = [quantity for quantity in _PANELS if any(row.quantity is quantity for row in rows)]
    styles = dict(zip(setting.etas, cycle(_STYLES)))
    figure = Figure(figsize=(12, 4.4))
    # Fixed margins: a layout engine would draw everything twice.
    figure.subplots_adjust(left=0.05, right=0.98, top=0.84, bottom=0.21, wspace=0.2)
    figure.suptitle(table.title.replace("$", r"\$"))
    for axes, quantity in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for row in rows:
            if row.quantity is quantity:
                (line, marker), colour = styles[row.eta], _COLOURS[row.method]
                found = [(cell.value, cell.standard_error, cell.published) for cell in row.cells]
                values, errors, printed = np.array(found, dtype=float).T
                axes.vlines(setting.ns, values - errors, values + errors, color=colour, lw=0.8)
                axes.plot(setting.ns, values, color=colour, ls=line, marker=marker, ms=4)
                axes.plot(setting.ns, printed, color=colour, ls="", marker=marker, ms=7, mfc="none", mew=0.7)
        if quantity is not Quantity.LENGTH:
            axes.axhline(100 * setting.level, color="grey", lw=0.8, zorder=0)
        axes.set(title=quantity.label.capitalize(), xlabel="n", xscale="log")
        axes.set_xticks(setting.ns, [f"{n / 1000:g}k" if n >= 1000 else str(n) for n in setting.ns])
        axes.minorticks_off()
    keys = [
        Line2D([], [], color=colour, label=method.replace("-", " ")) for method, colour in _COLOURS.items()
    ]
    for eta, (line, marker) in styles.items():
        diverged = any(row.eta == eta and row.cells[0].diverged for row in rows)
        label = f"η = {eta:g}{' (diverged)' if diverged else ''}"
        keys.append(Line2D([], [], color="black", ls=line, marker=marker, ms=4, label=label))
    if setting.table:
        keys.append(Line2D([], [], color="black", ls="", marker="o", ms=7, mfc="none", label="as printed"))
    figure.legend(handles=keys, loc="lower center", ncols=min(len(keys), 7), frameon=False)
    return figure
