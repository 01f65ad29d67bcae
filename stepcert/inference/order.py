"""Checks by a log's counters that its rows are the steps of one run, in order."""

import numpy as np

from stepcert.inference import roles
from stepcert.reading.columns import ROW_INDEX
from stepcert_numerics.intervals.sums import Rows
from stepcert_theory.errors import InputError, listed

_HARMLESS_REPEATS = 0.01  # of the rows; a logger often writes its last step twice
SORT_OR_SPLIT = (
    "Sort the rows; or if they hold several chains or metrics, name the column that tells them apart with "
    "--chain or --by. --one-run takes them as they stand."
)


class Order:
    """Rows are in order if some counter never falls, and where it stands still no other falls.

    So steps may start again in each epoch. Timestamps, and then row numbers, count only if nothing else does.
    """

    def __init__(self, columns: list[str], usable: list[int], labels: list[int], first_rows: Rows) -> None:
        names = [columns[j] for j in usable]
        counters, clocks, indexes = (
            [usable[k] for k in roles.named(names, *patterns)]
            for patterns in ((roles.STEP, roles.EPOCH), (roles.TIMESTAMP,), (roles.INDEX,))
        )
        self.counters = [j for j in counters if not (first_rows[:, j] % 1 > 0).any()] or clocks or indexes
        self._names, self._labels = [columns[j] for j in self.counters], labels
        self._label_names = [columns[j] for j in labels]
        self._last: Rows | None = None
        d = len(self.counters)
        self._moves, self._is_broken = np.zeros(d, bool), np.zeros((2, d), bool)  # read down, and read up
        self._first_fall: tuple[str, float, float] | None = None
        self._rows = self._repeats = 0
        self._climb = np.zeros(d)
        self._label_moves, self._label_returns = np.zeros(len(labels), bool), np.zeros(len(labels), bool)

    def watch(self, rows: Rows) -> None:
        if not self.counters:
            return
        d, keys = len(self.counters), rows.T[self.counters + self._labels]
        keys = keys if self._last is None else np.hstack([self._last, keys])
        self._last, self._rows = keys[:, -1:], self._rows + len(rows)
        with np.errstate(invalid="ignore"):
            changes = np.diff(keys)
        rises, falls = changes[:d] > 0, changes[:d] < 0
        for broken, (on, back) in zip(self._is_broken, [(rises, falls), (falls, rises)], strict=True):
            broken |= (back | (back.any(axis=0) & ~on.any(axis=0))).any(axis=1)
        if falls.any() and not self._first_fall:
            at, k = np.argwhere(falls.T)[0]
            self._first_fall = self._names[k], keys[k, at], keys[k, at + 1]
        still = (changes[:d] == 0).all(axis=0)
        self._moves |= (rises | falls).any(axis=1)
        self._climb += changes[:d].sum(axis=1, where=rises)
        self._repeats += int(still.sum())
        self._label_moves |= (changes[d:, still] != 0).any(axis=1)
        self._label_returns |= (changes[d:] < 0).any(axis=1)  # codes are given in the order of appearance

    def thinning(self) -> str | None:
        """The counter by which a row stands for more than one step, if any."""
        counters = roles.named(self._names, roles.STEP) or roles.named(self._names, roles.EPOCH)
        for k in counters:
            is_epoch = roles.EPOCH.fullmatch(self._names[k])
            if self._moves[k] and self._climb[k] > (0.5 if is_epoch else 1.1) * self._rows:
                return self._names[k]
        return None

    def disorder(self, *, may_run_backwards: bool) -> str | None:
        """Read from its end, a run has the same interval."""
        is_sound = ~self._is_broken[: 1 + may_run_backwards] & self._moves
        if is_sound.any() or not self._first_fall:
            return None
        name, before, after = self._first_fall
        counter = "the index" if name == ROW_INDEX else f"the counter {name}"
        return (
            f"The rows are out of order: {counter} goes back from {before:.15g} to {after:.15g}, "
            f"so there is no interval. {SORT_OR_SPLIT}"
        )

    def repeats(self) -> list[str]:
        """A note on a few repeated steps. Many are refused, as they mean that series are mixed."""
        moving = [name for name, moves in zip(self._names, self._moves, strict=True) if moves]
        steps = [moving[k] for k in roles.named(moving, roles.STEP, roles.INDEX)]
        telling = [self._label_names[k] for k in np.flatnonzero(self._label_moves & self._label_returns)]
        if not self._repeats or not moving or not (steps or telling):
            return []
        found = (
            f"{self._repeats:,} of the {self._rows:,} rows repeat the {(steps or moving)[0]} of the row above"
        )
        if not telling and self._repeats <= max(_HARMLESS_REPEATS * self._rows, 1):
            return [f"{found}, and were kept."]
        column = f" ({listed(telling)}?)" if telling else ""
        raise InputError(
            f"{found}, so they may hold several chains or metrics; name the column that tells them apart"
            f"{column} with --chain or --by, or give --one-run"
        )
