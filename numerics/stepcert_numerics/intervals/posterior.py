"""What the outline of a run says about its stationary mean, if the run is one of the candidates.

With a flat prior on the mean and Jeffreys' on the scale, each candidate gives a Student law, and the
posterior is their mixture. Chains share the candidate, the mean and the scale.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals.candidates import Predictions, predicted
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.sums import Floats, Rows

_CELLS = 4096  # of the table of Student's tail
_BEND = 4
_LEAST_MISFIT = 1e-12  # rounding errors, for a run that a candidate fits exactly


@dataclass(frozen=True)
class Fit:
    """How each candidate (rows) fits each column. Lengths are in standard errors, √(V/n)."""

    log_weight: Floats  # one for each candidate: its prior, and its part of the likelihood of `within`
    log_weight_between: Floats | float
    is_short: NDArray[np.bool_]
    centre: Floats  # the estimate of the stationary mean, less the run's mean
    variance: Floats  # of that estimate, for a scale of 1
    within: Floats  # the misfit inside the chains
    between: Floats | float  # that of their means
    freedom: int  # of `within`
    chains: int

    @classmethod
    def of(cls, pool: Pool) -> Self:
        """No column of the pool may be constant."""
        family, expected = predicted(pool)
        is_short, error = expected[int(np.argmax(pool.lengths))].is_short, np.sqrt(pool.variance / pool.n)
        log_weight = family.log_prior - sum(each.log_determinant for each in expected) / 2
        mean, freedom = pool.mean, sum(len(each.waves) for each in expected)
        within, evidence, centres = np.zeros(()), np.zeros(()), []
        for bridge, each in zip(pool.bridges, expected, strict=True):
            waves = each.waves @ bridge.batch_sums()
            waves /= error
            own = each.start_reader @ waves
            start = each.start_gain[:, None] * own
            within, evidence = within + (each.precisions @ np.square(waves) - start * own), evidence + own
            centres.append((bridge.mean - mean) * pool.unit / error - each.start_pull[:, None] * start)
        if len(centres) == 1:
            within, variance = np.maximum(within, _LEAST_MISFIT), expected[0].mean_variance[:, None]
            return cls(log_weight, 0, is_short, centres[0], variance, within, 0, freedom, 1)
        # A start that the chains share pulls them all one way, and does not average out.
        seen = 1 + family.shared_start * sum(each.start_visibility for each in expected)
        gain = (family.shared_start / seen)[:, None]
        within = np.maximum(within - gain * evidence**2, _LEAST_MISFIT)
        of_means, centre, variance, between = _of_means(centres, expected, gain * evidence, gain)
        log_weight -= np.log(seen) / 2
        return cls(log_weight, of_means, is_short, centre, variance, within, between, freedom, len(centres))

    def weights(self) -> Floats:
        """The posterior probability of each candidate."""
        log_weight = self.log_weight + self.log_weight_between
        return _normalised(log_weight, self.within + self.between, self.freedom + self.chains - 1)

    def posterior(self, weights: Floats, columns: NDArray[np.intp], inflation: float) -> Mixture:
        """`inflation` multiplies the noise, but not the pull of a start."""
        freedom = self.freedom + self.chains - 1
        misfit = (self.within + self.between).take(columns, axis=1)
        scale = np.sqrt(misfit * (self.variance * (inflation**2 / freedom)))
        parts = weights.take(columns, axis=1), self.centre.take(columns, axis=1), scale
        weight, centre, scale = (part.astype(np.float32) for part in parts)
        return Mixture(weight, centre, scale, freedom)

    def agreement(self) -> Floats:
        """The chance of means this far apart, in chains that move as these do and share a stationary mean."""
        from scipy.special import fdtrc

        ratio = self.between / (self.chains - 1) / (self.within / self.freedom)
        weights = _normalised(self.log_weight, self.within, self.freedom)
        return np.asarray((weights * fdtrc(self.chains - 1, self.freedom, ratio)).sum(axis=0))


@dataclass(frozen=True)
class Mixture:
    """Student laws (rows), for each column. Single precision is ample, and twice as fast."""

    weight: Rows
    centre: Rows
    scale: Rows
    freedom: int

    def mirrored(self) -> Self:
        return replace(self, centre=-self.centre)

    def only(self, columns: NDArray[np.bool_]) -> Self:
        if columns.all():
            return self
        weight, centre, scale = (part.compress(columns, 1) for part in (self.weight, self.centre, self.scale))
        return type(self)(weight, centre, scale, self.freedom)

    def tails(self, bound: Floats) -> Floats:
        """Each law's part of the chance of lying above `bound`."""
        tail = _student_table(self.freedom)
        t = (bound.astype(np.float32) - self.centre) / self.scale
        place = (t / (np.abs(t) + _BEND) + 1) * (_CELLS / 2)
        cell = place.astype(np.intp)
        return np.asarray(
            self.weight * (tail[0].take(cell, mode="clip") + place * tail[1].take(cell, mode="clip"))
        )

    def quantile_above(self, bound: Floats, chance: Floats, wanted: float) -> Floats:
        """The point above which the chance is `wanted`, from a positive `bound` with a greater `chance`."""
        low, over = np.log(bound), np.log(chance / wanted)
        high, under = np.full_like(low, np.inf), np.full_like(low, -1)
        found, open_ = low.copy(), np.arange(len(low))
        law, point, was_low = self, low + over / 2, np.ones(len(low), bool)
        # Steps outward until the point is bracketed; then the Illinois rule, on logarithms.
        for _ in range(100):
            excess = np.log(law.tails(np.exp(point)).sum(axis=0, dtype=float) / wanted + 1e-9)
            is_low, stride = excess > 0, point - low
            found[open_] = point + excess / 4  # a last step, at a slope typical of these tails
            damping = np.where(is_low == was_low, 0.5, 1)
            low, over = np.where(is_low, point, low), np.where(is_low, excess, over * damping)
            high, under = np.where(is_low, high, point), np.where(is_low, under * damping, excess)
            point = low + np.where(high < np.inf, (high - low) * over / (over - under), 2 * stride)
            if not (going := np.abs(excess) > 0.02).any():
                break
            law = law.only(going)
            open_, was_low = open_[going], is_low[going]
            point, low, over, high, under = np.array([point, low, over, high, under])[:, going]
        return np.maximum(np.exp(found), bound)


