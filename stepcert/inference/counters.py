"""Finds the columns that only count steps."""

import re

import numpy as np

from stepcert_numerics.intervals.sums import Rows

_NAME = re.compile(
    r"(global|train(ing)?|time|n)?[\W_]*(steps?|iters?|iterations?|epochs?|episodes?|draws?|index)|t",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(wall|run|elapsed)?[\W_]*(time(stamp)?|clock|elapsed|seconds|epoch)(\W*\(\w+\))?", re.IGNORECASE
)
_FEWEST_STEPS = 10  # a shorter run of real values may rise evenly by chance
_GLANCE = 64


class Counters:
    """A counter is whole and named as one; or moves in equal steps; or only climbs, and is whole or
    named as a clock.
    """

    def __init__(self, names: list[str]) -> None:
        d = len(names)
        self._named = np.array([bool(_NAME.fullmatch(name)) for name in names])
        self._clock = np.array([bool(_CLOCK.fullmatch(name)) for name in names])
        self._whole, self._even, self._rising, self._by_ones = (np.ones(d, bool) for _ in range(4))
        self._falls = np.zeros(d, bool)
        self._first: Rows = np.zeros(d)
        self._last: Rows = np.zeros(d)
        self._gap, self._n = np.zeros(d), 0

    def watch(self, rows: Rows) -> None:
        # Real coordinates drop out at a glance, so only counters cost a full pass.
        with np.errstate(all="ignore"):
            for part in (rows[:_GLANCE], rows[_GLANCE:]):
                if len(part):
                    self._watch(part)

    def _watch(self, rows: Rows) -> None:
        if not self._n:
            self._first = self._last = rows[0].astype(float)
        open_ = np.flatnonzero(self._could_count())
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
        self._last, self._n = rows[-1].astype(float), self._n + len(rows)

    def _could_count(self) -> np.ndarray:
        whole = self._whole & (self._named | self._rising | self._by_ones)
        return np.asarray(self._even | whole | (self._clock & ~self._falls))

    def found(self) -> list[int]:
        counts = self._named & self._whole & (self._n > 0)
        if self._n >= _FEWEST_STEPS:
            has_climbed = self._last > self._first + np.where(self._clock, 0, 1)
            counts |= self._could_count() & (self._even | has_climbed)
        # With nothing else to report, a ramp is a coordinate that drifts.
        return [] if counts.all() else np.flatnonzero(counts).tolist()

    def restarted(self) -> list[int]:
        """Counters that go back, as they do where several runs share a file."""
        return [j for j in self.found() if self._falls[j] and not self._even[j]]
