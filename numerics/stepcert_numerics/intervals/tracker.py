"""Random scaling inside a training loop."""

import math
import sys
import warnings
from dataclasses import asdict, fields, replace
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
    default_names,
    entry_names,
    refuse_non_finite,
)
from stepcert_numerics.intervals.critical import MOST_JOINT
from stepcert_numerics.intervals.methods import Method, Rule, passes_per_step
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.results import Intervals, IntervalWarning
from stepcert_numerics.intervals.sums import Rows
from stepcert_numerics.saving import save
from stepcert_theory.errors import InputError, checked_count, listed

FORMAT_VERSION = 2  # version 1 had no `shape` and no `blocks`
_MOST_LIKE_BLOCKS = 128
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
    `shape` says what one step is, such as (4, 3) for a table; without it, a 2-D array is a block of steps.
    """

    def __init__(self, *, joint: bool = False, shape: int | tuple[int, ...] | None = None) -> None:
        self._joint, self._shape = joint, None if shape is None else _checked_shape(shape)
        # The rows in each update so far, and the number of updates; 0 rows once two of them differ.
        self._block_rows, self._like_blocks = 0, 0
        self._quick_shape: tuple[int, ...] | None = None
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
        """Add a step or a block of them (steps × d). A refused call changes nothing."""
        row = b""
        if type(rows) is np.ndarray and rows.shape == self._quick_shape:
            if rows.dtype is _FLOAT64:
                row = rows.tobytes()
            elif rows.dtype is _FLOAT32:
                row = rows.astype(float).tobytes()
        elif isinstance(rows, float) and self._quick_shape in ((1,), ()):
            row = pack("d", rows)
        leading, waiting = row[_LEADING_BYTES], self._waiting
        if leading and 0x7F not in leading and 0xFF not in leading and len(waiting) < self._room:
            waiting += row
        else:
            values = as_numbers(rows, "the iterates")
            block = self._as_block(values) if self._shape is None else _as_steps(values, self._shape)
            labels = self._same_labels(rows) if block.shape[1] > 1 else None
            self._add(block)
            self._labels = self._labels or labels
            if block.size:
                self._count_blocks(values.shape)

    def interval(
        self,
        level: float = 0.95,
        *,
        contrasts: ArrayLike | None = None,
        method: str | None = None,
        sample_size: int | None = None,
        draws_per_row: int | None = None,
    ) -> Intervals:
        """The intervals so far. `contrasts`, k × d, gives them for k linear combinations instead.

        They are widened where the run is short, unless `method` is "random-scaling". `sample_size` and
        `draws_per_row` are as in `stepcert.infer`.
        """
        named = None if method is None else Method.named(method)
        if named not in (None, Method.RANDOM_SCALING):
            raise InputError(
                f"{named} needs the whole run, which a tracker does not keep; use stepcert.infer"
            )
        check_level(level)
        if self.n == 1 and self._row_shape != (1,) and self._shape is None:
            raise InputError(
                f"there is only one step so far, of {self._row_shape[0]:,} coordinates; "
                "if those were the steps of one coordinate, pass them as values.reshape(-1, 1)"
            )
        rule = Rule.of(named, [self.n], level, None, passes_per_step(sample_size, draws_per_row))
        bridge = self._up_to_date()
        shape = self._shape or ()
        names = entry_names("x", shape) if len(shape) > 1 else default_names(len(bridge.origin))
        if contrasts is not None:
            if not self._joint:
                raise InputError("contrasts need the whole matrix V; start with RandomScaling(joint=True)")
            bridge = bridge.combined(check_weights(contrasts, len(names)))
            names = [f"contrast {j + 1}" for j in range(len(bridge.origin))]
        pool = Pool((bridge,))
        return replace(Intervals.of(rule, pool, rule.band(pool), names), doubts=self._doubts())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the state, in NumPy's .npz format, for `load` to resume from."""
        state = asdict(self._bridge) | {"waiting": self._waiting_rows()} if self._bridge else {}
        state["blocks"] = [self._block_rows, self._like_blocks]
        if self._shape is not None:
            state["shape"] = np.array(self._shape, int)
        archive = BytesIO()
        np.savez(archive, stepcert_tracker=FORMAT_VERSION, joint=self._joint, allow_pickle=False, **state)
        save(Path(path), TRACKER, archive.getvalue())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        from zipfile import BadZipFile

        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as saved:
                version = int(saved["stepcert_tracker"])
                if 1 <= version <= FORMAT_VERSION:
                    shape = tuple(saved["shape"].tolist()) if "shape" in saved else None
                    tracker = cls(joint=bool(saved["joint"]), shape=shape)
                    tracker._block_rows, tracker._like_blocks = map(int, saved.get("blocks", (0, 1)))
                    if "waiting" in saved:
                        state = {field.name: saved[field.name] for field in fields(Bridge)}
                        tracker._begin(Bridge(int(state.pop("n")), int(state.pop("stride")), **state))
                        tracker._waiting += saved["waiting"].astype(float).tobytes()
                    return tracker
        except BadZipFile, KeyError, TypeError, ValueError:
            raise InputError(f"{path} is not a whole file from RandomScaling.save; save it again") from None
        raise InputError(f"{path} has format version {version}, not {FORMAT_VERSION}; upgrade stepcert")

    def _count_blocks(self, shape: tuple[int, ...]) -> None:
        rows = shape[0] if len(shape) == 2 and self._shape is None else 0
        self._block_rows = rows if rows == self._block_rows or not self._like_blocks else 0
        self._like_blocks += 1
        if self._like_blocks == self._doubted_from():
            for doubt in self._doubts():
                warnings.warn(doubt, IntervalWarning, stacklevel=3)
        if not self._block_rows:  # nothing is left to count, so single steps may take the quick way
            self._quick_shape = self._row_shape if self._shape is None else self._shape

    def _doubted_from(self) -> int:
        """Blocks of steps are usually few and long, and tables many and short."""
        return min(max(self._block_rows, 3), _MOST_LIKE_BLOCKS)

    def _doubts(self) -> list[str]:
        if self._block_rows < 2 or self._like_blocks < self._doubted_from():
            return []
        rows, (d,) = self._block_rows, self._row_shape
        return [
            f"Each update had the shape {(rows, d)}, and was taken for a block of {rows} steps. If it is one "
            f"step, start again with RandomScaling(shape={(rows, d)}); if a block, with shape={d}."
        ]

    def _as_block(self, values: Rows) -> Rows:
        if values.ndim > 2:
            raise InputError(
                f"the iterates have shape {values.shape}; give one flat row, or steps × coordinates, "
                "or say what one step is with RandomScaling(shape=...)"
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


def _checked_shape(shape: object) -> tuple[int, ...]:
    lengths = shape if isinstance(shape, tuple | list) else [shape]
    return tuple(checked_count("each length in shape", length, 1) for length in lengths)


def _as_steps(values: Rows, shape: tuple[int, ...]) -> Rows:
    size = math.prod(shape)
    if shape not in (values.shape, values.shape[1:]) and values.size and (size > 1 or values.ndim > 1):
        raise InputError(
            f"the iterates have shape {values.shape}, but one step has shape {shape}; "
            "give one step, or several along a further first axis"
        )
    return np.ascontiguousarray(values.reshape(-1, size))