def _of_means(
    centres: list[Floats], expected: list[Predictions], start: Floats, start_variance: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Weighted regression of the chains' means on the pull of their shared start, given its estimate.

    Returns the log-likelihood's constant, the intercept, its variance, and the misfit.
    """
    precisions = np.array([1 / each.mean_variance for each in expected])[..., None]
    pulls, total = np.array([each.start_pull for each in expected])[..., None], precisions.sum(axis=0)
    means = np.array(centres) - pulls * start
    mean, pull = ((precisions * part).sum(axis=0) / total for part in (means, pulls))
    means, pulls = means - mean, pulls - pull
    seen = 1 + start_variance * (precisions * pulls**2).sum(axis=0)
    gain, evidence = start_variance / seen, (precisions * pulls * means).sum(axis=0)
    constant = (np.log(precisions).sum(axis=0) - np.log(total * seen))[:, 0] / 2
    misfit = np.maximum((precisions * means**2).sum(axis=0) - gain * evidence**2, 0)
    return constant, mean - pull * gain * evidence, 1 / total + gain * pull**2, misfit


def _normalised(log_weight: Floats, misfit: Floats, freedom: int) -> Floats:
    weights = np.log(misfit)
    weights *= -freedom / 2
    weights += log_weight[:, None]
    weights -= weights.max(axis=0)
    np.exp(np.maximum(weights, -40, out=weights), out=weights)  # numbers near underflow are slow
    weights /= weights.sum(axis=0)
    return weights


@lru_cache(maxsize=128)
def _student_table(freedom: int) -> Rows:
    """Intercepts and slopes of P(T > t) in the cells of x = t/(|t| + _BEND), which spans −1 to 1.

    SciPy's tail takes longer to import than a small job takes to run, and ten times as long to evaluate.
    """
    x = (np.arange(_CELLS) + 0.5) * (2 / _CELLS) - 1
    t = _BEND * x / (1 - np.abs(x))
    mass = np.exp(-(freedom + 1) / 2 * np.log1p(t * t / freedom)) / (1 - np.abs(x)) ** 2
    mass = np.append(np.where(mass > 1e-15, mass / mass.sum(), 0), 0)
    return np.array([mass[::-1].cumsum()[::-1] + np.arange(_CELLS + 1) * mass, -mass], np.float32)
