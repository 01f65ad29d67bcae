"""Whether a process has the increments of a Brownian motion with a given covariance."""

import numpy as np

from stepcert_numerics.models.base import Array
from stepcert_proofs.simulated.comparing import compare, compare_symmetric, mean_products, squared_norms
from stepcert_proofs.simulated.results import Comparison

FREQUENCIES = (1.0, 2.0)


def brownian_comparisons(name: str, increments: Array, covariance: Array) -> list[Comparison]:
    """Test increments over equal, disjoint stretches of time, each scaled to unit length.

    The axes of `increments` are replication, stretch and coordinate. Each stretch and the end point
    must have the covariance; the increments must be Gaussian, and independent of one another.
    """
    stretches = increments.shape[1]
    pieces = {f"increment {k + 1}": increments[:, k] for k in range(stretches)}
    pieces["end point"] = increments.sum(axis=1) / np.sqrt(stretches)
    pooled = mean_products(increments, increments)
    comparisons = compare_symmetric(f"{name}: covariance of all increments", pooled, covariance)
    for piece, x in pieces.items():
        comparisons += compare_symmetric(f"{name}: covariance of {piece}", _outer(x, x), covariance)
    white = _whitened(increments)
    return comparisons + _gaussian_shape(name, white) + _independence(name, white)


def _outer(left: Array, right: Array) -> Array:
    return left[:, :, None] * right[:, None, :]


def _whitened(increments: Array) -> Array:
    """Use the sample's own moments, so that shape and independence are judged apart from Σ."""
    centred = increments - increments.mean(axis=(0, 1))
    pooled = centred.reshape(-1, centred.shape[2])
    white: Array = centred @ np.linalg.inv(np.linalg.cholesky(pooled.T @ pooled / len(pooled))).T
    return white


def _gaussian_shape(name: str, white: Array) -> list[Comparison]:
    """Compare the characteristic function with exp(−u²/2), along the axes and a diagonal.

    It is bounded, unlike skewness and kurtosis. The terms in z and z² average to zero after
    whitening; they remove from the standard error what whitening removed from the mean.
    """
    diagonal = white.sum(axis=2, keepdims=True) / np.sqrt(white.shape[2])
    z = np.concatenate([white, diagonal], axis=2)
    comparisons = []
    for u in FREQUENCIES:
        gaussian = np.exp(-(u**2) / 2)
        even = np.cos(u * z) + gaussian * u**2 * (z**2 - 1) / 2
        odd = np.sin(u * z) - gaussian * u * z
        comparisons += compare(f"{name}: Gaussian shape, E cos({u:g}z)", even.mean(axis=1), "=", gaussian)
        comparisons += compare(f"{name}: Gaussian shape, E sin({u:g}z)", odd.mean(axis=1), "=", 0.0)
    return comparisons


def _independence(name: str, white: Array) -> list[Comparison]:
    """No correlation between any coordinates of two increments, nor between their sizes."""
    smallness = np.exp(-squared_norms(white) / 2)
    smallness -= smallness.mean(axis=0)
    comparisons = []
    for j in range(white.shape[1]):
        for i in range(j):
            pair = f"{name}: independence of increments {i + 1} and {j + 1}"
            comparisons += compare(pair, _outer(white[:, i], white[:, j]), "=", 0.0)
            comparisons += compare(f"{pair} in size", smallness[:, i] * smallness[:, j], "=", 0.0)
    return comparisons
