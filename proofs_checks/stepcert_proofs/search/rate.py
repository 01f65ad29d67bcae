"""The smallest rate that one step obeys, for every step size."""

from dataclasses import replace

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.rates import RateCertificate, attainment, holding_claim
from stepcert_proofs.kernel.reduction import Matrix, Reduction, determinant, reduce_claim
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import ZERO, Expr, symbol
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, follows_directly, prove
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


def _offset_above_the_limit(claim: Claim, block: Matrix) -> str:
    """The least offset that absorbs the term in r, at a rate of tau above the tight one."""
    tau, (_, cross), (_, constant) = symbol(holding_claim(claim, None).parameters[-1]), *block
    return text(simplified(-constant) + simplified(cross**2 / tau))


def _certified(claim: Claim, reduction: Reduction, deadline: Deadline) -> RateCertificate:
    offset = _offset_above_the_limit(claim, reduction.blocks[0]) if claim.family == "sgd-moment" else None
    statement = parse_claim(holding := holding_claim(claim, offset))
    fault = "it fails at some parameters; restrict them with given"
    arguments = prove(implication_of(statement), deadline, fault, exact_roots=len(reduction.metric) == 1)
    start = witness(statement.variables, statement.hypotheses, deadline, statement.whole)
    bound = Certificate(holding, start, arguments, prove_claim_defined(statement, deadline))
    fault = "nothing attains it at some parameters"
    return RateCertificate(claim, bound, prove(attainment(parse_claim(claim)), deadline, fault))


def find_rate(claim: Claim, deadline: Deadline) -> RateCertificate:
    claim = replace(claim, when=None, rate="0", offset=None, contracts=False)
    statement = parse_claim(claim)
    with deadline.watching():
        validate(statement, deadline)
        reduction = reduce_claim(statement)
        first, second = (_least_rate(block, reduction.metric) for block in reduction.blocks)
        formula = text(_larger(first, second, statement, deadline))
        try:
            return _certified(replace(claim, rate=formula), reduction, deadline)
        except NO_DECISION as error:
            raise UndecidedError(f"the rate seems to be {formula}, but that is not proved: {error}") from None
