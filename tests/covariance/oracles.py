"""Equation (18) the slow, plain way: Kronecker products of the samples, in 400-bit arithmetic.

Nothing here comes from the package, and the floats are taken as the exact numbers that they are.
"""

from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, ctx

BITS = 400
_precise = np.frompyfunc(lambda x: arb(float(x)), 1, 1)


def _solve(matrix, right):
    solution = arb_mat(matrix.tolist()).solve(
        arb_mat(right.reshape(len(matrix), -1).tolist()), algorithm="approx"
    )
    return np.array(solution.tolist(), object).reshape(right.shape)


@dataclass
class Truth:
    stable: bool
    theta_star: np.ndarray
    Lambda: np.ndarray
    Sigma: np.ndarray


def truth(A, b, weights, eta):
    """Λ is the fixed point of one step, and Σ is the sum of its lag covariances."""
    with ctx.workprec(BITS):
        A, b, p, eta = _precise(A), _precise(b), _precise(weights), arb(eta)
        p, d = p / p.sum(), b.shape[1]
        identity = _precise(np.eye(d))
        mean = np.tensordot(p, A, 1)
        theta_star = _solve(mean, p @ b)
        w = b - A @ theta_star
        step = sum(np.kron(M, M) * share for M, share in zip(identity - A * eta, p, strict=True))
        right = np.column_stack([((w.T * p) @ w).ravel() * eta**2, identity.ravel()])
        Lambda, witness = _solve(np.eye(d * d) - step, right).T.reshape(2, d, d)
        later = _solve(mean * eta, Lambda)
        floats = (M.astype(float) for M in (theta_star, Lambda, later + later.T - Lambda))
        return Truth(_is_positive_definite(witness), *floats)


def _is_positive_definite(M):
    while len(M):
        if not M[0, 0].mid() > 0:
            return False
        M = M[1:, 1:] - np.outer(M[1:, 0], M[0, 1:]) / M[0, 0]
    return True


def condition_number(A, weights, eta):
    """Of the matrix of (18)."""
    identity = np.eye(A.shape[1])
    terms = [np.kron(M, identity) + np.kron(identity, M) - eta * np.kron(M, M) for M in A]
    return np.linalg.cond(np.average(terms, axis=0, weights=weights))


def backward_error(A, weights, sigma_star, eta, Lambda):
    """The residual of (18) over the norms of its terms, in extended precision."""
    A, p, X = (np.asarray(M, np.longdouble) for M in (A, weights, Lambda / eta))
    p = p / p.sum()
    mean = np.tensordot(p, A, 1)
    residual = mean @ X + X @ mean.T - eta * np.tensordot(p, A @ X @ A.swapaxes(1, 2), 1) - sigma_star
    size = lambda M: np.linalg.norm(M.astype(float), 2)  # noqa: E731
    operator = 2 * size(mean) + eta * p @ [size(M) ** 2 for M in A]
    return float(size(residual) / (operator * size(X) + size(sigma_star)))


def relative_error(found, true):
    """The worst entry, against the standard deviations of its row and column."""
    deviations = np.sqrt(true.diagonal())
    return abs((found - true) / np.outer(deviations, deviations)).max()
