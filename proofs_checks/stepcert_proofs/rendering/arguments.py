"""An argument about signs, written out: which conditions and identities give each one."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

from flint import fmpq

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.checker import conclusion
from stepcert_proofs.kernel.context import (
    FALSE,
    Context,
    Fact,
    UnknownSignError,
    with_fact,
)
from stepcert_proofs.kernel.polynomials import Poly, Ratios, content, key
from stepcert_proofs.language.expressions import BRANCHING, ZERO, Expr, parts, replaced, total
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import expanded, simplified
from stepcert_proofs.rendering.factors import Factors, scaled
from stepcert_proofs.rendering.lines import EQUAL, Line, Math, Piece, listed

type Facts = Mapping[str, Fact]
type _Term = tuple[fmpq, list[Expr]]  # a positive number, and factors that are not negative

_ABOVE_ZERO = {False: Math("@ = @ >= 0", r"@ = @ \ge 0"), True: Math("@ = @ > 0", "@ = @ > 0")}


@dataclass
class Branch:
    """One case: what it takes from the hypotheses, and then its identities and its own cases."""

    indent: int
    said: dict[str, Fact]
    taken: list[Fact] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    last: Math | Expr | None = None  # the latest conclusion; an equation gives the same one twice

    def is_new(self, fact: Fact) -> bool:
        old = self.said.get(key(fact.poly))
        return not (fact.poly.is_constant() or (old and old.strict >= fact.strict))

    def say(self, *pieces: Piece) -> None:
        self.lines.append(Line(*pieces, indent=self.indent))

    def conclude(self, formula: Math | Expr) -> None:
        if formula != self.last:
            self.say("So " if self.lines or self.taken else "", formula, ".")
        self.last = formula


@dataclass
class Writer:
    goals: Sequence[Expr]
    factors: Factors
    variables: Ratios
    roots: Mapping[Expr, Expr]  # the letter for each
    restated: Collection[Expr]  # the goals that the reader has not seen in factors
    settled: Collection[Expr]  # those that need no words
    watched: Mapping[Expr, Expr]  # expressions whose value is told in each case, by their names

    @cached_property
    def ratios(self) -> Ratios:
        ratios = copy(self.variables)
        ratios.meanings = {name: self.shortened(meaning) for name, meaning in ratios.meanings.items()}
        return ratios

    def shortened(self, expr: Expr) -> Expr:
        return replaced(expr, self.roots)

    def _value(self, expr: Expr, context: Context) -> Expr:
        return self.factors.written(self.ratios, *context.ratio(expr))

    def told(self, branch: Branch, needed: bool = True) -> Iterator[Line]:
        if branch.taken:
            taken = listed([self._inequality(fact) for fact in branch.taken])
            yield Line("By the conditions on the parameters, ", *taken, ".", indent=branch.indent)
        elif needed and not branch.lines:
            yield Line("Nothing more is needed.", indent=branch.indent)
        yield from branch.lines

    def _inequality(self, fact: Fact) -> Expr:
        return Expr("<" if fact.strict else "<=", ZERO, expanded(self.ratios, fact.poly / content(fact.poly)))

    def _case(self, side: Fact, outer: Branch) -> Branch:
        outer.say("Where ", self._inequality(side), ":")
        return Branch(outer.indent + 1, with_fact(outer.said, side))

    def argument(self, argument: proofs.Argument, context: Context, branch: Branch) -> None:
        match argument:
            case proofs.Lemma(proof, then):
                self._proof(proof, context.facts, branch)
                self.argument(then, context.assuming(conclusion(proof, context.facts)), branch)
            case proofs.Split(on, nonnegative, negative):
                for side, inner in ((Fact(on, False), nonnegative), (Fact(-on, True), negative)):
                    self.argument(inner, context.assuming(side), case := self._case(side, branch))
                    branch.lines += self.told(case)
            case proofs.Contradiction(falsehood):
                self._evaluate(context, branch)
                self._contradiction(falsehood, context.facts, branch)
            case _:
                self._evaluate(context, branch)
                for part in (part for part in parts(*self.goals) if part.op in BRANCHING):
                    self._resolve(part, context, branch)
                for proof, goal in zip(argument.proofs, self.goals, strict=True):
                    if goal == FALSE:
                        self._contradiction(proof, context.facts, branch)
                    if goal == FALSE or goal in self.settled:
                        continue
                    for factor, _ in context.ratio(goal.args[1] - goal.args[0])[1].factor()[1]:
                        divisor = proofs.Known(factor * context.sign(factor, strict=True))
                        self._proof(divisor, context.facts, branch)
                    self._proof(proof, context.facts, branch)
                    if goal in self.restated or (goal.branches and not context.fact(goal).poly.is_zero()):
                        self._restate(goal, context, branch)

    def _evaluate(self, context: Context, branch: Branch) -> None:
        """What the expressions that the reader watches come to, where the case settles that."""
        for name, expr in self.watched.items():
            with suppress(UnknownSignError):
                branch.say("Here ", EQUAL(name, self._value(expr, context)), ".")

    def _resolve(self, part: Expr, context: Context, branch: Branch) -> None:
        """Which of its two values a min, max or abs takes in this case."""
        first, second = (part.args[0], -part.args[0]) if part.op == "abs" else part.args
        if not context.ratio(part - first)[0].is_zero():
            first, second = second, first
        gap = first if part.op == "abs" else second - first if part.op == "min" else first - second
        value = self._value(gap, context)
        part, first, gap = map(self.shortened, (part, first, gap))
        reason = Expr("<=", ZERO, gap) if text(gap) == text(value) else _ABOVE_ZERO[False](gap, value)
        branch.say("Here ", EQUAL(part, first), ", since ", reason, ".")

    def _restate(self, goal: Expr, context: Context, branch: Branch) -> None:
        slack = goal.args[1] - goal.args[0]
        written = self.shortened(slack if goal in self.restated else simplified(slack))
        if (value := self._value(slack, context)) == ZERO:
            branch.conclude(EQUAL(*sorted(map(self.shortened, goal.args), key=text)))
        elif text(written) == text(value):
            branch.conclude(Expr(goal.op, ZERO, value))
        else:
            branch.conclude(_ABOVE_ZERO[goal.op == "<"](written, value))

    def _whole(self, poly: Poly) -> _Term:
        """The polynomial in one piece, so that a reader sees which hypothesis it is."""
        expr = expanded(self.ratios, poly / content(poly))
        return content(poly), [Expr("bracket", expr) if expr.op == "+" else expr]

    def _term(self, proof: proofs.Proof, facts: Facts, branch: Branch) -> _Term:
        """The proof as a product of things ≥ 0. Those that need a reason get it first."""
        shown = conclusion(proof, facts).poly
        match proof:
            case proofs.Sum(terms) if shown.total_degree() > 1:
                return fmpq(1), [total(scaled(*self._term(term, facts, branch)) for term in terms)]
            case proofs.Product(factors):
                scale, counts = fmpq(1), Counter[Expr]()
                for size, inner in (self._term(factor, facts, branch) for factor in factors):
                    scale *= size
                    counts.update(factor for factor in inner if factor.op != "number" or factor == ZERO)
                return scale, [factor**count for factor, count in counts.items()]
            case proofs.Square(base):
                size, (whole,) = self._whole(base if max(base.coeffs(), default=0) > 0 else -base)
                return size**2, [whole if whole.op == "number" else whole**2]
        self._proof(proof, facts, branch)
        return self._whole(shown)

    def _proof(self, proof: proofs.Proof, facts: Facts, branch: Branch) -> None:
        shown = conclusion(proof, facts)
        if not branch.is_new(shown) or isinstance(proof, proofs.Square):
            return
        if isinstance(proof, proofs.Product):
            for factor in proof.factors:
                self._proof(factor, facts, branch)
            return
        self._shown(proof, facts, branch)
        branch.said = with_fact(branch.said, shown)

    def _shown(self, proof: proofs.Proof, facts: Facts, branch: Branch) -> None:
        shown = conclusion(proof, facts)
        match proof:
            case proofs.Known() if shown.is_false:
                branch.say("One of the conditions then reads ", self._inequality(shown), ".")
            case proofs.Known():
                branch.taken += [shown] if branch.is_new(shown) else []
            case proofs.Cases(on, nonnegative, negative):
                branch.say("Two cases show that ", self._inequality(shown), ".")
                for side, inner in ((Fact(on, False), nonnegative), (Fact(-on, True), negative)):
                    self._shown(inner, with_fact(facts, side), case := self._case(side, branch))
                    branch.lines += self.told(case)
            case proofs.Absurd(_, falsehood):
                self._contradiction(falsehood, facts, branch)
            case _:
                self._identity(proof, facts, branch)

    def _identity(self, proof: proofs.Proof, facts: Facts, branch: Branch) -> None:
        shown = conclusion(proof, facts)
        unit = content(shown.poly)
        left = self.factors.written(self.ratios, shown.poly / unit, self.ratios.one)
        if isinstance(proof, proofs.Quotient):
            self._proof(proof.multiplier, facts, branch)
            size, factors = self._term(proof.multiplier, facts, branch)
            left, unit, proof = scaled(fmpq(1), [*factors, left]), unit * size, proof.multiple
        terms = proof.terms if isinstance(proof, proofs.Sum) else (proof,)
        written = [self._term(term, facts, branch) for term in terms]
        right = total(scaled(size / unit, factors) for size, factors in written)
        # A sum such as 1 + 2ηL, each of whose own terms is not negative, is left to the reader.
        own_terms = sorted(str(conclusion(term, facts).poly) for term in terms)
        monomials = sorted(str(self.ratios.ring.from_dict(dict([term]))) for term in shown.poly.terms())
        if own_terms != monomials:
            branch.say(_ABOVE_ZERO[shown.strict](left, right), ".")

    def _contradiction(self, falsehood: proofs.Proof, facts: Facts, branch: Branch) -> None:
        self._shown(falsehood, facts, branch)
        if not isinstance(falsehood, proofs.Absurd):
            branch.say("That cannot be, so this case is empty.")
