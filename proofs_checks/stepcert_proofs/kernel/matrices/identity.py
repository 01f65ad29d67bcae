"""A matrix identity, and what a certificate of one consists of."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy


class Letter(NamedTuple):
    """A matrix symbol, perhaps inverted, perhaps transposed."""

    symbol: sympy.MatrixSymbol
    inverted: bool = False
    transposed: bool = False

    @property
    def matrix(self) -> Any:
        matrix = sympy.Inverse(self.symbol) if self.inverted else self.symbol
        return sympy.Transpose(matrix) if self.transposed else matrix


Word = tuple[Letter, ...]
Equation = tuple[Any, Any]  # its two sides


@dataclass(frozen=True)
class MatrixIdentity:
    """`goal` holds for all matrices and scalars that meet the hypotheses."""

    goal: Equation
    given: tuple[Equation, ...] = ()
    invertible: tuple[sympy.MatrixSymbol, ...] = ()
    nonzero: tuple[Any, ...] = ()  # the scalars that may be divided by

    @property
    def hypotheses(self) -> tuple[Equation, ...]:
        inverses = [
            (sympy.MatMul(*pair), sympy.Identity(matrix.rows))
            for matrix in self.invertible
            for pair in ((matrix, sympy.Inverse(matrix)), (sympy.Inverse(matrix), matrix))
        ]
        return (*self.given, *inverses)


@dataclass(frozen=True)
class Term:
    """coefficient · left · (a hypothesis with everything on one side, or its transpose) · right"""

    coefficient: Any
    left: Word
    hypothesis: int
    transposed: bool
    right: Word


@dataclass(frozen=True)
class MatrixCertificate:
    """The goal's left side minus its right side is the sum of these terms."""

    terms: tuple[Term, ...]
