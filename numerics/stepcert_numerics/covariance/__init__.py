"""Equation (18) for a linear stochastic approximation: stability, covariances and contraction."""

from stepcert_numerics.covariance.model import LinearSA

__all__ = ["LinearSA"]
