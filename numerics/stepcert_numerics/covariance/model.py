"""`LinearSA`: a model of θₜ = θₜ₋₁ − η(Aₜθₜ₋₁ − bₜ), and the questions that it answers."""

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.linalg import LinAlgWarning

from stepcert_numerics.arrays import fraction
from stepcert_numerics.covariance import building, inputs, stability
from stepcert_numerics.covariance.average import Average, average
from stepcert_numerics.covariance.comparison import Simulated, simulate_covariances
from stepcert_numerics.covariance.contraction import Contraction, contraction
from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.exact import MAX_EXACT_DIMENSION, MAX_EXACT_WORK, Exact, ExactEquation
from stepcert_numerics.covariance.matrices import Array, after_steps
from stepcert_numerics.covariance.solvers import solver
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS, Limit
from stepcert_numerics.covariance.stationary import Solution, Stationary
from stepcert_numerics.threads import one_blas_thread
from stepcert_theory.errors import InputError, UnstableStepError, checked_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Step = float | Fraction | str
Numbers = Any  # arrays or nested lists of floats, fractions or strings such as "1/3"
_FEW_DIGITS = 3
_WORK_FOR_THREADS = 2e8
_MOST_STEPS = 10**18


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
        self._latest: Solution | None = None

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

    @classmethod
    def from_td(
        cls,
        P: Numbers,
        rewards: Numbers,
        gamma: Step,
        features: Numbers = None,
        *,
        state_weights: Numbers = None,
    ) -> Self:
        """TD(0) with independent samples: s from the stationary law or `state_weights`, then s′ from P[s].

        `rewards` is r(s) or r(s, s′). `features` has one row a state; without it the method is tabular.
        """
        return cls(building.td(P, rewards, gamma, features, state_weights))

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

    def _threads(self) -> AbstractContextManager[object]:
        """An iteration of many short products is faster on one thread."""
        is_short = not self._dynamics.is_small and self.law.noise.work + 4 * self.d**3 < _WORK_FOR_THREADS
        return one_blas_thread() if is_short else nullcontext()

    @cached_property
    def limit(self) -> Limit:
        """`max_step` with the number of digits that were confirmed."""
        with np.errstate(all="ignore"), self._threads():
            limit = stability.step_limit(self._dynamics)
        if limit.trusted_digits < CONFIRMED_DIGITS and self.d <= 8 and self._exact_work <= MAX_EXACT_WORK:
            return Limit(self._exact.limit(limit.step or 1 / abs(self.law.A).max()), CONFIRMED_DIGITS)
        return limit

    def max_step(self) -> float:
        """Second moments stay bounded for the steps below this, and no others; 0 if none is stable."""
        _warn_if_rough("the limit", self.limit.trusted_digits)
        return self.limit.step

    @np.errstate(all="ignore")
    def is_stable(self, eta: Step) -> bool:
        step = inputs.step_size(eta)
        return self._decided(
            step, stability.certified_stability(self._dynamics, step, solver(self._dynamics, step))
        )

    def _decided(self, eta: float, certified: bool | None) -> bool:
        """A certificate settles stability without the limit, which costs more."""
        return eta < self.limit.step * (1 - 1e-12) if certified is None else certified

    def refusal(self, eta: Step | None = None) -> UnstableStepError:
        """The error that an unstable step gets."""
        limit, digits = self.limit.step, self.limit.trusted_digits
        if limit == 0:
            reason = stability.why_no_step_is_stable(self._dynamics)
        else:
            reason = (
                f"eta = {eta} is unstable: second moments stay bounded only for eta < {limit:.10g}; "
                "take a smaller step"
            )
        if digits < CONFIRMED_DIGITS:
            reason += f" (the model is so sensitive to rounding that only {digits} digits are confirmed)"
        return UnstableStepError(reason, limit)

    @np.errstate(all="ignore")
    def _solution(self, eta: Step) -> Solution:
        step, solution = inputs.step_size(eta), self._latest
        if solution is None or solution.eta != step:
            if "limit" in vars(self) and self.limit.rules_out(step):  # solving past it is slow
                raise self.refusal(eta)
            with self._threads():
                solution = Solution(self.law, self._dynamics, step)
                if not self._decided(step, solution.certified_stability()):
                    raise self.refusal(eta)
            solution.require_solved()
            self._latest = solution
        return solution

    @np.errstate(all="ignore")
    def solve(self, eta: Step) -> Stationary:
        """Λ and Σ, with the residual and the number of digits to trust. An unstable step is refused."""
        with self._threads():
            return self._solution(eta).stationary()

    def _trusted_solution(self, eta: Step) -> Solution:
        """For the methods that return a bare matrix, which cannot say how far to trust it."""
        solution = self._solution(eta)
        _warn_if_rough("the covariance", solution.trusted_digits(enough=_FEW_DIGITS), stacklevel=4)
        return solution

    def stationary_covariance(self, eta: Step) -> Array:
        """Λ, the covariance of one iterate in the stationary law."""
        return self._trusted_solution(eta).Lambda

    def long_run_covariance(self, eta: Step) -> Array:
        """Σ, the limit of n·cov(θ̄ₙ)."""
        return self._trusted_solution(eta).Sigma.copy()

    def lag_covariance(self, eta: Step, lag: int) -> Array:
        """cov(θ₀, θ_lag) = E[(θ₀ − θ*)(θ_lag − θ*)ᵀ] = Λ((I − ηA)ᵀ)^lag; a negative lag transposes it."""
        lag = checked_count("lag", lag, -_MOST_STEPS, _MOST_STEPS)
        solution = self._trusted_solution(eta)
        later = after_steps(-solution.eta * self.law.A, abs(lag), solution.Lambda)
        return later if lag < 0 else later.T

    @np.errstate(all="ignore")
    def contraction(self, eta: Step) -> Contraction:
        """The mean-square rate at which coupled runs meet, and a norm in which each step has it."""
        return contraction(self._dynamics, self._solution(eta).eta)

    @np.errstate(all="ignore")
    def average(self, eta: Step, n: int, start: Numbers = None) -> Average:
        """The exact bias and covariance of (θ₁ + … + θₙ)/n, from θ₀ = start (0 by default)."""
        n, offset = checked_count("n", n, 1, _MOST_STEPS), self._offset(start)
        return average(self._solution(eta), n, offset)

    @np.errstate(all="ignore")
    def best_step(self, n: int, start: Numbers = None) -> float:
        """The step, to about 1%, at which `average(eta, n, start)` has the least mean squared error."""
        from stepcert_numerics.covariance.tuning import best_step

        n, offset = checked_count("n", n, 1, _MOST_STEPS), self._offset(start)
        if not self.limit.step:
            raise self.refusal()
        if abs(offset).max() <= 1e-12 * abs(self.law.theta_star).max():
            raise InputError(
                "the start is θ* already, so the shorter the step the better; give another start"
            )
        return best_step(self.law.A, self._solution, self.limit.step, n, offset)

    def _offset(self, start: Numbers) -> Array:
        if start is None:
            return -self.law.theta_star
        point = inputs.shaped("start", start, (self.d,), "one entry a coordinate").astype(float)
        offset: Array = point - self.law.theta_star
        return offset

    def simulate(self, eta: Step, *, replications: int = 64, seed: int = 0) -> Simulated:
        """Λ and Σ from runs of the recursion itself, with standard errors. Moments get Gaussian noise."""
        replications = checked_count("replications", replications, 2, 10**6)
        seed = checked_count("the seed", seed, 0)
        step, eigenvalues = self._solution(eta).eta, self._dynamics.noiseless.eigenvalues
        return simulate_covariances(self.law, step, self.limit.step, eigenvalues, replications, seed)

    def plot(self, eta: Step | None = None) -> Figure:
        """A Matplotlib figure of the variances against the step, up to the limit, with `eta` marked."""
        from stepcert_numerics.covariance.plot import variance_figure

        marked = None if eta is None else inputs.step_size(eta)
        return variance_figure(self.solve, self.max_step(), self.names, marked)

    @property
    def _exact_work(self) -> int:
        return sum(array.size for array in self._recipe.arrays) * (self.d**2 + 20)

    @cached_property
    def _exact(self) -> ExactEquation:
        if self.d > MAX_EXACT_DIMENSION or self._exact_work > MAX_EXACT_WORK:
            raise InputError(
                f"exact results need a small model: d ≤ {MAX_EXACT_DIMENSION}, and at most "
                f"{MAX_EXACT_WORK // (self.d**2 + 20):,} numbers at d = {self.d}; use floating point"
            )
        return ExactEquation(self._recipe.law(exact=True))

    def exact(self, eta: Step) -> Exact:
        """θ*, Σ*, Λ and Σ in fractions, with stability decided exactly. The float 0.1 is read as 1/10."""
        inputs.step_size(eta)
        solution = self._exact.solve(fraction(eta))
        if solution is None:
            raise self.refusal(eta)
        return solution

    def exact_max_step(self) -> Fraction | None:
        """The limit as a fraction, or None if it is not a simple one; most limits are irrational."""
        return self._exact.rational_limit(self.limit.step) if self.limit.step else Fraction(0)


def _warn_if_rough(what: str, digits: int, stacklevel: int = 3) -> None:
    if digits < _FEW_DIGITS:
        message = f"rounding leaves only {digits} trusted digits in {what}; a small model has `exact`"
        warnings.warn(message, LinAlgWarning, stacklevel)
