"""The assumptions on a loss, and the textbook facts from which every proof starts.

The functions use arithmetic alone, so they run on symbols, numbers and the prover's vectors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def curvature_slack(dot: Callable[[Any, Any], Any], gradient: Any, step: Any, low: Any, high: Any) -> Any:
    """⟨g − low·z, high·z − g⟩, which is ≥ 0 if the gradient changes by g over z at such curvatures."""
    return dot(gradient - low * step, high * step - gradient)


def noise_bound(S: Any, C: Any, r: Any, r_squared: Any, one: Any = 1) -> Any:
    """Assumption 3.4: the norm of the noise covariance at distance r from the optimum is at most this."""
    return S * one + C * r + C * r_squared


@dataclass(frozen=True)
class SampleClass:
    """What is assumed of the sample losses: `curvature_slack` from `lowest(m, L)` to L has mean ≥ 0."""

    meaning: str
    lowest: Callable[[Any, Any], Any]


SAMPLE_CLASSES = {
    "smooth-samples": SampleClass("each sample loss has L-Lipschitz gradients", lambda m, L: -L),
    "convex-samples": SampleClass("each sample loss is convex and L-smooth", lambda m, L: 0 * L),
    "strongly-convex-samples": SampleClass(
        "each sample loss is m-strongly convex and L-smooth", lambda m, L: m
    ),
    "mean-square-smooth": SampleClass("sample gradients are L-Lipschitz in mean square", lambda m, L: -L),
}

TRUSTED_BASE = {
    "interpolation": "If the curvatures of a function lie in [low, high], then the change g of its gradient "
    "over a step z obeys ⟨g − low·z, high·z − g⟩ ≥ 0.",
    "split": "If ⟨g − mz, Lz − g⟩ ≥ 0, the inner product is a sum X + Y of two positive semidefinite forms "
    "with ⟨g, a⟩ = m·X(z, a) + L·Y(z, a) for every a.",
    "unbiased noise": "Noise of mean zero is orthogonal, in expectation, to all that is known before "
    "the step. The mean of B independent copies has 1/B of its second moment.",
    "trace": "The trace of a covariance matrix in dimension d is at most d times its norm.",
    "maximum": "Two maxima over the same actions differ by at most the largest difference of an entry.",
    "semidefinite": "A symmetric matrix is positive semidefinite if its principal minors are ≥ 0, "
    "and definite if its leading ones are > 0. "
    "The entrywise products of two semidefinite matrices sum to ≥ 0.",
    "classes": "A function or operator of a named class obeys that class's inequalities in `classes`.",
    "independent draws": "The draws are independent and have one law, each sample is unbiased at a point "
    "that does not depend on it, and the mean of B independent copies has 1/B of their variance.",
    # Only the ledger of the paper uses those below.
    "expectation": "Expectation is linear and keeps order, and may first be taken given the past.",
    "Jensen": "The square of a mean is at most the mean of the square.",
    "eigenvalues": "At a unit vector, a quadratic form is at most its largest eigenvalue.",
    "spectral radius": "If a linear map has a spectral radius below 1, its powers have a sum, and 0 is its "
    "only fixed point.",
    "Gaussian moments": "For x ~ N(0, I), E xxᵀ = I and E xxᵀMxxᵀ = M + Mᵀ + tr(M)·I.",
}
