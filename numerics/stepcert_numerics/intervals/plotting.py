"""The running mean of each coordinate, with its confidence band."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from stepcert_numerics.intervals.methods import Band

MOST_PANELS = 12


def running_means(
    history: Sequence[Band], names: list[str], statuses: list[str], *, burn_in: int, title: str
) -> Figure:
    moving = [j for j, status in enumerate(statuses) if status not in ("constant", "counter")] or [0]
    shown = moving[:MOST_PANELS]
    across = 1 if len(shown) == 1 else 2 if len(shown) < 5 else 3
    down = -(-len(shown) // across)
    figure = Figure(figsize=(3 + 3 * across, 1.2 + 2.3 * down), layout="constrained")
    for panel, j in enumerate(shown, 1):
        axes = figure.add_subplot(down, across, panel)
        points = np.array(
            [(burn_in + band.n, band.mean[j], band.lower[j], band.upper[j]) for band in history]
        )
        steps, mean, lower, upper = points[~np.isnan(points[:, 1])].T  # a metric may have steps of its own
        axes.fill_between(steps, lower, upper, alpha=0.25, linewidth=0)
        axes.plot(steps, mean)
        # The first bands are so wide that they would flatten the rest.
        late = np.concatenate(
            [values[steps >= steps[0] + np.ptp(steps) / 8] for values in (mean, lower, upper)]
        )
        if (room := (np.nanmax(late) - np.nanmin(late)) / 4) > 0:
            axes.set_ylim(np.nanmin(late) - room, np.nanmax(late) + room)
        status = "" if statuses[j] == "ok" else f" ({statuses[j]})"
        axes.set_title(names[j] + status, parse_math=False, fontsize="medium")
        axes.locator_params(axis="x", nbins=4)
    part = f"\nthe first {len(shown)} of {len(moving)} coordinates" if len(moving) > len(shown) else ""
    figure.suptitle(title + part)
    figure.supxlabel("step", fontsize="medium")
    return figure
