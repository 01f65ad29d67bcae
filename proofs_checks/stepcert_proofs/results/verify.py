"""The verdict on one claim."""

from dataclasses import dataclass, field, replace
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.checker import check_certificate
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.lemma.claim import AUTO
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.rendering import Line, proof_lines, statement_lines
from stepcert_proofs.rendering.counterexamples import Counterexample, told
from stepcert_proofs.rendering.documents import Sections, abridged
from stepcert_proofs.rendering.lines import typeset
from stepcert_proofs.results.typesetting import Typeset
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.verify import decide_claim
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

_MEANING = "So the one-step bound fails in this distance, which need not mean that the runs diverge."
_TRY_AUTO = 'With distance = "auto", the tool looks for a distance in which the bound holds.'
_FACTS_USED = {
    "sgd-contraction": ("interpolation", "split", "unbiased noise", "semidefinite"),
    "sgd-moment": ("interpolation", "split", "unbiased noise", "trace", "semidefinite"),
    "q-contraction": ("maximum",),
}


@dataclass(frozen=True)
class Result(Typeset):
    """Another kind of claim overrides `rests_on`, `statement`, `reasons` and `lean`."""

    claim: Claim
    verdict: Verdict
    checked_by: tuple[str, ...] = ()
    certificate: Certificate | None = field(default=None, repr=False)
    counterexample: Counterexample | None = None
    reason: str | None = None
    distance: str | None = None  # the one that was found, where the claim asked for "auto"

    @property
    def label(self) -> str:
        return self.claim.label

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The textbook facts of the trusted base that the proof uses."""
        return _FACTS_USED[self.claim.family] if self.certificate else ()

    @property
    def certificates(self) -> tuple[Certificate, ...]:
        """All that `save_certificates` saves."""
        return (self.certificate,) if self.certificate else ()

    def __bool__(self) -> bool:
        """True only if proved, so that `assert verify(...)` means what it says."""
        return self.verdict == Verdict.PROVED

    def __str__(self) -> str:
        return f"{self.label}: {self.verdict}\n\n{self.explanation}"

    def statement(self) -> list[Line]:
        return statement_lines(parse_claim(self.claim), any_distance=self.claim.distance == AUTO)

    def reasons(self) -> list[Line]:
        """Why the claim got its verdict."""
        if self.certificate:
            return list(proof_lines(self.certificate))
        if self.counterexample:
            hint = [_TRY_AUTO] * (len(self.claim.update) > 1)
            return [typeset(line) for line in (*self.counterexample.lines(), _MEANING, *hint)]
        return [Line(str(self.reason))]

    @property
    def explanation(self) -> str:
        """The claim in full, and its proof or counterexample."""
        lines = (*self.statement(), Line(), *self.reasons())
        return "\n".join(map(abridged, lines))

    def sections(self) -> Sections:
        if self.certificate:
            return {f"Lemma ({self.label})": self.statement(), "Proof": self.reasons()}
        title = "Counterexample" if self.counterexample else "Why it is undecided"
        return {f"Claim ({self.label}; {self.verdict})": self.statement(), title: self.reasons()}

    def lean(self) -> str:
        """A Lean 4 file that stands alone, and states and proves the claim."""
        from stepcert_proofs.rendering.lean import export

        if not self.certificate:
            raise InputError(f"{self.label} is {self.verdict}, so there is no proof to export to Lean")
        return export(self.certificate)

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "expected": self.claim.expect,
            "checked_by": list(self.checked_by),
            "rests_on": list(self.rests_on),
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "reason": self.reason,
        } | (dict.fromkeys(("distance", "potential"), self.distance) if self.distance else {})


def verify_claim(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
    deadline = Deadline(time_limit)
    try:
        found = decide_claim(claim, deadline)
        if isinstance(found, Certificate):
            with deadline.watching():
                check_certificate(replace(found, claim=claim))
    except NO_DECISION as error:
        return Result(claim, Verdict.UNDECIDED, reason=str(error))
    if isinstance(found, Certificate):
        return Result(claim, Verdict.PROVED, ("certificate",), found)
    return Result(claim, Verdict.REFUTED, ("replay",), counterexample=told(found))
