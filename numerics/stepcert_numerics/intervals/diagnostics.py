"""Tells from the outline of a run, 64 to 128 batch means, whether its interval can be trusted.

A healthy run is stationary and at least HEALTHY relaxation times long. The tests of that share
FALSE_ALARMS among themselves and among the columns, so more columns bring no more alarms.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.sums import Floats

HEALTHY = 100
FALSE_ALARMS = 0.003
FEWEST_STEPS = 32
_GROUPS = 16
_COLUMNS_AT_ONCE = 512  # whose outlines stay in the cache


class Status(StrEnum):
    OK = "ok"
    CONSTANT = "constant"
    COUNTER = "counter"
    FAR_START = "far-start"
    TOO_SHORT = "too-short"
    DRIFTING = "drifting"
    NEGATIVE = "negative"


@dataclass(frozen=True)
class Diagnosis:
    status: Status = Status.OK
    needed_steps: int | None = None  # a lower bound: a short run understates its own memory
    burn_in: int | None = None


def diagnose(bridge: Bridge) -> list[Diagnosis]:
    """One diagnosis for each column."""
    found = [Diagnosis(Status.CONSTANT)] * len(bridge.squares)
    moving = np.flatnonzero(bridge.squares)
    if bridge.n < FEWEST_STEPS or not len(moving):
        return [Diagnosis(Status.TOO_SHORT, HEALTHY) if squares else found[0] for squares in bridge.squares]
    for first in range(0, len(moving), _COLUMNS_AT_ONCE):
        columns = moving[first : first + _COLUMNS_AT_ONCE].tolist()
        with np.errstate(all="ignore"):  # a column that has stopped moving gives 0/0, and no alarm
            diagnoses = _diagnosed(bridge.only(columns), FALSE_ALARMS / 3 / len(moving))
        for column, diagnosis in zip(columns, diagnoses, strict=True):
            found[column] = diagnosis
    return found


def _diagnosed(bridge: Bridge, chance: float) -> list[Diagnosis]:
    """Of columns that move. Each test gives a false alarm with this `chance`."""
    z, z_either_way = -NormalDist().inv_cdf(chance), -NormalDist().inv_cdf(chance / 2)
    batches, rest, rest_share = _outline(bridge)
    late = batches[len(batches) // 2 :]
    drifts_late = _trends(late, HEALTHY / 2, z_either_way) | _ends_far(batches, rest, rest_share)
    starts = _leading_outliers(batches[: -len(late)], late)
    found = np.empty(len(starts), object)
    for start in set(starts.tolist()):
        columns = np.flatnonzero(starts == start)
        settled = batches[start:, columns]
        span = HEALTHY * len(settled) / len(batches)
        drifts = drifts_late[columns] | _trends(settled, span, z_either_way)
        is_short, memory = _memory(settled, bridge.stride, bridge.n, z)
        burn_in = min(_rounded_up(1.5 * start * bridge.stride), bridge.n // 2) if start else None
        found[columns] = Diagnosis(Status.FAR_START if start else Status.OK, None, burn_in)
        for k in np.flatnonzero(drifts | is_short):
            needed = _rounded_up(max(HEALTHY * memory[k], 2 * bridge.n))
            found[columns[k]] = (
                Diagnosis(Status.DRIFTING, needed)
                if drifts[k]
                else Diagnosis(Status.TOO_SHORT, needed, burn_in)
            )
    return list(found)


def _outline(bridge: Bridge) -> tuple[Floats, Floats, float]:
    """The sums over whole batches; and over the steps after them, with their share of a batch."""
    sums = np.diff(bridge.marks, axis=0, prepend=0, append=[bridge.centre * bridge.n])
    share = bridge.n % bridge.stride / bridge.stride
    batches, rest = sums[:-1] - sums[-2], sums[-1] - share * sums[-2]
    # Where a column stands still, rounding errors alone would be tested.
    rounding = 1e-11 * (np.abs(bridge.marks).max(axis=0) + np.sqrt(bridge.squares / bridge.n))
    return batches * (np.abs(batches) > rounding), rest * (np.abs(rest) > rounding), share


def _leading_outliers(batches: Floats, typical: Floats) -> NDArray[np.intp]:
    """How many first batches lie far from the typical half of the run, if they shift the mean markedly."""
    distance, spread = np.abs(batches - typical.mean(axis=0)), typical.std(axis=0)
    far = np.logical_and.accumulate(distance > 4 * spread, axis=0)
    matters = (distance * far).sum(axis=0) > 4 * spread * math.sqrt(2 * len(typical))
    return np.where(matters, far.sum(axis=0), 0)


def _ends_far(batches: Floats, rest: Floats, rest_share: float) -> NDArray[np.bool_]:
    """A run that jumps or blows up near its end shows no steady slope."""
    quarter = len(batches) // 4
    middle, end = batches[quarter:-quarter], batches[: -quarter - 1 : -1].copy()
    # Where whole batches never vary, the run is periodic, and the rest is only part of a period.
    end[0] += np.where(np.ptp(middle, axis=0), rest - rest_share * middle.mean(axis=0), 0)
    return _leading_outliers(end, middle) > 0


def _trends(batches: Floats, relaxation_times: float, z: float) -> NDArray[np.bool_]:
    """Student's test for a slope, on a few long groups of batches."""
    edges = np.linspace(0, len(batches), _GROUPS + 1).round().astype(int)
    groups = np.add.reduceat(batches - batches[-1], edges[:-1]) / np.diff(edges)[:, None]
    groups -= groups.mean(axis=0)
    time = (edges[1:] + edges[:-1]) / 2
    time -= time.mean()
    explained = np.square(time @ groups) / (time @ time)
    freedom = _GROUPS - 2
    # Student's quantile, a little overstated, then widened for what neighbouring groups share.
    t_squared = freedom * math.expm1(z**2 / (freedom - 0.5))
    length = relaxation_times / _GROUPS
    t_squared /= 1 + math.expm1(-length) / length
    trends: NDArray[np.bool_] = explained * freedom > t_squared * (np.square(groups).sum(axis=0) - explained)
    return trends


def _memory(batches: Floats, size: int, n: int, z: float) -> tuple[NDArray[np.bool_], Floats]:
    """Whether neighbouring batches are too alike for a healthy run, and the relaxation time that fits."""
    centred = batches - batches.mean(axis=0)
    alike = np.nan_to_num((centred[1:] * centred[:-1]).sum(axis=0) / np.square(centred).sum(axis=0))
    # The arcsine of a lag-one correlation has a variance near 1/m, whatever the correlation.
    limit = math.asin(_batch_correlation(np.array(n / HEALTHY), size)) + z / math.sqrt(len(batches))
    times = np.geomspace(n / 1000, n, 100)
    unbiased = alike + (1 + 3 * alike) / len(batches)
    return np.arcsin(alike) > limit, np.interp(unbiased, _batch_correlation(times, size), times)


def _batch_correlation(relaxation_time: Floats, size: int) -> Floats:
    """Of neighbouring means of `size` steps, when the correlation at lag k is exp(−k/relaxation_time)."""
    kept, lost = np.exp(-1 / relaxation_time), -np.expm1(-size / relaxation_time)
    correlation: Floats = kept * lost**2 / (-size * np.expm1(-2 / relaxation_time) - 2 * kept * lost)
    return correlation


def _rounded_up(steps: float) -> int:
    """To two digits."""
    unit = int(10 ** max(len(str(int(steps))) - 2, 0))
    return math.ceil(steps / unit) * unit
