"""The smallest rate that one step obeys."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.rates import RateCertificate, check_rate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.printing import text, to_sympy
from stepcert_proofs.rendering.documents import Sections
from stepcert_proofs.rendering.tight_proofs import tight_rate_proof
from stepcert_proofs.rendering.tightness import rate_lines, worst_instance
from stepcert_proofs.results.typesetting import Typeset, undecided
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.rate import find_rate
from stepcert_proofs.verdicts import Verdict


@dataclass(frozen=True)
class TightRate(Typeset):
    label: str
    verdict: Verdict
    formula: Expr | None = None
    certificate: RateCertificate | None = field(default=None, repr=False)
    note: str | None = None
    checked_by: tuple[str, ...] = ()

    @cached_property
    def rate(self) -> Any:
        """The factor as a SymPy expression, or None."""
        return self.formula and to_sympy(self.formula)

    @property
    def certificates(self) -> tuple[RateCertificate, ...]:
        """All that `save_certificates` saves."""
        return (self.certificate,) if self.certificate else ()

    def sections(self) -> Sections:
        if not self.certificate:
            return undecided(self.label, self.note)
        return {
            f"Lemma ({self.label})": rate_lines(self.certificate),
            "Proof": tight_rate_proof(self.certificate),
        }

    def __str__(self) -> str:
        if not (self.formula and self.certificate):
            return f"{self.label}: {self.verdict}\n  {self.note}"
        worst = worst_instance(self.certificate.claim.family)
        lines = [
            f"{self.label}: {text(self.formula)}",
            f"  A certificate proves it, and a second shows that a {worst} attains it.",
        ]
        return "\n".join([*lines, *([f"  It is {self.note}."] if self.note else [])])

    def to_json(self) -> dict[str, Any]:
        formula = self.formula and text(self.formula)
        return {
            "label": self.label,
            "verdict": self.verdict,
            "rate": formula,
            "checked_by": list(self.checked_by),
            "note": self.note,
        }


def tight_rate(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> TightRate:
    deadline = Deadline(time_limit)
    try:
        certificate = find_rate(claim, deadline)
        asked = replace(claim, when=None, rate=certificate.claim.rate, offset=None, contracts=False)
        with deadline.watching():
            check_rate(replace(certificate, claim=asked))
    except NO_DECISION as error:
        return TightRate(claim.label, Verdict.UNDECIDED, note=str(error))
    holding, note = parse_claim(certificate.bound.claim), None
    if claim.family == "sgd-moment":
        when, rate, offset = map(text, (holding.when, holding.rate, holding.offset))
        note = f"a limit: for every {when}, the rate {rate} holds with offset {offset}"
    formula = parse_claim(certificate.claim).rate
    return TightRate(claim.label, Verdict.PROVED, formula, certificate, note, ("certificate",))
