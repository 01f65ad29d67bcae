"""Equation (18) without Ξ: AX + XAᵀ − ηAXAᵀ − shift·X = C. It preconditions the full equation."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import linalg

from stepcert_numerics.covariance.matrices import Array, is_positive_definite

Map = Callable[[Array], Array]
_SAFE_EIGENVECTORS = 2e3  # rounding grows with the square of their condition number


class Noiseless:
    """Solves in a basis of eigenvectors where a good one exists, and else in the Schur form."""

    def __init__(self, A: Array, scale: Array) -> None:
        # Balanced, and with the large entries first, the QR algorithm keeps small eigenvalues accurate.
        order = np.argsort(-abs(A.diagonal()), kind="stable")
        self._is_symmetric = np.array_equal(A, A.T)
        self._order, self._scale = order, np.ones(len(A)) if self._is_symmetric else scale[order]
        self._A = A[np.ix_(order, order)] * self._scale / self._scale[:, None]

    @cached_property
    def _eigensystem(self) -> tuple[Array, Array]:
        if not self._is_symmetric:
            return np.linalg.eig(self._A)
        values, vectors = np.linalg.eigh(self._A)
        if values[0] < 1e-6 * values[-1] and is_positive_definite(self._A):
            # One-sided Jacobi finds tiny eigenvalues to full relative accuracy (Demmel and Veselić, 1992).
            roots, _, vectors, work, *_ = linalg.lapack.dgejsv(linalg.cholesky(self._A), joba=0)
            values = (roots * work[0] / work[1]) ** 2
        return values, vectors

    @property
    def eigenvalues(self) -> Array:
        return self._eigensystem[0]

    def _unbalanced(self, basis: Array, dual: Array) -> tuple[Array, Array]:
        back = np.argsort(self._order)
        return (basis * self._scale[:, None])[back], (dual / self._scale)[:, back]

    @cached_property
    def _real_eigenbasis(self) -> tuple[Array, Array] | None:
        values, vectors = self._eigensystem
        basis = np.where(values.imag < 0, -vectors.imag, vectors.real)
        if self._is_symmetric:
            return self._unbalanced(basis, basis.T)
        try:
            dual = np.linalg.inv(basis)
        except np.linalg.LinAlgError:
            return None
        is_safe = abs(dual).max() < _SAFE_EIGENVECTORS and np.linalg.norm(dual) < _SAFE_EIGENVECTORS
        return self._unbalanced(basis, dual) if is_safe else None

    @property
    def has_safe_eigenvectors(self) -> bool:
        return self._real_eigenbasis is not None

    @cached_property
    def _schur(self) -> tuple[Array, Array, Array]:
        T, U = linalg.schur(self._A)
        triangle, basis = linalg.rsf2csf(T, U) if T.diagonal(-1).any() else (T, U)
        return triangle, *self._unbalanced(basis, basis.conj().T)

    def solver(self, eta: float, shift: float = 0.0) -> Map:
        if self._real_eigenbasis is None:
            T, basis, dual = self._schur
            inner = _triangular_solver(T, eta, shift)
        else:
            basis, dual = self._real_eigenbasis
            inner = _diagonal_solver(self.eigenvalues, eta, shift)
        basis_h, dual_h = basis.conj().T.copy(), dual.conj().T.copy()
        return lambda C: (basis @ inner(dual @ C @ dual_h) @ basis_h).real


def _diagonal_solver(values: Array, eta: float, shift: float) -> Map:
    """For the real form of a diagonal matrix, in which a conjugate pair is a 2×2 block."""

    def reciprocal(left: Array, right: Array) -> Array:
        reciprocals: Array = 1 / (left[:, None] + right - eta * np.outer(left, right) - shift)
        return reciprocals

    same = reciprocal(values, values)
    if not np.iscomplexobj(values):
        return lambda C: same * C
    # The matrix is Re Λ + (Im Λ)P, where P swaps the two rows of each pair; (Im Λ)P acts as i·Im Λ does.
    partner = np.arange(len(values)) + np.sign(values.imag).astype(int)
    opposite = reciprocal(values, values.conj())
    plain, one_swap = (same + opposite).real / 2, (same + opposite).imag / 2
    two_swaps = (opposite - same).real / 2

    def solve(C: Array) -> Array:
        swapped = C[partner]
        mixed = one_swap * swapped
        X: Array = plain * C + mixed + mixed.T + two_swaps * swapped.T[partner]
        return X

    return solve


def _triangular_solver(T: Array, eta: float, shift: float) -> Map:
    """Back substitution, a column at a time (Bartels and Stewart, 1972). It needs no eigenvectors."""
    trsv = linalg.get_blas_funcs("trsv", (T,))
    conjugate, diagonal = T.conj(), T.diagonal()
    shifted = np.array(T, order="F")
    shifted_diagonal = shifted.T.reshape(-1)[:: len(T) + 1]

    def solve(C: Array) -> Array:
        columns = np.array(C.T, order="C")
        for j in reversed(range(len(T))):
            known = conjugate[j, j + 1 :] @ columns[j + 1 :]
            right = columns[j] - known + (eta * (T @ known) if eta else 0)
            value = conjugate[j, j]
            factor = (1 - eta * value) or 1e-30  # the column solves (factor·T + (value − shift)I)x = right
            shifted_diagonal[:] = diagonal + (value - shift) / factor
            columns[j] = trsv(shifted, right / factor)
        return columns.T

    return solve
