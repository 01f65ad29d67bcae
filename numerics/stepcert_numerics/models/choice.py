"""Drawing from a finite law with one uniform number, in constant time (Walker's alias method)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stepcert_numerics.arrays import checked_array, checked_weights
from stepcert_numerics.models.base import Array
from stepcert_theory.errors import InputError


class Choice(NamedTuple):
    """Row j is a law. A uniform number lands in slot i, which yields i or else `alias[j, i]`."""

    keep: Array
    alias: NDArray[np.int64]

    @classmethod
    def of(cls, laws: Array) -> Choice:
        keep, alias = np.ones(laws.shape), np.tile(np.arange(laws.shape[1]), (len(laws), 1))
        for row in np.flatnonzero(np.ptp(laws, axis=1) > 0):
            mass = (laws[row] * laws.shape[1]).tolist()
            light = [i for i, m in enumerate(mass) if m < 1]
            heavy = [i for i, m in enumerate(mass) if m >= 1]
            while light and heavy:
                slot, donor = light.pop(), heavy[-1]
                keep[row, slot], alias[row, slot] = mass[slot], donor
                mass[donor] -= 1 - mass[slot]
                if mass[donor] < 1:
                    light.append(heavy.pop())
        return cls(keep, alias)

    def pick(self, uniform: float, law: int = 0) -> int:
        position = uniform * self.keep.shape[1]
        slot = int(position)
        return slot if position - slot < self.keep[law, slot] else int(self.alias[law, slot])


def probabilities(weights: ArrayLike | None, count: int) -> Array:
    """`weights` scaled to sum to 1; equal ones by default."""
    if count == 0:
        raise InputError("there are no samples; give at least one")
    given = np.ones(count) if weights is None else checked_array("weights", weights, count)
    return np.asarray(checked_weights("weights", given) / given.sum())
