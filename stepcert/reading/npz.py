"""Reading the arrays of an `.npz` archive."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from stepcert_theory.errors import InputError

MOST_BYTES = 2**32


def read_npz(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MOST_BYTES:
            with np.load(path, allow_pickle=False) as arrays:
                entries = dict(arrays)
    except ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error:
        raise InputError(
            "it is not a whole archive of numeric arrays; write it with numpy.savez, naming each array"
        ) from None
    if size > MOST_BYTES:
        raise InputError(f"its arrays take over {MOST_BYTES >> 30} GB; give a smaller model")
    for array in entries.values():
        if isinstance(array, np.ndarray):
            array.flags.writeable = False  # so the model need not copy it
    return entries
