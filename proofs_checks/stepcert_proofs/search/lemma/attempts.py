"""Quick tries at a claim, for searches that try many neighbouring ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.refutation import Refutation, check_refutation, for_a_run
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.lemma.guarding import searching
from stepcert_proofs.search.lemma.instances import find_counterexample, find_growth
from stepcert_proofs.search.lemma.potentials import Finder
from stepcert_proofs.search.lemma.proving import Proved
from stepcert_proofs.search.lemma.region import Region
from stepcert_proofs.search.lemma.validation import Meaning, prove_meaning, witness_for
from stepcert_theory.errors import InputError


def certified(
    claim: LemmaClaim, proved: Proved, region: Region, deadline: Deadline, meaning: Meaning | None = None
) -> LemmaCertificate:
    """`meaning` may be that of the claim as stated, where nothing was found."""
    lemma = proved.lemma
    defined, signs = meaning if meaning and not lemma.found else prove_meaning(lemma, deadline)
    witness = witness_for(lemma, region, deadline)
    return LemmaCertificate(claim, lemma.found, witness, defined, signs, proved.proof)


def try_to_prove(
    claim: LemmaClaim, deadline: Deadline, share: float, efforts: int = 1
) -> LemmaCertificate | None:
    """Within a share of the whole time limit."""
    brief = Deadline(min(share * deadline.seconds, deadline.remaining()))
    with suppress(InputError, *NO_DECISION), searching(brief):
        finder = Finder(claim, brief)
        for effort in range(efforts):
            if found := finder.proof(effort):
                return certified(claim, found[1], found[0].region(), brief)
    return None


def growing(claim: LemmaClaim, points: Sequence[Point], deadline: Deadline) -> Refutation | None:
    """A run that no potential can hold to the rate."""
    growth = find_growth(for_a_run(claim), points, deadline)
    return _checked(Refutation(claim, growth.instance, growth.factor)) if growth else None


def try_to_refute(
    claim: LemmaClaim, points: Sequence[Point], deadline: Deadline, thorough: bool = False
) -> Refutation | None:
    if claim.potential == AUTO:
        return None if thorough else growing(claim, points, deadline)
    rates = ("1", "1 - 1/10^6") if claim.contracts else (claim.rate,)
    for lemma in (sketch(replace(claim, rate=rate, contracts=False)) for rate in rates if points):
        found = find_counterexample(lemma, points, deadline, thorough)
        if found and (refutation := _checked(Refutation(claim, found.instance))):
            return refutation
    return None


def _checked(refutation: Refutation) -> Refutation | None:
    with suppress(InvalidCertificateError):
        check_refutation(refutation)
        return refutation
    return None
