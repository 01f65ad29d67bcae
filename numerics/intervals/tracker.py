"""Random scaling inside a training loop."""

import sys
from dataclasses import asdict, fields
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from numerics.intervals.bridge import Bridge
from numerics.intervals.checking import (
    as_numbers,
    check_level,
    check_weights,
    default_name,
    refuse_non_finite,
)
from numerics.intervals.critical import MOST_JOINT
from numerics.intervals.methods import Method, Rule
from numerics.intervals.results import Intervals
from numerics.intervals.sums import Rows
from numerics.saving import replacing
from theory.errors import InputError

FORMAT_VERSION = 1
_WAITING_VALUES = 1 << 15
# The byte of each number that holds its sign and most of its exponent: 0x7F or 0xFF in NaN and infinity.
# Looking there is several times quicker than any call into NumPy.
_LEADING_BYTES = {
    np.dtype(f"f{size}"): slice(size - 1 if sys.byteorder == "little" else 0, None, size) for size in (4, 8)
}


def started(first_row: Rows, *, joint: bool) -> Bridge:
    if joint and len(first_row) > 10 * MOST_JOINT:
        raise InputError(
            f"joint tracking of {len(first_row):,} coordinates is over the limit of {10 * MOST_JOINT:,}; "
            "choose the columns or contrasts that matter"
        )
    return Bridge.at(first_row, joint=joint)


def extended(bridge: Bridge, rows: Rows, rows_before: int, names: list[str] | None = None) -> Bridge:
    """`bridge.extended`, which finds what is not finite at no cost, so that only then is it searched for."""
    bridge = bridge.extended(rows)
    if not np.isfinite(bridge.squares).all():
        refuse_non_finite(rows, rows_before, names)
        raise InputError("the iterates differ by more than a float can hold; rescale them")
    return bridge


class RandomScaling:
    """Intervals for the stationary mean of a run, fed as it goes, in memory that does not grow with it.

    `joint=True` also keeps the d × d matrix V, for a joint region and for contrasts chosen afterwards.
    """

    def __init__(self, *, joint: bool = False) -> None:
        self._joint = joint
        self._bridge: Bridge | None = None
        # Single rows wait here, so that a step costs one check and one copy.
        self._waiting, self._count = np.zeros((0, 0)), 0
        self._row_shape: tuple[int] | None = None

    @property
    def n(self) -> int:
        """The steps so far."""
        return self._bridge.n + self._count if self._bridge else 0

    def update(self, rows: ArrayLike) -> None:
        """Add a step (a number, or d of them) or a block (steps × d). A refused call changes nothing."""
        count = self._count
        if (
            type(rows) is np.ndarray
            and rows.shape == self._row_shape
            and count < len(self._waiting)
            and (leading := _LEADING_BYTES.get(rows.dtype))
            and 0x7F not in (exponents := rows.tobytes()[leading])
            and 0xFF not in exponents
        ) or (
            isinstance(rows, float)
            and self._row_shape == (1,)
            and count < len(self._waiting)
            and isfinite(rows)
        ):
            self._waiting[count] = rows
            self._count = count + 1
        else:
            self._add(self._as_block(rows))

    def interval(self, level: float = 0.95, *, contrasts: ArrayLike | None = None) -> Intervals:
        """The intervals so far. `contrasts`, k × d, gives them for k linear combinations instead."""
        check_level(level)
        if self.n == 1 and self._row_shape != (1,):
            raise InputError(
                f"there is only one step so far, of {self._waiting.shape[1]:,} coordinates; "
                "if those were the steps of one coordinate, pass them as values.reshape(-1, 1)"
            )
        rule, bridge = Rule.of(Method.RANDOM_SCALING, self.n, level), self._up_to_date()
        names = [default_name(j) for j in range(len(bridge.origin))]
        if contrasts is not None:
            if not self._joint:
                raise InputError("contrasts need the whole matrix V; start with RandomScaling(joint=True)")
            bridge = bridge.combined(check_weights(contrasts, len(names)))
            names = [f"contrast {j + 1}" for j in range(len(bridge.origin))]
        return Intervals.of(rule, bridge, rule.band(bridge), names)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the state, in NumPy's .npz format, for `load` to resume from."""
        state = asdict(self._bridge) | {"waiting": self._waiting[: self._count]} if self._bridge else {}
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, stepcert_tracker=FORMAT_VERSION, joint=self._joint, allow_pickle=False, **state)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        from zipfile import BadZipFile

        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                version = int(saved["stepcert_tracker"])
                if version == FORMAT_VERSION:
                    tracker = cls(joint=bool(saved["joint"]))
                    if "waiting" in saved:
                        state = {field.name: saved[field.name] for field in fields(Bridge)}
                        tracker._begin(Bridge(int(state.pop("n")), int(state.pop("stride")), **state))
                        tracker.update(saved["waiting"])
                    return tracker
        except (BadZipFile, KeyError, TypeError, ValueError):
            raise InputError(f"{path} is not a whole file from RandomScaling.save; save it again") from None
        raise InputError(f"{path} has format version {version}, not {FORMAT_VERSION}; upgrade stepcert")

    def _as_block(self, rows: ArrayLike) -> Rows:
        values = as_numbers(rows, "the iterates")
        if values.ndim > 2:
            raise InputError(
                f"the iterates have shape {values.shape}; give one flat row, or steps × coordinates"
            )
        is_series = values.ndim < 2 and self._row_shape == (1,)
        block = values.reshape(-1, 1) if is_series else np.atleast_2d(values)
        if block.size and self._row_shape not in (None, block.shape[1:]):
            raise InputError(
                f"the iterates have shape {values.shape}, but earlier rows had {self._waiting.shape[1]} "
                "coordinates; give one such row, or steps × coordinates"
            )
        return np.ascontiguousarray(block)

    def _add(self, block: Rows) -> None:
        if not block.size:
            return
        if self._count + len(block) <= len(self._waiting):
            refuse_non_finite(block, self.n)
            self._waiting[self._count : self._count + len(block)] = block
            self._count += len(block)
        elif self._bridge:
            self._bridge, self._count = extended(self._up_to_date(), block, self.n), 0
        else:
            self._begin(extended(started(block[0], joint=self._joint), block, 0))

    def _begin(self, bridge: Bridge) -> None:
        d = len(bridge.origin)
        self._bridge, self._row_shape = bridge, (d,)
        self._waiting = np.zeros((max(_WAITING_VALUES // d, 16), d))

    def _up_to_date(self) -> Bridge:
        assert self._bridge
        return extended(self._bridge, self._waiting[: self._count], self._bridge.n)
