"""A formula in the parameters for numbers that were found at samples: an exact one, or a short bound."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

import numpy as np

from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.search.lemma.fitting import Bounds
from stepcert_proofs.search.lemma.guessing import Guesser
from stepcert_proofs.search.lemma.region import Floats

type Fit = Callable[[Bounds], Iterator[Coefficient]]

_MOST_PIECES = 3
_FEWEST_SAMPLES = 5  # that a piece must pass through


def fits(guesser: Guesser, unit: Floats, one: Coefficient) -> Fit:
    """Products come before sums, and each may be the formula, its reciprocal, or 1 minus it."""

    def fit(bounds: Bounds) -> Iterator[Coefficient]:
        low, high = bounds.low, bounds.high
        for guess in (guesser.products, guesser.sums):
            yield from guess(unit, bounds)
            if np.abs(unit).max(initial=0) < 1e-9:
                yield from (one - c for c in guess(unit, Bounds(bounds.samples, 1 - high, 1 - low)))
            elif (low > 0).all():
                yield from (one / c for c in guess(-unit, Bounds(bounds.samples, 1 / high, 1 / low)) if c)

    return fit


def envelope(
    op: str,
    values: Floats,
    errors: Floats,
    order: Sequence[int],
    fit: Fit,
    guesser: Guesser,
    written: Callable[[Coefficient], Expr],
) -> Expr | None:
    """The "max" or "min" of a few formulas through the values. Each rules at one end of the order."""
    everywhere, left, pieces = list(range(len(values))), list(order), list[Coefficient]()
    beside = (
        (values - 1e3 * (1 + values), values + errors) if op == "max" else (values - errors, values * 1e3)
    )
    while left and len(pieces) < _MOST_PIECES:
        third = max(len(left) // 3, min(_FEWEST_SAMPLES, len(left)))
        for touched in dict.fromkeys(map(tuple, (left, left[:third], left[-third:]))):
            tight = np.isin(everywhere, touched)
            bounds = Bounds(
                everywhere,
                np.where(tight, values - errors, beside[0]),
                np.where(tight, values + errors, beside[1]),
            )
            if piece := next((c for c in fit(bounds) if bounds.hold(guesser.region(c))), None):
                break
        else:
            return None
        pieces.append(piece)
        left = [n for n in left if abs(guesser.region(piece)[n] - values[n]) > errors[n]]
    return None if left else reduce(lambda a, b: Expr(op, a, b), map(written, pieces))


def below(
    values: Floats,
    guesser: Guesser,
    unit: Floats,
    losses: Sequence[float],
    written: Callable[[Coefficient], Expr],
) -> Iterator[Expr]:
    """Products, or the least of a few, that stay below the values by at most each loss in turn."""
    found = (list(map(written, guesser.least_of(unit, values, loss))) for loss in losses)
    seen: set[Expr] = set()
    for formula in (reduce(lambda a, b: Expr("min", a, b), pieces) for pieces in found if pieces):
        if formula not in seen:
            seen.add(formula)
            yield formula
