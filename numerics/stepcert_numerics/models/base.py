"""What every model offers, and the checks of its arguments."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stepcert_theory.errors import InputError

Array = NDArray[np.float64]


class Noise(NamedTuple):
    """The randomness of one step: independent N(0, 1) and U[0, 1) numbers."""

    normals: Array
    uniforms: Array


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


def checked_array(name: str, values: ArrayLike, *shape: int | None) -> Array:
    """`values` as finite floats of this shape, in which None stands for any length."""
    try:
        array = np.asarray(values, dtype=np.float64, order="C")
    except TypeError, ValueError:
        raise InputError(f"{name} must be an array of numbers, with rows of equal length") from None
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        wanted = " × ".join("any" if n is None else str(n) for n in shape)
        wanted = f"have the shape {wanted}" if shape else "be one number"
        raise InputError(f"{name} has the shape {array.shape}; it must {wanted}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity; give finite numbers")
    # Numba would compile once more for a read-only array.
    return array if array.flags.writeable else array.copy()


def covariance_root(name: str, covariance: ArrayLike, dimension: int) -> Array:
    """A matrix R with RRᵀ = `covariance`, which may be singular."""
    matrix = checked_array(name, covariance, dimension, dimension)
    # Work with correlations, so that a coordinate in small units is not lost in rounding.
    scale = np.sqrt(np.abs(np.diag(matrix)))
    divisor = np.where(scale > 0, scale, scale.max() or 1.0)
    correlation = matrix / np.outer(divisor, divisor)
    values, vectors = np.linalg.eigh(correlation)
    if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-8) or values[0] < -1e-8:
        raise InputError(f"{name} must be symmetric and positive semidefinite")
    return np.ascontiguousarray(scale[:, None] * vectors * np.sqrt(values.clip(min=0)))
