"""The stationary solution of equation (18), with a bound on its error.

At a stable step the inverse of L − ηQ keeps order: if ±E ⪯ D for all that perturbs the equation, the error
lies between ∓ the solution for D. So one more solve bounds it, and none is needed if D ⪯ cΣ* for a small c.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from numerics.covariance.dynamics import Dynamics
from numerics.covariance.laws import Law
from numerics.covariance.matrices import EPSILON, Array, dominating_diagonal, symmetric_part
from numerics.covariance.solvers import solver
from numerics.covariance.stability import certified_stability, stability_shown_by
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


class Solution:
    """Equation (18) solved at one step, stable or not. X is Λ/η, which stays clear of underflow."""

    def __init__(self, law: Law, dynamics: Dynamics, eta: float) -> None:
        self.eta, self._law, self._dynamics = eta, law, dynamics
        self._solve = solver(dynamics, eta)
        self.X = X = self._solve(law.sigma_star)
        spread, self._noise_magnitude = dynamics.spread(X), law.noise.magnitude(X)
        self.Sigma = self._long_run(law.sigma_star + eta * spread)
        self._left_side = dynamics.left_side(X, eta, spread)
        self._magnitude = dynamics.magnitude(X, eta, law.A_magnitude, self._noise_magnitude)
        self._rounding = dominating_diagonal(4 * EPSILON * self._magnitude)

    @property
    def Lambda(self) -> Array:
        return self.eta * self.X

    def _long_run(self, innovation: Array) -> Array:
        return symmetric_part(self._law.A_inverse @ innovation @ self._law.A_inverse.T)

    def certified_stability(self) -> bool | None:
        """If Σ* ≻ 0, the solution is its own certificate."""
        shown = stability_shown_by(self.X, self._left_side - self._rounding)
        return certified_stability(self._dynamics, self.eta, self._solve) if shown is None else shown

    def require_finite(self) -> None:
        if not (np.isfinite(self.X).all() and np.isfinite(self.Sigma).all()):
            raise InputError(
                f"at eta = {self.eta:.10g} equation (18) is singular or overflows in floating point; "
                "take a step further below the limit, or rescale the problem"
            )

    @cached_property
    def _perturbation(self) -> Array:
        residual = dominating_diagonal(abs(self._left_side - self._law.sigma_star))
        total: Array = residual + self._rounding + self._law.sigma_star_error
        return total

    @cached_property
    def _inversion_error(self) -> Array:
        sensitivity = abs(self._law.A_inverse) @ self._law.A_magnitude
        error: Array = 4 * EPSILON * np.vecdot(sensitivity, abs(self.Sigma))
        return error

    @cached_property
    def _quick_error(self) -> float:
        root, failed = linalg.lapack.dpotrf(self._law.sigma_star, lower=True)
        if failed:
            return 1.0
        whitener = linalg.lapack.dtrtri(root, lower=True)[0]
        c = float(np.vdot(whitener @ self._perturbation, whitener))  # a trace bounds the largest eigenvalue
        return c + _relative(self._inversion_error, self.Sigma)

    @cached_property
    def _sharp_error(self) -> float:
        law, X_error = self._law, self._solve(self._perturbation, 1e-2)
        rounding = dominating_diagonal(4 * EPSILON * (abs(law.sigma_star) + self.eta * self._noise_magnitude))
        innovation_error = law.sigma_star_error + rounding + self.eta * self._dynamics.spread(X_error)
        Sigma_error = self._long_run(innovation_error).diagonal() + self._inversion_error
        return max(_relative(X_error.diagonal(), self.X), _relative(Sigma_error, self.Sigma))

    @np.errstate(all="ignore")
    def trusted_digits(self, enough: int) -> int:
        """The sharper bound is computed only if the quick one gives fewer digits than `enough`."""
        error = self._quick_error if 0 <= self._quick_error <= 10.0**-enough else self._sharp_error
        return int(-np.log10(min(max(error, 1e-15), 1.0)))

    def stationary(self) -> Stationary:
        unit = self._magnitude.max() or 1.0
        size = float(np.linalg.norm((self._left_side - self._law.sigma_star) / unit))
        terms = float(np.linalg.norm((self._magnitude + abs(self._law.sigma_star)) / unit))
        return Stationary(
            eta=self.eta,
            stationary_covariance=self.Lambda,
            long_run_covariance=self.Sigma.copy(),
            residual=float(self.eta * unit * size),
            backward_error=size / terms if size else 0.0,
            trusted_digits=self.trusted_digits(enough=13),
        )


def _relative(errors: Array, covariance: Array) -> float:
    variances = covariance.diagonal()
    varying = variances != 0
    ratios = errors[varying] / variances[varying]
    if not (ratios >= 0).all() or (variances < 0).any():  # rounding has broken the order
        return 1.0
    return float(ratios.max(initial=0))
