"""The lag-window and batch estimates of the long-run variance, for each column of steps × columns."""

from importlib import import_module
from types import ModuleType

import numpy as np

from numerics.intervals.sums import Floats, Rows

COMPILE_FROM = 1 << 22  # values; below this, NumPy has finished before Numba has loaded


def passes(compiled: bool) -> ModuleType:
    return import_module("numerics.intervals.kernels" if compiled else "numerics.intervals.sums")


def is_long(rows: Rows) -> bool:
    return rows.size >= COMPILE_FROM


def spectral_variance(rows: Rows, width: int, *, compiled: bool = False) -> Floats:
    """Σ_{|k|<width} (½ + ½cos(πk/width))·γₖ, with autocovariances γₖ divided by n. It can be negative."""
    sums, origin, n = passes(compiled or is_long(rows)), rows[0].astype(float), len(rows)
    mean = sums.batch_sums(rows, origin, n)[0] / n
    angles = np.arange(2 * width) * (np.pi / width)
    products: Floats = sums.windowed_products(rows, origin, mean, np.cos(angles), np.sin(angles))
    return products / n


def centred_batch_means(rows: Rows, size: int, *, compiled: bool = False) -> Floats:
    """The means of whole batches of `size` steps, less their own mean. Steps left over are dropped."""
    means: Floats = passes(compiled or is_long(rows)).batch_sums(rows, rows[0].astype(float), size) / size
    return means - means.mean(axis=0)


def batch_means_variance(rows: Rows, size: int, *, compiled: bool = False) -> Floats:
    """`size` times the sample variance of the means of batches of `size` steps."""
    means = centred_batch_means(rows, size, compiled=compiled)
    variance: Floats = size * np.square(means).sum(axis=0) / (len(means) - 1)
    return variance
