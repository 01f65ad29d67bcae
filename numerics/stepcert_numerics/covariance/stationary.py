"""The stationary solution of equation (18), with a bound on its error.

At a stable step the inverse of L − ηQ keeps order: if ±E ⪯ D for all that perturbs the equation, the error
lies between ∓ the solution for D. So one more solve bounds it, and none is needed if D ⪯ cΣ* for a small c.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.matrices import EPSILON, Array, dominating_diagonal, symmetric_part
from stepcert_numerics.covariance.results import Stationary
from stepcert_numerics.covariance.solvers import solver
from stepcert_numerics.covariance.stability import certified_stability, stability_shown_by
from stepcert_theory.errors import InputError


class Solution:
    """Equation (18) solved at one step, stable or not. X is Λ/η, which stays clear of underflow."""

    def __init__(self, law: Law, dynamics: Dynamics, eta: float) -> None:
        self.eta, self.law, self.dynamics = eta, law, dynamics
        self.solve = solver(dynamics, eta)
        self.X = X = self.solve(law.sigma_star)
        spread, self._noise_magnitude = dynamics.spread(X), law.noise.magnitude(X)
        self.Sigma = self._long_run(law.sigma_star + eta * spread)
        self._left_side = dynamics.left_side(X, eta, spread)
        self._magnitude = dynamics.magnitude(X, eta, law.A_magnitude, self._noise_magnitude)

    @property
    def Lambda(self) -> Array:
        return self.eta * self.X

    @cached_property
    def bias(self) -> Array:
        return self.law.stationary_bias(self.Lambda)

    def _long_run(self, innovation: Array) -> Array:
        return symmetric_part(self.law.A_inverse @ innovation @ self.law.A_inverse.T)

    def certified_stability(self) -> bool | None:
        """If Σ* ≻ 0, the solution is its own certificate."""
        rounding = dominating_diagonal(4 * EPSILON * self._magnitude)
        shown = stability_shown_by(self.X, self._left_side - rounding)
        return certified_stability(self.dynamics, self.eta, self.solve) if shown is None else shown

    def require_solved(self) -> None:
        """No number at all is better than a negative variance, or one that does not solve the equation."""
        variances = self.X.diagonal()
        is_finite = np.isfinite(self.X).all() and np.isfinite(self.Sigma).all()
        if not is_finite or variances.min() < -1e-6 * variances.max() or not self._backward_error < 1e-10:
            raise InputError(
                f"at eta = {self.eta:.10g} equation (18) is too nearly singular for floating point, or "
                "overflows; take a step further below the limit, or rescale the problem"
            )

    @cached_property
    def _residual(self) -> Array:
        residual: Array = abs(self._left_side - self.law.sigma_star)
        return residual

    @cached_property
    def _backward_error(self) -> float:
        size = _norm(self._residual)
        return size and size / _norm(self._magnitude + abs(self.law.sigma_star))

    @cached_property
    def _perturbation(self) -> Array:
        bound = self._residual + 4 * EPSILON * self._magnitude
        total: Array = dominating_diagonal(bound) + self.law.sigma_star_error
        return total

    @cached_property
    def _inversion_error(self) -> Array:
        law = self.law
        miss = (
            abs(law.A_inverse @ law.A - np.eye(len(law.A)))
            + 2 * EPSILON * abs(law.A_inverse) @ law.A_magnitude
        )
        error: Array = 2 * np.vecdot(miss, abs(self.Sigma))
        return error

    @cached_property
    def _quick_error(self) -> float:
        root, failed = linalg.lapack.dpotrf(self.law.sigma_star, lower=True)
        if failed:
            return 1.0
        whitener = linalg.lapack.dtrtri(root, lower=True)[0]
        c = float(np.vdot(whitener @ self._perturbation, whitener))  # a trace bounds the largest eigenvalue
        return c + _relative(self._inversion_error, self.Sigma)

    @cached_property
    def _sharp_error(self) -> float:
        law, X_error = self.law, self.solve(self._perturbation, 1e-2)
        rounding = dominating_diagonal(4 * EPSILON * (abs(law.sigma_star) + self.eta * self._noise_magnitude))
        innovation_error = law.sigma_star_error + rounding + self.eta * self.dynamics.spread(X_error)
        Sigma_error = self._long_run(innovation_error).diagonal() + self._inversion_error
        return max(_relative(X_error.diagonal(), self.X), _relative(Sigma_error, self.Sigma))

    @np.errstate(all="ignore")
    def trusted_digits(self, enough: int) -> int:
        """The sharper bound is computed only if the quick one gives fewer digits than `enough`."""
        error = self._quick_error if 0 <= self._quick_error <= 10.0**-enough else self._sharp_error
        return int(-np.log10(min(max(error, 1e-15), 1.0)))

    def stationary(self, enough_digits: int) -> Stationary:
        return Stationary(
            eta=self.eta,
            stationary_covariance=self.Lambda,
            long_run_covariance=self.Sigma.copy(),
            residual=self.eta * _norm(self._residual),
            backward_error=self._backward_error,
            trusted_digits=self.trusted_digits(enough_digits),
            stationary_mean=self.law.theta_star + self.bias,
            stationary_bias=self.bias.copy(),
        )


def _norm(M: Array) -> float:
    """Frobenius, with no overflow in the squares."""
    return float(linalg.blas.dnrm2(M.ravel()))


def _relative(errors: Array, covariance: Array) -> float:
    variances = covariance.diagonal()
    varying = variances != 0
    ratios = errors[varying] / variances[varying]
    if not (ratios >= 0).all() or (variances < 0).any():  # rounding has broken the order
        return 1.0
    return float(ratios.max(initial=0))
