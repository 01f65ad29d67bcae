"""The largest step size that gives a rate."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.checker import check_certificate, require
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.steps import FailureCertificate, StepCertificate, check_failure, check_step
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import sign
from stepcert_proofs.notation.printing import text, to_sympy
from stepcert_proofs.rendering.counterexamples import Counterexample, told
from stepcert_proofs.rendering.documents import Sections
from stepcert_proofs.rendering.tight_proofs import largest_step_lines, largest_step_proof
from stepcert_proofs.rendering.tightness import StepBound, step_bound, step_notes
from stepcert_proofs.results.typesetting import Typeset, undecided
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.no_bound import NoBound
from stepcert_proofs.search.sharpest import Largest, Sufficient, find_sharpest
from stepcert_proofs.verdicts import Verdict

_LONG = 120  # characters of a limit that nobody would quote


@dataclass(frozen=True)
class SharpestStep(Typeset):
    label: str
    verdict: Verdict  # proved only if the bound is both valid and the largest
    steps: StepBound | None = None
    certificate: StepCertificate | None = field(default=None, repr=False)
    beyond: Counterexample | None = None
    note: str | None = None
    checked_by: tuple[str, ...] = ()
    # The certificates for what the note says.
    findings: tuple[Certificate | FailureCertificate, ...] = field(default=(), repr=False)

    @cached_property
    def bound(self) -> Any:
        """A SymPy expression, infinity if every step is valid, or None if there is no such bound."""
        from sympy import oo

        return self.steps and (to_sympy(self.steps.limit) if self.steps.limit else oo)

    @property
    def strict(self) -> bool | None:
        return self.steps.strict if self.steps else None

    @property
    def certificates(self) -> tuple[StepCertificate | Certificate | FailureCertificate, ...]:
        """All that `save_certificates` saves."""
        return (*([self.certificate] if self.certificate else []), *self.findings)

    @property
    def wants_a_short_condition(self) -> bool:
        return len(self.steps.text) > _LONG if self.steps else not self.findings

    def sections(self) -> Sections:
        if not self.certificate:
            return undecided(self.label, self.note, self.beyond)
        statement, proof = largest_step_lines(self.certificate), largest_step_proof(self.certificate)
        return {f"Lemma ({self.label})": statement, "Proof": proof}

    def __str__(self) -> str:
        example = [f"    {line}" for line in self.beyond.lines()] if self.beyond else []
        if not self.steps:
            lead_in = ["  This instance breaks one step:"] if example else []
            return "\n".join([f"{self.label}: {self.verdict}", f"  {self.note}", *lead_in, *example])
        lines = [f"{self.label}: {self.steps.text}", "  A certificate proves the claim for these steps."]
        if example:
            lines.append(
                "  A second shows that an instance breaks each longer step that is allowed, as here:"
            )
        return "\n".join([*lines, *example, *([f"  Note: {self.note}."] if self.note else [])])

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "bound": self.steps and (text(self.steps.limit) if self.steps.limit else "oo"),
            "strict": self.strict,
            "checked_by": list(self.checked_by),
            "beyond": self.beyond and self.beyond.to_json(),
            "note": self.note,
        }


def _largest(label: str, found: Largest) -> SharpestStep:
    check_step(certificate := found.certificate)
    beyond, note = told(found.beyond) if found.beyond else None, "; ".join(step_notes(certificate)) or None
    return SharpestStep(
        label, Verdict.PROVED, step_bound(certificate), certificate, beyond, note, ("certificate",)
    )


def _sufficient(label: str, found: Sufficient) -> SharpestStep:
    check_certificate(found.certificate)
    steps = found.certificate.claim.when or "every eta > 0"
    note = f"{steps} is proved to suffice, but not to be the limit: {found.reason}"
    return SharpestStep(label, Verdict.UNDECIDED, note=note, findings=(found.certificate,))


def _no_bound(label: str, found: NoBound) -> SharpestStep:
    failure, longer = found.failure, found.longer
    check_failure(failure)
    note = f"no step is valid where {failure.claim.when}"
    if longer:
        check_certificate(longer)
        gaps = {name: sign(value - failure.witness[name]) for name, value in longer.witness.items()}
        require(gaps.pop("eta") > 0 and not any(gaps.values()), "the valid step is not just a longer one")
        note = (
            f"the valid steps are no interval from 0: the claim holds where {longer.claim.when}, "
            f"but fails where {failure.claim.when}"
        )
    return SharpestStep(
        label,
        Verdict.UNDECIDED,
        beyond=told(found.replay) if found.replay else None,
        note=f"{note}; ask for another rate, or exclude such parameters with given",
        findings=(failure, longer) if longer else (failure,),
    )


def sharpest_step(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> SharpestStep:
    """What the search found, worded from its certificates once the kernel has checked them."""
    deadline = Deadline(time_limit)
    try:
        found = find_sharpest(claim, deadline)
        with deadline.watching():
            match found:
                case Largest():
                    outcome = _largest(claim.label, found)
                case Sufficient():
                    outcome = _sufficient(claim.label, found)
                case NoBound():
                    outcome = _no_bound(claim.label, found)
        for certificate in outcome.certificates:
            require(
                replace(certificate.claim, when=claim.when) == claim, "a certificate is for another claim"
            )
    except NO_DECISION as error:
        return SharpestStep(claim.label, Verdict.UNDECIDED, note=str(error))
    return outcome
