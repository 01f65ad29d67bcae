"""The largest step size that gives a rate, in closed form.

Sample parameters show which polynomials end the valid steps. The least of their roots is the candidate.
Two certificates settle it: the claim holds up to it, and its conditions fail everywhere past it. A point
at which either is false joins the samples.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.polynomials import Poly, key, opaque_ratios
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.kernel.replay import Replay
from stepcert_proofs.kernel.steps import (
    StepCertificate,
    necessity,
    positivity,
    side_conditions,
    terms_at_any_step,
)
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, describe
from stepcert_proofs.language.expressions import ZERO, Expr, all_of, conjuncts, names, replaced, symbol
from stepcert_proofs.language.statement import ETA, Statement, parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import shortest
from stepcert_proofs.search.bounds import BoundWriter, Candidate
from stepcert_proofs.search.decide import (
    NO_DECISION,
    Decision,
    UndecidedError,
    decide,
    find_point,
    prove,
    sampled_points,
)
from stepcert_proofs.search.no_bound import NoBound, no_bound
from stepcert_proofs.search.refutation import counterexample_at
from stepcert_proofs.search.squares import discriminants
from stepcert_proofs.search.thresholds import Stretch, Thresholds
from stepcert_proofs.search.univariate import coefficients
from stepcert_proofs.search.validation import (
    hazards,
    prove_claim_defined,
    prove_defined,
    require_eta_as_the_step,
    validate,
    witness,
)
from stepcert_proofs.search.verify import require_bound

_FIRST_SAMPLES = 4
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class Largest:
    certificate: StepCertificate
    beyond: Replay | None


@dataclass(frozen=True)
class Sufficient:
    """A bound that is proved to suffice, and why it is not proved to be the largest."""

    certificate: Certificate
    reason: str


class _NoIntervalError(Exception):
    def __init__(self, parameters: Point, stretches: list[Stretch]) -> None:
        self.parameters, self.stretches = parameters, stretches


def _fixed(conditions: Iterable[Expr]) -> dict[Expr, Expr]:
    """The parameters that a linear equation, such as 2*b == 1, sets to a number."""
    found = {}
    for left, right in (c.args for c in conditions if c.op == "==" and len(names(c)) == 1):
        ratios, name = opaque_ratios(left, right), symbol(*names(left, right))
        constant, *rest = coefficients(ratios.ratio(left - right)[0], 0)
        if len(rest) == 1 and not names(value := shortest(ratios, -constant, rest[0])):
            found[name] = value
    return found


class _Finder:
    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self.claim, self.deadline = claim, deadline
        self.statement = statement = parse_claim(claim)
        validate(statement, deadline)
        hypotheses = conjuncts(statement.hypotheses)
        self.limits = [c for c in hypotheses if "eta" in names(c) and c != Expr("<", ZERO, ETA)]
        self.domain = all_of(c for c in hypotheses if c not in self.limits)
        self.edges = self.find_edges()
        self.interior = all_of([self.domain, *(Expr("<", *edge.args) for edge in self.edges)])
        self.first = witness(statement.variables, self.interior, deadline, statement.whole)
        self.valid = all_of([*reduce_claim(statement).block_conditions, *self.limits])
        self.thresholds = Thresholds(replaced(self.valid, _fixed(self.domain.args)).args, deadline)
        self.writer = BoundWriter(self.thresholds.ratios, self.domain, self.first, deadline)
        self.ends: dict[str, Poly] = {}
        self.beyond: Replay | None = None

    def find_edges(self) -> list[Expr]:
        """Weak inequalities, such as m <= L, that can all be strict. B = 1 is no edge, as B is whole."""
        variables, whole = self.statement.variables, self.statement.whole
        edges: list[Expr] = []
        for part in self.domain.args:
            if part.op == "<=" and not set(names(part)) & set(names(*whole)):
                inside = all_of([self.domain, *(Expr("<", *edge.args) for edge in (*edges, part))])
                if any(sampled_points(variables, inside, whole)) or find_point(
                    variables, inside, self.deadline, whole
                ):
                    edges.append(part)
        return edges

    def learn(self, point: Point) -> bool:
        """Note what ends the valid steps at these parameters; say whether that is new."""
        parameters = {name: value for name, value in point.items() if name != "eta"}
        stretches = self.thresholds.stretches(parameters)
        valid = [stretch.valid for stretch in stretches]
        if not valid[0] or valid != sorted(valid, reverse=True):
            raise _NoIntervalError(parameters, stretches)
        if all(valid):
            return False
        failing = stretches[valid.index(False)]
        self.beyond = self.beyond or counterexample_at(self.statement, {"eta": failing.inside, **parameters})
        enders = stretches[valid.index(False) - 1].ended_by
        if any(key(end) in self.ends for end in enders):
            return False
        end = min(enders, key=lambda poly: (poly.degrees()[0], len(poly)))
        self.ends[key(end)] = end
        return True

    def settle(self) -> Largest | Sufficient:
        statement = self.statement
        samples = islice(sampled_points(statement.variables, self.interior, statement.whole), _FIRST_SAMPLES)
        for sample in sorted(samples, key=lambda point: len(describe(point))) or [self.first]:
            self.learn(sample)
        if not self.limits:
            return self.refine(strict=statement.contracts)
        # A side condition on η may end the steps first, and may leave its end point in or out.
        with suppress(UndecidedError):
            if isinstance(found := self.refine(strict=True), Largest):
                return found
        return self.refine(strict=False)

    def refine(self, strict: bool) -> Largest | Sufficient:
        for _ in range(_MOST_CANDIDATES):
            steps = self.writer.bound(self.ends.values(), strict)
            outcome = self.gap(steps) or self.suffices(steps)
            if isinstance(outcome, Certificate):
                return self.largest(steps, outcome)
            if not self.learn(point := outcome):
                break
        raise UndecidedError(
            f"no single closed form was found for all parameters: {steps.text} seems not to fit at "
            f"{describe(point)}; narrow them with given"
        )

    def gap(self, steps: Candidate) -> Point | None:
        """Parameters at which the bound is undefined or admits no step."""
        faults = [*hazards(steps.condition), *(Expr("<=", part, ZERO) for part in steps.positive)]
        variables = self.statement.variables
        points = (find_point(variables, all_of([self.domain, fault]), self.deadline) for fault in faults)
        return next(filter(None, points), None)

    def suffices(self, steps: Candidate) -> Certificate | Point:
        claim = replace(self.claim, when=text(steps.condition) or None)
        bounded = parse_claim(claim)
        decision = decide(implication_of(bounded), self.deadline, bounded.whole, bounded.hints, checked=False)
        if decision.point is not None:
            return decision.point
        assert decision.arguments is not None
        start = witness(bounded.variables, bounded.hypotheses, self.deadline, bounded.whole)
        return Certificate(claim, start, decision.arguments, prove_claim_defined(bounded, self.deadline))

    def largest(self, steps: Candidate, bound: Certificate) -> Largest | Sufficient:
        statement, deadline = parse_claim(bound.claim), self.deadline
        edges: tuple[int, ...] = ()
        try:
            decision = self.necessary(statement, edges)
            if (exception := decision.point) is not None and self.edges:
                edges = tuple(i for i, side in enumerate(side_conditions(statement)) if side in self.edges)
                decision = self.necessary(statement, edges)
            if decision.arguments is None:
                assert decision.point is not None
                self.learn(decision.point)
                raise UndecidedError(
                    f"a longer step seems valid at {describe(decision.point)}; exclude that with given"
                )
            terms = terms_at_any_step(statement)
            defined = prove_defined(
                statement.variables, *terms, deadline, discriminants(statement), checked=False
            )
            signs = positivity(statement, steps.finite)
            positive = prove(signs, deadline, "it may allow no step") if signs.goals else ()
        except NO_DECISION as error:
            return Sufficient(bound, str(error))
        certificate = StepCertificate(
            bound, defined, edges, exception, decision.arguments, steps.finite, positive
        )
        return Largest(certificate, self.beyond)

    def necessary(self, statement: Statement, edges: tuple[int, ...]) -> Decision:
        """Arguments that no step past the bound is valid, or parameters at which one is."""
        implication = necessity(statement, edges)
        if not implication.goals:
            return Decision(())
        return decide(implication, self.deadline, statement.whole, checked=False)


def find_sharpest(claim: Claim, deadline: Deadline) -> Largest | Sufficient | NoBound:
    require_bound(claim)
    free = replace(claim, when=None)
    with deadline.watching():
        try:
            return _Finder(free, deadline).settle()
        except _NoIntervalError as error:
            require_eta_as_the_step(parse_claim(claim))
            return no_bound(free, error.parameters, error.stretches, deadline)
