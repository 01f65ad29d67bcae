"""The Gaussian processes that a run is compared with, and what each predicts for the run's outline.

A span is the number of relaxation times in the run. A candidate is an AR(1) series with a start that
decays at the same rate; or a slow one under a fast one; or a smooth series, as momentum makes. Its
prediction is the variance of each cosine wave in the batch means, and the waves are nearly independent.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.diagnostics import FEWEST_STEPS
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.sums import Floats

# The weights were set by simulation, to keep both the level of short runs and the length of long ones.
# After a change, run `python -m benchmarks.coverage`.
_SPANS = np.geomspace(0.5, 2048, 19)
_STARTS = {0: 0.5, 30: 0.2, 1e3: 0.2, 1e5: 0.1}  # the start's variance over the stationary one
_SLOW_SPANS = (2, 4, 8, 16)
_FAST_SPANS = {50: 0.025, 130: 0.008, 350: 0.13, 2048: 0.03}
_FAST_SHARES = (0.012, 0.06, 0.25)  # the fast part's long-run variance over the slow part's
_SMOOTH_WEIGHT, _SMOOTH_RATIO = 0.03, 4
_SHORT = 1.08  # V falls short of its limit by this factor on an AR(1) series with a span of about 80


@dataclass(frozen=True)
class Candidates:
    """Arrays have a row for each candidate, which is a sum of two AR(1) series."""

    log_prior: Floats
    rates: Floats  # of the two series, per step
    variances: Floats  # of the two; a smooth candidate's second is negative
    start: Floats  # the variance of each chain's own start
    shared_start: Floats  # that of a start which all chains share

    def density(self, frequencies: Floats) -> Floats:
        """The spectral density, in radians a step."""
        lost, kept = -np.expm1(-self.rates)[..., None], np.exp(-self.rates)[..., None]
        each = lost * (1 + kept) / (lost**2 + 4 * kept * np.sin(frequencies / 2) ** 2)
        return np.asarray((self.variances[..., None] * each).sum(axis=1))


@dataclass(frozen=True)
class Predictions:
    """For the cosine waves 1, 2, … of an outline. Wave 0 is its mean."""

    waves: Floats  # turns batch sums into the waves of the batch means
    precisions: Floats  # candidate × wave
    log_determinant: Floats
    start_reader: Floats  # times the waves, it gives the evidence u of a start
    start_gain: Floats  # the start is estimated as gain·u, and explains gain·u² of the misfit
    start_pull: Floats  # what a start of 1 adds to the mean
    start_visibility: Floats  # the evidence that a start of 1 gives
    mean_variance: Floats
    is_short: NDArray[np.bool_]  # for random scaling, or to forget a start that the chains share


@lru_cache(maxsize=256)
def _candidates(n: int, chains: bool) -> Candidates:
    """For a run of n steps. Spans above n are all white noise, whose weight a few steps cannot overturn."""
    spans = _SPANS[3 * n > _SPANS] if n < FEWEST_STEPS else _SPANS
    rows: list[tuple[float, ...]] = [
        (weight * (min(span, 100) / 10) ** 0.15, span, span, 1, 0, start)
        for span, (start, weight) in product(spans, _STARTS.items())
    ]
    rows += [
        (weight * (10 * share) ** 0.2, slow, fast, 1, share * _whiteness(fast, n) / _whiteness(slow, n), 0)
        for slow, (fast, weight), share in product(_SLOW_SPANS, _FAST_SPANS.items(), _FAST_SHARES)
        if slow < n / 4 and fast > 4 * slow
    ]
    rows += [(_SMOOTH_WEIGHT, span, _SMOOTH_RATIO * span, _SMOOTH_RATIO, -1, 0) for span in spans[spans < 40]]
    table = np.pad(rows, [(0, 0), (0, 1)])
    if chains:
        table = np.vstack([table, table[table[:, 5] > 0][:, [0, 1, 2, 3, 4, 6, 5]]])
    return Candidates(np.log(table[:, 0]), table[:, 1:3] / n, table[:, 3:5], table[:, 5], table[:, 6])


@lru_cache(maxsize=64)
def _predictions(n: int, chains: bool, batches: int, size: int) -> Predictions:
    """Of `_candidates(n, chains)`, for the means of so many `batches` of `size` steps."""
    family, lags = _candidates(n, chains), np.arange(batches)
    covariances = (family.variances[..., None] * _batch_covariances(family.rates, batches, size)).sum(axis=1)
    angles = np.pi / batches * lags[1:, None]
    overlaps = (batches - lags) * np.cos(angles * lags) - np.sin(angles * lags) / np.sin(angles)
    covariances[:, 1:] *= 2
    variances = covariances @ overlaps.T / batches
    of_mean = covariances @ (batches - lags) / batches**2

    cosines = np.sqrt(2 / batches) * np.cos(angles * (lags + 0.5))
    rate = family.rates[:, :1]
    decay = np.expm1(-rate * size) / np.expm1(-rate) / size * np.exp(-rate * size * lags)
    start_waves, pull = decay @ cosines.T, decay.mean(axis=1)
    visibility = (start_waves**2 / variances).sum(axis=1)
    gain = family.start / (1 + family.start * visibility)
    in_v = 1 / lags[1:] ** 2
    return Predictions(
        waves=cosines / size,
        precisions=1 / variances,
        log_determinant=np.log(variances).sum(axis=1) + np.log1p(family.start * visibility),
        start_reader=start_waves / variances,
        start_gain=gain,
        start_pull=pull,
        start_visibility=visibility,
        mean_variance=of_mean + gain * pull**2,
        is_short=(of_mean * batches > _SHORT * (variances @ in_v) / in_v.sum()) | (family.shared_start > 0),
    )


def predicted(pool: Pool) -> tuple[Candidates, list[Predictions]]:
    """The candidates, with the spans of the longest chain, and their predictions for each chain."""
    family = max(len(bridge.marks) * bridge.stride for bridge in pool.bridges), len(pool.bridges) > 1
    return _candidates(*family), [_predictions(*family, len(b.marks), b.stride) for b in pool.bridges]


def _batch_covariances(rates: Floats, batches: int, size: int) -> Floats:
    """Of the batch means of AR(1) series of variance 1, at each lag."""
    rate = rates[..., None]
    kept, lost, lost_in_batch = np.exp(-rate), -np.expm1(-rate), -np.expm1(-rate * size)
    own = -size * np.expm1(-2 * rate) - 2 * kept * lost_in_batch
    later = kept * lost_in_batch**2 * np.exp(-rate * size * np.arange(batches - 1))
    return np.asarray(np.concatenate([own, later], axis=-1) / (size * lost) ** 2)


def _whiteness(span: float, n: int) -> float:
    """An AR(1) series' variance over its long-run variance."""
    return float(np.tanh(span / n / 2))
