"""What every source of a table yields: named columns of finite numbers, in blocks of rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepcert_theory.errors import InputError, listed

MOST_COLUMNS = 100_000
BLOCK_VALUES = 1 << 19
Block = NDArray[np.float64]


@dataclass
class TableStream:
    names: list[str]
    blocks: Iterator[NDArray[Any]]  # C-ordered floats, rows × columns, none empty
    text_columns: list[str] = field(default_factory=list)  # left out, since they hold no numbers
    notes: list[str] = field(default_factory=list)  # to show the user; complete once the blocks are read


def find_column(names: Sequence[str], wanted: str) -> int:
    """The position of a column. Letter case, spaces, `_` and `-` matter only where they tell names apart."""

    def loose(name: str) -> str:
        return re.sub(r"[\s_-]", "", name.casefold())

    found = [j for j, name in enumerate(names) if name == wanted]
    found = found or [j for j, name in enumerate(names) if loose(name) == loose(wanted)]
    if not found:
        raise InputError(f"there is no column {wanted!r}; choose from {listed(names)}")
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {wanted!r}; give each a name of its own")
    return found[0]


def chosen_columns(
    names: Sequence[str], wanted: Sequence[str] | None, ignore: Sequence[str] = ()
) -> list[int]:
    ignored = {find_column(names, name) for name in ignore}
    chosen = [find_column(names, name) for name in wanted] if wanted else range(len(names))
    return [j for j in chosen if j not in ignored]


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"there are {columns:,} columns, over the limit of {MOST_COLUMNS:,}; "
            "a table needs one row for each step or sample, so it may be transposed"
        )
