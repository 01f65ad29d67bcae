"""The letters that a printed proof brings in, each chosen so that the claim does not use it."""

import re
from collections.abc import Iterable
from itertools import chain, count
from string import Template

from stepcert_proofs.language.expressions import Expr, symbol
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.notation import printing
from stepcert_proofs.rendering.lines import Line, Math, Piece

_MARKED = re.compile(r"(`\w+`|\b[mL](?=-))")
_OF_THE_FAMILIES = ("m", "L", "d", "eta", "gamma")


class Letters:
    def __init__(self, taken: Iterable[str]) -> None:
        # By their look in LaTeX, where h1 and h_1 are the same.
        self._taken = {printing.latex(symbol(name)) for name in taken}

    @classmethod
    def of(cls, statement: Statement) -> Letters:
        return cls([*statement.variables, *statement.update])

    def __getitem__(self, letter: str) -> Expr:
        """The letter, with an index if it is taken."""
        options = (symbol(f"{letter}{index or ''}") for index in count())
        return next(option for option in options if printing.latex(option) not in self._taken)

    def spare(self, wishes: str) -> Expr:
        """The first of these letters that is free, alone and with every index."""
        stems = {look.partition("_")[0] for look in self._taken}
        free = (letter for letter in wishes.split() if printing.latex(symbol(letter)) not in stems)
        longer = (name for n in count(2) if printing.latex(symbol(name := wishes[0] * n)) not in stems)
        return symbol(next(chain(free, longer)))

    def fresh(self, wishes: str) -> Expr:
        """A spare letter, which is then taken."""
        self._taken.add(printing.latex(found := self.spare(wishes)))
        return found

    def are_free(self, *letters: str) -> bool:
        return all(self[letter].name == letter for letter in letters)

    def text(self, template: str) -> str:
        """With a letter in place of each $h or ${h}."""
        pattern = Template(template)
        return pattern.substitute({letter: self[letter].name for letter in pattern.get_identifiers()})

    def line(self, *pieces: Piece) -> Line:
        """In the prose, `h` is one of our letters; `m`, `d` and the L of L-smooth are the family's own."""
        found: list[Piece] = []
        for piece in pieces:
            for n, part in enumerate(_MARKED.split(piece) if isinstance(piece, str) else [piece]):
                if n % 2 and isinstance(part, str):
                    name = part.strip("`")
                    found.append(symbol(name) if name in _OF_THE_FAMILIES else self[name])
                else:
                    found.append(part)
        return Line(*found)

    def math(self, text: str, latex: str) -> Math:
        pattern = Template(latex)
        written = {letter: printing.latex(self[letter]) for letter in pattern.get_identifiers()}
        # Braces let a letter with an index take another.
        grouped = {letter: f"{{{form}}}" if "_" in form else form for letter, form in written.items()}
        return Math(self.text(text), pattern.substitute(grouped))
