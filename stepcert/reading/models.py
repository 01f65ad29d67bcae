"""Reads a linear model from a `.toml` or `.npz` file, or from a table for least squares."""

import re
import warnings
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepcert.reading.columns import find_column
from stepcert.reading.documents import read_toml
from stepcert.reading.npz import read_npz
from stepcert.reading.tables import open_table
from stepcert_numerics.covariance import LinearSA
from stepcert_theory.errors import InputError, listed, located

FORMAT_VERSION = 1

# The keys that each kind of model needs, then those that it may have: the arguments of its constructor.
_KINDS: list[tuple[Callable[..., LinearSA], list[str], list[str]]] = [
    (LinearSA.from_samples, ["A", "b"], ["weights"]),
    (LinearSA.from_moments, ["A", "sigma_star"], ["factors", "theta_star"]),
    (LinearSA.from_gaussian_regression, ["design"], ["noise_variance", "theta_star"]),
    (LinearSA.from_table, ["X", "y"], ["weights"]),
    (LinearSA.from_td, ["P", "rewards", "gamma"], ["features", "state_weights"]),
]
_ROW_LABEL = re.compile(r"index|id|idx|row|level_0|unnamed: \d+(\.\d+)?", re.IGNORECASE)
_SPELLINGS = {key.casefold(): key for _, needed, optional in _KINDS for key in needed + optional}


class TableNote(UserWarning):
    """Something in a table that was left out or read in one of several ways."""


def read_model(
    source: str | PathLike[str],
    target: str | None = None,
    *,
    intercept: bool = False,
    columns: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    weights: str | None = None,
) -> LinearSA:
    """The model in a `.toml` or `.npz` file. Any other file, or "-", is a table for least-squares SGD.

    In a table, `target` names the response and `weights` a column of row weights. The features are
    `columns`, or else all other columns but those in `ignore`.
    """
    suffix = Path(source).suffix.lower()
    if suffix not in (".toml", ".npz"):
        if target is None:
            raise _no_target(source)
        columns, ignore = ([names] if isinstance(names, str) else list(names) for names in (columns, ignore))
        return _least_squares(source, target, intercept, columns, ignore, weights)
    if target or intercept or columns or ignore or weights:
        raise InputError(f"{source} is a whole model; leave out --target and the other options for tables")
    with located(source):
        return _from_entries(_read_toml(Path(source)) if suffix == ".toml" else read_npz(Path(source)))


def _no_target(source: str | PathLike[str]) -> InputError:
    with open_table(source) as table:
        names = listed(table.names, 30)
    return InputError(f"{source} is a table, so name the column to predict with --target; it has {names}")


def _read_toml(path: Path) -> dict[str, Any]:
    return read_toml(
        path,
        32,
        too_large="save a model this large with numpy.savez",
        invalid='write arrays as A = [[1, 0.5], [0, "1/3"]], fractions quoted',
    )


def _from_entries(entries: dict[str, Any]) -> LinearSA:
    version = entries.pop("version", FORMAT_VERSION)
    if str(version) != str(FORMAT_VERSION):
        raise InputError(
            f"its version is {version}, but this stepcert reads {FORMAT_VERSION}; upgrade stepcert"
        )
    arguments = {_SPELLINGS.get(key.casefold().replace("-", "_"), key): v for key, v in entries.items()}
    if len(arguments) < len(entries):
        raise InputError("two keys differ only in letter case or in - and _; keep one")
    for build, needed, optional in _KINDS:
        if set(needed) <= set(arguments):
            if unknown := [key for key in arguments if key not in needed + optional]:
                raise InputError(
                    f"the key {unknown[0]!r} has no meaning beside {' and '.join(needed)}; "
                    f"remove it, or make it {' or '.join(optional)}"
                )
            if build == LinearSA.from_moments:
                arguments.setdefault("factors", None)
            return build(**arguments)
    found = ", ".join(map(repr, list(entries)[:8])) or "nothing"
    wanted = "; or ".join(" and ".join(needed) for _, needed, _ in _KINDS)
    raise InputError(f"it holds {found}, but a model needs {wanted}")


def _least_squares(
    source: str | PathLike[str],
    target: str,
    intercept: bool,
    columns: Sequence[str],
    ignore: Sequence[str],
    weights: str | None,
) -> LinearSA:
    special = [target, weights] if weights else [target]
    if both := set(special) & {*columns, *ignore}:
        raise InputError(
            f"{both.pop()!r} is the target or the weights, so no feature; take it out of --column or --ignore"
        )
    with open_table(source, [*special, *columns] if columns else None, ignore) as table:
        every = [*table.names, *table.text_columns]
        taken = [find_column(every, name) for name in special]
        if table.text_columns:
            is_special = len(table.names) in taken
            mend = "code it as numbers" + ("" if is_special else ", or leave it out with --ignore")
            raise InputError(f"{source}: column {table.text_columns[0]!r} holds no numbers; {mend}")
        features = [j for j in range(len(table.names)) if j not in taken]
        parts = [(block.take(features, axis=1), block.take(taken, axis=1)) for block in table.blocks]
    for note in table.notes:
        warnings.warn(note, TableNote, stacklevel=3)

    X, rest = (np.concatenate(part) for part in zip(*parts, strict=True))
    parts.clear()
    X.flags.writeable = False
    if not features and not intercept:
        raise InputError(f"{source} has no column but the target; add features, or pass --intercept")
    with located(source):
        names = [table.names[j] for j in features]
        if not columns:
            _refuse_row_numbers(names, X)
        return LinearSA.from_table(
            X, rest[:, 0], rest[:, 1] if weights else None, intercept=intercept, names=names
        )


def _refuse_row_numbers(names: list[str], X: NDArray[np.float64]) -> None:
    """As a feature, they would set the limit on the step, thousands of times too low."""
    for name, column in zip(names, X.T, strict=True):
        if _ROW_LABEL.fullmatch(name) and not (column % 1).any() and len(np.unique(column)) == len(column):
            raise InputError(
                f"column {name!r} seems only to number the rows; leave it out with --ignore, "
                "or name the features with --column"
            )
