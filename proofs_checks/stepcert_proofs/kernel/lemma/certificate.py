"""All that shows a lemma, and its check."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from stepcert_proofs.kernel.lemma.checker import check_meaning, check_proof
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.proofs import Proof
from stepcert_proofs.kernel.lemma.replay import check_instance
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma


@dataclass(frozen=True, eq=False)
class LemmaCertificate:
    claim: LemmaClaim
    found: Mapping[str, str]  # what the claim leaves open: unknowns, a potential, a rate
    witness: Instance  # it meets the assumptions, so the lemma is not empty
    defined: tuple[Arguments, ...]
    meaning: Arguments
    proof: Proof

    @cached_property
    def lemma(self) -> Lemma:
        return parse_lemma(self.claim, self.found)


def check_lemma(certificate: LemmaCertificate) -> None:
    """Return only if the certificate proves its claim."""
    lemma = certificate.lemma
    check_meaning(lemma, certificate.defined, certificate.meaning)
    check_instance(lemma, certificate.witness)
    check_proof(lemma, certificate.proof)
