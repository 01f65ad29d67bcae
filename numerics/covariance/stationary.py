"""The stationary solution of equation (18), with a bound on its error."""

from dataclasses import dataclass

import numpy as np

from numerics.covariance.dynamics import Dynamics
from numerics.covariance.laws import Law
from numerics.covariance.matrices import EPSILON, Array, dominating_diagonal, symmetric_part
from numerics.covariance.solvers import Solver
from theory.errors import InputError


@dataclass(frozen=True, eq=False)
class Stationary:
    """Λ and Σ at one step size, and how far to trust them."""

    eta: float
    stationary_covariance: Array
    long_run_covariance: Array
    residual: float
    """The Frobenius norm of AΛ + ΛAᵀ − ηE[AₜΛAₜᵀ] − ηΣ*."""
    backward_error: float
    """The residual, over the norm of the same sum with every product taken positive."""
    trusted_digits: int
    """Entry (i, j) of Λ is within 10^−digits·√(ΛᵢᵢΛⱼⱼ) of the truth, and likewise for Σ."""


def _long_run(law: Law, innovation: Array) -> Array:
    """A⁻¹ΓA⁻ᵀ."""
    return symmetric_part(law.A_inverse @ innovation @ law.A_inverse.T)


def solve_stationary(law: Law, dynamics: Dynamics, eta: float, solve: Solver) -> Stationary:
    # Solving for Λ/η keeps very small steps clear of underflow.
    X = solve(law.sigma_star)
    spread, noise_magnitude = dynamics.spread(X), law.noise.magnitude(X)
    Sigma = _long_run(law, law.sigma_star + eta * spread)
    residual = dynamics.left_side(X, eta, spread) - law.sigma_star
    magnitude = dynamics.magnitude(X, eta, law.A_magnitude, noise_magnitude) + abs(law.sigma_star)

    # The inverse of L − ηQ keeps order: if ±E ⪯ D for all that perturbs the equation, then the error lies
    # between ∓ the solution for D. So one more solve bounds it.
    noise_error = _sigma_star_error(law)
    X_error = solve(dominating_diagonal(abs(residual) + 2 * EPSILON * magnitude) + noise_error, 1e-2)
    rounding = dominating_diagonal(4 * EPSILON * (abs(law.sigma_star) + eta * noise_magnitude))
    Sigma_error = _long_run(law, noise_error + rounding + eta * dynamics.spread(X_error)).diagonal()
    inversion_error = 4 * EPSILON * np.vecdot(abs(law.A_inverse) @ law.A_magnitude, abs(Sigma))
    error = max(_relative(X_error.diagonal(), X), _relative(Sigma_error + inversion_error, Sigma))

    if not (np.isfinite(X).all() and np.isfinite(Sigma).all()):
        raise InputError(
            f"at eta = {eta:.10g} equation (18) is singular or overflows in floating point; "
            "take a step further below the limit, or rescale the problem"
        )
    unit = magnitude.max() or 1.0
    size = float(np.linalg.norm(residual / unit))
    backward_error = size / float(np.linalg.norm(magnitude / unit)) if size else 0.0
    digits = int(-np.log10(np.clip(error, 1e-15, 1)))
    return Stationary(eta, eta * X, Sigma, float(eta * unit * size), backward_error, digits)


def _sigma_star_error(law: Law) -> Array:
    """For every τ > 0, ±(E[(w + δ)(w + δ)ᵀ] − Σ*) ⪯ τΣ* + (1 + 1/τ)E[δδᵀ]."""
    variances, errors = law.sigma_star.diagonal(), abs(law.w_error.diagonal())
    noisy = variances > errors
    tau = np.sqrt((errors[noisy] / variances[noisy]).max(initial=0)) or 1.0
    bound: Array = tau * law.sigma_star + (1 + 1 / tau) * law.w_error
    return bound if errors.any() else law.w_error


def _relative(errors: Array, covariance: Array) -> float:
    variances = covariance.diagonal()
    varying = variances != 0
    ratios = errors[varying] / variances[varying]
    if not (ratios >= 0).all() or (variances < 0).any():  # rounding has broken the order
        return 1.0
    return float(ratios.max(initial=0))
