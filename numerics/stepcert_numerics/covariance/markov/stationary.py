"""The stationary mean, Λ, Σ and the lag covariances along a chain, in floats or in fractions.

Let x = θ − Eθ and wₑ = bₑ − AₑEθ, so that a move e sends x to Mₑx + ηwₑ, with Mₑ = I − ηAₑ. Given the state,

    m = Ex           m₊ = Σ(Mₑm + ηwₑ)
    Y = Exxᵀ         Y₊ = Σ(MₑYMₑᵀ + η(Mₑmwₑᵀ + wₑmᵀMₑᵀ) + η²wₑwₑᵀ)
    C = Exx₀ᵀ        C₊ = Σ(MₑC + ηwₑhᵀ),   where h = Ex₀ follows h₊ = Rh.

Λ is the mean of Y, and Σ comes from the sum of C over all lags, which is one more solve.
"""

from functools import cached_property
from typing import Any

import numpy as np

from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.markov.equations import FirstMoments, Solver, as_matrices, as_unknown
from stepcert_numerics.covariance.matrices import EPSILON, Array, after_steps, symmetric_part
from stepcert_numerics.covariance.results import Stationary
from stepcert_theory.errors import InputError

_LONGEST_LAG = 10**8  # the chain's own rounding grows with the lag
_MOST_SECONDS = 60


class Moments:
    """At a stable step. `second` solves the equation of the second moments there."""

    def __init__(self, law: Law, first: FirstMoments, second: Solver) -> None:
        self.law, self.moves, self.chain, self.eta = law, first.moves, first.chain, second.eta
        self.first, self.second = Solver(first, self.eta), second
        w = self.moves.residuals(law.theta_star)
        self._mean_forcing = self.forced(w, np.ones((self.chain.states, 1), w.dtype))
        self._shifts = self.first(self._mean_forcing)
        self.bias = self.chain.mean(self._shifts)[:, 0]
        self.m = self._shifts[:, :, 0] - self.bias
        self.w = self.moves.residuals(law.theta_star + self.bias)

    def forced(self, w: Array, h: Array) -> Array:
        """Σηwₑhᵀ."""
        return np.asarray(self.eta * self.moves.outer(w, h[self.moves.origins]))

    def innovation(self, m: Array, weight: Any = 1) -> Array:
        """What a step adds to Y, when the mean is m. The terms without m count `weight` times."""
        moved = m[self.moves.origins] - self.eta * self.moves.applied(m)
        return symmetric_part(self.eta * self.moves.outer(self.w, 2 * moved + weight * self.eta * self.w))

    @cached_property
    def _forcing(self) -> Array:
        return as_unknown(self.innovation(self.m))

    @cached_property
    def Y(self) -> Array:
        return as_matrices(self.second(self._forcing))

    @cached_property
    def _lag_forcing(self) -> Array:
        return np.asarray(self.Y + self.forced(self.w, self.chain.total_effect(self.m)))

    @cached_property
    def _lag_sums(self) -> Array:
        return self.first(self._lag_forcing)

    @property
    def Lambda(self) -> Array:
        return self.chain.mean(self.Y)

    @property
    def Sigma(self) -> Array:
        return np.asarray(2 * symmetric_part(self.chain.mean(self._lag_sums)) - self.Lambda)

    def lag_covariance(self, lag: int) -> Array:
        """Eθ_lag θ₀ᵀ about the mean, for a lag of 0 or more."""
        equations, (k, d) = self.first.equations, self.m.shape

        def change(state: Array) -> Array:
            C, h = state[:, :d], state[:, d]
            C_change = self.forced(self.w, h) - equations(C, self.eta)
            return np.concatenate([C_change, -self.chain.unmixed(h)[:, None]], axis=1)

        state, size = np.concatenate([self.Y, self.m[:, None]], axis=1), k * (d + 1)
        stepping = lag * (1e-4 + 2 * self.moves.seconds)
        squaring = 8e-11 * size**3 * np.log2(2 + lag) + k * 2 * self.moves.seconds if size < 4000 else np.inf
        if lag > _LONGEST_LAG or min(stepping, squaring) > _MOST_SECONDS:
            raise InputError(f"the lag {lag:,} is too long to follow along this chain; take a shorter one")
        if squaring < stepping:
            columns = np.array_split(np.eye(size).reshape(k, d + 1, size), k, axis=2)
            matrix = np.concatenate([change(part) for part in columns], axis=2).reshape(size, size)
            state = after_steps(matrix, lag, state.reshape(size, d)).reshape(state.shape)
        else:
            for _ in range(lag):
                state += change(state)
        return self.chain.mean(state[:, :d])

    def stationary(self, relaxation: float) -> Stationary:
        """The error is estimated by solving for each residual, and from the rounding of the model itself."""
        Lambda, Sigma, mean = self.Lambda, self.Sigma, self.chain.mean
        if not np.isfinite(Sigma).all() or Lambda.diagonal().min() < -1e-6 * Lambda.diagonal().max():
            raise InputError(
                f"at eta = {self.eta:.10g} the moments along the chain are too nearly singular for floating "
                "point; take a step further below the limit, or rescale the problem"
            )
        Y = as_unknown(self.Y)
        residual = self._forcing - self.second.equations(Y, self.eta)
        lag_residual = self._lag_forcing - self.first.equations(self._lag_sums, self.eta)
        variances = Lambda.diagonal()
        errors = [
            _largest_ratio(mean(as_matrices(self.second(residual, 0.01))).diagonal(), variances),
            _largest_ratio(
                mean(self.first(lag_residual, 0.01)).diagonal(), abs(Sigma.diagonal()) + variances
            ),
            _largest_ratio(self.law.sigma_star_error.diagonal(), self.law.sigma_star.diagonal()),
            EPSILON * (1 + relaxation * self.eta * np.linalg.norm(self.law.A_magnitude.diagonal())),
        ]
        size = float(np.linalg.norm(residual))
        for covariance in (Lambda, Sigma):  # a variance of 0 may round to either side
            np.fill_diagonal(covariance, covariance.diagonal().clip(min=0))
        return Stationary(
            eta=self.eta,
            stationary_covariance=Lambda,
            long_run_covariance=Sigma,
            residual=size / self.eta / self.chain.states**0.5,
            backward_error=size and size / float(np.linalg.norm(2 * abs(Y) + abs(self._forcing))),
            trusted_digits=int(-np.log10(min(100 * np.nan_to_num(errors, nan=1).max(), 1))),
            stationary_mean=self.law.theta_star + self.bias,
            stationary_bias=self.bias.copy(),
        )


def _largest_ratio(errors: Array, sizes: Array) -> float:
    return float(abs(errors[sizes != 0] / sizes[sizes != 0]).max(initial=0))
