"""The printed cells, and the one rule by which a recomputed cell agrees with its printed one."""

import csv
import math
from functools import cache
from importlib.resources import files
from operator import itemgetter
from typing import NamedTuple

STANDARD_ERRORS = 3.0
LAST_DIGIT = 0.001  # most printed lengths are cut off there, not rounded

RULE = (
    f"A cell agrees if it is within {STANDARD_ERRORS:g} standard errors of the printed one, counting the "
    f"Monte Carlo error of both; a length gets {LAST_DIGIT} more for its three printed decimals. "
    f"By chance alone, up to about 1 cell in {1 / math.erfc(STANDARD_ERRORS / math.sqrt(2)):.0f} disagrees."
)


class Printed(NamedTuple):
    value: float
    bracket: float  # a standard error for a coverage, a standard deviation over replications for a length


@cache
def printed_cells() -> dict[tuple[int, float, int, str, str], Printed]:
    """By table, step size, n, method and quantity."""
    text = (files("stepcert_numerics.experiments") / "data" / "published_tables.csv").read_text(
        encoding="utf-8"
    )
    columns = itemgetter("table", "eta", "n", "method", "quantity", "value", "bracket")
    return {
        (int(table), float(eta), int(n), method.replace("_", "-"), quantity): Printed(
            float(x), float(bracket)
        )
        for table, eta, n, method, quantity, x, bracket in map(columns, csv.DictReader(text.splitlines()))
    }


def binomial_error(percent: float, count: int) -> float:
    return math.sqrt(percent * (100 - percent) / count)


def coverage_tolerance(ours: float, count: int, theirs: float, their_count: int, extra_error: float) -> float:
    """The two rates are pooled, so that a rate of 0 or 100% is not taken for exact."""
    pooled = (ours * count + theirs * their_count) / (count + their_count)
    errors = binomial_error(pooled, count), binomial_error(pooled, their_count), extra_error
    return STANDARD_ERRORS * math.hypot(*errors)


def length_tolerance(spread: float, count: int, their_spread: float, their_count: int) -> float:
    """The larger spread counts: ours may rest on few runs, and theirs is cut off."""
    return STANDARD_ERRORS * max(spread, their_spread) * math.sqrt(1 / count + 1 / their_count) + LAST_DIGIT
