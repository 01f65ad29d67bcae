"""What every source of a table is asked, and what it yields: named columns of numbers, in blocks of rows."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepcert_theory.errors import InputError, listed

MOST_COLUMNS = 100_000
BLOCK_VALUES = 1 << 19
ROW_INDEX = "index"  # the name of row numbers that have none
Block = NDArray[np.float64]


@dataclass(frozen=True)
class Form:
    """What the user says of a file, where it could be read in two ways."""

    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark is {self.decimal!r}; give . or ,")
        if self.header not in (None, True, False):
            raise InputError(f"header is {self.header!r}; give True or False")


@dataclass(frozen=True)
class Request:
    """`is_key` asks for the table as a log. Then an empty cell is NaN, and the columns that may say
    which step, chain or metric a row belongs to come along as keys, whether or not they were chosen.
    """

    columns: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    form: Form = Form()
    is_key: Callable[[str], bool] | None = None


@dataclass
class TableStream:
    names: list[str]
    blocks: Iterator[NDArray[Any]]  # C-ordered floats, rows × (names, then keys), none empty
    text_columns: list[str] = field(default_factory=list)  # left out, since they hold no numbers
    notes: list[str] = field(default_factory=list)  # to show the user; complete once the blocks are read
    keys: list[str] = field(default_factory=list)
    labels: dict[str, dict[str, int]] = field(default_factory=dict)  # for each key of text, its codes
    may_have_gaps: bool = False
    line_marks: list[tuple[int, int]] = field(default_factory=list)  # (row, line), for the rows with gaps

    def line_of(self, row: int) -> int:
        marked_row, line = self.line_marks[bisect(self.line_marks, row, key=lambda mark: mark[0]) - 1]
        return line + row - marked_row


class Kind(Enum):
    """What a column holds, to judge by its first rows."""

    NUMBERS = auto()
    SOME_NUMBERS = auto()
    NOTHING = auto()
    LABELS = auto()  # text that repeats
    TEXT = auto()
    ROW_NUMBERS = auto()
    PADDING = auto()  # no name and no cells

    @classmethod
    def of_text(cls, cells: Sequence[object]) -> Kind:
        return cls.LABELS if 2 * len(set(map(str, cells))) <= len(cells) else cls.TEXT


@dataclass(frozen=True)
class Selection:
    """Positions of columns."""

    wanted: list[int]
    keys: list[int]
    left_out: list[int]


def select(names: Sequence[str], kinds: Sequence[Kind], request: Request) -> Selection:
    def of(*some: Kind) -> list[int]:
        return [j for j, kind in enumerate(kinds) if kind in some]

    is_key, columns = request.is_key, request.columns
    numeric, text = of(Kind.NUMBERS, Kind.SOME_NUMBERS), of(Kind.LABELS, Kind.TEXT)
    if (
        is_key
        and columns
        and any(is_key(names[j]) for j in text)
        and not all(has_column(names, c) for c in columns)
    ):
        columns = None  # they may be metrics, named in the cells of a column
    chosen = chosen_columns(names, columns, request.ignore)
    wanted, left_out = chosen, []
    if not columns:
        wanted = sorted(set(chosen) & {*numeric, *(of(Kind.NOTHING) if is_key else ())})
        left_out = sorted(set(chosen) & {*text, *of(Kind.NOTHING)} - set(wanted))
    if not is_key:  # a column that starts empty is watched, in case it holds numbers later
        return Selection(wanted, sorted(set(left_out) & set(of(Kind.NOTHING))), left_out)
    telling = set(of(Kind.SOME_NUMBERS, Kind.NOTHING, Kind.LABELS, Kind.ROW_NUMBERS))
    others = sorted(set(range(len(names))) - set(wanted))
    return Selection(wanted, [j for j in others if j in telling or is_key(names[j])], left_out)


def loosely(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def has_column(names: Sequence[str], wanted: str) -> bool:
    return bool(_found(names, wanted))


def _found(names: Sequence[str], wanted: str) -> list[int]:
    exact, loose = [j for j, name in enumerate(names) if name == wanted], loosely(wanted)
    return exact or [j for j, name in enumerate(names) if loosely(name) == loose]


def find_column(names: Sequence[str], wanted: str) -> int:
    """The position of a column. Letter case, spaces, `_` and `-` matter only where they tell names apart."""
    found = _found(names, wanted)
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
