"""Parses a chunk of clean rows at once. Whatever is not clean is left to be read cell by cell."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from stepcert.reading.chunks import with_plain_line_ends
from stepcert.reading.columns import Block
from stepcert.reading.layout import GAPS, SPACES, Layout

_COMMENT_LINE = re.compile(rb"^[ \t]*#(?![A-Z/0#]+[!?]?([,;\t]|$)).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Parsed:
    block: Block  # in a column of labels, positions in its `labels`
    lines: int
    labels: list[list[str]]


def arrow_buffer(content: bytes) -> Any:
    """A copy that Arrow owns. Its threads may be the last to let go of their input. Were that Python's
    memory, they would need the interpreter, and hang if it is shutting down.
    """
    import pyarrow

    owned = pyarrow.allocate_buffer(len(content))
    memoryview(owned).cast("B")[:] = content
    return owned


def parse(
    chunk: bytes, layout: Layout, read: list[int], labelled: list[int], *, compiled: bool
) -> Parsed | None:
    """Of the columns `read`, in which a gap is NaN. Those `labelled` hold text."""
    if compiled and not labelled and b'"' not in chunk and b"#" not in chunk and chunk.endswith(b"\n"):
        from stepcert.reading import numerals

        block = numerals.parse(chunk, len(layout.names), read, layout.separator, layout.decimal_mark or ".")
        if block is not None:
            return Parsed(block, len(block), [])
    chunk = with_plain_line_ends(chunk)
    lines = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
    if b"#" in chunk:
        if b'"' in chunk and _COMMENT_LINE.search(chunk):
            return None
        chunk = _COMMENT_LINE.sub(b"", chunk)
    table = _by_arrow(chunk, layout, read, labelled)
    if layout.separator == SPACES and (table is None or any(column.null_count for column in table.columns)):
        squeezed = b"\n".join(b" ".join(line.split()) for line in chunk.split(b"\n"))  # aligned by padding
        table = _by_arrow(squeezed, layout, read, labelled)
    # An unclosed quotation mark swallows lines without complaint.
    if table is None or not table.num_rows or (table.num_rows < lines and b'"' in chunk):
        return None
    labels = []
    for j in labelled:
        coded = table[str(j)].combine_chunks().dictionary_encode()
        labels.append([label.strip().strip('"') for label in coded.dictionary.to_pylist()])
        table = table.set_column(read.index(j), str(j), coded.indices.cast("float64"))
    block = np.concatenate([batch.to_tensor(null_to_nan=True).to_numpy() for batch in table.to_batches()])
    return None if np.isinf(block).any() else Parsed(block, lines, labels)


def _by_arrow(chunk: bytes, layout: Layout, read: list[int], labelled: list[int]) -> Any:
    import pyarrow
    from pyarrow import csv

    keys = [str(j) for j in range(len(layout.names))]
    try:
        return csv.read_csv(
            arrow_buffer(chunk),
            csv.ReadOptions(column_names=keys, block_size=len(chunk) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=b'"' in chunk, ignore_empty_lines=len(keys) > 1
            ),
            csv.ConvertOptions(
                column_types={keys[j]: "string" if j in labelled else "float64" for j in read},
                include_columns=[keys[j] for j in read],
                null_values=list(GAPS),
                decimal_point=layout.decimal_mark or ".",
            ),
        )
    except pyarrow.ArrowInvalid:
        return None
