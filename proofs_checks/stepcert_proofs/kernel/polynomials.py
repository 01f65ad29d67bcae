"""Expressions as quotients of polynomials with rational coefficients."""

import copyreg
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from functools import reduce
from itertools import count
from math import gcd, lcm

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from stepcert_proofs.language.expressions import BRANCHING, Expr, names, parts, symbol

type Poly = fmpq_mpoly
type Ratio = tuple[Poly, Poly]

MAX_TERM_PRODUCTS = 2_000_000
# Called before each costly operation, so that a time limit can end one that is made of thousands.
watchdog: ContextVar[Callable[[], object]] = ContextVar("watchdog", default=lambda: None)


def _rebuilt(variables: tuple[str, ...], terms: dict[tuple[int, ...], fmpq]) -> Poly:
    return fmpq_mpoly_ctx.get(variables, "lex").from_dict(terms)


# FLINT's polynomials cannot pickle themselves.
copyreg.pickle(fmpq_mpoly, lambda poly: (_rebuilt, (poly.context().names(), poly.to_dict())))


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
                return lowest(times(a, c), times(b, d))
            case "/", [(a, b), (c, d)]:
                return lowest(times(a, d), times(b, c))
        (a, b), exponent = args[0], int(expr.args[1].value)
        return power(a, exponent), power(b, exponent)


def lowest(numerator: Poly, denominator: Poly) -> Ratio:
    if denominator.is_one():
        return numerator, denominator
    common = numerator.gcd(denominator) * denominator.leading_coefficient()
    return numerator / common, denominator / common


def added(x: Ratio, y: Ratio) -> Ratio:
    if x[1] == y[1]:
        return lowest(x[0] + y[0], x[1])
    return lowest(times(x[0], y[1]) + times(y[0], x[1]), times(x[1], y[1]))


def opaque_ratios(*expressions: Expr) -> Ratios:
    """Ratios in which every min, max, abs and sqrt stands for itself, and η comes first."""
    variables = sorted(names(*expressions), key=lambda name: (name != "eta", name))
    return Ratios(variables, (part for part in parts(*expressions) if part.op in (*BRANCHING, "sqrt")))


def vanishes(expr: Expr) -> bool:
    """Whether it is 0 as a rational function."""
    return opaque_ratios(expr).ratio(expr)[0].is_zero()
