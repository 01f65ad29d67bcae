"""Widens an interval, or a joint region, where the run is too short for its method."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.candidates import predicted
from stepcert_numerics.intervals.diagnostics import FALSE_ALARMS, FEWEST_STEPS
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.posterior import Fit
from stepcert_numerics.intervals.sums import Floats

_LEAST_REGION_FACTOR = 1.04  # a region grows only if the run all but surely calls for this much


def reaches(pool: Pool, half: Floats, level: float, inflation: float = 1) -> tuple[Floats, Floats]:
    """How far below and above the mean each interval reaches, from the plain half-length, of θ·unit.

    Where it is likely enough that the run is short and the plain interval misses, the result is the
    smallest interval that holds both the plain one and the posterior's. Elsewhere it is the plain one.
    """
    risk, error = 1 - level, np.sqrt(pool.variance / pool.n)
    tolerated = min(2 * risk, risk + 0.05) if max(pool.lengths) >= FEWEST_STEPS else 0
    below, above = half.copy(), half.copy()
    for columns, fit in _fits(pool, (half >= 0) & _shows_memory(pool)):
        weights = fit.weights()
        doubted = np.flatnonzero(fit.is_short @ weights > tolerated)
        law, columns = fit.posterior(weights, doubted, inflation), columns[doubted]
        plain = np.maximum(half[columns] / error[columns], 1e-3)
        sides = law.mirrored(), law
        tails = [side.tails(plain) for side in sides]
        is_short = fit.is_short @ (tails[0] + tails[1]) > tolerated
        for reach, side, tail in zip((below, above), sides, tails, strict=True):
            chance = tail.sum(axis=0, dtype=float)
            if (moves := is_short & (chance > risk / 2)).any():
                further = side.only(moves).quantile_above(plain[moves], chance[moves], risk / 2)
                reach[columns[moves]] = further * error[columns[moves]]
    return below, above


def disagreeing(pool: Pool) -> NDArray[np.bool_]:
    """The columns in which the chains' means lie further apart than their own movement explains."""
    means = np.array([bridge.mean for bridge in pool.bridges])
    found: NDArray[np.bool_] = (means != means[0]).any(axis=0)
    for columns, fit in _fits(pool, found.copy()):
        found[columns] = fit.agreement() < FALSE_ALARMS / len(found)
    return found


def views(pool: Pool) -> tuple[Pool, Pool]:
    """The coordinates, and their principal components, among which a slow direction cannot hide."""
    batches = np.vstack([bridge.batch_sums() / bridge.stride for bridge in pool.bridges])
    sizes = np.sqrt(pool.variance)
    _, _, directions = np.linalg.svd(batches / sizes, full_matrices=False)
    return pool, pool.combined(directions[: len(batches) // 2] / sizes * pool.unit)


def region_factor(view: Pool, dimension: int, level: float) -> float:
    """By how much a joint region must grow, to judge by these directions.

    In d dimensions V rests on about 2d waves of the run. Memory damps those long before it damps the
    first few, on which an interval rests.
    """
    excess = _excess(view, dimension)
    order = np.argsort(excess)
    below = np.hstack([fit.weights()[order].cumsum(axis=0) for _, fit in _fits(view, view.variance > 0)])

    def factor(quantile: float) -> float:
        return math.sqrt(excess[order][(below >= quantile).argmax(axis=0)].mean())

    # The more directions there are, the more the errors of their estimates cancel.
    cautious = 0.5 + max(level - 0.5, 0) / math.cbrt(dimension)
    return factor(cautious) if factor(0.15) > _LEAST_REGION_FACTOR else 1.0


def _shows_memory(pool: Pool) -> NDArray[np.bool_]:
    """A quick first test, which spares most columns of a long run the fit of the candidates."""
    if len(pool.bridges) > 1 or pool.n < FEWEST_STEPS:
        return np.ones(len(pool.unit), bool)
    (bridge,), found = pool.bridges, np.zeros(len(pool.unit), bool)
    for columns, part in pool.in_parts(bridge.squares > 0):
        sums = part.bridges[0].batch_sums()
        squares, neighbours = np.einsum("tj,tj->j", sums, sums), np.einsum("tj,tj->j", sums[1:], sums[:-1])
        # Without memory the first is 0 ± 1/√batches of `squares`, and 6nV is near `squares`.
        found[columns] = (neighbours * math.sqrt(len(sums)) > squares) | (
            6 * pool.n * part.variance > 2.5 * squares
        )
    return found


def _excess(pool: Pool, d: int) -> Floats:
    """For each candidate, the size of eᵀV⁻¹e over its size on a long run.

    V = Σₖ wₖξₖξₖᵀ for standard normal ξₖ, so V⁻¹ is near I/(λd), where Σₖ wₖ/(wₖ + λ) = d.
    """
    (family, of_chains), n = predicted(pool), max(pool.lengths)
    expected, waves = of_chains[pool.lengths.index(n)], np.arange(1.0, min(n, 50 + 20 * d))
    of_mean = expected.mean_variance - expected.start_gain * expected.start_pull**2
    damping = family.density(np.pi / n * waves) / (n * of_mean[:, None])
    weights = np.vstack([np.ones(len(waves)), np.maximum(damping, 0)]) / waves**2
    low, high = np.full(len(weights), -60.0), np.full(len(weights), 10.0)
    for _ in range(20):
        middle = (low + high) / 2
        is_low = len(pool.bridges) * (weights / (weights + np.exp(middle)[:, None])).sum(axis=1) > d
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return np.asarray(np.exp(low[0] - low[1:]))


def _fits(pool: Pool, wanted: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.intp], Fit]]:
    for columns, part in pool.in_parts(wanted & (pool.variance > 0)):
        yield columns, Fit.of(part)
