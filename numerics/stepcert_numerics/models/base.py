"""What every model offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stepcert_numerics.arrays import checked_array, checked_covariance

Array = NDArray[np.float64]


class Noise(NamedTuple):
    """The randomness of one step: independent N(0, 1) and U[0, 1) numbers."""

    normals: Array
    uniforms: Array
    position: int = -1
    """Where the chain is, for a model that walks one; −1 before the first step."""


class Model(ABC):
    dimension: int
    normals = 0  # how many of each kind one step takes
    uniforms = 0

    @property
    @abstractmethod
    def optimum(self) -> Array:
        """θ*, the root of the mean update."""

    @abstractmethod
    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        """The next iterate of one run."""

    def coupled_step(self, theta: Array, other: Array, noise: Noise, eta: float) -> tuple[Array, Array]:
        return self.step(theta, noise, eta), self.step(other, noise, eta)

    def draw(self, generator: np.random.Generator) -> Noise:
        return Noise(generator.standard_normal(self.normals), generator.random(self.uniforms))


def covariance_root(name: str, covariance: ArrayLike, dimension: int) -> Array:
    """A matrix R with RRᵀ = `covariance`, which may be singular."""
    matrix = checked_covariance(name, checked_array(name, covariance, dimension, dimension))
    # Work with correlations, so that a coordinate in small units is not lost in rounding.
    scale = np.sqrt(np.abs(np.diag(matrix)))
    divisor = np.where(scale > 0, scale, scale.max() or 1.0)
    correlation = matrix / np.outer(divisor, divisor)
    values, vectors = np.linalg.eigh(correlation)
    return np.ascontiguousarray(scale[:, None] * vectors * np.sqrt(values.clip(min=0)))
