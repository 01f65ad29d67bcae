"""The record of finished blocks in an output folder, from which an interrupted run resumes.

Its first line holds the settings; each further line, the totals of one block. Blocks are recorded in
order, so the journal is read as a stream, and a torn line merely has its block run again. A block of a step
function also holds that function's fingerprint, and serves no other.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from stepcert_numerics.models.base import Array
from stepcert_numerics.saving import require_folder, write_whole
from stepcert_theory.errors import InputError

NAME = "blocks.jsonl"
FORMAT_VERSION = 1  # raise it whenever a seed comes to give other numbers


class Journal:
    def __init__(
        self, folder: Path, settings: Mapping[str, object], outputs: Iterable[str], function: str | None
    ) -> None:
        self.path, self.function = folder / NAME, function
        header = {"format_version": FORMAT_VERSION, **settings}
        require_folder(folder)
        if self.path.exists():
            self._require(header)
            with self.path.open("a", encoding="utf-8") as file:
                file.write("\n")  # ends a line that was torn
            return
        if taken := [name for name in outputs if (folder / name).exists()]:
            raise InputError(
                f"{folder} already holds a {taken[0]} of unknown settings; choose another folder"
            )
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(self.path, json.dumps(header).encode() + b"\n")

    def finished(self, first: int, count: int) -> Iterator[Array]:
        """The totals of blocks `first`, `first` + 1, …, as far as they are there, and `count` at most."""
        wanted = first
        with self.path.open("rb") as file:
            for line in file:
                if wanted < first + count and line.startswith(b'{"block": %d,' % wanted):
                    try:
                        entry = json.loads(line)
                        totals = np.array(entry["totals"], dtype=np.float64)
                        is_whole = crc32(totals.tobytes()) == entry["crc32"]
                    except ValueError, KeyError, TypeError:
                        continue
                    if is_whole and entry.get("function") in (None, self.function):
                        wanted += 1
                        yield totals

    def record(self, block: int, totals: Array) -> None:
        entry = {"block": block, "crc32": crc32(totals.tobytes()), "totals": totals.tolist()}
        if self.function:
            entry["function"] = self.function
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")

    def _require(self, header: Mapping[str, Any]) -> None:
        try:
            with self.path.open("rb") as file:
                stored = dict(json.loads(file.readline()))
        except ValueError, TypeError, RecursionError:
            raise InputError(f"{self.path} is not a record of stepcert's; choose another folder") from None
        for key, value in header.items():
            if stored.get(key) != value:
                raise InputError(
                    f"{self.path.parent} holds a run with other settings "
                    f"({key}: {stored.get(key)!s:.60} there, {value!s:.60} now); "
                    "choose another folder, or repeat those settings to resume"
                )
