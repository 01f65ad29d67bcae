"""The three update rules, each a pure step that is handed its noise.

They use arithmetic alone, so the same lines run on symbols, exact fractions and arrays.
"""

from typing import Any


def lsa_step(theta: Any, A_t: Any, b_t: Any, eta: Any) -> Any:
    """θ₊ = θ − η(Aₜθ − bₜ)."""
    return theta - eta * (A_t @ theta - b_t)


def sgd_step(theta: Any, sample_gradient: Any, eta: Any) -> Any:
    """θ₊ = θ − η∇f(θ, ξ), the paper's (9)."""
    return theta - eta * sample_gradient


def q_step(value: Any, reward: Any, best_next_value: Any, eta: Any, gamma: Any) -> Any:
    """Q₊(s, a) = (1 − η)Q(s, a) + η(r + γ max Q(s′, ·)), the paper's (12)."""
    return (1 - eta) * value + eta * (reward + gamma * best_next_value)
