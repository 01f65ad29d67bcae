"""The three passes over a run (steps × columns) from which every estimator is made, in plain NumPy.

`kernels` restates each for long runs; short ones stay here and never wait for Numba.
All work on deviations from an origin inside the data, so an offset costs no digits.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.floating[Any]]
_WIDE = 512  # columns, from which `cumsum`, which walks down each in turn, is slower than a loop over rows


def partial_sums(rows: Rows, origin: Floats, unit: Floats, mean: Floats) -> Floats:
    """Sₜ = Σ_{s≤t} ((rowₛ − origin)·unit − mean), one row for each t."""
    sums = rows - origin
    if (unit != 1).any():
        sums *= unit
    sums -= mean
    if sums.shape[1] >= _WIDE:
        for before, row in pairwise(sums):
            row += before
        return sums
    # Each addition waits for the one before it, so two columns at a time, as a complex number, are free.
    paired = sums.view(complex) if sums.shape[1] % 2 == 0 and sums.flags.c_contiguous else sums
    np.cumsum(paired, axis=0, out=paired)
    return sums


def bridge_sums(
    rows: Rows, origin: Floats, unit: Floats, mean: Floats, seen: int, stride: int
) -> tuple[Floats, Floats, Floats, Floats]:
    """With t counted on from `seen`: the last Sₜ, ΣSₜ², ΣtSₜ, and Sₜ at each multiple of `stride`."""
    sums = partial_sums(rows, origin, unit, mean)
    steps = np.arange(seen + 1.0, seen + len(rows) + 1)
    marked = sums[(-seen - 1) % stride :: stride]
    return sums[-1], np.einsum("tj,tj->j", sums, sums), steps @ sums, marked


def batch_sums(rows: Rows, origin: Floats, size: int) -> Floats:
    """Σ(row − origin) over each whole batch of `size` steps."""
    batches = len(rows) // size
    deviations = (rows[: batches * size] - origin).reshape(batches, size, -1)
    return np.ones(size) @ deviations


def windowed_products(rows: Rows, origin: Floats, mean: Floats, cosines: Floats, sines: Floats) -> Floats:
    """Σₛₜ yₛyₜ(½ + ½cos(π(t − s)/b)) over |t − s| < b, for y = row − origin − mean.

    `cosines` and `sines` hold one period, of 2b steps. The cosine of a difference splits into
    products, so three moving sums stand in for the b lags.
    """
    y = (rows - origin) - mean
    width = len(cosines) // 2
    total: Floats = -np.einsum("tj,tj->j", y, y)
    for wave in (np.ones(1), cosines, sines):
        waved = y * np.tile(wave, len(y) // len(wave) + 1)[: len(y), None]
        change = waved.copy()
        change[width:] -= waved[:-width]
        total += np.einsum("tj,tj->j", waved, np.cumsum(change, axis=0, out=change))
    return total
