"""For the three preset families: a distance that the tool finds, and a step condition of a given shape."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.lemma.claim import AUTO
from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.language.statement import ETA, parse_claim
from stepcert_proofs.notation.printing import text, worded
from stepcert_proofs.results.limits import ProvedSteps, how_far
from stepcert_proofs.results.verify import Result, verify_claim
from stepcert_proofs.search.constants import largest_constant
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.distances import Distances
from stepcert_proofs.search.lemma.limits import checked_shape, scaled_shape
from stepcert_proofs.search.validation import validate
from stepcert_proofs.search.verify import require_bound
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError


def with_found_distance(claim: Claim, time_limit: float) -> Result:
    """The result's claim holds the distance, so that it reads and rechecks as any other."""
    deadline, plain = Deadline(time_limit), replace(claim, distance=None)
    require_bound(claim)
    reason = "no distance was found among the quadratic forms in the states; try a shorter step"
    try:
        with deadline.watching():
            validate(parse_claim(plain), deadline)
            for distance in Distances(claim, deadline):
                with suppress(InputError):  # it may be only semidefinite
                    if result := verify_claim(
                        replace(claim, distance=distance), min(deadline.remaining(), time_limit / 3)
                    ):
                        return replace(result, distance=distance)
    except NO_DECISION as error:
        reason = f"no distance was found among the quadratic forms in the states: {error}"
    return Result(claim, Verdict.UNDECIDED, reason=reason)


@worded()
def shaped_steps(claim: Claim, time_limit: float) -> ProvedSteps:
    deadline, asked = Deadline(time_limit), replace(claim, when=None, shape=None)
    statement, is_open = parse_claim(asked), claim.distance == AUTO
    require_bound(claim)
    shape = parse_value(claim.shape or "1/L", statement.variables, "shape")
    results: dict[Fraction, Result] = {}

    def condition(constant: Fraction) -> Expr:
        return Expr("<=", ETA, scaled_shape(constant, shape))

    def prove(constant: Fraction) -> Certificate | None:
        job, seconds = (
            with_found_distance if is_open else verify_claim,
            min(deadline.remaining(), time_limit / 6),
        )
        results[constant] = job(replace(asked, when=text(condition(constant))), seconds)
        return results[constant].certificate

    try:
        checked_shape(shape, statement.variables, statement.hypotheses, deadline)
    except NO_DECISION as error:
        return ProvedSteps(claim.label, Verdict.UNDECIDED, note=str(error))
    if not (best := largest_constant(prove, deadline)):
        note = f"no constant c was proved for eta <= c*({text(shape)}); try another shape, or ask for less"
        return ProvedSteps(claim.label, Verdict.UNDECIDED, note=note)
    constant, certificate = best
    failures = (results[c].counterexample for c in sorted(results) if c > constant)
    note = "no larger constant was proved, and none was refuted"
    if beyond := next(filter(None, failures), None):
        step = how_far(condition(constant), beyond)
        note = f"on the instance below, at a step of {step}, the bound fails in this distance"
    found = {"distance": str(certificate.claim.distance)} if is_open else {}
    return ProvedSteps(
        claim.label, Verdict.PROVED, condition(constant), certificate, constant, found, beyond, note=note
    )
