"""Exact numbers, vectors and polynomials of an instance, as mathematics."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from stepcert_proofs.language.exact import Number, sign, tidy
from stepcert_proofs.language.expressions import ONE, Expr, number, total
from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.rendering.lines import Math, math


def term(coefficient: Number, factor: Expr = ONE) -> Expr:
    """As one writes it: -3*u/2."""
    if not isinstance(coefficient := tidy(coefficient), Fraction):
        roots = coefficient.as_coefficients_dict().items()
        return polynomial((c, parse_value(str(root), (), "an instance")) for root, c in roots) * factor
    if coefficient < 0:
        return -term(-coefficient, factor)
    top = number(coefficient.numerator) * factor
    return top / coefficient.denominator


def polynomial(terms: Iterable[tuple[Number, Expr]]) -> Expr:
    return total(term(coefficient, factor) for coefficient, factor in terms if sign(coefficient))


def coordinates(entries: Sequence[Expr]) -> Math:
    """On the line, the one entry alone."""
    if not entries[1:]:
        return math(entries[0])
    marks = ", ".join("@" * len(entries))
    return Math(f"({marks})", rf"\left({marks}\right)")(*entries)


def vector(entries: Sequence[Number]) -> Math:
    return coordinates([term(entry) for entry in entries])
