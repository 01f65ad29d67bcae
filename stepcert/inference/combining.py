"""Linear combinations of a run's columns (contrasts), and of two runs (extrapolation)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from stepcert.reading.columns import TableStream, find_column
from stepcert_numerics.intervals.checking import check_weights, refuse_non_finite
from stepcert_numerics.intervals.sums import Floats, Rows
from stepcert_theory.errors import InputError, listed

Contrasts = str | Sequence[str] | Mapping[str, str | ArrayLike] | ArrayLike
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def contrasted(table: TableStream, contrasts: Contrasts) -> TableStream:
    named = _named(contrasts, len(table.names))
    weights = np.concatenate([_weights(contrast, table.names) for contrast in named.values()])
    if len(weights) != len(named):
        raise InputError("each named contrast must be one row of weights")

    def blocks() -> Iterator[Rows]:
        origin = None
        for rows in _finite(table):
            origin = rows[0].astype(float) if origin is None else origin
            # About an origin, so that an offset which the columns share cancels exactly.
            yield (rows - origin) @ weights.T + weights @ origin

    return replace(table, names=list(named), blocks=blocks())


def extrapolated(run: TableStream, at_double_step: TableStream) -> TableStream:
    """2θₜ(η) − θₜ(2η). Taken step by step, its interval holds whether or not the runs share their noise."""
    if sorted(run.names) != sorted(at_double_step.names):
        raise InputError(
            f"the runs have different columns ({listed(run.names)} and {listed(at_double_step.names)}); "
            "give both the same ones"
        )
    order = list(range(len(run.names)))
    if run.names != at_double_step.names:
        order = [find_column(at_double_step.names, name) for name in run.names]

    def blocks() -> Iterator[Rows]:
        ones, others = _finite(run), _finite(at_double_step)
        one, other, n = next(ones, None), next(others, None), 0
        while one is not None and other is not None:
            k = min(len(one), len(other))
            yield np.ascontiguousarray(2.0 * one[:k].astype(float) - other[:k, order])
            one = one[k:] if k < len(one) else next(ones, None)
            other = other[k:] if k < len(other) else next(others, None)
            n += k
        if one is not None or other is not None:
            shorter = "η" if one is None else "2η"
            raise InputError(
                f"the run at {shorter} ends after {n:,} steps, before the other; cut both to one length"
            )
        run.notes.extend(note for note in at_double_step.notes if note not in run.notes)

    return replace(run, blocks=blocks())


def _finite(table: TableStream) -> Iterator[Rows]:
    seen = 0
    for rows in table.blocks:
        refuse_non_finite(rows, seen, table.names)
        seen += len(rows)
        yield rows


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
