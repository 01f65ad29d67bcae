"""A line of prose with mathematics in it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from stepcert_proofs.language.expressions import Expr, symbol
from stepcert_proofs.notation import printing

_LATEX_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
}


def escaped(prose: str) -> str:
    return prose.translate(str.maketrans(_LATEX_ESCAPES))


@dataclass(frozen=True)
class Math:
    text: str
    latex: str

    def __call__(self, *values: Expr | Math) -> Math:
        """Fill the marks in turn: @ with the value as it is, and # with it in brackets if it is a sum."""
        text, latex = self.text, self.latex
        for mark, value in zip(re.findall("[@#]", text), values, strict=True):
            filled = value if isinstance(value, Math) else math(value, as_factor=mark == "#")
            text, latex = text.replace(mark, filled.text, 1), latex.replace(mark, filled.latex, 1)
        return Math(text, latex)


def math(expr: Expr, as_factor: bool = False) -> Math:
    binding = 4 if as_factor else 0
    return Math(printing.text(expr, binding), printing.latex(expr, binding))


class Line:
    def __init__(self, *pieces: str | Math | Expr, indent: int = 0) -> None:
        self.pieces = [math(piece) if isinstance(piece, Expr) else piece for piece in pieces]
        self.indent = indent

    @property
    def text(self) -> str:
        return "  " * self.indent + "".join(p if isinstance(p, str) else p.text for p in self.pieces)

    @property
    def latex(self) -> str:
        return r"\quad " * self.indent + "".join(
            escaped(p) if isinstance(p, str) else f"${p.latex}$" for p in self.pieces
        )


_FORMULAS = {
    "h*x^2/2": "h x^2/2",
    "h*|theta|^2/2": r"h \|\theta\|^2/2",
    "v = S + C*r + C*r^2": "v = S + C r + C r^2",
    "E r^2": r"\mathbb{E}\,r^2",
    "r^2": "r^2",
}
_MATHS = re.compile(
    "|".join([*map(re.escape, _FORMULAS), r"\b([A-Za-z]\w*) = (-?[0-9]+(?:/[0-9]+)?)(?![*/0-9])"])
)


class Sentence(str):
    """The text of a line, which keeps the line for `typeset`."""

    line: Line

    @classmethod
    def of(cls, line: Line) -> Sentence:
        sentence = cls(line.text)
        sentence.line = line
        return sentence


def typeset(sentence: str) -> Line:
    """A sentence of a counterexample, with its losses and its values such as eta = 1/2 as mathematics."""
    if isinstance(sentence, Sentence):
        return sentence.line
    pieces: list[str | Math] = []
    end = 0
    for found in _MATHS.finditer(sentence):
        latex = _FORMULAS.get(found[0]) or f"{printing.latex(symbol(found[1]))} = {found[2]}"
        pieces += [sentence[end : found.start()], Math(found[0], latex)]
        end = found.end()
    return Line(*pieces, sentence[end:])


def listed(items: list[Math | Expr]) -> list[str | Math | Expr]:
    """a, b and c."""
    pieces: list[str | Math | Expr] = []
    for i, item in enumerate(items):
        pieces += [item] if i == 0 else [" and " if i == len(items) - 1 else ", ", item]
    return pieces


def latex_sections(sections: Mapping[str, Iterable[Line]]) -> str:
    """Paragraphs under titles that are LaTeX already, for a paper that loads amsmath and amssymb."""
    return "\n".join(
        f"\\paragraph{{{title}.}}\n" + " \\newline\n".join(rf"\mbox{{}}{line.latex}" for line in lines) + "\n"
        for title, lines in sections.items()
    )
