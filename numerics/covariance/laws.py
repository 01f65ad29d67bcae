"""The laws of (Aₜ, bₜ), each reduced to the moments that the solvers need.

Throughout, w = bₜ − Aₜθ* is the noise at the solution and Σ* = E[wwᵀ], under the joint law, so Ξ and ξ may
be dependent. The constructors use arithmetic alone, and so run on fractions as well as on floats.
"""

from functools import cached_property

import numpy as np

from numerics.covariance.dynamics import DENSE_DIMENSION
from numerics.covariance.inputs import checked_inverse, require_independent_columns
from numerics.covariance.matrices import EPSILON, Array, symmetric_part
from numerics.covariance.noise import (
    FactorNoise,
    GaussianNoise,
    Noise,
    RankOneNoise,
    chunks,
    weighted_products,
)


class Law:
    A: Array
    A_inverse: Array
    theta_star: Array
    sigma_star: Array
    noise: Noise

    def coupling(self, m: Array) -> Array:
        """The symmetric part of E[Ξmwᵀ], for a vector m or a stack. It drops out at stationarity."""
        if len(self.A) > DENSE_DIMENSION:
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
        return rough + np.tensordot(self.weights, samples - rough, 1)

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


class Moments(Law):
    """Ξ = Σₖ zₖFₖ with uncorrelated zₖ of unit variance, and w uncorrelated with them."""

    def __init__(self, A: Array, factors: Array, sigma_star: Array, theta_star: Array) -> None:
        self.A, self.factors, self.sigma_star, self.theta_star = A, factors, sigma_star, theta_star
        self.A_inverse = checked_inverse(A, abs(A))
        self.noise = FactorNoise(factors, np.ones(len(factors), A.dtype))


class GaussianRegression(Law):
    """Aₜ = xxᵀ and bₜ = xy, with x ~ N(0, H) and y = xᵀθ* + an independent error."""

    def __init__(self, H: Array, noise_variance: Array, theta_star: Array) -> None:
        self.A, self.noise_variance, self.theta_star = H, noise_variance.item(), theta_star
        self.A_inverse = checked_inverse(H, abs(H))
        self.noise = GaussianNoise(H)
        self.sigma_star = self.noise_variance * H


class RankOne(Law):
    """(Aₜ, bₜ) = (uₖvₖᵀ, uₖyₖ) with probability weightₖ: least squares if u = v, and also TD(0)."""

    def __init__(self, u: Array, v: Array, y: Array, weights: Array, names: tuple[str, ...]) -> None:
        self.u, self.v, self.y, self.weights = u, v, y, weights / weights.sum()
        gram = symmetric_part(weighted_products(u, self.weights, u))
        require_independent_columns(gram, names)
        self.A = gram if v is u else weighted_products(u, self.weights, v)
        self.A_inverse = checked_inverse(self.A, abs(self.A))
        self.theta_star, self.errors = np.zeros_like(self.A[0]), y
        for _ in range(3):  # refining on the rows wins back what the normal equations lose
            self.theta_star = self.theta_star + self.A_inverse @ ((self.weights * self.errors) @ u)
            self.errors = y - v @ self.theta_star
        self.noise = RankOneNoise(u, v, self.weights, self.A)
        self.sigma_star = symmetric_part(weighted_products(u, self.weights * self.errors**2, u))

    def _coupling(self, m: Array) -> Array:
        return weighted_products(self.u, self.weights * self.errors * (self.v @ m), self.u)

    @cached_property
    def A_magnitude(self) -> Array:
        parts = chunks(*self.u.shape, at_least=256)
        products = (weighted_products(abs(self.u[k]), self.weights[k], abs(self.v[k])) for k in parts)
        return sum(products, np.zeros_like(self.A))

    @cached_property
    def w_error(self) -> Array:
        fitted = np.concatenate([abs(self.v[k]) @ abs(self.theta_star) for k in chunks(*self.v.shape)])
        rounding = EPSILON * (abs(self.y) + fitted)
        # θ* is refined on the rows, so it moves the errors by no more than their own rounding does.
        return weighted_products(self.u, self.weights * (rounding**2 + self.weights @ rounding**2), self.u)
