"""Deciding a comparison at all values of its variables.

Between the knots of the instance each vector is affine in the variables, and so each number is a quadratic.
A few values inside such a cell give that quadratic, whose sign is then a question about one matrix.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import batched, combinations, pairwise, product
from typing import NamedTuple

from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.algebra import Matrix, Vector, congruent, is_copositive, is_semidefinite
from stepcert_proofs.kernel.lemma.fields import Affine, Piecewise, in_order
from stepcert_proofs.kernel.lemma.running import Outcome, Run
from stepcert_proofs.kernel.lemma.sets import Box, ConvexSet
from stepcert_proofs.language.exact import Number, sign
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.lemma.scope import Scope

_POINT_OF = {"value": 1, "gradient": 1, "map": 1, "project": 1, "prox": 2, "resolvent": 2}
_UNDECIDABLE = "a statement about all points cannot be decided on such an instance"
_ZERO, _ONE = Fraction(0), Fraction(1)


class _Range(NamedTuple):
    """The points centre + s·step, for s between the ends. With one end s has no upper bound."""

    centre: Number
    step: Number
    ends: tuple[int, ...]


def slacks(comparison: Expr, scope: Scope) -> list[Expr]:
    """Numbers that are all at least 0 just if the comparison holds, apart from its being strict."""
    left, right = comparison.args
    if "vector" in map(scope.kind, comparison.args):
        return [-Expr("norm2", left - right)]
    return [right - left, *([left - right] if comparison.op == "==" else [])]


def quadratic_form(function: Callable[[Sequence[int]], Number], size: int) -> Matrix:
    """The symmetric Q with function(s) = (s, 1)ᵀ·Q·(s, 1), for a function that is a quadratic."""

    def at(*ones: int, unit: int = 1) -> Number:
        return function([unit * (n in ones) for n in range(size)])

    middle, ahead, behind = at(), [at(n) for n in range(size)], [at(n, unit=-1) for n in range(size)]
    form = [[middle] * (size + 1) for _ in range(size + 1)]
    for n in range(size):
        form[n][n] = (ahead[n] + behind[n]) / 2 - middle
        form[n][size] = form[size][n] = (ahead[n] - behind[n]) / 4
    for m, n in combinations(range(size), 2):
        form[m][n] = form[n][m] = (at(m, n) - ahead[m] - ahead[n] + middle) / 2
    return tuple(map(tuple, form))


def _bends(run: Run, part: Expr) -> list[Number]:
    """The points at which a function, an operator or an implicit step changes its formula."""
    if part.op == "project":
        subset = run.instance.sets[part.args[0].name]
        require(isinstance(subset, Box), _UNDECIDABLE)
        return subset.corners  # type: ignore[union-attr]
    found: list[Number] = []
    for field in (*run.instance.samples[part.args[0].name], run.field(part.args[0].name)):
        require(isinstance(field, Affine | Piecewise), _UNDECIDABLE)
        if isinstance(field, Piecewise):
            step = run.scalar(part.args[1]) if part.op in ("prox", "resolvent") else 0
            sides = zip(field.knots, field.limits(), strict=True)
            found += [knot + step * limit for knot, limits in sides for limit in limits]
    return found


def knots_of(run: Run, expressions: Sequence[Expr], variables: Sequence[str]) -> list[Number]:
    """Where the expressions may stop being quadratic in a variable. Only a variable itself may cross one."""
    moving: set[Expr] = set()
    found: list[Number] = []
    for part in run.scope.reached(*expressions):
        inner = [run.scope.steps[part.name]] if part.name in run.scope.steps else part.args
        if part.name in variables or moving.intersection(inner):
            moving.add(part)
            if part.op in _POINT_OF and (bends := _bends(run, part)):
                require(part.args[_POINT_OF[part.op]].name in variables, _UNDECIDABLE)
                found += bends
    return found


def _ranges(knots: Sequence[Number]) -> Iterator[_Range]:
    yield from (_Range(knots[0] - 2, -_ONE, (-2,)), _Range(knots[-1] + 2, _ONE, (-2,)))
    yield from (_Range(knot, _ZERO, (0,)) for knot in knots)
    yield from (_Range((a + b) / 2, (b - a) / 4, (-2, 2)) for a, b in pairwise(knots))


def _generators(cell: Sequence[_Range]) -> list[Vector]:
    """The corners and the rays of a cell, whose cone holds its points (s, 1)."""
    corners = [(*corner, 1) for corner in product(*(side.ends for side in cell))]
    unbounded = [n for n, side in enumerate(cell) if side.ends == (-2,)]
    return corners + [tuple(int(m == n) for m in range(len(cell) + 1)) for n in unbounded]


def _holds_on(cell: Sequence[_Range], slack: Callable[[Vector], Number], strict: bool) -> bool:
    def at(s: Sequence[int]) -> Number:
        return slack(tuple(side.centre + n * side.step for n, side in zip(s, cell, strict=True)))

    *rows, last = quadratic_form(at, len(cell))
    if strict:  # a quadratic that stays above a small share of a positive value is positive
        if sign(last[-1]) <= 0:
            return False
        last = (*last[:-1], last[-1] - last[-1] / 10**12)
    form = (*rows, last)
    if is_semidefinite(form):
        return True
    return bool(cell and cell[0].ends) and is_copositive(congruent(form, _generators(cell)))


def holds_everywhere(
    run: Run, comparison: Expr, variables: Sequence[str] = (), within: ConvexSet | None = None
) -> bool:
    """At each outcome too. It is tried outside the set `within` as well, unless that is an interval."""
    size = run.instance.dimension
    interval = within if isinstance(within, Box) and size == 1 else None
    knots = knots_of(run, [comparison], variables) if variables else []
    knots = in_order(knots + (interval.corners if interval else []))
    require(not knots or (size == 1 and len(variables) <= 2), _UNDECIDABLE)
    ranges = list(_ranges(knots)) if knots else [_Range(_ZERO, _ONE, ())]
    if interval:
        ranges = [side for side in ranges if interval.projected((side.centre,)) == (side.centre,)]

    def slack_of(expr: Expr, outcome: Outcome) -> Callable[[Vector], Number]:
        return lambda u: run.having(dict(zip(variables, batched(u, size, strict=True), strict=True))).number(
            expr, outcome
        )

    return all(
        _holds_on(cell, slack_of(slack, outcome), comparison.op == "<")
        for slack in slacks(comparison, run.scope)
        for _, outcome in run.cases(run.scope.sources(comparison))
        for cell in product(ranges, repeat=size * len(variables))
    )
