"""The random part Ξ = Aₜ − A, through the one thing that equation (18) needs of it: M ↦ E[ΞMΞᵀ]."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from stepcert_numerics.covariance.matrices import Array, pack, packed_map, upper

_CHUNK_ENTRIES = 2**16  # a chunk and its products stay in the cache


def chunks(count: int, width: int, at_least: int = 256) -> Iterator[slice]:
    size = max(at_least, _CHUNK_ENTRIES // width)
    return (slice(start, start + size) for start in range(0, count, size))


def weighted_products(left: Array, weights: Array, right: Array) -> Array:
    """Σₖ weightₖ leftₖ rightₖᵀ over the rows, with no temporary of their size."""
    total = np.zeros((left.shape[1], right.shape[1]), left.dtype)
    for rows in chunks(len(left), left.shape[1]):
        total += (left[rows] * weights[rows, None]).T @ right[rows]
    return total


class Noise(Protocol):
    @property
    def work(self) -> int:
        """The floating-point operations in one `spread`."""

    def spread(self, M: Array) -> Array:
        """E[ΞMΞᵀ], for symmetric M."""

    def magnitude(self, M: Array) -> Array:
        """The sum of `spread` with every term taken positive, which sets its rounding error."""

    def packed(self) -> Array:
        """The matrix of `spread` on packed M."""

    def entry_sizes(self) -> Array:
        """Of the order of each entry's standard deviation or above, and zero only if that is."""

    def transposed(self) -> Noise:
        """The noise Ξᵀ."""

    def restricted(self, block: Array) -> Noise:
        """The noise Ξ[block, block]."""


@dataclass(frozen=True, eq=False)
class FactorNoise:
    """E[ΞMΞᵀ] = Σₖ weightₖ FₖMFₖᵀ."""

    factors: Array
    weights: Array

    @property
    def work(self) -> int:
        return 4 * self.factors.size * int(self.factors.shape[1])

    @cached_property
    def _roots(self) -> Array:
        """√weightₖ Fₖᵀ, laid out so that the sum over k is one matrix product."""
        return np.multiply(self.factors.swapaxes(1, 2), np.sqrt(self.weights)[:, None, None], order="C")

    def spread(self, M: Array) -> Array:
        total = np.zeros_like(M)
        for part in chunks(len(self.factors), M.size, at_least=1):
            roots = self._roots[part]
            total += roots.reshape(-1, len(M)).T @ (M @ roots).reshape(-1, len(M))
        return total

    def magnitude(self, M: Array) -> Array:
        return FactorNoise(abs(self.factors), self.weights).spread(abs(M))

    def packed(self) -> Array:
        return packed_map(self.factors * self.weights[:, None, None], self.factors)

    def entry_sizes(self) -> Array:
        sizes: Array = np.sqrt(np.einsum("k,kij,kij->ij", self.weights, self.factors, self.factors))
        return sizes

    def transposed(self) -> Noise:
        return FactorNoise(self.factors.swapaxes(1, 2), self.weights)

    def restricted(self, block: Array) -> Noise:
        return FactorNoise(self.factors[:, block[:, None], block], self.weights)


@dataclass(frozen=True, eq=False)
class RowNoise:
    """Aₜ = xₖxₖᵀ with probability weightₖ, so E[ΞMΞᵀ] = Σₖ weightₖ (xₖᵀMxₖ) xₖxₖᵀ − AMA."""

    rows: Array
    weights: Array
    A: Array

    @property
    def work(self) -> int:
        return 4 * (len(self.rows) + len(self.A)) * self.A.size

    def _parts(self, width: int) -> Iterator[tuple[Array, Array]]:
        for part in chunks(len(self.rows), width):
            yield self.rows[part], self.weights[part]

    @staticmethod
    def _second_moment(x: Array, weights: Array, M: Array) -> Array:
        moment: Array = (x * (weights * np.vecdot(x @ M, x))[:, None]).T @ x
        return moment

    def spread(self, M: Array) -> Array:
        return sum((self._second_moment(x, p, M) for x, p in self._parts(len(M))), -self.A @ M @ self.A)

    def magnitude(self, M: Array) -> Array:
        return sum((self._second_moment(abs(x), p, abs(M)) for x, p in self._parts(len(M))), np.zeros_like(M))

    def packed(self) -> Array:
        i, j = upper(len(self.A))
        moment = np.zeros((len(i), len(i)), self.A.dtype)
        for x, weights in self._parts(len(i)):
            columns = np.ascontiguousarray(x.T)
            pairs = columns[i] * columns[j]
            moment += (pairs * weights) @ pairs.T
        matrix: Array = moment * np.where(i == j, 1, 2) - packed_map(self.A[None], self.A[None])
        return matrix

    def entry_sizes(self) -> Array:
        sizes: Array = np.sqrt(sum(weighted_products(x * x, p, x * x) for x, p in self._parts(len(self.A))))
        return sizes

    def transposed(self) -> Noise:
        return self

    def restricted(self, block: Array) -> Noise:
        return RowNoise(self.rows[:, block], self.weights, self.A[block[:, None], block])


@dataclass(frozen=True, eq=False)
class GaussianNoise:
    """Aₜ = xxᵀ with x ~ N(0, H), so E[ΞMΞᵀ] = HMH + tr(HM)H by Isserlis' theorem."""

    H: Array

    @property
    def work(self) -> int:
        return 4 * len(self.H) ** 3

    def spread(self, M: Array) -> Array:
        spread: Array = self.H @ M @ self.H + (self.H * M).sum() * self.H
        return spread

    def magnitude(self, M: Array) -> Array:
        return GaussianNoise(abs(self.H)).spread(abs(M))

    def packed(self) -> Array:
        trace = pack(2 * self.H - np.diag(self.H.diagonal()))
        matrix: Array = packed_map(self.H[None], self.H[None]) + np.outer(pack(self.H), trace)
        return matrix

    def entry_sizes(self) -> Array:
        sizes: Array = np.sqrt(np.outer(self.H.diagonal(), self.H.diagonal()) + self.H**2)
        return sizes

    def transposed(self) -> Noise:
        return self

    def restricted(self, block: Array) -> Noise:
        return GaussianNoise(self.H[block[:, None], block])
