"""An array, a list or a data frame, presented as a table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stepcert.reading.columns import ROW_INDEX, Kind, Request, TableStream, chosen_columns, select
from stepcert_numerics.intervals.checking import as_numbers, default_name, default_names
from stepcert_theory.errors import InputError, listed

_GLANCE = 300


@dataclass(frozen=True)
class NamedArray:
    names: list[str]
    values: Any


def column_labels(values: Any) -> list[Any] | None:
    """Of a dict of columns, a structured array, or a frame of Arrow, pandas or Polars."""
    if isinstance(values, Mapping):
        return list(values)
    if isinstance(values, np.ndarray):
        return list(values.dtype.names) if values.dtype.names else None
    labels = getattr(values, "column_names", getattr(values, "columns", None))
    return None if labels is None else list(labels)


def stream_array(values: Any, request: Request) -> TableStream:
    """One block, which unlike a file's may be float32 and has not been searched for NaN."""
    if (labels := column_labels(values)) is not None:
        return _stream_frame(values, labels, request)
    if isinstance(values, Iterator):
        raise InputError("give an array, a frame or a file's path; feed a stream of rows to RandomScaling")
    name = getattr(values, "name", None)  # of a Series
    name = name if name and isinstance(name, str) else default_name(0)
    if hasattr(values, "to_frame") and hasattr(values, "index"):
        return _stream_frame(values.to_frame(name), [name], request)
    array = as_numbers(values.values if isinstance(values, NamedArray) else values, "the values")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"the values have shape {array.shape}; give n numbers, or n rows × d columns")
    names = [name] if array.ndim == 1 else default_names(array.shape[1])
    names, array = values.names if isinstance(values, NamedArray) else names, array.reshape(len(array), -1)
    if request.columns:
        wanted = chosen_columns(names, request.columns)
        names, array = [names[j] for j in wanted], array[:, wanted]
    return TableStream(names, iter([np.ascontiguousarray(array)]))


def _stream_frame(frame: Any, labels: list[Any], request: Request) -> TableStream:
    if len(set(labels)) < len(labels):
        raise InputError("two columns of the frame have the same name; give each a name of its own")
    names, columns = [str(label) for label in labels], [_cells(frame[label]) for label in labels]
    for name, cells in zip(names, columns, strict=True):
        if cells.ndim != 1 or len(cells) != len(columns[0]):
            raise InputError(f"column {name!r} has shape {cells.shape}; give each one number a step")
    kinds = list(map(_kind, columns))
    for name, cells in _index_levels(frame, request):
        names, columns, kinds = [*names, name], [*columns, cells], [*kinds, Kind.ROW_NUMBERS]
    selection = select(names, kinds, request)
    if not selection.wanted or not len(columns[0]):
        raise InputError(
            "the frame holds no numbers; give one row for each step and a column for each coordinate"
        )
    keys = selection.keys if request.is_key else []
    left_out = [names[j] for j in selection.left_out]
    table = TableStream(
        [names[j] for j in selection.wanted], iter(()), left_out, keys=[names[j] for j in keys]
    )
    read = [as_numbers(columns[j], f"column {names[j]!r}") for j in selection.wanted]
    for j in keys:
        if columns[j].dtype.kind in "biuf":
            read.append(columns[j])
        else:
            codes = table.labels[names[j]] = {}
            read.append(np.array([codes.setdefault(str(cell), len(codes)) for cell in columns[j].tolist()]))
    table.blocks = iter([np.ascontiguousarray(np.array(read, dtype=float).T)])
    table.notes = [f"Left out as text: {listed(left_out)}."] if left_out and not request.is_key else []
    table.may_have_gaps = True
    return table


def _cells(column: Any) -> Any:
    return column.astype(float).filled(np.nan) if hasattr(column, "filled") else np.asarray(column)


def _index_levels(frame: Any, request: Request) -> Iterator[tuple[str, Any]]:
    """The levels of a pandas index. The last one numbers the rows, unless its name says more."""
    if not request.is_key or not hasattr(getattr(frame, "index", None), "nlevels"):
        return
    for level, name in enumerate(frame.index.names):
        cells = np.asarray(frame.index.get_level_values(level))
        cells = cells.astype(np.int64) if cells.dtype.kind in "Mm" else cells
        if isinstance(name, str) and request.is_key(name):
            if name not in frame:
                yield name, cells
        elif level == frame.index.nlevels - 1 and cells.dtype.kind in "iuf" and ROW_INDEX not in frame:
            yield ROW_INDEX, cells


def _kind(cells: Any) -> Kind:
    if cells.dtype.kind in "USMmT" or (cells.dtype.kind == "O" and not any(map(_is_number, cells))):
        return Kind.of_text(cells[:_GLANCE])
    return Kind.SOME_NUMBERS if cells.dtype.kind == "f" and np.isnan(cells).any() else Kind.NUMBERS


def _is_number(cell: Any) -> bool:
    try:
        return bool(np.isfinite(float(cell)))
    except TypeError, ValueError:
        return False
