"""Gathers the pieces of one or more tables into series: coordinates that share their steps, in chains."""

import re
import unicodedata
from collections.abc import Generator, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from stepcert.inference.logs import Findings, Log, Piece
from stepcert.inference.roles import Roles
from stepcert.reading.arrays import NamedArray, stream_array
from stepcert.reading.chains import Runs
from stepcert.reading.columns import Form, Request, chosen_columns, find_column
from stepcert.reading.tables import open_table, source_label
from stepcert_numerics.intervals.sums import Floats, Rows
from stepcert_theory.errors import InputError, listed, located


@dataclass(frozen=True)
class Series:
    names: list[str]
    blocks: Iterator[tuple[str, Rows]]  # each with the label of its chain
    bias_sums: Floats | None = None  # of an extrapolation, complete once the blocks are read


def read_pieces(runs: Runs, told: Roles, form: Form, findings: Findings, burn_in: int) -> Generator[Piece]:
    """Each run in turn, so that only one file is open."""
    paths = [source_label(run) for _, run in runs if isinstance(run, str | PathLike)]
    for label, run in runs:
        if len(set(paths)) == len(runs):
            label = source_label(run)
        place = f"chain {label}" if len(runs) > 1 else None
        # For an array with named dimensions, `chain` named one of those.
        own_roles = replace(told, chain=None) if isinstance(run, NamedArray) else told
        for piece in _pieces(run, place, own_roles, form, findings, burn_in):
            own = [label] * (len(runs) > 1 or not piece.chain) + [piece.chain] * bool(piece.chain)
            yield replace(piece, chain=": ".join(own))


def _pieces(
    run: Any, place: str | None, told: Roles, form: Form, findings: Findings, burn_in: int
) -> Iterator[Piece]:
    with ExitStack() as stack:
        if isinstance(run, str | PathLike):
            table = stack.enter_context(open_table(run, told.columns, form=form, is_key=told.is_key))
            place = source_label(run)
        else:
            with located(place) if place else nullcontext():
                table = stream_array(run, Request(told.columns, is_key=told.is_key))
        yield from Log(table, told, findings, place).pieces(may_run_backwards=not burn_in)


def gathered(
    pieces: Iterator[Piece], told: Roles, findings: Findings, burn_in: int
) -> tuple[list[str], list[Series]]:
    """All the names in their order, and the series among which they fall, after the burn-in."""
    first = next(pieces, None)
    if first is None:
        raise InputError("the chosen columns are empty; choose others")
    if first.steps is not None:
        return _regrouped([first, *pieces], told, findings, burn_in)
    for name in told.columns or ():
        find_column(first.names, name)
    blocks = ((piece.chain, _in_order(piece, first)) for piece in chain([first], pieces))
    return first.names, [Series(first.names, _after_burn_in(blocks, burn_in))]


def column_order(names: list[str], wanted: list[str], which: str) -> list[int]:
    if sorted(names) != sorted(wanted):
        odd = sorted(set(names) ^ set(wanted)) or names
        raise InputError(
            f"{which} have different columns ({listed(odd)}); choose the same ones in each with --column"
        )
    return [find_column(names, name) for name in wanted] if names != wanted else list(range(len(names)))


def _in_order(piece: Piece, first: Piece) -> Rows:
    if piece.names == first.names:
        return piece.rows
    return piece.rows.take(
        column_order(piece.names, first.names, f"the chains {first.chain} and {piece.chain}"), 1
    )


def _after_burn_in(blocks: Iterator[tuple[str, Rows]], burn_in: int) -> Iterator[tuple[str, Rows]]:
    seen: dict[str, int] = {}
    for label, rows in blocks:
        before = seen.get(label, 0)
        seen[label] = before + len(rows)
        if seen[label] > burn_in:
            yield label, rows[max(burn_in - before, 0) :]
    for label, steps in seen.items():
        if steps <= burn_in:
            where = f" of chain {label}" if len(seen) > 1 else ""
            raise InputError(
                f"a burn-in of {burn_in:,} leaves none of the {steps:,} steps{where}; shorten it"
            )


def _regrouped(
    pieces: list[Piece], told: Roles, findings: Findings, burn_in: int
) -> tuple[list[str], list[Series]]:
    values: dict[str, dict[str, list[Rows]]] = {}
    steps: dict[str, list[tuple[str, int]]] = {}
    for piece in pieces:
        for name, column in zip(piece.names, piece.rows.T, strict=True):
            values.setdefault(name, {}).setdefault(piece.chain, []).append(column)
            steps.setdefault(name, []).append((piece.chain, hash(piece.steps)))
    names = [name for name in findings.metrics | dict.fromkeys(values) if name in values]
    names = [names[j] for j in chosen_columns(names, None if findings.has_chosen else told.columns)]
    too_few = [name for name in names if min(sum(map(len, c)) for c in values[name].values()) < burn_in + 2]
    _refuse_misspelt(too_few, [name for name in values if name not in too_few])
    if too_few and len(too_few) < len(names):
        findings.notes.append(f"Left out for want of values: {listed(too_few)}.")
        names = [name for name in names if name not in too_few]
    groups: dict[frozenset[tuple[str, int]], list[str]] = {}
    for name in names:
        groups.setdefault(frozenset(steps[name]), []).append(name)

    def series(group: list[str]) -> Series:
        blocks = (
            (label, np.column_stack([np.concatenate(values[name][label]) for name in group]))
            for label in values[group[0]]
        )
        return Series(group, _after_burn_in(blocks, burn_in))

    return names, list(map(series, groups.values()))


def _refuse_misspelt(rare: list[str], common: list[str]) -> None:
    def letters(name: str) -> str:
        return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())

    spellings = {letters(name): name for name in common}
    for name in rare:
        if usual := spellings.get(letters(name)):
            raise InputError(
                f"the metric {name!r} has hardly any values, and may be {usual!r}; spell them alike"
            )
