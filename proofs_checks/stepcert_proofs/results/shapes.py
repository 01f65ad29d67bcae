"""For the three preset families: a distance that the tool finds, and a step condition of a given shape."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import evaluate
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.language.statement import ETA, parse_claim
from stepcert_proofs.notation.printing import text, worded
from stepcert_proofs.rendering.lemma.refutations import told_refutation
from stepcert_proofs.results.lemma import LemmaResult
from stepcert_proofs.results.limits import ProvedSteps, how_far
from stepcert_proofs.results.restating import lemma_keys
from stepcert_proofs.results.sharpest import SharpestStep
from stepcert_proofs.results.verify import Result, verify_claim
from stepcert_proofs.search.constants import largest_constant
from stepcert_proofs.search.decide import NO_DECISION, sampled_points
from stepcert_proofs.search.distances import Distances
from stepcert_proofs.search.lemma.attempts import growing
from stepcert_proofs.search.lemma.guarding import searching
from stepcert_proofs.search.lemma.limits import checked_shape, scaled_shape
from stepcert_proofs.search.lemma.potentials import Finder
from stepcert_proofs.search.validation import validate
from stepcert_proofs.search.verify import require_bound
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

_POINTS_TRIED = 12


def with_found_distance(claim: Claim, time_limit: float) -> Result:
    """The result's claim holds the distance, so that it reads and rechecks as any other."""
    deadline, plain = Deadline(time_limit), replace(claim, distance=None)
    require_bound(claim)
    reason = "no distance was found among the quadratic forms in the states; try a shorter step"
    try:
        with searching(deadline):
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
def verify_in_any_distance(claim: Claim, time_limit: float) -> Result:
    """Refuted only by two runs that drift apart faster than the rate, which no distance can hide."""
    deadline = Deadline(time_limit)
    if (result := with_found_distance(claim, 0.8 * time_limit)) or not (
        found := lemma_keys(claim.to_keys(), always=True)
    ):
        return result
    with suppress(*NO_DECISION), searching(deadline):
        lemma = LemmaClaim.from_keys(found[1])
        if run := growing(lemma, Finder(lemma, deadline).edge_points()[:_POINTS_TRIED], deadline):
            return LemmaResult(lemma, Verdict.REFUTED, ("replay",), counterexample=told_refutation(run))
    return result


def with_short_condition(outcome: SharpestStep, claim: Claim, time_limit: float) -> SharpestStep:
    """Where the exact limit is long or was not found, add the largest simple step that is proved."""
    limit = outcome.steps and outcome.steps.limit
    tries = (shaped_steps(replace(claim, shape=shape), time_limit / 4) for shape in ("1/L", "m/L^2"))
    if not (short := next((steps for steps in tries if steps.condition), None)):
        return outcome
    assert short.condition and isinstance(short.certificate, Certificate)
    note = f"a certificate proves the short condition {text(short.condition)}; "
    statement = parse_claim(short.certificate.claim)
    points = islice(sampled_points(statement.variables, statement.hypotheses, statement.whole), _POINTS_TRIED)
    losses = []
    for point in points if isinstance(limit, Expr) else ():
        with suppress(ArithmeticError):
            losses.append(float(evaluate(limit / short.condition.args[1], point)))  # type: ignore[operator]
    note += (
        f"at {len(losses)} samples the exact limit is up to {max(losses):.3g} times as long"
        if losses
        else "how much it loses is not known"
    )
    return replace(outcome, note="; ".join(filter(None, (outcome.note, note))), findings=(short.certificate,))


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
