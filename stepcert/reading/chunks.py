"""Turns a file into chunks of UTF-8 text that end where rows end."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from stepcert_theory.errors import InputError

CHUNK_BYTES = 1 << 20
LONGEST_LINE = 1 << 23
_FEWEST_LINES = 24  # in a chunk: each has a cost for each column
_MOST_LINES_IN_A_CELL = 300
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_NOT_TEXT = "this is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV, .xlsx, Parquet or .npy"


def text_chunks(file: BinaryIO) -> Iterator[bytes]:
    rest, size = b"", CHUNK_BYTES
    for piece in _utf8_pieces(file):
        if b"\0" in piece:
            raise InputError(_NOT_TEXT)
        rest += piece
        if len(rest) < size:
            continue
        end = _last_row_end(rest)
        line = max(len(rest) - end, end - 1 - rest.rfind(_line_end(rest), 0, max(end - 1, 0)))
        if line >= LONGEST_LINE:
            raise InputError(f"a line is over the limit of {LONGEST_LINE:,} bytes; write one row a line")
        if end and len(rest) >= (size := max(size, min(_FEWEST_LINES * line, 4 * LONGEST_LINE))):
            yield rest[:end]
            rest = rest[end:]
    if rest:
        yield rest if rest.endswith(b"\n") else rest + b"\n"


def with_plain_line_ends(chunk: bytes) -> bytes:
    return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def _utf8_pieces(file: BinaryIO) -> Iterator[bytes]:
    first = file.read(CHUNK_BYTES)
    pieces = chain([first], iter(lambda: file.read(CHUNK_BYTES), b""))
    if first.isascii() and b"\0" not in first:  # nothing to decode, and no import to wait for
        return pieces
    import chardet

    encoding = chardet.detect(first, max_bytes=len(first), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(_NOT_TEXT)
    return (text.encode() for text in codecs.iterdecode(pieces, encoding, "replace"))


def _line_end(text: bytes) -> bytes:
    return b"\n" if b"\n" in text else b"\r"


def _last_row_end(text: bytes) -> int:
    """After the last line end that is outside quotation marks, if that is near."""
    line_end = _line_end(text)
    last = end = text.rfind(line_end, 0, -1 if line_end == b"\r" else None) + 1
    quotes = text.count(b'"', 0, end) if b'"' in text else 0
    for _ in range(_MOST_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return end or last
        before, end = end, text.rfind(line_end, 0, end - 1) + 1
        quotes -= text.count(b'"', end, before)
    return last
