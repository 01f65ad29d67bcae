"""Moments of one step of linear stochastic approximation, derived from the update itself.

The sample (Ξ, w) has mean zero and is independent of the past. Nothing is assumed of how Ξ and w
depend on each other.
"""

from collections.abc import Mapping

from sympy import MatAdd, MatMul, MatrixExpr, MatrixSymbol, ZeroMatrix

from theory import updates
from theory.matrices import A, Delta, Lambda, N, Sigma_star, Xi, theta_star, w, xi
from theory.symbols import d, eta

Moments = Mapping[tuple[MatrixExpr, ...], MatrixExpr]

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
    return expectation(next_error(), {(Delta,): mean})


def next_second_moment() -> MatrixExpr:
    """E(θ₊ − θ*)(θ₊ − θ*)ᵀ, when Δ has mean zero and covariance Λ."""
    error = next_error()
    moments = {(Xi, Delta, Delta.T, Xi.T): N, (Delta, Delta.T): Lambda, (w, w.T): Sigma_star}
    return expectation(error @ error.T, moments, centred=(Delta,))


def next_lag_covariance() -> MatrixExpr:
    """E(θ₀ − θ*)(θ₊ − θ*)ᵀ, when the step before has the lag covariance Γ."""
    return expectation(first_error @ next_error().T, {(first_error, Delta.T): earlier_lag})


def expectation(expression: MatrixExpr, moments: Moments, centred: tuple[MatrixExpr, ...] = ()) -> MatrixExpr:
    """Take the expectation term by term.

    A term that is linear in the sample, or in a `centred` part of the past, has mean zero by
    independence. In any other term the random factors must form one of the `moments`.
    """
    total = ZeroMatrix(*expression.shape)
    for term in MatAdd.make_args(expression.doit().expand()):
        scalar, product = term.as_coeff_mmul()
        factors = tuple(factor for factor in product.args if factor.is_Matrix)
        if not any(sum(factor.has(*group) for factor in factors) == 1 for group in (_SAMPLE, centred)):
            total += scalar * MatMul(*_with_moment(factors, moments))
    return total.doit()


def _with_moment(factors: tuple[MatrixExpr, ...], moments: Moments) -> tuple[MatrixExpr, ...]:
    places = [i for i, factor in enumerate(factors) if factor.has(Delta, first_error, *_SAMPLE)]
    if not places:
        return factors
    start, end = places[0], places[-1] + 1
    if factors[start:end] not in moments:
        raise ValueError(f"the expectation of {MatMul(*factors[start:end])} is not among the known moments")
    return (*factors[:start], moments[factors[start:end]], *factors[end:])
