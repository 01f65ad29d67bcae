"""The rate at which two coupled runs approach each other, and a norm in which every step shows it."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from numerics.covariance.dynamics import Dynamics
from numerics.covariance.matrices import EPSILON, Array, diagonal_scale
from numerics.covariance.solvers import DenseSolver, leading_eigenpair, solver
from theory.errors import InputError


@dataclass(frozen=True, eq=False)
class Contraction:
    """E‖(I − ηAₜ)u‖²_P ≤ rate·‖u‖²_P for every u, where ‖u‖²_P = uᵀPu and P is `norm`."""

    rate: float
    norm: Array
    spectral_radius: float
    """spr(T), the rate in the long run. No norm does better, and a defective model has none as good."""
    euclidean_rate: float
    """The tight factor for P = I. It can exceed 1 at a stable step."""
    gap: float
    """1 − spectral_radius, with the digits that the subtraction would lose."""


def contraction(dynamics: Dynamics, eta: float) -> Contraction:
    adjoint = dynamics.adjoint
    modes = [_slowest_mode(block, eta) for _, block in adjoint.blocks]
    decay = min(value for value, _ in modes)

    candidates = [np.eye(dynamics.d)]
    if len(modes) == 1 and modes[0][1] is not None:
        candidates.append(modes[0][1])
    decays = [_decay_in_norm(adjoint, eta, P) for P in candidates]
    if max(decays) < decay * (1 - 1e-6):
        for P in _resolvent_norms(adjoint, eta, decay):
            candidates.append(P)
            decays.append(_decay_in_norm(adjoint, eta, P))
    # The Euclidean norm comes first, and wins a tie.
    best = next(k for k, value in enumerate(decays) if value >= max(decays) - 1e-12 * abs(max(decays)))
    if decays[best] <= 0:
        raise InputError(
            f"at eta = {eta:g} every contracting norm is too ill-conditioned for double precision; "
            "take a step further below the limit"
        )
    P = candidates[best]
    gap = min(1.0, eta * max(decay, decays[best]))
    rate, euclidean = (max(0.0, 1 - eta * value) for value in (decays[best], decays[0]))
    return Contraction(rate, P / P.diagonal().max(), 1 - gap, euclidean, gap)


def _slowest_mode(block: Dynamics, eta: float) -> tuple[float, Array | None]:
    """The least eigenvalue of L − ηQ, and its matrix if that was needed."""
    if not block.entry_sizes.any():
        values = block.noiseless.eigenvalues
        return float((2 * values.real - eta * abs(values) ** 2).min()), None
    solve = solver(block, eta)
    radius, P = leading_eigenpair(lambda C: solve(C, 1e-11), block.scale, 1e-13 if block.is_small else 1e-8)
    return 1 / radius, P


def _resolvent_norms(adjoint: Dynamics, eta: float, decay: float) -> list[Array]:
    """(L − ηQ − s)⁻¹ of a positive matrix is a norm with decay above s, for each s below the best decay."""
    C = np.diag(adjoint.scale**2)
    if adjoint.is_small:
        return [DenseSolver(adjoint, eta, decay * share)(C) for share in (0, 0.5, 0.9, 0.99, 0.9999)]
    solve = solver(adjoint, eta)
    norms = [solve(C)]
    for _ in range(7):  # each further solve can only raise the decay
        norms.append(solve(norms[-1] / abs(norms[-1]).max()))
    return norms


def _decay_in_norm(adjoint: Dynamics, eta: float, P: Array) -> float:
    """The largest g with (L − ηQ)*(P) ⪰ gP, or −∞ if P is not safely a norm."""
    scale = diagonal_scale(P)
    units = np.outer(scale, scale)
    if not np.isfinite(P).all() or np.linalg.eigvalsh(P / units)[0] < 1e5 * EPSILON:
        return -np.inf
    decrease = adjoint.left_side(P, eta) / units
    try:  # the least eigenvalue of a graded pencil is accurate only as the largest of its inverse
        return float(1 / linalg.eigvalsh(P / units, decrease)[-1])
    except np.linalg.LinAlgError:
        return float(linalg.eigvalsh(decrease, P / units)[0])
