"""SGD for regression: on Gaussian features, or on the rows of a table."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.arrays import checked_array
from stepcert_numerics.models.base import Array, Model, Noise, covariance_root
from stepcert_numerics.models.choice import Choice, Walk, drawn_sample, probabilities
from stepcert_numerics.models.linear import solve_mean_update
from stepcert_theory.errors import InputError, checked_count
from stepcert_theory.updates import sgd_step

MAX_DIMENSION = 100_000
MEAN_RESPONSES: dict[str, Callable[[Any], Any]] = {
    "squared": lambda z: z,
    "logistic": lambda z: (1 + np.tanh(z / 2)) / 2,
    "poisson": np.exp,
}


class GaussianDesign(Model):
    """Features x ~ N(0, `design_covariance`). The defaults are the paper's: the identity, and β*ᵢ = i/d."""

    def __init__(
        self, d: int, *, coefficients: ArrayLike | None = None, design_covariance: ArrayLike | None = None
    ) -> None:
        d = self.dimension = self.normals = checked_count("d", d, most=MAX_DIMENSION)
        if coefficients is None:
            coefficients = np.arange(1, d + 1) / d
        self.coefficients = checked_array("coefficients", coefficients, d)
        self.design_root = (
            None if design_covariance is None else covariance_root("design_covariance", design_covariance, d)
        )

    @property
    def optimum(self) -> Array:
        return self.coefficients

    def features(self, noise: Noise) -> Array:
        z = noise.normals[: self.dimension]
        return z if self.design_root is None else self.design_root @ z


class LinearRegression(GaussianDesign):
    """SGD on half the squared error, with y = xᵀβ* + N(0, `noise`²)."""

    def __init__(
        self,
        d: int,
        *,
        noise: float = 1.0,
        coefficients: ArrayLike | None = None,
        design_covariance: ArrayLike | None = None,
    ) -> None:
        super().__init__(d, coefficients=coefficients, design_covariance=design_covariance)
        self.noise = float(checked_array("noise", noise))
        if self.noise < 0:
            raise InputError(f"noise is a standard deviation: it must be 0 or more, not {noise}")
        self.normals += 1

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        x = self.features(noise)
        y = x @ self.coefficients + self.noise * noise.normals[-1]
        return np.asarray(sgd_step(theta, (x @ theta - y) * x, eta))


class LogisticRegression(GaussianDesign):
    """SGD on the log loss, with P(y = 1) = 1/(1 + exp(−xᵀβ*))."""

    uniforms = 1

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        x = self.features(noise)
        truth, fit = MEAN_RESPONSES["logistic"](np.array([x @ self.coefficients, x @ theta]))
        return np.asarray(sgd_step(theta, (fit - (noise.uniforms[0] < truth)) * x, eta))


class TableRegression(Model):
    """SGD on the `loss` of a row of (X, y) plus ridge·‖θ‖²/2. Rows are drawn by `weights` or a `walk`.

    With `instruments` U, the step goes along uₖ in place of xₖ: any linear SA whose samples have rank
    one, Aₖ = uₖxₖᵀ and bₖ = uₖyₖ, such as TD(0).
    """

    uniforms = 1

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        instruments: ArrayLike | None = None,
        *,
        walk: Walk | None = None,
        loss: str = "squared",
        ridge: float = 0.0,
    ) -> None:
        self.walk, self.loss, self.ridge = walk, loss, ridge
        self.X = checked_array("X", X, None, None)
        rows, self.dimension = self.X.shape
        self.y = checked_array("y", y, rows)
        self.U = self.X if instruments is None else checked_array("instruments", instruments, *self.X.shape)
        self.weights = probabilities(weights, rows)
        self.choice = Choice.of(self.weights[None])

    @cached_property
    def optimum(self) -> Array:
        if self.loss != "squared" or self.ridge:
            raise InputError("the optimum of this loss is found by `LinearSA.from_table`")
        if self.U is not self.X:
            weighted = self.U.T * self.weights
            return solve_mean_update(weighted @ self.X, weighted @ self.y)
        root = np.sqrt(self.weights)
        return np.asarray(np.linalg.lstsq(self.X * root[:, None], self.y * root)[0])

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        k = drawn_sample(self.choice, self.walk, noise)
        fit = MEAN_RESPONSES[self.loss](self.X[k] @ theta)
        return np.asarray(sgd_step(theta, (fit - self.y[k]) * self.U[k] + self.ridge * theta, eta))
