"""A proof or a counterexample for one claim."""

from dataclasses import replace

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.replay import Replay
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import describe, sign
from stepcert_proofs.language.expressions import ZERO, Expr, all_of
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, decide
from stepcert_proofs.search.refutation import counterexample_at
from stepcert_proofs.search.validation import require_eta_as_the_step, validate
from stepcert_theory.errors import InputError

_SECONDS_FOR_A_BETTER_EXAMPLE = 0.5


def require_bound(claim: Claim) -> None:
    if not (claim.rate or claim.contracts):
        raise InputError("the claim states no bound; give a rate, such as 1 - eta*m, or contracts")


def _with_positive_rate(statement: Statement, deadline: Deadline) -> Replay | None:
    """That a claimed rate is negative tells a reader little, so look briefly for a better failure."""
    narrowed = replace(statement, when=all_of([statement.when, Expr("<", ZERO, statement.rate)]))
    try:
        brief = Deadline(min(_SECONDS_FOR_A_BETTER_EXAMPLE, deadline.remaining()))
        point = decide(implication_of(narrowed), brief, statement.whole).point
    except NO_DECISION:
        return None
    return counterexample_at(statement, point) if point else None


def decide_claim(claim: Claim, deadline: Deadline) -> Certificate | Replay:
    """A certificate for the kernel to check, or a replay that breaks the claim. Else see NO_DECISION."""
    statement = parse_claim(claim)
    require_bound(claim)
    with deadline.watching():
        witness, defined = validate(statement, deadline)
        decision = decide(
            implication_of(statement), deadline, statement.whole, statement.hints, checked=False
        )
    if decision.arguments is not None:
        return Certificate(claim, witness, decision.arguments, defined)
    assert decision.point is not None
    require_eta_as_the_step(statement)
    if not (example := counterexample_at(statement, decision.point)):
        raise UndecidedError(
            f"the proof fails at {describe(decision.point)}, but no instance there breaks the claim; "
            "exclude those parameters"
        )
    return (_with_positive_rate(statement, deadline) or example) if sign(example.claimed) < 0 else example
