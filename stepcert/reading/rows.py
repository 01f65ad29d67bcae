"""Turns the rows of a text table into numbers, and names the line and the cell of any fault."""

import io
import math
import re
import unicodedata

import numpy as np

from stepcert.reading import bulk
from stepcert.reading.chunks import with_plain_line_ends
from stepcert.reading.columns import Block, Kind, Selection, TableStream
from stepcert.reading.doubts import is_grouped
from stepcert.reading.layout import GAPS, Layout, is_numeral, split_rows
from stepcert_theory.errors import InputError, listed

_TAIL_BYTES = 1 << 17
_SUMMARY = re.compile(rb'"?(grand total|totals?|sum|mean|average)\b', re.IGNORECASE)
# Thousands marks are beyond doubt where another mark, for the decimals, follows them.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,.'\s])\d{3}(?:\1\d{3})*(?!\1)([.,])\d+")
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(?:['\xa0\u202f]\d{3})+")


class RowReader:
    def __init__(self, layout: Layout, selection: Selection, *, is_log: bool) -> None:
        self.layout, self.is_log, self.wanted = layout, is_log, selection.wanted
        self.read, names, kinds = selection.wanted + selection.keys, layout.names, layout.kinds
        self.labelled = [j for j in selection.keys if kinds[j] in (Kind.LABELS, Kind.TEXT)]
        self.strict = {j for j in self.wanted if kinds[j] is not Kind.NOTHING or not is_log}
        left_out = [names[j] for j in selection.left_out]
        notes = layout.notes + (
            [f"Left out as text or empty: {listed(left_out)}."] if left_out and not is_log else []
        )
        self.table = TableStream([names[j] for j in self.wanted], iter(()), left_out, notes)
        if is_log:
            self.table.keys, self.table.may_have_gaps = [names[j] for j in selection.keys], True
            self.table.labels = {names[j]: {} for j in self.labelled}
        # Where other columns show the decimal mark, the other mark in these can only be for thousands.
        self.whole = {
            j for j in self.read if not any((layout.decimal_mark or ".") in r[j] for r in layout.data)
        }
        self.line, self.count = layout.first_line, 0
        self.empty_line: int | None = None  # the first that may be a row of missing values
        self.noted: set[str] = set()

    def block(self, chunk: bytes, parsed: bulk.Parsed | None) -> Block:
        """The rows of the next chunk. Those `parsed` in bulk are taken only if they hide no fault."""
        if parsed and self._accepts(parsed):
            block, lines = self._with_codes(parsed), parsed.lines
            self._refuse_summary(chunk, lines)
        else:
            chunk = with_plain_line_ends(chunk)
            self._refuse_summary(chunk, lines := chunk.count(b"\n"))
            block = self._by_cell(chunk)
        self.line, self.count = self.line + lines, self.count + len(block)
        return block if self.is_log else np.ascontiguousarray(block[:, : len(self.wanted)])

    def _accepts(self, parsed: bulk.Parsed) -> bool:
        gaps, wanted = np.isnan(parsed.block), len(self.wanted)
        if self.empty_line is not None:
            return False
        if not self.is_log:
            return not gaps[:, :wanted].any() and bool(gaps[:, wanted:].all())
        if not gaps.any():
            return True
        # A row of gaps is an empty row, and where lines are missing a gap could not be placed.
        numbers = [k for k, j in enumerate(self.read) if j not in self.labelled]
        if len(gaps) < parsed.lines or gaps[:, numbers].all(axis=1).any():
            return False
        self.table.line_marks.append((self.count, self.line))
        return True

    def _with_codes(self, parsed: bulk.Parsed) -> Block:
        for j, labels in zip(self.labelled, parsed.labels, strict=True):
            column = parsed.block[:, self.read.index(j)]
            column[:] = np.array([self._code(label, j) for label in labels])[column.astype(int)]
        return parsed.block

    def _code(self, label: str, column: int) -> int:
        codes = self.table.labels[self.layout.names[column]]
        return codes.setdefault(unicodedata.normalize("NFC", label), len(codes))

    def _refuse_summary(self, chunk: bytes, lines: int) -> None:
        tail = chunk[-_TAIL_BYTES:]
        body = tail.rstrip(b" \t\r\n,;|")
        found = _SUMMARY.match(body, body.rfind(b"\n") + 1)
        is_a_label = found and any(row[0].encode().startswith(found[1]) for row in self.layout.data[:-1])
        if found and not is_a_label:
            line = self.line + lines - tail.count(b"\n", len(body))
            raise InputError(f"line {line} is a summary ({found[1].decode()!r}), not data; delete it")

    def _note_once(self, what: str, line: int) -> None:
        if what not in self.noted:
            self.noted.add(what)
            self.table.notes.append(f"Passed over {what} among the data, the first on line {line}.")

    def _by_cell(self, chunk: bytes) -> Block:
        layout, width = self.layout, len(self.layout.names)
        rows: list[list[float]] = []
        needed = (
            max([j for j, kind in enumerate(layout.kinds) if kind is Kind.NUMBERS] + list(self.strict)) + 1
        )
        lines = io.StringIO(chunk.decode(errors="replace"))
        for line, cells in split_rows(lines, layout.separator, self.line):
            if not any(cells) and not (width == 1 and cells):
                if cells or width == 1:
                    self.empty_line = self.empty_line or line
                continue
            if layout.header and [cells[0].lstrip("\ufeff"), *cells[1 : len(layout.header)]] == layout.header:
                self._note_once("repeats of the header", line)
                continue
            if self.empty_line:
                self._note_once("empty rows", self.empty_line)
            self.empty_line, row = None, self.count + len(rows)
            place = f"line {line} (row {row + 1})"
            if len(cells) < needed or any(cells[width:]):
                raise InputError(
                    f"{place} has {len(cells)} cells, but the others have {width}; mend that line"
                )
            if any("\n" in cell and self._holds_rows(cell) for cell in cells):
                raise InputError(f"{place} opens a quotation mark that takes in the rows below it; close it")
            cells += [""] * (width - len(cells))
            rows.append([self._value(cells[j], place, j) for j in self.read])
            if self.is_log and math.isnan(sum(rows[-1])):
                self.table.line_marks.append((row, line))
        return np.array(rows, dtype=float).reshape(len(rows), len(self.read))

    def _holds_rows(self, cell: str) -> bool:
        taken = cell.split("\n")[1].split(self.layout.separator)
        numeric = [j for j, kind in enumerate(self.layout.kinds[: len(taken)]) if kind is Kind.NUMBERS]
        return len(taken) > 1 and bool(numeric) and all(is_numeral(taken[j].strip()) for j in numeric)

    def _value(self, cell: str, place: str, column: int) -> float:
        if column in self.labelled:
            return self._code(cell, column)
        name, value = self.layout.names[column], self._number(cell, column)
        if column not in self.strict:
            if value is not None and not self.is_log:
                raise InputError(
                    f"row 1, column {name!r}: the cell is empty, but {place} has a number there; "
                    "fill the column, or leave it out"
                )
            return math.nan if value is None else value
        if value is not None and (math.isfinite(value) or (self.is_log and math.isnan(value))):
            return value
        if self.is_log and cell in GAPS:
            return math.nan
        fault = f"{cell[:40]!r} is not a finite number; mend it, or leave out the row or the column"
        if value is None:
            fault = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
            example = f"-1234{self.layout.decimal_mark or '.'}5"
            fault += f"; write a plain number such as {example}, or leave out the row or the column"
            if place.endswith("(row 1)") and re.fullmatch(r"\D+", cell):
                fault += ". If this line holds units or a second header, start it with #"
        raise InputError(f"{place}, column {name!r}: {fault}")

    def _number(self, cell: str, column: int) -> float | None:
        plain, mark = cell.replace("−", "-"), self.layout.decimal_mark or "."
        if _SPACED.fullmatch(plain):
            return float(re.sub(r"['\s]", "", plain))
        other = "," if mark == "." else "."
        if (grouped := _GROUPED.fullmatch(plain)) and grouped[2] == mark:
            plain = plain.replace(grouped[1], "")
        elif (
            other in plain and column in self.whole and self.layout.decimal_mark and is_grouped(plain, other)
        ):
            plain = plain.replace(other, "")
        if mark == ",":
            plain = plain.replace(".", "?").replace(",", ".")
        try:
            return float(plain)
        except ValueError:
            return None
