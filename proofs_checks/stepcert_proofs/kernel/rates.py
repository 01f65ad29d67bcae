"""That a rate is tight: it holds, and no smaller one does.

A block that is not definite has a direction in which a quadratic loss or a one-state MDP leaves no slack.
docs/reduction.md has the mathematics.
"""

from dataclasses import dataclass, replace
from itertools import count

from stepcert_proofs.kernel.checker import check_certificate, check_implication, require
from stepcert_proofs.kernel.context import FALSE, Implication
from stepcert_proofs.kernel.defined import requirements
from stepcert_proofs.kernel.proofs import Arguments, Certificate
from stepcert_proofs.kernel.reduction import determinant, reduce_claim
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import ZERO, Expr, all_of
from stepcert_proofs.language.statement import Statement, parse_claim


@dataclass(frozen=True, eq=False)
class RateCertificate:
    claim: Claim  # with the tight rate
    bound: Certificate  # of `holding_claim`
    attained: Arguments  # for `attainment`


def holding_claim(claim: Claim, offset: str | None) -> Claim:
    """What holds. In sgd-moment the term in r is not absorbed at the tight rate, but at any above it."""
    if claim.family != "sgd-moment":
        return claim
    taken = parse_claim(claim).variables
    tau = next(name for n in count() if (name := f"tau{n or ''}") not in taken)
    rate = f"({claim.rate}) + {tau}"
    return replace(claim, parameters=(*claim.parameters, tau), when=f"{tau} > 0", rate=rate, offset=offset)


def attainment(statement: Statement) -> Implication:
    """The two determinants are never both > 0. In sgd-moment only the entries for r² count."""
    reduction = reduce_claim(statement)
    rows = range(len(reduction.metric))
    slack = [Expr("<", ZERO, determinant(block, rows, rows)) for block in reduction.blocks]
    # The certificate of the bound has shown the requirements.
    hypotheses = all_of([statement.hypotheses, *requirements(statement.rate), *slack])
    return Implication(statement.variables, hypotheses, [FALSE])


def check_rate(certificate: RateCertificate) -> None:
    claim, bound = certificate.claim, certificate.bound
    require(claim.rate and not (claim.when or claim.offset), "a tight rate has a rate, no when and no offset")
    holding = holding_claim(claim, bound.claim.offset)
    require(bound.claim.to_keys() == holding.to_keys(), "the bound that is proved has another claim")
    check_certificate(bound)
    check_implication(attainment(parse_claim(claim)), certificate.attained)
