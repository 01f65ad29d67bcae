"""Points of the parameters, many of them on the boundary, drawn one variable after another."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import cycle, islice, pairwise
from math import isqrt
from typing import Any

from flint import fmpq, fmpq_poly

from stepcert_proofs.kernel.context import alternatives
from stepcert_proofs.kernel.polynomials import Poly, Ratios
from stepcert_proofs.language.expressions import Expr, names
from stepcert_proofs.search.univariate import coefficients, degree

type Values = list[fmpq]  # one for each variable of the ring


def _numbers(text: str) -> list[fmpq]:
    return [fmpq(word) for word in text.split()]


_SHARES = _numbers("1/2 1/3 2/3 1/4 3/4 1/5 2/5 3/5 4/5 1/7 5/7")
_NEAR = _numbers("1/10 1/16 1/30 1/100")
_SCALES = _numbers("1 2 3 1/2 3/2 2/3 5/4 4 1/3")
_FAR = _numbers("10 1/10 30 1/20 100")
_SCAN = sorted(sign * fmpq(3, 2) ** k for k in range(-24, 16) for sign in (1, -1))
_DIGITS = 10**30


@dataclass(frozen=True)
class _Constraint:
    top: Poly
    bottom: Poly
    strict: bool
    last: int  # the variable at whose turn it is met
    tangled: bool  # whether that variable stands under a root, min, max or abs
    terms: list[Poly]  # of top·bottom, by powers of that variable


class Sampler:
    def __init__(
        self, ratios: Ratios, variables: Sequence[str], condition: Expr, whole: Sequence[Expr]
    ) -> None:
        self.ratios = Ratios(*_split_meanings(ratios))  # with no parameter replaced by its value
        self.whole = {variables.index(size.name) for size in whole if size.name}
        options = alternatives(condition)
        differences = [(c, self.ratios.ratio(c.args[1] - c.args[0])) for option in options for c in option]
        self.boundaries = list(
            {str(top): top for c, (top, _) in differences if not top.is_constant()}.values()
        )
        capped = [sum(_is_capped(ratio[0], x) for _, ratio in differences) for x in range(len(variables))]
        # What others bound from above comes after them, and the step size last of all.
        self.order = [*sorted(range(1, len(variables)), key=lambda x: (capped[x], -x)), 0]
        self._turn = {variables[x]: turn for turn, x in enumerate(self.order)}
        self._opaque = [(x, e) for x, e in enumerate(self.ratios.meanings.values()) if e.op != "symbol"]
        self._options = [[self._constraint(comparison) for comparison in option] for option in options]

    def _last_turn(self, expr: Expr) -> int:
        return max((self._turn[name] for name in names(expr)), default=0)

    def _constraint(self, comparison: Expr) -> _Constraint:
        (top, bottom), turn = (
            self.ratios.ratio(comparison.args[1] - comparison.args[0]),
            self._last_turn(comparison),
        )
        used = [e for x, e in self._opaque if degree(top * bottom, x) and names(e)]
        tangled, last = any(self._last_turn(e) == turn for e in used), self.order[turn]
        return _Constraint(top, bottom, comparison.op == "<", last, tangled, coefficients(top * bottom, last))

    def completed(self, values: Values) -> Values:
        """With the roots, to 30 digits, and each min, max and abs worked out."""
        for x, expr in self._opaque:
            pairs = [(top(*values), bottom(*values)) for top, bottom in map(self.ratios.ratio, expr.args)]
            args = [top / bottom if bottom else fmpq(0) for top, bottom in pairs]
            values[x] = _root(args[0]) if expr.op == "sqrt" else abs(args[0]) if expr.op == "abs" else args[0]
            if expr.op in ("min", "max"):
                values[x] = min(args) if expr.op == "min" else max(args)
        return values

    def drawn(self, count: int) -> list[Values]:
        """Distinct points, the same on each run. The first ones avoid the boundary where they can."""
        rng, found = random.Random(0), dict[tuple[fmpq, ...], Values]()
        limits = [(x, upper) for x in self.order for upper in (False, True)]
        for attempt, option in enumerate(islice(cycle(self._options), 6 * count)):
            edgy = 0 if len(found) < 2 and attempt < 20 else (0.35, 0.6, 0.9)[attempt % 3]
            limit = limits.pop() if limits and len(found) >= 2 else None
            if values := self._point(option, rng, 0 if limit else edgy, limit):
                found.setdefault(tuple(values), values)
            if len(found) == count or (attempt >= 5 and self._is_pinned(option)):
                break
        return list(found.values())

    def _is_pinned(self, option: list[_Constraint]) -> bool:
        tops = [c.top for c in option]
        return not self._options[1:] and {c.last for c in option if -c.top in tops} == set(self.order)

    def _point(
        self, option: list[_Constraint], rng: random.Random, edgy: float, limit: tuple[int, bool] | None
    ) -> Values | None:
        """With a `limit`, that variable goes far towards its lower or upper end, and the step is long."""
        values = self.completed([fmpq(0)] * self.ratios.ring.nvars())
        for x in self.order:
            pieces = list(self._pieces([c for c in option if c.last == x], x, values))
            if not pieces:
                return None
            low, high, closed = rng.choice(pieces)
            value = _chosen(low, high, closed, rng, edgy)
            if limit and x == limit[0]:
                value = _towards(low, high, closed, limit[1], value)
            elif limit and x == 0 and high in closed:
                value = high
            if x in self.whole and (high is None or value.ceil() < high):
                value = fmpq(value.ceil())
            values[x] = value
            self.completed(values)
        return values

    def _pieces(
        self, constraints: list[_Constraint], x: int, values: Values
    ) -> Iterator[tuple[fmpq | None, fmpq | None, list[fmpq]]]:
        """The intervals in which the variable may lie, each with those of its ends that belong to it."""
        lines = [None if c.tangled else fmpq_poly([term(*values) for term in c.terms]) for c in constraints]

        def sign(n: int, at: fmpq) -> fmpq:
            if (line := lines[n]) is not None:
                return line(at)
            moved = self.completed([*values[:x], at, *values[x + 1 :]])
            return constraints[n].top(*moved) * constraints[n].bottom(*moved)

        roots: dict[fmpq, set[int]] = {}
        for n, line in enumerate(lines):
            scanned = (
                _bisected(sign, n, a, b) for a, b in pairwise(_SCAN) if (sign(n, a) > 0) != (sign(n, b) > 0)
            )
            for root in scanned if line is None else _real_roots(line):
                roots.setdefault(root, set()).add(n)

        def allowed(at: fmpq) -> bool:
            for n, c in enumerate(constraints):
                value = 0 if n in roots.get(at, ()) else sign(n, at)
                if value < 0 or (
                    value == 0 and (c.strict or not c.bottom(*values[:x], at, *values[x + 1 :]))
                ):
                    return False
            return True

        alone = {root for root in roots if allowed(root)}
        closed = set(alone)
        for low, high in pairwise([None, *sorted(roots), None]):
            inside = (
                (fmpq(0) if high is None else high - 1)
                if low is None
                else low + 1
                if high is None
                else (low + high) / 2
            )
            if allowed(inside):
                ends = [end for end in (low, high) if end is not None and end in closed]
                alone -= set(ends)
                yield low, high, ends
        yield from ((root, root, [root]) for root in sorted(alone))


def _split_meanings(ratios: Ratios) -> tuple[list[str], list[Expr]]:
    meanings = ratios.meanings.values()
    return [e.name for e in meanings if e.op == "symbol"], [e for e in meanings if e.op != "symbol"]


def _is_capped(poly: Poly, x: int) -> bool:
    slope = poly.derivative(x)
    return not degree(poly, 0) and not slope.is_zero() and max(slope.coeffs()) < 0


def _root(value: fmpq) -> fmpq:
    top, bottom = max(int(value.p), 0), int(value.q)
    return fmpq(isqrt(top * bottom * _DIGITS**2), bottom * _DIGITS)


def _real_roots(line: fmpq_poly) -> Iterator[fmpq]:
    for factor, _ in line.factor()[1] if line.degree() > 1 else [(line, 1)] * (line.degree() == 1):
        if factor.degree() == 1:
            yield -factor[0] / factor[1]
        else:
            roots: list[Any] = factor.complex_roots()
            real = (float(root.real) for root, _ in roots if root.imag == 0)
            yield from (fmpq(*root.as_integer_ratio()) for root in real)


def _bisected(sign: Callable[[int, fmpq], fmpq], n: int, low: fmpq, high: fmpq) -> fmpq:
    rising = sign(n, high) > 0
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if (sign(n, middle) > 0) == rising else (middle, high)
    near = Fraction(int(low.p), int(low.q)).limit_denominator(10**12)
    simple = near.limit_denominator(10**5)
    return fmpq(*(simple if abs(simple - near) < 1e-13 else near).as_integer_ratio())


def _towards(low: fmpq | None, high: fmpq | None, ends: list[fmpq], upper: bool, inside: fmpq) -> fmpq:
    end = high if upper else low
    if end is None:
        return inside + (300 if upper else -300) * (abs(inside) or 1)
    return end if end in ends else end + (inside - end) / 500


def _chosen(low: fmpq | None, high: fmpq | None, ends: list[fmpq], rng: random.Random, edgy: float) -> fmpq:
    extreme = rng.random() < edgy
    if ends and (low == high or (extreme and rng.random() < 0.65)):
        return rng.choice(ends)
    if low is not None and high is not None:
        share = rng.choice(_NEAR if extreme else _SHARES)
        near_high = extreme and high not in ends and rng.random() < 0.5
        return high - share * (high - low) if near_high else low + share * (high - low)
    distance = rng.choice(_FAR if extreme and rng.random() < 0.6 else _SCALES)
    if low is None:
        return distance * rng.choice((1, -1)) if high is None else high - distance * (abs(high) or 1)
    return low + distance * (abs(low) or 1)
