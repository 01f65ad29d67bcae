"""Drawing from a finite law with one uniform number, in constant time (Walker's alias method)."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stepcert_numerics.arrays import checked_array, checked_weights
from stepcert_numerics.models.base import Array, Noise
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


class Walk(NamedTuple):
    """A Markov chain whose moves each bring a sample. Those out of state s are the slots from `bounds[s]`.

    The slots of the last state, −1, are all the moves, by their stationary chances: they start a run.
    """

    bounds: NDArray[np.int64]
    keep: Array
    alias: NDArray[np.int64]
    samples: NDArray[np.int64]
    targets: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        sources: NDArray[Any],
        targets: NDArray[Any],
        chances: Array,
        pi: Array,
        samples: NDArray[Any] | None = None,
    ) -> Walk:
        """The moves come in the order of their sources. By default, move e brings sample e."""
        count = len(sources)
        bounds = np.append(sources.searchsorted(np.arange(len(pi) + 1)), 2 * count)
        weights, keep, alias = (
            np.append(chances, pi[sources] * chances),
            np.ones(2 * count),
            np.arange(2 * count),
        )
        for low, high in pairwise(np.unique(bounds)):
            (keep[low:high],), (own,) = Choice.of(weights[None, low:high] / weights[low:high].sum())
            alias[low:high] = low + own
        brought = np.arange(count) if samples is None else samples
        return cls(bounds, keep, alias, *(np.tile(part, 2).astype(np.int64) for part in (brought, targets)))

    def move(self, position: int, uniform: float) -> tuple[int, int]:
        """The sample, and the next position."""
        low, high = self.bounds[position % (len(self.bounds) - 1) :][:2]
        slot, share = divmod(uniform * (high - low), 1)
        own = low + int(slot)
        picked = own if share < self.keep[own] else self.alias[own]
        return int(self.samples[picked]), int(self.targets[picked])


def drawn_sample(choice: Choice, walk: Walk | None, noise: Noise) -> int:
    return choice.pick(noise.uniforms[0]) if walk is None else walk.move(noise.position, noise.uniforms[0])[0]


def probabilities(weights: ArrayLike | None, count: int) -> Array:
    """`weights` scaled to sum to 1; equal ones by default."""
    if count == 0:
        raise InputError("there are no samples; give at least one")
    given = np.ones(count) if weights is None else checked_array("weights", weights, count)
    return np.asarray(checked_weights("weights", given) / given.sum())
