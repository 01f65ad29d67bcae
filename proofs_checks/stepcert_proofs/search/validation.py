"""Making sure that a claim means something: it is defined everywhere, and its hypotheses can be met."""

from collections.abc import Iterable, Sequence

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.polynomials import simplified
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.language.exact import Point, describe, evaluate, holds, is_whole
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, all_of, conjuncts, names, parts
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.decide import find_point, sampled_points
from stepcert_theory.errors import InputError


def hazards(expr: Expr) -> list[Expr]:
    """Conditions under which a part of the expression is undefined, inner parts first."""
    found = []
    for part in parts(expr):
        operand = part.args[-1] if part.op in ("/", "sqrt") else None
        if operand is not None and not (operand.op == "number" and operand.value):
            found.append(Expr("==" if part.op == "/" else "<", operand, ZERO))
    return found


def _mend(hazard: Expr, variables: Sequence[str], known: Expr, deadline: Deadline) -> str:
    operand = hazard.args[0]
    if not names(operand):
        return "correct it"
    left, right = operand, ZERO
    if operand.op == "+" and len(operand.args) == 2 and operand.args[1].op == "neg":
        left, right = operand.args[0], operand.args[1].args[0]
    if hazard.op == "==" and find_point(variables, all_of([known, Expr("<", right, left)]), deadline) is None:
        left, right = right, left
    return f"add the condition {text(Expr('<' if hazard.op == '==' else '<=', right, left))}"


def require_defined(
    where: str, expr: Expr, variables: Sequence[str], known: Expr, deadline: Deadline
) -> None:
    for hazard in hazards(expr):
        if (point := find_point(variables, all_of([known, hazard]), deadline)) is not None:
            operand = hazard.args[0]
            fault = (
                f"it divides by {text(operand)}"
                if hazard.op == "=="
                else f"{text(operand)} is negative under a root"
            )
            place = (
                describe({name: point[name] for name in variables if name in names(operand)})
                or "any parameters"
            )
            raise InputError(
                f"{where} is undefined at {place}, where {fault}; {_mend(hazard, variables, known, deadline)}"
            )


def require_defined_conditions(
    conditions: Iterable[tuple[str, Expr]], variables: Sequence[str], known: Expr, deadline: Deadline
) -> None:
    """Each conjunct must be defined given those that cannot be undefined, whatever their order."""
    named = [(where, part) for where, condition in conditions for part in conjuncts(condition)]
    known = all_of([known, *(part for _, part in named if not hazards(part))])
    for where, part in named:
        for option in part.args if part.op == "or" else ():
            require_defined_conditions([(where, option)], variables, known, deadline)
        if part.op != "or":
            require_defined(where, part, variables, known, deadline)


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


def validate(statement: Statement, deadline: Deadline) -> Point:
    """Raise InputError if the claim means nothing; else return parameters that meet its hypotheses."""
    variables, hypotheses = statement.variables, statement.hypotheses
    if not names(statement.batch) and not _is_a_count(statement.batch):
        raise InputError(f"batch is {text(statement.batch)}, but must be a whole number of at least 1")
    conditions = [("batch", statement.domain), ("given", statement.given), ("when", statement.when)]
    require_defined_conditions(conditions, variables, all_of([]), deadline)
    point = witness(variables, hypotheses, deadline, statement.whole)
    values = [("rate", statement.rate), ("offset", statement.offset), ("distance", statement.distance)]
    for where, expr in (*values, *(("update", rule) for rule in statement.update.values())):
        require_defined(where, expr, variables, hypotheses, deadline)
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
    return point
