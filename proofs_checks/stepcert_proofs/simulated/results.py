"""What a simulation check returns, and the rule that turns it into a verdict."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

# Standard errors set aside for the bias of runs of finite length. The largest is about 1.3,
# in the skewness of the increments of a functional CLT.
BIAS_ALLOWANCE = 2.0
# Tail probabilities come from an expansion, so only a tenth of the stated rate is spent.
TAIL_SAFETY = 10

Relation = Literal["=", "<="]

# Ends the name of a series that bounds each step by the one before, and so is no curve of its own.
ONE_STEP = ", one step"
# Ends the name of a series that is predicted with the sharp rate in place of the paper's.
SHARP = ", sharp rate"


@dataclass(frozen=True)
class Comparison:
    """A mean over independent replications, beside the value that it should equal or stay below."""

    series: str  # the curve or matrix that it belongs to
    index: tuple[int, ...]  # its step; its row and column; or its lag, row and column
    relation: Relation  # observed = predicted, or observed <= predicted
    predicted: float
    observed: float
    standard_error: float
    skewness: float  # of one replication
    replications: int

    @property
    def label(self) -> str:
        return f"{self.series} {list(self.index)}" if self.index else self.series

    @property
    def deviation(self) -> float:
        """Observed minus predicted, in standard errors; infinite if either is not a number."""
        gap = self.observed - self.predicted
        if not math.isfinite(gap + self.standard_error):
            return math.inf
        return gap / self.standard_error if gap else 0.0

    @property
    def excess(self) -> float:
        """The part of the deviation that speaks against the prediction."""
        return abs(self.deviation) if self.relation == "=" else max(self.deviation, 0.0)

    def tolerance(self, false_alarm_rate: float) -> float:
        """The excess that a right prediction passes with at most this probability.

        It is the normal quantile, widened by the Cornish–Fisher term of a studentised mean.
        """
        z = -NormalDist().inv_cdf(false_alarm_rate / (2 * TAIL_SAFETY))
        skew_term = abs(self.skewness) * (2 * z**2 + 1) / (6 * math.sqrt(max(self.replications, 1)))
        return z + skew_term + BIAS_ALLOWANCE


@dataclass(frozen=True)
class Simulation:
    """A family of comparisons that share one false-alarm rate in equal parts."""

    name: str
    model: str
    comparisons: tuple[Comparison, ...]
    false_alarm_rate: float

    def allowed(self, comparison: Comparison) -> float:
        """The largest excess, in standard errors, at which this comparison still agrees."""
        return comparison.tolerance(self.false_alarm_rate / len(self.comparisons))

    @property
    def failures(self) -> tuple[Comparison, ...]:
        return tuple(c for c in self.comparisons if not c.excess <= self.allowed(c))

    @property
    def agrees(self) -> bool:
        return not self.failures

    @property
    def worst(self) -> Comparison:
        return max(self.failures or self.comparisons, key=lambda c: c.excess)

    @property
    def summary(self) -> str:
        worst = self.worst
        if not worst.replications:
            return self.model
        return (
            f"{self.model}; {worst.replications:,} replications; worst of {len(self.comparisons)} "
            f"comparisons {worst.excess:.1f} standard errors ({self.allowed(worst):.1f} allowed)"
            + ("" if self.agrees else f", at {worst.label}")
        )


# What one check finds: the model in words, and the comparisons.
Evidence = tuple[str, list[Comparison]]
