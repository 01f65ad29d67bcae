"""The sample (Aₑ, bₑ) that goes with each move e of a chain, through the few sums that the moments need.

A sum runs over the moves into each state, weighted by their backward chances, and X stands at the move's
source. Arithmetic alone is used, so fractions work too.
"""

from abc import ABC, abstractmethod

import numpy as np

from stepcert_numerics.covariance.markov.chain import Chain
from stepcert_numerics.covariance.matrices import Array, packed_map, upper
from stepcert_numerics.covariance.noise import chunks


class Moves(ABC):
    chain: Chain
    d: int
    origins: Array
    """The state at which each sample is drawn."""
    seconds: float
    """Roughly what one `second_drift` takes. Such estimates choose between methods; no clock is read."""

    @abstractmethod
    def restricted(self, block: Array) -> Moves:
        """The same chain with the samples Aₑ[block, block]."""

    @abstractmethod
    def drift(self, X: Array) -> Array:
        """ΣAₑX."""

    @abstractmethod
    def second_drift(self, Y: Array, eta: float) -> Array:
        """Σ(2AₑY − ηAₑYAₑᵀ), whose symmetric part is what a step takes from a second moment, over η."""

    @abstractmethod
    def applied(self, m: Array) -> Array:
        """Aₑm, with a row for each sample."""

    @abstractmethod
    def residuals(self, theta: Array) -> Array:
        """bₑ − Aₑθ, with a row for each sample."""

    @abstractmethod
    def outer(self, left: Array, right: Array) -> Array:
        """Σ leftₑ rightₑᵀ, given a row for each sample."""

    @abstractmethod
    def total(self, moves: Array, weights: Array) -> Array:
        """The weighted sum of Aₑ over these moves."""

    @abstractmethod
    def packed_total(self, moves: Array, weights: Array) -> Array:
        """The matrix of Y ↦ the weighted sum of AₑYAₑᵀ, on packed Y."""


class StateSamples(Moves):
    """Each state has one sample, which goes with all moves out of it."""

    def __init__(self, chain: Chain, matrices: Array, vectors: Array) -> None:
        self.chain, self.matrices, self.vectors = chain, matrices, vectors
        self.d, self.origins = vectors.shape[1], np.arange(chain.states)
        self.seconds = 2e-10 * self.d**2 * (chain.states * self.d + len(chain.sources))

    def restricted(self, block: Array) -> Moves:
        return StateSamples(self.chain, self.matrices[:, block[:, None], block], self.vectors[:, block])

    def drift(self, X: Array) -> Array:
        return self.chain.mix(self.matrices @ X)

    def second_drift(self, Y: Array, eta: float) -> Array:
        moved = self.matrices @ Y
        return self.chain.mix(2 * moved - eta * (moved @ self.matrices.mT))

    def applied(self, m: Array) -> Array:
        return np.asarray(np.matvec(self.matrices, m))

    def residuals(self, theta: Array) -> Array:
        return np.asarray(self.vectors - self.matrices @ theta)

    def outer(self, left: Array, right: Array) -> Array:
        return self.chain.mix(left[:, :, None] * right[:, None])

    def _by_state(self, moves: Array, weights: Array) -> tuple[Array, Array]:
        states, places = np.unique(self.chain.sources[moves], return_inverse=True)
        sums = np.zeros(len(states), weights.dtype)
        np.add.at(sums, places, weights)
        return self.matrices[states], sums[:, None, None]

    def total(self, moves: Array, weights: Array) -> Array:
        matrices, sums = self._by_state(moves, weights)
        return np.asarray((matrices * sums).sum(axis=0))

    def packed_total(self, moves: Array, weights: Array) -> Array:
        matrices, sums = self._by_state(moves, weights)
        return packed_map(matrices * sums, matrices)


def _by_degree(states: Array) -> list[tuple[Array, Array]]:
    """The states that have equally many moves, and those moves: each such group is one batched product."""
    order, degrees = np.argsort(states, kind="stable"), np.bincount(states)
    firsts = np.cumsum(degrees) - degrees
    groups = [np.flatnonzero(degrees == degree) for degree in np.unique(degrees)]
    return [(group, order[firsts[group, None] + np.arange(degrees[group[0]])]) for group in groups]


class RankOneMoves(Moves):
    """Aₑ = uₑvₑᵀ and bₑ = rₑuₑ, as in TD(0)."""

    def __init__(self, chain: Chain, u: Array, v: Array, rewards: Array) -> None:
        self.chain, self.u, self.v, self.rewards = chain, u, v, rewards
        self.d, self.origins = u.shape[1], chain.sources
        self.seconds = u.size * (1e-8 + 2e-10 * self.d)
        self._out = [(states, moves, v[moves]) for states, moves in _by_degree(chain.sources)]
        self._in = [
            (states, moves, (u[moves] * chain.backward[moves, None]).mT)
            for states, moves in _by_degree(chain.targets)
        ]

    def restricted(self, block: Array) -> Moves:
        return RankOneMoves(self.chain, self.u[:, block], self.v[:, block], self.rewards)

    def _projected(self, X: Array) -> Array:
        """vₑᵀX."""
        rows = np.empty((len(self.v), X.shape[2]), X.dtype)
        for states, moves, v in self._out:
            rows[moves] = v @ X[states]
        return rows

    def _injected(self, rows: Array) -> Array:
        """Σuₑrowₑ."""
        X = np.empty((self.chain.states, self.d, rows.shape[1]), rows.dtype)
        for states, moves, u in self._in:
            X[states] = u @ rows.take(moves, axis=0)
        return X

    def drift(self, X: Array) -> Array:
        return self._injected(self._projected(X))

    def second_drift(self, Y: Array, eta: float) -> Array:
        rows = self._projected(Y)
        rows -= (eta / 2 * np.einsum("ei,ei->e", rows, self.v))[:, None] * self.u
        return 2 * self._injected(rows)

    def applied(self, m: Array) -> Array:
        return np.asarray(self.u * self._projected(m[:, :, None]))

    def residuals(self, theta: Array) -> Array:
        return np.asarray(self.u * (self.rewards - self.v @ theta)[:, None])

    def outer(self, left: Array, right: Array) -> Array:
        X = np.empty((self.chain.states, self.d, right.shape[1]), right.dtype)
        for states, moves, _ in self._in:
            X[states] = (left[moves] * self.chain.backward[moves, None]).mT @ right[moves]
        return X

    def total(self, moves: Array, weights: Array) -> Array:
        return np.asarray((self.u[moves].T * weights) @ self.v[moves])

    def packed_total(self, moves: Array, weights: Array) -> Array:
        i, j = upper(self.d)
        total = np.zeros((len(i), len(i)), weights.dtype)
        for part in chunks(len(moves), len(i)):
            u, v = self.u[moves[part]].T, self.v[moves[part]].T
            total += (u[i] * u[j] * weights[part]) @ (v[i] * v[j]).T
        return np.asarray(total * np.where(i == j, 1, 2))
