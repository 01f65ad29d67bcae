"""The rate at which two coupled runs approach each other, and a norm in which every step shows it."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.matrices import EPSILON, Array, diagonal_scale
from stepcert_numerics.covariance.solvers import leading_eigenpair, solver
from stepcert_theory.errors import InputError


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
    """1 − rate, with the digits that the subtraction would lose."""


def contraction(dynamics: Dynamics, eta: float) -> Contraction:
    adjoint = dynamics.adjoint
    modes = [_slowest_mode(block, eta) for _, block in adjoint.blocks]
    decay = min(value for value, _ in modes)

    def resolvent_norm(share: float) -> Array:
        """(L − ηQ − s)⁻¹ of a positive matrix is a norm with decay above s."""
        return solver(adjoint, eta, share * decay)(np.diag(adjoint.scale**2))

    P = np.eye(dynamics.d)
    achieved = euclidean = _decay_in_norm(adjoint, eta, P)
    mode = modes[0][1] if len(modes) == 1 else None
    # The closer a norm comes to the best decay, the worse its condition may be, so aim lower until one holds.
    for share in (1 - 1e-9, 0.9999, 0.99, 0.9, 0.5, 0.1, 1e-6):
        if achieved >= share * decay:
            break
        norm = mode if share > 0.9999 and mode is not None else resolvent_norm(share)
        if (value := _decay_in_norm(adjoint, eta, norm)) > achieved:
            P, achieved = norm, value
    if achieved <= 0:
        raise _beyond_precision(eta)
    return Contraction(
        rate=max(0.0, 1 - eta * achieved),
        norm=P / P.diagonal().max(),
        spectral_radius=max(0.0, 1 - eta * max(decay, achieved)),
        euclidean_rate=max(0.0, 1 - eta * euclidean),
        gap=min(1.0, eta * achieved),
    )


def _beyond_precision(eta: float) -> InputError:
    return InputError(
        f"at eta = {eta:g} the rate of contraction is too ill-conditioned for floating point; "
        "take a step nearer the middle of the stable range"
    )


def _slowest_mode(block: Dynamics, eta: float) -> tuple[float, Array | None]:
    """The least eigenvalue of L − ηQ, and its matrix if that was needed."""
    if not block.entry_sizes.any():
        values = block.noiseless.eigenvalues
        return float((2 * values.real - eta * abs(values) ** 2).min()), None
    solve, tolerance = solver(block, eta), 1e-13 if block.is_small else 1e-9
    for patient in (False, True):
        if found := leading_eigenpair(lambda C: solve(C, tolerance), block.scale, tolerance, patient=patient):
            return 1 / found[0], found[1]
    raise _beyond_precision(eta)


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
