"""From independent replications to comparisons with standard errors."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.models.base import Array
from stepcert_proofs.simulated.results import Comparison, Relation

# The least standard error, relative to the size of a series: some quantities are not random at all.
ROUNDING = 1e-9


def compare(series: str, samples: Array, relation: Relation, predicted: ArrayLike) -> list[Comparison]:
    """Compare each entry's mean over the first axis of `samples` with its prediction.

    A prediction that is itself a simulated mean is given by replication too, in the shape of
    `samples`. The standard error is then that of the difference.
    """
    replications, *shape = samples.shape
    given = np.asarray(predicted, dtype=float)
    with np.errstate(all="ignore"):  # a run that blew up disagrees, through its deviation
        # Replications go last, where NumPy sums pairwise and rounding stays small.
        gaps = np.ascontiguousarray((samples - given).reshape(replications, -1).T)
        gaps -= gaps.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.einsum("ir,ir->i", gaps, gaps) / (replications - 1))
        gaps /= np.where(spread > 0, spread, 1.0)[:, None]
        skewness = np.einsum("ir,ir,ir->i", gaps, gaps, gaps) / replications
        paired = given.ndim == samples.ndim
        expected = np.broadcast_to(given.mean(axis=0) if paired else given, shape).ravel()
        observed = samples.mean(axis=0).ravel()
        # The size is never taken from late in a run: one that blew up would hide its early gaps.
        size = abs(expected[0]) if paired else abs(expected).max()
        errors = np.maximum(spread / np.sqrt(replications), ROUNDING * np.maximum(size, abs(observed)))
    rows = zip(np.ndindex(*shape), *(a.tolist() for a in (expected, observed, errors, skewness)), strict=True)
    return [Comparison(series, index, relation, p, o, e, s, replications) for index, p, o, e, s in rows]


def compare_symmetric(series: str, samples: Array, predicted: ArrayLike) -> list[Comparison]:
    """Compare symmetric matrices. The lower triangle counts only where the prediction is lopsided."""
    entries = {c.index: c for c in compare(series, samples, "=", predicted)}
    return [
        c
        for index, c in entries.items()
        if index[0] <= index[1] or not np.isclose(c.predicted, entries[index[::-1]].predicted, 1e-9, 1e-12)
    ]


def mean_products(left: Array, right: Array) -> Array:
    """The time average of leftₜ rightₜᵀ in each replication; the axes are replication, time, coordinate."""
    products: Array = left.swapaxes(1, 2) @ right / left.shape[1]
    return products


def long_run_products(blocks: Array) -> Array:
    """An estimate of Σ from each replication's consecutive block sums, centred and divided by √length.

    With the products of neighbouring blocks, every lag up to the block length has weight 1. So the
    bias falls geometrically with the length, where that of batch means falls only as 1/length.
    """
    neighbours = mean_products(blocks[:, :-1], blocks[:, 1:])
    return mean_products(blocks, blocks) + neighbours + neighbours.swapaxes(1, 2)


def sup_norms(vectors: Array) -> Array:
    """NumPy is slow to reduce a short last axis, so the coordinates are compared as whole arrays."""
    return np.asarray(reduce(np.maximum, np.moveaxis(np.abs(vectors), -1, 0)))


def squared_norms(vectors: Array) -> Array:
    squares: Array = np.einsum("...i,...i->...", vectors, vectors)
    return squares
