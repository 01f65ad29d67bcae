"""The verdict on a general lemma."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate, check_lemma
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.notation.printing import worded
from stepcert_proofs.rendering import Line
from stepcert_proofs.rendering.lemma.proofs import multipliers, proof_lines
from stepcert_proofs.rendering.lemma.refutations import told_refutation
from stepcert_proofs.rendering.lemma.statements import certified_lines, claim_lines
from stepcert_proofs.rendering.lines import typeset
from stepcert_proofs.results.verify import Result
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.lemma.deciding import decide_lemma
from stepcert_proofs.search.lemma.guarding import searching
from stepcert_proofs.verdicts import Verdict


@dataclass(frozen=True)
class LemmaResult(Result):
    claim: LemmaClaim  # type: ignore[assignment]
    certificate: LemmaCertificate | None = field(default=None, repr=False)  # type: ignore[assignment]

    @property
    def rests_on(self) -> tuple[str, ...]:
        return ("classes", "independent draws") if self.certificate else ()

    @property
    def found(self) -> Mapping[str, str]:
        """The values of `find`, and the rate that `contracts` left open, as text for a claim."""
        found = self.certificate.found if self.certificate else {}
        return {name: value for name, value in found.items() if name != "potential"}

    @property
    def potential(self) -> str | None:
        """The potential that was found, as text for a claim."""
        return self.certificate.found.get("potential") if self.certificate else None

    @property
    def multipliers(self) -> list[dict[str, str]]:
        return multipliers(self.certificate) if self.certificate else []

    def statement(self) -> list[Line]:
        return certified_lines(self.certificate.lemma) if self.certificate else claim_lines(self.claim)

    def reasons(self) -> list[Line]:
        if self.certificate:
            return list(proof_lines(self.certificate))
        if self.counterexample:
            return [typeset(line) for line in self.counterexample.lines()]
        return [Line(str(self.reason))]

    def to_json(self) -> dict[str, Any]:
        found = {"multipliers": self.multipliers, "found": dict(self.found), "potential": self.potential}
        return super().to_json() | {"source": self.claim.source} | found


@worded()
def verify_lemma(claim: LemmaClaim, time_limit: float) -> LemmaResult:
    """Whatever the search hands back, the kernel checks it against the claim that was asked."""
    deadline = Deadline(time_limit)
    try:
        with searching(deadline):
            found = decide_lemma(claim, deadline)
            if isinstance(found, LemmaCertificate):
                check_lemma(certificate := replace(found, claim=claim))
                return LemmaResult(claim, Verdict.PROVED, ("certificate",), certificate)
            example = told_refutation(replace(found, claim=claim))
            return LemmaResult(claim, Verdict.REFUTED, ("replay",), counterexample=example)
    except NO_DECISION as error:
        reason = str(error)
    return LemmaResult(claim, Verdict.UNDECIDED, reason=reason)
