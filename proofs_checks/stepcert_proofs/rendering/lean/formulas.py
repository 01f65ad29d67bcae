"""The SymPy formulas of `theory` as claim text and as Lean text."""

from typing import Any

from sympy import Inverse, Pow, StrPrinter, Symbol, Transpose

from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.rendering.lean.syntax import Mathematics


class _Printer(StrPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expr: Any, order: Any = None) -> list[Any]:
        return sorted(expr.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


def claim_text(formula: Any) -> str:
    """As 1 - eta*m, where SymPy has -eta*m + 1."""
    return str(_Printer().doprint(formula))


def scalar(formula: Any) -> str:
    """A claim has no power of t, so each such power is written first and then stands in as a name."""
    powers = {power: Symbol(f"power{i}") for i, power in enumerate(formula.atoms(Pow)) if power.exp.is_Symbol}
    rest = formula.xreplace(powers)
    texts = {symbol.name: symbol.name for symbol in rest.free_symbols}
    texts |= {symbol.name: f"({scalar(power.base)}) ^ {power.exp}" for power, symbol in powers.items()}
    return Mathematics(scalars=texts)(parse_value(claim_text(rest), texts, "the formula"))


def in_a_ring(formula: Any) -> str:
    """A matrix formula, with scalars in front. A transpose or an inverse is one more element of the ring."""
    if formula.is_Equality:
        return f"{in_a_ring(formula.lhs)} = {in_a_ring(formula.rhs)}"
    if formula.is_Add:
        terms = sorted(map(in_a_ring, formula.args), key=lambda term: term.startswith("-"))
        return " + ".join(terms).replace("+ -", "- ")
    if formula.is_Mul:
        factors = (
            f"({in_a_ring(factor)})" if factor.is_Add else in_a_ring(factor) for factor in formula.args
        )
        return " * ".join(factors).replace("-1 * ", "-")
    if formula.is_Pow and formula.exp > 1:
        return f"{in_a_ring(formula.base)} ^ {formula.exp}"
    name = _name(formula)
    return name if name.isascii() else f"«{name}»"


def _name(formula: Any) -> str:
    if isinstance(formula, Transpose):
        return f"{_name(formula.arg)}ᵀ".replace("⁻¹ᵀ", "ᵀ⁻¹")
    if isinstance(formula, Inverse | Pow) and formula.exp == -1:
        return f"{_name(formula.base)}⁻¹"
    return str(formula)
