"""`LinearSA`: a model of θₜ = θₜ₋₁ − η(Aₜθₜ₋₁ − bₜ), and the questions that it answers."""

import warnings
from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.linalg import LinAlgWarning

from stepcert_numerics.arrays import choice, fraction
from stepcert_numerics.chains import SAMPLINGS
from stepcert_numerics.covariance import building, inputs, losses
from stepcert_numerics.covariance.comparison import measure_error
from stepcert_numerics.covariance.contraction import Contraction
from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.exact import simple_fraction_near
from stepcert_numerics.covariance.laws import Rows
from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.results import Average, Exact, MeasuredError, Simulated, Stationary
from stepcert_numerics.covariance.sampling import Independent, Sampling
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS, Limit, why_no_step_is_stable
from stepcert_numerics.covariance.transitions import Transitions
from stepcert_theory.errors import InputError, UnstableStepError, checked_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Step = float | Fraction | str
Numbers = Any  # arrays or nested lists of floats, fractions or strings such as "1/3"
_FEW_DIGITS = 3
_MOST_STEPS = 10**18
_OUR_CALLERS = (str(Path(__file__).parent), str(Path(np.__file__).parent))  # a warning points past these


class SamplingWarning(UserWarning):
    """A figure of a TD model is for independent draws, though the model does not say how it is sampled."""


