"""Mean-square stability, and the step size at which it ends.

Second moments stay bounded iff spr(T) < 1, iff some X ≻ 0 has (L − ηQ)(X) ≻ 0. If every Re λ(A) > 0, then
L⁻¹ and Q both keep the cone of covariances, and this holds iff η·spr(L⁻¹Q) < 1 (Schneider, 1965). So the
stable steps form an interval, and its end is the reciprocal of one eigenvalue.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.matrices import EPSILON, Array, dominating_diagonal, is_positive_definite
from stepcert_numerics.covariance.solvers import Solver, leading_eigenpair, solver

CONFIRMED_DIGITS = 9


@dataclass(frozen=True)
class Limit:
    step: float
    trusted_digits: int
    """How many digits were confirmed. Nine is the most that is tried, and rounding usually leaves more."""

    def rules_out(self, eta: float) -> bool:
        return self.trusted_digits > 0 and eta > self.step * (1 + 10.0**-self.trusted_digits)


def step_limit(dynamics: Dynamics) -> Limit:
    return least_limit([_block_limit(block) for _, block in dynamics.blocks])


def least_limit(limits: list[Limit]) -> Limit:
    step = min(limit.step for limit in limits)
    rivals = [limit for limit in limits if limit.step * (1 - 10.0**-limit.trusted_digits) <= step]
    return Limit(step, min(limit.trusted_digits for limit in rivals))


def _noiseless_limit(eigenvalues: Array) -> float:
    """The largest η with every |1 − ηλ| ≤ 1. Noise can only lower it."""
    if (eigenvalues.real <= 8 * len(eigenvalues) * EPSILON * abs(eigenvalues)).any():
        return 0.0
    return float((2 * (1 / eigenvalues).real).min())


def _block_limit(block: Dynamics) -> Limit:
    step = _noiseless_limit(block.noiseless.eigenvalues)
    if step == 0 or not block.entry_sizes.any():
        if block.noiseless.has_safe_eigenvectors or block.A.trace() <= 0:
            return Limit(step, CONFIRMED_DIGITS)
    elif block.d == 1:
        return Limit(float(2 * block.A.item() / block.Q(np.ones((1, 1))).item()), CONFIRMED_DIGITS)
    else:
        step, is_confirmed = _limit_under_noise(block, step)
        if is_confirmed:
            return Limit(step, CONFIRMED_DIGITS)
    for digits in (CONFIRMED_DIGITS, 7, 6, 5, 4, 3, 1) if step else ():
        sides = ((step * (1 - 10.0**-digits), True), (step * (1 + 10.0**-digits), False))
        if all(_is_stable(block, eta) is stable for eta, stable in sides):
            return Limit(step, digits)
    return Limit(step, 0)


def _limit_under_noise(block: Dynamics, noiseless_limit: float) -> tuple[float, bool]:
    """The limit by the cheapest method that converges, and whether that has confirmed it too."""
    lyapunov = solver(block, 0.0) if block.is_small else block.noiseless.solver(0.0)
    leading = partial(leading_eigenpair, lambda X: lyapunov(block.Q(X)), block.scale, 1e-12)
    found = leading()
    # Weak noise leaves the leading eigenvalues in a cluster, but makes each trial of a step cheap.
    if found is None and not _is_stable(block, 0.97 * noiseless_limit):
        found = leading(patient=True)
    if found is None:
        return _limit_by_bisection(block, noiseless_limit), False
    step = 1 / max(1 / noiseless_limit, found[0])
    is_self_adjoint = block.noise.transposed() is block.noise  # and so well conditioned
    return step, is_self_adjoint or _brackets_limit(block, step, found[1])


def _is_stable(block: Dynamics, eta: float) -> bool | None:
    return certified_stability(block, eta, solver(block, eta))


def _limit_by_bisection(block: Dynamics, ceiling: float) -> float:
    low, high = 0.0, ceiling
    for _ in range(60):
        middle = (low + high) / 2
        seems_stable = is_positive_definite(certificate(block, middle, solver(block, middle)))
        low, high = (middle, high) if seems_stable else (low, middle)
        if high - low < 0.1**CONFIRMED_DIGITS / 4 * low:
            break
    return low or ceiling


def _rounding(dynamics: Dynamics, X: Array, eta: float) -> Array:
    magnitude = dynamics.magnitude(X, eta, abs(dynamics.A), dynamics.noise.magnitude(X))
    return dominating_diagonal(4 * EPSILON * magnitude)


def _brackets_limit(block: Dynamics, step: float, X: Array) -> bool:
    """Whether one X ≻ 0 shrinks just below the step and grows just above it (Collatz and Wielandt)."""
    margin = step * 10.0**-CONFIRMED_DIGITS * block.Q(X) - _rounding(block, X, step)
    change = block.left_side(X, step)
    return all(map(is_positive_definite, (X, margin + change, margin - change)))


def stability_shown_by(X: Array, least_left_side: Array) -> bool | None:
    """Given X with (L − ηQ)(X) ≻ 0, the step is stable iff X ≻ 0. None if rounding leaves that in doubt."""
    if not is_positive_definite(least_left_side):
        return None
    doubt = dominating_diagonal(4 * EPSILON * abs(X))
    if is_positive_definite(X - doubt):
        return True
    return None if is_positive_definite(X + doubt) else False


def certificate_forcing(dynamics: Dynamics, eta: float) -> Array:
    """A positive diagonal right side, in the units of the model."""
    rates = np.maximum(abs(dynamics.A.diagonal()), eta * dynamics.entry_sizes.diagonal() ** 2)
    return np.diag(np.where(rates > 0, rates, abs(dynamics.A).max()) * dynamics.scale**2)


def certificate(dynamics: Dynamics, eta: float, solve: Solver) -> Array:
    return solve(certificate_forcing(dynamics, eta), 0.1 / dynamics.d)


def certified_stability(dynamics: Dynamics, eta: float, solve: Solver) -> bool | None:
    X = certificate(dynamics, eta, solve)
    return stability_shown_by(X, dynamics.left_side(X, eta) - _rounding(dynamics, X, eta))


def why_no_step_is_stable(dynamics: Dynamics, *, sign_is_given: bool) -> str:
    """`sign_is_given` if the user wrote A down, and so may have meant −A."""
    eigenvalues = np.concatenate([block.noiseless.eigenvalues for _, block in dynamics.blocks])
    sizes = np.maximum(abs(eigenvalues), 1e-300 + 1e-6 * abs(eigenvalues).max())
    worst = eigenvalues[np.lexsort([eigenvalues.real, eigenvalues.real / sizes])[0]]
    value = f"{worst.real:.6g} ± {abs(worst.imag):.6g}i" if worst.imag else f"{worst.real:.6g}"
    reason = f"the update θ − η(Aθ − b) needs Re λ(A) > 0 for every eigenvalue, but A has λ = {value}"
    if sign_is_given and _noiseless_limit(-eigenvalues) > 0:
        return f"{reason}. A is Hurwitz in the sign of control theory, so −A (and −b) may be meant"
    return reason
