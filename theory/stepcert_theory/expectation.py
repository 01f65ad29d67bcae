"""The expectation of a polynomial in random matrices, by linearity and independence."""

from collections.abc import Mapping, Sequence

from sympy import MatAdd, MatMul, MatrixExpr, MatrixSymbol, ZeroMatrix

Factors = tuple[MatrixExpr, ...]


def expectation(
    expression: MatrixExpr, moments: Mapping[Factors, MatrixExpr], centred: Sequence[Factors] = ()
) -> MatrixExpr:
    """Take the expectation term by term. A symbol is random if it is `centred`, or starts or ends a moment.

    Each group in `centred` has mean zero and is independent of all else, so a term that is linear
    in a group drops out. In any other term the random factors must form one of the `moments`.
    """
    named = [
        *(factors[end] for factors in moments for end in (0, -1)),
        *(x for group in centred for x in group),
    ]
    random = {symbol for factor in named for symbol in factor.atoms(MatrixSymbol)}
    total = ZeroMatrix(*expression.shape)
    for term in MatAdd.make_args(expression.doit().expand()):
        scalar, matrices = MatMul(term).doit().as_coeff_mmul()
        factors = list(matrices.args)
        if scalar.has(*random):
            raise ValueError(f"the expectation of {term} is not a known moment")
        if any(_is_linear(factors, group) for group in centred):
            continue
        if places := [i for i, factor in enumerate(factors) if factor.has(*random)]:
            span = slice(places[0], places[-1] + 1)
            if tuple(factors[span]) not in moments:
                raise ValueError(f"the expectation of {MatMul(*factors[span])} is not a known moment")
            factors[span] = [moments[tuple(factors[span])]]
        total += scalar * MatMul(*factors)
    return total.doit()


def _is_linear(factors: Sequence[MatrixExpr], group: Factors) -> bool:
    """A power or an inverse is one factor too, but is not linear."""
    involved = [factor for factor in factors if factor.has(*group)]
    return len(involved) == 1 and (involved[0] in group or involved[0].T in group)
