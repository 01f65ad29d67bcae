"""The smallest rate that one step obeys, for every step size."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from proofs_checks.certificates.checker import implication_of
from proofs_checks.certificates.context import Implication
from proofs_checks.certificates.proofs import Certificate
from proofs_checks.claims.claim import Claim
from proofs_checks.claims.expressions import ZERO, Expr, symbol
from proofs_checks.claims.polynomials import simplified
from proofs_checks.claims.printing import text, to_sympy
from proofs_checks.claims.reduction import Matrix, determinant, reduce_claim
from proofs_checks.claims.statement import Statement, parse_claim
from proofs_checks.prover.deadline import DEFAULT_TIME_LIMIT, Deadline
from proofs_checks.prover.decide import UndecidedError, decide, follows_directly
from proofs_checks.prover.validation import validate
from proofs_checks.prover.verify import NO_DECISION
from proofs_checks.verdicts import Verdict


@dataclass(frozen=True)
class TightRate:
    label: str
    verdict: Verdict
    formula: Expr | None = None
    certificate: Certificate | None = None
    note: str | None = None

    @cached_property
    def rate(self) -> Any:
        """The factor as a SymPy expression, or None."""
        return self.formula and to_sympy(self.formula)

    @property
    def checked_by(self) -> tuple[str, ...]:
        return ("certificate",) if self.certificate else ()

    def to_json(self) -> dict[str, Any]:
        formula = self.formula and text(self.formula)
        return {
            "label": self.label,
            "verdict": self.verdict,
            "rate": formula,
            "checked_by": list(self.checked_by),
            "note": self.note,
        }


def _least_rate(block: Matrix, metric: Matrix) -> Expr:
    """The largest ρ at which ρ·metric + block is singular."""
    if len(metric) == 1:
        return simplified(-block[0][0] / metric[0][0])
    if len(metric) > 2:
        raise UndecidedError(
            "with three or more state vectors the rate has no short closed form; verify a rate instead"
        )
    (a, b), (_, c) = metric
    volume = determinant(metric, (0, 1), (0, 1))
    half_trace = (2 * b * block[0][1] - c * block[0][0] - a * block[1][1]) / (2 * volume)
    radicand = simplified(half_trace**2 - determinant(block, (0, 1), (0, 1)) / volume)
    return simplified(half_trace) + (ZERO if radicand == ZERO else Expr("sqrt", radicand))


def _larger(a: Expr, b: Expr, statement: Statement, deadline: Deadline) -> Expr:
    for small, large in ((b, a), (a, b)):
        if follows_directly(
            Implication(statement.variables, statement.hypotheses, [Expr("<=", small, large)]), deadline
        ):
            return large
    by_distance = simplified((a + b) / 2) + Expr("abs", simplified((a - b) / 2))
    return min(Expr("max", a, b), by_distance, key=lambda form: len(text(form)))


def tight_rate(claim: Claim, time_limit: float = DEFAULT_TIME_LIMIT) -> TightRate:
    """The factor is attained by a quadratic loss or a one-state MDP; the certificate shows that it suffices."""
    deadline = Deadline(time_limit)
    claim = replace(claim, when=None, rate="0", offset=None, contracts=False)
    statement, formula, note = parse_claim(claim), None, None
    try:
        witness, reduction = validate(statement, deadline), reduce_claim(statement)
        first, second = (_least_rate(block, reduction.metric) for block in reduction.blocks)
        formula = _larger(first, second, statement, deadline)
        claim = replace(claim, rate=text(formula))
        if claim.family == "sgd-moment":
            # The term in r is not absorbed at the limit, so prove a rate as near to it as one likes.
            name = "tau" + "_" * max(len(variable) for variable in statement.variables) * (
                "tau" in statement.variables
            )
            tau, (_, cross), (_, constant) = symbol(name), *reduction.blocks[0]
            rate, offset = formula + simplified(-cross / tau), simplified(-constant - cross * tau)
            claim = replace(
                claim,
                parameters=(*claim.parameters, name),
                when=f"{name} > 0",
                rate=text(rate),
                offset=text(offset),
            )
            witness = {**witness, name: witness["eta"]}
            note = (
                f"a limit: for every {name} > 0, the rate {claim.rate} holds with the offset {claim.offset}"
            )
        arguments = decide(
            implication_of(parse_claim(claim)), deadline, exact_roots=len(reduction.metric) == 1
        ).arguments
        if arguments is None:
            raise UndecidedError("the closed form fails at some parameters; restrict them with given")
    except NO_DECISION as error:
        return TightRate(claim.label, Verdict.UNDECIDED, formula, note=str(error))
    return TightRate(claim.label, Verdict.PROVED, formula, Certificate(claim, witness, arguments), note)
