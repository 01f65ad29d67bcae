"""The slice of a claim's parameters that a plot shows: two axes, and a value for each of the others."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, log10

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.grids import Axis
from stepcert_proofs.language.claim import from_sympy
from stepcert_proofs.language.exact import Point, evaluate, tidy
from stepcert_proofs.language.expressions import Expr, all_of, conjuncts, names, number, replaced, symbol
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.language.suggestions import for_choice
from stepcert_proofs.language.tokens import NAME, spelt_out
from stepcert_proofs.search.decide import NO_DECISION, find_point
from stepcert_theory.errors import InputError

MAX_CELLS = 200

type Span = tuple[Fraction, Fraction]
type Axes = Sequence[str] | Mapping[str, Sequence[object] | None]

_USUAL = tuple(map(Fraction, ("1", "1/2", "2", "1/10", "10", "0")))
_RUNGS = (Fraction(0), *(k * Fraction(10) ** power for power in range(-4, 6) for k in (1, 2, 5)))
_STEPS = tuple(Fraction(k, 4) * Fraction(2) ** power for power in range(-20, 12) for k in (4, 5, 6, 7))
_LARGEST = 10**12


@dataclass(frozen=True)
class Plane:
    statement: Lemma | Statement  # with no `when`
    spans: dict[str, Span | None]  # the horizontal axis first
    others: dict[str, Expr]  # in the two axes alone
    cells: int

    @property
    def step(self) -> str:
        return self.statement.variables[0]

    def point(self, values: Point) -> Point | None:
        """All parameters, from those of the axes. None outside the hypotheses."""
        with suppress(ArithmeticError):
            known = {**values, **{name: tidy(evaluate(rule, values)) for name, rule in self.others.items()}}
            if self.statement.admits(point := {name: known[name] for name in self.statement.variables}):
                return point
        return None

    def axes(self, is_wanted: Callable[[Point], bool]) -> tuple[Axis, Axis]:
        """A step with no range reaches somewhat past the wanted points."""
        found = {n: self._axis(n, span or self._allowed(n)) for n, span in self.spans.items()}
        first, second = self.spans
        if self.step in self.spans and not self.spans[self.step]:
            low, high = self._allowed(self.step, open_end=Fraction(_LARGEST))
            reach = self._reach(found[second if first == self.step else first], is_wanted)
            if reach and reach > low:
                found[self.step] = self._axis(self.step, (low, min(high, reach)))
        return found[first], found[second]

    def _axis(self, name: str, span: Span) -> Axis:
        low, high = span
        if symbol(name) not in self.statement.whole:
            width = (high - low) / self.cells
            return Axis(name, tuple(low + width * n + width / 2 for n in range(self.cells)))
        whole = range(ceil(low), floor(high) + 1, ceil((high - low + 1) / self.cells))
        if not whole[1:]:
            raise InputError(f"{name} is a whole number; give it a range that holds at least two")
        return Axis(name, tuple(map(Fraction, whole)))

    def _allowed(self, name: str, open_end: Fraction | None = None) -> Span:
        """Round ends around the values from 0 up that the hypotheses allow."""
        (other,) = set(self.spans) - {name}
        beside = self._axis(other, span).values if (span := self.spans[other]) else _RUNGS
        is_whole = symbol(name) in self.statement.whole
        pieces = [
            (low, high)
            for low, high in pairwise(_RUNGS)
            if any(self.point({name: low if is_whole else (low + high) / 2, other: v}) for v in beside)
        ]
        if not pieces:
            raise InputError(
                f"no range of {name} was found that meets the hypotheses; give the axes ranges, as in "
                f"{name}=0:1, or change the values of the other parameters"
            )
        low, high = pieces[0][0], pieces[-1][1]
        return low, high if high < _RUNGS[-2] else open_end or max(10 * low, Fraction(2 + 18 * is_whole))

    def _reach(self, other: Axis, is_wanted: Callable[[Point], bool]) -> Fraction | None:
        ends = []
        for value in other.values[len(other.values) // 5 :: ceil(len(other.values) / 5)]:
            points = list(filter(None, (self.point({other.name: value, self.step: s}) for s in _STEPS)))
            # Tiny steps gain too little to show in a numerical test, so the search starts where one does.
            start = next((n for n in range(0, len(points), 8) if is_wanted(points[n])), len(points))
            if (end := bisect_left(points, True, start, key=lambda p: not is_wanted(p))) < len(points):
                ends.append(points[end][self.step])
        if not ends:
            return None
        reach = min(max(ends), 2 * sorted(ends)[len(ends) // 2]) * Fraction(5, 4)
        unit = Fraction(10) ** floor(log10(reach)) / 2
        return Fraction(ceil(reach / unit) * unit)


def _parameter(written: str, variables: Sequence[str]) -> str:
    name = spelt_out(written) if NAME.fullmatch(written) else written
    if name not in variables:
        raise InputError(f"the claim has no parameter {written!r}; {for_choice(name, list(variables))}")
    return name


def _span(name: str, ends: Sequence[object] | None) -> Span | None:
    if ends is None:
        return None
    if isinstance(ends, list | tuple) and len(ends) == 2:
        with suppress(ArithmeticError):
            low, high = (evaluate(parse_value(from_sympy(e), [], f"the range of {name}"), {}) for e in ends)
            if (
                isinstance(low + high, Fraction)
                and -_LARGEST <= low < low + Fraction(1, _LARGEST) <= high <= _LARGEST
            ):
                return low, high
    raise InputError(
        f"the range of {name} must be two rational numbers of size up to 1e12, the smaller first, "
        f"as in {name}=0:1"
    )


def _with_rule(rules: dict[str, Expr], name: str, rule: Expr) -> dict[str, Expr] | None:
    """No rule uses a parameter that has one. None if this one would use itself."""
    rule = replaced(rule, {symbol(known): value for known, value in rules.items()})
    if name in rules or name in names(rule):
        return None
    return {known: replaced(value, {symbol(name): rule}) for known, value in rules.items()} | {name: rule}


def _equations(statement: Lemma | Statement) -> Iterator[tuple[str, Expr]]:
    for part in conjuncts(statement.given):
        for left, right in (part.args, part.args[::-1]) if part.op == "==" else ():
            if left.op == "symbol":
                yield left.name, right


def _usual_value(statement: Lemma | Statement, rules: dict[str, Expr], name: str, deadline: Deadline) -> Expr:
    """Off the boundary if possible, since a claim is often degenerate on it."""
    fixed = [Expr("==", symbol(known), rule) for known, rule in rules.items()]
    closed = conjuncts(statement.hypotheses)
    inner = [Expr("<", *part.args) if part.op == "<=" and name in names(part) else part for part in closed]
    for conditions in (inner, closed):
        for value in (Fraction(1, 10), *_USUAL) if name == "m" else _USUAL:
            pinned = all_of([*conditions, *fixed, Expr("==", symbol(name), number(value))])
            with suppress(*NO_DECISION):
                if find_point(statement.variables, pinned, deadline, statement.whole) is not None:
                    return number(value)
    raise InputError(f"no usual value of {name} meets the hypotheses; give it one, as in {name}=1")


def plane_of(
    statement: Lemma | Statement, axes: Axes | None, at: Mapping[str, object], cells: int, deadline: Deadline
) -> Plane:
    variables, step = statement.variables, statement.variables[0]
    if not (isinstance(cells, int) and 2 <= cells <= MAX_CELLS):
        raise InputError(f"a plot has from 2 to {MAX_CELLS} cells along each axis, not {cells}")
    asked = (
        axes if isinstance(axes, Mapping) else dict.fromkeys([axes] if isinstance(axes, str) else axes or ())
    )
    spans = {_parameter(name, variables): _span(name, ends) for name, ends in asked.items()}
    if axes and len(spans) != 2:
        raise InputError(f"a plot has two different axes; choose them from {', '.join(variables)}")
    rules: dict[str, Expr] = {}
    for written, value in at.items():
        name = _parameter(written, variables)
        rule = parse_value(from_sympy(value), variables, f"the value of {name}")
        if name in spans or not (more := _with_rule(rules, name, rule)):
            raise InputError(f"{name} is an axis, or its value depends on itself; leave that value out")
        rules = more
    for name, rule in _equations(statement):
        rules = (name not in spans and _with_rule(rules, name, rule)) or rules
    free = sorted((n for n in variables if n not in rules), key=lambda n: (n != step, n != "m", n == "L"))
    if not (spans or free[1:]):
        raise InputError(
            f"a plot needs two free parameters, but this claim has {f'only {free[0]}' if free else 'none'}; "
            "fix fewer, or put a parameter in place of a number"
        )
    spans = spans or dict.fromkeys(free[1::-1])
    for name in sorted((n for n in free if n not in spans), key=lambda n: n != "L"):
        rules = _with_rule(rules, name, _usual_value(statement, rules, name, deadline)) or rules
    return Plane(statement, spans, {name: rules[name] for name in variables if name in rules}, cells)
