"""Markov chains, and linear stochastic approximation whose samples follow one."""

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from stepcert.strategies import parts
from stepcert.strategies.linear import checked_matrices, samples_about, step_within
from stepcert_numerics.chains import stationary_law
from stepcert_numerics.covariance import LinearSA
from stepcert_numerics.models import SampledLSA, Walk
from stepcert_numerics.models.base import Array
from stepcert_theory.errors import InputError

KINDS = ("mixing", "sticky", "periodic", "nearly-reducible")


class MarkovProblem(SampledLSA):
    """θ₊ = θ − η(Aₖθ − bₖ), with k following the chain `transitions`, at a mean-square stable step `eta`."""

    def __init__(self, A: ArrayLike, b: ArrayLike, transitions: ArrayLike, eta: float) -> None:
        self.transitions, self.eta = np.array(transitions, float), eta
        self.model = LinearSA.from_samples(A, b, transitions=self.transitions)
        pi, (now, then) = stationary_law(self.transitions, ""), np.nonzero(self.transitions)
        super().__init__(A, b, pi, Walk.of(now, then, self.transitions[now, then], pi, now))


def markov_chains(
    *, min_states: int = 2, max_states: int = 5, kind: str | None = None
) -> st.SearchStrategy[Array]:
    """Transition matrices in which every state leads to every other.

    `kind` is "mixing", "sticky" (a state stays with a chance from 3/4 to 63/64), "periodic" or
    "nearly-reducible" (two groups, joined by weights from 1/16 to 1/256). By default all four come up.
    """
    if kind is not None and kind not in KINDS:
        raise InputError(f"kind is {kind!r}; choose from {', '.join(KINDS)}")
    states = parts.counts("states", min_states, max_states, floor=2)
    return st.one_of([_chains(one, states) for one in ([kind] if kind else KINDS)])


@st.composite
def _chains(draw: st.DrawFn, kind: str, counts: st.SearchStrategy[int]) -> Array:
    k = draw(counts)
    states = np.arange(k)
    if kind == "periodic":
        period = draw(st.integers(2, k))
        weights = draw(parts.whole_arrays(1, 3, k, k)) * ((states[:, None] + 1 - states) % period == 0)
    else:
        weights = draw(parts.whole_arrays(0, 3, k, k)) + np.roll(np.eye(k), 1, axis=1) + np.eye(k)
    if kind == "nearly-reducible":
        group = states < draw(st.integers(1, k - 1))
        weights *= np.where(group[:, None] == group, 1, 0.5 ** draw(st.integers(4, 8)))
    leaving = 0.5 ** draw(st.integers(2, 6)) if kind == "sticky" else 1
    return np.asarray(leaving * weights / weights.sum(axis=1, keepdims=True) + (1 - leaving) * np.eye(k))


def markov_problems(
    matrices: st.SearchStrategy[Array] | None = None,
    chains: st.SearchStrategy[Array] | None = None,
    *,
    min_noise: float = 0.0,
    max_noise: float = 1.0,
    min_step_fraction: float = 0.05,
    max_step_fraction: float = 0.95,
) -> st.SearchStrategy[MarkovProblem]:
    """Linear schemes with one sample for each state of a chain from `chains`, by default `markov_chains()`.

    The other arguments are as in `linear_problems`, and the step retreats from the limit as it does there.
    """
    if chains is not None and not isinstance(chains, st.SearchStrategy):
        raise InputError("chains must be a strategy; for one chain, give hypothesis.strategies.just(P)")
    parts.check_range("noise", min_noise, max_noise, zero_allowed=True)
    parts.check_range("step_fraction", min_step_fraction, max_step_fraction, below=1)
    return _problems(
        checked_matrices(matrices),
        markov_chains() if chains is None else chains,
        parts.numbers(min_noise, max_noise),
        parts.numbers(min_step_fraction, max_step_fraction),
        min_step_fraction,
    )


@st.composite
def _problems(
    draw: st.DrawFn,
    matrices: st.SearchStrategy[Array],
    chains: st.SearchStrategy[Array],
    noises: st.SearchStrategy[float],
    fractions: st.SearchStrategy[float],
    retreat_to: float,
) -> MarkovProblem:
    mean, P = np.asarray(draw(matrices), float), np.asarray(draw(chains), float)
    A, b = samples_about(draw, mean, stationary_law(P, "draw chains with one closed class"), noises)
    eta = step_within(LinearSA.from_samples(A, b, transitions=P), draw(fractions), retreat_to)
    return draw(parts.built(MarkovProblem, A=A, b=b, transitions=P, eta=eta))
