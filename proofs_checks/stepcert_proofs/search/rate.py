"""The smallest rate that one step obeys, for every step size."""

from dataclasses import replace
from itertools import count

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import Matrix, determinant, reduce_claim
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import ZERO, Expr, symbol
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, decide, follows_directly
from stepcert_proofs.search.validation import prove_claim_defined, validate, witness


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


def _near_the_limit(claim: Claim, limit: Expr, block: Matrix) -> Claim:
    """The term in r is not absorbed at the limiting rate, so claim a rate as near to it as one likes."""
    name = next(name for n in count() if (name := f"tau{n or ''}") not in parse_claim(claim).variables)
    tau, (_, cross), (_, constant) = symbol(name), *block
    return replace(
        claim,
        parameters=(*claim.parameters, name),
        when=f"{name} > 0",
        rate=text(limit + simplified(-cross / tau)),
        offset=text(simplified(-constant - cross * tau)),
    )


def _certified(claim: Claim, exact_roots: bool, deadline: Deadline) -> Certificate:
    statement = parse_claim(claim)
    arguments = decide(implication_of(statement), deadline, exact_roots=exact_roots).arguments
    if arguments is None:
        raise UndecidedError("the closed form fails at some parameters; restrict them with given")
    start = witness(statement.variables, statement.hypotheses, deadline, statement.whole)
    return Certificate(claim, start, arguments, prove_claim_defined(statement, deadline))


def find_rate(claim: Claim, deadline: Deadline) -> tuple[Expr, Certificate, str | None]:
    """A quadratic loss or a one-state MDP attains the factor; the certificate shows that it suffices."""
    claim = replace(claim, when=None, rate="0", offset=None, contracts=False)
    statement, formula, note = parse_claim(claim), None, None
    try:
        with deadline.watching():
            validate(statement, deadline)
            reduction = reduce_claim(statement)
            first, second = (_least_rate(block, reduction.metric) for block in reduction.blocks)
            formula = _larger(first, second, statement, deadline)
            claim = replace(claim, rate=text(formula))
            if claim.family == "sgd-moment":
                claim = _near_the_limit(claim, formula, reduction.blocks[0])
                note = (
                    f"a limit: for every {claim.when}, the rate {claim.rate} holds with offset {claim.offset}"
                )
            certificate = _certified(claim, len(reduction.metric) == 1, deadline)
    except NO_DECISION as error:
        guess = f"the rate seems to be {text(formula)}, but that is not proved: " if formula else ""
        raise UndecidedError(f"{guess}{error}") from None
    return formula, certificate, note
