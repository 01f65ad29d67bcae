"""What must be shown for a statement to be defined: no divisor is 0, and no radicand is negative."""

from collections.abc import Iterable, Iterator, Sequence

from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.language.expressions import (
    ZERO,
    Expr,
    ExpressionError,
    all_of,
    conjuncts,
    is_scalar,
    names,
    parts,
)

type Named = Sequence[tuple[str, Expr]]  # each expression with the key under which the user wrote it


def requirements(*expressions: Expr) -> list[Expr]:
    """0 < divisor² and 0 ≤ radicand, inner ones first."""
    operands = ((part.op, part.args[-1]) for part in parts(*expressions) if part.op in ("/", "sqrt"))
    found = (
        Expr("<", ZERO, operand**2) if op == "/" else Expr("<=", ZERO, operand)
        for op, operand in operands
        if not (operand.op == "number" and operand.value)
    )
    return list(dict.fromkeys(found))


def operand_of(requirement: Expr) -> Expr:
    return requirement.args[1].args[0] if requirement.op == "<" else requirement.args[1]


def _of_conditions(conditions: Iterable[Expr], known: list[Expr]) -> Iterator[tuple[Expr, list[Expr]]]:
    """A conjunct may rely on those that cannot be undefined, and on those before it."""
    all_parts = conjuncts(all_of(conditions))
    known = [*known, *(part for part in all_parts if not requirements(part))]
    for part in filter(requirements, all_parts):
        if part.op == "or":
            for option in part.args:
                yield from _of_conditions([option], known)
        else:
            yield all_of(known), requirements(part)
        known = [*known, part]


def definedness(variables: Sequence[str], conditions: Named, values: Named) -> list[Implication]:
    """If these hold, the conditions are defined, and so are the values wherever the conditions are met."""
    hypotheses = [condition for _, condition in conditions]
    found = [Implication(variables, known, goals) for known, goals in _of_conditions(hypotheses, [])]
    goals = requirements(*(value for _, value in values))
    for operand in map(operand_of, goals):
        if not is_scalar(operand, set(names(operand)) - set(variables)):
            raise ExpressionError(
                "{} is not supported in a divisor or under a root; only parameters may stand there", operand
            )
    return [*found, Implication(variables, all_of(hypotheses), goals)] if goals else found
