"""The laws of (Aₜ, bₜ), each reduced to the moments that the solvers need.

Throughout, w = bₜ − Aₜθ* is the noise at the solution and Σ* = E[wwᵀ], under the joint law, so Ξ and ξ may
be dependent. The constructors use arithmetic alone, and so run on fractions as well as on floats.
"""

from functools import cached_property
from typing import Any

import numpy as np

from stepcert_numerics.chains import stationary_law
from stepcert_numerics.covariance.dynamics import DENSE_DIMENSION
from stepcert_numerics.covariance.inputs import checked_inverse, require_independent_columns
from stepcert_numerics.covariance.matrices import EPSILON, Array, symmetric_part
from stepcert_numerics.covariance.noise import (
    FactorNoise,
    GaussianNoise,
    Noise,
    RowNoise,
    chunks,
    weighted_products,
)


class Law:
    A: Array
    A_inverse: Array
    theta_star: Array
    sigma_star: Array
    noise: Noise
    loss: str | None = None
    ridge: Any = 0
    is_linear = True
    """If not, the law is that of the scheme linearised at θ*."""
    has_one_solution = True
    """If not, no step is stable, and θ* is one solution of many, or the nearest to one."""

    @cached_property
    def longest_advised_step(self) -> float:
        return np.inf

    def stationary_bias(self, Lambda: Array) -> Array:
        """Eθ − θ* when the samples are independent."""
        return np.zeros_like(self.theta_star)

    def coupling(self, m: Array, tabulated: bool = False) -> Array:
        """The symmetric part of E[Ξmwᵀ], for a vector m or a stack. It drops out at stationarity."""
        if len(self.A) > DENSE_DIMENSION and not tabulated:
            return symmetric_part(self._coupling(m))
        return np.tensordot(m, self._coupling_tensor, 1)

    def _coupling(self, m: Array) -> Array:
        return np.zeros_like(self.A)

    @cached_property
    def _coupling_tensor(self) -> Array:
        return symmetric_part(np.stack([self._coupling(m) for m in np.eye(len(self.A))]))

    @cached_property
    def A_magnitude(self) -> Array:
        """What the rounding error of each entry of A is relative to."""
        return abs(self.A)

    @cached_property
    def w_error(self) -> Array:
        """A bound on E[δwδwᵀ] in the order of symmetric matrices, where δw is the rounding error of w."""
        return np.zeros_like(self.A)

    @cached_property
    def sigma_star_error(self) -> Array:
        """For every τ > 0, ±(E[(w + δw)(w + δw)ᵀ] − Σ*) ⪯ τΣ* + (1 + 1/τ)E[δwδwᵀ]."""
        if not self.w_error.any():
            return self.w_error
        variances, errors = self.sigma_star.diagonal(), abs(self.w_error.diagonal())
        noisy = variances > errors
        tau = np.sqrt((errors[noisy] / variances[noisy]).max(initial=0)) or 1.0
        bound: Array = tau * self.sigma_star + (1 + 1 / tau) * self.w_error
        return bound

    def _error_through_theta_star(self, b_magnitude: Array) -> Array:
        residual = EPSILON * (b_magnitude + self.A_magnitude @ abs(self.theta_star))
        return self.noise.spread(len(self.A) * (self.A_inverse * residual**2) @ self.A_inverse.T)


class Samples(Law):
    """(Aₜ, bₜ) = (Aₖ, bₖ) with probability weightₖ."""

    noise: FactorNoise

    def __init__(self, matrices: Array, vectors: Array, weights: Array) -> None:
        self.matrices, self.vectors, self.weights = matrices, vectors, weights / weights.sum()
        self.A, b = self._mean(matrices), self._mean(vectors)
        self.A_inverse = checked_inverse(self.A, self._mean(abs(matrices)))
        self.theta_star = self.A_inverse @ b
        self.theta_star += self.A_inverse @ (b - self.A @ self.theta_star)
        self.noise = FactorNoise(matrices - self.A, self.weights)
        self.w = (vectors - b) - self.noise.factors @ self.theta_star
        self.sigma_star = symmetric_part(weighted_products(self.w, self.weights, self.w))

    def _mean(self, samples: Array) -> Array:
        # The second pass makes the mean of equal entries exact, so that they carry no noise at all.
        rough = np.tensordot(self.weights, samples, 1)
        mean: Array = rough + np.tensordot(self.weights, samples - rough, 1)
        return mean

    def _coupling(self, m: Array) -> Array:
        return weighted_products(self.noise.factors @ m, self.weights, self.w)

    @cached_property
    def A_magnitude(self) -> Array:
        return self._mean(abs(self.matrices))

    @cached_property
    def w_error(self) -> Array:
        varying = abs(self.matrices) * self.noise.factors.any(axis=0)
        rounding = EPSILON * (abs(self.vectors) + varying @ abs(self.theta_star))
        direct = len(self.A) * np.diag(self.weights @ rounding**2)
        error: Array = direct + self._error_through_theta_star(self.weights @ abs(self.vectors))
        return error


