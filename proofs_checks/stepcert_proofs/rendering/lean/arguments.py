"""The arguments of a certificate, as data for `Checker.lean`.

The exact checker works out by itself how to clear each denominator, and which side each min, max and abs
takes. Lean's checker is told, with a proof each time. So this module retraces the exact checker's path.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.checker import InvalidCertificateError, conclusion
from stepcert_proofs.kernel.context import (
    Context,
    Fact,
    Implication,
    UnknownSignError,
    alternatives,
    with_fact,
)
from stepcert_proofs.kernel.polynomials import Poly, Ratio, content
from stepcert_proofs.language.expressions import BRANCHING, ONE, ZERO, Expr
from stepcert_proofs.rendering.lean.signs import (
    Facts,
    Shown,
    common_scale,
    constant,
    level,
    multiplied,
    polynomial,
)
from stepcert_proofs.rendering.lean.syntax import binary, conjoined, data, listed, mathematics


def root_bounds(root: Expr) -> list[Expr]:
    """What `IsSqrt.bounds` says of a square root."""
    radicand, square = root.args[0], root**2
    above, below = (
        Expr("+", a, Expr("neg", b)) for a, b in ((square, radicand), (Expr("max", ZERO, radicand), square))
    )
    return [Expr("<=", ZERO, side) for side in (root, above, below)]


def _outside_roots(expressions: Iterable[Expr], seen: set[Expr]) -> Iterator[Expr]:
    """The parts, inner ones first. A square root is a variable to the checker, and has none."""
    for expr in expressions:
        if expr not in seen and expr.op != "sqrt":
            seen.add(expr)
            yield from _outside_roots(expr.args, seen)
            yield expr


class Translation:
    """Lean's goals stand at the places `goals` among the implication's, and are made of the `terms`."""

    def __init__(self, implication: Implication, goals: Sequence[int], terms: Sequence[Expr]) -> None:
        self.implication, self.goals, self.terms = implication, goals, terms
        self.ratios = implication.ratios()
        self.variables = {meaning: index for index, meaning in enumerate(self.ratios.meanings.values())}
        self.roots = [meaning for meaning in self.variables if meaning.op == "sqrt"]

    def hypotheses(self, given: Iterable[tuple[str, Expr]]) -> tuple[Expr, str]:
        """From proofs and what they prove: all of it with the bounds on the roots, and its proof."""
        bounds = (
            (f"root.bounds {mathematics.operand(r.args[0])}", Expr("and", *root_bounds(r)))
            for r in self.roots
        )
        proved, conditions = zip(*given, *bounds, strict=True)
        return Expr("and", *conditions), conjoined(proved)

    def __call__(self, arguments: Sequence[proofs.Argument]) -> str:
        cases = (_Case(self, comparisons) for comparisons in alternatives(self.implication.hypotheses))
        return listed(case.argument(argument) for case, argument in zip(cases, arguments, strict=False))


class _Case:
    def __init__(self, whole: Translation, comparisons: Sequence[Expr]) -> None:
        self.whole, self.facts = whole, Facts()
        self.context = Context(whole.ratios, whole.ratios.known, {}, [])
        self.settled: dict[Expr, Ratio] = {}
        self.steps: list[str] = []
        self.given = [*comparisons, *(bound for root in whole.roots for bound in root_bounds(root))]
        # The exact checker takes up the upper bounds of the roots last, and calls each by its root.
        uppers = {len(comparisons) + 3 * i + 2: root for i, root in enumerate(whole.roots)}
        self.pending = {i: given for i, given in enumerate(self.given) if i not in uppers} | uppers

    def _assuming(self, fact: Fact, facts: Facts) -> _Case:
        child = copy(self)
        child.context, child.facts, child.steps = self.context.assuming(fact), facts, []
        child.settled, child.pending = dict(self.settled), dict(self.pending)
        return child

    def argument(self, argument: proofs.Argument) -> str:
        self._take_up_hypotheses()
        try:
            last = self._last(argument)
        except UnknownSignError, InvalidCertificateError:
            last = ".done"  # which leaves the goals open, for Lean to say so
        steps = ",\n    ".join(self.steps)
        return f"(.after [{steps}]\n    {last})" if steps else last

    def _last(self, argument: proofs.Argument) -> str:
        match argument:
            case proofs.Lemma(proof, then):
                shown, fact = self.facts.translated(proof), conclusion(proof, self.context.facts)
                self.steps.append(f".lemma {shown.text}")
                return self._assuming(fact, self.facts.adding(fact, shown.scale)).argument(then)
            case proofs.Split(on, nonnegative, negative):
                text, above, below = self.facts.sides(on)
                first = self._assuming(Fact(on, False), above).argument(nonnegative)
                second = self._assuming(Fact(-on, True), below).argument(negative)
                return f"(.split {text}\n    {first}\n    {second})"
            case proofs.Contradiction(falsehood):
                return f"(.contradiction {self.facts.translated(falsehood).text})"
            case _:
                for term in self.whole.terms:
                    with suppress(UnknownSignError):  # the reduction drops a term that is multiplied by 0
                        self._settle([term])
                pairs = list(zip(argument.proofs, self.whole.implication.goals, strict=False))
                goals = [self._goal(*pairs[place]) for place in self.whole.goals if place < len(pairs)]
                return "".join(f"(.goal {goal}\n    " for goal in goals) + ".done" + ")" * len(goals)

    def _goal(self, proof: proofs.Proof, goal: Expr) -> str:
        bottom = self.facts.sign(self._ratio(goal.args[1] - goal.args[0])[1], strict=True)
        return " ".join(level(self.facts.translated(proof), bottom))

    def _ratio(self, expr: Expr) -> Ratio:
        """With a positive denominator."""
        top, bottom = self.context.ratio(expr)
        sign = self.context.sign(bottom, strict=True)
        return top * sign, bottom * sign

    def _take_up_hypotheses(self) -> None:
        waiting = None
        while waiting != self.pending:
            waiting = dict(self.pending)
            for index, hypothesis in waiting.items():
                with suppress(UnknownSignError):
                    fact = self.context.fact(hypothesis)
                    if not fact.poly.is_zero() or fact.strict:
                        self._use(index, fact)
                    self.context.facts = with_fact(self.context.facts, fact)
                    del self.pending[index]

    def _use(self, index: int, fact: Fact) -> None:
        left, right = self.given[index].args
        self._settle([left, right])
        top, bottom = self._over(fact.poly, [self.facts.sign(self._ratio(right - left)[1], strict=True)])
        self.steps.append(f".use {index} {top.text} {multiplied(bottom).text}")
        self.facts = self.facts.adding(fact, top.scale)

    @staticmethod
    def _over(top: Poly, factors: list[Shown]) -> tuple[Shown, list[Shown]]:
        """The same quotient, with whole coefficients above and below."""
        bottom = multiplied(factors)
        scale = common_scale(bottom, Shown("", 1 / content(top)))
        extra = [] if scale == bottom.scale else [constant(scale / bottom.scale)]
        return polynomial(top, scale), [*extra, *factors]

    def _settle(self, expressions: Iterable[Expr]) -> None:
        """Tell Lean the value here of each reciprocal, min, max and abs, inner ones first."""
        for expr in _outside_roots(expressions, set()):
            if (top := binary(expr)).op == "/":
                self._invert(top.args[1])
            elif expr.op in BRANCHING and self._is_news(expr):
                self._choose(expr)

    def _is_news(self, expr: Expr) -> bool:
        told, self.settled[expr] = self.settled.get(expr), self.context.ratio(expr)
        return told != self.settled[expr]

    def _invert(self, divisor: Expr) -> None:
        if self._is_news(reciprocal := Expr("/", ONE, divisor)):
            numerator, denominator = self._ratio(reciprocal)
            top, factors = self._over(numerator, self.facts.factors(denominator, strict=True))
            proofs_of_factors = listed(factor.text for factor in factors)
            self.steps.append(f".invert {data(divisor, self.whole.variables)} {top.text} {proofs_of_factors}")

    def _choose(self, expr: Expr) -> None:
        first = self.context.ratio(expr) == self.context.ratio(expr.args[0])
        lead = expr.args[0] if expr.op == "abs" else expr.args[0] - expr.args[1]
        top, bottom = self._ratio(lead if first != (expr.op == "min") else -lead)
        sides = level(self.facts.sign(top, strict=False), self.facts.sign(bottom, strict=True))
        self.steps.append(
            f".choose {data(expr, self.whole.variables)} {str(first).lower()} {' '.join(sides)}"
        )
