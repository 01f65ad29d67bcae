"""Turning a solver's model into parameters that a reader can check by hand."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor

from flint import fmpq

from stepcert_proofs.kernel.context import Fact
from stepcert_proofs.language.exact import Number, Point, evaluate, is_whole
from stepcert_proofs.language.expressions import Expr, number
from stepcert_proofs.search.cases import Case
from stepcert_proofs.search.samples import satisfying
from stepcert_proofs.search.search import Search

_SMALL = [Fraction(value) for value in ("1", "2", "1/2", "0", "3", "4", "1/4", "3/2", "-1", "10", "1/10")]
_SECONDS_A_TRY = 0.1
_MOST_BRANCHES = 12


class _Chooser:
    """Fixes one value after another, as long as the facts can still be met."""

    def __init__(self, case: Case, facts: list[Fact], model: Sequence[Number], search: Search) -> None:
        self.case, self.facts, self.search = case, facts, search
        self.meanings = case.context.ratios.meanings
        self.model = list(model)

    @property
    def point(self) -> dict[str, Number]:
        pairs = zip(self.meanings.values(), self.model, strict=True)
        return {meaning.name: value for meaning, value in pairs if meaning.op == "symbol"}

    def require(self, *comparisons: Expr) -> bool:
        facts = [*self.facts, *map(self.case.context.fact, comparisons)]
        model = self.search.ask(facts, self.case.region, _SECONDS_A_TRY).model
        if model:
            self.facts, self.model = facts, list(model)
        return model is not None

    def fix(self, expr: Expr, value: Fraction | int) -> bool:
        return self.require(Expr("<=", expr, number(value)), Expr("<=", number(value), expr))

    def make_whole(self, expr: Expr) -> bool:
        if any(self.fix(expr, small) for small in (1, 2, 3, 4)):
            return True
        for _ in range(_MOST_BRANCHES):
            if None in self.model:
                return False
            below, above = floor(value := evaluate(expr, self.point)), ceil(value)
            if self.fix(expr, int(below)) or self.fix(expr, int(above)):
                return True
            if not self.require(Expr("<=", number(2 * int(above)), expr)):
                return False
        return False

    def simplify(self, index: int, expr: Expr) -> None:
        for value in self._candidates(self.model[index]):
            moved = [*self.model[:index], value, *self.model[index + 1 :]]
            rational = all(isinstance(v, Fraction) for v in moved)
            if rational and satisfying([tuple(fmpq(v.numerator, v.denominator) for v in moved)], self.facts):
                difference = self.case.context.ratio(expr - number(value))[0]
                self.facts, self.model = (
                    [*self.facts, Fact(difference, False), Fact(-difference, False)],
                    moved,
                )
                return
            if self.fix(expr, value):
                return

    def _candidates(self, value: Number | None) -> Iterator[Fraction]:
        yield from _SMALL
        if value is not None:
            near = value if isinstance(value, Fraction) else Fraction(str(value.evalf(40)))
            for digits in (0, 1, 2, 3, 4, 6, 7, 9, 12, 13, 20, 30):
                yield from (Fraction(rounded(near * 10**digits), 10**digits) for rounded in (floor, ceil))
                yield near.limit_denominator(10**digits)
            yield near


def small_point(
    case: Case, failing: Fact, model: Sequence[Number], whole: Sequence[Expr], search: Search
) -> Point | None:
    """Parameters in the case that make `failing` true and each of `whole` a whole number."""
    chooser = _Chooser(case, [*case.region.plain, failing], model, search)
    if case.context.pending:
        return None if None in model else chooser.point
    if not all(chooser.make_whole(expr) for expr in whole):
        return None
    # Roots go first, so that they come out rational; η goes last, since it must hit the narrowest range.
    order = sorted(
        enumerate(chooser.meanings.values()), key=lambda pair: (pair[1].op != "sqrt", pair[1].name == "eta")
    )
    for index, meaning in order:
        chooser.simplify(index, meaning)
    point = chooser.point
    return None if None in point.values() or not all(is_whole(evaluate(e, point)) for e in whole) else point
