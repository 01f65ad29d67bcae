"""Evaluating an expression at a point, with no rounding."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from math import isqrt
from typing import Any

from stepcert_proofs.language.expressions import Expr

# A Fraction or, under an irrational square root, a SymPy number.
type Number = Any
type Point = Mapping[str, Number]


def sign(value: Number) -> int:
    if isinstance(value, Fraction | int):
        value = value.numerator
    else:
        from sympy import Dummy, PrecisionExhausted, minimal_polynomial

        try:
            # Strict evaluation raises unless its digits, and so the sign, are certain.
            value = value.evalf(5, strict=True, maxn=5000)
        except PrecisionExhausted:
            # SymPy's own is_zero is wrong for some nested roots.
            if minimal_polynomial(value, Dummy()).is_Symbol:
                return 0
            raise
    return 1 if value > 0 else -1 if value < 0 else 0


def tidy(value: Number) -> Number:
    if isinstance(value, Fraction | int):
        return Fraction(value)
    from sympy import radsimp

    value = radsimp(value).expand()
    return Fraction(int(value.p), int(value.q)) if value.is_Rational else value


def square_root(value: Number) -> Number:
    if sign(value) < 0:
        raise ArithmeticError("the square root of a negative number")
    if isinstance(value := tidy(value), Fraction):
        root = Fraction(isqrt(value.numerator), isqrt(value.denominator))
        if root * root == value:
            return root
    from sympy import sqrt

    return sqrt(value)


def _divided(a: Number, b: Number) -> Number:
    if sign(b) == 0:
        raise ZeroDivisionError("a division by zero")
    return a / b


_OPERATIONS: dict[str, Any] = {
    "+": lambda *terms: sum(terms),
    "neg": lambda a: -a,
    "*": lambda a, b: a * b,
    "/": _divided,
    "^": lambda a, b: a ** int(b),
    "min": lambda a, b: a if sign(b - a) >= 0 else b,
    "max": lambda a, b: b if sign(b - a) >= 0 else a,
    "abs": lambda a: sign(a) * a,
    "sqrt": square_root,
    "<": lambda a, b: sign(b - a) > 0,
    "<=": lambda a, b: sign(b - a) >= 0,
    "==": lambda a, b: sign(b - a) == 0,
}


def evaluate(expr: Expr, point: Point, functions: Mapping[str, Callable[..., Number]] = {}) -> Number:
    """The value of `expr`; ArithmeticError where it has none."""
    operations = {**_OPERATIONS, **functions}
    values: dict[Expr, Number] = {}

    def value(part: Expr) -> Number:
        if not part.args:
            return point[part.name] if part.op == "symbol" else part.value
        if part not in values:
            values[part] = operations[part.op](*map(value, part.args))
        return values[part]

    return value(expr)


def holds(condition: Expr, point: Point) -> bool:
    """Whether the condition is true. A comparison of something undefined is not."""
    if condition.op in ("and", "or"):
        return (all if condition.op == "and" else any)(holds(arg, point) for arg in condition.args)
    try:
        return bool(evaluate(condition, point))
    except ArithmeticError:
        return False


def is_whole(value: Number) -> bool:
    return isinstance(value := tidy(value), Fraction) and value.denominator == 1


def describe(point: Point) -> str:
    return ", ".join(f"{name} = {tidy(value)}" for name, value in point.items())
