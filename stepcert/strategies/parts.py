"""What the strategies are built from. Numbers lie on grids, so that failing examples are easy to read."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from stepcert_numerics.models.base import Array
from stepcert_theory.errors import InputError, checked_count

Built = TypeVar("Built")

# Hypothesis gives up on an example that takes a few thousand draws.
MAX_SIZE = 8
_GRID = 16


def counts(noun: str, least: int, most: int, floor: int = 1) -> st.SearchStrategy[int]:
    least = checked_count(f"min_{noun}", least, floor, MAX_SIZE)
    return st.integers(least, checked_count(f"max_{noun}", most, least, MAX_SIZE))


def numbers(least: float, most: float) -> st.SearchStrategy[float]:
    """Both ends are reached, and examples shrink to `least`."""
    return st.sampled_from(np.linspace(least, most, _GRID + 1).tolist())


def check_range(
    noun: str, least: float, most: float, *, zero_allowed: bool = False, below: float = math.inf
) -> None:
    are_numbers = isinstance(least, Real) and isinstance(most, Real)
    if not (are_numbers and 0 <= least <= most < below and (zero_allowed or least > 0)):
        floor = "0 ≤" if zero_allowed else "0 <"
        raise InputError(
            f"min_{noun} is {least!r} and max_{noun} is {most!r}; "
            f"give numbers with {floor} min_{noun} ≤ max_{noun} < {below:g}"
        )


def whole_arrays(least: int, most: int, *shape: int) -> st.SearchStrategy[Array]:
    size = math.prod(shape)
    entries = st.lists(st.integers(least, most), min_size=size, max_size=size)
    return entries.map(lambda values: np.array(values, dtype=float).reshape(shape))


def arrays(*shape: int) -> st.SearchStrategy[Array]:
    """Entries in [−1, 1], which shrink to 0."""
    return whole_arrays(-_GRID, _GRID, *shape).map(lambda values: values / _GRID)


def rotations(d: int) -> st.SearchStrategy[Array]:
    return arrays(d, d).map(lambda matrix: np.linalg.qr(matrix).Q.astype(float))


def laws(count: int) -> st.SearchStrategy[Array]:
    """Probabilities within a factor of 3 of each other: no outcome is too rare for a simulation to see."""
    return whole_arrays(1, 3, count).map(lambda weights: weights / weights.sum())


def centred(samples: Array, weights: Array) -> Array:
    return samples - np.tensordot(weights, samples, 1)


@st.composite
def additive_noises(draw: st.DrawFn, weights: Array, d: int) -> Array:
    """One vector a sample, with mean zero. They are never all zero, so the stationary law is no point."""
    vectors = draw(arrays(len(weights), d))
    vectors[0, 0] = vectors[1, 0] + draw(numbers(1, 2))
    return centred(vectors, weights)


def flags(wanted: bool | None) -> st.SearchStrategy[bool]:
    return st.booleans() if wanted is None else st.just(bool(wanted))


def built[Built](make: Callable[..., Built], **arguments: Any) -> st.SearchStrategy[Built]:
    """Let Hypothesis make the call, so that it prints a failing example as code with every digit."""
    return st.builds(make, **{name: st.just(np.asarray(value).tolist()) for name, value in arguments.items()})
