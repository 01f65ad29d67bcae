"""From the arguments of `LinearSA`'s constructors to a law, in floats or in fractions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from stepcert_numerics.arrays import fraction, require_laws
from stepcert_numerics.covariance import inputs
from stepcert_numerics.covariance.laws import GaussianRegression, Law, Moments, Rows, Samples
from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.transitions import Transitions
from stepcert_theory.errors import InputError, checked_count


@dataclass(frozen=True, eq=False)
class Recipe:
    """A kind of law and its checked arguments, kept as given so that fractions stay exact."""

    kind: Callable[..., Law]
    arrays: tuple[Array, ...]
    names: tuple[str, ...]

    def law(self, *, exact: bool = False) -> Law:
        return self.kind(*(_fractions(a) if exact else a.astype(float, copy=False) for a in self.arrays))


def _fractions(array: Array) -> Array:
    return np.array([fraction(entry) for entry in array.flat], object).reshape(array.shape)


def _numbered(d: int, stem: str = "theta") -> tuple[str, ...]:
    return tuple(f"{stem}{k + 1}" for k in range(d))


def _solution(theta_star: Any, d: int) -> Array:
    if theta_star is None:
        return np.zeros(d)
    return inputs.shaped("theta_star", theta_star, (d,), "one entry a coordinate")


def samples(A: Any, b: Any, weights: Any) -> Recipe:
    matrices, vectors = inputs.numbers("A", A), inputs.numbers("b", b)
    if matrices.ndim <= 1:  # scalar samples
        matrices = matrices.reshape(-1, 1, 1)
    if matrices.ndim > 3 or matrices.shape[-1] != matrices.shape[-2] or not matrices.size:
        raise InputError(
            f"A has shape {matrices.shape}, but must be k×d×d (k samples of a square matrix) or d×d"
        )
    d = matrices.shape[-1]
    inputs.require_dimension(d)
    k = len(matrices) if matrices.ndim == 3 else max(1, vectors.size // d)
    vectors = inputs.shaped("b", vectors, (k, d), f"one vector for each sample of the {d}×{d} matrix A")
    probabilities = inputs.sample_weights(weights, k)
    arrays = np.broadcast_to(matrices, (k, d, d)), vectors, probabilities
    return Recipe(Samples, _drawn(arrays), _numbered(d))


def _drawn(arrays: tuple[Array, ...]) -> tuple[Array, ...]:
    """Leave out the samples whose weight, in the last array, is zero."""
    drawn = arrays[-1] > 0
    return arrays if drawn.all() else tuple(array[drawn] for array in arrays)


def moments(A: Any, factors: Any, sigma_star: Any, theta_star: Any) -> Recipe:
    mean = inputs.square("A", A)
    d = len(mean)
    given = inputs.numbers("factors", [] if factors is None else factors)
    if given.size:
        count = max(1, given.size // d**2)
        given = inputs.shaped("factors", given, (count, d, d), "a list of matrices of the shape of A")
    covariance = inputs.covariance_matrix("sigma_star", sigma_star, d)
    arrays = mean, given.reshape(-1, d, d), covariance, _solution(theta_star, d)
    return Recipe(Moments, arrays, _numbered(d))


def gaussian_regression(design: Any, noise_variance: Any, theta_star: Any) -> Recipe:
    if np.isscalar(design):
        H = np.eye(checked_count("the dimension", design, 1, inputs.MAX_DIMENSION))
    else:
        H = inputs.square("the design covariance", design)
        H = inputs.covariance_matrix("the design covariance", H, len(H))
        inputs.require_independent_columns(H, _numbered(len(H), "x"))
    variance = inputs.shaped("noise_variance", noise_variance, (1,), "one number")
    if variance[0] < 0:
        raise InputError(f"noise_variance is {variance[0]}; a variance must not be negative")
    return Recipe(GaussianRegression, (H, variance, _solution(theta_star, len(H))), _numbered(len(H)))


def _columns(name: str, value: Any, meaning: str) -> Array:
    table = inputs.numbers(name, value)
    if table.ndim not in (1, 2) or not len(table):
        raise InputError(f"{name} has shape {table.shape}, but must be a matrix with {meaning}")
    return table[:, None] if table.ndim == 1 else table


def table(X: Any, y: Any, weights: Any, intercept: bool, names: Any) -> Recipe:
    rows = _columns("X", X, "one row an observation")
    k, d = rows.shape
    labels = tuple(map(str, getattr(X, "columns", _numbered(d, "x")) if names is None else names))
    if len(labels) != d:
        raise InputError(f"there are {len(labels)} names for {d} columns; give one name a column")
    if intercept:
        rows, labels = np.column_stack([np.ones(k, rows.dtype), rows]), ("intercept", *labels)
    inputs.require_dimension(len(labels))
    targets = inputs.shaped("y", y, (k,), "one target for each row of X")
    rows, targets, probabilities = _drawn((rows, targets, inputs.sample_weights(weights, k)))
    if len(rows) < len(labels):
        raise InputError(
            f"the table has {len(rows)} rows for {len(labels)} columns, so the columns are collinear; "
            "give more rows or fewer columns"
        )
    return Recipe(partial(Rows, names=labels), (rows, targets, probabilities), labels)


def td(P: Any, rewards: Any, gamma: Any, features: Any, state_weights: Any) -> Recipe:
    chain = inputs.square("P", P)
    states = len(chain)
    require_laws("P", chain, "P[s, s′] is for s → s′")
    given = inputs.numbers("rewards", rewards)
    shape = (states, 1 if given.size == states else states)
    given = inputs.shaped("rewards", given, shape, "one reward a transition, or else one a state")
    discount = inputs.shaped("gamma", gamma, (1,), "one number")
    if not 0 <= discount[0] < 1:
        raise InputError(f"gamma is {discount[0]}; the discount must be at least 0 and below 1")
    phi = np.eye(states) if features is None else _columns("features", features, "one row a state")
    if len(phi) != states:
        raise InputError(f"features has {len(phi)} rows, but P has {states} states; give one row a state")
    inputs.require_dimension(phi.shape[1])
    names = tuple(f"{'state' if features is None else 'feature'} {k}" for k in range(phi.shape[1]))
    weights = (
        np.empty(0)
        if state_weights is None
        else inputs.sample_weights(state_weights, states, "state_weights")
    )
    return Recipe(partial(Transitions, names=names), (chain, given, discount, phi, weights), names)
