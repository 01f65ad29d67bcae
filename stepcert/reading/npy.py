"""Reads a `.npy` file in blocks. A memory map would keep the whole file resident."""

import io
from collections.abc import Iterator
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from stepcert.reading.chains import check_chain_axis
from stepcert.reading.columns import BLOCK_VALUES, Block, Request, TableStream, check_width, chosen_columns
from stepcert_numerics.intervals.checking import default_names, refuse_non_finite
from stepcert_theory.errors import InputError


def stream_npy(file: BinaryIO, request: Request) -> TableStream:
    """In a log, three axes are chain × step × coordinate."""
    try:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(file)
    except ValueError, SyntaxError, TokenError, TypeError, LookupError:
        raise InputError("the header of this .npy file is damaged; save the array again") from None
    if dtype.kind not in "fiub":
        raise InputError(f"the array holds {dtype}, not real numbers; save array.astype(float)")
    chains = shape[0] if len(shape) == 3 and request.is_key else 0
    if (len(shape) not in (1, 2) and not chains) or min(shape) < 1:
        raise InputError(
            f"the array has shape {shape}; save rows × columns, as in array.reshape(len(array), -1)"
        )
    if chains:
        check_chain_axis(shape)
    n, d = (chains * shape[1], shape[2]) if chains else (*shape, 1)[:2]
    check_width(d)
    names = default_names(d)
    wanted = chosen_columns(names, request.columns, request.ignore)
    names, is_whole = [names[j] for j in wanted], wanted == list(range(d))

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
                stored = stored[:, wanted] if not is_whole else stored
            block = np.ascontiguousarray(stored, dtype=float)
            refuse_non_finite(block, row, names)
            if chains:
                places = np.arange(row, row + rows)
                block = np.column_stack([block, 1 + (places % chains if by_column else places // shape[1])])
            yield block
        if by_column:
            file.seek(start + n * d * dtype.itemsize)
        if file.read(1):
            raise InputError(
                "there is more after the first array, as if numpy.save was called on it several times; "
                "load each, and save them as one array with a row for each step"
            )

    return TableStream(names, blocks(file), keys=["chain"] if chains else [])


def _fill(array: Any, file: Any) -> Any:
    if file.readinto(array.reshape(-1).view(np.uint8)) < array.nbytes:
        raise InputError("the .npy file ends before its last row; save or copy it again")
    return array
