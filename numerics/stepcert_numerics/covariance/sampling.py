"""What `LinearSA` asks of a way to draw samples, and the answers when they are drawn independently."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from functools import cached_property

import numpy as np

from stepcert_numerics.covariance import average, stability
from stepcert_numerics.covariance.building import Recipe
from stepcert_numerics.covariance.comparison import independent_model, simulate_moments
from stepcert_numerics.covariance.contraction import Contraction, contraction
from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.exact import MAX_EXACT_DIMENSION, MAX_EXACT_WORK, ExactEquation, is_small
from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.matrices import Array, after_steps
from stepcert_numerics.covariance.results import Average, Exact, Simulated, Stationary
from stepcert_numerics.covariance.solvers import solver
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS, Limit
from stepcert_numerics.covariance.stationary import Solution
from stepcert_numerics.threads import one_blas_thread
from stepcert_theory.errors import InputError

_WORK_FOR_THREADS = 2e8


class Sampling(ABC):
    """A method that takes a step, other than `is_stable` and `exact`, needs a stable one."""

    name: str

    def __init__(self, recipe: Recipe, law: Law, dynamics: Dynamics) -> None:
        self.recipe, self.law, self.dynamics = recipe, law, dynamics

    @property
    @abstractmethod
    def limit(self) -> Limit: ...

    @abstractmethod
    def is_stable(self, eta: float, *, to_solve: bool = False) -> bool:
        """`to_solve` says that the moments at this step will be asked for next."""

    @abstractmethod
    def stationary(self, eta: float, enough_digits: int = 13) -> Stationary: ...

    @abstractmethod
    def lag_covariance(self, eta: float, lag: int) -> Array:
        """cov(θ_lag, θ₀), for a lag of 0 or more."""

    @abstractmethod
    def average(self, eta: float, n: int, offset: Array, *, rough: bool = False) -> Average:
        """From θ₀ = θ* + offset. A `rough` one, for comparing many steps, may have three digits only."""

    def least_error(self, eta: float, n: int, offset: Array) -> float:
        """A quick lower bound on the mean squared error of `average`."""
        return 0.0

    @abstractmethod
    def contraction(self, eta: float) -> Contraction: ...

    @abstractmethod
    def simulate(self, eta: float, replications: int, seed: int) -> Simulated: ...

    @abstractmethod
    def exact(self, eta: Fraction) -> Exact | None:
        """None if the step is unstable."""

    @abstractmethod
    def is_singular(self, eta: Fraction) -> bool:
        """Whether the equation of the second moments is, in exact arithmetic."""

    @cached_property
    def exact_law(self) -> Law:
        d = len(self.law.A)
        if not is_small(d, self.recipe.size):
            raise InputError(
                f"exact results need a small model: d ≤ {MAX_EXACT_DIMENSION}, and at most "
                f"{MAX_EXACT_WORK // (d**2 + 20):,} numbers at d = {d}; use floating point"
            )
        return self.recipe.law(exact=True)


class Independent(Sampling):
    """Equation (18)."""

    name = "independent"
    _latest: Solution | None = None

    def _threads(self) -> AbstractContextManager[object]:
        """An iteration of many short products is faster on one thread."""
        dynamics = self.dynamics
        is_short = not dynamics.is_small and dynamics.noise.work + 4 * dynamics.d**3 < _WORK_FOR_THREADS
        return one_blas_thread() if is_short else nullcontext()

    @cached_property
    def limit(self) -> Limit:
        if not self.law.has_one_solution:
            return Limit(0.0, CONFIRMED_DIGITS)
        with np.errstate(all="ignore"), self._threads():
            limit = stability.step_limit(self.dynamics)
        can_refine = (
            self.law.is_linear and self.dynamics.d <= 8 and is_small(self.dynamics.d, self.recipe.size)
        )
        if limit.trusted_digits < CONFIRMED_DIGITS and can_refine:
            return Limit(self._exact.limit(limit.step or 1 / abs(self.law.A).max()), CONFIRMED_DIGITS)
        return limit

    def is_stable(self, eta: float, *, to_solve: bool = False) -> bool:
        """A certificate settles it without the limit, which costs more."""
        if self._latest is not None and self._latest.eta == eta:
            return True
        if ("limit" in vars(self) or not self.law.has_one_solution) and self.limit.rules_out(eta):
            return False  # solving past it is slow
        with self._threads():
            solution = Solution(self.law, self.dynamics, eta) if to_solve else None
            if solution:
                certified = solution.certified_stability()
            else:
                certified = stability.certified_stability(self.dynamics, eta, solver(self.dynamics, eta))
        is_stable = eta < self.limit.step * (1 - 1e-12) if certified is None else certified
        if is_stable and solution:
            solution.require_solved()
            self._latest = solution
        return is_stable

    def _solution(self, eta: float) -> Solution:
        self.is_stable(eta, to_solve=True)
        if self._latest is None or self._latest.eta != eta:
            raise InputError(
                f"rounding leaves the stability of eta = {eta:.10g} in doubt; take a shorter step"
            )
        return self._latest

    def stationary(self, eta: float, enough_digits: int = 13) -> Stationary:
        with self._threads():
            return self._solution(eta).stationary(enough_digits)

    def lag_covariance(self, eta: float, lag: int) -> Array:
        return after_steps(-eta * self.law.A, lag, self._solution(eta).Lambda)

    def average(self, eta: float, n: int, offset: Array, *, rough: bool = False) -> Average:
        if rough:
            self.dynamics.expect_many_solves()
        with self._threads():
            return average.average(self._solution(eta), n, offset, rough=rough)

    def least_error(self, eta: float, n: int, offset: Array) -> float:
        return float((average.bias(self.law.A, eta, n, offset) ** 2).sum()) if self.law.is_linear else 0.0

    def contraction(self, eta: float) -> Contraction:
        return contraction(self.dynamics, eta)

    def simulate(self, eta: float, replications: int, seed: int) -> Simulated:
        # Second moments forget the start at about this rate a step; for a symmetric Aₜ, no slower.
        decay = 2 * eta * self.dynamics.noiseless.eigenvalues.real.min() * (1 - eta / self.limit.step)
        mean = self.law.theta_star + self._solution(eta).bias
        return simulate_moments(
            independent_model(self.law), eta, mean, 10 / decay, replications, seed, self.law
        )

    @cached_property
    def _exact(self) -> ExactEquation:
        return ExactEquation(self.exact_law)

    def exact(self, eta: Fraction) -> Exact | None:
        return self._exact.solve(eta) if self.law.has_one_solution else None

    def is_singular(self, eta: Fraction) -> bool:
        return self._exact.is_singular(eta)
