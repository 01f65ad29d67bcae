"""Runs that have forgotten their start."""

import math
from dataclasses import dataclass

import numpy as np

from stepcert_numerics.models import Model
from stepcert_numerics.models.base import Array
from stepcert_numerics.simulation import simulate
from stepcert_proofs.simulated.instances import HALVING, ROUND_LOSS

# The checks' chains shrink distances by about 0.92 a step or faster, so by 1e-7 in all.
BURN_IN = 200
_FORGOTTEN = 1e-7


@dataclass(frozen=True)
class Blocks:
    """Consecutive blocks of equal length. The axes are replication, block and coordinate."""

    ends: Array  # the last iterate of each
    means: Array
    length: int

    def scaled(self, centre: Array) -> Array:
        """The centred sum of each block, divided by √length."""
        return np.asarray((self.means - centre) * np.sqrt(self.length))


def stationary_blocks(
    model: Model, eta: float, *, count: int, length: int, replications: int, seed: tuple[int, ...]
) -> Blocks:
    times = BURN_IN + length * np.arange(count + 1)
    runs = simulate(model, eta, times, replications, start=model.optimum, seed=seed)
    return Blocks(runs.iterates[:, 1:], np.diff(runs.sums, axis=1) / length, length)


def stationary_points(model: Model, eta: float, replications: int, seed: tuple[int, ...]) -> Array:
    steps = min(BURN_IN, _steps_to_forget(model, eta))
    return simulate(model, eta, [steps], replications, start=model.optimum, seed=seed).iterates[:, 0]


def _steps_to_forget(model: Model, eta: float) -> int:
    """A step on these two multiplies each distance by exactly 1 − η, so they need less than the rest."""
    if model is HALVING or model is ROUND_LOSS:
        return math.ceil(math.log(_FORGOTTEN, abs(1 - eta))) if 0 < abs(1 - eta) < 1 else BURN_IN
    return BURN_IN
