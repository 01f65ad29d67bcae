"""The verdict on one claim."""

from dataclasses import dataclass, field, replace
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline, OutOfTimeError
from stepcert_proofs.kernel.checker import InvalidCertificateError, implication_of
from stepcert_proofs.kernel.polynomials import TooLargeError
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.replay import Counterexample
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import describe, sign
from stepcert_proofs.language.expressions import ZERO, Expr, all_of
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.rendering import Line, explain, latex_document, statement_lines
from stepcert_proofs.search.decide import UndecidedError, decide
from stepcert_proofs.search.refutation import counterexample_at
from stepcert_proofs.search.validation import validate
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

# A search that goes wrong, for whatever reason, must end as undecided.
NO_DECISION = (UndecidedError, OutOfTimeError, TooLargeError, InvalidCertificateError, RecursionError)

_SECONDS_FOR_A_BETTER_EXAMPLE = 0.5
_FACTS_USED = {
    "sgd-contraction": ("interpolation", "split", "unbiased noise", "semidefinite"),
    "sgd-moment": ("interpolation", "split", "unbiased noise", "trace", "semidefinite"),
    "q-contraction": ("maximum",),
}


@dataclass(frozen=True)
class Result:
    claim: Claim
    verdict: Verdict
    checked_by: tuple[str, ...] = ()
    certificate: Certificate | None = field(default=None, repr=False)
    counterexample: Counterexample | None = None
    reason: str | None = None

    @property
    def label(self) -> str:
        return self.claim.label

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The textbook facts of the trusted base that the proof uses."""
        return _FACTS_USED[self.claim.family] if self.certificate else ()

    def __bool__(self) -> bool:
        """True only if proved, so that `assert verify(...)` means what it says."""
        return self.verdict == Verdict.PROVED

    def __str__(self) -> str:
        return f"{self.label}: {self.verdict}\n\n{self.explanation}"

    @property
    def explanation(self) -> str:
        """The claim in full, and its proof or counterexample."""
        lines = (*statement_lines(parse_claim(self.claim)), Line(), *explain(self))
        return "\n".join(line.text for line in lines)

    def latex(self) -> str:
        """The claim with its proof or counterexample, to paste into a paper."""
        return latex_document(self)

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
        }


def require_bound(claim: Claim) -> None:
    if not (claim.rate or claim.contracts):
        raise InputError("the claim states no bound; give a rate, such as 1 - eta*m, or contracts")


def _with_positive_rate(statement: Statement, deadline: Deadline) -> Counterexample | None:
    """That a claimed rate is negative tells a reader little, so look briefly for a better failure."""
    narrowed = replace(statement, when=all_of([statement.when, Expr("<", ZERO, statement.rate)]))
    try:
        brief = Deadline(min(_SECONDS_FOR_A_BETTER_EXAMPLE, deadline.remaining()))
        point = decide(implication_of(narrowed), brief, statement.whole).point
    except NO_DECISION:
        return None
    return counterexample_at(statement, point) if point else None


def verify_claim(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
    deadline, statement = Deadline(time_limit), parse_claim(claim)
    require_bound(claim)
    try:
        with deadline.watching():
            witness = validate(statement, deadline)
            decision = decide(implication_of(statement), deadline, statement.whole, statement.hints)
    except NO_DECISION as error:
        return Result(claim, Verdict.UNDECIDED, reason=str(error))
    if decision.arguments is not None:
        return Result(
            claim, Verdict.PROVED, ("certificate",), Certificate(claim, witness, decision.arguments)
        )
    assert decision.point is not None
    if example := counterexample_at(statement, decision.point):
        if sign(example.claimed) < 0:
            example = _with_positive_rate(statement, deadline) or example
        return Result(claim, Verdict.REFUTED, ("replay",), counterexample=example)
    reason = f"the proof fails at {describe(decision.point)}, but no instance there breaks the claim"
    return Result(claim, Verdict.UNDECIDED, reason=f"{reason}; exclude those parameters")
