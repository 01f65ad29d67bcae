"""Polynomials and their quotients as expressions that are short to read."""

from functools import reduce
from operator import mul

from flint import fmpq

from stepcert_proofs.kernel.polynomials import Poly, Ratios, lowest, opaque_ratios
from stepcert_proofs.language.expressions import ONE, Expr, number, total
from stepcert_proofs.notation.printing import text


def expanded(ratios: Ratios, poly: Poly) -> Expr:
    """The sum of the terms by rising degree, but with a positive one first."""
    terms = []
    for exponents, coefficient in sorted(poly.terms(), key=lambda term: (sum(term[0]), term[1] < 0)):
        powers = [base ** int(e) for base, e in zip(ratios.meanings.values(), exponents, strict=True) if e]
        term = reduce(mul, powers, number(abs(int(coefficient.p)))) / int(coefficient.q)
        terms.append(term if coefficient > 0 else -term)
    return _positive_first(terms)


def collected(ratios: Ratios, poly: Poly, denominator: Poly) -> Expr:
    """By rising powers of the first variable, each with its factored coefficient."""
    by_power: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for exponents, coefficient in poly.terms():
        by_power.setdefault(sum(map(int, exponents[:1])), {})[exponents] = coefficient
    groups = (ratios.ring.from_dict(by_power[n]) for n in sorted(by_power))
    return _positive_first([factored(ratios, *lowest(group, denominator)) for group in groups])


def factored(ratios: Ratios, numerator: Poly, denominator: Poly) -> Expr:
    above, below = _factors(numerator), _factors(denominator)
    scale, factors = above[0] / below[0], above[1]
    sums = [i for i, (f, e) in enumerate(factors) if e % 2 and min(f.coeffs()) < 0]
    if scale < 0 and sums:
        scale, factors[sums[-1]] = -scale, (-factors[sums[-1]][0], factors[sums[-1]][1])
    top, bottom = (
        reduce(mul, (expanded(ratios, f) ** e for f, e in side), number(abs(int(whole))))
        for side, whole in ((factors, scale.p), (below[1], scale.q))
    )
    return top / bottom if scale >= 0 else -(top / bottom)


def _factors(poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    """Each factor with its lowest term positive, as in 1 − ηm."""
    scale, factors = poly.factor()
    signs = [
        1 if min(reversed(list(f.terms())), key=lambda term: sum(term[0]))[1] > 0 else -1 for f, _ in factors
    ]
    turned = [(f * s, int(e)) for (f, e), s in zip(factors, signs, strict=True)]
    order = sorted(turned, key=lambda pair: (len(pair[0]), [-d for d in pair[0].degrees()]))
    return reduce(mul, (s**e for (_, e), s in zip(turned, signs, strict=True)), scale), order


def shortest(ratios: Ratios, numerator: Poly, denominator: Poly | None = None) -> Expr:
    denominator = ratios.one if denominator is None else denominator
    forms = [factored(ratios, numerator, denominator)]
    if denominator.is_constant():
        forms.append(expanded(ratios, numerator / denominator))
    if not any(denominator.degrees()[:1]):
        forms.append(collected(ratios, numerator, denominator))
    return min(forms, key=lambda form: len(text(form)))


def _positive_first(terms: list[Expr]) -> Expr:
    first = next((i for i, term in enumerate(terms) if term.op != "neg"), 0)
    return total([*terms[first : first + 1], *terms[:first], *terms[first + 1 :]])


def multiple(weight: Expr, term: Expr) -> Expr:
    """With a minus sign in front, where a sum can take it."""
    return -(weight.args[0] * term) if weight.op == "neg" else weight * term


def simplified(expr: Expr) -> Expr:
    """A short form that is equal wherever `expr` is defined."""
    ratios = opaque_ratios(expr, ONE)
    return shortest(ratios, *ratios.ratio(expr))
