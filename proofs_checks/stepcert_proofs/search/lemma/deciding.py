"""A certificate for a lemma, or an instance that breaks it."""

from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.refutation import Refutation
from stepcert_proofs.kernel.lemma.replay import replay
from stepcert_proofs.language.exact import Point, describe
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, sketch
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.decide import UndecidedError, find_point
from stepcert_proofs.search.lemma.attempts import certified, try_to_refute
from stepcert_proofs.search.lemma.instances import plainer
from stepcert_proofs.search.lemma.potentials import Finder
from stepcert_proofs.search.lemma.proving import NoMultipliersError, Prover
from stepcert_proofs.search.lemma.stage import EFFORTS
from stepcert_proofs.search.lemma.validation import (
    Meaning,
    prove_meaning,
    require_parameters,
    require_rate,
    witness_for,
)

_POINTS_TRIED = 12
_MENDS = "offer multipliers as hints, fix or narrow a parameter in given, or loosen a constant"


def validated(lemma: Lemma, deadline: Deadline) -> Meaning:
    meaning = prove_meaning(lemma, deadline)
    require_parameters(lemma, deadline)
    return meaning


def decide_lemma(claim: LemmaClaim, deadline: Deadline) -> LemmaCertificate | Refutation:
    """Raises one of NO_DECISION where it finds neither."""
    found = _decide(claim, deadline)
    if isinstance(found, Refutation) and found.factor is None and not claim.contracts:
        lemma = sketch(claim)
        return Refutation(claim, plainer(lemma, replay(lemma, found.instance), deadline).instance)
    return found


def _decide(claim: LemmaClaim, deadline: Deadline) -> LemmaCertificate | Refutation:
    require_rate(claim)
    meaning = validated(lemma := sketch(claim), deadline)
    if claim.potential == AUTO or claim.contracts:
        return _decide_open(claim, deadline)
    prover = Prover.of(lemma, deadline)
    try:
        for effort in EFFORTS:
            if proved := prover.proof(effort):
                return certified(claim, proved, prover.region(), deadline, meaning)
            region = prover.region()
            points = [
                *filter(prover.lemma.admits, prover.doubts),
                *region.exact_points(prover.hard_samples()),
            ]
            if effort < EFFORTS[-1] and (
                found := try_to_refute(prover.lemma.claim, points[:_POINTS_TRIED], deadline, bool(effort))
            ):
                return found
    except NoMultipliersError as error:
        return _refuted(prover, error, deadline)
    except OutOfTimeError as error:
        raise UndecidedError(f"{prover.progress}, and {error}") from None
    witness_for(prover.lemma, prover.region(), deadline)
    raise UndecidedError(f"{prover.progress}; {_MENDS}")


def _decide_open(claim: LemmaClaim, deadline: Deadline) -> LemmaCertificate | Refutation:
    finder = Finder(claim, deadline)
    try:
        for effort in EFFORTS:
            if found := finder.proof(effort):
                return certified(claim, found[1], found[0].region(), deadline)
            points = (finder.failing or finder.edge_points())[:_POINTS_TRIED]
            if effort < EFFORTS[-1] and (refutation := try_to_refute(claim, points, deadline, bool(effort))):
                return refutation
        reason = f"{finder.progress}; {_MENDS}"
    except OutOfTimeError as error:
        reason = f"{finder.progress}, and {error}"
    if finder.failing:
        instance = (
            "run was found that grows faster than the rate"
            if claim.potential == AUTO
            else "instance was found"
        )
        reason = (
            "by a numerical test the facts do not give the bound at "
            f"{min(map(describe, finder.failing), key=len)}, but no {instance}; shorten the step, or ask for "
            "a larger rate or offset"
        )
    if form := finder.forms[-1]:
        reason += f". The potentials searched were all combinations of {', '.join(map(text, form.terms))}"
    raise UndecidedError(reason)


def _refuted(prover: Prover, error: NoMultipliersError, deadline: Deadline) -> Refutation:
    lemma, stage = prover.lemma, error.stage
    first: list[Point] = stage.region.exact_points(list(dict.fromkeys([error.sample, *stage.samples]))[:4])
    if first and (found := try_to_refute(lemma.claim, first, deadline, False)):
        return found
    failing = stage.selector.infeasible(range(len(stage.region))) or [error.sample]
    points = stage.region.exact_points(failing)[:_POINTS_TRIED]
    if not points and len(failing) == len(stage.region):  # an equation may leave no rational sample
        points += filter(None, [find_point(lemma.variables, stage.region.hypotheses, deadline, lemma.whole)])
    for thorough in (False, True):
        if points and (found := try_to_refute(lemma.claim, points, deadline, thorough)):
            return found
    witness_for(lemma, prover.region(), deadline)
    place = min(map(describe, points or [stage.region.point(error.sample)]), key=len)
    everywhere = len(failing) == len(stage.region)
    mend = (
        "check that each assumption of the source is stated, for the mean and for the samples"
        if everywhere
        else "exclude such parameters in when or given"
    )
    whole = "" if points or not lemma.whole else " (there a batch is not whole)"
    raise UndecidedError(
        "by a numerical test the lemma does not follow from the assumptions' inequalities at its points, at "
        f"{len(failing)} of {len(stage.region)} samples of the parameters, such as {place}{whole}; but no "
        f"instance was found that breaks it. To go on, {mend}, or add an inequality that you know to assume"
    )
