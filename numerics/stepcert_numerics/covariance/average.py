"""The exact mean and covariance of θ̄ₙ = (θ₁ + … + θₙ)/n from a fixed start.

With B = I − ηA, m = Eθ − θ*, V = cov θ, S the sum of the iterates, C = cov(θ, S) and W = cov S, a step is

    m₊ = Bm,   V₊ = BVBᵀ + η²(cov(w − Ξm) + E[ΞVΞᵀ]),   C₊ = BC + V₊,   W₊ = W + BC + (BC)ᵀ + V₊.

It is linear in (1, m, mmᵀ, V, C, W), so a small model takes n steps in log n squarings. Once the start is
forgotten, the sums over time are geometric series, which a model of any size gets in two more solves. In
between, a large model takes its steps in a few implicit pieces.
"""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy import linalg

from stepcert_numerics.covariance import evolution
from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.matrices import (
    Array,
    after_steps,
    diagonal_scale,
    pack,
    symmetric_part,
    unpack,
)
from stepcert_numerics.covariance.results import Average
from stepcert_numerics.covariance.solvers import solver
from stepcert_numerics.covariance.stability import certificate
from stepcert_numerics.covariance.stationary import Solution
from stepcert_theory.errors import InputError

_MOST_WORK = 2e12  # floating-point operations, about a minute
_WORK_FOR_EVERY_DIGIT = 3e10  # below it, the steps are never taken in pieces


class _State(NamedTuple):
    one: Array
    m: Array
    mm: Array
    V: Array
    C: Array
    W: Array

    def flat(self) -> Array:
        C = self.C.reshape(*self.one.shape[:-1], -1)
        return np.concatenate([self.one, self.m, pack(self.mm), pack(self.V), C, pack(self.W)], axis=-1)

    @staticmethod
    def cuts(d: int) -> list[int]:
        half = d * (d + 1) // 2
        return list(accumulate([1, d, half, half, d * d]))

    @classmethod
    def of(cls, flat: Array, d: int) -> _State:
        one, m, mm, V, C, W = np.split(flat, cls.cuts(d), axis=-1)
        return cls(one, m, unpack(mm), unpack(V), C.reshape(*flat.shape[:-1], d, d), unpack(W))


def bias(A: Array, eta: float, n: int, offset: Array) -> Array:
    """The pair (m, the sum of the m so far) moves linearly."""
    d, zero = len(A), np.zeros_like(A)
    change = np.block([[-eta * A, zero], [np.eye(d) - eta * A, zero]])
    return after_steps(change, n, np.concatenate([offset, np.zeros(d)]), [d])[d:] / n


def average(solution: Solution, n: int, offset: Array, *, rough: bool = False) -> Average:
    if _has_forgotten_start(solution, n, 20 if rough else 100):
        W = _settled_sum(solution, n, offset)
    else:
        W = _unsettled_sum(solution, n, offset, rough)
    # The mean of a scheme that is not linear settles beside θ*.
    mean = solution.bias + bias(solution.law.A, solution.eta, n, offset - solution.bias)
    return Average(n, mean, symmetric_part(W) / float(n) ** 2)


def _has_forgotten_start(solution: Solution, n: int, exponent: float) -> bool:
    """Whether Tⁿ, and so Bⁿ, is below exp(−exponent): if (L − ηQ)(P) ⪰ gP ≻ 0, then Tⁿ(P) ⪯ (1 − ηg)ⁿP."""
    P = certificate(solution.dynamics, solution.eta, solution.solve)
    try:
        g = 1 / linalg.eigvalsh(P, solution.dynamics.left_side(P, solution.eta))[-1]
    except ValueError, np.linalg.LinAlgError:
        return False
    return bool(n * solution.eta * g > exponent)


def _settled_sum(solution: Solution, n: int, offset: Array) -> Array:
    """W = Σₜ (KₜVₜ + VₜKₜᵀ − Vₜ), with Kₜ = (ηA)⁻¹(I − Bⁿ⁻ᵗ⁺¹), less the terms that have died away."""
    law, dynamics, eta, Lambda = solution.law, solution.dynamics, solution.eta, solution.Lambda
    R = law.A_inverse / eta
    sum_of_mm = solver(dynamics.without_noise, eta)(np.outer(offset, offset)) / eta
    forcing = dynamics.spread(sum_of_mm) - 2 * law.coupling(R @ offset)
    excess = solution.solve(eta * forcing - solution.X) + Lambda  # the sum of Vₜ − Λ over t ≥ 1
    W: Array = n * solution.Sigma + 2 * R @ (excess - R @ Lambda + Lambda) - excess
    return W


