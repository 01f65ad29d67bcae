"""An array, a list or a data frame, presented as a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from stepcert.reading.columns import TableStream, chosen_columns
from stepcert_numerics.intervals.checking import as_numbers, default_name
from stepcert_theory.errors import InputError, listed


def column_labels(values: Any) -> list[Any] | None:
    """Of a dict of columns, a structured array, or a frame of Arrow, pandas or Polars."""
    if isinstance(values, Mapping):
        return list(values)
    if isinstance(values, np.ndarray):
        return list(values.dtype.names) if values.dtype.names else None
    labels = getattr(values, "column_names", getattr(values, "columns", None))
    return None if labels is None else list(labels)


def stream_array(values: Any, columns: Sequence[str] | None = None) -> TableStream:
    """One block, which unlike a file's may be float32 and has not been searched for NaN."""
    if (labels := column_labels(values)) is not None:
        return _stream_frame(values, labels, columns)
    if isinstance(values, Iterator):
        raise InputError("give an array, a frame or a file's path; feed a stream of rows to RandomScaling")
    array = as_numbers(values, "the values")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"the values have shape {array.shape}; give n numbers, or n rows × d columns")
    array = array.reshape(len(array), -1)
    name = getattr(values, "name", None)  # of a Series
    names = [name] if name and isinstance(name, str) else [default_name(j) for j in range(array.shape[1])]
    if columns:
        wanted = chosen_columns(names, columns)
        names, array = [names[j] for j in wanted], array[:, wanted]
    return TableStream(names, iter([np.ascontiguousarray(array)]))


def _stream_frame(frame: Any, labels: list[Any], columns: Sequence[str] | None) -> TableStream:
    all_names = [str(label) for label in labels]
    if len(set(labels)) < len(labels):
        raise InputError("two columns of the frame have the same name; give each a name of its own")
    names: list[str] = []
    kept: list[Any] = []
    text: list[str] = []
    for j in chosen_columns(all_names, columns):
        cells = np.asarray(frame[labels[j]])
        if cells.ndim != 1 or (kept and len(cells) != len(kept[0])):
            raise InputError(f"column {all_names[j]!r} has shape {cells.shape}; give each one number a step")
        if not columns and _is_text(cells):
            text.append(all_names[j])
        else:
            names.append(all_names[j])
            kept.append(as_numbers(cells, f"column {all_names[j]!r}"))
    if not kept or not len(kept[0]):
        raise InputError(
            "the frame holds no numbers; give one row for each step and a column for each coordinate"
        )
    notes = [f"Left out as text: {listed(text)}."] if text else []
    return TableStream(names, iter([np.ascontiguousarray(np.array(kept, dtype=float).T)]), text, notes)


def _is_text(cells: Any) -> bool:
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "USMm"
    for cell in cells:
        try:
            if np.isfinite(float(cell)):
                return False
        except TypeError, ValueError:
            continue
    return True
