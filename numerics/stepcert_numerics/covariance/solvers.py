"""Solvers for (L − ηQ)(X) − shift·X = C, and for the leading eigenvalue of a positive map."""

from typing import Protocol

import numpy as np
from scipy import linalg

from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.matrices import (
    EPSILON,
    Array,
    diagonal_scale,
    pack,
    packed_left_side,
    symmetric_part,
    unpack,
)
from stepcert_numerics.covariance.noiseless import Map

_KRYLOV_BYTES, _MOST_ROUNDS = 2**28, 40
_LAST_RESORT_DIMENSION = 64  # up to here, LU takes over where GMRES stalls


class Solver(Protocol):
    def __call__(self, C: Array, tolerance: float = ...) -> Array:
        """The solution X. A singular equation gives entries that are not finite."""


def solver(dynamics: Dynamics, eta: float, shift: float = 0.0) -> Solver:
    return (DenseSolver if dynamics.is_small else KrylovSolver)(dynamics, eta, shift)


class DenseSolver:
    """LU on the d(d + 1)/2 distinct entries. It takes a stack of right sides too."""

    def __init__(self, dynamics: Dynamics, eta: float, shift: float) -> None:
        self._support = dynamics.support
        self._matrix = packed_left_side(dynamics.A, eta, dynamics.packed_noise)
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
        return unpack(x + self._solve(c - x @ self._matrix.T)) * self._support(C)


