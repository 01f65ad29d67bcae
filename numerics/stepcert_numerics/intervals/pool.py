"""Independent chains of the same coordinates, taken together. One run is a pool of one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.sums import Floats

_COLUMNS_AT_ONCE = 512  # whose outlines stay in the cache


@dataclass(frozen=True)
class Pool:
    """Each chain counts by its length."""

    bridges: tuple[Bridge, ...]  # all in one `unit`

    @classmethod
    def of(cls, chains: Iterable[Bridge]) -> Self:
        bridges = tuple(chains)
        if all((bridge.unit == bridges[0].unit).all() for bridge in bridges[1:]):
            return cls(bridges)
        unit = np.min([np.where(bridge.squares > 0, bridge.unit, np.inf) for bridge in bridges], axis=0)
        return cls(tuple(bridge.in_units(np.nan_to_num(unit, posinf=1)) for bridge in bridges))

    @property
    def lengths(self) -> list[int]:
        return [bridge.n for bridge in self.bridges]

    @property
    def n(self) -> int:
        return sum(self.lengths)

    @property
    def unit(self) -> Floats:
        return self.bridges[0].unit

    @property
    def is_joint(self) -> bool:
        return bool(self.bridges[0].products.size)

    @property
    def mean(self) -> Floats:
        first = self.bridges[0].mean
        return first + self.average(bridge.mean - first for bridge in self.bridges)

    @cached_property
    def variance(self) -> Floats:
        """The chains' mean V, of θ·unit."""
        return self.average(bridge.squares / bridge.n**2 for bridge in self.bridges)

    @property
    def covariance(self) -> Floats:
        """The same as a matrix. The pool must be joint."""
        return self.average(bridge.products / bridge.n**2 for bridge in self.bridges)

    def average(self, of_each_chain: Iterable[Floats]) -> Floats:
        total = self.n
        return np.asarray(sum(n / total * part for n, part in zip(self.lengths, of_each_chain, strict=True)))

    def only(self, columns: list[int] | slice) -> Self:
        return type(self)(tuple(bridge.only(columns) for bridge in self.bridges))

    def in_parts(self, wanted: NDArray[np.bool_]) -> Iterator[tuple[NDArray[np.intp], Self]]:
        """The wanted columns, a few at a time, with their positions."""
        positions = np.flatnonzero(wanted)
        count = max(_COLUMNS_AT_ONCE // len(self.bridges), 16)
        for first in range(0, len(positions), count):
            columns = positions[first : first + count]
            are_adjacent = columns[-1] - columns[0] == len(columns) - 1
            yield columns, self.only(slice(columns[0], columns[-1] + 1) if are_adjacent else columns.tolist())

    def combined(self, weights: Floats) -> Self:
        return self.of(bridge.combined(weights) for bridge in self.bridges)


def effective_count(lengths: list[int]) -> float:
    """How many equally long chains would give as steady an estimate of the variance."""
    return sum(lengths) ** 2 / sum(n * n for n in lengths)
