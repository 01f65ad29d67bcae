"""The paper's three intervals for a block of paths, in one pass with the replications in SIMD lanes.

It restates the estimators of `numerics.intervals`, four times as fast; a test feeds both the same paths.
"""

import math
from functools import lru_cache

import numpy as np

from stepcert_numerics.compiling import kernel
from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.models.base import Array
from stepcert_numerics.simulation.kernels import Data
from stepcert_numerics.simulation.lanes import LANES, larger, load, spread, store


def intervals(setting: Setting, path: Array) -> tuple[Array, Array]:
    """The centres (n × run) and half-lengths (n × method × run); NaN where a variance is negative."""
    found = np.empty((len(setting.ns), 4, path.shape[1]))
    sums, done = np.zeros((1, path.shape[1])), 0
    for n, row in zip(setting.ns, found, strict=True):
        _estimate(path, done, n, math.isqrt(n), _half_waves(setting.lag_width(n)), sums, row)
        row[1:] /= n
        done = n
    criticals = np.array([setting.normal_critical, setting.normal_critical, setting.scaling_critical])
    return found[:, 0], criticals[:, None] * np.sqrt(found[:, 1:])


@lru_cache(maxsize=128)
def _half_waves(width: int) -> Array:
    angles = np.arange(width) * (np.pi / width)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@kernel(allocates=False)
def _estimate(path: Data, done: int, n: int, batch: int, waves: Data, sums: Data, found: Data) -> None:
    """The mean, then the spectral, batch and scaling variances of n steps. `sums` holds `done` steps.

    The cosine of a lag splits into products, so three moving sums stand in for the lag window.
    """
    width = len(waves)
    for lane in range(0, path.shape[1], LANES):
        origin, total = load(path, (0, lane)), load(sums, (0, lane))
        for t in range(done, n):
            total += load(path, (t, lane)) - origin
        store(sums, (0, lane), total)
        mean = origin + total / n

        flat = with_cos = with_sin = windowed = bridge = squares = spread(0.0)
        batched = batch_squares = spread(0.0)
        phase, batch_end = 0, batch
        for t in range(n):
            y = load(path, (t, lane)) - mean
            leaving = load(path, (t - width, lane)) - mean if t >= width else spread(0.0)
            # Half a period ago the waves had the other sign, so the step that leaves is added.
            cos, sin = waves[phase, 0], waves[phase, 1]
            with_cos += cos * (y + leaving)
            with_sin += sin * (y + leaving)
            windowed += y * (flat - leaving + cos * with_cos + sin * with_sin)
            flat += y - leaving
            bridge += y
            squares += bridge * bridge
            phase += 1
            if phase == width:
                phase, with_cos, with_sin = 0, 0.0 - with_cos, 0.0 - with_sin
            if t + 1 == batch_end and t < batch * batch:
                batch_squares += (bridge - batched) * (bridge - batched)
                batched, batch_end = bridge, batch_end + batch
        between = larger(spread(0.0), batch_squares - batched * batched / batch)
        store(found, (0, lane), mean)
        store(found, (1, lane), windowed / n)
        store(found, (2, lane), between / (batch * (batch - 1)))
        store(found, (3, lane), squares / n / n)
