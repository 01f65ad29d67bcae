"""The direct search for a proof: factor the goal, then remove one variable after another.

Between a lower and an upper bound on x, a polynomial is ≥ 0 if its Bernstein coefficients are. They are
free of x, and are proved in turn on what is left of the region (Fourier–Motzkin).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product as pairs

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.context import Fact
from stepcert_proofs.kernel.polynomials import Poly, key
from stepcert_proofs.search import proved
from stepcert_proofs.search.proved import Proved, all_proved, product, quotient, square, summed
from stepcert_proofs.search.region import Region
from stepcert_proofs.search.univariate import coefficients, degree, in_basis, pseudo_divide

type Prove = Callable[[Fact, Region], Proved | None]


@dataclass(frozen=True)
class Bound:
    """A fact that is linear in x, with the proof that its slope, or minus its slope, is > 0."""

    fact: Proved
    steepness: Proved


@dataclass(frozen=True)
class Bounds:
    lower: list[Bound]
    upper: list[Bound]
    unused: list[Proved]  # facts about x that give no bound


class Elimination:
    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline

    def prove(self, goal: Fact, region: Region) -> Proved | None:
        """A proof with no search over case splits, or None."""
        name = str(goal.poly), goal.strict
        if name not in region.memo:
            self.deadline.remaining()
            region.memo[name] = None  # a goal that leads back to itself fails
            region.memo[name] = self._attempt(goal, region)
        found: Proved | None = region.memo[name]
        return found

    def _attempt(self, goal: Fact, region: Region) -> Proved | None:
        if found := region.evident(goal):
            return found
        if region.falsehood:
            return proved.absurd(goal.poly, region.falsehood)
        if region.counter_sample(goal):
            return None
        found = self.by_factors(goal, region, self.prove) or self.by_equation(goal, region, self.prove)
        x = None if found else next(self.variables(goal.poly, region), None)
        return found if x is None else self.by_bounds(goal, region, x, self.prove)

    def signed(self, poly: Poly, strict: bool, region: Region) -> Proved | None:
        """A proof for the polynomial or for its negative."""
        goals = Fact(poly, strict), Fact(-poly, strict)
        evident = region.evident(goals[0]) or region.evident(goals[1])
        return evident or self.prove(goals[0], region) or self.prove(goals[1], region)

    def assuming(self, region: Region, fact: Fact) -> Region:
        name = "assuming", key(fact.poly), fact.strict
        if name not in region.memo:
            region.memo[name] = self.learnt(region, [proved.known(fact)])
        found: Region = region.memo[name]
        return found

    def learnt(self, region: Region, facts: list[Proved]) -> Region:
        """The region with more facts, each divided by those of its factors whose sign is known."""
        for fact in sorted(facts, key=lambda fact: (len(fact.poly.factor()[1]), len(fact.poly))):
            if not region.evident(fact.fact):
                region = region.having([*region.facts, *self._stripped(fact, region)])
        return region

    def _stripped(self, fact: Proved, region: Region) -> list[Proved]:
        if fact.poly.is_constant() or is_irreducible(fact.poly):
            return [fact]
        found = []
        for factor, exponent in sorted(fact.poly.factor()[1], key=lambda pair: len(pair[0])):
            sign = self.signed(factor, True, region)
            if not sign and fact.strict and (weak := self.signed(factor, False, region)):
                zero = proved.vanishing(-fact.poly / weak.poly, weak, proved.known(Fact(-weak.poly, False)))
                found.append(sign := proved.by_contradiction(Fact(weak.poly, True), summed(fact, zero)))
            if sign:
                fact = quotient(fact, *[sign] * int(exponent))
            elif not fact.strict and len(factors := fact.poly.factor()[1]) == 1 and factors[0][1] > 1:
                return found + _root_of(fact, factor, int(exponent))
        return found if region.evident(fact.fact) else [*found, fact]

    def by_factors(self, goal: Fact, region: Region, prove: Prove) -> Proved | None:
        if goal.poly.is_constant() or is_irreducible(goal.poly):
            return None
        parts = []
        for factor, exponent in sorted(goal.poly.factor()[1], key=lambda pair: len(pair[0])):
            if (goal.strict or exponent % 2) and (sign := self.signed(factor, goal.strict, region)):
                parts += [sign] * int(exponent)
            elif exponent > 1 and not goal.strict:
                parts.append(square(factor ** (int(exponent) // 2)))
        if not parts:
            return None
        known = product(*parts)
        rest = prove(Fact(goal.poly / known.poly, goal.strict), region)
        return rest and product(known, rest)

    def by_equation(self, goal: Fact, region: Region, prove: Prove) -> Proved | None:
        """Solve an equation for one variable, or at least lower the goal's degree in it."""
        options = [
            (n, -x, i)
            for i, (h, _) in enumerate(region.equations)
            for x, n in enumerate(h.poly.degrees())
            if n > 0
        ]
        for n, minus_x, i in sorted(options):
            x, (above, below) = -minus_x, region.equations[i]
            # Lowering only in the last variable, the root if there is one, cannot go round in circles.
            if n > 1 and (degree(goal.poly, x) < n or max(above.poly.degrees()[x + 1 :], default=0) > 0):
                continue
            others = region.having(fact for fact in region.facts if not degree(fact.poly, x))
            if not (lead := self.signed(coefficients(above.poly, x)[-1], True, others)):
                continue
            if n == 1 and ("solved", i, x) not in region.memo:
                moved = [_reduced(f, above, below, x, lead) for f in region.facts if degree(f.poly, x)]
                region.memo["solved", i, x] = self.learnt(others, moved)
            k, q, r = pseudo_divide(goal.poly, above.poly, x, lead.poly)
            rest = prove(Fact(r, goal.strict), region.memo["solved", i, x] if n == 1 else region)
            return rest and quotient(summed(rest, proved.vanishing(q, above, below)), *[lead] * k)
        return None

    def variables(self, poly: Poly, region: Region) -> Iterator[int]:
        """Candidates for removal: first those about which no fact would be lost."""
        degrees = zip(poly.degrees(), *(fact.poly.degrees() for fact in region.facts), strict=True)
        lossy = []
        for x in (x for x, column in enumerate(degrees) if max(column) > 0):
            if self.bounds(region, x).unused:
                lossy.append(x)
            else:
                yield x
        yield from sorted(lossy, key=lambda x: not degree(poly, x))

    def bounds(self, region: Region, x: int) -> Bounds:
        if ("bounds", x) not in region.memo:
            others = region.memo["without", x] = region.having(
                f for f in region.facts if not degree(f.poly, x)
            )
            bounds = region.memo["bounds", x] = Bounds([], [], [])
            for fact in sorted((f for f in region.facts if degree(f.poly, x)), key=lambda f: -len(f.poly)):
                slope = fact.poly.derivative(x)
                if steepness := None if degree(slope, x) else self.signed(slope, True, others):
                    (bounds.lower if steepness.poly == slope else bounds.upper).append(Bound(fact, steepness))
                else:
                    bounds.unused.append(fact)
        found: Bounds = region.memo["bounds", x]
        return found

    def shadow(self, region: Region, x: int) -> Region:
        """What the region says of the other variables."""
        if ("shadow", x) not in region.memo:
            bounds = self.bounds(region, x)
            widths = [_width(low, high) for low, high in pairs(bounds.lower, bounds.upper)]
            region.memo["shadow", x] = self.learnt(region.memo["without", x], widths)
        found: Region = region.memo["shadow", x]
        return found

    def by_bounds(self, goal: Fact, region: Region, x: int, prove: Prove) -> Proved | None:
        bounds, shadow = self.bounds(region, x), self.shadow(region, x)
        if shadow.falsehood or not degree(goal.poly, x):
            return prove(goal, shadow)
        one = proved.constant(goal.poly.context().constant(1))
        for bound in bounds.upper + bounds.lower:
            poly = goal.poly
            falling = bound in bounds.upper
            _, q = in_basis(poly, x, bound.fact.poly, one.poly)
            q = [-c for c in q] if falling and degree(poly, x) % 2 else q
            if found := self._expanded(goal, q, bound.fact, one, bound.steepness, shadow, prove):
                return found
        for low, high in pairs(bounds.lower, bounds.upper):
            if found := self._between(goal, region, x, low, high, prove):
                return found
        if degree(goal.poly, x) == 2:
            return _by_discriminant(
                goal, coefficients(goal.poly, x), goal.poly.context().gen(x), one, shadow, prove
            )
        return None

    def _between(
        self, goal: Fact, region: Region, x: int, low: Bound, high: Bound, prove: Prove
    ) -> Proved | None:
        shadow, width = self.shadow(region, x), _width(low, high)
        positive = self.prove(Fact(width.poly, True), shadow) or (width if width.strict else None)
        if positive and (width.strict or not goal.strict):
            _, q = in_basis(goal.poly, x, low.fact.poly, high.fact.poly)
            if found := self._expanded(goal, q, low.fact, high.fact, positive, shadow, prove):
                return found
            found = (
                _by_discriminant(
                    Fact(goal.poly * positive.poly**2, goal.strict),
                    q,
                    low.fact.poly,
                    high.fact,
                    shadow,
                    prove,
                )
                if len(q) == 3
                else None
            )
            return found and quotient(found, positive, positive)
        return (
            None
            if width.strict or width.poly.is_zero()
            else self.by_split(goal, region, -low.fact.poly, prove)
        )

    def _expanded(
        self,
        goal: Fact,
        q: list[Poly],
        first: Proved,
        second: Proved,
        width: Proved,
        shadow: Region,
        prove: Prove,
    ) -> Proved | None:
        n = len(q) - 1
        if any(shadow.counter_sample(Fact(c, False)) for c in q):
            return None
        if (weights := all_proved(q, lambda c: prove(Fact(c, False), shadow))) is None:
            return None
        if goal.strict:
            usable = [k for k in range(n + 1) if (first.strict or k == 0) and (second.strict or k == n)]
            if not any(weights[k].strict for k in usable):
                positive = next(((k, p) for k in usable if (p := prove(Fact(q[k], True), shadow))), None)
                if positive is None:
                    return None
                weights[positive[0]] = positive[1]
        terms = (product(weight, *[first] * k, *[second] * (n - k)) for k, weight in enumerate(weights))
        return quotient(summed(*terms), *[width] * n)

    def by_split(self, goal: Fact, region: Region, on: Poly, prove: Prove) -> Proved | None:
        negative = prove(goal, self.assuming(region, Fact(-on, True)))
        nonnegative = negative and prove(goal, self.assuming(region, Fact(on, False)))
        return proved.cases(on, nonnegative, negative) if negative and nonnegative else None


