"""A refutation in words, once the kernel has checked it."""

from dataclasses import replace

from stepcert_proofs.kernel.lemma.growth import Growth
from stepcert_proofs.kernel.lemma.refutation import Refutation, check_refutation
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.lemma.instances import told, told_growth


def told_refutation(refutation: Refutation) -> Counterexample:
    found, claim = check_refutation(refutation), refutation.claim
    if isinstance(found, Growth):
        return told_growth(sketch(claim), found, claim.contracts)
    return replace(told(sketch(claim), found), strictly_below=claim.contracts)
