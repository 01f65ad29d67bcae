"""Expression trees as claim text, as LaTeX and as SymPy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from stepcert_proofs.language.exact import evaluate
from stepcert_proofs.language.expressions import COMPARISONS, ZERO, Expr, ExpressionError, names
from stepcert_proofs.notation.widths import width
from stepcert_theory.errors import InputError

_BINDING = {"or": 0, "and": 1, "<": 2, "<=": 2, "==": 2, "+": 3, "neg": 3, "*": 4, "/": 4, "^": 5}
_TIGHTEST = 6
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi "
    "pi rho sigma tau phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_SOLUTIONS = ("ws", "xs", "ys", "zs")  # how x* is typed
_WIDEST_UNBROKEN = 230  # points; TeX cannot break a line inside a fraction or a root
_LATEX_SIGNS = {"<=": r"\le", ">=": r"\ge", "==": "=", "and": r"\text{ and }", "or": r"\text{ or }"}
_LATEX_FORMS = {
    "/": r"\frac{{{}}}{{{}}}",
    "abs": r"\left|{}\right|",
    "sqrt": r"\sqrt{{{}}}",
    "grad": r"\nabla f\left({}, \xi\right)",
    "norm2": r"\left\|{}\right\|^2",
    "dot": r"\left\langle {}, {}\right\rangle",
}


def _decimal(value: Fraction) -> str:
    """A typed number, which always ends."""
    return f"{Context(prec=1000).divide(Decimal(value.numerator), Decimal(value.denominator)):f}"


def _operands(expr: Expr) -> tuple[str, tuple[Expr, ...]]:
    """An operator and its operands as one would write them: m > 0, and min(a, b, c)."""
    if (
        expr.op in ("<", "<=")
        and expr.args[0].op == "number"
        and (names(expr.args[1]) or expr.args[0] == ZERO)
    ):
        return expr.op.replace("<", ">"), expr.args[::-1]
    if expr.op in ("min", "max") and expr.args[0].op == expr.op:
        return expr.op, (*_operands(expr.args[0])[1], expr.args[1])
    return expr.op, expr.args


class _Text:
    brackets, power, call = "({})", "{}^{}", "{}({})"

    def __call__(self, expr: Expr, binding: int = 0) -> str:
        written = self.bare(expr)
        return self.brackets.format(written) if self.binding(expr) < binding else written

    def binding(self, expr: Expr) -> int:
        return _BINDING.get(expr.op, _TIGHTEST)

    def word(self, word: str) -> str:
        return word

    def bare(self, expr: Expr) -> str:
        op, args = _operands(expr)
        match op:
            case "number":
                return _decimal(expr.value)
            case "symbol":
                return self.word(expr.name)
            case "bracket":
                return self.brackets.format(self(args[0]))
            case "neg":
                return "-" + self(args[0], 4)
            case "+":
                later = (
                    f" - {self(arg.args[0], 4)}" if arg.op == "neg" else f" + {self(arg, 3)}"
                    for arg in args[1:]
                )
                return self(args[0], 3) + "".join(later).replace(" + -", " - ")
            case "*":
                return self.product(self(args[0], 4), self(args[1], 4))
            case "/":
                return f"{self(args[0], 4)}/{self(args[1], 5)}"
            case "^":
                return self.power.format(self(args[0], _TIGHTEST), self(args[1]))
            case "value" | "gradient" | "map":
                return f"{args[0].name}{"'" * (op == 'gradient')}({', '.join(map(self, args[1:]))})"
            case "entry":
                return f"{args[0].name}[{', '.join(map(self, args[1:]))}]"
            case "choice":
                args = args[:3]
        if expr.op in (*COMPARISONS, "and", "or"):
            return f" {self.word(op)} ".join(self(arg, _BINDING[expr.op]) for arg in args)
        return self.call.format(op, ", ".join(map(self, args)))

    def product(self, left: str, right: str) -> str:
        return f"{left}*{right}"


class _Latex(_Text):
    brackets, power, call = r"\left({}\right)", "{}^{{{}}}", r"\{}\left({}\right)"

    def __init__(self, forms: dict[str, str]) -> None:
        self.forms = forms

    def word(self, word: str) -> str:
        if word in _LATEX_SIGNS or not word[0].isalpha():
            return _LATEX_SIGNS.get(word, word)
        if word in _SOLUTIONS:
            return rf"{word[0]}_{{\star}}"
        stem, index = re.split(r"_|(?=[0-9])|$", word, maxsplit=1)
        letter = f"\\{stem}" if stem in _GREEK.split() else stem if len(stem) == 1 else rf"\mathrm{{{stem}}}"
        return letter + "_{" + index.replace("_", r"\_") + "}" if index else letter

    def bare(self, expr: Expr) -> str:
        if expr.op not in self.forms:
            return self.of_a_lemma(expr) or super().bare(expr)
        args = list(map(self, expr.args))
        if expr.op in ("/", "sqrt") and max(map(width, args)) > _WIDEST_UNBROKEN:
            last = self.brackets.format(args[-1])
            if expr.op == "sqrt":
                return self.brackets.format(f"{last}^{{1/2}}")
            top = self.brackets.format(args[0]) if self.binding(expr.args[0]) < 4 else args[0]
            return f"{top} {last}^{{-1}}"
        return self.forms[expr.op].format(*args)

    def of_a_lemma(self, expr: Expr) -> str | None:
        def applied(name: str, *args: Expr) -> str:
            inside = ", ".join(map(self, args))
            return name + (self.brackets.format(inside) if r"\frac" in inside else f"({inside})")

        match expr.op, expr.args:
            case "value" | "map" | "gradient", (name, *args):
                return applied("\\nabla " * (expr.op == "gradient") + self(name), *args)
            case "E", (body, *draws):
                mean = r"\mathbb{E}" + (f"_{{{', '.join(map(self, draws))}}}" if draws else "")
                alone = body.op in ("norm2", "dot")
                return mean + (self(body) if alone else rf"\left[{self(body)}\right]")
            case "prox" | "resolvent", (name, step, point, *draw):
                subject = self(name) + "".join(rf"(\cdot, {self(i)})" for i in draw)
                return applied(rf"\operatorname{{{expr.op}}}_{{{self(step, 4)} {subject}}}", point)
            case "project", (name, point):
                return applied(rf"\operatorname{{proj}}_{{{self(name)}}}", point)
            case "average", (size, body, *draws):
                return applied(rf"\operatorname{{average}}_{{{', '.join(map(self, (size, *draws)))}}}", body)
            case "choice", (chance, heads, tails, _):
                return applied(r"\operatorname{choice}", chance, heads, tails)
        return None

    def product(self, left: str, right: str) -> str:
        if right[0].isdigit() or right.startswith(r"\frac"):
            return rf"{left} \cdot {right}"
        # Without the space, m times lam would read as one word.
        return left + (r"\," if r"\mathrm" in left + right else " ") + right


text = _Text()
latex = _Latex(_LATEX_FORMS)
latex_without_f_and_xi = _Latex(_LATEX_FORMS | {"grad": r"\mathrm{{grad}}\left({}\right)"})


def to_sympy(expr: Expr) -> Any:
    import sympy

    functions = {
        "min": sympy.Min,
        "max": sympy.Max,
        "abs": sympy.Abs,
        "sqrt": sympy.sqrt,
        "/": lambda a, b: a / b,
    }
    return sympy.Add(evaluate(expr, {name: sympy.Symbol(name) for name in names(expr)}, functions))


@contextmanager
def worded() -> Iterator[None]:
    """Write out the expressions in an error of the language or the kernel, which print nothing."""
    try:
        yield
    except ExpressionError as error:
        raise InputError(error.message.format(*map(text, error.expressions))) from None
