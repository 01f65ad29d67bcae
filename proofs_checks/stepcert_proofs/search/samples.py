"""Points on which a guess is tried before any effort goes into proving it."""

import random
from collections.abc import Iterable, Sequence
from functools import cache

from flint import fmpq

from stepcert_proofs.kernel.context import Fact

type Sample = tuple[fmpq, ...]

_VALUES = "0 1 1 1 2 2 3 4 5 10 100 1/2 1/2 1/3 1/4 1/10 1/10 1/100 1/1000 9/10 3/2 -1 -1/2"


@cache
def spread(variables: int) -> tuple[Sample, ...]:
    rng, values = random.Random(variables), [fmpq(value) for value in _VALUES.split()]
    return tuple(tuple(rng.choices(values, k=variables)) for _ in range(200))


def satisfies(sample: Sample, fact: Fact) -> bool:
    value = fact.poly(*sample)
    return value > 0 if fact.strict else value >= 0


def satisfying(samples: Iterable[Sample], facts: Sequence[Fact]) -> list[Sample]:
    return [sample for sample in samples if all(satisfies(sample, fact) for fact in facts)]


class Sieve:
    """Remembers which samples of one pool meet each fact, since regions share most of their facts."""

    def __init__(self) -> None:
        self._tried_and_met: dict[tuple[str, bool], tuple[set[int], set[int]]] = {}

    def sifted(self, pool: Sequence[Sample], start: int, facts: Iterable[tuple[str, Fact]]) -> list[Sample]:
        """The samples from `start` on that meet all facts, each given with its key."""
        left = set(range(start, len(pool)))
        for name, fact in facts:
            tried, met = self._tried_and_met.setdefault((name, fact.strict), (set(), set()))
            met.update([i for i in left - tried if satisfies(pool[i], fact)])
            tried |= left
            left &= met
        return [pool[i] for i in sorted(left)]