class ChainSamples(Samples):
    """The index k follows the chain P. As a law of one sample, it has the chain's stationary weights."""

    def __init__(self, matrices: Array, vectors: Array, P: Array) -> None:
        P = P / P.sum(axis=1)[:, None]
        pi = stationary_law(P, "give the samples of one class")
        kept = np.flatnonzero(pi)
        self.P = P[np.ix_(kept, kept)]
        super().__init__(matrices[kept], vectors[kept], pi[kept])


class Moments(Law):
    """Ξ = Σₖ zₖFₖ with uncorrelated zₖ of unit variance, and w uncorrelated with them."""

    def __init__(self, A: Array, factors: Array, sigma_star: Array, theta_star: Array) -> None:
        self.A, self.factors, self.sigma_star, self.theta_star = A, factors, sigma_star, theta_star
        self.A_inverse = checked_inverse(A, abs(A))
        self.noise = FactorNoise(factors, np.ones(len(factors), A.dtype))


class GaussianRegression(Law):
    """Aₜ = xxᵀ and bₜ = xy, with x ~ N(0, H) and y = xᵀθ* + an independent error."""

    loss = "squared"

    def __init__(self, H: Array, noise_variance: Array, theta_star: Array) -> None:
        self.A, self.noise_variance, self.theta_star = H, noise_variance.item(), theta_star
        self.A_inverse = checked_inverse(H, abs(H))
        self.noise = GaussianNoise(H)
        self.sigma_star = self.noise_variance * H


class Rows(Law):
    """Least squares on a table: (Aₜ, bₜ) = (xₖxₖᵀ, xₖyₖ) with probability weightₖ."""

    loss = "squared"

    def __init__(self, X: Array, y: Array, weights: Array, *, names: tuple[str, ...]) -> None:
        self.X, self.y, self.weights = X, y, weights / weights.sum()
        self.A = self._over_rows(1)
        require_independent_columns(self.A, names)
        self.A_inverse = checked_inverse(self.A, abs(self.A))
        self.theta_star, self.errors = np.zeros_like(self.A[0]), y
        for _ in range(3):  # refining on the rows wins back what the normal equations lose
            self.theta_star = self.theta_star + self.A_inverse @ ((self.weights * self.errors) @ X)
            self.errors = y - X @ self.theta_star
        self.noise = RowNoise(X, self.weights, self.A)
        self.sigma_star = self._over_rows(self.errors**2)

    def _over_rows(self, values: Array | int) -> Array:
        return symmetric_part(weighted_products(self.X, self.weights * values, self.X))

    def _coupling(self, m: Array) -> Array:
        return self._over_rows(self.errors * (self.X @ m))

    @cached_property
    def A_magnitude(self) -> Array:
        parts = ((abs(self.X[k]), self.weights[k]) for k in chunks(*self.X.shape))
        return sum((weighted_products(x, p, x) for x, p in parts), np.zeros_like(self.A))

    @cached_property
    def w_error(self) -> Array:
        fitted = np.concatenate([abs(self.X[k]) @ abs(self.theta_star) for k in chunks(*self.X.shape)])
        squares = (EPSILON * (abs(self.y) + fitted)) ** 2
        # θ* is refined on the rows, so it moves the errors by no more than their own rounding does.
        return self._over_rows(squares + self.weights @ squares)
