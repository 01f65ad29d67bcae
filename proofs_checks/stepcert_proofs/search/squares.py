"""Sums of squares that the search is told of, since it would not find them."""

from contextlib import suppress
from dataclasses import dataclass, replace

from stepcert_proofs.kernel.context import Context, Fact, UnknownSignError
from stepcert_proofs.kernel.polynomials import Ratio
from stepcert_proofs.kernel.reduction import determinant, reduce_claim
from stepcert_proofs.language.expressions import BRANCHING, ZERO, Expr, parts
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.search.cases import Case
from stepcert_proofs.search.elimination import Prove
from stepcert_proofs.search.proved import Proved, product, quotient, square, summed


@dataclass(frozen=True)
class Squares:
    """u² + weight·v²."""

    u: Expr
    weight: Expr
    v: Expr

    def show(self, goal: Fact, case: Case, prove: Prove) -> Proved | None:
        """The goal, if a positive multiple of it is this sum with its denominators cleared."""
        terms = self.u, self.weight, self.v
        foreign = any(part.op == "sqrt" and part not in case.context.ratios.known for part in parts(*terms))
        if foreign or goal.strict or goal.poly.is_constant():
            return None
        with suppress(UnknownSignError):
            (u, under_u), (w, under_w), (v, under_v) = (_ratio(term, case.context) for term in terms)
            first, weight, second = square(u * under_v * under_w), w * under_w, square(v * under_u)
            multiple, rest = divmod(first.poly + weight * second.poly, goal.poly)
            if rest.is_zero() and (positive := prove(Fact(multiple, True), case.region)):
                weighted = prove(Fact(weight, False), case.region)
                return weighted and quotient(summed(first, product(weighted, second)), positive)
        return None


def _ratio(expr: Expr, context: Context) -> Ratio:
    """As in the context, but with no regard for the signs of divisors."""
    if expr.op in (*BRANCHING, "sqrt", "symbol"):
        return context.ratio(expr)
    return context.ratios.combined(expr, [_ratio(arg, context) for arg in expr.args])


def discriminants(statement: Statement) -> list[Squares]:
    """What stands under the roots in the tight rate of two states: the discriminants of symmetric pencils."""
    if len(statement.update) != 2 or not any(part.op == "sqrt" for part in parts(statement.rate)):
        return []
    found = []
    with suppress(ZeroDivisionError):  # such a claim is refused anyway
        reduction = reduce_claim(replace(statement, rate=ZERO))
        (a, b), (_, c) = reduction.metric
        volume = determinant(reduction.metric, (0, 1), (0, 1))
        for (p, q), (_, r) in reduction.blocks:
            u = (2 * b * q - c * p - a * r) / (2 * volume) + p / a
            found.append(Squares(simplified(u), simplified(1 / volume), simplified(q - b * p / a)))
    return found
