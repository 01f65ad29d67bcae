"""Confidence intervals from a user's own iterates."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from typing import Any, TypedDict, Unpack

import numpy as np

from stepcert.inference import roles
from stepcert.inference.combining import Contrasts, contrasted, extrapolated, reordered
from stepcert.inference.logs import Findings
from stepcert.inference.scanning import Settings, scan
from stepcert.inference.series import Series, column_order, gathered, read_pieces
from stepcert.reading.arrays import column_labels
from stepcert.reading.chains import Runs, separate_runs
from stepcert.reading.columns import Form
from stepcert_numerics.intervals.diagnostics import Status
from stepcert_numerics.intervals.methods import Method, passes_per_step
from stepcert_numerics.intervals.results import Intervals
from stepcert_numerics.intervals.results import IntervalWarning as IntervalWarning
from stepcert_theory.errors import InputError, checked_count, listed

Names = str | Sequence[str] | None


class Options(TypedDict, total=False):
    method: str | None
    width: int | None
    burn_in: int
    columns: Names
    contrasts: Contrasts | None
    joint: bool
    history: bool
    sample_size: int | None
    draws_per_row: int | None
    chain: Names | int
    by: Names
    one_run: bool
    header: bool | None
    decimal: str | None
    sheet: str | None


def infer(iterates: Any, level: float = 0.95, **options: Unpack[Options]) -> Intervals:
    """Intervals for the stationary mean of a run, which need not be the optimum.

    Each is mean ± c·√(variance/n), or wider where the run is too short for that.

    iterates: n numbers, an n × d array, a data frame, a dict of columns, or the path of a table
        ("-" for standard input). Several chains are a list of these, a chain × step × coordinate array,
        an object of xarray or ArviZ, or one table with a column for the chain.

    The options are keywords.

    method: "random-scaling" for the paper's plain interval, "spectral-variance" or "batch-means".
    width: the lag window or the batch size, in steps.
    burn_in: how many first steps of each chain to leave out.
    columns: the names of the columns to use, in place of all that hold numbers and do not count steps.
    contrasts: combinations to report in place of the columns: text such as "a - b", rows of weights,
        or a dict from names to either.
    joint: also find the joint `region`.
    history: keep the interval at earlier steps, for `plot()`.
    sample_size: the rows of the table from which the run drew with replacement. The intervals are then
        for the population that the table is a sample of.
    draws_per_row: with `sample_size`, how many rows of that table were drawn for each row of iterates.
    chain, by: the columns that tell chains, and metrics, apart. For an array, `chain` is an axis.
    one_run: take the rows as one run, whatever their counters and labels say.
    header, decimal, sheet: whether a file's first row holds names; its decimal mark; the sheet to read.
    """
    return _infer([iterates], level, options)


def extrapolate(
    iterates: Any, at_double_step: Any, level: float = 0.95, **options: Unpack[Options]
) -> Intervals:
    """Richardson–Romberg intervals for 2·mean(η) − mean(2η), from equally long runs at steps η and 2η.

    This cancels a bias that is proportional to η, as a smooth problem's is, and the result's `bias` is
    what it took off. Where the update has a kink, as in Q-learning, it can make the bias worse.
    The options are those of `infer`.
    """
    return _infer([iterates, at_double_step], level, options)


def _infer(given: list[Any], level: float, options: Options) -> Intervals:
    for unknown in options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option {unknown!r}; choose from {', '.join(Options.__annotations__)}")
    method, chain, contrasts = options.get("method"), options.get("chain"), options.get("contrasts")
    axis = chain if isinstance(chain, int) else None
    told = roles.Roles(
        _names(options.get("columns")),
        None if isinstance(chain, int) else _names(chain),
        _names(options.get("by")),
        options.get("one_run", False),
    )
    settings = Settings(
        method=None if method is None else Method.named(method),
        level=level,
        width=options.get("width"),
        burn_in=checked_count("the burn-in", options.get("burn_in", 0), 0),
        joint=options.get("joint", False),
        history=options.get("history", False),
        passes_per_step=passes_per_step(options.get("sample_size"), options.get("draws_per_row")),
        find_counters=not told.columns and contrasts is None,
        one_run=options.get("one_run", False),
    )
    at_each_step = [separate_runs(each, axis, told.names_chains, roles.names_steps) for each in given]
    if sum(isinstance(run, str) and run == "-" for runs in at_each_step for _, run in runs) > 1:
        raise InputError("only one of the runs can come from standard input; give files for the others")
    findings = Findings()
    with ExitStack() as stack:
        (names, series), *doubled = (_series(runs, told, options, findings, stack) for runs in at_each_step)
        for names_at_double, at_double in doubled:
            column_order(names_at_double, names, "the runs")
            series = [extrapolated(one, _partner(one, at_double), settings.burn_in) for one in series]
        parts = [scan(each, settings, findings) for each in series]
    if findings.thinned_by and options.get("sample_size") and not options.get("draws_per_row"):
        raise InputError(
            f"by the counter {findings.thinned_by[0]}, a row stands for several steps; "
            "say with --draws-per-row how many rows of the table were drawn for each"
        )
    result = _finished(names, parts, findings, keep_places=_is_bare(at_each_step[0][0][1]))
    for warning in result.warnings:
        warnings.warn(warning, IntervalWarning, stacklevel=3)
    return result


def _series(
    runs: Runs, told: roles.Roles, options: Options, findings: Findings, stack: ExitStack
) -> tuple[list[str], list[Series]]:
    form, burn_in = (
        Form(options.get("header"), options.get("decimal"), options.get("sheet")),
        int(options.get("burn_in", 0)),
    )
    contrasts = options.get("contrasts")
    pieces = stack.enter_context(closing(read_pieces(runs, told, form, findings, burn_in)))
    names, series = gathered(pieces, told, findings, burn_in)
    if len(series) > 1 and (options.get("joint", False) or contrasts is not None):
        raise InputError(
            f"{listed(series[0].names)} and {listed(series[1].names)} were logged at different steps, "
            "so they have no contrast or joint region; choose with --column some that share steps"
        )
    if contrasts is None:
        return names, series
    combined = contrasted(series[0], contrasts, burn_in)
    return combined.names, [combined]


def _partner(series: Series, candidates: list[Series]) -> Series:
    return reordered(next(each for each in candidates if series.names[0] in each.names), series.names)


def _finished(
    names: list[str], parts: list[Intervals], findings: Findings, *, keep_places: bool
) -> Intervals:
    """`keep_places` leaves a blank entry for a counter, for callers who know columns only by position."""
    if findings.disorder:
        parts = [part.withheld(np.ones(len(part.names), bool), Status.OUT_OF_ORDER) for part in parts]
    result = parts[0]
    if len(parts) > 1 or (keep_places and len(result.names) < len(names)):
        if not keep_places:
            reported = {name for part in parts for name in part.names}
            names = [name for name in names if name in reported]
        position = {name: j for j, name in enumerate(names)}
        result = Intervals.joined(names, [(part, [position[name] for name in part.names]) for part in parts])
    return replace(result, notes=list(dict.fromkeys(findings.notes)), doubts=findings.disorder[:1])


def _is_bare(run: Any) -> bool:
    return not isinstance(run, str | PathLike) and column_labels(run) is None


def _names(names: Names) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(map(str, names))
