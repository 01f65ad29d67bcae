"""The smallest rate that one step obeys."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.notation.printing import text, to_sympy
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.rate import find_rate
from stepcert_proofs.verdicts import Verdict


@dataclass(frozen=True)
class TightRate:
    label: str
    verdict: Verdict
    formula: Expr | None = None
    certificate: Certificate | None = field(default=None, repr=False)
    note: str | None = None
    checked_by: tuple[str, ...] = ()

    @cached_property
    def rate(self) -> Any:
        """The factor as a SymPy expression, or None."""
        return self.formula and to_sympy(self.formula)

    def __str__(self) -> str:
        if not (self.formula and self.certificate):
            return f"{self.label}: {self.verdict}\n  {self.note}"
        worst = "one-state MDP" if self.certificate.claim.family == "q-contraction" else "quadratic loss"
        lines = [
            f"{self.label}: {text(self.formula)}",
            f"  A certificate proves it, and a {worst} attains it.",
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
    try:
        formula, certificate, note = find_rate(claim, Deadline(time_limit))
    except NO_DECISION as error:
        return TightRate(claim.label, Verdict.UNDECIDED, note=str(error))
    return TightRate(claim.label, Verdict.PROVED, formula, certificate, note, ("certificate",))
