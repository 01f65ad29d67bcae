"""The work of one block of replications. Each job returns a few totals, never paths."""

import math
import threading
from enum import IntEnum

import numpy as np

from stepcert_numerics.experiments.estimating import intervals
from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.intervals.methods import Method
from stepcert_numerics.models import OwnStep
from stepcert_numerics.models.base import Array
from stepcert_numerics.simulation import LANES, paths, simulate
from stepcert_numerics.simulation.block import Block, aligned

METHODS = (Method.SPECTRAL_VARIANCE, Method.BATCH_MEANS, Method.RANDOM_SCALING)

FARTHEST = 1e140  # squares stay finite
_PATH_VALUES = 5 * 2**20  # a worker's paths stay within 40 MB, unless those of one step size need more
_LONG_RUNS = 32  # that estimate a stationary mean, for each 1,000 replications
_SHORTEST_THIRD = 25_000
_SPARE_WORK = 2_000_000  # steps × coordinates: a large model cannot afford the above for a short study
_STUDY, _STATIONARY, _PROBE = range(3)  # independent streams of noise
_workspace = threading.local()


class Total(IntEnum):
    DIVERGED = 0
    INTERVALS = 1
    LENGTH = 2
    SQUARED_LENGTH = 3
    # Intervals that hold the optimum; the stationary mean; and that mean less and plus its standard error.
    OPTIMUM = 4
    MEAN = 5
    MEAN_LOW = 6
    MEAN_HIGH = 7


def block_width(setting: Setting) -> int:
    """A step in Python costs the same for few replications as for many, so it gets as many as fit."""
    if not isinstance(setting.model, OwnStep):
        return LANES
    room = 2 * _PATH_VALUES // max(setting.ns[-1], setting.model.dimension)
    return LANES * max(1, min(room // LANES, math.ceil(setting.replications / LANES), 64))


def path_bytes(setting: Setting) -> int:
    """What a worker holds at the least: one coordinate of a block, at every step."""
    return 8 * setting.ns[-1] * block_width(setting)


def long_runs(setting: Setting) -> int:
    """The error of the stationary mean shrinks with that of the cells, up to 100,000 replications."""
    return _LONG_RUNS * min(math.ceil(setting.replications / 1000), 100)


def long_run_width(setting: Setting) -> int:
    return long_runs(setting) if isinstance(setting.model, OwnStep) else LANES


def long_run_third(setting: Setting) -> int:
    return max(setting.ns[-1], min(_SHORTEST_THIRD, _SPARE_WORK // setting.model.dimension))


def first_steps(setting: Setting, seed: int, steps: int = 8) -> Array:
    """A few iterates of a few runs, for each step size."""
    model, start, times = setting.model, setting.start, range(1, steps + 1)
    runs = [simulate(model, eta, times, LANES, start=start, seed=(seed, _PROBE)) for eta in setting.etas]
    return np.array([run.iterates for run in runs])


def reach(setting: Setting, seed: int) -> Array:
    """For each step size, the distance from the start beyond which a run has diverged.

    A stable run moves at most at its first pace. This allows a thousand times that, in any units.
    A run that has not yet moved shows no pace, and may go as far as squares stay finite.
    """
    start, optimum = setting.first_iterate, setting.optimum
    with np.errstate(all="ignore"):
        pace = np.abs(first_steps(setting, seed) - start).reshape(len(setting.etas), -1).max(axis=1)
        distance = np.abs(start).max() + (0 if optimum is None else np.abs(optimum).max())
        limits = 1000 * (long_run_third(setting) * pace + distance)
    return np.asarray(np.fmin(np.where(pace > 0, limits, np.inf), FARTHEST))


def settled_reach(setting: Setting, eta: float, seed: int) -> float:
    """`reach` for runs that gather pace, as they do from an unstable rest point; 0 if they never settle.

    They go four times as far in time as the long runs, and must stay alike from the second quarter on.
    """
    times = np.arange(1, 65) * -(-3 * long_run_third(setting) // 16)
    with np.errstate(all="ignore"):
        runs = simulate(setting.model, eta, times, LANES, start=setting.start, seed=(seed, _PROBE))
        distances = np.abs(runs.iterates - setting.first_iterate).max(axis=2)
        _, early, _, late = np.median(distances.reshape(LANES, 4, -1).max(axis=2), axis=0)
    return float(min(1000 * early, FARTHEST)) if late <= 1.5 * early else 0.0


def long_run_means(setting: Setting, seed: int, block: int) -> Array:
    """The means of the three thirds of long runs: step size × third × run. They begin at the start."""
    width, third = long_run_width(setting), long_run_third(setting)
    starts, stream = setting.first_iterate[:, None], (seed, setting.table or 0, _STATIONARY)
    runs = Block(setting.model, setting.etas, starts, width, stream, block)
    piece = runs.chunk * max(1, 2**15 // (width * runs.chunk))
    path, means = aligned(len(setting.etas), 1, piece, width), np.zeros((len(setting.etas), 3, width))
    with np.errstate(all="ignore"):
        for part in range(3):
            for done in range(0, third, piece):
                steps = min(piece, third - done)
                runs.advance(steps, path, setting.coordinate)
                means[:, part] += np.einsum("etr->er", path[:, 0, :steps]) / third
    return means


def totals(setting: Setting, seed: int, targets: Array, limits: Array, block: int) -> Array:
    """Step size × n × method × `Total`. A row of `targets` has the four values that intervals may hold."""
    width, steps, etas = block_width(setting), setting.ns[-1], setting.etas
    count = min(width, setting.replications - block * width)
    # A block's noise is the same whichever step sizes run together.
    together = min(len(etas), max(1, _PATH_VALUES // (steps * width)))
    found = np.zeros((len(etas), len(setting.ns), len(METHODS), len(Total)))
    for low in range(0, len(etas), together):
        group = paths(
            setting.model,
            etas[low : low + together],
            steps,
            block,
            seed=(seed, setting.table or 0, _STUDY),
            coordinate=setting.coordinate,
            start=setting.start,
            width=width,
            out=_buffer(together * steps * width),
        )
        for i, path in enumerate(group, low):
            with np.errstate(all="ignore"):
                centres, halves = (part[..., :count] for part in intervals(setting, path))
                moved = np.abs(
                    np.vstack([centres, path[-1, :count]]) - setting.first_iterate[setting.coordinate]
                )
                settled = (moved <= limits[i]).all(axis=0) & ~(halves > limits[i]).any(axis=(0, 1))
                found[i] = _counted(centres[:, None, settled], halves[..., settled], targets[i])
            found[i, ..., Total.DIVERGED] = count - settled.sum()
    return found


def _counted(centres: Array, halves: Array, targets: Array) -> Array:
    exists = np.isfinite(halves)
    lengths = np.where(exists, 2 * halves, 0)
    # The allowance for rounding matters only to a run that sits still, with an interval of length 0.
    holds = [np.abs(centres - target) <= halves + 4 * np.spacing(abs(target)) for target in targets]
    parts = [np.zeros(halves.shape), exists, lengths, lengths**2, *holds]
    return np.stack([part.sum(axis=-1) for part in parts], axis=-1)


def _buffer(size: int) -> Array:
    """Kept for each thread, since fresh pages would cost a tenth of a block's time."""
    if len(getattr(_workspace, "buffer", ())) < size:
        _workspace.buffer = aligned(size)
    buffer: Array = _workspace.buffer
    return buffer
