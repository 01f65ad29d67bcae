"""The exact mean and covariance of θ̄ₙ = (θ₁ + … + θₙ)/n from a fixed start.

With B = I − ηA, m = Eθ − θ*, V = cov θ, S the sum of the iterates, C = cov(θ, S) and W = cov S, a step is

    m₊ = Bm,   V₊ = BVBᵀ + η²(cov(w − Ξm) + E[ΞVΞᵀ]),   C₊ = BC + V₊,   W₊ = W + BC + (BC)ᵀ + V₊.

It is linear in (1, m, mmᵀ, V, C, W), so a small model takes n steps in log n squarings.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from numerics.covariance.dynamics import Dynamics
from numerics.covariance.laws import Law
from numerics.covariance.matrices import Array, after_steps, pack, symmetric_part, unpack
from theory.errors import InputError

_MOST_WORK = 2e12  # floating-point operations, about a minute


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

    @classmethod
    def of(cls, flat: Array, d: int) -> "_State":
        half = d * (d + 1) // 2
        one, m, mm, V, C, W = np.split(flat, np.cumsum([1, d, half, half, d * d]), axis=-1)
        return cls(one, m, unpack(mm), unpack(V), C.reshape(*flat.shape[:-1], d, d), unpack(W))


def average(law: Law, dynamics: Dynamics, eta: float, n: int, offset: Array) -> Average:
    d = dynamics.d
    zero = np.zeros((d, d))
    state = _State(np.ones(1), offset, np.outer(offset, offset), zero, zero, zero)
    size = len(state.flat())
    step_work = 3e6 + 12 * d**3 + law.noise.work
    if dynamics.is_small and 2 * size**3 * n.bit_length() < n * 3e6:
        change = _change(law, dynamics, eta, _State.of(np.eye(size), d)).flat().T
        state = _State.of(after_steps(change, n, state.flat()), d)
    else:
        most_steps = n if dynamics.is_small else int(_MOST_WORK / step_work)
        state = _stepwise(law, dynamics, eta, n, state, most_steps)

    # The pair (m, sum of the m so far) moves linearly too.
    drift = np.block([[-eta * law.A, zero], [np.eye(d) - eta * law.A, zero]])
    total = after_steps(drift, n, np.concatenate([offset, np.zeros(d)]))[d:]
    return Average(n, total / n, symmetric_part(state.W) / float(n) ** 2)


def _change(law: Law, dynamics: Dynamics, eta: float, state: _State) -> _State:
    """What one step adds to a state, or to a stack of states."""

    def drift(X: Array) -> Array:
        AX = law.A @ X
        return -eta * symmetric_part(2 * AX - eta * AX @ law.A.T)

    one, m, mm, V, C, _ = state
    innovation = one[..., None] * law.sigma_star + dynamics.spread(V + mm) - 2 * law.coupling(m)
    V_change = drift(V) + eta**2 * innovation
    V_next, C_drift = V + V_change, -eta * law.A @ C
    W_change = 2 * symmetric_part(C + C_drift) + V_next
    return _State(0 * one, -eta * m @ law.A.T, drift(mm), V_change, C_drift + V_next, W_change)


def _stepwise(law: Law, dynamics: Dynamics, eta: float, n: int, state: _State, most_steps: int) -> _State:
    refusal = InputError(
        f"the exact average at n = {n:,} takes more than {most_steps:,} steps of a model this large, which "
        "has not settled by then; take a smaller n, or use long_run_covariance(eta)/n"
    )
    values = dynamics.noiseless.eigenvalues
    if min(n, 20 / (eta * values.real.min())) > most_steps:
        raise refusal
    peaks = np.zeros((3, dynamics.d))
    for t in range(1, min(n, most_steps) + 1):
        change = _change(law, dynamics, eta, state)
        state = _State(*(old + new for old, new in zip(state, change, strict=True)))
        peaks = np.maximum(peaks, abs(np.stack([state.m, state.V.diagonal(), state.C.diagonal()])))
        moves = abs(np.stack([change.m, change.V.diagonal(), change.C.diagonal()]))
        if t == n or (t > dynamics.d and (moves <= 1e-14 * peaks).all()):
            # Once the start is forgotten, every step adds the same to W.
            return state._replace(W=state.W + (n - t) * change.W)
    raise refusal
