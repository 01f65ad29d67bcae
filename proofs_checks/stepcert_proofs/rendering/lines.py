"""A line of prose with mathematics in it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from stepcert_proofs.language.expressions import Expr, symbol
from stepcert_proofs.notation import printing
from stepcert_proofs.rendering.breaking import inline
from stepcert_proofs.rendering.escaping import escaped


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
        return r"\quad " * self.indent + self.written(escaped)

    def written(self, escape: Callable[[str], str]) -> str:
        """With its mathematics between dollars."""
        return "".join(escape(p) if isinstance(p, str) else f"${inline(p.latex)}$" for p in self.pieces)


type Piece = str | Math | Expr


class Display(Line):
    """A formula on a line of its own. One that `continues` is the next term of the formula above it."""

    def __init__(self, formula: Math | Expr, end: str = "", indent: int = 1, continues: bool = False) -> None:
        super().__init__(formula, end, indent=indent)
        self.formula = formula if isinstance(formula, Math) else math(formula)
        self.end, self.continues = end, continues


class Aside(Line):
    """Text for the user of the tool, which a paper leaves out."""


EQUAL = Math("@ = @", "@ = @")
NOT_NEGATIVE = Math("@ >= 0", r"@ \ge 0")


def _added(term: Math | Expr) -> Math:
    added = Math("+ @", "+ @")(term)
    return Math(*(re.sub(r"^\+ -", "- ", form) for form in (added.text, added.latex)))


def summed(left: Math | Expr, terms: Iterable[Math | Expr], indent: int = 1) -> list[Line]:
    """left = the sum of the terms, one on each line."""
    first, *later = [*terms] or [Math("0", "0")]
    rows = [EQUAL(left, first), *map(_added, later)]
    return [
        Display(row, "." * (n == len(later)), indent + bool(n), continues=bool(n))
        for n, row in enumerate(rows)
    ]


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


def listed(items: Sequence[Piece]) -> list[str | Math | Expr]:
    """a, b and c."""
    pieces: list[str | Math | Expr] = []
    for i, item in enumerate(items):
        pieces += [item] if i == 0 else [" and " if i == len(items) - 1 else ", ", item]
    return pieces
