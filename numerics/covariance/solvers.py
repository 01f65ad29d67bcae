"""Solvers for (L − ηQ)(X) = C, and for the leading eigenvalue of a map that keeps covariances covariances."""

from typing import Protocol

import numpy as np
from scipy import linalg

from numerics.covariance.dynamics import Dynamics
from numerics.covariance.matrices import EPSILON, Array, diagonal_scale, pack, symmetric_part, unpack
from numerics.covariance.noiseless import Map

_KRYLOV_BYTES = 2**28


class Solver(Protocol):
    def __call__(self, C: Array, tolerance: float = ...) -> Array:
        """X with (L − ηQ)(X) = C. A singular equation gives entries that are not finite."""


def solver(dynamics: Dynamics, eta: float) -> Solver:
    return DenseSolver(dynamics, eta) if dynamics.is_small else KrylovSolver(dynamics, eta)


class DenseSolver:
    """LU on the d(d + 1)/2 distinct entries. It takes a stack of right sides too."""

    def __init__(self, dynamics: Dynamics, eta: float, shift: float = 0.0) -> None:
        self._matrix = dynamics.packed_L - eta * dynamics.packed_Q
        self._matrix.flat[:: len(self._matrix) + 1] -= shift
        self._columns = pack(np.outer(dynamics.scale, dynamics.scale))
        scaled = self._matrix * self._columns
        self._rows = np.ldexp(1.0, -np.frexp(abs(scaled).max(axis=1))[1])
        scaled *= self._rows[:, None]
        self._lu, self._pivots, _ = linalg.lapack.dgetrf(scaled, overwrite_a=True)

    def _solve(self, c: Array) -> Array:
        x: Array = linalg.lapack.dgetrs(self._lu, self._pivots, (c * self._rows).T)[0].T * self._columns
        return x

    def __call__(self, C: Array, tolerance: float = EPSILON) -> Array:
        c = pack(C)
        x = self._solve(c)
        return unpack(x + self._solve(c - x @ self._matrix.T))


class KrylovSolver:
    """GMRES on X − ηS⁻¹(E[ΞXΞᵀ]) = S⁻¹(C), where S is the equation without Ξ, with iterative refinement."""

    def __init__(self, dynamics: Dynamics, eta: float) -> None:
        self._dynamics, self._eta = dynamics, eta
        self._noiseless = dynamics.noiseless.solver(eta)
        self._restart = int(np.clip(_KRYLOV_BYTES // (4 * dynamics.d**2), 20, 150))

    def _correction(self, first: Array, scale: Array, tolerance: float) -> Array:
        from scipy.sparse.linalg import LinearOperator, gmres

        def apply(x: Array) -> Array:
            spread = self._dynamics.spread(unpack(x * units))
            return x - self._eta * pack(self._noiseless(spread)) / units  # type: ignore[no-any-return]

        units = pack(np.outer(scale, scale))
        operator = LinearOperator((len(units),) * 2, apply, dtype=float)
        x, _ = gmres(operator, pack(first) / units, rtol=tolerance, restart=self._restart, maxiter=1)
        return unpack(x * units)

    def __call__(self, C: Array, tolerance: float = EPSILON) -> Array:
        X, residual = np.zeros_like(C), C
        best, least_error = np.full_like(C, np.nan), np.inf
        for _ in range(12):
            first = symmetric_part(self._noiseless(residual))
            if not np.isfinite(first).all():
                break
            scale = self._units(X if X.any() else first)
            needed = np.clip(0.1 * tolerance / min(least_error, 1), 1e-13, 0.01)
            X = X + self._correction(first, scale, needed)
            residual = C - self._dynamics.left_side(X, self._eta)
            # Measured against the terms of each row and column, so that small coordinates count too.
            size = diagonal_scale(abs(C) + abs(self._dynamics.A) @ abs(X))
            error = abs(residual / np.outer(size, size)).max()
            stalled = not error < least_error / 2
            if error < least_error:
                best, least_error = X, error
            if stalled or error <= 8 * tolerance:
                break
        return best

    def _units(self, X: Array) -> Array:
        """The standard deviations in X, except where Ξ may yet fill a coordinate that X leaves empty."""
        balanced = np.sqrt(abs(X.diagonal())) / self._dynamics.scale
        floor = 1e-4 * balanced.max() or 1.0
        units: Array = np.maximum(balanced, floor) * self._dynamics.scale
        return units


def leading_eigenpair(apply: Map, scale: Array, tolerance: float) -> tuple[float, Array]:
    """The spectral radius of a positive map, which is an eigenvalue by Perron–Frobenius, and its matrix."""
    units = pack(np.outer(scale, scale))
    n = len(units)

    def scaled(x: Array) -> Array:
        image: Array = pack(apply(unpack(x * units))) / units
        return image

    if n <= 78:
        values, vectors = np.linalg.eig(scaled(np.eye(n)).T)
    else:
        from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigs

        operator, start = LinearOperator((n, n), scaled, dtype=float), pack(np.eye(len(scale)))
        try:
            values, vectors = eigs(operator, 1, which="LR", v0=start, ncv=12, maxiter=12, tol=tolerance)
        except ArpackNoConvergence:  # the leading eigenvalues lie close together
            values, vectors = eigs(operator, 1, which="LR", v0=start, ncv=60, maxiter=200, tol=tolerance)
    leading = np.argmax(values.real)
    X = unpack(vectors[:, leading].real * units)
    return float(values[leading].real), X * np.sign(X.trace())
