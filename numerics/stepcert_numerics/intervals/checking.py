"""Checks on what users hand to the estimators."""

from collections.abc import Iterable, Sequence
from itertools import product
from numbers import Real

import numpy as np

from stepcert_numerics.arrays import real_array
from stepcert_numerics.intervals.sums import Floats, Rows
from stepcert_theory.errors import InputError


def as_numbers(values: object, what: str) -> Rows:
    """A float32 or float64 array, copied only if it has to be. Masked entries become NaN."""
    return real_array(what, values)


def refuse_non_finite(rows: Rows, rows_before: int = 0, names: Sequence[str] | None = None) -> None:
    finite = np.isfinite(rows)
    if not finite.all():
        row, column = divmod(int(finite.argmin()), rows.shape[1])
        raise not_finite(rows[row, column], rows_before + row, column, names)


def not_finite(value: float, row: int, column: int, names: Sequence[str] | None) -> InputError:
    name = f" ({names[column]!r})" if names else ""
    return InputError(
        f"row {row + 1}, column {column + 1}{name}, counting from 1: {value} "
        "is not a finite number; mend it, or if the run diverged, repeat it with a shorter step"
    )


def check_level(level: float) -> None:
    if not isinstance(level, Real) or not 0 < level < 1:
        raise InputError(f"level is {level!r}; give a probability between 0 and 1, such as 0.95")


def default_name(position: int) -> str:
    return f"x{position + 1}"


def default_names(count: int) -> list[str]:
    return list(map(default_name, range(count)))


def entry_names(name: str, axes: Iterable[int | Sequence[object]]) -> list[str]:
    """Such as q[0,1], in C order. An axis is its length, or its labels."""
    labels = [range(axis) if isinstance(axis, int) else axis for axis in axes]
    return [f"{name}[{','.join(map(str, entry))}]" if entry else name for entry in product(*labels)]


def check_weights(contrasts: object, columns: int) -> Floats:
    """Contrasts × columns; one flat row is one contrast."""
    weights = np.atleast_2d(as_numbers(contrasts, "the weights of contrasts")).astype(float)
    if weights.shape[1:] != (columns,) or not weights.size or not np.isfinite(weights).all():
        raise InputError(
            f"a contrast needs {columns} finite weights, one for each column; got shape {weights.shape}"
        )
    return weights
