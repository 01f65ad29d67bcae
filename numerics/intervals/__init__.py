"""Confidence intervals for the mean of a run, from its iterates alone."""

from numerics.intervals.critical import critical_value
from numerics.intervals.results import Intervals
from numerics.intervals.tracker import RandomScaling

__all__ = ["Intervals", "RandomScaling", "critical_value"]
