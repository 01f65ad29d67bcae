"""Confidence intervals for the mean of a run, from its iterates alone."""
