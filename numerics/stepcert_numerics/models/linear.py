"""Linear stochastic approximation, and SGD on a finite sum that bends it."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.arrays import checked_array
from stepcert_numerics.models.base import Array, Model, Noise, covariance_root
from stepcert_numerics.models.choice import Choice, Walk, drawn_sample, probabilities
from stepcert_theory.errors import InputError
from stepcert_theory.updates import lsa_step, sgd_step


def solve_mean_update(A: Array, b: Array) -> Array:
    try:
        return np.linalg.solve(A, b).astype(np.float64)
    except np.linalg.LinAlgError:
        raise InputError("the mean of A is singular, so there is no single optimum") from None


class SampledLSA(Model):
    """θ₊ = θ − η(Aₖθ − bₖ), with k drawn by `weights` or along a `walk`. A is k × d × d and b is k × d."""

    uniforms = 1

    def __init__(
        self, A: ArrayLike, b: ArrayLike, weights: ArrayLike | None = None, walk: Walk | None = None
    ) -> None:
        self.walk = walk
        self.b = checked_array("b", b, None, None)
        count, self.dimension = self.b.shape
        self.A = checked_array("A", A, count, self.dimension, self.dimension)
        self.weights = probabilities(weights, count)
        self.choice = Choice.of(self.weights[None])

    @cached_property
    def rows(self) -> Array:
        """All that belongs to a sample, in one row."""
        return np.hstack([self.A.reshape(len(self.A), -1), self.b])

    @cached_property
    def optimum(self) -> Array:
        return solve_mean_update(np.tensordot(self.weights, self.A, 1), self.weights @ self.b)

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        k = drawn_sample(self.choice, self.walk, noise)
        return np.asarray(lsa_step(theta, self.A[k], self.b[k], eta))


class FiniteSum(SampledLSA):
    """SGD on the losses fₖ(θ) = ½θᵀHₖθ − bₖᵀθ + Σᵢ cₖᵢ log cosh θᵢ, which need not be convex.

    The Hessian of fₖ is Hₖ + diag(cₖ sech²θ). Hₖ is kept as `A[k]`; c is k × d, or one number a sample.
    """

    def __init__(self, H: ArrayLike, b: ArrayLike, c: ArrayLike, weights: ArrayLike | None = None) -> None:
        super().__init__(H, b, weights)
        if np.ndim(c) == 1:
            c = np.outer(checked_array("c", c, None), np.ones(self.dimension))
        self.c = checked_array("c", c, *self.b.shape)

    @cached_property
    def rows(self) -> Array:
        return np.hstack([self.A.reshape(len(self.A), -1), self.b, self.c])

    def gradients(self, theta: Array) -> Array:
        """∇fₖ(θ) for each k."""
        return np.asarray(self.A @ theta - self.b + self.c * np.tanh(theta))

    def hessians(self, theta: Array) -> Array:
        bend = self.c * (1 - np.tanh(theta) ** 2)
        return np.asarray(self.A + bend[:, :, None] * np.eye(self.dimension))

    @cached_property
    def optimum(self) -> Array:
        """By Newton's method, with steps halved until the gradient shrinks."""
        theta = np.zeros(self.dimension)
        for _ in range(200):
            gradient = self.weights @ self.gradients(theta)
            move = solve_mean_update(np.tensordot(self.weights, self.hessians(theta), 1), gradient)
            for _ in range(50):
                if np.linalg.norm(self.weights @ self.gradients(theta - move)) < np.linalg.norm(gradient):
                    break
                move /= 2
            else:
                break
            theta = theta - move
        if np.linalg.norm(gradient) > 1e-9 * (np.abs(self.b).max() + np.abs(self.c).max()):
            raise InputError("found no optimum; the mean loss must be strongly convex")
        return theta

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        return np.asarray(sgd_step(theta, self.gradients(theta)[self.choice.pick(noise.uniforms[0])], eta))


class GaussianLSA(Model):
    """θ₊ = θ − η(Aₜθ − bₜ), where Aₜ = A + Σⱼ zⱼFⱼ and bₜ = Aₜθ* + ξ.

    The zⱼ are N(0, 1), the Fⱼ are `factors` (m × d × d), and ξ ~ N(0, `noise_covariance`) is independent.
    """

    def __init__(
        self,
        A: ArrayLike,
        noise_covariance: ArrayLike,
        factors: ArrayLike | None = None,
        optimum: ArrayLike | None = None,
    ) -> None:
        d = self.dimension = len(checked_array("A", A, None, None))
        self.A = checked_array("A", A, d, d)
        self.noise_root = covariance_root("noise_covariance", noise_covariance, d)
        no_factors = factors is None or np.size(factors) == 0
        self.factors = np.zeros((0, d, d)) if no_factors else checked_array("factors", factors, None, d, d)
        self._optimum = np.zeros(d) if optimum is None else checked_array("optimum", optimum, d)
        self.normals = d + len(self.factors)

    @property
    def optimum(self) -> Array:
        return self._optimum

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        additive, multiplicative = np.split(noise.normals, [self.dimension])
        A_t = self.A + np.tensordot(multiplicative, self.factors, 1)
        return np.asarray(lsa_step(theta, A_t, A_t @ self.optimum + self.noise_root @ additive, eta))
