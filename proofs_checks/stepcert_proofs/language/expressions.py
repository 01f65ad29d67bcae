"""Expression trees.

SymPy would cancel (L − m)/(L − m) to 1 and so hide where it is undefined; these trees keep what was typed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from operator import attrgetter

from stepcert_theory.errors import InputError

BRANCHING = ("min", "max", "abs")
COMPARISONS = ("<", "<=", "==")
CONDITIONS = (*COMPARISONS, "and", "or")
_branches = attrgetter("branches")


class Expr:
    """An operation on `args`.

    `op` is number (with `value`), symbol (with `name`), + (of any number of terms), neg, *, /,
    ^ (to a whole number ≥ 0), min, max, abs, sqrt, grad, norm2, dot, or one of CONDITIONS.
    """

    __slots__ = ("_hash", "args", "branches", "name", "op", "value")

    def __init__(self, op: str, *args: Expr, name: str = "", value: Fraction = Fraction(0)) -> None:
        self.op, self.args, self.name, self.value = op, args, name, value
        self.branches: bool = op in BRANCHING or any(map(_branches, args))
        self._hash = hash((op, args, name, value.numerator, value.denominator))

    def __repr__(self) -> str:
        return self.name or (
            f"{self.op}({', '.join(map(repr, self.args))})" if self.args else str(self.value)
        )

    def __reduce__(self) -> tuple[object, ...]:
        # Built anew, since the hash of a text differs between processes.
        return partial(Expr, name=self.name, value=self.value), (self.op, *self.args)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and (self.op, self.name, self.value, self.args) == (other.op, other.name, other.value, other.args)
        )

    def __add__(self, other: Expr | int) -> Expr:
        return total([self, _lifted(other)])

    def __radd__(self, other: int) -> Expr:
        return _lifted(other) + self

    def __neg__(self) -> Expr:
        if self.op == "neg":
            return self.args[0]
        return self if self == ZERO else Expr("neg", self)

    def __sub__(self, other: Expr | int) -> Expr:
        return self + -_lifted(other)

    def __rsub__(self, other: int) -> Expr:
        return _lifted(other) - self

    def __mul__(self, other: Expr | int) -> Expr:
        if not isinstance(other, Expr | int):
            return NotImplemented
        other = _lifted(other)
        if ZERO in (self, other):
            return ZERO
        if ONE in (self, other):
            return other if self == ONE else self
        return Expr("*", self, other)

    def __rmul__(self, other: int) -> Expr:
        return _lifted(other) * self

    def __truediv__(self, other: Expr | int) -> Expr:
        return self if _lifted(other) == ONE else Expr("/", self, _lifted(other))

    def __rtruediv__(self, other: int) -> Expr:
        return _lifted(other) / self

    def __pow__(self, exponent: int) -> Expr:
        return self if exponent == 1 else Expr("^", self, number(exponent))


def number(value: Fraction | int) -> Expr:
    return Expr("number", value=Fraction(value)) if value >= 0 else Expr("neg", number(-value))


def symbol(name: str) -> Expr:
    return Expr("symbol", name=name)


ZERO, ONE = number(0), number(1)


def _lifted(value: Expr | int) -> Expr:
    return value if isinstance(value, Expr) else number(value)


def total(terms: Iterable[Expr]) -> Expr:
    kept = [term for term in terms if term != ZERO]
    return Expr("+", *kept) if len(kept) > 1 else kept[0] if kept else ZERO


def all_of(conditions: Iterable[Expr]) -> Expr:
    return Expr("and", *(part for condition in conditions for part in conjuncts(condition)))


def conjuncts(condition: Expr) -> list[Expr]:
    if condition.op != "and":
        return [condition]
    return [part for arg in condition.args for part in conjuncts(arg)]


def parts(*expressions: Expr) -> Iterator[Expr]:
    """Each distinct subexpression once, inner ones first."""
    found: dict[Expr, None] = {}

    def visit(siblings: Iterable[Expr]) -> None:
        for expr in siblings:
            if expr not in found:
                if expr.args:
                    visit(expr.args)
                found[expr] = None

    visit(expressions)
    return iter(found)


def names(*expressions: Expr) -> list[str]:
    return [part.name for part in parts(*expressions) if part.op == "symbol"]


def replaced(expr: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    new = dict(replacements)
    for part in parts(expr):
        if part not in new:
            new[part] = Expr(part.op, *(new[arg] for arg in part.args)) if part.args else part
    return new[expr]


def is_scalar(expr: Expr, states: Collection[str]) -> bool:
    return not any(part.name in states or part.op in ("grad", "norm2", "dot") for part in parts(expr))


class ExpressionError(InputError):
    """Bad input, with a {} in its message for each expression. `notation.printing.worded` writes them out."""

    def __init__(self, message: str, *expressions: Expr) -> None:
        super().__init__(message, *expressions)
        self.message, self.expressions = message, expressions
