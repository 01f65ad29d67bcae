"""Takes a table apart into its chains and metrics."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stepcert.inference import roles
from stepcert.inference.counters import Counters
from stepcert.inference.gaps import first_lost, refuse_gap
from stepcert.inference.order import Order
from stepcert.reading.chains import check_chain_count
from stepcert.reading.columns import MOST_COLUMNS, TableStream, find_column, has_column
from stepcert_numerics.intervals.sums import Rows
from stepcert_theory.errors import InputError, listed, located

_GLANCE_VALUES = 1 << 19
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Piece:
    """Some consecutive steps of one chain."""

    chain: str  # empty if the table has no column for it
    names: list[str]
    rows: Rows
    steps: bytes | None = None  # for a part of the metrics: equal in the parts that have the same steps


@dataclass
class Findings:
    """Complete once all pieces are read."""

    notes: list[str] = field(default_factory=list)
    disorder: list[str] = field(default_factory=list)
    thinned_by: list[str] = field(default_factory=list)
    has_chosen: bool = False  # the names in `columns` were those of columns, not of metrics in one
    metrics: dict[str, None] = field(default_factory=dict)  # in the order in which to report them
    chain_columns: set[str] = field(default_factory=set)


class Log:
    """Its first rows show whether a table is one of whole steps, which is read as a stream. One in which
    metrics have rows of their own is held in memory.
    """

    def __init__(self, table: TableStream, told: roles.Roles, findings: Findings, place: str | None) -> None:
        self.table, self.told, self.findings, self.place = table, told, findings, place
        self.columns = table.names + table.keys
        glance = [next(table.blocks)]
        while (
            sum(b.size for b in glance) < _GLANCE_VALUES and (block := next(table.blocks, None)) is not None
        ):
            glance.append(block)
        self.blocks = chain(glance, table.blocks)
        self.first = glance[0]
        gaps = [np.isnan(block[:, : len(table.names)]) for block in glance if table.may_have_gaps]
        self.is_empty = np.full(len(table.names), table.may_have_gaps)
        for gap in gaps:
            self.is_empty &= gap.all(axis=0)
        self.is_sparse = any((gap.any(axis=0) & ~self.is_empty).any() for gap in gaps if gap.any())
        # A column that the user chose is a coordinate, whatever its name.
        self.has_chosen = bool(told.columns) and all(
            has_column(table.names, name) for name in told.columns or ()
        )
        self.usable = range(
            len(table.names) if self.has_chosen else 0, 0 if told.one_run else len(self.columns)
        )
        with self._located():
            self.chain_columns, self.metric_columns = self._splitting_columns()
        free = set(self.usable) - {*self.chain_columns, *self.metric_columns}
        labels = [j for j in range(len(table.names), len(self.columns)) if self.columns[j] in table.labels]
        counters = roles.named(self.columns, roles.STEP, roles.EPOCH, roles.INDEX, roles.TIMESTAMP)
        self.counters_and_labels = sorted(free & set(counters) - set(labels)), sorted(free & set(labels))

    def pieces(self, *, may_run_backwards: bool) -> Iterator[Piece]:
        orders: list[Order] = []
        self.findings.has_chosen = self.has_chosen
        self.findings.chain_columns |= {self.columns[j] for j in self.chain_columns}
        yield from self._parts(orders) if self.metric_columns or self.is_sparse else self._whole_steps(orders)
        disorder = [
            found for order in orders if (found := order.disorder(may_run_backwards=may_run_backwards))
        ]
        with self._located():
            repeats = [] if disorder else [note for order in orders for note in order.repeats()]
        self.findings.disorder += disorder
        self.findings.thinned_by += filter(None, (order.thinning() for order in orders))
        splitting = [self.columns[j] for j in self.chain_columns + self.metric_columns]
        self._note_left_out("text", [name for name in self.table.text_columns if name not in splitting])
        self.findings.notes += [*self.table.notes, *repeats[:1]]

    def _located(self) -> AbstractContextManager[None]:
        return located(self.place) if self.place else nullcontext()

    def _splitting_columns(self) -> tuple[list[int], list[int]]:
        chains = [find_column(self.columns, name) for name in self.told.chain or ()]
        metrics = [find_column(self.columns, name) for name in self.told.by or ()]
        told = set(chains + metrics)

        def named(pattern: re.Pattern[str]) -> list[int]:
            return [j for j in roles.named(self.columns, pattern) if j in self.usable and j not in told]

        def repeats(j: int) -> bool:
            return 2 * len(np.unique(self.first[:, j])) <= len(self.first)

        def is_whole(j: int) -> bool:
            return not (self.first[:, j] % 1).any()

        with np.errstate(invalid="ignore"):
            found = named(roles.CHAIN) + list(filter(repeats, named(roles.RUN)))
            chains = chains or list(filter(is_whole, found))
        labelled = [j for j in named(roles.METRIC) if self.columns[j] in self.table.labels]
        return chains, metrics or list(filter(repeats, labelled))

    def _groups(self, rows: Rows, columns: list[int]) -> Iterator[tuple[str, Positions | slice]]:
        """The rows that agree in these columns, in the order in which they first appear."""
        keys = rows.T[columns]
        if not np.isfinite(keys).all():
            name = self.columns[columns[int(np.isfinite(keys).all(axis=1).argmin())]]
            raise InputError(f"column {name!r} tells chains or metrics apart, and has a gap; fill it")
        texts = [list(self.table.labels.get(self.columns[j], ())) for j in columns]

        def label(row: int) -> str:
            cells = zip(keys[:, row].tolist(), texts, strict=True)
            return "/".join(text[int(key)] or '""' if text else f"{key:.15g}" for key, text in cells)

        if (keys == keys[:, :1]).all():
            yield label(0), slice(None)
            return
        order = np.lexsort(keys)
        starts = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
        if len(starts) >= MOST_COLUMNS:
            raise InputError(f"{self.columns[columns[0]]!r} has over {MOST_COLUMNS:,} values; give fewer")
        yield from ((label(at[0]), at) for at in sorted(np.split(order, starts), key=lambda at: at[0]))

    def _order(self, first_rows: Rows) -> Order:
        return Order(self.columns, *self.counters_and_labels, first_rows)

    def _whole_steps(self, orders: list[Order]) -> Iterator[Piece]:
        names, empty, seen = self.table.names, self.is_empty, 0
        if empty.all() or (empty.any() and self.has_chosen):
            empty[:] = False  # so it is refused below
        kept = np.flatnonzero(~empty) if empty.any() else slice(len(names))
        self._note_left_out("empty", [names[j] for j in np.flatnonzero(empty)])
        names = [name for name, is_empty in zip(names, empty.tolist(), strict=True) if not is_empty]
        by_chain: dict[str, Order] = {}
        for block in self.blocks:
            with self._located():
                if self.table.may_have_gaps:
                    self._refuse_gaps(block[:, : len(empty)], empty, seen)
                groups = list(self._groups(block, self.chain_columns))
                check_chain_count(len(by_chain.keys() | {label for label, _ in groups}))
            for label, at in groups:
                rows = block[at]
                if label not in by_chain:
                    orders.append(by_chain.setdefault(label, self._order(rows)))
                by_chain[label].watch(rows)
                yield Piece(label, names, np.ascontiguousarray(rows[:, kept]))
            seen += len(block)

    def _refuse_gaps(self, rows: Rows, empty: NDArray[np.bool_], seen: int) -> None:
        wrong = np.isfinite(rows) == empty
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), len(empty))
            if empty[column]:
                raise InputError(
                    f"column {self.columns[column]!r} is empty until row {seen + row + 1}; "
                    "fill it, or choose the other columns with --column"
                )
            refuse_gap(self.table, seen + row, column, rows[row, column])

    def _parts(self, orders: list[Order]) -> Iterator[Piece]:
        whole = np.concatenate(list(self.blocks))
        with self._located():
            numbers = np.arange(len(whole))
            groups = [
                (label, metric, numbers[in_chain][in_metric])
                for label, in_chain in self._groups(whole, self.chain_columns)
                for metric, in_metric in self._groups(whole[in_chain], self.metric_columns)
            ]
            check_chain_count(len({label for label, _, _ in groups}))
            values = self._value_columns(whole, max((at for _, _, at in groups), key=len))
            metrics = {metric for _, metric, _ in groups}
            if len(metrics) > 1:
                self.findings.notes.append(
                    f"The metrics are told apart by {listed([self.columns[j] for j in self.metric_columns])}."
                )
            for label, metric, at in groups:
                names = [self.columns[j] for j in values]
                if len(metrics) > 1:
                    names = [metric] if len(values) == 1 else [f"{metric}/{name}" for name in names]
                self.findings.metrics |= dict.fromkeys(names)
                yield from self._present(whole[at], at, label, dict(zip(values, names, strict=True)), orders)

    def _value_columns(self, whole: Rows, longest: Positions) -> list[int]:
        columns = [
            j for j in range(len(self.table.names)) if j not in self.chain_columns + self.metric_columns
        ]
        if self.has_chosen:
            return columns
        is_empty = np.isnan(whole).all(axis=0)
        self._note_left_out("empty", [self.columns[j] for j in columns if is_empty[j]])
        counters = []
        for j in columns:
            cells = whole[longest, j]
            watcher = Counters([self.columns[j]])
            watcher.watch(cells[~np.isnan(cells), None])
            counters += [j] if watcher.counts()[0] else []
        self._note_left_out("counting steps", [self.columns[j] for j in counters])
        values = [j for j in columns if not is_empty[j] and j not in counters]
        if not values:
            raise InputError("every column is empty or counts steps; name those to use with --column")
        return values

    def _present(
        self, rows: Rows, numbers: Positions, label: str, names: dict[int, str], orders: list[Order]
    ) -> Iterator[Piece]:
        """A piece for each set of columns that have their values in the same rows."""
        present = np.ascontiguousarray(~np.isnan(rows.T))
        alike: dict[bytes, list[int]] = {}
        for j in range(len(self.columns)):
            alike.setdefault(present[j].tobytes(), []).append(j)
        masks = [present[columns[0]] for columns in alike.values()]
        for mask, columns in zip(masks, alike.values(), strict=True):
            columns = [j for j in columns if j in names]
            if not columns or not mask.any():
                continue
            if (lost := first_lost(mask, masks)) is not None:
                refuse_gap(self.table, int(numbers[lost]), columns[0])
            own = rows[mask]
            for row, k in np.argwhere(np.isinf(own[:, columns]))[:1]:
                refuse_gap(self.table, int(numbers[mask][row]), columns[k], own[row, columns[k]])
            order = self._order(own)
            # A column with a value in every row of a sparse log repeats the steps by design.
            if not mask.all() or present[list(names)].all():
                order.watch(own)
                orders.append(order)
            steps = own[:, order.counters].tobytes() or bytes(len(own))
            yield Piece(label, [names[j] for j in columns], np.ascontiguousarray(own[:, columns]), steps)

    def _note_left_out(self, reason: str, names: list[str]) -> None:
        if names:
            self.findings.notes.append(f"Left out as {reason}: {listed(names)}.")
