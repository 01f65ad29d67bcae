"""Linear combinations of a run's columns (contrasts), and of two runs (extrapolation)."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from stepcert.inference.series import Series, column_order
from stepcert.reading.columns import find_column
from stepcert_numerics.intervals.checking import check_weights, refuse_non_finite
from stepcert_numerics.intervals.sums import Floats, Rows
from stepcert_theory.errors import InputError

Contrasts = str | Sequence[str] | Mapping[str, str | ArrayLike] | ArrayLike
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def contrasted(series: Series, contrasts: Contrasts, burn_in: int) -> Series:
    named = _named(contrasts, len(series.names))
    weights = np.concatenate([_weights(contrast, series.names) for contrast in named.values()])
    if len(weights) != len(named):
        raise InputError("each named contrast must be one row of weights")

    def blocks() -> Iterator[tuple[str, Rows]]:
        origin = None
        for chain, rows in _finite(series, burn_in):
            origin = rows[0].astype(float) if origin is None else origin
            # About an origin, so that an offset which the columns share cancels exactly.
            yield chain, (rows - origin) @ weights.T + weights @ origin

    return Series(list(named), blocks())


def extrapolated(run: Series, at_double_step: Series, burn_in: int) -> Series:
    """2θₜ(η) − θₜ(2η). Taken step by step, its interval holds whether or not the runs share their noise."""
    bias_sums = np.zeros(len(run.names))

    def blocks() -> Iterator[tuple[str, Rows]]:
        for chain, one, other in _paired(_finite(run, burn_in), _finite(at_double_step, burn_in), burn_in):
            excess = np.subtract(other, one, dtype=float)
            bias_sums[:] += excess.sum(axis=0)
            yield chain, one - excess

    return Series(run.names, blocks(), bias_sums)


def reordered(series: Series, names: list[str]) -> Series:
    order = column_order(series.names, names, "the runs")
    if series.names == names:
        return series
    return Series(names, ((chain, rows.take(order, axis=1)) for chain, rows in series.blocks))


def _paired(
    ones: Iterator[tuple[str, Rows]], others: Iterator[tuple[str, Rows]], burn_in: int
) -> Iterator[tuple[str, Rows, Rows]]:
    """The same steps of both. Chains pair up in the order in which they appear."""
    waiting: tuple[dict[str, deque[Rows]], ...] = ({}, {})
    streams, seen, paired = {0: ones, 1: others}, [0, 0], 0
    while streams:
        side = min(streams, key=seen.__getitem__)
        if (block := next(streams[side], None)) is None:
            del streams[side]
            continue
        waiting[side].setdefault(block[0], deque()).append(block[1])
        seen[side] += len(block[1])
        for (chain, one), other in zip(waiting[0].items(), waiting[1].values(), strict=False):
            while one and other:
                k = min(len(one[0]), len(other[0]))
                yield chain, _first_rows(one, k), _first_rows(other, k)
                paired += k
    if len(waiting[0]) != len(waiting[1]):
        raise InputError(
            f"there are {len(waiting[0])} chains at η and {len(waiting[1])} at 2η; give as many of each"
        )
    if max(seen) > paired:
        shorter = f"the run at {'η' if seen[0] == paired else '2η'} ends after {burn_in + paired:,} steps"
        fault = (
            f"{shorter}, before the other" if len(waiting[0]) == 1 else "two paired chains differ in length"
        )
        raise InputError(f"{fault}; cut both to one length")


def _first_rows(blocks: deque[Rows], count: int) -> Rows:
    block = blocks.popleft()
    if count < len(block):
        blocks.appendleft(block[count:])
    return block[:count]


def _finite(series: Series, burn_in: int) -> Iterator[tuple[str, Rows]]:
    seen: dict[str, int] = {}
    for chain, rows in series.blocks:
        refuse_non_finite(rows, seen.setdefault(chain, burn_in), series.names)
        seen[chain] += len(rows)
        yield chain, rows


def _named(contrasts: Contrasts, columns: int) -> Mapping[str, object]:
    if isinstance(contrasts, Mapping) and contrasts:
        return {str(name): contrast for name, contrast in contrasts.items()}
    if getattr(contrasts, "ndim", 0) == 1:
        return {"contrast 1": contrasts}
    if hasattr(contrasts, "iterrows"):
        return {f"contrast {k}": row for k, (_, row) in enumerate(contrasts.iterrows(), 1)}
    texts = [contrasts] if isinstance(contrasts, str) else contrasts
    if isinstance(texts, list | tuple) and texts and all(isinstance(text, str) for text in texts):
        return {str(text): text for text in texts}
    return {f"contrast {k}": row for k, row in enumerate(check_weights(contrasts, columns), 1)}


def _weights(contrast: object, names: list[str]) -> Floats:
    """From numbers, or from text such as "0.5*a + 0.5*b - c"."""
    if hasattr(contrast, "items") and any(isinstance(name, str) for name, _ in contrast.items()):
        # Weights with the names of their columns, as in a Series, go by name and not by position.
        by_place = {find_column(names, str(name)): weight for name, weight in contrast.items()}
        return check_weights([by_place.get(j, 0) for j in range(len(names))], len(names))
    if not isinstance(contrast, str):
        return check_weights(contrast, len(names))
    # A name may hold spaces and signs, so those that occur are matched whole, the longest first.
    present = sorted(
        (name for name in names if name.casefold() in contrast.casefold()), key=len, reverse=True
    )
    any_name = "|".join([*map(re.escape, present), r"\w+"])
    term = re.compile(
        rf"\s*(?:^|(?=[-+−]))([-+−]?)\s*(?:({_NUMBER})\s*\*\s*)?({any_name})(?:\s*/\s*({_NUMBER}))?\s*(?=[-+−]|$)",
        re.IGNORECASE,
    )
    weights, at = np.zeros(len(names)), 0
    while at < len(contrast) or not at:
        found = term.match(contrast, at)
        if not found or not float(found[4] or 1):
            raise InputError(
                f"cannot read the contrast {contrast!r} from character {at + 1}; "
                "write a sum of columns with weights, such as 'a - b' or '0.5*a + b/2 - c'"
            )
        sign = 1 if found[1] in ("", "+") else -1
        weights[find_column(names, found[3])] += sign * float(found[2] or 1) / float(found[4] or 1)
        at = found.end()
    return check_weights(weights, len(names))
