"""Expressions as quotients of polynomials with rational coefficients, and back."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from functools import reduce
from itertools import count
from math import gcd, lcm
from operator import mul

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from stepcert_proofs.language.expressions import BRANCHING, ONE, Expr, names, number, parts, symbol, total
from stepcert_proofs.notation.printing import text

type Poly = fmpq_mpoly
type Ratio = tuple[Poly, Poly]

MAX_TERM_PRODUCTS = 2_000_000
# Called before each costly operation, so that a time limit can end one that is made of thousands.
watchdog: ContextVar[Callable[[], object]] = ContextVar("watchdog", default=lambda: None)


class TooLargeError(Exception):
    """A polynomial has outgrown what can be handled in reasonable time."""


def times(a: Poly, b: Poly) -> Poly:
    watchdog.get()()
    if len(a) * len(b) > MAX_TERM_PRODUCTS:
        raise TooLargeError("the polynomials grow too large; use fewer parameters or lower powers")
    return a * b


def power(base: Poly, exponent: int) -> Poly:
    return reduce(times, [base] * exponent, base.context().constant(1))


def content(poly: Poly) -> fmpq:
    """The positive number that leaves coprime whole coefficients."""
    coefficients = poly.coeffs() or [fmpq(1)]
    return fmpq(gcd(*(int(c.p) for c in coefficients)), lcm(*(int(c.q) for c in coefficients)))


def key(poly: Poly) -> str:
    """The same text for all positive multiples of a polynomial."""
    watchdog.get()()
    return str(poly / content(poly))


class Ratios:
    """Turns expressions into ratios in lowest terms, in which each of the `atoms` is a variable."""

    def __init__(self, variables: Sequence[str], atoms: Iterable[Expr]) -> None:
        spare = (name for n in count(1) if (name := f"w{n}") not in variables)
        self.meanings = {name: symbol(name) for name in variables} | {next(spare): atom for atom in atoms}
        self.ring = fmpq_mpoly_ctx.get(tuple(self.meanings), "lex")
        self.one = self.ring.constant(1)
        self.known: dict[Expr, Ratio] = {
            meaning: (variable, self.one)
            for meaning, variable in zip(self.meanings.values(), self.ring.gens(), strict=True)
        }

    def ratio(self, expr: Expr) -> Ratio:
        if expr not in self.known:
            self.known[expr] = self.combined(expr, [self.ratio(arg) for arg in expr.args])
        return self.known[expr]

    def combined(self, expr: Expr, args: list[Ratio]) -> Ratio:
        match expr.op, args:
            case "number", _:
                return self.one * fmpq(expr.value.numerator, expr.value.denominator), self.one
            case "+", _:
                return reduce(added, args)
            case "neg", [(a, b)]:
                return -a, b
            case "*", [(a, b), (c, d)]:
                return _lowest(times(a, c), times(b, d))
            case "/", [(a, b), (c, d)]:
                return _lowest(times(a, d), times(b, c))
        (a, b), exponent = args[0], int(expr.args[1].value)
        return power(a, exponent), power(b, exponent)

    def expanded(self, poly: Poly) -> Expr:
        """The sum of the terms by rising degree, but with a positive one first."""
        terms = []
        for exponents, coefficient in sorted(poly.terms(), key=lambda term: (sum(term[0]), term[1] < 0)):
            powers = [base ** int(e) for base, e in zip(self.meanings.values(), exponents, strict=True) if e]
            term = reduce(mul, powers, number(abs(int(coefficient.p)))) / int(coefficient.q)
            terms.append(term if coefficient > 0 else -term)
        return _positive_first(terms)

    def collected(self, poly: Poly, denominator: Poly) -> Expr:
        """By rising powers of the first variable, each with its factored coefficient."""
        by_power: dict[int, dict[tuple[int, ...], fmpq]] = {}
        for exponents, coefficient in poly.terms():
            by_power.setdefault(sum(map(int, exponents[:1])), {})[exponents] = coefficient
        groups = (self.ring.from_dict(by_power[n]) for n in sorted(by_power))
        return _positive_first([self.factored(*_lowest(group, denominator)) for group in groups])

    def factored(self, numerator: Poly, denominator: Poly) -> Expr:
        above, below = self._factors(numerator), self._factors(denominator)
        scale, factors = above[0] / below[0], above[1]
        sums = [i for i, (f, e) in enumerate(factors) if e % 2 and min(f.coeffs()) < 0]
        if scale < 0 and sums:
            scale, factors[sums[-1]] = -scale, (-factors[sums[-1]][0], factors[sums[-1]][1])
        top, bottom = (
            reduce(mul, (self.expanded(f) ** e for f, e in side), number(abs(int(whole))))
            for side, whole in ((factors, scale.p), (below[1], scale.q))
        )
        return top / bottom if scale >= 0 else -(top / bottom)

    def _factors(self, poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
        """Each factor with its lowest term positive, as in 1 − ηm."""
        scale, factors = poly.factor()
        signs = [1 if min(f.terms(), key=lambda term: sum(term[0]))[1] > 0 else -1 for f, _ in factors]
        turned = [(f * s, int(e)) for (f, e), s in zip(factors, signs, strict=True)]
        order = sorted(turned, key=lambda pair: (len(pair[0]), [-d for d in pair[0].degrees()]))
        return reduce(mul, (s**e for (_, e), s in zip(turned, signs, strict=True)), scale), order

    def shortest(self, numerator: Poly, denominator: Poly | None = None) -> Expr:
        denominator = self.one if denominator is None else denominator
        forms = [self.factored(numerator, denominator)]
        if denominator.is_constant():
            forms.append(self.expanded(numerator / denominator))
        if not any(denominator.degrees()[:1]):
            forms.append(self.collected(numerator, denominator))
        return min(forms, key=lambda form: len(text(form)))


def _positive_first(terms: list[Expr]) -> Expr:
    first = next((i for i, term in enumerate(terms) if term.op != "neg"), 0)
    return total([*terms[first : first + 1], *terms[:first], *terms[first + 1 :]])


def _lowest(numerator: Poly, denominator: Poly) -> Ratio:
    if denominator.is_one():
        return numerator, denominator
    common = numerator.gcd(denominator) * denominator.leading_coefficient()
    return numerator / common, denominator / common


def added(x: Ratio, y: Ratio) -> Ratio:
    if x[1] == y[1]:
        return _lowest(x[0] + y[0], x[1])
    return _lowest(times(x[0], y[1]) + times(y[0], x[1]), times(x[1], y[1]))


def opaque_ratios(*expressions: Expr) -> Ratios:
    """Ratios in which every min, max, abs and sqrt stands for itself, and η comes first."""
    variables = sorted(names(*expressions), key=lambda name: (name != "eta", name))
    return Ratios(variables, (part for part in parts(*expressions) if part.op in (*BRANCHING, "sqrt")))


def simplified(expr: Expr) -> Expr:
    """A short form that is equal wherever `expr` is defined."""
    ratios = opaque_ratios(expr, ONE)
    return ratios.shortest(*ratios.ratio(expr))
