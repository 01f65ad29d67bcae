"""One pass over a series, from its blocks to the intervals."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stepcert.inference import roles
from stepcert.inference.counters import Counters
from stepcert.inference.logs import Findings
from stepcert.inference.order import SORT_OR_SPLIT
from stepcert.inference.series import Series
from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.checking import check_level
from stepcert_numerics.intervals.diagnostics import FEWEST_STEPS
from stepcert_numerics.intervals.methods import Method, Rule
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.results import Intervals
from stepcert_numerics.intervals.sums import Rows
from stepcert_numerics.intervals.tracker import extended, started
from stepcert_theory.errors import InputError, listed

_FIRST_CHECKPOINT = 16
_CHECKPOINT_GROWTH = 1.04


@dataclass(frozen=True)
class Settings:
    method: Method | None
    level: float
    width: int | None
    burn_in: int
    joint: bool
    history: bool
    passes_per_step: float
    find_counters: bool
    one_run: bool

    def __post_init__(self) -> None:
        check_level(self.level)
        (self.method or Method.RANDOM_SCALING).check_width(self.width)
        if self.joint and self.keeps_rows:
            raise InputError(f"{self.method} gives no joint region; leave out the method")

    @property
    def keeps_rows(self) -> bool:
        return self.method not in (None, Method.RANDOM_SCALING)


class _Chain:
    def __init__(self, names: list[str], first_row: Rows, settings: Settings) -> None:
        self.names, self.settings = names, settings
        self.bridge, self.counters = started(first_row, joint=settings.joint), Counters(names)
        self.stored: list[Rows] = []
        self.checkpoints: list[Bridge] = []
        self.due = _FIRST_CHECKPOINT

    def add(self, rows: Rows) -> None:
        if self.settings.find_counters:
            self.counters.watch(rows)
        if self.settings.keeps_rows:
            self.stored.append(rows)
        while len(rows):
            piece = rows[: self.due - self.bridge.n] if self.settings.history else rows
            self.bridge = extended(self.bridge, piece, self.settings.burn_in + self.bridge.n, self.names)
            rows = rows[len(piece) :]
            if self.settings.history and self.bridge.n == self.due:
                self._keep_checkpoint()

    def _keep_checkpoint(self) -> None:
        last = replace(self.bridge, products=np.zeros((0, 0)))
        # An outline only grows while its stride lasts, so those checkpoints share one array.
        for k, earlier in enumerate(self.checkpoints):
            if earlier.stride == last.stride and (earlier.unit == last.unit).all():
                self.checkpoints[k] = replace(earlier, marks=last.marks[: len(earlier.marks)])
        self.checkpoints.append(last)
        self.due = int(self.due * _CHECKPOINT_GROWTH) + 1

    def rows(self, columns: list[int] | slice) -> Rows:
        whole = np.concatenate(self.stored) if len(self.stored) > 1 else self.stored[0]
        return np.ascontiguousarray(whole[:, columns])


def scan(series: Series, settings: Settings, findings: Findings) -> Intervals:
    """Of the columns that are coordinates."""
    chains: dict[str, _Chain] = {}
    for label, rows in series.blocks:
        if label not in chains:
            chains[label] = _Chain(series.names, rows[0], settings)
        try:
            chains[label].add(rows)
        except InputError as error:
            raise InputError(f"chain {label}: {error}" if len(chains) > 1 else str(error)) from None
    is_kept = _are_coordinates(series.names, list(chains.values()), settings, findings)
    kept = slice(None) if is_kept.all() else np.flatnonzero(is_kept).tolist()
    names = series.names if isinstance(kept, slice) else [series.names[j] for j in kept]
    steps = sum(chain.bridge.n for chain in chains.values())
    chains = _without_copies(chains, kept, findings)

    pool = Pool.of(chain.bridge.only(kept) for chain in chains.values())
    rule = Rule.of(settings.method, pool.lengths, settings.level, settings.width, settings.passes_per_step)
    runs = [chain.rows(kept) for chain in chains.values()] if settings.keeps_rows else []
    last, history = rule.band(pool, runs), []
    if settings.history:
        states = zip(*(chain.checkpoints for chain in chains.values()), strict=False)
        earlier = (Pool.of(bridge.only(kept) for bridge in state) for state in states)
        history = [*(rule.band(state, runs) for state in earlier if state.n < pool.n), last]
    if pool.n < min(FEWEST_STEPS, len(series.names)):
        findings.notes.append(
            "There are more columns than rows. Each row must be one step: is the table transposed? "
            "If each row of an array is a chain, give chain=0."
        )
    result = Intervals.of(rule, pool, last, names, list(chains), settings.burn_in, history)
    return result if series.bias_sums is None else replace(result, bias=series.bias_sums[kept] / steps)


def _are_coordinates(
    names: list[str], chains: list[_Chain], settings: Settings, findings: Findings
) -> NDArray[np.bool_]:
    if not settings.find_counters:
        return np.ones(len(names), bool)
    counts = np.logical_and.reduce([chain.counters.counts() for chain in chains])
    labels = np.zeros(len(names), bool)
    labels[roles.named(names, roles.CHAIN)] = bool(findings.chain_columns)
    if len(chains) > 1:
        labels |= [name in findings.chain_columns for name in names]
        labels[roles.named(names, roles.SAMPLER_SETTING)] = True
    if (counts | labels).all():  # with nothing else to report, a ramp is a coordinate that drifts
        return ~labels if not labels.all() else labels
    shuffled = np.logical_or.reduce([chain.counters.shuffled() for chain in chains])
    if shuffled.any() and not (counts & ~shuffled).any() and not settings.one_run:
        findings.disorder.append(
            f"The rows are out of order: {names[int(shuffled.argmax())]} numbers them, and goes back, "
            f"so there is no interval. {SORT_OR_SPLIT}"
        )
    for reason, left_out in (("counting steps", counts & ~labels), ("a chain's label or setting", labels)):
        if left_out.any():
            findings.notes.append(
                f"Left out as {reason}: {listed([names[j] for j in np.flatnonzero(left_out)])}."
            )
    return np.asarray(~(counts | labels))


def _without_copies(
    chains: dict[str, _Chain], kept: list[int] | slice, findings: Findings
) -> dict[str, _Chain]:
    """A chain given twice, or run twice with one seed, would make the interval narrower for nothing."""
    firsts: dict[bytes, str] = {}
    for label, chain in chains.items():
        bridge = chain.bridge.only(kept)
        # To fewer digits than those that depend on where the blocks were cut.
        sums = np.frexp([bridge.centre, bridge.squares])[0].astype(np.float32)
        signature = bridge.origin.tobytes() + sums.tobytes() if bridge.squares.any() else label.encode()
        if (first := firsts.setdefault(signature, label)) != label:
            findings.notes.append(f"Left out chain {label}, which is a copy of chain {first}.")
    return {label: chains[label] for label in firsts.values()}
