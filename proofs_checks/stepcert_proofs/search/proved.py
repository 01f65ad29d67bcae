"""Inequalities that carry their proofs, and the ways to combine them."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.context import Fact
from stepcert_proofs.kernel.polynomials import Poly, times


class Proved(NamedTuple):
    poly: Poly
    strict: bool
    proof: proofs.Proof

    @property
    def fact(self) -> Fact:
        return Fact(self.poly, self.strict)


def known(fact: Fact) -> Proved:
    return Proved(fact.poly, fact.strict, proofs.Known(fact.poly))


def constant(poly: Poly) -> Proved:
    return Proved(poly, not poly.is_zero(), proofs.Constant(poly))


def square(base: Poly) -> Proved:
    return (
        constant(base * base) if base.is_constant() else Proved(times(base, base), False, proofs.Square(base))
    )


def product(*factors: Proved) -> Proved:
    poly = reduce(times, (factor.poly for factor in factors))
    scale, kept = poly.context().constant(1), []
    for factor in factors:
        for proof in factor.proof.factors if isinstance(factor.proof, proofs.Product) else [factor.proof]:
            if isinstance(proof, proofs.Constant):
                scale = scale * proof.poly
            else:
                kept.append(proof)
    if scale.is_zero() or not kept:
        return constant(scale)
    whole = kept if scale.is_one() else [proofs.Constant(scale), *kept]
    return Proved(
        poly, all(f.strict for f in factors), proofs.Product(tuple(whole)) if whole[1:] else whole[0]
    )


def summed(*terms: Proved) -> Proved:
    kept = [term for term in terms if term.strict or not term.poly.is_zero()] or [terms[0]]
    if not kept[1:]:
        return kept[0]
    poly = sum((term.poly for term in kept[1:]), kept[0].poly)
    return Proved(poly, any(term.strict for term in kept), proofs.Sum(tuple(term.proof for term in kept)))


def quotient(multiple: Proved, *multipliers: Proved) -> Proved:
    if not multipliers:
        return multiple
    multiplier = product(*multipliers)
    if multiplier.poly.is_constant():
        return product(constant(multiplier.poly.context().constant(1) / multiplier.poly), multiple)
    poly = multiple.poly / multiplier.poly
    return Proved(poly, multiple.strict, proofs.Quotient(poly, multiplier.proof, multiple.proof))


def scaled_to(poly: Poly, proved: Proved) -> Proved:
    """The proof for a positive multiple."""
    if poly == proved.poly:
        return proved
    if isinstance(proved.proof, proofs.Known):
        return known(Fact(poly, proved.strict))
    return product(constant(poly / proved.poly), proved)


def absurd(poly: Poly, falsehood: Proved) -> Proved:
    return Proved(poly, True, proofs.Absurd(poly, falsehood.proof))


def cases(on: Poly, nonnegative: Proved, negative: Proved) -> Proved:
    strict = nonnegative.strict and negative.strict
    return Proved(negative.poly, strict, proofs.Cases(on, nonnegative.proof, negative.proof))


def by_contradiction(goal: Fact, falsehood: Proved) -> Proved:
    """The goal, where `falsehood` follows from its negation."""
    held, failed = known(goal), absurd(goal.poly, falsehood)
    return cases(-goal.poly, failed, held) if goal.strict else cases(goal.poly, held, failed)


def vanishing(factor: Poly, above: Proved, below: Proved) -> Proved:
    """factor·h ≥ 0 for any factor, where h ≥ 0 and −h ≥ 0."""
    if factor.is_constant():
        negative = Fact(factor, False).is_false
        return product(constant(-factor), below) if negative else product(constant(factor), above)
    return summed(product(square((factor + 1) / 2), above), product(square((factor - 1) / 2), below))


def all_proved(goals: Iterable[Poly], prove: Callable[[Poly], Proved | None]) -> list[Proved] | None:
    found = []
    for goal in goals:
        if (proved := prove(goal)) is None:
            return None
        found.append(proved)
    return found
