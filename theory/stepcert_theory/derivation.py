"""Moments of one step of linear stochastic approximation, derived from the update itself.

The sample (Ξ, w) has mean zero and is independent of the past. Nothing is assumed of how Ξ and w
depend on each other.
"""

from sympy import MatrixExpr, MatrixSymbol

from stepcert_theory import updates
from stepcert_theory.expectation import expectation
from stepcert_theory.matrices import A, Delta, Lambda, N, Sigma_star, Xi, theta_star, w, xi
from stepcert_theory.symbols import d, eta

mean = MatrixSymbol("mu", d, 1)  # E Δ
first_error = MatrixSymbol("Delta_0", d, 1)  # θ₀ − θ*
earlier_lag = MatrixSymbol("Gamma", d, d)  # E Δ₀Δᵀ

_SAMPLE = (Xi, w)


def next_error() -> MatrixExpr:
    """θ₊ − θ*, in terms of Δ = θ − θ* and the sample."""
    A_t = A + Xi
    return (updates.lsa_step(theta_star + Delta, A_t, A_t @ theta_star - w, eta) - theta_star).expand()


def drift_at_solution() -> MatrixExpr:
    """(θ* − θ₊)/η for a step that starts at θ*, with bₜ = Aθ* + ξ. Σ* is its covariance."""
    after = updates.lsa_step(theta_star, A + Xi, A @ theta_star + xi, eta)
    return ((theta_star - after) / eta).expand()


def next_mean() -> MatrixExpr:
    """E(θ₊ − θ*)."""
    return expectation(next_error(), {(Delta,): mean}, centred=[_SAMPLE])


def next_second_moment() -> MatrixExpr:
    """E(θ₊ − θ*)(θ₊ − θ*)ᵀ, when Δ has mean zero and covariance Λ."""
    error = next_error()
    moments = {(Xi, Delta, Delta.T, Xi.T): N, (Delta, Delta.T): Lambda, (w, w.T): Sigma_star}
    return expectation(error @ error.T, moments, centred=[_SAMPLE, (Delta,)])


def next_lag_covariance() -> MatrixExpr:
    """E(θ₀ − θ*)(θ₊ − θ*)ᵀ, when the step before has the lag covariance Γ."""
    return expectation(first_error @ next_error().T, {(first_error, Delta.T): earlier_lag}, centred=[_SAMPLE])
