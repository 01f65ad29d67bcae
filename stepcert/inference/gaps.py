"""Tells a metric that is logged only now and then from one that has lost a value."""

from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from stepcert.reading.columns import TableStream
from stepcert_numerics.intervals.checking import not_finite
from stepcert_theory.errors import InputError

Mask = NDArray[np.bool_]
_FEWEST_GAPS = 4


def first_lost(present: Mask, others: list[Mask]) -> int | None:
    """The first row in which a value is lost, if any. `others` say where the other columns have values.

    A gap is no loss in a row of another metric, which never shares one with this; nor in a metric that is
    logged every few rows, to the end.
    """
    unexplained = ~present
    for other in others:
        if not (other & present).any():
            unexplained &= ~other
    if not unexplained.any() or _is_periodic(present):
        return None
    return int(unexplained.argmax())


def _is_periodic(present: Mask) -> bool:
    rows = np.flatnonzero(present)
    if len(present) - len(rows) < _FEWEST_GAPS:
        return False
    waits = np.diff(rows, prepend=-1)
    return bool((waits[1:] == 1).sum() <= len(rows) / 10 and len(present) - rows[-1] <= 2 * waits.max())


def refuse_gap(table: TableStream, row: int, column: int, value: float = np.nan) -> NoReturn:
    if not table.line_marks:
        raise not_finite(value, row, column, table.names)
    raise InputError(
        f"line {table.line_of(row)} (row {row + 1}), column {table.names[column]!r}: the cell is empty, NA "
        "or NaN, and not a finite number; mend it, or leave out the row or the column"
    )
