"""Small tools for symmetric matrices. Those that need no square root also take arrays of fractions."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations_with_replacement, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
EPSILON = float(np.finfo(float).eps)


def symmetric_part(M: Array) -> Array:
    part: Array = (M + M.swapaxes(-1, -2)) / 2
    return part


def diagonal_scale(M: Array) -> Array:
    """√|Mᵢᵢ|, which brings a covariance to unit diagonal; 1 where the diagonal is zero."""
    scale = np.sqrt(abs(M.diagonal()))
    return np.where(scale > 0, scale, 1.0)


def dominating_diagonal(bound: Array) -> Array:
    """A diagonal D with −D ⪯ E ⪯ D for each symmetric E with |E| ≤ bound, by Gershgorin's discs."""
    scale = diagonal_scale(bound)
    return np.diag(scale * (bound @ (1 / scale)))


def is_positive_definite(M: Array) -> bool:
    try:
        return bool(np.isfinite(np.linalg.cholesky(M)).all())
    except np.linalg.LinAlgError:
        return False


def reachable(edges: Array) -> Array:
    """Entry (i, j) says whether a path of any length leads from i to j."""
    reaches: Array = edges | np.eye(len(edges), dtype=bool)
    while not reaches.all():
        paths = reaches.astype(np.float32)
        reaches, before = paths @ paths > 0, reaches
        if np.array_equal(reaches, before):
            break
    return reaches


@lru_cache(maxsize=64)
def upper(d: int) -> tuple[Array, ...]:
    return np.triu_indices(d)


@lru_cache(maxsize=64)
def _packed_places(d: int) -> tuple[Array, Array]:
    """Where each packed entry lies in the flat matrix, and the reverse."""
    i, j = upper(d)
    reverse = np.empty((d, d), np.intp)
    reverse[i, j] = reverse[j, i] = np.arange(len(i))
    return i * d + j, reverse


def pack(M: Array) -> Array:
    """The entries on and above the diagonal, as a vector."""
    return M.reshape(*M.shape[:-2], -1).take(_packed_places(M.shape[-1])[0], axis=-1)


def unpack(entries: Array) -> Array:
    return entries.take(_packed_places(int((2 * entries.shape[-1]) ** 0.5))[1], axis=-1)


@lru_cache(maxsize=8)
def _kronecker_places(d: int) -> tuple[Array, Array]:
    i, j = upper(d)
    rows = (i * d**3 + j * d)[:, None]
    return rows + (i * d**2 + j), rows + (j * d**2 + i)


def packed_map(left: Array, right: Array) -> Array:
    """The matrix of M ↦ Σₖ leftₖ M rightₖᵀ on packed M. The sum must keep M symmetric."""
    k, d, _ = left.shape
    products = (left.reshape(k, d * d).T @ right.reshape(k, d * d)).ravel()
    straight, crossed = _kronecker_places(d)
    matrix: Array = products[straight]
    matrix += products[crossed]
    matrix[:, np.equal(*upper(d))] *= Fraction(1, 2) if matrix.dtype == object else 0.5
    return matrix


def packed_lyapunov(A: Array) -> Array:
    """The matrix of M ↦ AM + MAᵀ on packed M."""
    (i, j), places = upper(len(A)), _packed_places(len(A))[1]
    matrix, rows = np.zeros((len(i), len(i)), A.dtype), np.arange(len(i))[:, None]
    matrix[rows, places[j]] = A[i]
    matrix[rows, places[i]] += A[j]
    return matrix


def packed_left_side(A: Array, eta: Any, packed_noise: Array) -> Array:
    """The matrix of M ↦ AM + MAᵀ − ηAMAᵀ − ηE[ΞMΞᵀ] on packed M."""
    identity = np.eye(len(A), dtype=A.dtype)
    matrix = packed_map(np.array([A, identity, -eta * A]), np.array([identity, A, A]))
    matrix -= eta * packed_noise
    return matrix


def eliminate(A: Array, B: Array) -> Array:
    """A⁻¹B by Gaussian elimination, for the fractions and long decimals that LAPACK cannot take."""
    n = len(A)
    rows = np.column_stack([A, B])
    for k in range(n):
        pivot = k + int(np.argmax(abs(rows[k:, k])))
        if rows[pivot, k] == 0:
            raise np.linalg.LinAlgError("singular matrix")
        rows[[k, pivot]] = rows[[pivot, k]]
        rows[k, k:] /= rows[k, k]
        below = k + 1 + np.flatnonzero(rows[k + 1 :, k])
        rows[below, k:] -= np.outer(rows[below, k], rows[k, k:])
    for k in reversed(range(n)):
        rows[:k, n:] -= np.outer(rows[:k, k], rows[k, n:])
    return rows[:, n:].reshape(B.shape)


def inverse(A: Array) -> Array:
    """A⁻¹. Rows are scaled first, so that the choice of pivots does not depend on their units."""
    if A.dtype == object:
        return eliminate(A, np.eye(len(A), dtype=object))
    scale = np.ldexp(1.0, -np.frexp(abs(A).max(axis=1))[1])
    inverted: Array = np.linalg.inv(A * scale[:, None]) * scale
    return inverted


def after_steps(change: Array, n: int, start: Array, cuts: Sequence[int] = ()) -> Array:
    """(I + change)ⁿ·start, where `change` is block lower triangular if it is split at `cuts`.

    The identity is never added in, since it would swamp a small change.
    """
    blocks = list(pairwise([0, *cuts, len(change)]))
    while n:
        if n & 1 or n * start.size < change.size / 8:  # the last few steps cost less than a squaring
            start, n = start + change @ start, n - 1
            continue
        doubled = 2 * change
        for (left, right), (top, bottom) in combinations_with_replacement(blocks, 2):
            doubled[top:bottom, left:right] += (
                change[top:bottom, left:bottom] @ change[left:bottom, left:right]
            )
        doubled[abs(doubled) < 1e-290] = 0  # subnormal numbers are very slow
        change, n = doubled, n // 2
    return start
