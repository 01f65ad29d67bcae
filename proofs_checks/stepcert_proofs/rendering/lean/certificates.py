"""A certificate in Lean: checked against the compiled library, or exported with the part that it needs."""

import re

from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.rendering.lean import sources
from stepcert_proofs.rendering.lean.lemma.proving import lemma_theorem
from stepcert_proofs.rendering.lean.proving import theorem_of
from stepcert_proofs.rendering.lean.running import (
    STANDARD_AXIOMS,
    TIME_LIMIT,
    LeanResult,
    Theorem,
    check_theorem,
)
from stepcert_proofs.rendering.lean.toolchain import LEAN_VERSION


def _theorem(certificate: Certificate | LemmaCertificate) -> Theorem:
    return (
        lemma_theorem(certificate) if isinstance(certificate, LemmaCertificate) else theorem_of(certificate)
    )


def check_certificate(
    certificate: Certificate | LemmaCertificate, time_limit: float = TIME_LIMIT
) -> LeanResult:
    """Have Lean prove the certificate's claim from it, within `time_limit` seconds."""
    return check_theorem(_theorem(certificate), time_limit)


def export(certificate: Certificate | LemmaCertificate) -> str:
    """A Lean file that stands alone, opens with the claim as a theorem, and proves it."""
    theorem, family = _theorem(certificate), certificate.claim.family
    label = re.sub(
        r"[^A-Za-z0-9 ,._()-]", "?", certificate.claim.label
    )  # with no slash, it cannot end the comment
    return sources.template(
        "export",
        title=f'The claim "{label}", of the family {family}, as stepcert proved it.',
        version=LEAN_VERSION,
        axioms=", ".join(STANDARD_AXIOMS),
        notation=sources.chapters(["Notation"]),
        settings=sources.chapters(["Settings"]),
        definitions=sources.chapters(sources.DEFINITIONS[family]),
        lemmas=sources.chapters(sources.LEMMAS[family]),
        **vars(theorem),
    )
