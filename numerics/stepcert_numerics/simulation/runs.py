"""Replications of a model: snapshots at chosen times, or the whole path of one coordinate."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stepcert_numerics.arrays import checked_array
from stepcert_numerics.models.base import Array, Model
from stepcert_numerics.simulation import kernels
from stepcert_numerics.simulation.block import Block, aligned
from stepcert_numerics.simulation.executors import map_blocks
from stepcert_numerics.simulation.lanes import LANES
from stepcert_numerics.simulation.noise import Seed, checked_seed
from stepcert_theory.errors import InputError, checked_count

# Short runs get wider blocks, until a block holds about this many numbers, to spread its fixed cost.
_BLOCK_WORK = 2**20
_MAX_WIDTH = 1024


@dataclass(frozen=True)
class Runs:
    """`iterates[r, k]` is θₜ of replication r at t = `times[k]`, and `sums[r, k]` is θ₁ + … + θₜ."""

    times: NDArray[np.int64]
    iterates: Array
    sums: Array

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Which replications left the range of floating point."""
        return np.asarray(~np.isfinite(self.sums[:, -1]).all(axis=1))


def checked_eta(eta: float) -> float:
    if (value := float(checked_array("eta", eta))) <= 0:
        raise InputError(f"the step size eta must be above 0, not {eta}")
    return value


def simulate(
    model: Model,
    eta: float,
    times: ArrayLike,
    replications: int,
    *,
    start: ArrayLike | None = None,
    seed: Seed = 0,
    executor: Executor | None = None,
) -> Runs:
    """Independent runs from `start`: 0 by default, one point, or a row for each replication."""
    return _joined(simulate_blocks(model, eta, times, replications, [start], seed, executor), replications)[0]


def simulate_pair(
    model: Model,
    eta: float,
    times: ArrayLike,
    replications: int,
    *,
    start: ArrayLike | None,
    other_start: ArrayLike | None,
    seed: Seed = 0,
    executor: Executor | None = None,
) -> tuple[Runs, Runs]:
    """Coupled runs: in each replication, both get the same noise."""
    blocks = simulate_blocks(model, eta, times, replications, [start, other_start], seed, executor)
    one, other = _joined(blocks, replications)
    return one, other


def simulate_blocks(
    model: Model,
    eta: float,
    times: ArrayLike,
    replications: int,
    starts: Sequence[ArrayLike | None] = (None,),
    seed: Seed = 0,
    executor: Executor | None = None,
) -> Iterator[list[Runs]]:
    """The same runs a block at a time, one `Runs` for each start, for callers that keep only totals."""
    replications = checked_count("replications", replications)
    moments = np.atleast_1d(times)
    whole = moments.ndim == 1 and moments.size and moments.dtype.kind in "iu"
    if not whole or moments[0] < 0 or (moments[1:] <= moments[:-1]).any():
        raise InputError("times must be whole numbers from 0 on, in increasing order")
    points = [_checked_start(start, model.dimension, replications) for start in starts]
    work = max(1, int(moments[-1])) * max(model.dimension, model.normals + model.uniforms)
    width = min(_MAX_WIDTH, LANES * max(1, _BLOCK_WORK // (LANES * work)))
    job = partial(_snapshots, model, checked_eta(eta), moments.astype(np.int64), width, checked_seed(seed))
    items = (
        (number, [point[low : low + width] for point in points])
        for number, low in enumerate(range(0, replications, width))
    )
    return map_blocks(job, items, executor) if replications > width else map(job, items)


def paths(
    model: Model,
    etas: Sequence[float],
    steps: int,
    block: int,
    *,
    seed: Seed = 0,
    coordinate: int = 0,
    start: ArrayLike | None = None,
    width: int = LANES,
    out: Array | None = None,
) -> Array:
    """θ₁ … θₙ of one coordinate in block number `block`: step size × step × replication.

    The step sizes share their noise. `width` is a multiple of 16; `out` is a flat buffer to reuse.
    """
    coordinate = checked_count("coordinate", coordinate, 0, model.dimension - 1)
    if checked_count("width", width) % LANES:
        raise InputError(f"width must be a multiple of {LANES}, not {width}")
    shape = (len(etas), 1, checked_count("steps", steps), width)
    path = aligned(*shape) if out is None else out[: np.prod(shape)].reshape(shape)
    starts = _checked_start(start, model.dimension, width).T
    Block(model, [checked_eta(eta) for eta in etas], starts, width, seed, block).advance(
        steps, path, coordinate
    )
    return path[:, 0]


def _checked_start(start: ArrayLike | None, d: int, replications: int) -> Array:
    shape = (replications, d) if start is not None and np.ndim(start) == 2 else (d,)
    point = np.zeros(d) if start is None else checked_array("start", np.atleast_1d(start), *shape)
    return np.broadcast_to(point, (replications, d))


def _snapshots(
    model: Model, eta: float, times: NDArray[np.int64], width: int, seed: Seed, item: tuple[int, list[Array]]
) -> list[Runs]:
    number, points = item
    runs, count, d, steps = len(points), len(points[0]), model.dimension, int(times[-1])
    starts = np.zeros((runs, d, width))
    starts[:, :, :count] = np.transpose(points, (0, 2, 1))
    block = Block(model, [eta] * runs, starts, width, seed, number)
    path, totals = aligned(runs, d, min(steps, block.chunk), width), np.zeros_like(starts)
    taken = np.zeros((runs, 2, len(times), d, width))
    taken[:, 0, 0] = starts  # stays only if the first time is 0
    for done in range(0, steps, block.chunk):
        length = min(block.chunk, steps - done)
        block.advance(length, path)
        kernels.accumulate(path, done, length, times, totals, taken)
    return [Runs(times, *run[..., :count].transpose(0, 3, 1, 2)) for run in taken]


def _joined(blocks: Iterator[list[Runs]], replications: int) -> list[Runs]:
    whole: list[Runs] = []
    low = 0
    for parts in blocks:
        count, *shape = parts[0].sums.shape
        whole = whole or [Runs(part.times, *np.empty((2, int(replications), *shape))) for part in parts]
        for runs, part in zip(whole, parts, strict=True):
            runs.iterates[low : low + count], runs.sums[low : low + count] = part.iterates, part.sums
        low += count
    return whole
