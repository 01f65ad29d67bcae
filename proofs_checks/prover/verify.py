"""The verdict on one claim."""

from dataclasses import dataclass
from typing import Any

from proofs_checks.certificates.checker import InvalidCertificateError, implication_of
from proofs_checks.certificates.proofs import Certificate
from proofs_checks.claims.claim import Claim
from proofs_checks.claims.exact import describe
from proofs_checks.claims.polynomials import TooLargeError
from proofs_checks.claims.statement import parse_claim
from proofs_checks.prover.deadline import DEFAULT_TIME_LIMIT, Deadline, OutOfTimeError
from proofs_checks.prover.decide import UndecidedError, decide
from proofs_checks.prover.instances import Counterexample
from proofs_checks.prover.refutation import counterexample_at
from proofs_checks.prover.validation import validate
from proofs_checks.verdicts import Verdict
from theory.errors import InputError

# A search that goes wrong, for whatever reason, must end as undecided.
NO_DECISION = (UndecidedError, OutOfTimeError, TooLargeError, InvalidCertificateError, RecursionError)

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
    certificate: Certificate | None = None
    counterexample: Counterexample | None = None
    reason: str | None = None

    @property
    def label(self) -> str:
        return self.claim.label

    @property
    def rests_on(self) -> tuple[str, ...]:
        """The textbook facts of the trusted base that the proof uses."""
        return _FACTS_USED[self.claim.family] if self.certificate else ()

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


def verify_claim(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
    deadline, statement = Deadline(time_limit), parse_claim(claim)
    require_bound(claim)
    try:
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
        return Result(claim, Verdict.REFUTED, ("replay",), counterexample=example)
    reason = f"a condition of the proof fails at {describe(decision.point)}, but no instance there breaks the claim"
    return Result(claim, Verdict.UNDECIDED, reason=f"{reason}; exclude those parameters")
