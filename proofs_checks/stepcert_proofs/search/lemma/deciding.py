"""A certificate for a lemma, or an instance that breaks it."""

from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.replay import Replay
from stepcert_proofs.language.exact import Point, describe
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma
from stepcert_proofs.search.decide import UndecidedError
from stepcert_proofs.search.lemma.instances import find_counterexample
from stepcert_proofs.search.lemma.proving import NoMultipliersError, Proved, Prover
from stepcert_proofs.search.lemma.region import Region
from stepcert_proofs.search.lemma.stage import EFFORTS
from stepcert_proofs.search.lemma.validation import Meaning, prove_meaning, witness_for
from stepcert_proofs.search.validation import witness

_POINTS_TRIED = 12
_MENDS = "offer multipliers as hints, fix or narrow a parameter in given, or loosen a constant"


def certified(
    claim: LemmaClaim, proved: Proved, region: Region, deadline: Deadline, meaning: Meaning | None = None
) -> LemmaCertificate:
    """`meaning` may be that of the claim as stated, where nothing was found."""
    lemma = proved.lemma
    defined, signs = meaning if meaning and not lemma.found else prove_meaning(lemma, deadline)
    return LemmaCertificate(
        claim, lemma.found, witness_for(lemma, region, deadline), defined, signs, proved.proof
    )


def validated(lemma: Lemma, deadline: Deadline) -> Meaning:
    meaning = prove_meaning(lemma, deadline)
    witness(lemma.variables, lemma.hypotheses, deadline, lemma.whole)
    return meaning


def decide_lemma(claim: LemmaClaim, deadline: Deadline) -> LemmaCertificate | Replay:
    """For a claim with no potential or rate left open. Raises one of NO_DECISION where it finds neither."""
    meaning = validated(lemma := parse_lemma(claim), deadline)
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
                found := find_counterexample(prover.lemma, points[:_POINTS_TRIED], deadline, bool(effort))
            ):
                return found
    except NoMultipliersError as error:
        return _refuted(prover, error, deadline)
    except OutOfTimeError as error:
        raise UndecidedError(f"{prover.progress}, and {error}") from None
    witness_for(prover.lemma, prover.region(), deadline)
    raise UndecidedError(f"{prover.progress}; {_MENDS}")


def _refuted(prover: Prover, error: NoMultipliersError, deadline: Deadline) -> Replay:
    lemma, stage = prover.lemma, error.stage
    first: list[Point] = stage.region.exact_points(list(dict.fromkeys([error.sample, *stage.samples]))[:4])
    if first and (found := find_counterexample(lemma, first, deadline, False)):
        return found
    failing = stage.selector.infeasible(range(len(stage.region))) or [error.sample]
    points = stage.region.exact_points(failing[:_POINTS_TRIED])
    for thorough in (False, True):
        if points and (found := find_counterexample(lemma, points, deadline, thorough)):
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
