"""A refutation in words, once the kernel has checked it."""

from dataclasses import replace

from stepcert_proofs.kernel.lemma.growth import Growth
from stepcert_proofs.kernel.lemma.refutation import Refutation, check_refutation, for_a_run
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.lemma.instances import told, told_growth


def told_refutation(refutation: Refutation) -> Counterexample:
    found, claim = check_refutation(refutation), refutation.claim
    if isinstance(found, Growth):
        return told_growth(for_a_run(claim), found, claim.contracts)
    return replace(told(sketch(claim), found), strictly_below=claim.contracts)


def told_lower_bound(run: Refutation) -> Counterexample:
    """A run that refutes the rate 0, told as one that rules out each rate below its own factor."""
    if not isinstance(growth := check_refutation(run), Growth):
        return told_refutation(run)
    path = replace(growth.trajectory, rate=growth.factor)
    return told_growth(sketch(run.claim), replace(growth, trajectory=path))
