"""Where, as the step size grows from 0 at fixed parameters, a claim starts or stops to hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import inf
from typing import Any

from flint import fmpq, fmpq_poly

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.polynomials import Poly, Ratios, key, opaque_ratios
from stepcert_proofs.language.exact import Number, Point, evaluate, holds
from stepcert_proofs.language.expressions import BRANCHING, COMPARISONS, Expr, all_of, names, parts, replaced
from stepcert_proofs.search.univariate import coefficients, degree

_SAME_ROOT = 1e-12


@dataclass(frozen=True)
class Stretch:
    """Steps between two neighbouring roots; `end` is None for the last stretch."""

    start: float
    end: float | None
    inside: Fraction
    valid: bool
    ended_by: list[Poly]


def _branches(expr: Expr) -> Iterator[Expr]:
    """The expression with each min, max or abs in η taken every way, and the switching points."""
    choice = next((part for part in parts(expr) if part.op in BRANCHING and "eta" in names(part)), None)
    if choice is None:
        yield expr
        return
    options = (choice.args[0], -choice.args[0]) if choice.op == "abs" else choice.args
    yield options[0] - options[1]
    for option in options:
        yield from _branches(replaced(expr, {choice: option}))


def _rational(value: Number) -> fmpq:
    return fmpq(*Fraction(value if isinstance(value, Fraction) else str(value.evalf(60))).as_integer_ratio())


def short_decimal_between(low: float, high: float) -> Fraction:
    """Clear of both ends, which are rounded: the float 0.1 lies above the root 1/10."""
    middle, margin = Fraction(low + high) / 2, _SAME_ROOT / 4
    rounded = (round(middle, digits) for digits in range(400))
    return next((near for near in rounded if low * (1 + margin) < near < high * (1 - margin)), middle)


class Thresholds:
    """The irreducible polynomials in η at whose roots the conditions can change from true to false."""

    def __init__(self, conditions: Sequence[Expr], deadline: Deadline) -> None:
        self.condition = all_of(conditions)
        differences = []
        for comparison in (part for part in parts(self.condition) if part.op in COMPARISONS):
            for branch in _branches(comparison.args[1] - comparison.args[0]):
                deadline.remaining()
                differences.append(branch)
        self.ratios: Ratios = opaque_ratios(Expr("symbol", name="eta"), *differences)
        self.moving = {
            x: atom for x, atom in enumerate(self.ratios.meanings.values()) if x and "eta" in names(atom)
        }
        polys = [self._without_roots(poly) for d in differences for poly in self.ratios.ratio(d)]
        self.factors = list(
            {key(f): f for poly in polys for f, _ in poly.factor()[1] if degree(f, 0)}.values()
        )

    def _without_roots(self, poly: Poly) -> Poly:
        """A multiple that is free of the square roots which depend on η."""
        for x, root in reversed(self.moving.items()):
            if degree(poly, x):
                numerator, denominator = self.ratios.ratio(root.args[0])
                poly = poly.resultant(self.ratios.ring.gen(x) ** 2 * denominator - numerator, x)
        return poly

    def stretches(self, parameters: Point) -> list[Stretch]:
        """Floats only order the roots here; whatever is concluded from them is then proved."""
        meanings = enumerate(self.ratios.meanings.values())
        values = [
            fmpq(0) if x == 0 or x in self.moving else _rational(evaluate(m, parameters)) for x, m in meanings
        ]
        roots: dict[float, list[Poly]] = {}
        for factor in self.factors:
            in_eta = fmpq_poly([c(*values) for c in coefficients(factor, 0)])
            found_roots: list[Any] = in_eta.complex_roots() if in_eta.degree() > 0 else []
            for root, _ in found_roots:
                if root.imag == 0 and (place := float(root.real)) > 0:
                    place = next((r for r in roots if abs(r - place) <= _SAME_ROOT * place), place)
                    roots.setdefault(place, []).append(factor)
        found = []
        for start, end in pairwise([0.0, *sorted(roots), None]):
            assert start is not None
            inside = short_decimal_between(start, min(end or inf, 1.2 * start or 2))
            valid = holds(self.condition, {**parameters, "eta": inside})
            found.append(Stretch(start, end, inside, valid, roots[end] if end else []))
        return found
