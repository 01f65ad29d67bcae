"""The one reader of tables: text, `.npy`, Parquet or a workbook, from a file or standard input."""

import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from stepcert.reading.columns import Block, Form, Request, TableStream
from stepcert.reading.delimited import stream_text
from stepcert.reading.npy import stream_npy
from stepcert.reading.packed import stream_parquet, stream_workbook
from stepcert_theory.errors import InputError, located

_BY_FIRST_BYTES = {
    b"\x93NUMPY": stream_npy,
    b"PAR1": stream_parquet,
    b"PK\x03\x04": stream_workbook,
    b"\xd0\xcf\x11\xe0": stream_workbook,
}


@contextmanager
def open_table(
    source: str | PathLike[str],
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    *,
    form: Form | None = None,
    is_key: Callable[[str], bool] | None = None,
) -> Iterator[TableStream]:
    """The table as blocks of rows. Text and `.npy` take memory that does not grow with their length."""
    label, request = source_label(source), Request(columns, ignore, form or Form(), is_key)
    with ExitStack() as stack:
        with _blaming(label):
            file: Any
            if source == "-":
                file = io.BufferedReader(sys.stdin.buffer)
                stack.callback(file.detach)
            else:
                opener: Any = gzip.open if Path(source).suffix.lower() == ".gz" else open
                file = stack.enter_context(opener(source, "rb"))
            start = file.peek(8)
            stream = next((s for magic, s in _BY_FIRST_BYTES.items() if start.startswith(magic)), stream_text)
            if request.form.sheet and stream is not stream_workbook:
                raise InputError("this is not a workbook, so it has no sheets; leave out --sheet")
            table = stream(file, request)
        yield replace(table, blocks=_blamed(table.blocks, label))


def source_label(source: str | PathLike[str]) -> str:
    return "standard input" if source == "-" else str(source)


def _blamed(blocks: Iterator[Block], label: str) -> Iterator[Block]:
    with _blaming(label):
        yield from blocks


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    try:
        with located(label):
            yield
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise InputError(f"{label}: this is not a whole gzip file; compress or copy it again") from None
