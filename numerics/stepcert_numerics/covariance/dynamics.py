"""The two linear maps on symmetric matrices that govern second moments.

With L(X) = AX + XAᵀ and Q(X) = E[AₜXAₜᵀ], one step sends X to T(X) = X − η(L − ηQ)(X), and equation (18) is
(L − ηQ)(Λ) = ηΣ*. Working with L − ηQ, never with T, keeps small steps free of cancellation.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from stepcert_numerics.covariance.matrices import Array, pack, reachable, symmetric_part, unpack
from stepcert_numerics.covariance.noise import FactorNoise, Noise
from stepcert_numerics.covariance.noiseless import Noiseless

DENSE_DIMENSION = 32  # up to here, factorising a matrix of order d(d + 1)/2 beats iterating
_TABULATED_DIMENSION = 80


class Dynamics:
    def __init__(self, A: Array, noise: Noise) -> None:
        self.A, self.noise, self.d = A, noise, len(A)
        self.is_small = self.is_tabulated = self.d <= DENSE_DIMENSION

    def expect_many_solves(self) -> None:
        """From now on apply the noise as one matrix, if a pass over the samples costs more than that."""
        self.is_tabulated |= self.d <= _TABULATED_DIMENSION and self.noise.work > 3 * self.d**4

    @cached_property
    def entry_sizes(self) -> Array:
        return self.noise.entry_sizes()

    @cached_property
    def scale(self) -> Array:
        """Units for the coordinates, in powers of two, in which Aₜ is balanced."""
        scale: Array = linalg.lapack.dgebal(abs(self.A) + self.entry_sizes, scale=1, permute=0)[3]
        return scale

    @cached_property
    def noiseless(self) -> Noiseless:
        return Noiseless(self.A, self.scale)

    @cached_property
    def packed_noise(self) -> Array:
        return self.noise.packed()

    def spread(self, X: Array) -> Array:
        """E[ΞXΞᵀ]; a small model takes a stack of matrices too."""
        if self.is_tabulated:
            return unpack(pack(X) @ self.packed_noise.T)
        return symmetric_part(self.noise.spread(X))

    def Q(self, X: Array) -> Array:
        moment: Array = self.A @ X @ self.A.T + self.spread(X)
        return moment

    def left_side(self, X: Array, eta: float, spread: Array | None = None) -> Array:
        """(L − ηQ)(X). Pass `spread` if it is known, since it may take a pass over a long table."""
        drift = self.A @ X
        return symmetric_part(
            2 * drift - eta * (drift @ self.A.T + (self.spread(X) if spread is None else spread))
        )

    def magnitude(self, X: Array, eta: float, A_magnitude: Array, noise_magnitude: Array) -> Array:
        """`left_side` with every term taken positive."""
        drift = A_magnitude @ abs(X)
        return symmetric_part(2 * drift + eta * (drift @ abs(self.A).T + noise_magnitude))

    @cached_property
    def without_noise(self) -> Dynamics:
        return Dynamics(self.A, FactorNoise(np.empty((0, self.d, self.d)), np.empty(0)))

    @cached_property
    def adjoint(self) -> Dynamics:
        """The dynamics of Aₜᵀ, which carry quadratic forms where these carry covariances."""
        return Dynamics(self.A.T, self.noise.transposed())

    @cached_property
    def _depends_on(self) -> Array:
        return reachable((self.A != 0) | (self.entry_sizes > 0))

    def support(self, C: Array) -> Array | bool:
        """Where the solution for the right side C can differ from 0. Elsewhere it holds only rounding."""
        forced = C.reshape(-1, self.d).any(axis=0)
        if forced.all():
            return True
        reached = self._depends_on @ forced
        return np.outer(reached, reached)

    @cached_property
    def blocks(self) -> list[tuple[Array, Dynamics]]:
        """The coordinates and dynamics of each diagonal block, once Aₜ is permuted to block triangular form.

        Stability and the rate are those of the worst block. Apart, the blocks give them to full accuracy;
        together they may form a defective eigenvalue, which rounding would split widely.
        """
        reaches = self._depends_on
        if reaches.all():
            return [(np.arange(self.d), self)]
        labels = (reaches & reaches.T).argmax(axis=1)
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        return [(g, Dynamics(self.A[np.ix_(g, g)], self.noise.restricted(g))) for g in groups]
