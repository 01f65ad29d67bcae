"""The largest step size that gives a rate."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.notation.printing import text, to_sympy
from stepcert_proofs.rendering.counterexamples import Counterexample, told
from stepcert_proofs.search.bounds import StepBound
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.sharpest import find_sharpest
from stepcert_proofs.verdicts import Verdict


@dataclass(frozen=True)
class SharpestStep:
    label: str
    verdict: Verdict  # proved only if the bound is both valid and the largest
    steps: StepBound | None = None
    certificate: Certificate | None = field(default=None, repr=False)  # that the claim holds for these steps
    beyond: Counterexample | None = None
    note: str | None = None
    checked_by: tuple[str, ...] = ()

    @cached_property
    def bound(self) -> Any:
        """A SymPy expression, infinity if every step is valid, or None if there is no such bound."""
        from sympy import oo

        return self.steps and (to_sympy(self.steps.limit) if self.steps.limit else oo)

    @property
    def strict(self) -> bool | None:
        return self.steps.strict if self.steps else None

    def __str__(self) -> str:
        if not self.steps:
            return f"{self.label}: {self.verdict}\n  {self.note}"
        lines = [f"{self.label}: {self.steps.text}", "  A certificate proves the claim for these steps."]
        if self.beyond:
            lines += [
                "  A second shows that an instance breaks each longer step that is allowed, as here:",
                *(f"    {line}" for line in self.beyond.lines()),
            ]
        return "\n".join([*lines, *([f"  Note: {self.note}."] if self.note else [])])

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


def sharpest_step(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> SharpestStep:
    try:
        found = find_sharpest(claim, Deadline(time_limit))
    except NO_DECISION as error:
        return SharpestStep(claim.label, Verdict.UNDECIDED, note=str(error))
    beyond = told(found.beyond) if found.beyond else None
    return SharpestStep(
        claim.label, Verdict.PROVED, found.steps, found.certificate, beyond, found.note, ("certificate",)
    )
