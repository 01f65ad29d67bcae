"""Where the numbers in a text table could be read in two ways, these ask which is meant."""

import re
from itertools import islice
from statistics import median
from typing import NoReturn

import numpy as np

from stepcert_theory.errors import InputError

DECIMAL_COMMA = re.compile(r"[-+−]?[\d.\s]*,\d+([eE][-+]?\d+)?")
_THOUSANDS = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}
_BELOW_A_THOUSAND = re.compile(r"[-+−]?\d{1,3}")
_FEWEST_ROWS, _MOST_ROWS = 8, 64  # by which to tell that a first row is unlike the rest


def decimal_mark(columns: list[list[str]], separator: str) -> str | None:
    """From the first cells of each column of numbers. None if they are all whole."""
    cells = [cell for column in columns for cell in column]
    with_comma = [cell for cell in cells if "," in cell and DECIMAL_COMMA.fullmatch(cell)]
    with_point = [cell for cell in cells if "." in cell and "," not in cell]
    comma_is_sure = not all(map(_THOUSANDS[","].fullmatch, with_comma))
    sure = (cell for cell in with_point if not _THOUSANDS["."].fullmatch(cell))
    sure_points = len(list(islice(sure, len(with_comma) + 1)))
    if len(with_comma) > sure_points:
        return "," if comma_is_sure else _refuse_mark(with_comma[0], "comma")
    if with_point and not sure_points:
        # A program that writes 1.280 for a decimal would write 904.000 too.
        is_mixed = any(
            any("." in cell for cell in column) and any(map(_BELOW_A_THOUSAND.fullmatch, column))
            for column in columns
        )
        if is_mixed or separator == ";":
            _refuse_mark(with_point[0], "point")
    return "." if any("." in cell for cell in cells) else None


def is_grouped(cell: str, mark: str) -> bool:
    """Whether it is a whole number with this `mark` between its thousands."""
    return bool(_THOUSANDS[mark].fullmatch(cell))


def _refuse_mark(cell: str, mark: str) -> NoReturn:
    raise InputError(
        f"in {cell!r} the {mark} may mark decimals or thousands; save the file with decimal points and no "
        "thousands marks, or give the decimal mark with --decimal"
    )


def doubt_first_row(columns: list[list[str]], mark: str, line: int) -> list[str]:
    """In a table without names, a first row of numbers may be a header: of batch sizes, say.

    Names differ from each other, are short, and lie off the path of the rows below. A start that the
    run leaves step by step is data, with a note.
    """
    columns = [column[:_MOST_ROWS] for column in columns]
    try:
        values = np.array([[float(cell.replace(mark, ".")) for cell in column] for column in columns])
    except ValueError:
        return []
    if (
        values.shape[1] < _FEWEST_ROWS
        or len(set(values[:, 0])) < len(values)
        or not np.isfinite(values).all()
    ):
        return []
    decimals = [[len(cell.partition(mark)[2]) for cell in column] for column in columns]
    lacking = [median(column[1:]) - column[0] for column in decimals if any(column)]
    is_short = bool(lacking) and min(lacking) >= 1 and sum(lacking) >= 2
    moves = np.abs(np.diff(values))
    leaps = moves[:, 0] > 4 * moves[:, 1:].max(axis=1)
    walks_away = not leaps.any() and (4 * np.median(moves, axis=1) < np.ptp(values[:, 1:], axis=1) / 2).all()
    row = ", ".join(column[0] for column in columns)[:40]
    if (leaps.all() and len(columns) > 1) or (
        is_short and (leaps.any() or (sum(lacking) >= 4 and not walks_away))
    ):
        raise InputError(
            f"line {line} ({row}) is unlike the rows below it, and may be a header; "
            "name the columns in words, or say which it is with --header or --no-header"
        )
    if is_short and sum(lacking) >= 4:
        return [f"Line {line} ({row}) was read as data. If it is a header, give --header."]
    return []
