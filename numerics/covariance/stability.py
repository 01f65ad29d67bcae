"""Mean-square stability, and the step size at which it ends.

Second moments stay bounded iff spr(T) < 1, iff some X ≻ 0 has (L − ηQ)(X) ≻ 0. If every Re λ(A) > 0, then
L⁻¹ and Q both keep the cone of covariances, and this holds iff η·spr(L⁻¹Q) < 1 (Schneider, 1965). So the
stable steps form an interval, and its end is the reciprocal of one eigenvalue.
"""

import numpy as np

from numerics.covariance.dynamics import Dynamics
from numerics.covariance.matrices import EPSILON, Array, dominating_diagonal, is_positive_definite
from numerics.covariance.solvers import DenseSolver, Solver, leading_eigenpair


def noiseless_limit(eigenvalues: Array) -> float:
    """The largest η with every |1 − ηλ| ≤ 1. Noise can only lower it."""
    if (eigenvalues.real <= 8 * len(eigenvalues) * EPSILON * abs(eigenvalues)).any():
        return 0.0
    return float((2 * (1 / eigenvalues).real).min())


def block_limit(block: Dynamics) -> float:
    limit = noiseless_limit(block.noiseless.eigenvalues)
    if limit == 0 or not block.entry_sizes.any():
        return limit
    if block.d == 1:
        return float(block.packed_L.item() / block.packed_Q.item())
    lyapunov = DenseSolver(block, 0.0) if block.is_small else block.noiseless.solver(0.0)
    radius, _ = leading_eigenpair(lambda X: lyapunov(block.Q(X)), block.scale, 1e-13)
    return 1 / max(radius, 1 / limit)


def certifies_stability(dynamics: Dynamics, eta: float, solve: Solver) -> bool:
    """Whether an X ≻ 0 with (L − ηQ)(X) ≻ 0 is found, with room for rounding. False decides nothing."""
    rates = np.maximum(abs(dynamics.A.diagonal()), eta * dynamics.entry_sizes.diagonal() ** 2)
    X = solve(np.diag(np.where(rates > 0, rates, abs(dynamics.A).max()) * dynamics.scale**2), 1e-4)
    if not is_positive_definite(X - dominating_diagonal(4 * EPSILON * abs(X))):
        return False
    rounding = dominating_diagonal(4 * EPSILON * dynamics.magnitude(X, eta))
    return is_positive_definite(dynamics.left_side(X, eta) - rounding)


def why_unstable(dynamics: Dynamics, eta: float | None, limit: float) -> str:
    if limit > 0:
        return (
            f"eta = {eta:.10g} is unstable: second moments stay bounded only for eta < {limit:.10g}; "
            "take a smaller step"
        )
    eigenvalues = np.concatenate([block.noiseless.eigenvalues for _, block in dynamics.blocks])
    worst = eigenvalues[np.argmin(eigenvalues.real / np.maximum(abs(eigenvalues), 1e-300))]
    reason = (
        "no step size is stable: the update θ − η(Aθ − b) needs Re λ(A) > 0 for every eigenvalue, "
        f"but A has λ = {worst if worst.imag else worst.real:.6g}"
    )
    if noiseless_limit(-eigenvalues) > 0:
        return f"{reason}. A is Hurwitz in the sign of control theory, so −A (and −b) may be meant"
    return reason
