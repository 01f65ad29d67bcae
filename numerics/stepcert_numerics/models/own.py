"""A model made from the user's own step function."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.arrays import checked_array
from stepcert_numerics.models.base import Array, Model, Noise
from stepcert_theory.errors import InputError, checked_count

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

    def require_separate_rows(self, start: Array, eta: float) -> None:
        """Refuse a function written for one replication, which NumPy might broadcast without complaint."""

        def following(theta: Array) -> Array:
            generator, rows = np.random.default_rng(0), len(theta)
            noise = (
                self.sampler(generator, rows) if self.sampler else generator.normal(size=(rows, self.normals))
            )
            return self.step_rows(theta.copy(), noise, eta)

        # Points that the function reaches are in its domain; d + 2 rows cannot be mistaken for columns.
        theta = np.tile(start, (min(self.dimension + 2, 67), 1))
        with np.errstate(all="ignore"):
            try:
                moved = following(theta)
            except InputError:
                raise
            except (ValueError, IndexError) as error:
                raise InputError(
                    f"the step function failed on theta of shape {theta.shape} ({error}); theta and noise "
                    "have a row for each replication, so write, say, (x * theta).sum(axis=1, keepdims=True)"
                ) from error
            before = following(theta)
            theta[::2] = moved[::2]
            after = following(theta)
        if not np.allclose(moved, before, rtol=1e-9, atol=0, equal_nan=True):
            raise InputError(
                "the step function has randomness or memory of its own; use only the noise that it is handed"
            )
        if not np.allclose(before[1::2], after[1::2], rtol=1e-9, atol=0, equal_nan=True):
            raise InputError(
                "the step function mixes the rows of theta, which are separate replications; sum with axis=1"
            )
