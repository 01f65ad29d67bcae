"""Takes apart what holds several chains: a list of runs, a 3-D array, or an object of xarray or ArviZ."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np

from stepcert.reading.arrays import NamedArray, column_labels
from stepcert_numerics.intervals.checking import as_numbers, default_names, entry_names
from stepcert_theory.errors import InputError, checked_count, listed

MOST_CHAINS = 10_000
Runs = list[tuple[str, Any]]  # each with a label
Test = Callable[[str], object]


def separate_runs(given: Any, axis: int | None, is_chain: Test, is_step: Test) -> Runs:
    """`axis` is that of the chains in a bare array. `is_chain` and `is_step` judge a dimension's name."""
    given = getattr(given, "posterior", given) if column_labels(given) is None or _is_xarray(given) else given
    if _is_xarray(given):
        return _of_xarray(given, is_chain, is_step)
    if isinstance(given, str | PathLike) or column_labels(given) is not None:
        if axis is not None:
            raise InputError(f"chain is {axis}, an axis of an array; for a table give the name of a column")
        return [("1", given)]
    if isinstance(given, list | tuple) and given and _is_run(given[0]):
        if axis is None and np.ndim(given[0]) == 2 and column_labels(given[0]) is None:
            check_chain_axis((len(given), *np.shape(given[0])))
        return _numbered(given)
    if axis is None and getattr(given, "ndim", 0) < 3:
        return [("1", given)]
    if axis == 0 and isinstance(given, list | tuple):
        return _numbered(given)
    array = as_numbers(given, "the values")
    if axis is None:
        check_chain_axis(array.shape)
    array = np.moveaxis(array, checked_count("the axis of the chains", axis or 0, 0, array.ndim - 1), 0)
    if array.ndim > 3:
        names = entry_names("x", array.shape[2:])
        return _numbered([NamedArray(names, chain.reshape(len(chain), -1)) for chain in array])
    return _numbered(array)


def check_chain_axis(shape: tuple[int, ...]) -> None:
    if shape[0] > shape[1] or not shape[0]:
        raise InputError(
            f"the values have shape {shape}, which would be {shape[0]:,} chains of {shape[1]:,} steps. "
            "If the first axis counts steps, give array.reshape(len(array), -1); "
            "else name the axis of the chains, in Python, with chain=0 or chain=1"
        )


def check_chain_count(count: int) -> None:
    if count > MOST_CHAINS:
        raise InputError(f"there are over {MOST_CHAINS:,} chains, which is the limit; give fewer")


def _is_run(first: Any) -> bool:
    """Whether the first entry of a list is a whole run, and not a step."""
    if isinstance(first, str):
        return bool(first.strip("+-./eE0123456789 ")) or first == "-"  # else a number as text
    if isinstance(first, list | tuple):
        return bool(first) and np.ndim(first[0]) == 1
    return isinstance(first, PathLike) or getattr(first, "ndim", 0) == 2 or column_labels(first) is not None


def _numbered(runs: Any) -> Runs:
    check_chain_count(len(runs))
    return [(str(k), run) for k, run in enumerate(runs, 1)]


def _is_xarray(given: Any) -> bool:
    return hasattr(type(given), "coords") or type(given).__name__ == "InferenceData"


def _of_xarray(given: Any, is_chain: Test, is_step: Test) -> Runs:
    if "sample" in given.dims and {"chain", "draw"} <= set(given.coords):  # as arviz.extract stacks them
        given = given.unstack("sample")
    is_lone = not hasattr(given, "data_vars")
    variables = {given.name or "x": given} if is_lone else dict(given.data_vars)
    dimensions = list(dict.fromkeys(name for variable in variables.values() for name in variable.dims))
    chain = next((name for name in dimensions if is_chain(str(name))), None)
    step = next((name for name in dimensions if is_step(str(name))), None)
    if is_lone and chain is None and len(dimensions) > 2 and step != dimensions[0]:
        chain = dimensions[0]
        check_chain_axis((given.sizes[chain], given.sizes[step or dimensions[1]]))
    step = step or next((name for name in dimensions if name != chain), None)
    leading = [step] if chain is None else [chain, step]
    lacking = [str(name) for name, variable in variables.items() if not set(leading) <= set(variable.dims)]
    if lacking or not variables:
        raise InputError(
            f"{listed(lacking) or 'the data'} lacks a dimension for the steps or the chains; "
            "give variables with the dimensions chain and draw"
        )
    names: list[str] = []
    parts = []
    for name, variable in variables.items():
        if step in variable.indexes and not variable.indexes[step].is_monotonic_increasing:
            variable = variable.sortby(step)
        variable = variable.transpose(*leading, ...)
        own = variable.dims[len(leading) :]
        if is_lone and chain is None and len(own) == 1:
            labels = variable[own[0]].values.tolist()
            names += labels if all(isinstance(x, str) for x in labels) else default_names(len(labels))
        else:
            names += entry_names(str(name), [variable[dimension].values.tolist() for dimension in own])
        values = as_numbers(variable.values, f"the values of {name}")
        parts.append(values.reshape(*(variable.shape[:2] if chain else (1, len(values))), -1))
    whole = np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0]
    check_chain_count(len(whole))
    labels = ["1"] if chain is None else list(map(str, variable[chain].values.tolist()))
    labels = labels if len(set(labels)) == len(labels) else [label for label, _ in _numbered(labels)]
    return [(label, NamedArray(names, run)) for label, run in zip(labels, whole, strict=True)]
