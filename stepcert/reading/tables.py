"""The one reader of tables: CSV and its kin or `.npy`, gzipped or not, from a file or standard input."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from stepcert.reading.columns import Block, TableStream
from stepcert.reading.delimited import stream_text
from stepcert.reading.npy import MAGIC, stream_npy
from stepcert_theory.errors import InputError, located


@contextmanager
def open_table(
    source: str | PathLike[str], columns: Sequence[str] | None = None, ignore: Sequence[str] = ()
) -> Iterator[TableStream]:
    """The table as blocks of rows, in memory that does not grow with its length."""
    label = "standard input" if source == "-" else str(source)
    with ExitStack() as stack:
        with _blaming(label):
            file: Any
            if source == "-":
                file = io.BufferedReader(sys.stdin.buffer)
                stack.callback(file.detach)
            else:
                opener: Any = gzip.open if Path(source).suffix.lower() == ".gz" else open
                file = stack.enter_context(opener(source, "rb"))
            if file.peek(len(MAGIC)).startswith(MAGIC):
                table = stream_npy(file, columns, ignore)
            else:
                text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
                stack.callback(text.detach)
                table = stream_text(text, columns, ignore)
        yield replace(table, blocks=_blamed(table.blocks, label))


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
