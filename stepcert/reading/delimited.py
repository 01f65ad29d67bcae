"""Reads a text table in blocks. Arrow parses clean ones; the rest are read by cell, to name any fault."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TextIO

import numpy as np

from stepcert.reading.columns import BLOCK_VALUES, Block, TableStream, chosen_columns
from stepcert.reading.layout import SPACES, Layout, find_layout, is_numeral, split_rows
from stepcert_theory.errors import InputError, listed

LONGEST_LINE = 1 << 23
BLOCK_CHARACTERS = 1 << 22
_HEAD_LINES = 300
_SUMMARY = re.compile(r'^"?(grand total|totals?|sum|mean|average)\b', re.IGNORECASE)
# Thousands marks are beyond doubt only where another mark, for the decimals, follows them.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'\s])\d{3}(?:\1\d{3})*(?!\1)([.,])\d+")


def stream_text(file: TextIO, columns: Sequence[str] | None, ignore: Sequence[str]) -> TableStream:
    head = _head(file)
    layout = find_layout(head)
    chosen = chosen_columns(layout.names, columns, ignore)
    unchosen = set(range(len(layout.names))) - set(chosen)
    wanted = chosen if columns else [j for j in layout.numeric if j not in unchosen]
    text_columns = [] if columns else [layout.names[j] for j in layout.text if j not in unchosen]
    layout = replace(layout, empty=[] if columns else [j for j in layout.empty if j not in unchosen])
    if not wanted:
        raise InputError("no column of numbers is left; ignore fewer")
    notes = layout.notes + ([f"Left out as text or empty: {listed(text_columns)}."] if text_columns else [])
    chunks = _chunks("".join(head[layout.first_line - 1 :]), file)
    blocks = _Parser(layout, wanted, notes).blocks(chunks)
    return TableStream([layout.names[j] for j in wanted], blocks, text_columns, notes)


def _line(file: TextIO) -> str:
    line = file.readline(LONGEST_LINE)
    if "\0" in line:
        raise InputError("this is not UTF-8 text; save it as CSV (UTF-8), or with numpy.save")
    if len(line) == LONGEST_LINE:
        raise InputError(f"a line is over the limit of {LONGEST_LINE:,} characters; write one row a line")
    return line


def _head(file: TextIO) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < (_HEAD_LINES if size < 1 << 18 else 8) and (line := _line(file)):
        lines.append(line)
        size += len(line)
    return lines


def _chunks(start: str, file: TextIO) -> Iterator[str]:
    """Whole rows: a chunk ends at a line end outside quotation marks."""
    while chunk := start + file.read(BLOCK_CHARACTERS):
        parts, quotes = [chunk, _line(file)], chunk.count('"') if '"' in chunk else 0
        while (quotes := quotes + parts[-1].count('"')) % 2 and parts[-1] and len(parts) < _HEAD_LINES:
            parts.append(_line(file))
        yield "".join(parts)
        start = ""


class _Parser:
    def __init__(self, layout: Layout, wanted: list[int], notes: list[str]) -> None:
        self.layout, self.wanted, self.notes = layout, wanted, notes
        self.line, self.rows = layout.first_line, 0
        self.gap: int | None = None  # the first line that may be a row of missing values
        self.gap_noted = False

    def blocks(self, chunks: Iterator[str]) -> Iterator[Block]:
        for chunk in chunks:
            encoded = chunk.encode()
            lines = int(np.count_nonzero(np.frombuffer(encoded, np.uint8) == ord("\n")))
            self._refuse_summary(chunk, lines)
            is_plain = (
                len(chunk) > 1 << 15 and self.gap is None and not ("#" in chunk and "\n#" in "\n" + chunk)
            )
            block = self._by_arrow(encoded, lines) if is_plain else None
            if block is None and is_plain and self.layout.separator == SPACES:  # columns aligned by padding
                squeezed = b"\n".join(b" ".join(line.split()) for line in encoded.split(b"\n"))
                block = self._by_arrow(squeezed, lines)
            if block is None:
                block = self._by_cell(chunk)
            self.line += lines
            self.rows += len(block)
            step = BLOCK_VALUES // len(self.wanted)
            yield from (block[row : row + step] for row in range(0, len(block), step))

    def _refuse_summary(self, chunk: str, lines: int) -> None:
        tail = chunk[-LONGEST_LINE // 64 :]
        body = tail.rstrip(" \t\n,;|")
        found = _SUMMARY.match(body[body.rfind("\n") + 1 :])
        if found and not _SUMMARY.match(chunk):
            line = self.line + lines - tail.count("\n", len(body))
            raise InputError(f"line {line} is a summary ({found[1]!r}), not data; delete it")

    def _by_arrow(self, encoded: bytes, lines: int) -> Block | None:
        import pyarrow
        from pyarrow import csv

        keys = [str(j) for j in range(len(self.layout.names))]
        wanted, empty = ([keys[j] for j in chosen] for chosen in (self.wanted, self.layout.empty))
        # Arrow's threads may be the last to let go of their input. Were it Python's memory, they would
        # need the interpreter for that, and hang if it is shutting down.
        owned = pyarrow.allocate_buffer(len(encoded))
        memoryview(owned).cast("B")[:] = encoded
        try:
            table = csv.read_csv(
                owned,
                csv.ReadOptions(column_names=keys, block_size=max(1 << 20, 2048 * len(keys))),
                csv.ParseOptions(
                    delimiter=self.layout.separator,
                    newlines_in_values=b'"' in encoded,
                    ignore_empty_lines=len(keys) > 1,
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, "float64") | dict.fromkeys(empty, "string"),
                    include_columns=wanted + empty,
                    null_values=[],
                    decimal_point=self.layout.decimal_mark,
                ),
            )
        except pyarrow.ArrowInvalid:
            return None
        # An unclosed quotation mark swallows lines without complaint.
        if not table.num_rows or (table.num_rows < lines and b'"' in encoded):
            return None
        if any(table[key].unique().to_pylist() != [""] for key in empty):
            return None
        batches = table.drop_columns(empty).to_batches()
        block: Block = np.concatenate([batch.to_tensor().to_numpy() for batch in batches])
        return block if np.isfinite(block).all() else None

    def _by_cell(self, chunk: str) -> Block:
        width = len(self.layout.names)
        rows: list[list[float]] = []
        needed = max(self.layout.numeric + self.wanted) + 1
        for line, cells in split_rows(io.StringIO(chunk), self.layout.separator, self.line):
            if not any(cells) and not (width == 1 and cells):
                if cells or width == 1:
                    self.gap = self.gap or line
                continue
            if self.gap and not self.gap_noted:
                self.notes.append(f"Passed over empty rows among the data, the first on line {self.gap}.")
                self.gap_noted = True
            self.gap = None
            place = f"line {line} (row {self.rows + len(rows) + 1})"
            if len(cells) < needed or any(cells[width:]):
                raise InputError(
                    f"{place} has {len(cells)} cells, but the others have {width}; mend that line"
                )
            if any(
                cells[j].count("\n") > 1 and self._holds_rows(cells[j])
                for j in self.layout.text
                if j < len(cells)
            ):
                raise InputError(f"{place} opens a quotation mark that takes in the rows below it; close it")
            for j in (j for j in self.layout.empty if j < len(cells) and is_numeral(cells[j])):
                raise InputError(
                    f"row 1, column {self.layout.names[j]!r}: the cell is empty, but {place} has a number "
                    "there; fill the column, or leave it out"
                )
            rows.append([self._number(cells[j], place, j) for j in self.wanted])
        return np.array(rows, dtype=float).reshape(len(rows), len(self.wanted))

    def _holds_rows(self, cell: str) -> bool:
        return cell.split("\n")[1].count(self.layout.separator) >= len(self.layout.names) - 1

    def _number(self, cell: str, place: str, column: int) -> float:
        plain = cell.replace("−", "-")
        if (grouped := _GROUPED.fullmatch(plain)) and grouped[2] == self.layout.decimal_mark:
            plain = plain.replace(grouped[1], "")
        if self.layout.decimal_mark == ",":
            plain = plain.replace(".", "?").replace(",", ".")
        try:
            value = float(plain)
        except ValueError:
            fault = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
            example = f"-1234{self.layout.decimal_mark}5"
            fault += f"; write a plain number such as {example}, or leave out the row or the column"
            if place.endswith("(row 1)") and re.fullmatch(r"\D+", cell):
                fault += ". If this line holds units or a second header, start it with #"
        else:
            if math.isfinite(value):
                return value
            fault = f"{cell[:40]!r} is not a finite number; mend it, or leave out the row or the column"
        raise InputError(f"{place}, column {self.layout.names[column]!r}: {fault}")
