"""Confidence intervals for the mean of a run, from its iterates alone."""

from stepcert_numerics.intervals.critical import critical_value
from stepcert_numerics.intervals.results import Intervals
from stepcert_numerics.intervals.tracker import RandomScaling

__all__ = ["Intervals", "RandomScaling", "critical_value"]
