"""The largest step size that gives a rate, in closed form.

Sample parameters show which polynomials end the valid steps. The least of their roots is the candidate.
Two certificates settle it: the claim holds up to it, and its conditions fail everywhere past it. A point
at which either is false joins the samples.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.context import Implication, alternatives
from stepcert_proofs.kernel.polynomials import Poly, key
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.kernel.replay import Replay
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, describe
from stepcert_proofs.language.expressions import ZERO, Expr, all_of, conjuncts, names, replaced
from stepcert_proofs.language.statement import ETA, parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.bounds import BoundWriter, StepBound
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, decide, find_point, sampled_points
from stepcert_proofs.search.refutation import counterexample_at
from stepcert_proofs.search.thresholds import Thresholds, in_words
from stepcert_proofs.search.validation import hazards, prove_claim_defined, validate, witness
from stepcert_proofs.search.verify import require_bound

_FIRST_SAMPLES = 6
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class FoundStep:
    steps: StepBound
    certificate: Certificate
    beyond: Replay | None
    note: str | None


def _fixes_a_parameter(condition: Expr) -> bool:
    return condition.op == "==" and condition.args[0].op == "symbol" and not names(condition.args[1])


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
        fixed = {c.args[0]: c.args[1] for c in self.domain.args if _fixes_a_parameter(c)}
        self.thresholds = Thresholds(replaced(self.valid, fixed).args, deadline)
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
            raise UndecidedError(
                f"the valid steps are no interval from 0: at {describe(parameters)}, {in_words(stretches)}; "
                "ask for another rate, or exclude such parameters with given"
            )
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

    def settle(self) -> FoundStep:
        statement = self.statement
        samples = islice(sampled_points(statement.variables, self.interior, statement.whole), _FIRST_SAMPLES)
        for sample in sorted(samples, key=lambda point: len(describe(point))) or [self.first]:
            self.learn(sample)
        if not self.limits:
            return self.refine(strict=statement.contracts)
        # A side condition on η may end the steps first, and may leave its end point in or out.
        with suppress(UndecidedError):
            return self.refine(strict=True)
        return self.refine(strict=False)

    def refine(self, strict: bool) -> FoundStep:
        for _ in range(_MOST_CANDIDATES):
            steps = self.writer.bound(self.ends.values(), strict)
            outcome = self.gap(steps) or self.suffices(steps)
            if isinstance(outcome, Certificate):
                return self.largest(steps, outcome)
            if not self.learn(point := outcome):
                break
        raise UndecidedError(
            f"no single closed form fits all parameters: {steps.text} does not at {describe(point)}; "
            "narrow them with given"
        )

    def gap(self, steps: StepBound) -> Point | None:
        """Parameters at which the bound is undefined or admits no step."""
        faults = [*hazards(steps.condition), *(Expr("<=", part, ZERO) for part in steps.positive)]
        variables = self.statement.variables
        points = (find_point(variables, all_of([self.domain, fault]), self.deadline) for fault in faults)
        return next(filter(None, points), None)

    def suffices(self, steps: StepBound) -> Certificate | Point:
        claim = replace(self.claim, when=text(steps.condition) or None)
        bounded = parse_claim(claim)
        decision = decide(implication_of(bounded), self.deadline, bounded.whole, bounded.hints)
        if decision.point is not None:
            return decision.point
        assert decision.arguments is not None
        start = witness(bounded.variables, bounded.hypotheses, self.deadline, bounded.whole)
        return Certificate(claim, start, decision.arguments, prove_claim_defined(bounded, self.deadline))

    def point_past(self, steps: StepBound, domain: Expr) -> Point | None:
        """Parameters at which a step past the bound is valid, or None by a certificate."""
        goals = alternatives(steps.condition)[0]
        implication = Implication(self.statement.variables, all_of([domain, self.valid]), goals)
        return decide(implication, self.deadline, self.statement.whole).point if goals else None

    def largest(self, steps: StepBound, certificate: Certificate) -> FoundStep:
        notes = ["where the denominator is 0, every step is valid"] if steps.may_be_infinite else []
        try:
            if edge := self.point_past(steps, self.domain):
                if point := self.point_past(steps, self.interior):
                    self.learn(point)
                    raise UndecidedError(
                        f"a longer step is valid too at {describe(point)}; narrow the parameters with given"
                    )
                where = " or ".join(text(Expr("==", *part.args)) for part in self.edges)
                notes.append(f"some longer steps are valid, but only where {where}, as at {describe(edge)}")
        except NO_DECISION as error:
            raise UndecidedError(
                f"{steps.text} is proved to suffice, but not to be the limit: {error}"
            ) from None
        note = "; ".join(notes) or None
        return FoundStep(steps, certificate, self.beyond, note)


def find_sharpest(claim: Claim, deadline: Deadline) -> FoundStep:
    require_bound(claim)
    with deadline.watching():
        return _Finder(replace(claim, when=None), deadline).settle()