class LinearSA:
    """Linear stochastic approximation θₜ = θₜ₋₁ − η(Aₜθₜ₋₁ − bₜ). Build one with a `from_` method.

    Let A = EAₜ, Ξ = Aₜ − A, θ* = A⁻¹Ebₜ and Σ* = cov(Aₜθ* − bₜ). If the samples (Aₜ, bₜ) are independent over
    time, the stationary mean is θ*, the stationary covariance solves

        AΛ + ΛAᵀ − ηAΛAᵀ − ηE[ΞΛΞᵀ] = ηΣ*,                                              (18)

    and the long-run covariance is Σ = A⁻¹(Σ* + E[ΞΛΞᵀ])A⁻ᵀ. Samples that follow a Markov chain change
    all three, and the limit on the step.
    """

    def __init__(self, recipe: building.Recipe, sampling: str | None = "independent") -> None:
        self._recipe = recipe
        self.law = recipe.law()
        self.names = recipe.names
        self._dynamics = Dynamics(self.law.A, self.law.noise)
        self._samplings = self._ways_to_sample(sampling)

    def _ways_to_sample(self, sampling: str | None) -> list[Sampling]:
        """The first gives the figures, and a step must be stable for all."""
        parts = self._recipe, self.law, self._dynamics
        if sampling == "independent":
            return [Independent(*parts)]
        if isinstance(self.law, Transitions) and not self.law.has_trajectory:
            if sampling is None:
                return [Independent(*parts)]
            raise InputError(
                "no trajectory of P visits the states as state_weights says; leave them out (episodes take "
                '`restart`), or say sampling = "independent"'
            )
        from stepcert_numerics.covariance.markov.sampling import Markov

        return [Markov(*parts)] if sampling else [Independent(*parts), Markov(*parts)]

    @classmethod
    def from_samples(
        cls, A: Numbers, b: Numbers, weights: Numbers = None, *, transitions: Numbers = None
    ) -> Self:
        """(Aₜ, bₜ) is (A[k], b[k]), with k drawn by `weights`, or else following the chain `transitions`.

        A is k×d×d, or d×d if it is not random; b is k×d. A chain starts in its stationary law.
        """
        sampling = "independent" if transitions is None else "markov"
        return cls(building.samples(A, b, weights, transitions), sampling)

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
        loss: str = "squared",
        ridge: Step = 0,
    ) -> Self:
        """SGD on a `loss` plus ridge·‖θ‖²/2, with one row a step, drawn with replacement.

        The loss is "squared", (y − xᵀθ)²/2, or else "logistic" or "poisson"; those two are linearised at
        their optimum, so that every result is local. An intercept comes first, and is penalised too.
        """
        return cls(building.table(X, y, weights, intercept, names, loss, ridge))

    @classmethod
    def from_td(
        cls,
        P: Numbers,
        rewards: Numbers,
        gamma: Step,
        features: Numbers = None,
        *,
        state_weights: Numbers = None,
        sampling: str | None = None,
        restart: Numbers = None,
    ) -> Self:
        """TD(0). `rewards` is r(s) or r(s, s′). `features` has one row a state; without it TD is tabular.

        `sampling` is "markov", along one trajectory, or "independent": s from the stationary law or
        `state_weights`, then s′ from P[s]. If it is left out, a step counts as stable only if it is so for
        both, and other figures are for independent draws, with a warning. With `restart`, a state or a law,
        a state that is never left ends an episode, and the next begins there.
        """
        stated = None if sampling is None else choice("sampling", sampling, SAMPLINGS)
        return cls(building.td(P, rewards, gamma, features, state_weights, restart), stated)

    @property
    def sampling(self) -> str | None:
        """Either "independent" or "markov"; None for a TD model that leaves it open."""
        return self._samplings[0].name if len(self._samplings) == 1 else None

    def by_sampling(self) -> dict[str, Self]:
        """The model under each sampling that it allows."""
        models = {sampling.name: copy(self) for sampling in self._samplings}
        for model, sampling in zip(models.values(), self._samplings, strict=True):
            model._samplings = [sampling]
        return models

    @property
    def loss(self) -> str | None:
        return self.law.loss

    @property
    def is_table(self) -> bool:
        return isinstance(self.law, Rows | losses.PenalisedRows)

    @property
    def is_local(self) -> bool:
        """Whether the results are those of SGD linearised at θ*."""
        return not self.law.is_linear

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

    def constants(self) -> losses.Constants:
        """The constants m and L of a table's loss: those that hold everywhere, and those at θ*."""
        if not isinstance(self.law, Rows | losses.PenalisedRows):
            raise InputError("the constants m and L are those of a loss on a table; use `from_table`")
        return losses.constants(self.law, self.law.X, self.law.weights)

    @property
    def _strictest(self) -> Sampling:
        return min(self._samplings, key=lambda sampling: sampling.limit.step)

    @property
    def limit(self) -> Limit:
        """`max_step` with the number of digits that were confirmed."""
        return self._strictest.limit

    def max_step(self) -> float:
        """The first step at which second moments no longer stay bounded; 0 if no short step is stable."""
        _warn_if_rough("the limit", self.limit.trusted_digits)
        return self.limit.step

    @np.errstate(all="ignore")
    def is_stable(self, eta: Step) -> bool:
        step = inputs.step_size(eta)
        return all(sampling.is_stable(step) for sampling in self._samplings)

    def refusal(self, eta: Step | None = None) -> UnstableStepError:
        """The error that an unstable step gets."""
        limit, digits, is_markov = (
            self.limit.step,
            self.limit.trusted_digits,
            self._strictest.name == "markov",
        )
        if limit == 0:
            why = why_no_step_is_stable(self._dynamics, sign_is_given=not isinstance(self.law, Transitions))
            reason = f"no {'short ' if is_markov else ''}step size is stable: {why}"
        elif is_markov:
            reason = (
                f"eta = {eta} is unstable when the samples follow the chain: second moments stay bounded for "
                f"eta < {limit:.10g}; take a smaller step"
            )
        else:
            reason = (
                f"eta = {eta} is unstable: second moments {'near θ* ' if self.is_local else ''}stay "
                f"bounded only for eta < {limit:.10g}; take a smaller step"
            )
        if digits < CONFIRMED_DIGITS:
            reason += f" (the model is so sensitive to rounding that only {digits} digits are confirmed)"
        return UnstableStepError(reason, limit)

    def _figures(self) -> Sampling:
        if self.sampling is None:
            message = (
                "this figure is for transitions drawn independently, and differs along a trajectory; "
                'give from_td sampling="markov" or sampling="independent"'
            )
            warnings.warn(message, SamplingWarning, skip_file_prefixes=_OUR_CALLERS)
        return self._samplings[0]

    @np.errstate(all="ignore")
    def require_stable(self, eta: Step) -> float:
        """The step as a float, or else `refusal`."""
        step = inputs.step_size(eta)
        if not all(sampling.is_stable(step, to_solve=True) for sampling in self._samplings):
            raise self.refusal(eta)
        return step

    @np.errstate(all="ignore")
    def solve(self, eta: Step) -> Stationary:
        """The mean, Λ and Σ, with the residual and the digits to trust. An unstable step is refused."""
        step = self.require_stable(eta)
        return self._figures().stationary(step)

    @np.errstate(all="ignore")
    def _trusted(self, eta: Step) -> Stationary:
        """For the methods that return a bare matrix, which cannot say how far to trust it."""
        step = self.require_stable(eta)
        solution = self._figures().stationary(step, _FEW_DIGITS)
        _warn_if_rough("the covariance", solution.trusted_digits)
        return solution

    def stationary_mean(self, eta: Step) -> Array:
        """The mean of one iterate in the stationary law. A chain or a curved loss moves it off θ*."""
        return self.solve(eta).stationary_mean

    def stationary_covariance(self, eta: Step) -> Array:
        """Λ, the covariance of one iterate in the stationary law."""
        return self._trusted(eta).stationary_covariance

    def long_run_covariance(self, eta: Step) -> Array:
        """Σ, the limit of n·cov(θ̄ₙ)."""
        return self._trusted(eta).long_run_covariance

    def lag_covariance(self, eta: Step, lag: int) -> Array:
        """cov(θ₀, θ_lag), which is Λ((I − ηA)ᵀ)^lag for independent samples; a negative lag transposes it."""
        lag = checked_count("lag", lag, -_MOST_STEPS, _MOST_STEPS)
        later = self._samplings[0].lag_covariance(self._trusted(eta).eta, abs(lag))
        return later if lag < 0 else later.T

    @np.errstate(all="ignore")
    def contraction(self, eta: Step) -> Contraction:
        """The mean-square rate at which coupled runs meet, and a norm in which each step has it."""
        step = self.require_stable(eta)
        return self._figures().contraction(step)

    @np.errstate(all="ignore")
    def average(self, eta: Step, n: int, start: Numbers = None) -> Average:
        """The bias and covariance of (θ₁ + … + θₙ)/n, from θ₀ = start (0 by default)."""
        n, offset, step = checked_count("n", n, 1, _MOST_STEPS), self._offset(start), self.require_stable(eta)
        return self._figures().average(step, n, offset)

    @np.errstate(all="ignore")
    def measured_error(self, eta: Step, n: int, start: Numbers = None) -> MeasuredError | None:
        """A check on `average` by short runs on a curved loss. None for a linear model, or a large n."""
        n, offset, step = checked_count("n", n, 1, _MOST_STEPS), self._offset(start), inputs.step_size(eta)
        return measure_error(self.law, step, n, offset) if self.is_local else None

    @np.errstate(all="ignore")
    def best_step(self, n: int, start: Numbers = None) -> float:
        """The step, to about 1%, at which `average(eta, n, start)` has the least mean squared error.

        If the sampling is left open, it is the larger of the two errors that is made least. Where
        `measured_error` contradicts `average` at the step so found, the measured error is made least.
        """
        from stepcert_numerics.covariance.tuning import best_step

        n, offset = checked_count("n", n, 1, _MOST_STEPS), self._offset(start)
        if not self.limit.step:
            raise self.refusal()
        if abs(offset).max() <= 1e-12 * abs(self.law.theta_star).max():
            raise InputError(
                "the start is θ* already, so the shorter the step the better; give another start"
            )

        def error(eta: float) -> float:
            if not all(sampling.is_stable(eta, to_solve=True) for sampling in self._samplings):
                return np.inf
            return max(s.average(eta, n, offset, rough=True).mean_squared_error for s in self._samplings)

        def least_error(eta: float) -> float:
            return max(sampling.least_error(eta, n, offset) for sampling in self._samplings)

        def error_in_runs(eta: float) -> float:
            runs = self.measured_error(eta, n, start)
            assert runs is not None
            return runs.value

        longest = min(self.limit.step, self.law.longest_advised_step)
        step = best_step(error, least_error, longest)
        measured = self.measured_error(step, n, start)
        if measured and measured.contradicts(error(step)):
            return best_step(error_in_runs, least_error, longest)
        return step

    def _offset(self, start: Numbers) -> Array:
        if start is None:
            return -self.law.theta_star
        point = inputs.shaped("start", start, (self.d,), "one entry a coordinate").astype(float)
        offset: Array = point - self.law.theta_star
        return offset

    @np.errstate(all="ignore")
    def simulate(self, eta: Step, *, replications: int = 64, seed: int = 0) -> Simulated:
        """The mean, Λ and Σ from runs of the method, with standard errors. Moments get Gaussian noise."""
        replications = checked_count("replications", replications, 2, 10**6)
        seed, step = checked_count("the seed", seed, 0), self.require_stable(eta)
        return self._figures().simulate(step, replications, seed)

    def plot(self, eta: Step | None = None) -> Figure:
        """A Matplotlib figure of the variances against the step, up to the limit, with `eta` marked."""
        from stepcert_numerics.covariance.plot import variance_figure

        if not self.max_step():
            raise self.refusal()
        solvers = {name: model.solve for name, model in self.by_sampling().items()}
        marked = None if eta is None else inputs.step_size(eta)
        is_quick = self._dynamics.is_small and (self.sampling == "independent" or self._recipe.size < 1000)
        return variance_figure(solvers, self.limit.step, self.names, marked, 48 if is_quick else 14)

    def exact(self, eta: Step) -> Exact:
        """θ*, Σ*, the mean, Λ and Σ in fractions, with stability decided exactly. 0.1 is read as 1/10."""
        inputs.step_size(eta)
        solutions = [sampling.exact(fraction(eta)) for sampling in self._samplings]
        if solutions[0] is None or None in solutions:
            raise self.refusal(eta)
        self._figures()
        return solutions[0]

    def exact_max_step(self) -> Fraction | None:
        """The limit as a fraction, or None if it is not a simple one; most limits are irrational."""
        if not self.limit.step:
            return Fraction(0)
        _ = self._strictest.exact_law  # refuses a model that has no fractions
        guess = simple_fraction_near(self.limit.step)
        return guess if guess is not None and self._strictest.is_singular(guess) else None


def _warn_if_rough(what: str, digits: int) -> None:
    if digits < _FEW_DIGITS:
        message = f"rounding leaves only {digits} trusted digits in {what}; a small model has `exact`"
        warnings.warn(message, LinAlgWarning, skip_file_prefixes=_OUR_CALLERS)
