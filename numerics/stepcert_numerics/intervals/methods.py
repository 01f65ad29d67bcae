"""The three methods, each with a default width and a critical value that keep its level."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.critical import critical_value, fixed_b, student
from stepcert_numerics.intervals.estimators import batch_means_variance, spectral_variance
from stepcert_numerics.intervals.sums import Floats, Rows
from stepcert_theory.errors import InputError, checked_count

BATCHES = 8
WINDOWS = 5  # the default lag window is n/WINDOWS wide


class Method(StrEnum):
    RANDOM_SCALING = "random-scaling"
    SPECTRAL_VARIANCE = "spectral-variance"
    BATCH_MEANS = "batch-means"

    @classmethod
    def named(cls, name: str) -> Self:
        try:
            return cls(str(name).lower().replace("_", "-").replace(" ", "-"))
        except ValueError:
            raise InputError(f"there is no method {name!r}; choose from {', '.join(cls)}") from None

    def check_width(self, width: int | None) -> None:
        if width is None:
            return
        checked_count("width", width, 1)
        if self is Method.RANDOM_SCALING:
            raise InputError(
                "random scaling has no width; leave it out, or choose spectral-variance or batch-means"
            )


@dataclass(frozen=True)
class Band:
    """mean ± c·√(variance/n) after n steps. A negative variance gives NaN bounds."""

    n: int
    mean: Floats
    lower: Floats
    upper: Floats
    variance: Floats


@dataclass(frozen=True)
class Rule:
    """A method, set up for a run of n steps."""

    method: Method
    n: int
    level: float
    width: int | None
    critical_value: float

    @classmethod
    def of(cls, method: Method, n: int, level: float, width: int | None = None) -> Self:
        if n < 2:
            raise InputError(f"an interval needs at least 2 steps, and got {n}; give one row for each step")
        if method is Method.RANDOM_SCALING:
            return cls(method, n, level, None, critical_value(level))
        is_batched = method is Method.BATCH_MEANS
        width = int(width or max(n // (BATCHES if is_batched else WINDOWS), 1))
        if width > (widest := n // 2 if is_batched else n):
            raise InputError(f"width is {width:,}; for {method} on {n:,} steps give at most {widest:,}")
        c = student(level, n // width - 1) if is_batched else fixed_b(level, width / n)
        return cls(method, n, level, width, c)

    def band(self, bridge: Bridge, rows: Rows | None = None) -> Band:
        """After the steps of `bridge`. Before step n, the width shrinks in proportion."""
        if self.width is None or rows is None:
            variance = bridge.squares / bridge.n**2
        else:
            rows = rows[: bridge.n]
            if (bridge.unit != 1).any():
                rows = (rows - bridge.origin) * bridge.unit
            width = max(self.width * bridge.n // self.n, 1)
            if self.method is Method.BATCH_MEANS:
                variance = batch_means_variance(rows, width)
            else:
                variance = spectral_variance(rows, width, centre=bridge.centre)
        with np.errstate(all="ignore"):
            mean, half = (
                bridge.mean,
                self.critical_value / math.sqrt(bridge.n) * np.sqrt(variance) / bridge.unit,
            )
            return Band(bridge.n, mean, mean - half, mean + half, variance / bridge.unit / bridge.unit)
