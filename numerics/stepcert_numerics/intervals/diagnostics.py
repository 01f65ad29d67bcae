"""Tells from the outline of a run, 64 to 128 batch means, whether its interval can be trusted.

A healthy run is stationary and at least HEALTHY relaxation times long. The tests of that share
FALSE_ALARMS among themselves and among the columns, so more columns bring no more alarms.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.sums import Floats

HEALTHY = 100
FALSE_ALARMS = 0.003
FEWEST_STEPS = 32
_GROUPS = 16


class Status(StrEnum):
    """From the mildest to the gravest."""

    COUNTER = "counter"
    CONSTANT = "constant"
    OK = "ok"
    FAR_START = "far-start"
    TOO_SHORT = "too-short"
    DRIFTING = "drifting"
    RUNNING_AVERAGE = "running-average"
    NEGATIVE = "negative"
    CHAINS_DISAGREE = "chains-disagree"
    OUT_OF_ORDER = "out-of-order"


@dataclass(frozen=True)
class Diagnosis:
    status: Status = Status.OK
    needed_steps: int | None = None  # a lower bound: a short run understates its own memory
    burn_in: int | None = None


_diagnosis = lru_cache(maxsize=1024)(Diagnosis)  # a wide table has thousands, of a few kinds


def diagnose(pool: Pool, burn_in: int = 0) -> list[Diagnosis]:
    """One diagnosis for each column: the gravest among its chains. `burn_in` steps came before them."""
    chance = FALSE_ALARMS / 3 / max(int(np.count_nonzero(pool.variance)), 1) / len(pool.bridges)
    of_chains = [_of_chain(bridge, chance, burn_in) for bridge in pool.bridges]
    return of_chains[0] if len(of_chains) == 1 else list(map(_gravest, zip(*of_chains, strict=True)))


def _gravest(diagnoses: tuple[Diagnosis, ...]) -> Diagnosis:
    statuses = {diagnosis.status for diagnosis in diagnoses}
    return Diagnosis(
        max(statuses, key=list(Status).index),
        max(diagnosis.needed_steps or 0 for diagnosis in diagnoses) or None,
        max(diagnosis.burn_in or 0 for diagnosis in diagnoses) or None,
    )


def _of_chain(bridge: Bridge, chance: float, burn_in: int) -> list[Diagnosis]:
    found = np.full(len(bridge.squares), Diagnosis(Status.CONSTANT))
    if bridge.n < FEWEST_STEPS:
        found[bridge.squares > 0] = Diagnosis(Status.TOO_SHORT, HEALTHY)
        return list(found)
    for columns, part in Pool((bridge,)).in_parts(bridge.squares > 0):
        with np.errstate(all="ignore"):  # a column that has stopped moving gives 0/0, and no alarm
            found[columns] = _diagnosed(part.bridges[0], chance, burn_in)
    return list(found)


def _diagnosed(bridge: Bridge, chance: float, steps_before: int) -> NDArray[np.object_]:
    """Of columns that move. Each test gives a false alarm with this `chance`."""
    z, z_either_way = -NormalDist().inv_cdf(chance), -NormalDist().inv_cdf(chance / 2)
    batches, rest, rest_share = _outline(bridge)
    late = batches[len(batches) // 2 :]
    drifts_late = _trends(late, HEALTHY / 2, z_either_way) | _ends_far(batches, rest, rest_share)
    starts = _leading_outliers(batches[: -len(late)], late)
    found = np.empty(len(starts), object)
    for start in set(starts.tolist()):
        columns = np.flatnonzero(starts == start)
        settled = batches[start:, columns] if len(columns) < len(starts) else batches[start:]
        span = HEALTHY * len(settled) / len(batches)
        drifts = drifts_late[columns] | _trends(settled, span, z_either_way)
        is_short, memory = _memory(settled, bridge.stride, bridge.n, z)
        burn_in = min(int(_rounded_up(1.5 * start * bridge.stride)), bridge.n // 2) if start else None
        found[columns] = Diagnosis(Status.FAR_START if start else Status.OK, None, burn_in)
        needed = _rounded_up(np.maximum(HEALTHY * memory, 2 * bridge.n))
        found[columns[is_short]] = [
            _diagnosis(Status.TOO_SHORT, n, burn_in) for n in needed[is_short].tolist()
        ]
        found[columns[drifts]] = [_diagnosis(Status.DRIFTING, n) for n in needed[drifts].tolist()]
    found[_averages(batches, steps_before / bridge.stride, z)] = Diagnosis(Status.RUNNING_AVERAGE)
    return found


def _outline(bridge: Bridge) -> tuple[Floats, Floats, float]:
    """The sums over whole batches; and over the steps after them, with their share of a batch."""
    batches, share = bridge.batch_sums(), bridge.n % bridge.stride / bridge.stride
    rest = bridge.centre * bridge.stride * len(batches) - bridge.marks[-1] - share * batches[-1]
    batches -= batches[-1].copy()
    # Where a column stands still, rounding errors alone would be tested.
    rounding = 1e-11 * (np.abs(bridge.marks).max(axis=0) + np.sqrt(bridge.squares / bridge.n))
    batches[np.abs(batches) <= rounding] = 0
    return batches, rest * (np.abs(rest) > rounding), share


def _leading_outliers(batches: Floats, typical: Floats) -> NDArray[np.intp]:
    """How many first batches lie far from the typical half of the run, if they shift the mean markedly."""
    centre = typical.mean(axis=0)
    spread = np.sqrt(_dots(typical - centre) / len(typical))
    if not (np.abs(batches[0] - centre) > 4 * spread).any():
        return np.zeros(len(spread), np.intp)
    distance = np.abs(batches - centre)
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
    members = np.eye(_GROUPS).repeat(np.diff(edges), axis=1)
    groups = members @ batches / np.diff(edges)[:, None]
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


def _averages(batches: Floats, batches_before: float, z: float) -> NDArray[np.intp]:
    """The columns that look like running averages: they wander, by moves that shrink as 1/t."""
    wandering = np.flatnonzero(_alike(batches[len(batches) // 2 :]) > 0.45)
    if not len(wandering):
        return wandering
    first = len(batches) // 24
    jolts = np.diff(batches[first:, wandering], 3, axis=0)  # in which a smooth approach leaves no trace
    time = batches_before + first + 2 + np.arange(len(jolts))
    time = time / np.exp(np.log(time).mean())
    # Log-likelihoods of Laplace's law, which a few spikes do not sway, for sizes that fall as 1, 1/t, 1/t².
    steady, averaged, faster = -len(jolts) * np.log(time ** np.array([[0], [1], [2]]) @ np.abs(jolts))
    is_rough = _alike(jolts * time[:, None]) < 0.3
    return np.asarray(wandering[(averaged - steady > z * z) & (averaged > faster) & is_rough])


def _alike(batches: Floats) -> Floats:
    """The correlation of neighbours."""
    centred = batches - batches.mean(axis=0)
    return np.asarray(np.nan_to_num(np.einsum("tj,tj->j", centred[1:], centred[:-1]) / _dots(centred)))


def _dots(columns: Floats) -> Floats:
    return np.asarray(np.einsum("tj,tj->j", columns, columns))


def _memory(batches: Floats, size: int, n: int, z: float) -> tuple[NDArray[np.bool_], Floats]:
    """Whether neighbouring batches are too alike for a healthy run, and the relaxation time that fits."""
    alike = _alike(batches)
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


def _rounded_up(steps: Floats | float) -> NDArray[np.int_]:
    """To two digits."""
    unit = 10 ** np.maximum(np.floor(np.log10(steps)) - 1, 0)
    return np.asarray(np.ceil(steps / unit) * unit, int)
