"""Fixing the unknowns one at a time, each to a simple expression that leaves the rest feasible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Literal

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.search.lemma.faces import on_its_face
from stepcert_proofs.search.lemma.fitting import Bounds
from stepcert_proofs.search.lemma.guessing import Guesser
from stepcert_proofs.search.lemma.joint import Joint
from stepcert_proofs.search.lemma.program import Balanced, Program
from stepcert_proofs.search.lemma.system import System
from stepcert_proofs.search.lemma.units import Units

# Fix each unknown to the simplest value in its range, or in the middle of it; all of them at once; or first
# solve the equations that tightness forces.
type Manner = Literal["simplest", "central", "joint", "face"]

_FOR_SUMS = 30
_TIGHT = 2e-3  # a range of this relative width is one value


class NewSampleError(Exception):
    """The unknowns fit the samples in use, and fail at this one."""

    def __init__(self, sample: int) -> None:
        self.sample = sample


@dataclass(eq=False)
class Node:
    """A system with some unknowns fixed, and what has been worked out for it."""

    system: System
    deadline: Deadline
    children: dict[tuple[int, Coefficient], Node | None] = field(default_factory=dict)
    _programs: dict[int, Program] = field(default_factory=dict)
    _ranges: dict[tuple[int, int], tuple[float, float] | None] = field(default_factory=dict)

    def range_of(self, unknown: int, sample: int) -> tuple[float, float] | None:
        if (unknown, sample) not in self._ranges:
            self._ranges[unknown, sample] = self.program(sample).range_of(self.system.free.index(unknown))
        return self._ranges[unknown, sample]

    def is_feasible(self, sample: int) -> bool:
        return self.program(sample).is_feasible()

    def program(self, sample: int) -> Program:
        if sample not in self._programs:
            if sample >= len(self.numeric.units):
                del self.numeric
            self._programs[sample] = Program(
                self.numeric, sample, range(len(self.system.free)), self.deadline
            )
        return self._programs[sample]

    @cached_property
    def numeric(self) -> Balanced:
        return self.system.numeric()

    def child(self, unknown: int, value: Coefficient) -> Node | None:
        if (unknown, value) not in self.children:
            system = self.system.having(unknown, {0: value} if value else {}).settled()
            self.children[unknown, value] = Node(system, self.deadline) if system else None
        return self.children[unknown, value]


class Assigner:
    """A search with limited discrepancy: each choice but the first of its kind spends some of a budget."""

    def __init__(
        self,
        system: System,
        samples: list[int],
        hints: Sequence[Coefficient],
        deadline: Deadline,
        wanted: int = 0,
    ) -> None:
        """The first `wanted` unknowns are the user's own."""
        self.samples, self.hints, self.deadline, self.region = samples, hints, deadline, system.region
        self.units, settled = Units(system), system.settled()
        self.polys = [
            poly
            for form in (*system.equations, *system.entries)
            for c in form.values()
            for poly in (c.top, c.bottom)
        ]
        self.root = Node(settled, deadline) if settled else None
        self.wanted = wanted

    def by(self, manner: Manner, budget: int) -> Iterator[System]:
        """For a joint try, the budget is the number of products for each unknown."""
        if manner == "joint" and self.root and self.root.system.free:
            return self._jointly(self.root, budget)
        start = self._face if manner == "face" else self.root
        return self._below(start, budget, manner == "central") if start else iter(())

    @cached_property
    def _face(self) -> Node | None:
        root = self.root
        system = (
            on_its_face(root.system, root.program, self._guesser(root.system))
            if root and root.system.free
            else None
        )
        return Node(system, self.deadline) if system else None

    def _jointly(self, root: Node, breadth: int) -> Iterator[System]:
        free = root.system.free
        joint = Joint([root.program(sample) for sample in self.samples], list(self.samples), self.deadline)
        values = joint.values([self.units.of_unknown(k) for k in free], self._guesser(root.system), breadth)
        system = root.system
        for unknown, value in zip(free, values or (), strict=False):
            system = system.having(unknown, {0: value} if value else {})
        return self._below(Node(system, self.deadline), 0, False) if values else iter(())

    def _guesser(self, system: System) -> Guesser:
        forms = (*system.entries, *system.values.values())
        polys = (poly for form in forms for weight in form.values() for poly in (weight.top, weight.bottom))
        distinct = {
            str(poly): poly
            for poly in (*self.region.sampler.boundaries, *self.polys, *polys)
            if len(poly) > 1
        }
        return Guesser(self.region, self.units, distinct.values(), self.deadline)

    def _below(self, node: Node, budget: int, central: bool) -> Iterator[System]:
        if not node.system.free:
            worst = node.system.worst_sample()
            if worst is None:
                yield node.system
            elif worst not in self.samples:
                raise NewSampleError(worst)
            else:
                self.samples.insert(0, self.samples.pop(self.samples.index(worst)))
            return
        for unknown in self._by_width(node):
            if (bounds := self._bounds(node, unknown)) is None:
                return
            guesses = self._guesses(node, unknown, bounds.narrowed() if central else bounds, budget)
            spent = 0
            for value in islice(guesses, budget + 1):
                if child := node.child(unknown, value):
                    yield from self._below(child, budget - spent, central)
                spent += 1
            if (budget := budget - min(spent, 1)) < 0:
                return

    def _by_width(self, node: Node) -> list[int]:
        """Those with the least choice first, since they cannot be fixed wrongly."""
        free = node.system.free
        if not free[1:]:
            return free
        widths = {}
        for unknown in free:
            if (ends := node.range_of(unknown, min(self.samples))) is None:
                return []
            widths[unknown] = (ends[1] - ends[0]) / (abs(ends[0]) + abs(ends[1]) + 1e-300)
            if widths[unknown] < _TIGHT:
                return [unknown, *(other for other in free if other != unknown)]
        return sorted(free, key=widths.__getitem__)

    def _bounds(self, node: Node, unknown: int) -> Bounds | None:
        ranges = []
        for sample in self.samples:
            if (ends := node.range_of(unknown, sample)) is None:
                self.samples.insert(0, self.samples.pop(self.samples.index(sample)))
                return None
            ranges.append(ends)
        return Bounds(list(self.samples), *np.transpose(ranges))

    def _guesses(self, node: Node, unknown: int, bounds: Bounds, budget: int) -> Iterator[Coefficient]:
        system, region, seen = node.system, self.region, set()
        forms = [*system.entries, *system.values.values()]
        guesser = self._guesser(system)
        unit, zero = self.units.of_unknown(unknown), system.one * 0
        cancelling = (-form[0] / form[unknown] for form in forms if form.keys() == {0, unknown})
        asked_for = unknown <= self.wanted  # 0 would often make the claim empty
        for value in chain(
            self.hints,
            [zero] * (not asked_for),
            guesser.products(unit, _near_the_best(bounds)) if asked_for else (),
            guesser.products(unit, bounds),
            sorted(cancelling, key=lambda c: len(repr(c))),
            self._sums(node, unknown, guesser, bounds, budget),
            [zero],
        ):
            if (
                value not in seen
                and region.never_zero(value.bottom)
                and bounds.hold(region(value)[bounds.samples])
            ):
                seen.add(value)
                yield value

    def _sums(
        self, node: Node, unknown: int, guesser: Guesser, bounds: Bounds, budget: int
    ) -> Iterator[Coefficient]:
        """Where there is one value, more samples tell which sum it is; where there is room, few are tried."""
        unit, most = self.units.of_unknown(unknown), (2, 4, 12)[budget] if budget < 3 else 25
        if bounds.tight.mean() > 0.5:
            ranges = {n: ends for n in self.region.spread(_FOR_SUMS) if (ends := node.range_of(unknown, n))}
            bounds, most = Bounds(list(ranges), *np.reshape(list(ranges.values()), (-1, 2)).T), 40
        yield from guesser.sums(unit, bounds, most) if bounds.samples else ()


def _near_the_best(bounds: Bounds) -> Bounds:
    """An unknown that may be 0 is a gain, such as a rate of decrease, and is wanted large; others small."""
    if not (bounds.low > 0).any():
        return Bounds(bounds.samples, bounds.high / 20, bounds.high)
    return Bounds(
        bounds.samples,
        bounds.low,
        np.where(bounds.low > 0, np.minimum(bounds.high, 30 * bounds.low), bounds.high),
    )
