"""Check a matrix certificate by expanding it into words, with exact coefficients and no solver.

Two words are equal only if they have the same letters in the same order, so what cancels here
cancels for matrices of every size.
"""

from functools import reduce
from typing import Any

import sympy

from stepcert_proofs.kernel.matrices.identity import (
    Equation,
    Letter,
    MatrixCertificate,
    MatrixIdentity,
    Term,
    Word,
)

Polynomial = dict[Word, Any]


class NotExpandable(ValueError):
    """The expression has a part that is unknown here, or may be undefined."""


class Expander:
    """Polynomials in the letters of one identity, over the rational functions of its scalars."""

    def __init__(self, identity: MatrixIdentity) -> None:
        self.identity = identity
        sides = [side for equation in (identity.goal, *identity.given) for side in equation]
        scalars = {s for part in (*sides, *identity.nonzero) for s in part.atoms(sympy.Symbol)}
        self.field = sympy.QQ.frac_field(*sorted(scalars, key=str))
        self.divisors = {factor for scalar in identity.nonzero for factor in self._factors(scalar)}
        self.goal = self.difference(identity.goal)
        self.hypotheses = [self.difference(equation) for equation in identity.hypotheses]

    def difference(self, equation: Equation) -> Polynomial:
        left, right = equation
        if left.shape != right.shape:
            raise NotExpandable(f"{left} and {right} differ in shape")
        return add(self.expand(left), multiply({(): -self.field.one}, self.expand(right)))

    def expand(self, expression: Any) -> Polynomial:
        one = self.field.one
        match expression:
            case sympy.MatrixSymbol():
                return {(Letter(expression),): one}
            case sympy.ZeroMatrix():
                return {}
            case sympy.Identity():
                return {(): one}
            case sympy.MatAdd():
                return reduce(add, map(self.expand, expression.args))
            case sympy.MatMul():
                return reduce(multiply, map(self.expand, expression.args))
            case sympy.Transpose():
                return transpose(self.expand(expression.arg))
            case sympy.Inverse() if isinstance(expression.arg, sympy.Transpose):
                return transpose(self.expand(sympy.Inverse(expression.arg.arg)))
            case sympy.Inverse() if expression.arg in self.identity.invertible:
                return {(Letter(expression.arg, inverted=True),): one}
            case sympy.MatPow() if expression.exp.is_Integer and expression.exp >= 0:
                return reduce(multiply, [self.expand(expression.base)] * int(expression.exp), {(): one})
        return {(): self.scalar(expression)}

    def scalar(self, expression: Any) -> Any:
        if expression.has(sympy.MatrixExpr, sympy.Float):
            raise NotExpandable(f"{expression} cannot be expanded exactly")
        for power in expression.atoms(sympy.Pow):
            if power.exp.is_negative and not self._factors(power.base) <= self.divisors:
                raise NotExpandable(f"{power.base} may be zero")
        return self._rational(expression)

    def term(self, term: Term) -> Polynomial:
        if not 0 <= term.hypothesis < len(self.hypotheses):
            raise NotExpandable("there is no such hypothesis")
        middle, shape = self.hypotheses[term.hypothesis], self.identity.hypotheses[term.hypothesis][0].shape
        if term.transposed:
            middle, shape = transpose(middle), shape[::-1]
        rows, columns = self.identity.goal[0].shape
        shapes = [*(x.matrix.shape for x in term.left), shape, *(x.matrix.shape for x in term.right)]
        if [rows, *(c for _, c in shapes)] != [*(r for r, _ in shapes), columns]:
            raise NotExpandable("the shapes of a term do not fit")
        left = {term.left: self.scalar(term.coefficient)}
        return multiply(multiply(left, middle), {term.right: self.field.one})

    def _rational(self, expression: Any) -> Any:
        try:
            return self.field.from_sympy(expression)
        except ValueError, ZeroDivisionError, sympy.CoercionFailed:
            raise NotExpandable(f"{expression} is not a rational function of the scalars") from None

    def _factors(self, expression: Any) -> set[Any]:
        return {factor.monic() for factor, _ in self._rational(expression).numer.factor_list()[1]}


def add(first: Polynomial, second: Polynomial) -> Polynomial:
    total = dict(first)
    for word, coefficient in second.items():
        total[word] = total.get(word, 0) + coefficient
    return {word: coefficient for word, coefficient in total.items() if coefficient}


def multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    rows = ({u + v: a * b for v, b in second.items()} for u, a in first.items())
    return reduce(add, rows, {})


def transpose(polynomial: Polynomial) -> Polynomial:
    return {
        tuple(x._replace(transposed=not x.transposed) for x in reversed(word)): coefficient
        for word, coefficient in polynomial.items()
    }


def accepts(identity: MatrixIdentity, certificate: MatrixCertificate) -> bool:
    """Whether the certificate's terms add up to the goal, which is expanded afresh."""
    try:
        expander = Expander(identity)
        total: Polynomial = reduce(add, map(expander.term, certificate.terms), {})
    except NotExpandable:
        return False
    return not add(total, multiply({(): -expander.field.one}, expander.goal))
