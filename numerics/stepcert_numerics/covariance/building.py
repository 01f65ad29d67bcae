"""From the arguments of `LinearSA`'s constructors to a law, in floats or in fractions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from stepcert_numerics.arrays import choice, fraction, require_laws
from stepcert_numerics.covariance import inputs
from stepcert_numerics.covariance.laws import ChainSamples, GaussianRegression, Law, Moments, Rows, Samples
from stepcert_numerics.covariance.losses import LOSSES, PenalisedRows, checked_targets
from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.transitions import Transitions, absorbing
from stepcert_theory.errors import InputError, checked_count


@dataclass(frozen=True, eq=False)
class Recipe:
    """A kind of law and its checked arguments, kept as given so that fractions stay exact."""

    kind: Callable[..., Law]
    arrays: tuple[Array, ...]
    names: tuple[str, ...]

    @property
    def size(self) -> int:
        return sum(array.size for array in self.arrays)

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


def samples(A: Any, b: Any, weights: Any, transitions: Any) -> Recipe:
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
    if transitions is not None:
        if weights is not None:
            raise InputError("the transitions fix how often each sample is drawn; leave out the weights")
        P = _chain("transitions", transitions)
        if len(P) != k:
            raise InputError(
                f"transitions has {len(P)} states, but there are {k} samples; give a row for each"
            )
        return Recipe(ChainSamples, (np.broadcast_to(matrices, (k, d, d)), vectors, P), _numbered(d))
    probabilities = inputs.sample_weights(weights, k)
    arrays = np.broadcast_to(matrices, (k, d, d)), vectors, probabilities
    return Recipe(Samples, _drawn(arrays), _numbered(d))


def _chain(name: str, value: Any) -> Array:
    P = inputs.square(name, value)
    require_laws(name, P, f"{name}[s, s′] is for s → s′")
    return P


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


def table(X: Any, y: Any, weights: Any, intercept: bool, names: Any, loss: Any, ridge: Any) -> Recipe:
    loss, penalty = choice("loss", loss, LOSSES), inputs.shaped("ridge", ridge, (1,), "one number")
    if penalty[0] < 0:
        raise InputError(f"ridge is {penalty[0]}; a penalty must not be negative")
    rows = _columns("X", X, "one row an observation")
    k, d = rows.shape
    labels = tuple(map(str, getattr(X, "columns", _numbered(d, "x")) if names is None else names))
    if len(labels) != d:
        raise InputError(f"there are {len(labels)} names for {d} columns; give one name a column")
    if intercept:
        rows, labels = np.column_stack([np.ones(k, rows.dtype), rows]), ("intercept", *labels)
    inputs.require_dimension(len(labels))
    targets = checked_targets(loss, inputs.shaped("y", y, (k,), "one target for each row of X"))
    rows, targets, probabilities = _drawn((rows, targets, inputs.sample_weights(weights, k)))
    if len(rows) < len(labels) and not penalty[0]:
        raise InputError(
            f"the table has {len(rows)} rows for {len(labels)} columns, so the columns are collinear; "
            "give more rows or fewer columns"
        )
    if loss != "squared" or penalty[0]:
        kind = partial(PenalisedRows, loss=loss, names=labels)
        return Recipe(kind, (rows, targets, probabilities, penalty), labels)
    return Recipe(partial(Rows, names=labels), (rows, targets, probabilities), labels)


def td(P: Any, rewards: Any, gamma: Any, features: Any, state_weights: Any, restart: Any) -> Recipe:
    chain = _chain("P", P)
    states = len(chain)
    given = inputs.numbers("rewards", rewards)
    shape = (states, 1 if given.size == states else states)
    given = inputs.shaped("rewards", given, shape, "one reward a transition, or else one a state")
    discount = inputs.shaped("gamma", gamma, (1,), "one number")
    if not 0 <= discount[0] <= 1:
        raise InputError(f"gamma is {discount[0]}; the discount must be from 0 to 1")
    phi = np.eye(states) if features is None else _columns("features", features, "one row a state")
    if len(phi) != states:
        raise InputError(f"features has {len(phi)} rows, but P has {states} states; give one row a state")
    names = tuple(f"{'state' if features is None else 'feature'} {k}" for k in range(phi.shape[1]))
    weights = starts = np.empty(0)
    if state_weights is not None:
        weights = inputs.sample_weights(state_weights, states, "state_weights")
    if restart is not None:
        starts = _restart(restart, absorbing(chain), has_weights=state_weights is not None)
    if restart is not None or discount[0] == 1:
        ends = _ends(chain, given, phi, is_started=bool(starts.size or weights.size))
        kept = ~(phi[ends] != 0).any(axis=0) | (phi[~ends] != 0).any(axis=0)  # not those of the ends alone
        phi, names = (phi * ~ends[:, None])[:, kept], tuple(compress(names, kept))
    inputs.require_dimension(len(names))
    return Recipe(partial(Transitions, names=names), (chain, given, discount, phi, weights, starts), names)


def _restart(restart: Any, ends: Array, *, has_weights: bool) -> Array:
    if has_weights:
        raise InputError("restart fixes how often each state is drawn; leave out state_weights")
    if not ends.any():
        raise InputError("restart is for episodes, but no state ends one; give such a state s P[s, s] = 1")
    given = inputs.numbers("restart", restart)
    if given.ndim:
        starts = inputs.sample_weights(given, len(ends), "restart")
    else:
        starts = np.eye(len(ends))[checked_count("restart, a state,", float(given), 0, len(ends) - 1)]
    for state in np.flatnonzero(ends & (starts > 0))[:1]:
        raise InputError(f"state {state} ends an episode, so none can restart there")
    return starts


def _ends(P: Array, rewards: Array, features: Array, *, is_started: bool) -> Array:
    """The states that end an episode. Their value is 0, whatever their features."""
    ends = absorbing(P)
    if not ends.any() and (features != 0).any(axis=1).all():
        raise InputError(
            "gamma is 1, which needs episodes that end: in a state s with P[s, s] = 1, or with no features"
        )
    if ends.any() and not is_started:
        raise InputError("the episodes end, so say where they begin: give `restart`, a state or a law")
    for state in np.flatnonzero(ends & (np.broadcast_to(rewards, P.shape).diagonal() != 0))[:1]:
        raise InputError(
            f"state {state} ends an episode, so its reward would never be paid; make it 0, and give a reward "
            f"for arriving there as rewards[s, {state}]"
        )
    return ends
