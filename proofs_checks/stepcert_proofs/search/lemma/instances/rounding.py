"""From floats to the simplest fractions that still do the job."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil, floor, log2

import numpy as np

from stepcert_proofs.language.exact import Number
from stepcert_proofs.search.lemma.instances.arrays import Array

UNWIELDY = 60.0  # the length of a number that is not recognised


def simplest(low: float, high: float) -> Fraction:
    """The fraction with the least denominator between the two, by their continued fractions."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest(-high, -low)
    top, bottom, top_before, bottom_before = 1, 0, 0, 1
    while (whole := floor(low)) != low and whole + 1 > high and bottom < 10**15:
        top, bottom, top_before, bottom_before = (
            whole * top + top_before,
            whole * bottom + bottom_before,
            top,
            bottom,
        )
        low, high = 1 / (high - whole), 1 / (low - whole)
    whole = ceil(low)
    return Fraction(whole * top + top_before, whole * bottom + bottom_before)


def recognised(value: float, scale: float = 1.0, known: Sequence[Number] = ()) -> Number | None:
    """The number that a float stands for, if it is a known one or a short fraction."""
    error = 1e-12 * max(abs(value), scale)
    for number in known:
        if abs(float(number) - value) <= error:
            return number
    found = simplest(value - error, value + error)
    return found if found.denominator**2 * error < 1e-2 else None


def length(numbers: Iterable[Number | None]) -> float:
    """About how many bits it takes to write them."""
    return sum(
        log2(1 + abs(n.numerator)) + 1.5 * log2(n.denominator) if isinstance(n, Fraction) else UNWIELDY
        for n in numbers
    )


def fractions(array: Array) -> Array:
    """A float array as exact numbers, each as short as its digits allow."""

    def exact(value: float) -> Fraction:
        error = 1e-10 * max(abs(value), 1e-2)
        return simplest(value - error, value + error)

    return np.asarray(np.frompyfunc(exact, 1, 1)(array))


def nested(array: Array) -> tuple[Number, ...]:
    return tuple(map(nested, array)) if array.ndim > 1 else tuple(array)


def solved_for(zero: Array, order: Sequence[int]) -> tuple[list[int], Array]:
    """The coordinates that zero·z = 0 leaves free, and z in terms of them. Early ones are solved for."""
    units = np.sqrt(np.where(np.diag(zero) > 1e-13 * np.abs(zero).max(), np.diag(zero), np.inf))
    rows, pivots = zero / units / units[:, None], []
    for column in order:
        if rows[column, column] > 1e-10:
            rows[column] /= rows[column, column]
            factors = rows[:, column] * (np.arange(len(rows)) != column)
            rows -= factors[:, None] * rows[column]
            pivots.append(column)
    free, basis = [n for n in range(len(zero)) if n not in pivots], np.eye(len(zero))
    basis[pivots] = -rows[pivots] * np.where(np.isfinite(units), units, 0) / units[pivots, None]
    basis[pivots] *= np.abs(rows[pivots]) > 1e-9
    return free, basis[:, free]
