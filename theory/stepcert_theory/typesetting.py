"""Expressions as the paper would print them, in LaTeX and in plain text: 1 − ηm, not -eta*m + 1."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from stepcert_theory.matrices import N
from stepcert_theory.symbols import eta, t

# Name of a symbol: its text and its LaTeX.
_NAMES = {
    "eta": ("η", r"\eta"),
    "gamma": ("γ", r"\gamma"),
    "rho": ("ρ", r"\rho"),
    "mu": ("μ", r"\mu"),
    "epsilon": ("ε", r"\varepsilon"),
    "theta": ("θ", r"\theta"),
    "tau": ("τ", r"\tau"),
    "xi": ("ξ", r"\xi"),
    "Xi": ("Ξ", r"\Xi"),
    "Gamma": ("Γ", r"\Gamma"),
    "Delta": ("Δ", r"\Delta"),
    "Lambda": ("Λ", r"\Lambda"),
    "Sigma_star": ("Σ*", r"\Sigma^{*}"),
    "theta_star": ("θ*", r"\theta^{*}"),
    "N": ("E[ΞΛΞᵀ]", r"\mathbb{E}[\Xi \Lambda \Xi^{T}]"),
    "initial": ("x₀", "x_{0}"),
    "noise": ("E‖ε‖²", r"\mathbb{E}\|\varepsilon\|^{2}"),
    "lipschitz": ("Lip(f)", r"\mathrm{Lip}(f)"),
    "spread": ("E[W²]", r"\mathbb{E}[W^{2}]"),
}
_SPELLING = {
    "**-1": "⁻¹", "**(-1)": "⁻¹", "**t": "ᵗ", "**k": "ᵏ", ".T": "ᵀ", "*": "", "-": "−",
    "<=": "≤", ">=": "≥", "sqrt": "√", "Trace": "tr", "Min": "min", "Max": "max",
}  # fmt: skip


def _scalar(term: Any) -> Any:
    return term.as_coeff_mmul()[0] if term.is_Matrix else term


def _is_negative(term: Any) -> bool:
    return bool(_scalar(term).could_extract_minus_sign())


def _in_reading_order(total: Any) -> list[Any]:
    """Rising powers of η, short terms first, and no leading minus sign."""

    def size(term: Any) -> tuple[Any, ...]:
        scalar = _scalar(term)
        power = scalar.as_coeff_exponent(eta)[1]
        unsigned = -scalar if _is_negative(term) else scalar
        return not term.has(t), power, term.has(N), len(term.free_symbols), sympy.count_ops(unsigned)

    terms = sorted(total.args if total.is_Matrix else total.as_ordered_terms(order="lex"), key=size)
    if terms[0].is_number and terms[0] > 1 and not any(map(_is_negative, terms)) and not total.has(eta):
        terms.append(terms.pop(0))
    first = next((i for i, term in enumerate(terms) if not _is_negative(term)), 0)
    return [terms.pop(first), *terms]


def _place(factor: Any) -> tuple[Any, ...]:
    """Numbers, η, other letters, brackets, and last what the brackets act on."""
    base = factor.as_base_exp()[0]
    is_operand = base.is_Symbol and base.name in ("initial", "noise", "spread")
    return not factor.is_number, base != eta, is_operand, not base.is_Symbol, sympy.default_sort_key(base)


def _one_first(inside: Any) -> Any:
    """|1 − η| for |η − 1|."""
    return -inside if inside.as_coeff_Add()[0] < 0 else inside


class _PaperOrder:
    _print: Any

    def _print_Mul(self, product: Any) -> str:
        ordered = sympy.Mul._from_args(sorted(sympy.Mul.make_args(product), key=_place))
        return str(super()._print_Mul(ordered))  # type: ignore[misc]

    def _print_Add(self, total: Any, order: Any = None) -> str:
        first, *others = _in_reading_order(total)
        rest = (
            f" - {self._term(-term)}" if _is_negative(term) else f" + {self._term(term)}" for term in others
        )
        return self._term(first) + "".join(rest)

    _print_MatAdd = _print_Add

    def _term(self, term: Any) -> str:
        return f"({self._print(term)})" if term.is_Add else str(self._print(term))


class _Latex(_PaperOrder, LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        return _NAMES[symbol.name][1] if symbol.name in _NAMES else str(super()._print_Symbol(symbol, style))

    def _print_Identity(self, _identity: Any) -> str:
        return "I"

    def _print_Abs(self, value: Any, exp: str | None = None) -> str:
        return str(super()._print_Abs(sympy.Abs(_one_first(value.args[0]), evaluate=False), exp))


class _Text(_PaperOrder, StrPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Any) -> str:
        # A star in a name must outlive the removal of the multiplication signs.
        return _NAMES.get(symbol.name, (symbol.name,))[0].replace("*", "\0")

    _print_MatrixSymbol = _print_Symbol

    def _print_MatMul(self, product: Any) -> str:
        scalar, matrices = product.as_coeff_matrices()
        factor = self._print(scalar)
        factor = {"1": "", "-1": "-"}.get(factor, f"({factor})" if scalar.is_Add or "/" in factor else factor)
        return factor + "".join(map(self._term, matrices))

    def _print_Abs(self, value: Any) -> str:
        return f"|{self._print(_one_first(value.args[0]))}|"

    def _print_And(self, conjunction: Any) -> str:
        return " and ".join(map(self._print, conjunction.args))

    def _print_Relational(self, relation: Any) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op.replace('==', '=')} {self._print(relation.rhs)}"


def latex(expression: Any) -> str:
    return str(_Latex({"order": "none"}).doprint(expression))


def text(expression: Any) -> str:
    printed = re.sub(r"\*\*2(?!\d)", "²", str(_Text({"order": "none"}).doprint(expression)))
    printed = re.sub(r"(\*\*\d+)\*(?!\*)", r"\1·", printed)
    printed = re.sub(r"\*\*(?![tk]\b|-1|\(-1\))", "^", printed)
    for plain, typeset in _SPELLING.items():
        printed = printed.replace(plain, typeset)
    return re.sub(r"\(Aᵀ\)⁻¹|Aᵀ⁻¹|\(A⁻¹\)ᵀ", "A⁻ᵀ", printed.replace("\0", "*"))
