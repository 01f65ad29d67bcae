"""The numbers of a study as plain data, which the terminal, the files and the report all read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.intervals.methods import Method


class Quantity(StrEnum):
    COVERAGE_STATIONARY_MEAN = "coverage_stationary_mean"
    COVERAGE_OPTIMUM = "coverage_optimum"
    LENGTH = "length"

    @property
    def label(self) -> str:
        if self is Quantity.LENGTH:
            return "length"
        return f"coverage of the {self.removeprefix('coverage_').replace('_', ' ')} (%)"


@dataclass(frozen=True)
class Cell:
    """A coverage in percent, or a mean length. It has no `value` if any run `diverged`."""

    table: int | None
    eta: float
    n: int
    method: Method
    quantity: Quantity
    published: float | None = None
    value: float | None = None
    standard_error: float | None = None
    agrees: bool | None = None  # None where nothing was printed
    tolerance: float | None = None  # the largest difference that would still agree
    published_bracket: float | None = None
    standard_deviation: float | None = None  # of a length, over replications
    predicted: float | None = None  # by theory
    replications: int = 0
    diverged: int = 0
    without_interval: int = 0  # a negative variance: counts as a miss, and has no length

    @property
    def published_text(self) -> str:
        digits = 3 if self.quantity is Quantity.LENGTH else 1
        return "" if self.published is None else f"{self.published:.{digits}f}"

    @property
    def value_text(self) -> str:
        return self._text(self.value) or ("diverged" if self.diverged else "no interval")

    @property
    def error_text(self) -> str:
        return self._text(self.standard_error)

    @property
    def predicted_text(self) -> str:
        return self._text(self.predicted)

    def _text(self, number: float | None) -> str:
        if number is None:
            return ""
        if self.quantity is not Quantity.LENGTH:
            return f"{number:.1f}"
        size = self.value or number
        if not 0.005 <= size < 1000:
            return f"{number:.3g}"
        return f"{number:.4f}" if number >= 0.00005 else f"{number:.5f}"


@dataclass(frozen=True)
class StationaryMean:
    eta: float
    value: float
    standard_error: float  # 0 where the value is exact

    def __str__(self) -> str:
        if not self.standard_error > 1e-12 * abs(self.value):
            return f"{self.value:.5g}"
        decimals = max(0, 1 - math.floor(math.log10(self.standard_error)))
        return f"{self.value:.{decimals}f}±{self.standard_error:.{decimals}f}"


class Row(NamedTuple):
    eta: float
    quantity: Quantity
    method: Method
    cells: tuple[Cell, ...]  # one for each n


@dataclass(frozen=True, eq=False)
class TableData:
    setting: Setting = field(repr=False)
    cells: tuple[Cell, ...] = field(repr=False)
    optimum: float | None
    stationary_means: tuple[StationaryMean, ...]
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return f"{self.setting.name}. {self.setting.title}, {self.setting.replications:,} replications"

    def rows(self) -> Iterator[Row]:
        """In the order of the paper."""
        for key, cells in groupby(self.cells, lambda cell: (cell.eta, cell.quantity, cell.method)):
            yield Row(*key, tuple(cells))
