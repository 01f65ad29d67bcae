"""Confidence intervals from a user's own iterates."""

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from os import PathLike
from typing import Any

from stepcert.inference.combining import Contrasts, contrasted, extrapolated
from stepcert.inference.scanning import Settings, scan
from stepcert.reading.arrays import column_labels, stream_array
from stepcert.reading.columns import TableStream
from stepcert.reading.tables import open_table
from stepcert_numerics.intervals.methods import Method
from stepcert_numerics.intervals.results import EXTRAPOLATED_MEAN, Intervals
from stepcert_theory.errors import InputError


class IntervalWarning(UserWarning):
    """A run drifts or is too short, or its variance estimate is negative."""


def infer(
    iterates: Any,
    level: float = 0.95,
    *,
    method: str = "random-scaling",
    width: int | None = None,
    burn_in: int = 0,
    columns: str | Sequence[str] | None = None,
    contrasts: Contrasts | None = None,
    joint: bool = False,
    history: bool = False,
) -> Intervals:
    """Intervals mean ± c·√(variance/n) for the stationary mean of a run, which need not be the optimum.

    iterates: n numbers, an n × d array, a data frame, a dict of columns, or the path of a table
        ("-" for standard input).
    method: "random-scaling", "spectral-variance" or "batch-means".
    width: the lag window or the batch size, in steps.
    burn_in: how many first steps to leave out.
    columns: the names of the columns to use, in place of all that hold numbers and do not count steps.
    contrasts: combinations to report in place of the columns: text such as "a - b", rows of weights,
        or a dict from names to either.
    joint: also find the joint `region`.
    history: keep the interval at earlier steps, for `plot()`.
    """
    settings = Settings(Method.named(method), level, width, burn_in, joint, history)
    return _infer([iterates], settings, columns, contrasts)


def extrapolate(
    iterates: Any,
    at_double_step: Any,
    level: float = 0.95,
    *,
    method: str = "random-scaling",
    width: int | None = None,
    burn_in: int = 0,
    columns: str | Sequence[str] | None = None,
    contrasts: Contrasts | None = None,
    joint: bool = False,
    history: bool = False,
) -> Intervals:
    """Richardson–Romberg intervals for 2·mean(η) − mean(2η), from equally long runs at steps η and 2η.

    This cancels a bias that is proportional to η, as a smooth problem's is. Where the update has a kink,
    as in Q-learning, it can make the bias worse. The options are those of `infer`.
    """
    settings = Settings(Method.named(method), level, width, burn_in, joint, history)
    if all(isinstance(run, str) and run == "-" for run in (iterates, at_double_step)):
        raise InputError("only one of the two runs can come from standard input; give a file for the other")
    return replace(_infer([iterates, at_double_step], settings, columns, contrasts), covers=EXTRAPOLATED_MEAN)


def _infer(
    runs: list[Any], settings: Settings, columns: str | Sequence[str] | None, contrasts: Contrasts | None
) -> Intervals:
    names = None if columns is None else [columns] if isinstance(columns, str) else list(map(str, columns))
    with ExitStack() as stack:
        tables = [stack.enter_context(_opened(run, names)) for run in runs]
        table = extrapolated(*tables) if len(tables) == 2 else tables[0]
        if contrasts is not None:
            table = contrasted(table, contrasts)
        by_position = not isinstance(runs[0], str | PathLike) and column_labels(runs[0]) is None
        result = scan(table, settings, find_counters=not names and contrasts is None, keep_places=by_position)
    for warning in result.warnings:
        warnings.warn(warning, IntervalWarning, stacklevel=3)
    return result


def _opened(run: Any, columns: Sequence[str] | None) -> AbstractContextManager[TableStream]:
    return (
        open_table(run, columns)
        if isinstance(run, str | PathLike)
        else nullcontext(stream_array(run, columns))
    )
