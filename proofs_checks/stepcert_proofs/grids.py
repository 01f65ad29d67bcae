"""What is known of a claim at the points of a grid over two parameters, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction

from stepcert_proofs.language.exact import Number

type Cell = tuple[int, int]  # its place along the horizontal axis, and along the vertical


class Mark(StrEnum):
    PROVED = "proved"
    SUFFICES = "the facts suffice by a numerical test"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    OUTSIDE = "outside the hypotheses"


@dataclass(frozen=True)
class Axis:
    name: str
    values: tuple[Fraction, ...]  # the centres of its cells, evenly spaced


@dataclass(frozen=True)
class Grid:
    """All that it says of a cell is said of the cell's centre."""

    label: str
    question: str  # what the marks answer
    axes: tuple[Axis, Axis]
    at: Mapping[str, str]  # the other parameters
    marks: Mapping[Cell, Mark] = field(repr=False)
    when: str | None = None
    within: frozenset[Cell] = field(default=frozenset(), repr=False)  # the cells that meet `when`
    rates: Mapping[Cell, Number] = field(default_factory=dict, repr=False)  # proved
    rate_name: str | None = None
    lower: Mapping[Cell, Number] = field(default_factory=dict, repr=False)  # no potential has a smaller rate
    spots: tuple[Cell, ...] = field(default=(), repr=False)  # where the rate was bounded from both sides
    note: str | None = None
