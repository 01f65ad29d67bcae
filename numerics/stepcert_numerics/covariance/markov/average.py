"""The mean and covariance of θ̄ₙ = (θ₁ + … + θₙ)/n from a fixed start, with the chain in its stationary law.

Beside m and Y of `stationary`, let S be the sum of the x so far, s = ES and C = ExSᵀ given the state, and
W = ESSᵀ. A step is linear in them all:

    s₊ = Rs + m₊,    C₊ = Σ(MₑC + ηwₑsᵀ) + Y₊,    W₊ = W + the mean of (C₊ + C₊ᵀ − Y₊).

It is repeated, squared or taken in a few implicit pieces, whichever costs least.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stepcert_numerics.covariance import evolution
from stepcert_numerics.covariance.markov.equations import Solver, as_matrices, as_unknown
from stepcert_numerics.covariance.markov.stationary import Moments
from stepcert_numerics.covariance.matrices import Array, after_steps, diagonal_scale, symmetric_part
from stepcert_numerics.covariance.results import Average

_MOST_SQUARED_STEPS = 10**7  # the chain's own rounding grows with n


class _State(NamedTuple):
    one: Array
    m: Array
    s: Array
    Y: Array
    C: Array
    W: Array

    def flat(self) -> Array:
        return np.concatenate([part.ravel() for part in self])

    def like(self, flat: Array) -> _State:
        parts = np.split(flat, np.cumsum([part.size for part in self[:-1]]))
        return _State(*(new.reshape(old.shape) for new, old in zip(parts, self, strict=True)))


class _Motion:
    def __init__(self, moments: Moments, n: int, offset: Array, tolerance: float) -> None:
        self.n = n
        self.moments, self.chain, self.eta, self.tolerance = moments, moments.chain, moments.eta, tolerance
        self.first, self.second = moments.first.equations, moments.second.equations
        k, d = moments.m.shape
        m = np.tile(offset - moments.bias, (k, 1))
        Y = as_unknown(m[:, :, None] * m[:, None])
        self.start = _State(np.ones(1), m, 0 * m, Y, np.zeros((k, d, d)), np.zeros((d, d)))
        self._push = moments.forced(moments.w, np.ones((k, 1)))

    def _W_change(self, C_next: Array, Y_next: Array) -> Array:
        return symmetric_part(self.chain.mean(2 * C_next - as_matrices(Y_next)))

    def change(self, flat: Array) -> Array:
        one, m, s, Y, C, _ = self.start.like(flat)
        m_change = (one * self._push - self.first(m[:, :, None], self.eta))[:, :, 0]
        Y_change = as_unknown(self.moments.innovation(m, one)) - self.second(Y, self.eta)
        C_change = (
            self.moments.forced(self.moments.w, s) + as_matrices(Y + Y_change) - self.first(C, self.eta)
        )
        s_change = m + m_change - self.chain.unmixed(s)
        W_change = self._W_change(C + C_change, Y + Y_change)
        return _State(0 * one, m_change, s_change, Y_change, C_change, W_change).flat()

    def resolvent(self, shift: float) -> Callable[[Array], Array]:
        """A part X of the solution has shift·X − (its change) = given, so that change is known with it."""
        chain, moments, mixing = self.chain, self.moments, self.chain.resolvent(shift)
        solve_m, solve_C, solve_Y = (
            Solver(equations, self.eta, shift, remembers=True)
            for equations in (self.first, self.first, self.second)
        )

        def solve(flat: Array) -> Array:
            given = self.start.like(flat)
            one = given.one / shift
            m = solve_m(given.m[:, :, None] + one * self._push, self.tolerance)[:, :, 0]
            added = given.s + (1 + shift) * m - given.m
            s = chain.mean(added) / shift + mixing(added)
            Y = solve_Y(given.Y + as_unknown(moments.innovation(m, one)), self.tolerance)
            Y_next = (1 + shift) * Y - given.Y
            C = solve_C(given.C + moments.forced(moments.w, s) + as_matrices(Y_next), self.tolerance)
            W = (given.W + self._W_change((1 + shift) * C - given.C, Y_next)) / shift
            return _State(one, m, s, Y, C, W).flat()

        return solve

    def sums(self, flat: Array) -> tuple[Array, Array]:
        """The mean and covariance of S."""
        state = self.start.like(flat)
        total = self.chain.mean(state.s)
        return total, state.W - np.outer(total, total)

    def distance(self, one: Array, other: Array) -> float:
        """Relative to the covariance of S, unless that is lost in the rounding of larger terms."""
        larger = self.start.like(other).W + self.n * self.moments.Lambda
        scale = diagonal_scale(self.sums(other)[1] + 1e-3 * larger)
        return float(abs((self.sums(one)[1] - self.sums(other)[1]) / np.outer(scale, scale)).max())


def average(moments: Moments, n: int, offset: Array, *, rough: bool = False) -> Average:
    motion = _Motion(moments, n, offset, 1e-6 if rough else 1e-11)
    state, step = motion.start.flat(), 3e-4 + 4 * moments.moves.seconds + 5e-8 * motion.start.C.size
    stepping = n * step
    squaring = len(state) * step + 8e-11 * len(state) ** 3 * np.log2(2 * n)
    solving = (evolution.ROUGH_SOLVES if rough else evolution.USUAL_SOLVES) * 12 * step
    if not rough:  # the pieces leave out the ripple of a periodic chain, so pay a little for every step
        solving = max(solving, 5.0 if moments.chain.period > 1 else 0.5)
    if n <= _MOST_SQUARED_STEPS and squaring < min(stepping, solving):
        state = after_steps(np.array([motion.change(x) for x in np.eye(len(state))]).T, n, state)
    elif stepping < solving:
        for _ in range(n):
            state += motion.change(state)
    else:
        modes = -moments.eta * motion.first.dynamics.noiseless.eigenvalues
        modes = modes[abs(1 + modes) < 1]  # those of the mean matrix: a guide to the slow ones only
        modes = np.append(modes[abs(modes) < 0.5], 0)
        state = evolution.evolve(motion.resolvent, state, n, modes, None if rough else motion.distance)
    total, covariance = motion.sums(state)
    return Average(n, moments.bias + total / n, covariance / float(n) ** 2)
