"""The largest step size that gives a rate, in closed form.

Sample parameters show which polynomials end the valid steps. The least of their roots is the candidate.
Two certificates settle it: the claim holds up to it, and its conditions fail everywhere past it. A point
at which either is false joins the samples.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.context import Implication, alternatives
from stepcert_proofs.kernel.polynomials import Poly, key
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.kernel.replay import Counterexample
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, describe
from stepcert_proofs.language.expressions import ZERO, Expr, all_of, conjuncts, names, replaced
from stepcert_proofs.language.statement import ETA, parse_claim
from stepcert_proofs.notation.printing import text, to_sympy
from stepcert_proofs.search.bounds import BoundWriter, StepBound
from stepcert_proofs.search.decide import UndecidedError, decide, find_point, sampled_points
from stepcert_proofs.search.refutation import counterexample_at
from stepcert_proofs.search.thresholds import Thresholds, in_words
from stepcert_proofs.search.validation import hazards, validate, witness
from stepcert_proofs.search.verify import NO_DECISION, require_bound
from stepcert_proofs.verdicts import Verdict

_FIRST_SAMPLES = 6
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class SharpestStep:
    label: str
    verdict: Verdict  # proved only if the bound is both valid and the largest
    steps: StepBound | None = None
    certificate: Certificate | None = field(default=None, repr=False)  # that the claim holds for these steps
    beyond: Counterexample | None = None
    note: str | None = None
    checked_by: tuple[str, ...] = ()

    @cached_property
    def bound(self) -> Any:
        """A SymPy expression, infinity if every step is valid, or None if there is no such bound."""
        from sympy import oo

        return self.steps and (to_sympy(self.steps.limit) if self.steps.limit else oo)

    @property
    def strict(self) -> bool | None:
        return self.steps.strict if self.steps else None

    def __str__(self) -> str:
        if not self.steps:
            return f"{self.label}: {self.verdict}\n  {self.note}"
        lines = [f"{self.label}: {self.steps.text}", "  A certificate proves the claim for these steps."]
        if self.beyond:
            lines += [
                "  A second shows that an instance breaks each longer step that is allowed, as here:",
                *(f"    {line}" for line in self.beyond.lines()),
            ]
        return "\n".join([*lines, *([f"  Note: {self.note}."] if self.note else [])])

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "bound": self.steps and (text(self.steps.limit) if self.steps.limit else "oo"),
            "strict": self.strict,
            "checked_by": list(self.checked_by),
            "beyond": self.beyond and self.beyond.to_json(),
            "note": self.note,
        }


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
        self.beyond: Counterexample | None = None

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

    def settle(self) -> SharpestStep:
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

    def refine(self, strict: bool) -> SharpestStep:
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
        return Certificate(claim, start, decision.arguments)

    def point_past(self, steps: StepBound, domain: Expr) -> Point | None:
        """Parameters at which a step past the bound is valid, or None by a certificate."""
        goals = alternatives(steps.condition)[0]
        implication = Implication(self.statement.variables, all_of([domain, self.valid]), goals)
        return decide(implication, self.deadline, self.statement.whole).point if goals else None

    def largest(self, steps: StepBound, certificate: Certificate) -> SharpestStep:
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
        return SharpestStep(
            self.claim.label, Verdict.PROVED, steps, certificate, self.beyond, note, ("certificate",)
        )


def sharpest_step(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> SharpestStep:
    require_bound(claim)
    deadline = Deadline(time_limit)
    try:
        with deadline.watching():
            return _Finder(replace(claim, when=None), deadline).settle()
    except NO_DECISION as error:
        return SharpestStep(claim.label, Verdict.UNDECIDED, note=str(error))
