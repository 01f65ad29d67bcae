"""A stationary chain as a list of moves, seen backwards in time.

Every unknown of this package is a moment of θ given the chain's present state, with the states on its first
axis. One step averages over where the chain came from, with the chances Rⱼᵢ = πᵢPᵢⱼ/πⱼ.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from stepcert_numerics.chains import reduce_states, solve_poisson
from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.noiseless import Map
from stepcert_theory.errors import InputError

_LEAST_MASS = 1e-280


class Chain:
    """Move e leads from `sources[e]` to `targets[e]`. Two moves may join the same states."""

    def __init__(self, sources: Array, targets: Array, chances: Array, pi: Array) -> None:
        if pi.min() < _LEAST_MASS:
            raise InputError(
                f"the chain spends less than {_LEAST_MASS:g} of its time in some states; leave them out"
            )
        self.sources, self.targets, self.chances, self.pi = sources, targets, chances, pi
        self.states = len(pi)
        self.flows = pi[sources] * chances
        self.backward = self.flows / pi[targets]
        self.R = np.zeros((self.states, self.states), pi.dtype)
        np.add.at(self.R, (targets, sources), self.backward)
        moving = self.R * ~np.eye(self.states, dtype=bool)
        self._leaving = moving.sum(axis=1)[:, None]
        is_sparse = pi.dtype != object and self.states > 64 and 16 * len(sources) < self.R.size
        self._R, self._moving = (sparse.csr_array(M) if is_sparse else M for M in (self.R, moving))

    def mean(self, X: Array) -> Array:
        return np.tensordot(self.pi, X, 1)

    def mix(self, X: Array) -> Array:
        """RX."""
        return np.asarray(self._R @ X.reshape(self.states, -1)).reshape(X.shape)

    def unmixed(self, X: Array) -> Array:
        """X − RX, with no rounding from the part of X that all states share: a short step makes it huge."""
        flat = X.reshape(self.states, -1)
        varying = flat - self.pi @ flat
        return np.asarray(self._leaving * varying - self._moving @ varying).reshape(X.shape)

    def resolvent(self, shift: float) -> Map:
        """(shift + I − R)⁻¹ on the part of X, a matrix, that has mean 0. The mean is dropped."""
        diagonal = shift + self._leaving[:, 0]
        if shift > 1e-6 and self.is_narrow:
            solve = splu(sparse.csc_array(sparse.diags_array(diagonal) - self._moving)).solve
            return lambda X: solve(X - self.pi @ X)
        inverted = np.linalg.inv(np.diag(diagonal + self.R.diagonal()) - self.R + self.pi)
        inverted -= np.outer(inverted.sum(axis=1), self.pi)
        return lambda X: inverted @ X

    @cached_property
    def is_narrow(self) -> bool:
        """Whether sparse factors beat a dense inverse."""
        if not sparse.issparse(self._R):
            return False
        return bool(
            splu(sparse.csc_array(2 * sparse.eye_array(self.states) - self._R)).nnz < self.R.size / 20
        )

    @cached_property
    def _reduced(self) -> tuple[Array, Array]:
        order = np.argsort(-self.pi, kind="stable")  # the state that is kept to the last must not be rare
        return order, reduce_states(self.R[np.ix_(order, order)])

    def total_effect(self, X: Array) -> Array:
        """X + RX + R²X + … for X of mean 0. On a periodic chain it is the mean of the partial sums."""
        order, reduced = self._reduced
        h = solve_poisson(reduced, X[order])[np.argsort(order)]
        return np.asarray(h - self.mean(h))

    @cached_property
    def eigenvalues(self) -> Any:
        return np.linalg.eigvals(self.R)

    @cached_property
    def period(self) -> int:
        from scipy.sparse.csgraph import shortest_path

        depth = shortest_path(sparse.csr_array(self.R.T > 0), unweighted=True, indices=0).astype(int)
        return int(np.gcd.reduce(depth[self.sources] + 1 - depth[self.targets]))
