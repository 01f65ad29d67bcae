"""Parquet files and workbooks, which a library reads whole."""

import csv
import io
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO

from stepcert.reading.arrays import stream_array
from stepcert.reading.bulk import arrow_buffer
from stepcert.reading.columns import ROW_INDEX, Request, TableStream, check_width
from stepcert.reading.delimited import stream_text
from stepcert_numerics.intervals.checking import refuse_non_finite
from stepcert_theory.errors import InputError, listed

MOST_CELLS = 200_000_000
_PANDAS_INDEX = "__index_level_0__"


def stream_parquet(file: BinaryIO, request: Request) -> TableStream:
    import pyarrow
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pyarrow.BufferReader(arrow_buffer(file.read())))
        _check_size(stored.metadata.num_rows, stored.metadata.num_columns)
        frame = stored.read()
    except pyarrow.ArrowException, OSError:
        raise InputError("this is not a whole Parquet file; save or copy it again") from None
    if _PANDAS_INDEX in frame.column_names:
        is_kept = request.is_key and ROW_INDEX not in frame.column_names
        frame = (
            frame.rename_columns({_PANDAS_INDEX: ROW_INDEX}) if is_kept else frame.drop_columns(_PANDAS_INDEX)
        )
    table = stream_array(frame, request)
    if not request.is_key:
        (block,) = table.blocks
        refuse_non_finite(block, 0, table.names)
        table.blocks = iter([block])
    return table


def stream_workbook(file: BinaryIO, request: Request) -> TableStream:
    """A sheet goes through the reader of text, so titles and headers are found alike, and a row is a line."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        names = workbook.sheet_names
        if request.form.sheet not in (None, *names):
            raise InputError(f"there is no sheet {request.form.sheet!r}; choose from {listed(names)}")
        chosen = [request.form.sheet] if request.form.sheet else names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen)
        first = next(sheets)
        sheet = next(filter(_holds_a_table, chain([first], sheets)), first)
    except CalamineError:
        raise InputError(
            "this is an archive, but no whole workbook; save the table as .xlsx, CSV, Parquet or .npy"
        ) from None
    margin = sheet.start[1] if sheet.start else 0
    text = io.StringIO()
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(_as_text, row[margin:]) for row in rows
    )
    form = replace(request.form, decimal=".")
    table = stream_text(io.BytesIO(text.getvalue().encode()), replace(request, form=form))
    if len(names) > 1 and not request.form.sheet:
        others = [name for name in names if name != sheet.name]
        table.notes.append(f"Read the sheet {sheet.name!r}, and not {listed(others)}.")
    return table


def _holds_a_table(sheet: Any) -> bool:
    """A cover sheet has a number or two at most."""
    _check_size(sheet.total_height, sheet.total_width)
    return sum(float in map(type, row) for row in sheet.to_python(nrows=300)) >= 5


def _as_text(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(getattr(cell, "value", cell))


def _check_size(rows: int, columns: int) -> None:
    check_width(columns)
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"it has over {MOST_CELLS:,} cells; save it as CSV or .npy, which are read in blocks"
        )
