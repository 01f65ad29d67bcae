"""The closed form for the least positive root in η of some polynomials."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.polynomials import Poly, Ratios
from stepcert_proofs.language.exact import Point, evaluate, sign
from stepcert_proofs.language.expressions import ZERO, Expr, all_of
from stepcert_proofs.language.statement import ETA
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import collected, shortest, simplified
from stepcert_proofs.search.decide import UndecidedError, find_point, follows_directly
from stepcert_proofs.search.univariate import coefficients


@dataclass(frozen=True)
class Candidate:
    condition: Expr  # says that η is within the limit, and is defined even where the limit is infinite
    positive: tuple[Expr, ...] = ()  # what must be > 0 for the bound to admit any step
    finite: bool = True

    @property
    def text(self) -> str:
        return text(self.condition) or "every eta > 0"


def _fold(op: str, values: Iterable[Expr]) -> Expr:
    return reduce(lambda a, b: Expr(op, a, b), values)


@dataclass(frozen=True)
class BoundWriter:
    """Its choices only shape a guess, which is proved afterwards."""

    ratios: Ratios
    domain: Expr
    inside: Point  # of the domain
    deadline: Deadline

    def bound(self, ends: Iterable[Poly], strict: bool) -> Candidate:
        op = "<" if strict else "<="
        if not (roots := [self._first_root(end) for end in ends]):
            return Candidate(all_of([]))
        if all(self._always_positive(bottom) for _, bottom in roots):
            limit = _fold("min", self._least([simplified(top / bottom) for top, bottom in roots]))
            return Candidate(Expr(op, ETA, limit), (limit,))
        # A root that runs off to infinity and comes back negative sets no limit there.
        tops = tuple(top for top, _ in roots)
        condition = all_of(Expr(op, ETA * bottom, top) for top, bottom in roots)
        return Candidate(
            condition, tops, self._always_positive(_fold("max", (bottom for _, bottom in roots)))
        )

    def _follows(self, smaller: Expr, larger: Expr) -> bool:
        goals = [Expr("<=", smaller, larger)]
        return follows_directly(Implication(list(self.inside), self.domain, goals), self.deadline)

    def _always_positive(self, expr: Expr) -> bool:
        failing = all_of([self.domain, Expr("<=", expr, ZERO)])
        return find_point(list(self.inside), failing, self.deadline) is None

    def _least(self, values: list[Expr]) -> list[Expr]:
        for value in list(values):
            if any(other is not value and self._follows(other, value) for other in values):
                values.remove(value)
        return values

    def _first_root(self, end: Poly) -> tuple[Expr, Expr]:
        """As a numerator and a denominator."""
        written, terms = partial(shortest, self.ratios), coefficients(end, 0)
        if len(terms) > 3:
            equation = text(Expr("==", collected(self.ratios, end, self.ratios.one), ZERO))
            raise UndecidedError(
                f"no closed form in square roots was found: the limit seems to be a root in eta of {equation}"
            )
        turn = sign(evaluate(written(terms[0]), self.inside)) or 1
        c, b, *a = (term * turn for term in terms)
        if not a:
            return written(c), written(-b)
        return written(2 * c), Expr("sqrt", written(b * b - 4 * a[0] * c)) + written(-b)
