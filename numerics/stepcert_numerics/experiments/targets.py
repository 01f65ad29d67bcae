"""What is found out before the replications run: the values to cover, and the step sizes that diverge."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stepcert_numerics.experiments import trials
from stepcert_numerics.experiments.cells import StationaryMean
from stepcert_numerics.experiments.predictions import Prediction, is_linear
from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.models.base import Array
from stepcert_numerics.simulation import LANES

_DRIFT = 5  # standard errors between the last two thirds of the long runs
_APART = 5  # the spread between runs, over that between the last two thirds of one


class Targets:
    def __init__(self, setting: Setting, seed: int) -> None:
        self.setting, self._seed = setting, seed
        self.prediction = Prediction(setting)
        self.limits = trials.reach(setting, seed)
        self.optimum = None if setting.optimum is None else float(setting.optimum[setting.coordinate])
        self.means: dict[float, StationaryMean] = {}
        self.divergence: dict[float, str] = {}  # the evidence, by step size
        self.notes = [self._omitted(eta, seed) for eta in setting.omitted_etas]
        for eta in setting.etas:
            if self.prediction.is_unstable(eta):
                self.divergence[eta] = self._instability()
            elif is_linear(setting.model) and self.optimum is not None:
                self.means[eta] = StationaryMean(eta, self.optimum, 0.0)

    @property
    def long_run_blocks(self) -> int:
        # They also find a slow divergence, so a linear scheme goes without only if theory gave its limit.
        needless = self.prediction.max_step is not None
        return 0 if needless else trials.long_runs(self.setting) // trials.long_run_width(self.setting)

    def learn(self, long_runs: Array) -> None:
        """Take in step size × third × run. The first third is burn-in."""
        start, steps = (
            self.setting.first_iterate[self.setting.coordinate],
            3 * trials.long_run_third(self.setting),
        )
        for i, (eta, thirds) in enumerate(zip(self.setting.etas, long_runs, strict=True)):
            distances = np.abs(thirds - start)
            if self.limits[i] < distances.max() < trials.FARTHEST:  # slow at first, they may yet settle
                self.limits[i] = max(self.limits[i], trials.settled_reach(self.setting, eta, self._seed))
            if escaped := int((~(distances <= self.limits[i])).any(axis=0).sum()):
                self.divergence[eta] = f"{escaped} of {thirds.shape[1]} runs of {steps:,} steps diverged"
                self.means.pop(eta, None)
            elif eta not in self.means:
                self.means[eta] = StationaryMean(eta, *_mean_and_error(thirds[1:].mean(axis=0)))
                drift, error = _mean_and_error(thirds[2] - thirds[1])
                if abs(drift) > _DRIFT * error + 1e-12 * abs(self.means[eta].value):
                    self.notes.append(
                        f"η = {eta:g}: runs still drift after {steps:,} steps, so the stationary mean and "
                        "its coverage are not to be trusted. Take a larger n, or a start nearer the optimum."
                    )
                elif self.means[eta].standard_error > _APART * error + 1e-12 * abs(self.means[eta].value):
                    self.notes.append(
                        f"η = {eta:g}: the runs settle at different values, from {thirds[2].min():.4g} to "
                        f"{thirds[2].max():.4g}, and stay there. No run averages to the mean of them all."
                    )

    def values(self) -> Array:
        """For each step size, the values that `trials.totals` counts; NaN where there is none."""
        rows = []
        for eta in self.setting.etas:
            mean = self.means.get(eta, StationaryMean(eta, math.nan, 0))
            optimum = math.nan if self.optimum is None else self.optimum
            rows.append([optimum, *(mean.value + k * mean.standard_error for k in (0, -1, 1))])
        return np.array(rows)

    def summary(self) -> Iterator[str]:
        """The values to cover, in words."""
        means = self.means.values()
        is_unbiased = means and all(mean.value == self.optimum for mean in means)
        if self.optimum is not None:
            also = ", and so is the stationary mean" if is_unbiased else ""
            yield f"The optimum is {self.optimum:.5g}{also}."
        if means and not is_unbiased:
            yield f"The stationary mean is {', '.join(f'{mean} at η = {mean.eta:g}' for mean in means)}."
        if self.optimum is not None and (known := self.prediction.logistic):
            predicted = ", ".join(f"{self.optimum + c.bias:.5g} at η = {eta:g}" for eta, c in known.items())
            yield f"To first order in η, theory puts that mean at {predicted}, as the theory rows assume."

    def _instability(self) -> str:
        if not self.prediction.max_step:
            return "second moments diverge at every step size"
        return f"second moments diverge, as they do from η = {self.prediction.max_step:.4g} on"

    def _omitted(self, eta: float, seed: int) -> str:
        trial = replace(self.setting, etas=(eta,), ns=self.setting.ns[:1], replications=LANES)
        totals = trials.totals(trial, seed, np.zeros((1, 4)), trials.reach(trial, seed), 0)
        reason = self._instability() if self.prediction.is_unstable(eta) else "theory finds it stable"
        return (
            f"The paper omits η = {eta:g}: {reason}. In {trial.ns[0]:,} steps, "
            f"{totals[0, 0, 0, trials.Total.DIVERGED]:.0f} of {trial.replications} simulated runs diverged."
        )


def _mean_and_error(values: Array) -> tuple[float, float]:
    return float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))
