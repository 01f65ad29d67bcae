"""The largest step size that gives a rate, in closed form.

Sample parameters show which polynomials end the valid steps. The least of their roots is the candidate.
Two certificates settle it: the claim holds up to it, and its conditions fail everywhere past it. A point
at which either is false joins the samples.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice
from typing import Any

from proofs_checks.certificates.checker import implication_of
from proofs_checks.certificates.context import Implication, alternatives
from proofs_checks.certificates.proofs import Certificate
from proofs_checks.claims.claim import Claim
from proofs_checks.claims.exact import Point, describe, evaluate, sign
from proofs_checks.claims.expressions import ONE, ZERO, Expr, all_of, conjuncts, names
from proofs_checks.claims.polynomials import Poly, key, simplified
from proofs_checks.claims.printing import text, to_sympy
from proofs_checks.claims.reduction import reduce_claim
from proofs_checks.claims.statement import ETA, parse_claim
from proofs_checks.prover.deadline import DEFAULT_TIME_LIMIT, Deadline
from proofs_checks.prover.decide import UndecidedError, decide, find_point, follows_directly, sampled_points
from proofs_checks.prover.instances import Counterexample
from proofs_checks.prover.refutation import counterexample_at
from proofs_checks.prover.thresholds import Thresholds, in_words
from proofs_checks.prover.univariate import coefficients
from proofs_checks.prover.validation import hazards, validate, witness
from proofs_checks.prover.verify import NO_DECISION, require_bound
from proofs_checks.verdicts import Verdict

_FIRST_SAMPLES = 6
_MOST_CANDIDATES = 8


@dataclass(frozen=True)
class SharpestStep:
    label: str
    verdict: Verdict  # proved only if the bound is both valid and the largest
    condition: Expr | None = None  # eta < or <= the bound; an empty `and` if every step is valid
    certificate: Certificate | None = None  # that the claim holds under the condition
    beyond: Counterexample | None = None
    note: str | None = None

    @cached_property
    def bound(self) -> Any:
        """A SymPy expression, infinity if every step is valid, or None if there is no such bound."""
        from sympy import oo

        return self.condition and (to_sympy(self.condition.args[1]) if self.condition.args else oo)

    @property
    def strict(self) -> bool | None:
        return self.condition and self.condition.op != "<="

    @property
    def checked_by(self) -> tuple[str, ...]:
        return ("certificate",) if self.certificate else ()

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "bound": self.condition and (text(self.condition.args[1]) if self.condition.args else "oo"),
            "strict": self.strict,
            "checked_by": list(self.checked_by),
            "beyond": self.beyond and self.beyond.to_json(),
            "note": self.note,
        }


class _Finder:
    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self.claim, self.deadline = claim, deadline
        self.statement = statement = parse_claim(claim)
        self.first = validate(statement, deadline)
        limits = [c for c in conjuncts(statement.given) if "eta" in names(c)]
        self.domain = all_of(c for c in conjuncts(statement.hypotheses) if c not in limits)
        self.interior = all_of(Expr("<", *c.args) if c.op == "<=" else c for c in self.domain.args)
        self.valid = all_of([*reduce_claim(statement).block_conditions, *limits])
        self.thresholds = Thresholds(self.valid.args, deadline)
        self.ends: dict[str, Poly] = {}
        self.beyond: Counterexample | None = None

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

    def follows(self, goal: Expr) -> bool:
        return follows_directly(Implication(self.statement.variables, self.domain, [goal]), self.deadline)

    def first_root(self, end: Poly) -> tuple[Expr, Expr]:
        """The least positive root, as a numerator and a denominator."""
        ratios, terms = self.thresholds.ratios, coefficients(end, 0)
        if len(terms) > 3:
            equation = text(Expr("==", ratios.expanded(end), ZERO))
            raise UndecidedError(
                f"the limit has no closed form in square roots: it is a root in eta of {equation}"
            )
        if len(terms) == 2:
            top, bottom = ratios.shortest(terms[0]), ratios.shortest(-terms[1])
            return (
                (simplified(-top), simplified(-bottom))
                if sign(evaluate(top, self.first)) < 0
                else (top, bottom)
            )
        c, b, a = (term * (sign(evaluate(ratios.expanded(terms[0]), self.first)) or 1) for term in terms)
        return ratios.shortest(2 * c), Expr("sqrt", ratios.shortest(b * b - 4 * a * c)) + ratios.shortest(-b)

    def candidate(self) -> Expr:
        op = "<" if self.statement.contracts else "<="
        roots = [self.first_root(end) for end in self.ends.values()]
        if not roots:
            return all_of([])
        if all(self.nonzero(bottom) for _, bottom in roots):
            bounds = [simplified(top / bottom) for top, bottom in roots]
            for bound in list(bounds):
                if any(other is not bound and self.follows(Expr("<=", other, bound)) for other in bounds):
                    bounds.remove(bound)
            return Expr(op, ETA, reduce(lambda a, b: Expr("min", a, b), bounds))
        # A root that runs off to infinity and comes back negative sets no limit there.
        reciprocals = [simplified(bottom / top) for top, bottom in roots]
        return Expr(op, ETA, ONE / reduce(lambda a, b: Expr("max", a, b), reciprocals))

    def nonzero(self, expr: Expr) -> bool:
        return (
            find_point(self.statement.variables, all_of([self.domain, Expr("<=", expr, ZERO)]), self.deadline)
            is None
        )

    def point_past(self, condition: Expr, domain: Expr) -> Point | None:
        """Parameters at which a step that the condition excludes is valid, or None by a certificate."""
        implication = Implication(
            self.statement.variables, all_of([domain, self.valid]), alternatives(condition)[0]
        )
        return decide(implication, self.deadline, self.statement.whole).point if implication.goals else None

    def settle(self) -> SharpestStep:
        statement, label = self.statement, self.claim.label
        samples = list(
            islice(sampled_points(statement.variables, self.interior, statement.whole), _FIRST_SAMPLES)
        )
        for sample in sorted(samples, key=lambda point: len(describe(point))) or [self.first]:
            self.learn(sample)
        for _ in range(_MOST_CANDIDATES):
            condition = self.candidate()
            claim = replace(self.claim, when=text(condition) or None)
            bounded = parse_claim(claim)
            if (point := self.gap(condition)) is None:
                decision = decide(implication_of(bounded), self.deadline, statement.whole, statement.hints)
                if decision.arguments is not None:
                    start = witness(bounded.variables, bounded.hypotheses, self.deadline, bounded.whole)
                    return self.largest(
                        SharpestStep(
                            label,
                            Verdict.PROVED,
                            condition,
                            Certificate(claim, start, decision.arguments),
                            self.beyond,
                        )
                    )
                point = decision.point
            assert point is not None
            if not self.learn(point):
                break
        raise UndecidedError(
            f"no single closed form fits all parameters: {text(condition) or 'no limit'} does not at {describe(point)}; narrow them with given"
        )

    def gap(self, condition: Expr) -> Point | None:
        """Parameters at which the bound is undefined or not positive."""
        for hazard in [*hazards(condition), Expr("<=", condition.args[1], ZERO)] if condition.args else []:
            if (
                point := find_point(self.statement.variables, all_of([self.domain, hazard]), self.deadline)
            ) is not None:
                return point
        return None

    def largest(self, found: SharpestStep) -> SharpestStep:
        assert found.condition is not None
        try:
            if (edge := self.point_past(found.condition, self.domain)) is None:
                return found
            if (point := self.point_past(found.condition, self.interior)) is None:
                return replace(
                    found,
                    note=f"longer steps are valid only on the edge of the domain, as at {describe(edge)}",
                )
            self.learn(point)
            reason = f"a longer step is valid too at {describe(point)}; narrow the parameters with given"
        except NO_DECISION as error:
            reason = str(error)
        note = f"{text(found.condition)} is proved to suffice, but not to be the limit: {reason}"
        return SharpestStep(found.label, Verdict.UNDECIDED, note=note)


def sharpest_step(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> SharpestStep:
    require_bound(claim)
    try:
        return _Finder(replace(claim, when=None), Deadline(time_limit)).settle()
    except NO_DECISION as error:
        return SharpestStep(claim.label, Verdict.UNDECIDED, note=str(error))
