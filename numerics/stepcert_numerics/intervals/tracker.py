"""Random scaling inside a training loop."""

import sys
from dataclasses import asdict, fields
from io import BytesIO
from os import PathLike
from pathlib import Path
from struct import pack
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.file_kinds import TRACKER
from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.checking import (
    as_numbers,
    check_level,
    check_weights,
    default_name,
    refuse_non_finite,
)
from stepcert_numerics.intervals.critical import MOST_JOINT
from stepcert_numerics.intervals.methods import Method, Rule
from stepcert_numerics.intervals.results import Intervals
from stepcert_numerics.intervals.sums import Rows
from stepcert_numerics.saving import save
from stepcert_theory.errors import InputError, listed

FORMAT_VERSION = 1
_WAITING_BYTES = 1 << 18
_FEWEST_WAITING_ROWS = 16
_FLOAT64, _FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)
# The byte of each double that holds its sign and most of its exponent: 0x7F or 0xFF in NaN and infinity.
# Looking there is quicker than any call into NumPy.
_LEADING_BYTES = slice(7 if sys.byteorder == "little" else 0, None, 8)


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
        self._row_shape: tuple[int, ...] = ()
        self._labels: list[str] | None = None
        # Single rows wait here as doubles, so that a step costs one check and one copy.
        self._waiting, self._room = bytearray(), 0

    @property
    def n(self) -> int:
        """The steps so far."""
        return self._bridge.n + len(self._waiting) // (8 * self._row_shape[0]) if self._bridge else 0

    def update(self, rows: ArrayLike) -> None:
        """Add a step (a number, or d of them) or a block (steps × d). A refused call changes nothing."""
        row = b""
        if type(rows) is np.ndarray and rows.shape == self._row_shape:
            if rows.dtype is _FLOAT64:
                row = rows.tobytes()
            elif rows.dtype is _FLOAT32:
                row = rows.astype(float).tobytes()
        elif isinstance(rows, float) and self._row_shape == (1,):
            row = pack("d", rows)
        leading, waiting = row[_LEADING_BYTES], self._waiting
        if leading and 0x7F not in leading and 0xFF not in leading and len(waiting) < self._room:
            waiting += row
        else:
            block = self._as_block(rows)
            labels = self._same_labels(rows) if block.shape[1] > 1 else None
            self._add(block)
            self._labels = self._labels or labels

    def interval(self, level: float = 0.95, *, contrasts: ArrayLike | None = None) -> Intervals:
        """The intervals so far. `contrasts`, k × d, gives them for k linear combinations instead."""
        check_level(level)
        if self.n == 1 and self._row_shape != (1,):
            raise InputError(
                f"there is only one step so far, of {self._row_shape[0]:,} coordinates; "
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
        state = asdict(self._bridge) | {"waiting": self._waiting_rows()} if self._bridge else {}
        archive = BytesIO()
        np.savez(archive, stepcert_tracker=FORMAT_VERSION, joint=self._joint, allow_pickle=False, **state)
        save(Path(path), TRACKER, archive.getvalue())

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
                        tracker._waiting += saved["waiting"].astype(float).tobytes()
                    return tracker
        except BadZipFile, KeyError, TypeError, ValueError:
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
        if block.size and self._row_shape not in ((), block.shape[1:]):
            raise InputError(
                f"the iterates have shape {values.shape}, but earlier rows had {self._row_shape[0]} "
                "coordinates; give one such row, or steps × coordinates"
            )
        return np.ascontiguousarray(block)

    def _same_labels(self, rows: object) -> list[str] | None:
        """The names of a frame's columns, or of the entries of one of its rows. They must not change."""
        labels = getattr(rows, "columns", rows.keys() if hasattr(rows, "keys") else None)
        names = None if labels is None else [str(label) for label in labels]
        if names and self._labels and names != self._labels:
            raise InputError(
                f"the columns are {listed(names)}, but earlier they were {listed(self._labels)}; "
                "give the same ones in the same order"
            )
        return names

    def _add(self, block: Rows) -> None:
        if not block.size:
            return
        if len(self._waiting) + 8 * block.size <= self._room:
            refuse_non_finite(block, self.n)
            self._waiting += block.astype(float).tobytes()
        elif self._bridge:
            self._bridge = extended(self._up_to_date(), block, self.n)
            self._waiting.clear()
        else:
            self._begin(extended(started(block[0], joint=self._joint), block, 0))

    def _begin(self, bridge: Bridge) -> None:
        self._bridge, self._row_shape = bridge, bridge.origin.shape
        self._room = max(_WAITING_BYTES, _FEWEST_WAITING_ROWS * bridge.origin.nbytes)

    def _waiting_rows(self) -> Rows:
        # A copy, since a bytearray cannot grow while an array looks into it.
        return np.frombuffer(self._waiting.copy()).reshape(-1, *self._row_shape)

    def _up_to_date(self) -> Bridge:
        assert self._bridge
        return extended(self._bridge, self._waiting_rows(), self._bridge.n)
