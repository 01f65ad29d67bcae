"""`LinearSA`: a model of θₜ = θₜ₋₁ − η(Aₜθₜ₋₁ − bₜ), and the questions that it answers."""

import warnings
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from numerics.covariance import building, inputs, stability
from numerics.covariance.average import Average, average
from numerics.covariance.contraction import Contraction, contraction
from numerics.covariance.dynamics import Dynamics
from numerics.covariance.matrices import Array
from numerics.covariance.solvers import solver
from numerics.covariance.stationary import Stationary, long_run, solve_stationary
from theory.errors import InputError, UnstableStepError

Step = float | Fraction | str
Numbers = Any  # arrays or nested lists of floats, fractions or strings such as "1/3"


class LinearSA:
    """Linear stochastic approximation θₜ = θₜ₋₁ − η(Aₜθₜ₋₁ − bₜ), with (Aₜ, bₜ) independent over time.

    With A = EAₜ, Ξ = Aₜ − A, θ* = A⁻¹Ebₜ and Σ* = cov(Aₜθ* − bₜ), the stationary covariance solves

        AΛ + ΛAᵀ − ηAΛAᵀ − ηE[ΞΛΞᵀ] = ηΣ*,                                              (18)

    and the long-run covariance is Σ = A⁻¹(Σ* + E[ΞΛΞᵀ])A⁻ᵀ. Build one with a `from_` method.
    """

    def __init__(self, recipe: building.Recipe) -> None:
        self._recipe = recipe
        self.law = recipe.law()
        self.names = recipe.names
        self._dynamics = Dynamics(self.law.A, self.law.noise)
        self._latest: Stationary | None = None

    @classmethod
    def from_samples(cls, A: Numbers, b: Numbers, weights: Numbers = None) -> Self:
        """(Aₜ, bₜ) is (A[k], b[k]) with probability proportional to weights[k].

        A is k×d×d, or d×d if it is not random; b is k×d.
        """
        return cls(building.samples(A, b, weights))

    @classmethod
    def from_moments(
        cls, A: Numbers, factors: Numbers, sigma_star: Numbers, *, theta_star: Numbers = None
    ) -> Self:
        """The mean A, factors Fₖ with E[ΞMΞᵀ] = ΣₖFₖMFₖᵀ (None for Ξ = 0), and Σ* = cov(Aₜθ* − bₜ).

        Only `average` depends on more than these moments: it takes Ξ and Aₜθ* − bₜ to be uncorrelated.
        """
        return cls(building.moments(A, factors, sigma_star, theta_star))

    @classmethod
    def from_gaussian_regression(
        cls, design: Numbers, noise_variance: Numbers = 1, *, theta_star: Numbers = None
    ) -> Self:
        """SGD on (y − xᵀθ)²/2, where x ~ N(0, design) and y = xᵀθ* + noise. A whole number d means I_d."""
        return cls(building.gaussian_regression(design, noise_variance, theta_star))

    @classmethod
    def from_table(
        cls,
        X: Numbers,
        y: Numbers,
        weights: Numbers = None,
        *,
        intercept: bool = False,
        names: Sequence[str] | None = None,
    ) -> Self:
        """SGD on (y − xᵀθ)²/2, with one row a step, drawn with replacement. An intercept comes first."""
        return cls(building.table(X, y, weights, intercept, names))

    @property
    def d(self) -> int:
        return len(self.law.A)

    @property
    def A(self) -> Array:
        return self.law.A.copy()

    @property
    def theta_star(self) -> Array:
        return self.law.theta_star.copy()

    @property
    def sigma_star(self) -> Array:
        return self.law.sigma_star.copy()

    def __repr__(self) -> str:
        return f"<LinearSA: {type(self.law).__name__}, d = {self.d}>"

    def spread(self, M: Numbers) -> Array:
        """E[ΞMΞᵀ], for symmetric M."""
        return self._dynamics.spread(np.asarray(M, float))

    @cached_property
    def _limit(self) -> float:
        return min(stability.block_limit(block) for _, block in self._dynamics.blocks)

    def max_step(self) -> float:
        """Second moments stay bounded for the steps below this, and for no others. It is 0 if there is none."""
        return self._limit

    def is_stable(self, eta: Step) -> bool:
        step = inputs.step_size(eta)
        with np.errstate(all="ignore"):
            return self._is_stable(step, solver(self._dynamics, step))

    def _is_stable(self, eta: float, solve: Any) -> bool:
        return stability.certifies_stability(self._dynamics, eta, solve) or eta < self._limit * (1 - 1e-12)

    def solve(self, eta: Step) -> Stationary:
        """Λ and Σ, with the residual and the number of digits to trust. An unstable step is refused."""
        step = inputs.step_size(eta)
        latest = self._latest
        if latest is None or latest.eta != step:
            with np.errstate(all="ignore"):
                solve = solver(self._dynamics, step)
                if not self._is_stable(step, solve):
                    reason = stability.why_unstable(self._dynamics, step, self._limit)
                    raise UnstableStepError(reason, self._limit)
                latest = self._latest = solve_stationary(self.law, self._dynamics, step, solve)
        return latest

    def stationary_covariance(self, eta: Step) -> Array:
        """Λ, the covariance of one iterate in the stationary law."""
        return self.solve(eta).stationary_covariance.copy()

    def long_run_covariance(self, eta: Step) -> Array:
        """Σ, the limit of n·cov(θ̄ₙ)."""
        return self.solve(eta).long_run_covariance.copy()

    def lag_covariance(self, eta: Step, lag: int) -> Array:
        """cov(θ₀, θ_lag) = E[(θ₀ − θ*)(θ_lag − θ*)ᵀ] = Λ((I − ηA)ᵀ)^lag; a negative lag transposes it."""
        lag = inputs.whole_number("lag", lag, -(10**18))
        solution = self.solve(eta)
        later = (
            np.linalg.matrix_power(np.eye(self.d) - solution.eta * self.law.A, abs(lag))
            @ solution.stationary_covariance
        )
        return later if lag < 0 else later.T

    def contraction(self, eta: Step) -> Contraction:
        """The mean-square rate at which coupled runs meet, and a norm in which each step has it."""
        step = self.solve(eta).eta
        with np.errstate(all="ignore"):
            return contraction(self._dynamics, step)

    def average(self, eta: Step, n: int, start: Numbers = None) -> Average:
        """The exact bias and covariance of (θ₁ + … + θₙ)/n, from θ₀ = start (0 by default)."""
        n = inputs.whole_number("n", n, 1)
        return average(
            self.law, self._dynamics, self.solve(eta).eta, n, self._start(start) - self.law.theta_star
        )

    def _start(self, start: Numbers) -> Array:
        if start is None:
            return np.zeros(self.d)
        return inputs.shaped("start", start, (self.d,), "one entry a coordinate").astype(float)
