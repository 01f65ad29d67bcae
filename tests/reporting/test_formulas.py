import re
from html import unescape

import pytest

from stepcert.reporting.formulas import formula_pieces
from stepcert.reporting.prose import with_formulas

LONG = "a + b + c + d + e + f + g + h + k + n + p + q + r"
FLAT = LONG.replace(" ", "")


def read(latex):
    return [unescape(re.sub("<[^>]*>", "", piece)) for piece in formula_pieces(latex)]


def test_a_short_formula_stays_whole():
    assert read(r"\frac{a}{b} \le c + 1") == ["ab≤c+1"]


def test_a_formula_breaks_after_its_relation_and_outside_norms():
    assert read(r"\|a - b\| + \|c - d\| \le \|e - f\| + \|g - h\| + \|k - n\|") == [
        "‖a−b‖+‖c−d‖≤",
        *("‖e−f‖+", "‖g−h‖+", "‖k−n‖"),
    ]


@pytest.mark.parametrize(
    ("latex", "along_the_line"),
    [
        (rf"\frac{{{LONG}}}{{2 m}} x", f"[({FLAT})/(2m)]x"),
        (rf"\frac{{1}}{{{LONG}}}", f"[1/({FLAT})]"),
        (rf"\sqrt{{{LONG}}}", f"({FLAT})1/2"),
        (rf"\left({LONG}\right)^2", f"({FLAT})2"),
        (rf"{{\frac{{{LONG}}}{{m}}}}^2", f"([({FLAT})/m])2"),
        (rf"\begin{{pmatrix}} {LONG} & 1 \\ 2 & 3 \end{{pmatrix}}", f"({FLAT},1;2,3)"),
        ("1234567890" * 5, "1234567890" * 5),
    ],
)
def test_what_is_too_wide_keeps_its_meaning_along_the_line(latex, along_the_line):
    pieces = read(latex)
    assert "".join(pieces) == along_the_line
    assert max(map(len, pieces)) <= 16


@pytest.mark.parametrize(
    "marked",
    [
        "For $η < 1/(1 − γ)$, one step multiplies $E‖Q − Q′‖∞$ by at most $1 − η + ηγ$. This is (22).",
        "A solution exists if $A$ has a norm below 1, as in Lemma B.3 and reference [20].",
        "$f$ is $m$-strongly convex, and Q-learning obeys $AᵀP + PA = I$.",
        "The tables $(1, −1)$ and $(0, 0)$ attain it; their entries are $≥ 0$.",
        r"Take $η = 3/2$, and \text{<b>} as text.",
    ],
)
def test_formulas_are_found_in_prose(marked):
    pieces = with_formulas(marked.replace("$", "")).pieces
    assert "".join(piece if isinstance(piece, str) else f"${piece.text}$" for piece in pieces) == marked


def test_raised_and_lowered_letters_become_scripts():
    (formula,) = with_formulas("θ*ᵀxₜ₊₁ ≤ n^α").pieces
    assert formula.latex.replace(" ", "") == r"θ^{*T}x_{t+1}\len^α"