def _unsettled_sum(solution: Solution, n: int, offset: Array, rough: bool) -> Array:
    law, dynamics, eta, d = solution.law, solution.dynamics, solution.eta, len(offset)
    zero = np.zeros((d, d))
    state = _State(np.ones(1), offset, np.outer(offset, offset), zero, zero, zero)
    size = len(state.flat())
    spread = min(law.noise.work, 3 * d**4) if dynamics.is_tabulated else law.noise.work
    step = 3e6 + (0 if dynamics.is_small else 12 * d**3 + 2 * spread)
    squaring = size**3 * max(1, np.log2(8 * n / size)) if dynamics.is_small else np.inf
    solving = 6 * step * (evolution.ROUGH_SOLVES if rough else evolution.USUAL_SOLVES)
    cheapest = min(n * step, squaring)
    if min(cheapest, solving) > _MOST_WORK:
        raise InputError(
            f"at eta = {eta:.3g} the start may still matter after {n:,} steps, and following them "
            f"would take too long at d = {d}; take fewer steps, or many more, or scale the coordinates alike"
        )
    if cheapest > max(solving, 0 if rough else _WORK_FOR_EVERY_DIGIT):
        try:
            return _sum_in_pieces(solution, n, state, rough)
        except InputError:  # it oscillates
            if cheapest > _MOST_WORK:
                raise
    if squaring < n * step:
        change = _change(law, dynamics, eta, _State.of(np.eye(size), d)).flat().T
        return _State.of(after_steps(change, n, state.flat(), _State.cuts(d)), d).W
    for _ in range(n):
        state = _State(*map(np.add, state, _change(law, dynamics, eta, state), strict=False))
    return state.W


def _sum_in_pieces(solution: Solution, n: int, start: _State, rough: bool) -> Array:
    d = len(start.m)

    def distance(one: Array, other: Array) -> float:
        scale = diagonal_scale(_State.of(other, d).W)
        return float(abs(_State.of(one - other, d).W / np.outer(scale, scale)).max())

    rates = solution.eta * solution.dynamics.noiseless.eigenvalues
    modes = np.concatenate([-rates, -rates * (2 - rates), abs(rates) ** 2 - 2 * rates.real])
    resolvent = partial(_resolvent, solution, 1e-5 if rough else 1e-12)
    return _State.of(evolution.evolve(resolvent, start.flat(), n, modes, None if rough else distance), d).W


def _resolvent(solution: Solution, tolerance: float, shift: float) -> Callable[[Array], Array]:
    """A part X of the result has shift·X − (its change) = given, so that change is known with it."""
    law, dynamics, eta, d = solution.law, solution.dynamics, solution.eta, solution.dynamics.d
    first = np.linalg.inv(shift * np.eye(d) + eta * law.A)
    noiseless, second = dynamics.noiseless.solver(eta, -shift / eta), solver(dynamics, eta, -shift / eta)

    def solve(flat: Array) -> Array:
        given = _State.of(flat, d)
        one, m, mm = given.one / shift, first @ given.m, symmetric_part(noiseless(given.mm)) / eta
        innovation = one * law.sigma_star + dynamics.spread(mm) - 2 * law.coupling(m, dynamics.is_tabulated)
        V = second(given.V / eta + eta * innovation, tolerance)
        V_next = (1 + shift) * V - given.V
        C = first @ (given.C + V_next)
        W = (given.W + 2 * symmetric_part(C - eta * law.A @ C) + V_next) / shift
        return _State(one, m, mm, V, C, W).flat()

    return solve


def _change(law: Law, dynamics: Dynamics, eta: float, state: _State) -> _State:
    """What one step adds to a state, or to a stack of states."""

    def drift(X: Array) -> Array:
        AX = law.A @ X
        return -eta * symmetric_part(2 * AX - eta * AX @ law.A.T)

    one, m, mm, V, C, _ = state
    coupling = law.coupling(m, dynamics.is_tabulated)
    innovation = one[..., None] * law.sigma_star + dynamics.spread(V + mm) - 2 * coupling
    V_change = drift(V) + eta**2 * innovation
    V_next, C_drift = V + V_change, -eta * law.A @ C
    W_change = 2 * symmetric_part(C + C_drift) + V_next
    return _State(0 * one, -eta * m @ law.A.T, drift(mm), V_change, C_drift + V_next, W_change)
