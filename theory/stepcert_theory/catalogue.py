"""Every formula, written once: its name, what it is, and its expression."""

from sympy import Abs, Eq, Integer, Max, Min, Symbol, Trace, sqrt

from stepcert_theory.assumptions import noise_bound
from stepcert_theory.matrices import A, Lambda, N, Sigma_star, Xi, identity, theta_star, xi
from stepcert_theory.symbols import C, L, S, d, eta, gamma, m, t

k = Symbol("k")  # lag
r = Symbol("r")  # ‖θ − θ*‖
mu = Symbol("mu")  # the least curvature of a sample loss
initial = Symbol("initial")  # the bounded quantity at t = 0
noise = Symbol("noise")  # E‖ε‖² under the stationary law
lipschitz = Symbol("lipschitz")  # Lipschitz constant of f
spread = Symbol("spread")  # E W(δ_X, π)² for X drawn from π

LINEAR = {
    "equation-18": (
        "Equation (18) for the stationary covariance Λ; N stands for E ΞΛΞᵀ",
        Eq(A @ Lambda + Lambda @ A.T - eta * A @ Lambda @ A.T - eta * N, eta * Sigma_star, evaluate=False),
    ),
    "equation-18/noise": ("The vector whose covariance is Σ*, when bₜ = b + ξ", Xi @ theta_star - xi),
    "equation-18/printed-noise": ("The same vector as the paper prints it", Xi @ theta_star + xi),
    "lag-covariance": ("cov(θ₀, θₖ) under the stationary law", Lambda @ ((identity - eta * A) ** k).T),
    "long-run-covariance": ("The long-run covariance Σ; N stands for E ΞΛΞᵀ", A.I @ (Sigma_star + N) @ A.I.T),
    "long-run-covariance/summed-lags": (
        "Σ as the sum of all lag covariances",
        Lambda @ A.I.T / eta + A.I @ Lambda / eta - Lambda,
    ),
}

# Least squares with x ~ N(0, I) and noise N(0, 1), where A = Σ* = I.
REGRESSION = {
    "regression/multiplicative-noise": ("E ΞΛΞᵀ in Gaussian regression", Lambda + Trace(Lambda) * identity),
    "regression/stationary-covariance": ("Λ in Gaussian regression", eta / (2 - eta * (d + 2)) * identity),
    "regression/long-run-covariance": (
        "Σ in Gaussian regression",
        (2 - eta) / (2 - eta * (d + 2)) * identity,
    ),
    "regression/rate": ("The factor on E‖θ − θ*‖² in each step", 1 - 2 * eta + eta**2 * (d + 2)),
    "regression/max-step": ("Second moments stay bounded exactly below this step", 2 / (d + 2)),
}

LEMMA_B1 = {
    "lemma-B.1/noise": ("The bound on ‖Cov ε‖ at distance r from θ*", noise_bound(S, C, r, r**2)),
    "lemma-B.1/max-step": ("Lemma B.1 holds below this step", Min(1 / L, 2 * m / (2 * m**2 + 3 * C * d))),
    "lemma-B.1/rate": ("The factor on E‖θ − θ*‖² in one step", 1 - eta * m),
    "lemma-B.1/noise-term": (
        "What the paper's proof adds to (1 − ηm)² for the noise",
        3 * C * eta**2 * d / 2,
    ),
    "lemma-B.1/offset": ("What the noise adds in one step", eta**2 * d * (S + C / 2)),
    "lemma-B.1/bound": (
        "The bound (19) on E‖θₜ − θ*‖²",
        (1 - eta * m) ** t * initial + eta * d / m * (S + C / 2),
    ),
    "lemma-B.1/sharp-max-step": (
        "The paper's rate and offset hold exactly up to this step",
        Min(2 * m / (2 * m**2 + 3 * C * d), 2 * (2 * L - m) / (2 * L**2 + 3 * C * d)),
    ),
    "lemma-B.1/stable-step": (
        "Some rate below 1 holds exactly below this step",
        Min(2 * m / (m**2 + C * d), 2 * L / (L**2 + C * d)),
    ),
}

