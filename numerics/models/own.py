"""A model made from the user's own step function."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numerics.models.base import Array, Model, Noise, checked_array, checked_count
from theory.errors import InputError

StepFunction = Callable[[Array, Any, float], ArrayLike]
NoiseFunction = Callable[[np.random.Generator, int], Any]


class OwnStep(Model):
    """`step(theta, noise, eta)` advances many replications at once: theta has a row for each.

    With `noise=k`, it is handed k standard normal numbers a row. Or `noise(generator, rows)` draws
    whatever the step needs.
    """

    def __init__(
        self, step: StepFunction, d: int, noise: int | NoiseFunction, optimum: ArrayLike | None = None
    ) -> None:
        self.function = step
        self.dimension = checked_count("d", d)
        self.sampler = noise if callable(noise) else None
        self.normals = 0 if callable(noise) else checked_count("noise, the normals of one step,", noise, 0)
        self.known_optimum = None if optimum is None else checked_array("optimum", np.ravel(optimum), d)

    @property
    def optimum(self) -> Array:
        if self.known_optimum is None:
            raise InputError("the optimum of this step function is not known; give it as optimum=")
        return self.known_optimum

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        return np.asarray(self.step_rows(theta[None], noise.normals[None], eta)[0])

    def step_rows(self, theta: Array, noise: Any, eta: float) -> Array:
        following = np.asarray(self.function(theta, noise, eta), dtype=np.float64)
        if following.shape != theta.shape:
            raise InputError(
                f"the step function got theta of shape {theta.shape}, a row for each replication, "
                f"and returned the shape {following.shape}; it must return the same shape"
            )
        return following
