"""A set of parameters, as the proved inequalities that cut it out."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from stepcert_proofs.kernel.context import Fact
from stepcert_proofs.kernel.polynomials import Poly, key
from stepcert_proofs.search import proved
from stepcert_proofs.search.proved import Proved
from stepcert_proofs.search.samples import Sample, Sieve, satisfies


class Region:
    def __init__(self, facts: Iterable[Proved], pool: list[Sample], sieve: Sieve | None = None) -> None:
        self.by_key: dict[str, Proved] = {}
        for fact in facts:
            old = self.by_key.get(name := key(fact.poly))
            if old is None or fact.strict > old.strict:
                self.by_key[name] = fact
        self.facts = list(self.by_key.values())
        self.pool = pool  # shared by all regions of a search, and growing
        self._sieve = sieve or Sieve()
        self.memo: dict[object, Any] = {}
        self._samples: list[Sample] = []
        self._sifted = 0

    def having(self, facts: Iterable[Proved]) -> Region:
        return Region(facts, self.pool, self._sieve)

    @property
    def plain(self) -> list[Fact]:
        return [fact.fact for fact in self.facts]

    @property
    def samples(self) -> list[Sample]:
        if self._sifted < len(self.pool):
            self._samples += self._sieve.sifted(
                self.pool, self._sifted, zip(self.by_key, self.plain, strict=True)
            )
            self._sifted = len(self.pool)
        return self._samples

    def counter_sample(self, goal: Fact) -> Sample | None:
        return next((sample for sample in self.samples if not satisfies(sample, goal)), None)

    @cached_property
    def falsehood(self) -> Proved | None:
        for fact in self.facts:
            if fact.fact.is_false:
                return fact
            if fact.strict and (opposite := self.lookup(-fact.poly)):
                return proved.summed(fact, opposite)
        return None

    @cached_property
    def equations(self) -> list[tuple[Proved, Proved]]:
        """Pairs h ≥ 0, −h ≥ 0."""
        pairs = (
            (fact, self.lookup(-fact.poly)) for fact in self.facts if fact.poly.leading_coefficient() > 0
        )
        return [(above, below) for above, below in pairs if below]

    def lookup(self, poly: Poly) -> Proved | None:
        fact = self.by_key.get(key(poly))
        return fact and proved.scaled_to(poly, fact)

    def evident(self, goal: Fact) -> Proved | None:
        """The goal as a fact, or as a sum of terms that are each ≥ 0."""
        poly = goal.poly
        if poly.is_constant():
            return None if goal.is_false else proved.constant(poly)
        found = self.lookup(poly)
        if not (found and found.strict >= goal.strict) and min(poly.coeffs()) > 0:
            found = self._termwise(poly)
        return found if found and found.strict >= goal.strict else None

    def _termwise(self, poly: Poly) -> Proved | None:
        ring, terms = poly.context(), []
        signs = [self.lookup(x) if n > 0 else None for x, n in zip(ring.gens(), poly.degrees(), strict=True)]
        for exponents, coefficient in poly.terms():
            factors = [proved.constant(ring.constant(coefficient))]
            for x, sign, exponent in zip(ring.gens(), signs, map(int, exponents), strict=True):
                if sign:
                    factors += [sign] * exponent
                elif exponent % 2:
                    return None
                elif exponent:
                    factors.append(proved.square(x ** (exponent // 2)))
            terms.append(proved.product(*factors))
        return proved.summed(*terms)
