"""Finite Markov decision processes."""

import numpy as np
from hypothesis import strategies as st

from stepcert.strategies import parts
from stepcert_numerics.models import MDP


def mdps(
    *,
    min_states: int = 1,
    max_states: int = 4,
    min_actions: int = 1,
    max_actions: int = 3,
    min_gamma: float = 0.0,
    max_gamma: float = 0.99,
) -> st.SearchStrategy[MDP]:
    """MDPs whose rewards, fixed or random, stay in [0, 1]. Transitions may be certain, sparse or dense."""
    parts.check_range("gamma", min_gamma, max_gamma, zero_allowed=True, below=1)
    return _mdps(
        parts.counts("states", min_states, max_states),
        parts.counts("actions", min_actions, max_actions),
        parts.numbers(min_gamma, max_gamma),
    )


@st.composite
def _mdps(
    draw: st.DrawFn,
    states: st.SearchStrategy[int],
    actions: st.SearchStrategy[int],
    gammas: st.SearchStrategy[float],
) -> MDP:
    S, A = draw(states), draw(actions)
    odds = np.eye(S)[draw(parts.whole_arrays(0, S - 1, S, A)).astype(int)]  # one next state for sure
    if draw(st.booleans()):
        odds += draw(parts.whole_arrays(0, 2, S, A, S))
    rewards = draw(parts.whole_arrays(0, 8, S, A)) / 8
    half_width = np.minimum(rewards, 1 - rewards) * draw(parts.numbers(0, 1))
    arguments = {
        "transitions": odds / odds.sum(axis=2, keepdims=True),
        "rewards": rewards,
        "gamma": draw(gammas),
        "noise": half_width / np.sqrt(3),  # the standard deviation of a uniform law
    }
    return draw(parts.built(MDP, bounded=True, **arguments))
