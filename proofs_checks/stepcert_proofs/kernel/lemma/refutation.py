"""All that shows a lemma to be false, and its check."""

from dataclasses import dataclass, replace

from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.growth import Growth, check_growth
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.replay import Replay, replay
from stepcert_proofs.language.exact import Number, sign
from stepcert_proofs.language.expressions import names
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma, sketch


@dataclass(frozen=True)
class Refutation:
    claim: LemmaClaim
    instance: Instance
    factor: Number | None = None  # if the whole run on the instance grows by this in each step


def for_a_run(claim: LemmaClaim) -> Lemma:
    """If only the offset has unknowns, any positive one stands for it: a run that grows outlasts them all."""
    lemma = sketch(claim)
    if not (found := lemma.recursion) or not lemma.unknowns:
        return lemma
    if set(lemma.unknowns) & set(names(found.potential, found.rate, found.measure or found.rate)):
        return lemma
    return sketch(replace(claim, find=(), offset="1"))


def check_refutation(refutation: Refutation) -> Replay | Growth:
    """Return only if the instance breaks the claim, whatever is put in for what the claim leaves open."""
    claim, instance = refutation.claim, refutation.instance
    if refutation.factor is not None:
        growth = check_growth(for_a_run(claim), instance, refutation.factor)
        broken = growth.rules_out_contraction if claim.contracts else growth.breaks_the_claim
        require(broken, "the run does not grow faster than the rate")
        return growth
    require(claim.potential != AUTO, "one step cannot rule out every potential")
    if not claim.contracts:
        found = replay(parse_lemma(claim), instance)
        require(found.breaks_the_claim, "the instance does not break the lemma")
        return found
    # The bound is linear in the rate. It fails for all of [0, 1) if it fails at 0 and has no room at 1.
    at_0, at_1 = (replay(parse_lemma(claim, {"rate": rate}), instance) for rate in "01")
    sides = (at_1.actual, at_1.claimed), *at_1.unknowns.values()
    no_room = at_0.goal == at_1.goal and all(sign(left - right) >= 0 for left, right in sides)
    require(at_0.breaks_the_claim and no_room, "some rate below 1 holds on the instance")
    return at_1
