"""Making sure that a claim means something: it is defined everywhere, and its hypotheses can be met."""

from collections.abc import Sequence

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import terms_of
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.defined import Named, definedness, operand_of, requirements
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.language.exact import Point, describe, evaluate, holds, is_whole
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, all_of, conjuncts, names
from stepcert_proofs.language.statement import ETA, Statement
from stepcert_proofs.notation.printing import text, worded
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.search.decide import decide, find_point, sampled_points
from stepcert_proofs.search.squares import Squares, discriminants
from stepcert_theory.errors import InputError


def hazards(expr: Expr) -> list[Expr]:
    """Conditions under which a part of the expression is undefined, inner parts first."""
    return [Expr("==" if goal.op == "<" else "<", operand_of(goal), ZERO) for goal in requirements(expr)]


def _mend(goal: Expr, implication: Implication, deadline: Deadline) -> str:
    operand = operand_of(goal)
    if not names(operand):
        return "correct it"
    left, right = operand, ZERO
    if operand.op == "+" and len(operand.args) == 2 and operand.args[1].op == "neg":
        left, right = operand.args[0], operand.args[1].args[0]
    above = all_of([implication.hypotheses, Expr("<", right, left)])
    if goal.op == "<" and find_point(implication.variables, above, deadline) is None:
        left, right = right, left
    return f"add the condition {text(Expr(goal.op, right, left))}"


def _undefined(implication: Implication, point: Point, terms: Named, deadline: Deadline) -> InputError:
    goal = next(goal for goal in implication.goals if not holds(goal, point))
    where, operand = next(where for where, expr in terms if goal in requirements(expr)), operand_of(goal)
    fault = (
        f"it divides by {text(operand)}" if goal.op == "<" else f"{text(operand)} is negative under a root"
    )
    place = describe({name: point[name] for name in implication.variables if name in names(operand)})
    mend = _mend(goal, implication, deadline)
    return InputError(f"{where} is undefined at {place or 'any parameters'}, where {fault}; {mend}")


@worded()
def prove_defined(
    variables: Sequence[str],
    conditions: Named,
    values: Named,
    deadline: Deadline,
    squares: Sequence[Squares] = (),
    checked: bool = True,
) -> tuple[Arguments, ...]:
    """The arguments that `check_defined` wants, or an InputError that names a point with no value."""
    found = []
    for implication in definedness(variables, conditions, values):
        decision = decide(implication, deadline, squares=squares, checked=checked)
        if decision.arguments is None:
            assert decision.point is not None
            raise _undefined(implication, decision.point, [*conditions, *values], deadline)
        found.append(decision.arguments)
    return tuple(found)


@worded()
def prove_claim_defined(statement: Statement, deadline: Deadline) -> tuple[Arguments, ...]:
    return prove_defined(
        statement.variables, *terms_of(statement), deadline, discriminants(statement), checked=False
    )


def witness(
    variables: Sequence[str], hypotheses: Expr, deadline: Deadline, whole: Sequence[Expr] = ()
) -> Point:
    point = next(sampled_points(variables, hypotheses, whole), None)
    if point is None and (point := find_point(variables, hypotheses, deadline, whole)) is None:
        counts = f", with {' and '.join(map(text, whole))} whole" if whole else ""
        raise InputError(
            f"no parameters satisfy {text(hypotheses)}{counts}; "
            "the claim would be empty, so loosen a condition"
        )
    return point


def _is_a_count(constant: Expr) -> bool:
    return holds(Expr("<=", ONE, constant), {}) and is_whole(evaluate(constant, {}))


@worded()
def validate(statement: Statement, deadline: Deadline) -> tuple[Point, tuple[Arguments, ...]]:
    """Raise InputError if the claim means nothing; else return a witness, and why it is defined."""
    variables, hypotheses = statement.variables, statement.hypotheses
    if not names(statement.batch) and not _is_a_count(statement.batch):
        raise InputError(f"batch is {text(statement.batch)}, but must be a whole number of at least 1")
    defined = prove_claim_defined(statement, deadline)
    point = witness(variables, hypotheses, deadline, statement.whole)
    for condition in reduce_claim(statement).definite_distance:
        minor = simplified(condition.args[1])
        if minor.op == "number" and minor.value:
            continue
        if (
            bad := find_point(variables, all_of([hypotheses, Expr("<=", minor, ZERO)]), deadline)
        ) is not None:
            place = f" at {describe({name: bad[name] for name in names(minor)})}" if names(minor) else ""
            raise InputError(
                f"distance is not positive definite{place}, so it can be 0 or less for runs that differ; "
                "add norm2 terms until it covers every state vector, or restrict the parameters"
            )
    return point, defined


def require_eta_as_the_step(statement: Statement) -> None:
    """For a claim that fails: refuse it if it leaves eta free, and bounds a name that the step never uses."""
    stated = [
        part for part in conjuncts(all_of([statement.when, statement.given])) if part != Expr("<", ZERO, ETA)
    ]
    named = names(*stated, statement.rate, statement.offset)
    used = names(statement.domain, statement.distance, *statement.update.values())
    idle = [name for name in named if name not in used and name != statement.rate.name]
    if idle and "eta" not in named and "eta" in names(*statement.update.values()):
        raise InputError(
            f"the step size is eta, which the claim leaves free, and {idle[0]} plays no part in the step; "
            f'if {idle[0]} is your step size, call it eta, or set step_size = "{idle[0]}" in a claim of the '
            "family lemma"
        )
