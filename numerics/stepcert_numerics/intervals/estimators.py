"""The lag-window and batch estimates of the long-run variance, for each column of steps × columns."""

from importlib import import_module
from types import ModuleType

import numpy as np

from stepcert_numerics.intervals.sums import Floats, Rows

COMPILE_FROM = 1_000_000  # values at once; fewer are not worth the wait for Numba


def passes(compiled: bool) -> ModuleType:
    return import_module(
        "stepcert_numerics.intervals.kernels" if compiled else "stepcert_numerics.intervals.sums"
    )


def is_long(rows: Rows) -> bool:
    return rows.size >= COMPILE_FROM


def spectral_variance(rows: Rows, width: int, *, centre: Floats | None = None) -> Floats:
    """Σ_{|k|<width} (½ + ½cos(πk/width))·γₖ, with autocovariances γₖ divided by n. It can be negative.

    `centre`, the mean of rows − rows[0], saves a pass if it is known.
    """
    sums, origin, n = passes(is_long(rows)), rows[0].astype(float), len(rows)
    mean = sums.batch_sums(rows, origin, n)[0] / n if centre is None else centre
    angles = np.arange(2 * width) * (np.pi / width)
    products: Floats = sums.windowed_products(rows, origin, mean, np.cos(angles), np.sin(angles))
    return products / n


def batch_means_variance(rows: Rows, size: int) -> Floats:
    """`size` times the sample variance of the means of batches of `size` steps. The rest is dropped."""
    sums = passes(is_long(rows)).batch_sums(rows, rows[0].astype(float), size)
    variance: Floats = sums.var(axis=0, ddof=1) / size
    return variance
