"""Proofs of the sign of a polynomial, as data for `Signs.lean`.

Lean's polynomials have whole coefficients, so a proof there shows a positive multiple of what it shows here.
Nothing is checked on the way: a wrong proof is written down as it is, and Lean rejects it.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import gcd, lcm, prod
from typing import NamedTuple

from flint import fmpq

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.context import Fact, UnknownSignError
from stepcert_proofs.kernel.polynomials import Poly, content, key
from stepcert_proofs.rendering.lean.syntax import listed


class Shown(NamedTuple):
    """A Lean proof about `scale` times a polynomial."""

    text: str
    scale: fmpq

    def scaled_to(self, scale: fmpq) -> str:
        return self.text if scale == self.scale else f"(.mul (.number {scale / self.scale}) {self.text})"


def constant(value: fmpq) -> Shown:
    return Shown(f"(.number {value.p})" if value >= 0 else f"(.number ({value.p}))", fmpq(value.q))


def multiplied(factors: list[Shown]) -> Shown:
    text = reduce("(.mul {} {})".format, [factor.text for factor in factors] or [constant(fmpq(1)).text])
    return Shown(text, prod((factor.scale for factor in factors), start=fmpq(1)))


def common_scale(*shown: Shown) -> fmpq:
    return fmpq(lcm(*(int(s.scale.p) for s in shown)), gcd(*(int(s.scale.q) for s in shown)))


def level(*shown: Shown) -> list[str]:
    """The same proofs, all at their common scale."""
    scale = common_scale(*shown)
    return [s.scaled_to(scale) for s in shown]


def polynomial(poly: Poly, scale: fmpq | None = None) -> Shown:
    """The polynomial times `scale`, which by default leaves coprime whole coefficients."""
    scale = scale or 1 / content(poly)
    terms = (f"({coefficient}, {listed(exponents)})" for exponents, coefficient in (poly * scale).terms())
    return Shown(f"(polynomial {listed(terms)})", scale)


class _Entry(NamedTuple):
    key: str
    strict: bool
    content: fmpq  # of the polynomial that Lean holds


@dataclass(frozen=True)
class Facts:
    """A copy of the list of facts that Lean's checker holds, newest first."""

    entries: tuple[_Entry, ...] = ()

    def adding(self, fact: Fact, scale: fmpq) -> Facts:
        return Facts((_Entry(key(fact.poly), fact.strict, content(fact.poly) * scale), *self.entries))

    def sides(self, on: Poly) -> tuple[str, Facts, Facts]:
        text, scale = polynomial(on)
        return text, self.adding(Fact(on, False), scale), self.adding(Fact(-on, True), scale)

    def _find(self, poly: Poly, strict: bool) -> Shown | None:
        wanted = key(poly)
        for index, entry in enumerate(self.entries):
            if entry.key == wanted and entry.strict >= strict:
                return Shown(f"(.known {index})", entry.content / content(poly))
        return None

    def known(self, poly: Poly) -> Shown:
        missing = Shown(f"(.known {len(self.entries)})", fmpq(1))
        found = self._find(poly, strict=True) or self._find(poly, strict=False)
        return found or (constant(fmpq(0)) if poly.is_zero() else missing)

    def factors(self, poly: Poly, strict: bool) -> list[Shown]:
        """Proofs whose product shows poly ≥ 0, or > 0, from the known signs of its factors."""
        lead, factors = poly.factor()
        options = []
        for factor, exponent in factors:
            signed = [(s, found) for s in (1, -1) if (found := self._find(factor * s, strict))]
            if strict:
                options += [signed] * int(exponent)
            else:
                base = polynomial(factor)
                square = Shown(f"(.square {base.text})", base.scale**2)
                options += [[(1, square)]] * (int(exponent) // 2) + [signed] * (int(exponent) % 2)
        for choice in product(*options):
            if (rest := lead * prod(sign for sign, _ in choice)) >= 0:
                return [constant(rest)] * (rest != 1) + [found for _, found in choice]
        raise UnknownSignError(Fact(poly, strict))

    def sign(self, poly: Poly, strict: bool) -> Shown:
        return multiplied(self.factors(poly, strict))

    def translated(self, proof: proofs.Proof) -> Shown:
        match proof:
            case proofs.Known(poly):
                return self.known(poly)
            case proofs.Constant(poly):
                return constant(sum(poly.coeffs(), fmpq(0)))
            case proofs.Square(base):
                text, scale = polynomial(base)
                return Shown(f"(.square {text})", scale**2)
            case proofs.Sum(terms):
                shown = [self.translated(term) for term in terms]
                return Shown(reduce("(.add {} {})".format, level(*shown)), common_scale(*shown))
            case proofs.Product(factors):
                return multiplied([self.translated(factor) for factor in factors])
            case proofs.Quotient(poly, multiplier, multiple):
                text, scale = polynomial(poly)
                positive = self.translated(multiplier)
                sides = level(Shown(positive.text, positive.scale * scale), self.translated(multiple))
                return Shown(f"(.quotient {text} {' '.join(sides)})", scale)
            case proofs.Cases(on, nonnegative, negative):
                text, above, below = self.sides(on)
                shown = [above.translated(nonnegative), below.translated(negative)]
                return Shown(f"(.cases {text} {' '.join(level(*shown))})", common_scale(*shown))
            case _:
                text, scale = polynomial(proof.poly)
                return Shown(f"(.absurd {text} {self.translated(proof.falsehood).text})", scale)
