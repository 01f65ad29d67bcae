"""One pass over a table of iterates, from its blocks to the intervals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stepcert.inference.counters import Counters
from stepcert.reading.columns import TableStream
from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.checking import check_level
from stepcert_numerics.intervals.diagnostics import FEWEST_STEPS
from stepcert_numerics.intervals.methods import Band, Method, Rule
from stepcert_numerics.intervals.results import Intervals
from stepcert_numerics.intervals.sums import Rows
from stepcert_numerics.intervals.tracker import extended, started
from stepcert_theory.errors import InputError, checked_count, listed

_FIRST_CHECKPOINT = 16
_CHECKPOINT_GROWTH = 1.04


@dataclass(frozen=True)
class Settings:
    method: Method
    level: float
    width: int | None
    burn_in: int
    joint: bool
    history: bool

    def __post_init__(self) -> None:
        check_level(self.level)
        checked_count("the burn-in", self.burn_in, 0)
        self.method.check_width(self.width)
        if self.joint and self.method is not Method.RANDOM_SCALING:
            raise InputError(f"{self.method} gives no joint region; use random-scaling")


def scan(table: TableStream, settings: Settings, *, find_counters: bool, keep_places: bool) -> Intervals:
    """`keep_places` leaves a blank entry for a counter, for callers who know columns only by position."""
    counters, stored, checkpoints = Counters(table.names), [], []
    bridge: Bridge | None = None
    due = _FIRST_CHECKPOINT
    for rows in _after_burn_in(table.blocks, int(settings.burn_in)):
        bridge = bridge or started(rows[0], joint=settings.joint)
        if find_counters:
            counters.watch(rows)
        if settings.method is not Method.RANDOM_SCALING:
            stored.append(rows)
        while len(rows):
            piece = rows[: due - bridge.n] if settings.history else rows
            bridge = extended(bridge, piece, settings.burn_in + bridge.n, table.names)
            rows = rows[len(piece) :]
            if settings.history and bridge.n == due:
                checkpoints.append(
                    replace(bridge, marks=np.zeros((0, len(table.names))), products=np.zeros((0, 0)))
                )
                due = int(due * _CHECKPOINT_GROWTH) + 1
    assert bridge
    rule = Rule.of(settings.method, bridge.n, settings.level, settings.width)
    whole = np.concatenate(stored) if len(stored) > 1 else next(iter(stored), None)

    blank = counters.found()
    kept = sorted(set(range(len(table.names))) - set(blank))

    def band(state: Bridge) -> Band:
        every = rule.band(state, whole)
        return Band(every.n, every.mean[kept], every.lower[kept], every.upper[kept], every.variance[kept])

    last = band(bridge)
    result = Intervals.of(rule, bridge.only(kept), last, [table.names[j] for j in kept])
    history = (
        [*(band(state) for state in checkpoints if state.n < bridge.n), last] if settings.history else []
    )
    notes = table.notes + _counter_notes(counters, table.names)
    if bridge.n < min(FEWEST_STEPS, len(table.names)):
        notes.append("There are more columns than rows. Each row must be one step: is the table transposed?")
    result = replace(result, history=history, notes=notes, burn_in=int(settings.burn_in))
    return result.with_blanks(table.names, blank) if keep_places and blank else result


def _after_burn_in(blocks: Iterator[Rows], burn_in: int) -> Iterator[Rows]:
    seen = 0
    for rows in blocks:
        if seen + len(rows) > burn_in:
            yield rows[max(burn_in - seen, 0) :]
        seen += len(rows)
    if seen <= burn_in:
        raise InputError(f"a burn-in of {burn_in:,} leaves none of the {seen:,} steps; shorten it")


def _counter_notes(counters: Counters, names: list[str]) -> list[str]:
    notes = []
    if found := counters.found():
        notes.append(f"Left out as counting steps: {listed([names[j] for j in found])}.")
    if restarted := counters.restarted():
        notes.append(f"The counter {names[restarted[0]]} goes back. The rows must be one run, in order.")
    return notes
