"""Reads a text table in blocks. Threads parse its chunks in bulk, ahead of the reader of rows."""

import io
import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO

from stepcert.reading import bulk
from stepcert.reading.chunks import text_chunks, with_plain_line_ends
from stepcert.reading.columns import BLOCK_VALUES, Block, Kind, Request, TableStream, select
from stepcert.reading.doubts import decimal_mark
from stepcert.reading.layout import NUMERIC, Layout, find_layout, is_numeral, split_rows
from stepcert.reading.rows import RowReader
from stepcert_theory.errors import InputError

# Loading compiled code takes as long as it saves on this much text. A process that has read a large
# table before is likely to read more, so then it is loaded at once. Both parsers give the same doubles.
COMPILE_AFTER_BYTES = 1 << 27
_LARGE_TABLE_BYTES = 1 << 22
_FEWEST_BULK_BYTES = 1 << 15
_HEAD_LINES, _HEAD_BYTES, _FEWEST_HEAD_LINES = 300, 1 << 18, 8
_THREADS = min(os.process_cpu_count() or 1, 8)
# Stan's comments.
_WARM_UP_SAVED = re.compile(rb"^#\s*save_warmup ?= ?(1|true)\b", re.MULTILINE | re.IGNORECASE)
_WARM_UP_END = b"# Adaptation terminated"


def stream_text(file: BinaryIO, request: Request) -> TableStream:
    chunks = text_chunks(file)
    first = with_plain_line_ends(next(chunks, b""))
    head = _head(first)
    layout = find_layout([line.decode(errors="replace") for line in head], request.form)
    selection = select(layout.names, layout.kinds, request)
    if not selection.wanted:
        raise InputError("no column of numbers is left; ignore fewer")
    parser = _Parser(RowReader(layout, selection, is_log=request.is_key is not None))
    start = sum(map(len, head[: layout.first_line - 1]))
    chunks = chain([first[start:]], chunks)
    if request.is_key and (
        _WARM_UP_SAVED.search(first, 0, start) or (b"#" in first and _WARM_UP_END in first)
    ):
        chunks = parser.after_warm_up(chunks)
    parser.rows.table.blocks = parser.blocks(chunks)
    return parser.rows.table


def _head(chunk: bytes) -> list[bytes]:
    lines: list[bytes] = []
    size = 0
    for line in io.BytesIO(chunk):
        is_enough = len(lines) >= (_HEAD_LINES if size < _HEAD_BYTES else _FEWEST_HEAD_LINES)
        if is_enough and not lines[-_FEWEST_HEAD_LINES].startswith(b"#"):
            break
        lines.append(line)
        size += len(line)
    return lines


class _Parser:
    has_read_a_large_table = False

    def __init__(self, rows: RowReader) -> None:
        self.rows = rows

    def after_warm_up(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            warm_up, end, rest = with_plain_line_ends(chunk).partition(_WARM_UP_END)
            self.rows.line += warm_up.count(b"\n")
            if end:
                if rows := self.rows.line - self.rows.layout.first_line:
                    self.rows.table.notes.append(
                        f"Left out the {rows:,} rows of warm-up, above line {self.rows.line}."
                    )
                yield from chain([end + rest], chunks)
                return
        raise InputError(
            "its comments say that the warm-up was saved, but no line '# Adaptation terminated' ends it; "
            "delete the line with save_warmup, and leave the warm-up out with --burn-in"
        )

    def blocks(self, chunks: Iterator[bytes]) -> Iterator[Block]:
        for chunk, parsed in self._in_bulk(chunks):
            block = self.rows.block(chunk, parsed)
            step = max(BLOCK_VALUES // block.shape[1], 1)
            yield from (block[row : row + step] for row in range(0, len(block), step))
        if not self.rows.count:
            raise InputError("found no rows of numbers; write one row a line")

    def _in_bulk(self, chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bulk.Parsed | None]]:
        """Threads parse the next few chunks while the caller works on this one."""
        first = list(islice(chunks, 2))
        if len(first) == 1:
            chunk = self._settling_mark(first[0])
            is_long = len(chunk) >= _FEWEST_BULK_BYTES
            yield chunk, self._parse(chunk, self.rows.layout, compiled=False) if is_long else None
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        ahead: deque[tuple[bytes, Future[bulk.Parsed | None]]] = deque()
        size, is_practised = 0, _Parser.has_read_a_large_table
        with ThreadPoolExecutor(_THREADS) as threads:
            for chunk in map(self._settling_mark, chain(first, chunks)):
                compiled = is_practised or size >= COMPILE_AFTER_BYTES
                ahead.append((chunk, threads.submit(self._parse, chunk, self.rows.layout, compiled)))
                size += len(chunk)
                if len(ahead) > 2 * _THREADS:
                    chunk, parsing = ahead.popleft()
                    yield chunk, parsing.result()
            yield from ((chunk, parsing.result()) for chunk, parsing in ahead)
        _Parser.has_read_a_large_table |= size >= _LARGE_TABLE_BYTES

    def _parse(self, chunk: bytes, layout: Layout, compiled: bool) -> bulk.Parsed | None:
        if layout.header and all(
            is_numeral(layout.header[j]) for j in self.rows.wanted[:1] if j < len(layout.header)
        ):
            again = re.escape(layout.separator.join(layout.header).encode())
            if re.search(rb"\n%s\r?\n" % again, b"\n" + chunk):  # which would pass for a row of numbers
                return None
        return bulk.parse(chunk, layout, self.rows.read, self.rows.labelled, compiled=compiled)

    def _settling_mark(self, chunk: bytes) -> bytes:
        """Where the first rows were all whole numbers, the first that are not show the decimal mark."""
        layout = self.rows.layout
        marks = rb"[.]" if layout.separator == "," else rb"[.,]"
        if layout.decimal_mark is None and (b"." in chunk or (layout.separator != "," and b"," in chunk)):
            marked = (line for line in chunk.splitlines() if re.search(marks, line))
            lines = [line.decode(errors="replace") for line in islice(marked, _HEAD_LINES)]
            rows = layout.data + [cells for _, cells in split_rows(lines, layout.separator, is_cut=True)]
            numeric = [j for j, kind in enumerate(layout.kinds) if kind in (*NUMERIC, Kind.NOTHING)]
            columns = [[row[j] for row in rows if j < len(row)] for j in numeric]
            self.rows.layout = replace(layout, decimal_mark=decimal_mark(columns, layout.separator))
        return chunk
