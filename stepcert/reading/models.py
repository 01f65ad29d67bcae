"""Reads a linear model from a `.toml` or `.npz` file, or from a table for SGD."""

import re
import warnings
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepcert.reading.columns import Form, find_column
from stepcert.reading.documents import read_toml
from stepcert.reading.npz import read_npz
from stepcert.reading.tables import open_table
from stepcert_numerics.arrays import real_array
from stepcert_numerics.covariance import LinearSA
from stepcert_theory.errors import InputError, listed, located

FORMAT_VERSION = 1

# The keys that each kind of model needs, then those that it may have: the arguments of its constructor.
_KINDS: list[tuple[Callable[..., LinearSA], list[str], list[str]]] = [
    (LinearSA.from_samples, ["A", "b"], ["weights", "transitions"]),
    (LinearSA.from_moments, ["A", "sigma_star"], ["factors", "theta_star"]),
    (LinearSA.from_gaussian_regression, ["design"], ["noise_variance", "theta_star"]),
    (LinearSA.from_table, ["X", "y"], ["weights", "loss", "ridge"]),
    (LinearSA.from_td, ["P", "rewards", "gamma"], ["features", "state_weights", "sampling", "restart"]),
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
    loss: str | None = None,
    ridge: float | str | None = None,
    sampling: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> LinearSA:
    """The model in a `.toml` or `.npz` file. Any other file, or "-", is a table for SGD.

    In a table, `target` names the response and `weights` a column of row weights. The features are
    `columns`, or else all other columns but those in `ignore`. `loss` and `ridge` are as in
    `LinearSA.from_table`, and `sampling` as in `from_td`; they override a file's keys. `header`,
    `decimal` and `sheet` say how to read a table that could be read in two ways.
    """
    given = {"loss": loss, "ridge": ridge, "sampling": sampling}
    options = {key: value for key, value in given.items() if value is not None}
    suffix, form = Path(source).suffix.lower(), Form(header, decimal, sheet)
    if suffix not in (".toml", ".npz"):
        if target is None:
            raise _no_target(source, form)
        columns, ignore = ([names] if isinstance(names, str) else list(names) for names in (columns, ignore))
        if sampling is not None:
            raise InputError(
                "the rows of a table are drawn independently; leave out --sampling, which is for TD"
            )
        return _from_table(source, form, target, intercept, columns, ignore, weights, options)
    if target or intercept or columns or ignore or weights or form != Form():
        raise InputError(f"{source} is a whole model; leave out --target and the other options for tables")
    with located(source):
        return _from_entries(
            _read_toml(Path(source)) if suffix == ".toml" else read_npz(Path(source)), options
        )


def _no_target(source: str | PathLike[str], form: Form) -> InputError:
    with open_table(source, form=form) as table:
        names = listed(table.names, 30)
    return InputError(f"{source} is a table, so name the column to predict with --target; it has {names}")


def _read_toml(path: Path) -> dict[str, Any]:
    return read_toml(
        path,
        32,
        too_large="save a model this large with numpy.savez",
        invalid='write arrays as A = [[1, 0.5], [0, "1/3"]], fractions quoted',
    )


def _from_entries(entries: dict[str, Any], options: dict[str, Any]) -> LinearSA:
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
            for option in options.keys() - optional:
                raise InputError(
                    f"--{option} has no meaning for a model of {' and '.join(needed)}; leave it out"
                )
            arguments |= options
            if unknown := [key for key in arguments if key not in needed + optional]:
                raise InputError(
                    f"the key {unknown[0]!r} has no meaning beside {' and '.join(needed)}; "
                    f"remove it, or make it {' or '.join(optional)}"
                )
            if build == LinearSA.from_moments:
                arguments.setdefault("factors", None)
            return _with_pointer(build(**arguments), arguments.get("y"), arguments)
    found = ", ".join(map(repr, list(entries)[:8])) or "nothing"
    wanted = "; or ".join(" and ".join(needed) for _, needed, _ in _KINDS)
    raise InputError(f"it holds {found}, but a model needs {wanted}")


def _from_table(
    source: str | PathLike[str],
    form: Form,
    target: str,
    intercept: bool,
    columns: Sequence[str],
    ignore: Sequence[str],
    weights: str | None,
    options: dict[str, Any],
) -> LinearSA:
    special = [target, weights] if weights else [target]
    if both := set(special) & {*columns, *ignore}:
        raise InputError(
            f"{both.pop()!r} is the target or the weights, so no feature; take it out of --column or --ignore"
        )
    with open_table(source, [*special, *columns] if columns else None, ignore, form=form) as table:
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
        model = LinearSA.from_table(
            X, rest[:, 0], rest[:, 1] if weights else None, intercept=intercept, names=names, **options
        )
    return _with_pointer(model, rest[:, 0], options)


def _with_pointer(model: LinearSA, targets: Any, arguments: dict[str, Any]) -> LinearSA:
    labels = [] if targets is None or "loss" in arguments else np.unique(real_array("y", targets)).tolist()
    if labels in ([0, 1], [-1, 1]):
        message = (
            f"the target is always {labels[0]:g} or 1, and these figures are for the squared loss; "
            "for logistic regression add --loss logistic, or else say --loss squared"
        )
        warnings.warn(message, TableNote, stacklevel=4)
    return model


def _refuse_row_numbers(names: list[str], X: NDArray[np.float64]) -> None:
    """As a feature, they would set the limit on the step, thousands of times too low."""
    for name, column in zip(names, X.T, strict=True):
        if _ROW_LABEL.fullmatch(name) and not (column % 1).any() and len(np.unique(column)) == len(column):
            raise InputError(
                f"column {name!r} seems only to number the rows; leave it out with --ignore, "
                "or name the features with --column"
            )