class KrylovSolver:
    """GMRES on X − ηS⁻¹(E[ΞXΞᵀ]) = S⁻¹(C), where S is the equation without Ξ, with iterative refinement."""

    def __init__(self, dynamics: Dynamics, eta: float, shift: float) -> None:
        self._dynamics, self._eta, self._shift = dynamics, eta, shift
        self._noiseless = dynamics.noiseless.solver(eta, shift)
        self._restart = int(np.clip(_KRYLOV_BYTES // (4 * dynamics.d**2), 20, 150))
        self._last_resort: Solver | None = None

    def _correction(self, first: Array, scale: Array, tolerance: float) -> Array:
        def apply(x: Array) -> Array:
            spread = self._dynamics.spread(unpack(x * units))
            return x - self._eta * pack(self._noiseless(spread)) / units

        units = pack(np.outer(scale, scale))
        return unpack(gmres(apply, pack(first) / units, tolerance, self._restart) * units)

    def __call__(self, C: Array, tolerance: float = EPSILON) -> Array:
        if self._last_resort is None:
            X = self._iterate(C, tolerance)
            if X is not None or self._dynamics.d > _LAST_RESORT_DIMENSION:
                return np.full_like(C, np.nan) if X is None else X
            self._last_resort = DenseSolver(self._dynamics, self._eta, self._shift)
        return self._last_resort(C)

    def _iterate(self, C: Array, tolerance: float) -> Array | None:
        X, residual, peaks = np.zeros_like(C), C, np.zeros(len(C))
        best, least_error, support = X, np.inf, self._dynamics.support(C)
        for _ in range(_MOST_ROUNDS):
            first = symmetric_part(self._noiseless(residual))
            if not np.isfinite(first).all():
                break
            scale = self._units(X, first)
            needed = np.clip(0.1 * tolerance / min(least_error, 1), 1e-11, 0.01)
            X = X + self._correction(first, scale, needed) * support
            residual = C - self._dynamics.left_side(X, self._eta) + self._shift * X
            # Measured against the terms of each row and column, so that small coordinates count too.
            size = diagonal_scale(abs(C) + 16 * EPSILON / tolerance * abs(self._dynamics.A) @ abs(X))
            error = abs(residual / np.outer(size, size)).max()
            # Down a Jordan chain the variances span more decades than a round resolves. Each round
            # then finds better units for the next, although the error does not fall yet.
            peaks = np.maximum(peaks, scale**2)
            is_improving = error < least_error / 2 or (abs(X.diagonal()) > 10 * peaks).any()
            if error < least_error:
                best, least_error = X, error
            if error <= tolerance or not is_improving:
                break
        if least_error <= max(30 * tolerance, 1e-13):
            return best
        # A variance that is 0 by cancellation never settles, although the whole has.
        units = np.outer(self._dynamics.scale, self._dynamics.scale)
        return X if abs(residual / units).max() <= 1e-12 * abs(C / units).max() else None

    def _units(self, X: Array, first: Array) -> Array:
        """The standard deviations in X. Until there are any, allow that Ξ may fill an empty coordinate."""
        balanced = np.sqrt(abs(first.diagonal())) / self._dynamics.scale
        guess = np.maximum(balanced, 1e-4 * balanced.max() or 1.0) * self._dynamics.scale
        units: Array = np.where(X.diagonal() != 0, np.sqrt(abs(X.diagonal())), guess)
        return units


def gmres(apply: Map, b: Array, tolerance: float, most_steps: int) -> Array:
    """One cycle of GMRES. SciPy's orthogonalises a vector at a time, which costs as much as `apply` here."""
    size = linalg.blas.dnrm2(b)
    if not 0 < size < np.inf:
        return b
    basis, H = np.empty((most_steps + 1, len(b))), np.zeros((most_steps + 1, most_steps))
    # The least residual is the reciprocal of the norm of H's left null vector, scaled to begin with 1.
    null = np.ones(most_steps + 1)
    basis[0] = b / size
    for k in range(1, most_steps + 1):
        # A preconditioned map is near I. With that part known, one pass mostly leaves v orthogonal.
        v, column = apply(basis[k - 1]) - basis[k - 1], H[:, k - 1]
        column[k - 1], column[k] = 1, linalg.blas.dnrm2(v)
        for _ in range(2):
            overlaps, before = basis[:k] @ v, column[k]
            v -= overlaps @ basis[:k]
            column[:k] += overlaps
            column[k] = linalg.blas.dnrm2(v)
            if column[k] > before / 2:
                break
        basis[k], null[k] = v / column[k], -(null[:k] @ column[:k]) / column[k]
        if not linalg.blas.dnrm2(null[: k + 1]) * tolerance < 1:
            break
    Q, R = np.linalg.qr(H[: k + 1, :k])
    x: Array = size * linalg.blas.dtrsv(R, Q[0]) @ basis[:k]
    return x


def leading_eigenpair(
    apply: Map, scale: Array, tolerance: float, *, patient: bool = False
) -> tuple[float, Array] | None:
    """The spectral radius of a positive map, which is an eigenvalue by Perron–Frobenius, and its matrix.

    None if other eigenvalues lie too close for the iteration to tell them apart.
    """
    units = pack(np.outer(scale, scale))
    n = len(units)

    def scaled(x: Array) -> Array:
        image: Array = pack(apply(unpack(x * units))) / units
        if not np.isfinite(image).all():
            raise np.linalg.LinAlgError("overflow")
        return image

    try:
        if n <= 78:
            values, vectors = np.linalg.eig(scaled(np.eye(n)).T)
        else:
            values, vectors = _arnoldi(scaled, pack(np.eye(len(scale))), tolerance, 30 if patient else 10)
    except np.linalg.LinAlgError:
        return None
    leading = np.argmax(values.real)
    X = unpack(vectors[:, leading].real * units)
    return float(values[leading].real), X * np.sign(X.trace())


def _arnoldi(apply: Map, start: Array, tolerance: float, basis_size: int) -> tuple[Array, Array]:
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

    # ARPACK's tolerance turns absolute for an eigenvalue far below 1, so bring it near 1.
    start = apply(start / abs(start).max())
    size = abs(start).max() or 1.0
    operator = LinearOperator((len(start),) * 2, lambda x: apply(x) / size, dtype=float)
    try:
        values, vectors = eigs(operator, 1, which="LR", v0=start, ncv=basis_size, maxiter=20, tol=tolerance)
    except ArpackError as error:
        raise np.linalg.LinAlgError(str(error)) from None
    return values * size, vectors
