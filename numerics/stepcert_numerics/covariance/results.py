"""What a linear model reports, however its samples are drawn."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from stepcert_numerics.covariance.matrices import Array


@dataclass(frozen=True, eq=False)
class Stationary:
    """The mean, Λ and Σ at one step size, and how far to trust them."""

    eta: float
    stationary_covariance: Array
    long_run_covariance: Array
    residual: float
    """The Frobenius norm of AΛ + ΛAᵀ − ηE[AₜΛAₜᵀ] − ηΣ*, or of its counterpart along a chain."""
    backward_error: float
    """The residual, over the norm of the same sum with every product taken positive."""
    trusted_digits: int
    """Entry (i, j) of Λ is within 10^−digits·√(ΛᵢᵢΛⱼⱼ) of the truth, and likewise for Σ."""
    stationary_mean: Array
    stationary_bias: Array
    """The stationary mean less θ*."""


@dataclass(frozen=True, eq=False)
class Exact:
    """Arrays of `fractions.Fraction`."""

    eta: Fraction
    theta_star: Array
    sigma_star: Array
    stationary_covariance: Array
    long_run_covariance: Array
    stationary_mean: Array


@dataclass(frozen=True, eq=False)
class Average:
    n: int
    bias: Array
    """Eθ̄ₙ − θ*."""
    covariance: Array
    """cov θ̄ₙ. Times n, it tends to Σ."""

    @property
    def mean_squared_error(self) -> float:
        return float(self.bias @ self.bias + self.covariance.trace())


@dataclass(frozen=True)
class MeasuredError:
    """The mean squared error of the average in simulated runs. It is infinite if one overflowed."""

    replications: int
    value: float
    standard_error: float

    def contradicts(self, predicted: float) -> bool:
        """Whether the two differ by a factor of 1.5, after three standard errors are allowed."""
        doubt = 3 * self.standard_error
        return not (self.value - doubt) / 1.5 <= predicted <= 1.5 * (self.value + doubt)


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Array
    standard_error: Array

    @classmethod
    def of(cls, replicates: Array) -> Estimate:
        return cls(replicates.mean(axis=0), replicates.std(axis=0, ddof=1) / np.sqrt(len(replicates)))


@dataclass(frozen=True, eq=False)
class Simulated:
    replications: int
    steps: int
    stationary_covariance: Estimate
    long_run_covariance: Estimate
    stationary_mean: Estimate
