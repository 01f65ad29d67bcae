"""That a bound on the step size is the largest, and that a claim fails wherever its hypotheses hold.

Where a block condition fails, a quadratic loss or a one-state MDP breaks the claim.
docs/reduction.md has the mathematics.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import reduce

from stepcert_proofs.kernel.checker import (
    check_certificate,
    check_defined,
    check_implication,
    check_witness,
    meaningful,
    require,
    terms_of,
)
from stepcert_proofs.kernel.context import FALSE, Implication, alternatives
from stepcert_proofs.kernel.defined import Named
from stepcert_proofs.kernel.polynomials import vanishes
from stepcert_proofs.kernel.proofs import Arguments, Certificate
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, holds
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, all_of, conjuncts, names, replaced
from stepcert_proofs.language.statement import ETA, Statement, parse_claim


@dataclass(frozen=True, eq=False)
class StepCertificate:
    """The claim holds for the steps that its `when` allows, and off the edges for no others."""

    bound: Certificate
    defined: tuple[Arguments, ...]  # for `terms_at_any_step`
    edges: tuple[int, ...]  # the places in `side_conditions` of weak inequalities that are taken as strict
    exception: Point | None  # if there are edges, a valid step that `when` does not allow
    necessary: Arguments  # for `necessity`
    finite: bool  # whether `positivity` also shows that some step is too long
    positive: Arguments  # for `positivity`

    @property
    def claim(self) -> Claim:
        return self.bound.claim


@dataclass(frozen=True, eq=False)
class FailureCertificate:
    """The claim's bound fails at all parameters that meet its hypotheses."""

    claim: Claim
    witness: Point
    arguments: Arguments  # for `failure`
    defined: tuple[Arguments, ...]


def side_conditions(statement: Statement) -> list[Expr]:
    return conjuncts(all_of([statement.domain, statement.given]))


def terms_at_any_step(statement: Statement) -> tuple[Named, Named]:
    (*conditions, when), values = terms_of(statement)
    return conditions, [*values, when]


def is_solved(when: Expr) -> bool:
    """Whether it is one bound on η itself, or none."""
    return [part.args[0] for part in conjuncts(when)] in ([], [ETA])


def limits(when: Expr) -> list[tuple[Expr, Expr]]:
    """The pairs (top, bottom), free of η, for which `when` says η·bottom < top, or in each case ≤."""
    kinds = {part.op for part in conjuncts(when)}
    require(kinds in (set(), {"<"}, {"<="}), "the condition is no bound on the step")
    found = []
    for left, top in (part.args for part in conjuncts(when)):
        bottom = replaced(left, {ETA: ONE})
        require(
            "eta" not in names(top) and vanishes(left - ETA * bottom), "the condition is not linear in eta"
        )
        found.append((top, bottom))
    return found


def positivity(statement: Statement, finite: bool) -> Implication:
    """The signs with which `when` can be solved for η."""
    pairs = limits(statement.when)
    positive = [] if is_solved(statement.when) else [top for top, _ in pairs]
    if positive and finite:
        positive.append(reduce(lambda a, b: Expr("max", a, b), (bottom for _, bottom in pairs)))
    goals = [Expr("<", ZERO, value) for value in positive]
    return Implication(statement.variables, all_of(side_conditions(statement)), goals)


def necessity(statement: Statement, edges: Collection[int]) -> Implication:
    sides = side_conditions(statement)
    weak = {place for place, side in enumerate(sides) if side.op == "<="}
    require(weak.issuperset(edges), "an edge is no weak inequality")
    inside = [Expr("<", *side.args) if place in edges else side for place, side in enumerate(sides)]
    [goals] = alternatives(statement.when)
    return Implication(
        statement.variables, all_of([*inside, *reduce_claim(statement).block_conditions]), goals
    )


def check_step(certificate: StepCertificate) -> None:
    statement = parse_claim(certificate.claim)
    check_certificate(certificate.bound)
    check_defined(statement.variables, *terms_at_any_step(statement), certificate.defined)
    for implication, arguments in (
        (positivity(statement, certificate.finite), certificate.positive),
        (necessity(statement, certificate.edges), certificate.necessary),
    ):
        if implication.goals:
            check_implication(implication, arguments)
    if certificate.edges:
        point = certificate.exception or {}
        check_witness(replace(statement, when=all_of(reduce_claim(statement).obligations)), point)
        require(not holds(statement.when, point), "the exception is within the bound")


def failure(statement: Statement) -> Implication:
    hypotheses = all_of([statement.hypotheses, *reduce_claim(statement).block_conditions])
    return Implication(statement.variables, hypotheses, [FALSE])


def check_failure(certificate: FailureCertificate) -> None:
    statement = meaningful(certificate.claim, certificate.witness, certificate.defined)
    check_implication(failure(statement), certificate.arguments)