def is_irreducible(poly: Poly) -> bool:
    return sum(exponent for _, exponent in poly.factor()[1]) <= 1


def _width(low: Bound, high: Bound) -> Proved:
    return summed(product(high.steepness, low.fact), product(low.steepness, high.fact))


def _reduced(fact: Proved, above: Proved, below: Proved, x: int, lead: Proved) -> Proved:
    k, q, _ = pseudo_divide(fact.poly, above.poly, x, lead.poly)
    return summed(product(fact, *[lead] * k), proved.vanishing(-q, above, below))


def _root_of(fact: Proved, base: Poly, exponent: int) -> list[Proved]:
    """What c·baseⁿ ≥ 0 says of the base."""
    found = []
    for side in (base, -base):
        scale = -fact.poly / (-side) ** exponent
        if not Fact(scale, True).is_false:
            opposite = product(proved.constant(scale), *[proved.known(Fact(-side, True))] * exponent)
            found.append(proved.by_contradiction(Fact(side, False), summed(fact, opposite)))
    return found


def _by_discriminant(
    goal: Fact, q: list[Poly], a: Poly, b: Proved, shadow: Region, prove: Prove
) -> Proved | None:
    """q₀b² + q₁ab + q₂a², by completing the square."""
    discriminant = Fact(4 * q[0] * q[2] - q[1] ** 2, goal.strict)
    if shadow.counter_sample(discriminant) or (goal.strict and not b.strict):
        return None
    lead = prove(Fact(4 * q[2], True), shadow)
    gap = lead and prove(discriminant, shadow)
    if not (lead and gap):
        return None
    return quotient(summed(square(2 * q[2] * a + q[1] * b.poly), product(gap, b, b)), lead)
