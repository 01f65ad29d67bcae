"""Hurwitz matrices, and linear stochastic approximation with multiplicative noise."""

from functools import cached_property

import numpy as np
from hypothesis import strategies as st
from numpy.typing import ArrayLike
from scipy.linalg import solve_continuous_lyapunov

from stepcert.strategies import parts
from stepcert_numerics.covariance import LinearSA
from stepcert_numerics.models import SampledLSA
from stepcert_numerics.models.base import Array
from stepcert_theory.errors import InputError

KINDS = ("symmetric", "non-normal", "defective", "rotating")
# The test of eighth moments takes the eigenvalues of a matrix with d⁴ rows.
MAX_LIGHT_TAILED_DIMENSION = 5
SOLVABLE_DIGITS = 6


class LinearProblem(SampledLSA):
    """θ₊ = θ − η(Aₖθ − bₖ), with k drawn by `weights`, at a mean-square stable step `eta`."""

    def __init__(self, A: ArrayLike, b: ArrayLike, weights: ArrayLike, eta: float) -> None:
        super().__init__(A, b, weights)
        self.eta = eta

    @cached_property
    def model(self) -> LinearSA:
        return LinearSA.from_samples(self.A, self.b, self.weights)


def hurwitz_matrices(
    *,
    min_dimension: int = 1,
    max_dimension: int = 4,
    min_real_part: float = 0.25,
    max_real_part: float = 2.0,
    kind: str | None = None,
) -> st.SearchStrategy[Array]:
    """Matrices whose eigenvalues have positive real parts, which is the sign that the update needs.

    `kind` is "symmetric", "non-normal" (real eigenvalues), "defective" (one Jordan block, up to
    rounding) or "rotating" (complex eigenvalues). By default all four come up.
    """
    dimensions = parts.counts("dimension", min_dimension, max_dimension)
    parts.check_range("real_part", min_real_part, max_real_part)
    if kind is not None and kind not in KINDS:
        raise InputError(f"kind is {kind!r}; choose from {', '.join(KINDS)}")
    if max_dimension == 1 and kind not in (None, "symmetric"):
        raise InputError(f"no 1 × 1 matrix is {kind}; give a max_dimension of 2 or more")
    larger = st.integers(max(min_dimension, 2), max(max_dimension, 2))
    kinds = [kind] if kind else KINDS if max_dimension > 1 else ["symmetric"]
    real_parts = parts.numbers(min_real_part, max_real_part)
    return st.one_of([_matrices(k, dimensions if k == "symmetric" else larger, real_parts) for k in kinds])


@st.composite
def _matrices(
    draw: st.DrawFn, kind: str, dimensions: st.SearchStrategy[int], real_parts: st.SearchStrategy[float]
) -> Array:
    """A real Schur form in a random orthonormal basis."""
    d = draw(dimensions)
    diagonal = [draw(real_parts)] * d if kind == "defective" else [draw(real_parts) for _ in range(d)]
    schur = np.diag(diagonal)
    if kind != "symmetric":
        # Couplings scale with the spectrum, or equation (18) would be singular in floating point.
        couplings = np.triu(draw(parts.arrays(d, d)), 2)
        couplings += np.diag([draw(parts.numbers(0.5, 3)) for _ in range(d - 1)], 1)
        schur += couplings * np.sqrt(np.outer(diagonal, diagonal))
    if kind == "rotating":
        schur[1, 1], schur[1, 0] = schur[0, 0], -draw(parts.numbers(0.25, 2))
    basis = draw(parts.rotations(d))
    return np.asarray(basis @ schur @ basis.T)