LEMMA_B2 = {
    "lemma-B.2/max-step": ("Lemma B.2 holds below this step", Min(1 / L, m / (m**2 + 4 * L**2))),
    "lemma-B.2/rate": ("The factor on the squared distance of two coupled runs", 1 - eta * m),
    "lemma-B.2/gradient-rate": ("That factor without noise, for η ≤ 2/(m + L)", (1 - eta * m) ** 2),
    "lemma-B.2/noise-term": ("What the paper's proof adds to that factor for the noise", 4 * eta**2 * L**2),
    "lemma-B.2/sharp-rate": ("The least factor for L-smooth samples", 1 - 2 * eta * m + eta**2 * L**2),
    "lemma-B.2/sharp-max-step": ("The factor 1 − ηm holds exactly up to this step", m / L**2),
    "lemma-B.2/curvature-rate": (
        "The least factor when the curvatures of the sample losses lie in [mu, L], with mu ≤ m",
        Max(1 - 2 * eta * m + eta**2 * ((mu + L) * m - mu * L), (1 - eta * L) ** 2),
    ),
    "lemma-B.2/convex-max-step": ("For convex samples, 1 − ηm holds exactly up to this step", 1 / L),
    "lemma-B.2/strongly-convex-max-step": (
        "For strongly convex samples, 1 − ηm holds exactly up to this step",
        (2 * L - m) / L**2,
    ),
    "lemma-B.2/stable-step": ("Some factor below 1 holds exactly below this step", 2 * m / L**2),
}

# A formula that says nothing true unless the first symbol is at most the second.
ORDERED = {"lemma-B.2/curvature-rate": [("mu", "m")]}

LEMMA_B3 = {
    "lemma-B.3/printed-max-step": ("The step-size limit as printed, which is too large", 1 / (1 - gamma)),
    "lemma-B.3/max-step": ("Lemma B.3 holds exactly up to this step", Integer(1)),
    "lemma-B.3/rate": ("The factor on the largest gap of two coupled Q-tables", 1 - eta + eta * gamma),
    "lemma-B.3/sharp-rate": ("The least such factor, for any step", Abs(1 - eta) + eta * gamma),
    "lemma-B.3/stable-step": ("Some factor below 1 holds exactly below this step", 2 / (1 + gamma)),
}

_slack = 2 * m - eta * (m**2 + C * d)
THEOREMS = {
    "proposition-2.1/bound": (
        "The bound of A.2 on ‖Σ Pᵏf‖²; gamma is the contraction factor",
        lipschitz**2 * spread / (1 - gamma) ** 2,
    ),
    "theorem-3.2/tight-moment": (
        "The first bound of A.4 on the stationary E‖θ − θ*‖²",
        eta * noise / (2 * m - eta * m**2),
    ),
    "theorem-3.2/moment": ("The second bound of A.4 on the stationary E‖θ − θ*‖²", eta * noise / m),
    "theorem-3.2/explicit-moment": (
        "A bound on the stationary E‖θ − θ*‖² in the constants of the assumptions",
        ((eta * C * d + sqrt(eta**2 * C**2 * d**2 + 4 * eta * d * S * _slack)) / (2 * _slack)) ** 2,
    ),
    "theorem-3.2/cauchy-bound": (
        "The bound of A.4 on W² between the laws at time t and at any later time",
        4 * (1 - eta * m) ** t * (initial + eta * d / m * (S + C / 2)),
    ),
    "theorem-3.3/growth": (
        "The bound of A.5 on E‖Q‖∞ after one step",
        (1 - eta + eta * gamma) * initial + eta,
    ),
    "theorem-3.3/cauchy-bound": (
        "A bound on W₁ between the laws of Q at time t and at any later time",
        (1 - eta + eta * gamma) ** t * (2 * initial + 1 / (1 - gamma)),
    ),
    "theorem-3.3/bound": (
        "The bound of A.5 on E‖Qₜ‖∞",
        (1 - eta + eta * gamma) ** t * initial + 1 / (1 - gamma),
    ),
}

ALL = LINEAR | REGRESSION | LEMMA_B1 | LEMMA_B2 | LEMMA_B3 | THEOREMS
