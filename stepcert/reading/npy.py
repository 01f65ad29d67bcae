"""Reads a `.npy` file in blocks. A memory map would keep the whole file resident."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from stepcert.reading.columns import BLOCK_VALUES, Block, TableStream, check_width, chosen_columns
from stepcert_numerics.intervals.checking import default_name, refuse_non_finite
from stepcert_theory.errors import InputError

MAGIC = b"\x93NUMPY"


def stream_npy(file: BinaryIO, columns: Sequence[str] | None, ignore: Sequence[str]) -> TableStream:
    try:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(file)
    except ValueError:
        raise InputError("the header of this .npy file is damaged; save the array again") from None
    if dtype.kind not in "fiub":
        raise InputError(f"the array holds {dtype}, not real numbers; save array.astype(float)")
    if len(shape) not in (1, 2) or min(shape) < 1:
        raise InputError(
            f"the array has shape {shape}; save rows × columns, as in array.reshape(len(array), -1)"
        )
    n, d = (*shape, 1)[:2]
    check_width(d)
    names = [default_name(j) for j in range(d)]
    wanted = chosen_columns(names, columns, ignore)
    names = [names[j] for j in wanted]

    def blocks(file: BinaryIO) -> Iterator[Block]:
        if by_column and not file.seekable():
            file = io.BytesIO(file.read())
        start = file.tell() if by_column else 0
        step = max(BLOCK_VALUES // d, 128 if by_column else 1)
        for row in range(0, n, step):
            rows = min(step, n - row)
            if by_column:
                stored = np.empty((len(wanted), rows), dtype).T
                for k, j in enumerate(wanted):
                    file.seek(start + (j * n + row) * dtype.itemsize)
                    _fill(stored[:, k], file)
            else:
                stored = _fill(np.empty((rows, d), dtype), file)
                stored = stored[:, wanted] if columns or ignore else stored
            block = np.ascontiguousarray(stored, dtype=float)
            refuse_non_finite(block, row, names)
            yield block

    return TableStream(names, blocks(file))


def _fill(array: Any, file: Any) -> Any:
    if file.readinto(array.reshape(-1).view(np.uint8)) < array.nbytes:
        raise InputError("the .npy file ends before its last row; save or copy it again")
    return array
