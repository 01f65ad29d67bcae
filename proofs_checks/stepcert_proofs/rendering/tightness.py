"""What the certificates of `rate` and `sharpest` say. Each sentence is read from the certificate alone."""

from dataclasses import dataclass
from functools import reduce

from stepcert_proofs.kernel.rates import RateCertificate
from stepcert_proofs.kernel.steps import (
    FailureCertificate,
    StepCertificate,
    is_solved,
    limits,
    side_conditions,
)
from stepcert_proofs.language.exact import describe
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, conjuncts
from stepcert_proofs.language.statement import ETA, parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.lines import Line
from stepcert_proofs.rendering.statements import statement_lines


@dataclass(frozen=True)
class StepBound:
    limit: Expr | None  # None where every step is within the bound
    strict: bool
    condition: Expr  # says that η is within the limit, and is defined even where the limit is infinite

    @property
    def text(self) -> str:
        return text(Expr("<" if self.strict else "<=", ETA, self.limit)) if self.limit else "every eta > 0"


def worst_instance(family: str) -> str:
    return "one-state MDP" if family == "q-contraction" else "quadratic loss"


def step_bound(certificate: StepCertificate) -> StepBound:
    when = parse_claim(certificate.claim).when
    if not (pairs := limits(when)):
        return StepBound(None, True, when)
    top, bottom = pairs[0][0], simplified(pairs[0][1])
    if pairs[1:]:
        top, bottom = ONE, reduce(lambda a, b: Expr("max", a, b), (simplified(b / t) for t, b in pairs))
    if not (is_solved(when) or certificate.finite):
        bottom = Expr("max", bottom, ZERO)
    return StepBound(top / bottom, conjuncts(when)[0].op == "<", when)


def step_notes(certificate: StepCertificate) -> list[str]:
    statement, notes = parse_claim(certificate.claim), []
    if not (is_solved(statement.when) or certificate.finite):
        notes.append("where the denominator is 0, every step is valid")
    if certificate.edges and certificate.exception:
        sides = side_conditions(statement)
        where = " or ".join(text(Expr("==", *sides[place].args)) for place in certificate.edges)
        notes.append(
            f"some longer steps are valid, but only where {where}, as at {describe(certificate.exception)}"
        )
    return notes


def step_lines(certificate: StepCertificate) -> list[Line]:
    steps, worst = step_bound(certificate), worst_instance(certificate.claim.family)
    largest = f"The bound {steps.text} is the largest: a {worst} breaks each longer step that is allowed."
    return [
        *statement_lines(parse_claim(certificate.claim)),
        *([Line(largest)] if steps.limit else []),
        *(Line(f"Note: {note}.") for note in step_notes(certificate)),
    ]


def rate_lines(certificate: RateCertificate) -> list[Line]:
    claim = certificate.claim
    rate, worst = parse_claim(claim).rate, worst_instance(claim.family)
    limit = " as the distance grows, so that no offset makes up for a smaller one"
    how = limit if claim.family == "sgd-moment" else ""
    return [
        *statement_lines(parse_claim(certificate.bound.claim)),
        Line("The rate ", rate, f" is tight: at all these parameters a {worst} attains it{how}."),
    ]


def failure_lines(certificate: FailureCertificate) -> list[Line]:
    worst = worst_instance(certificate.claim.family)
    return [
        Line(f"A {worst} breaks the following, at all parameters and steps that it admits."),
        *statement_lines(parse_claim(certificate.claim)),
    ]
