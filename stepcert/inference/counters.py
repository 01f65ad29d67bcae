"""Finds the columns that only count steps."""

import numpy as np
from numpy.typing import NDArray

from stepcert.inference import roles
from stepcert_numerics.intervals.sums import Rows

_FEWEST_STEPS = 10  # a shorter run of real values may rise evenly by chance
_GLANCE = 64


class Counters:
    """A counter is whole and named as one; or moves in equal steps; or only climbs, and is whole or
    named as a clock.
    """

    def __init__(self, names: list[str]) -> None:
        d = len(names)
        self._named, self._clock = np.zeros((2, d), bool)
        self._named[roles.named(names, roles.STEP, roles.EPOCH, roles.INDEX)] = True
        self._clock[roles.named(names, roles.CLOCK)] = True
        self._whole, self._even, self._rising, self._by_ones = (np.ones(d, bool) for _ in range(4))
        self._falls = np.zeros(d, bool)
        self._first: Rows = np.zeros(d)
        self._last: Rows = np.zeros(d)
        self._gap, self._n = np.zeros(d), 0
        self._distinct = np.ones(d, bool)  # at a glance
        self._least, self._most, self._sum = np.full(d, np.inf), np.full(d, -np.inf), np.zeros(d)

    def watch(self, rows: Rows) -> None:
        # Real coordinates drop out at a glance, so only counters cost a full pass.
        with np.errstate(all="ignore"):
            for part in (rows[:4], rows[4:_GLANCE], rows[_GLANCE:]):
                if len(part):
                    self._watch(part)

    def _watch(self, rows: Rows) -> None:
        if not self._n:
            self._first = self._last = rows[0].astype(float)
        open_ = np.flatnonzero(self._could_count() | (self._whole & self._distinct))
        if not len(open_):
            self._n += len(rows)
            return
        values = rows.T[open_].astype(float)
        gaps = np.diff(values, prepend=self._last[open_, None])[:, 0 if self._n else 1 :]
        if self._n < 2 and gaps.size:
            self._gap[open_] = gaps[:, 0]
        gap = self._gap[open_, None]
        self._whole[open_] &= (values == np.rint(values)).all(axis=1)
        self._even[open_] &= (np.abs(gaps - gap) < 1e-6 * np.abs(gap)).all(axis=1)
        self._rising[open_] &= (gaps > 0).all(axis=1)
        self._by_ones[open_] &= ((gaps == 0) | (gaps == 1)).all(axis=1)
        self._falls[open_] |= (gaps < 0).any(axis=1)
        self._distinct[open_] &= np.diff(np.sort(values[:, :_GLANCE])).all(axis=1)
        self._least[open_] = np.minimum(self._least[open_], values.min(axis=1))
        self._most[open_] = np.maximum(self._most[open_], values.max(axis=1))
        self._sum[open_] += values.sum(axis=1)
        self._last, self._n = rows[-1].astype(float), self._n + len(rows)

    def _could_count(self) -> np.ndarray:
        whole = self._whole & (self._named | self._rising | self._by_ones)
        return np.asarray(self._even | whole | (self._clock & ~self._falls))

    def counts(self) -> NDArray[np.bool_]:
        counts: NDArray[np.bool_] = self._named & self._whole & (self._n > 0)
        if self._n >= _FEWEST_STEPS:
            has_climbed = self._last > self._first + np.where(self._clock, 0, 1)
            counts |= self._could_count() & (self._even | has_climbed)
        return counts | self.shuffled()

    def shuffled(self) -> NDArray[np.bool_]:
        """Evenly spaced whole numbers, out of order. Their ends and their sum give them away."""
        if self._n < _GLANCE:
            return np.zeros_like(self._whole)
        with np.errstate(invalid="ignore"):
            is_even = (self._most - self._least) % (self._n - 1) == 0
            is_even &= 2 * self._sum == self._n * (self._least + self._most)
        return np.asarray(is_even & self._whole & self._distinct & ~self._even)
