"""What is known in one case of an argument, and what the claim's expressions come to there.

A square root is a variable w with w ≥ 0 and w² ≥ its radicand, and w² ≤ it once that is known to be ≥ 0.
No division is carried out before its divisor is known not to be zero.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from stepcert_proofs.kernel.polynomials import Poly, Ratio, Ratios, added, key
from stepcert_proofs.language.expressions import ZERO, Expr, all_of, parts
from stepcert_theory.errors import InputError

MAX_ALTERNATIVES = 256
FALSE = Expr("<", ZERO, ZERO)  # as a goal, it asks for a contradiction


class Fact(NamedTuple):
    """poly > 0 if strict, else poly ≥ 0."""

    poly: Poly
    strict: bool

    @property
    def negated(self) -> Fact:
        return Fact(-self.poly, not self.strict)

    @property
    def is_false(self) -> bool:
        return self.strict if self.poly.is_zero() else self.poly.is_constant() and self.poly.coeffs()[0] < 0


class UnknownSignError(Exception):
    """To go on, `wanted` or its mirror image must be known."""

    def __init__(self, wanted: Fact) -> None:
        self.wanted = wanted


def with_fact(facts: Mapping[str, Fact], fact: Fact) -> dict[str, Fact]:
    old = facts.get(name := key(fact.poly))
    return {**facts, name: old if old and old.strict else fact}


def alternatives(condition: Expr) -> list[list[Expr]]:
    """The condition as an `or` of `and`s of < and <=."""
    if condition.op in ("and", "or"):
        options = [alternatives(arg) for arg in condition.args]
        if (prod if condition.op == "and" else sum)(map(len, options)) > MAX_ALTERNATIVES:
            raise InputError(f"`or` makes more than {MAX_ALTERNATIVES} alternatives; split the claim")
        if condition.op == "or":
            return [alternative for option in options for alternative in option]
        return [[atom for chosen in choice for atom in chosen] for choice in product(*options)]
    op, (left, right) = condition.op, condition.args
    if op == "==":
        return alternatives(all_of([Expr("<=", left, right), Expr("<=", right, left)]))
    if right.op == "min":
        return alternatives(all_of(Expr(op, left, arg) for arg in right.args))
    if left.op == "max":
        return alternatives(all_of(Expr(op, arg, right) for arg in left.args))
    return [[condition]]


@dataclass(frozen=True)
class Implication:
    """For all real values of the variables, the hypotheses imply each goal (a comparison by < or <=)."""

    variables: Sequence[str]
    hypotheses: Expr
    goals: Sequence[Expr]

    def ratios(self) -> Ratios:
        return Ratios(
            self.variables, (part for part in parts(self.hypotheses, *self.goals) if part.op == "sqrt")
        )

    def contexts(self) -> list[Context]:
        """Where the arguments start, one for each alternative of the hypotheses."""
        ratios = self.ratios()
        roots = [meaning for meaning in ratios.meanings.values() if meaning.op == "sqrt"]
        bounds = [c for root in roots for c in (Expr("<=", ZERO, root), Expr("<=", root.args[0], root**2))]
        return [
            Context(ratios, ratios.known, {}, [*comparisons, *bounds, *roots])
            for comparisons in alternatives(self.hypotheses)
        ]


class Context:
    def __init__(
        self, ratios: Ratios, values: Mapping[Expr, Ratio], facts: dict[str, Fact], pending: Sequence[Expr]
    ) -> None:
        self.ratios, self.facts = ratios, facts
        self.pending = list(pending)  # hypotheses and square roots that still wait for a sign
        self._values = dict(values)
        waiting = None
        while waiting != self.pending:
            waiting = list(self.pending)
            for hypothesis in waiting:
                with suppress(UnknownSignError):
                    self.facts = with_fact(self.facts, self.fact(hypothesis))
                    self.pending.remove(hypothesis)

    def assuming(self, fact: Fact) -> Context:
        # More facts never change the value of a root, nor of an expression without min, max or abs.
        settled = {e: value for e, value in self._values.items() if e.op == "sqrt" or not e.branches}
        return Context(self.ratios, settled, with_fact(self.facts, fact), self.pending)

    def fact(self, comparison: Expr) -> Fact:
        """The polynomial inequality that a comparison comes to here, or that bounds a root from above."""
        if comparison.op == "sqrt":
            radicand = comparison.args[0]
            nonnegative = self._sign_of(self.ratio(radicand)) > 0
            return self.fact(
                Expr("<=", comparison**2 if nonnegative else ZERO, radicand if nonnegative else ZERO)
            )
        numerator, denominator = self.ratio(comparison.args[1] - comparison.args[0])
        return Fact(numerator * self.sign(denominator, strict=True), comparison.op == "<")

    def ratio(self, expr: Expr) -> Ratio:
        if expr not in self._values:
            self._values[expr] = self._combined(expr, [self.ratio(arg) for arg in expr.args])
        return self._values[expr]

    def _combined(self, expr: Expr, args: list[Ratio]) -> Ratio:
        if expr.op == "abs":
            return args[0][0] * self._sign_of(args[0]), args[0][1]
        if expr.op in ("min", "max"):
            ascending = self._sign_of(added(args[1], (-args[0][0], args[0][1]))) > 0
            return args[0] if ascending == (expr.op == "min") else args[1]
        if expr.op == "/":
            self.sign(args[1][0], strict=True)
        return self.ratios.combined(expr, args)

    def _sign_of(self, ratio: Ratio) -> int:
        return self.sign(ratio[0], strict=False) * self.sign(ratio[1], strict=True)

    def sign(self, poly: Poly, strict: bool) -> int:
        """The s in {1, −1} for which s·poly ≥ 0, or > 0, follows from the known signs of its factors."""
        if strict and poly.is_zero():
            raise UnknownSignError(Fact(poly, strict))
        scale, factors = poly.factor()
        signs = [self._known_sign(Fact(f, strict)) ** int(e) for f, e in factors if strict or e % 2]
        return prod(signs, start=-1 if scale < 0 else 1)

    def _known_sign(self, wanted: Fact) -> int:
        for sign in (1, -1):
            fact = self.facts.get(key(wanted.poly * sign))
            if fact and fact.strict >= wanted.strict:
                return sign
        raise UnknownSignError(wanted)
