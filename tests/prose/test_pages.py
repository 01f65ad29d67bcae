"""The LaTeX compiles and fits the page, and what the user wrote stays text."""

import re
import shutil
import subprocess

import pytest
from latex2mathml.converter import convert

import stepcert
from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.rendering.documents import abridged, latex_sections
from stepcert_proofs.rendering.lines import Aside, Display, Line

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)
PAGE = r"\documentclass[12pt]{article}\usepackage{amsmath,amssymb}\setlength{\textwidth}{5.5in}"
NAME = r"}\input{x} 5% $a_b$ <b>*η* ≤ Łoś 步"


def compiled(folder, parts):
    """The text of the pages, and the lines that are too wide."""
    body = "\n".join(parts)
    (folder / "paper.tex").write_text(f"{PAGE}\\begin{{document}}\n{body}\\end{{document}}", "utf-8")
    run = {"cwd": folder, "capture_output": True, "encoding": "utf-8", "errors": "replace"}
    log = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], **run)
    assert log.returncode == 0, log.stdout[-2000:]
    text = subprocess.run(["pdftotext", "paper.pdf", "-"], check=True, **run).stdout
    return " ".join(text.split()), re.findall(r"Overfull \\hbox.*", log.stdout)


@needs_latex
@pytest.mark.slow
def test_all_reference_lemmas_and_counterexamples_fit_the_page(claims, decided, tmp_path):
    results = list(map(decided, claims))
    text, overfull = compiled(tmp_path, [result.latex() for result in results])
    assert overfull == []
    assert text.count("Proof.") == sum(map(bool, results)) > 60
    assert text.count("Counterexample.") == sum(r.verdict == "refuted" for r in results) > 30


@needs_latex
def test_each_kind_of_result_fits_the_page(decided, sgd, tmp_path):
    sgd |= {"potential": "norm2(x - xs)", "offset": "2*eta^2*E(norm2(f'(xs, i)))", "when": None}
    descent = {"functions": "f", "vectors": "x xs", "update": {"x": "x - eta*f'(x)"}, "given": "eta == 1"}
    descent |= {"assume": ["f is strongly_convex(1/2), smooth(1)", "xs minimizes f"]}
    results = [
        decided("proximal saga"),
        stepcert.verify("q-contraction", when="eta <= 1", rate="1", name=NAME),
        stepcert.verify("sgd-moment", rate="1"),
        stepcert.sharpest("sgd-contraction", rate="1 - eta*m"),
        stepcert.sharpest("sgd-contraction", rate="1 - 3*eta*m"),
        stepcert.sharpest("q-contraction", contracts=True),
        stepcert.sharpest("lemma", **sgd, rate="1 - eta*m", shape="1/L"),
        stepcert.rate("sgd-moment"),
        stepcert.rate("lemma", **descent, potential="norm2(x - xs)"),
    ]
    text, overfull = compiled(tmp_path, [result.latex() for result in results])
    assert overfull == []
    for words in ("input{x} 5% $a", "[U+6B65]", "Conversely, one needs", "Now for tightness", "Undecided"):
        assert words in text
    assert "A longer step." in text and "has a smaller rate" in text


@needs_latex
def test_a_long_formula_is_broken_wherever_it_stands(tmp_path):
    terms = " + ".join(f"{n}*a^{n}*b" for n in range(2, 30))
    wide = parse_value(f"sqrt({terms})/({terms}) - max({terms}, 1)", "ab", "a formula")
    parts = [latex_sections({"Wide": [Display(wide), Line("In a line, ", wide, "."), Line(wide, indent=3)]})]
    assert compiled(tmp_path, parts)[1] == []
    assert compiled(tmp_path, [rf"\[ {Display(wide).formula.latex} \]"])[1]


def test_the_report_can_turn_each_formula_into_mathml(decided):
    for name in ("proximal saga", "minibatch under interpolation"):
        lines = [*decided(name).statement(), *decided(name).reasons()]
        for piece in (piece for line in lines for piece in line.pieces if not isinstance(piece, str)):
            assert "\\" not in convert(piece.latex)


def test_jupyter_gets_typeset_formulas_and_inert_names():
    shown = stepcert.verify("q-contraction", when="eta <= 1", rate="1", name=NAME)._repr_markdown_()
    title = shown.splitlines()[0]
    assert r"$$\begin{aligned}" in shown and not re.search(r"[$\\_]|<b>|\*η", title)


def test_a_terminal_gets_a_long_identity_in_part_but_all_that_is_to_be_pasted():
    assert "which --latex prints in full" in abridged(Line("x" * 700, indent=1))
    assert abridged(Aside("x" * 700, indent=1)).endswith("x" * 700)


@pytest.mark.parametrize("command", [["verify", "--contracts"], ["sharpest", "--contracts"], ["rate"]])
def test_each_command_prints_latex_alone(cli, command):
    printed = cli(*command, "q-contraction", "--latex").stdout.strip()
    assert printed.startswith(r"\begingroup") and printed.endswith(r"\endgroup")
    both = cli(*command, "q-contraction", "--latex", "--json")
    assert both.exit_code == 2 and "give one of them" in both.stdout + both.stderr
