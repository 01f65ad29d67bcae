"""What is printed must be the formula that was checked, so both forms are read back."""

import re

import pytest
import sympy
from sympy.parsing.sympy_parser import implicit_multiplication, parse_expr, standard_transformations

import stepcert
from stepcert_theory.symbols import L, eta
from stepcert_theory.typesetting import latex, text

SCALAR = [f for f in stepcert.formulas().values() if not f.expression.has(sympy.MatrixExpr)]
TEXT = {"E‖ε‖²": " noise ", "Lip(f)": " lipschitz ", "E[W²]": " spread ", "x₀": " initial ", "η": " eta "}
TEXT |= {"γ": " gamma ", "μ": " mu ", "−": "-", "²": "**2 ", "ᵗ": "**t ", "√": " sqrt"}
LATEX = {r"\mathbb{E}\|\varepsilon\|^{2}": "noise", r"\mathrm{Lip}(f)": "lipschitz", "x_{0}": "initial"}
LATEX |= {r"\mathbb{E}[W^{2}]": "spread", r"\left": "", r"\right": "", r"\frac{": "(1*{", "}{": "}/{"}


def read(written, formula):
    names = {symbol.name: symbol for symbol in formula.expression.free_symbols}
    names |= {"min": sympy.Min, "max": sympy.Max}
    written = re.sub(r"\|(.*?)\|", r"Abs(\1)", written)
    return parse_expr(written, names, (*standard_transformations, implicit_multiplication))


def from_text(formula):
    pieces = re.split("(" + "|".join(map(re.escape, [*TEXT, "min", "max"])) + ")", formula.text)
    plain = (TEXT.get(piece, piece) if i % 2 else " ".join(piece) for i, piece in enumerate(pieces))
    return read("".join(plain), formula)


def from_latex(formula):
    written = formula.latex
    for typeset, plain in LATEX.items():
        written = written.replace(typeset, plain)
    # A fraction's denominator closes the bracket that its numerator opened.
    result, closers = "", []
    for i, letter in enumerate(written):
        if letter == "{":
            closers.append("))" if written[i - 1] == "/" else ")")
        result += "(" if letter == "{" else closers.pop() if letter == "}" else letter
    return read(result.replace("\\", " ").replace("^", "**"), formula)


@pytest.mark.parametrize("formula", SCALAR, ids=lambda formula: formula.name)
def test_text_and_latex_mean_the_expression(formula):
    symbols = sorted(formula.expression.free_symbols, key=str)
    for shift in (2, 17):
        point = {symbol: sympy.Rational(3 + i, shift + 7 * i) for i, symbol in enumerate(symbols)}
        value = complex(formula.expression.subs(point))
        assert complex(from_text(formula).subs(point)) == pytest.approx(value)
        assert complex(from_latex(formula).subs(point)) == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("equation-18", "AΛ + ΛAᵀ − ηAΛAᵀ − ηE[ΞΛΞᵀ] = ηΣ*"),
        ("long-run-covariance", "A⁻¹(Σ* + E[ΞΛΞᵀ])A⁻ᵀ"),
        ("long-run-covariance/summed-lags", "(1/η)A⁻¹Λ + (1/η)ΛA⁻ᵀ − Λ"),
        ("lag-covariance", "Λ(I − ηAᵀ)ᵏ"),
        ("B.1/bound", "(1 − ηm)ᵗx₀ + ηd(S + C/2)/m"),
        ("B.3/sharp-rate", "|1 − η| + ηγ"),
        ("regression/max-step", "2/(d + 2)"),
    ],
)
def test_terms_come_in_the_order_of_the_paper(name, written):
    assert stepcert.formula(name).text == written


def test_matrix_latex():
    summed = r"\frac{1}{\eta} A^{-1} \Lambda + \frac{1}{\eta} \Lambda \left(A^{T}\right)^{-1} - \Lambda"
    assert stepcert.formula("long-run-covariance/summed-lags")._repr_latex_() == f"${summed}$"
    assert stepcert.formula("lag-covariance").latex == r"\Lambda \left(I - \eta A^{T}\right)^{k}"


def test_conditions_and_higher_powers():
    assert text((eta > 0) & (eta <= 1 / L)) in ("η > 0 and η ≤ 1/L", "η ≤ 1/L and η > 0")
    assert text(eta**23 * L) == "η^23·L"
    assert latex(-1 / L) == r"- \frac{1}{L}"
