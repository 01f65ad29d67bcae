"""Expressions as Lean text: once as mathematics, for the theorem, and once as data, for the checker.

Of a claim, only operators, whole numbers and checked names are written, so it cannot bring in Lean code.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stepcert_proofs.language.expressions import COMPARISONS, ONE, Expr, is_scalar, names, number

_PLAIN = re.compile(
    r"(?![KV]$)([A-Za-z]|[u-z]s|lr|lam|wd|alpha|beta|gamma|delta|eps|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|rho|sigma|tau"
    r"|phi|psi|omega)_?[0-9]*"
)
# An operator's sign, how tightly it binds, and what it asks of its left and right operands.
_INFIX = {
    "or": ("∨", 0, 2, 0),
    "and": ("∧", 1, 2, 1),
    "<": ("<", 2, 3, 3),
    "<=": ("≤", 2, 3, 3),
    "==": ("=", 2, 3, 3),
    "+": ("+", 3, 3, 4),
    "-": ("-", 3, 3, 4),
    "*": ("*", 4, 4, 5),
    "/": ("/", 4, 4, 5),
    "scale": ("⬝", 5, 6, 5),
    "^": ("^", 6, 8, 8),
}
_NEGATION, CALL, ATOM = 3, 7, 8
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_CONSTRUCTORS = {
    "<": "lt",
    "<=": "le",
    "==": "eq",
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "div",
    "^": "pow",
}


def identifier(name: str) -> str:
    """A name that might be a word of Lean or of the library gets a subscript, which none of those has."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"{name!r} is not the name of a parameter")
    return name if _PLAIN.fullmatch(name) else f"{name}ᵤ"


def listed(items: Iterable[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


def numbered(name: str, number: int) -> str:
    return name + str(number).translate(_SUBSCRIPTS)


def conjoined(proofs: Sequence[str]) -> str:
    return f"⟨{', '.join(proofs)}⟩" if proofs[1:] else proofs[0]


def projections(proof: str, count: int) -> list[str]:
    """The proof of each part of a conjunction."""
    return [proof + ".2" * n + ".1" * (n < count - 1) for n in range(count)]


def binary(expr: Expr) -> Expr:
    """The top of the tree as Lean has it: two operands, a − b for a + (−b), and only whole numbers."""
    if expr.op == "number" and expr.value.denominator > 1:
        return Expr("/", number(expr.value.numerator), number(expr.value.denominator))
    if expr.op in ("+", "and", "or") and len(expr.args) == 1:
        return binary(expr.args[0])
    if expr.op == "+":
        *front, last = expr.args
        left = Expr("+", *front) if front[1:] else front[0]
        return Expr("-", left, last.args[0]) if last.op == "neg" else Expr("+", left, last)
    if expr.op in ("and", "or") and expr.args[2:]:
        return Expr(expr.op, expr.args[0], Expr(expr.op, *expr.args[1:]))
    return expr


@dataclass
class Mathematics:
    """Writes an expression. `vectors` and `scalars` give the text for the names that they hold."""

    vectors: Mapping[str, str] = field(default_factory=dict)
    scalars: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, expr: Expr, binding: int = 0) -> str:
        written, tightness = self._bare(binary(expr))
        return f"({written})" if tightness < binding else written

    def operand(self, expr: Expr) -> str:
        return self(expr, ATOM)

    def _is_vector(self, expr: Expr) -> bool:
        if expr.op in ("norm2", "dot") or is_scalar(expr, self.vectors):
            return False
        return expr.op in ("symbol", "grad") or any(map(self._is_vector, expr.args))

    def _bare(self, expr: Expr) -> tuple[str, int]:
        op, args = expr.op, expr.args
        if op in ("*", "/") and self._is_vector(expr):
            scalar, vector = args if self._is_vector(args[1]) else args[::-1]
            op, args = "scale", (scalar if op == "*" else Expr("/", ONE, scalar), vector)
        if op in (*COMPARISONS, "^") and not names(expr):  # else Lean would take these for natural numbers
            return f"({self(args[0])} : K) {_INFIX[op][0]} {self(args[1])}", _INFIX[op][1]
        if op in _INFIX:
            sign, tightness, left, right = _INFIX[op]
            return f"{self(args[0], left)} {sign} {self(args[1], right)}", tightness
        match op:
            case "number":
                return str(expr.value), ATOM
            case "symbol":
                return self.vectors.get(expr.name) or self.scalars.get(expr.name) or identifier(
                    expr.name
                ), ATOM
            case "neg":
                return f"-{self(args[0], CALL)}", _NEGATION
            case "dot":
                return f"⟪{self._vector(args[0])}, {self(args[1])}⟫", ATOM
            case "norm2":
                return f"norm2 {self._vector(args[0], ATOM)}", CALL
        return " ".join([op, *map(self.operand, args)]), CALL

    def _vector(self, expr: Expr, binding: int = 0) -> str:
        return self(expr, binding) if self._is_vector(expr) else f"({self(expr)} : V)"


mathematics = Mathematics()


def data(expr: Expr, variables: Mapping[Expr, int]) -> str:
    """The `Term` or `Condition` whose value is `mathematics(expr)`. Parameters and roots are numbered."""
    if (expr := binary(expr)) in variables:
        return f"(.var {variables[expr]})"
    if expr.op == "number":
        return f"(.num {expr.value})"
    if expr.op == "and" and not expr.args:
        return ".always"
    if expr.op == "^":
        return f"(.pow {data(expr.args[0], variables)} {expr.args[1].value})"
    return f"(.{_CONSTRUCTORS.get(expr.op, expr.op)} {' '.join(data(arg, variables) for arg in expr.args)})"