def linear_problems(
    matrices: st.SearchStrategy[Array] | None = None,
    *,
    min_samples: int = 2,
    max_samples: int = 5,
    min_noise: float = 0.0,
    max_noise: float = 1.0,
    min_step_fraction: float = 0.05,
    max_step_fraction: float = 0.999,
    solvable: bool = True,
    light_tails: bool = False,
) -> st.SearchStrategy[LinearProblem]:
    """Linear schemes whose mean matrix comes from `matrices`, by default `hurwitz_matrices()`.

    The noise option is the root mean square of ‖Aₖ − A‖/‖A‖, in the Frobenius norm. Aₖ and bₖ are dependent.
    The step is a fraction of the exact mean-square limit. With `solvable` it retreats from the limit, as far
    as `min_step_fraction` at most, until floating point gives six digits of Λ and Σ; a Jordan block near
    its limit leaves none. With `light_tails` it is then shortened, even below `min_step_fraction`, until
    eighth moments are finite, as a simulated covariance needs.
    """
    parts.check_range("noise", min_noise, max_noise, zero_allowed=True)
    parts.check_range("step_fraction", min_step_fraction, max_step_fraction, below=1)
    return _problems(
        checked_matrices(matrices),
        parts.counts("samples", min_samples, max_samples, floor=2),
        parts.numbers(min_noise, max_noise),
        st.just(max_step_fraction) | parts.numbers(min_step_fraction, max_step_fraction),
        min_step_fraction if solvable else max_step_fraction,
        light_tails,
    )


@st.composite
def _problems(
    draw: st.DrawFn,
    matrices: st.SearchStrategy[Array],
    counts: st.SearchStrategy[int],
    noises: st.SearchStrategy[float],
    fractions: st.SearchStrategy[float],
    retreat_to: float,
    light_tails: bool,
) -> LinearProblem:
    mean, weights = np.asarray(draw(matrices), dtype=float), draw(counts.flatmap(parts.laws))
    A, b = samples_about(draw, mean, weights, noises)
    eta = step_within(LinearSA.from_samples(A, b, weights), draw(fractions), retreat_to)
    while light_tails and not has_eighth_moments(A, weights, eta):
        eta *= 0.75
    return draw(parts.built(LinearProblem, A=A, b=b, weights=weights, eta=eta))


def checked_matrices(matrices: st.SearchStrategy[Array] | None) -> st.SearchStrategy[Array]:
    if matrices is not None and not isinstance(matrices, st.SearchStrategy):
        raise InputError("matrices must be a strategy; for one matrix, give hypothesis.strategies.just(A)")
    return hurwitz_matrices() if matrices is None else matrices


def samples_about(
    draw: st.DrawFn, mean: Array, weights: Array, noises: st.SearchStrategy[float]
) -> tuple[Array, Array]:
    """Pairs (Aₖ, bₖ), one for each weight, whose mean matrix is `mean`."""
    d = len(mean)
    Xi = draw(parts.additive_noises(weights, d * d))
    Xi *= draw(noises) * np.linalg.norm(mean) / np.sqrt(weights @ (Xi**2).sum(axis=1))
    A = mean + Xi.reshape(-1, d, d)
    return A, A @ (2 * draw(parts.arrays(d))) + draw(parts.additive_noises(weights, d))


def step_within(model: LinearSA, fraction: float, retreat_to: float) -> float:
    """That fraction of the limit, or less, down to `retreat_to`, if floating point cannot solve there."""
    limit = model.limit.step
    if limit == 0:
        raise InputError(
            f"no step is stable for {model.A.tolist()}; its eigenvalues need positive real parts"
        )
    while fraction > retreat_to and not _is_solvable(model, fraction * limit):
        fraction = max(retreat_to, 2 * fraction - 1)
    return fraction * limit


def _is_solvable(model: LinearSA, eta: float) -> bool:
    try:
        return model.solve(eta).trusted_digits >= SOLVABLE_DIGITS
    except InputError:  # too nearly singular
        return False


def has_eighth_moments(A: Array, weights: Array, eta: float) -> bool:
    """A sufficient test, which every short enough step passes: E‖(I − ηAₖ)u‖⁸ < ‖u‖⁸ in a Lyapunov norm.

    The left side is a quadratic form in u ⊗ u ⊗ u ⊗ u, which its largest eigenvalue bounds.
    """
    d = A.shape[1]
    if d > MAX_LIGHT_TAILED_DIMENSION:
        raise InputError(f"light_tails works up to dimension {MAX_LIGHT_TAILED_DIMENSION}; this one is {d}")
    root = np.linalg.cholesky(solve_continuous_lyapunov(np.tensordot(weights, A, 1).T, np.eye(d))).T
    steps = root @ (np.eye(d) - eta * A) @ np.linalg.inv(root)
    squares = [np.kron(gram, gram) for gram in steps.swapaxes(1, 2) @ steps]
    form = np.tensordot(weights, [np.kron(square, square) for square in squares], 1)
    return bool(np.linalg.eigvalsh(form)[-1] < 1)
