"""The three methods, each with a default width and a critical value that keep its level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.critical import fixed_b, pooled_scaling, student
from stepcert_numerics.intervals.estimators import batch_means_variance, spectral_variance
from stepcert_numerics.intervals.pool import Pool, effective_count
from stepcert_numerics.intervals.settling import settled_share
from stepcert_numerics.intervals.sums import Floats, Rows
from stepcert_numerics.intervals.widening import reaches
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
    """mean ± c·√(variance/n) after n steps, or more where `widened`. A negative variance gives NaN bounds."""

    n: int
    mean: Floats
    lower: Floats
    upper: Floats
    variance: Floats
    widened: NDArray[np.bool_]


@dataclass(frozen=True)
class Rule:
    """A method, set up for chains of certain lengths."""

    method: Method
    n: int  # the steps of the longest chain, for which `width` holds
    level: float
    width: int | None
    critical_value: float  # for the run's own noise
    widens: bool
    passes_per_step: float  # over the table whose population is wanted, else 0

    @classmethod
    def of(
        cls,
        method: Method | None,
        lengths: list[int],
        level: float,
        width: int | None = None,
        passes_per_step: float = 0,
    ) -> Self:
        """No `method` is the default: random scaling, widened. By name it is the paper's plain interval."""
        if min(lengths) < 2:
            raise InputError(
                f"an interval needs at least 2 steps, and got {min(lengths)}; give one row for each step"
            )
        n, chains, widens = max(lengths), effective_count(lengths), method is not Method.RANDOM_SCALING
        if method in (None, Method.RANDOM_SCALING):
            c = pooled_scaling(float(level), 1, chains)
            return cls(Method.RANDOM_SCALING, n, level, None, c, widens, passes_per_step)
        is_batched = method is Method.BATCH_MEANS
        width = int(width or max(n // (BATCHES if is_batched else WINDOWS), 1))
        if width > (widest := n // 2 if is_batched else n):
            raise InputError(f"width is {width:,}; for {method} on {n:,} steps give at most {widest:,}")
        c = student(level, chains * (n // width - 1)) if is_batched else fixed_b(level, width / n, chains)
        return cls(method, n, level, width, c, widens, passes_per_step)

    def inflation(self, steps: int) -> float:
        """The table's sampling error has the variance Σ/N, beside the run's own Σ/n."""
        return math.sqrt(1 + steps * self.passes_per_step)

    def band(self, pool: Pool, runs: Sequence[Rows] = ()) -> Band:
        """After the steps of `pool`. Only random scaling does without the `runs` themselves."""
        variance = pool.variance
        if runs:
            variance = pool.average(map(self._long_run_variance, pool.bridges, runs, strict=True))
        inflation, mean, unit = self.inflation(pool.n), pool.mean, pool.unit
        # A far start says nothing of the table's sampling error, and would be multiplied with it.
        sampling = pool.n * self.passes_per_step
        shares = settled_share(pool) if sampling and self.widens and not runs else 1
        with np.errstate(all="ignore"):
            half = self.critical_value / math.sqrt(pool.n) * np.sqrt(variance * (1 + sampling * shares))
            below, above = reaches(pool, half, self.level, inflation) if self.widens else (half, half)
            widened = (below > half) | (above > half)
            return Band(
                pool.n, mean, mean - below / unit, mean + above / unit, variance / unit / unit, widened
            )

    def _long_run_variance(self, bridge: Bridge, rows: Rows) -> Floats:
        """For fewer than n steps, the width shrinks in proportion."""
        assert self.width
        rows = rows[: bridge.n]
        if (bridge.unit != 1).any():
            rows = (rows - bridge.origin) * bridge.unit
        width = max(self.width * bridge.n // self.n, 1)
        if self.method is Method.BATCH_MEANS:
            return batch_means_variance(rows, width)
        return spectral_variance(rows, width, centre=bridge.centre)


def passes_per_step(sample_size: int | None, draws_per_row: int | None) -> float:
    if sample_size is None:
        if draws_per_row is not None:
            raise InputError("the draws per row matter only with a sample size; give --sample-size too")
        return 0
    draws = 1 if draws_per_row is None else checked_count("the number of draws per row", draws_per_row, 1)
    return draws / checked_count("the sample size", sample_size, 2)
