"""Checks on what users hand to `LinearSA`. Each error names the argument, the cause and the mend."""

from typing import Any

import numpy as np

from stepcert_numerics.arrays import checked_covariance, checked_weights, finite_array, place
from stepcert_numerics.covariance.matrices import EPSILON, Array, diagonal_scale, inverse
from stepcert_theory.errors import InputError, listed

MAX_DIMENSION = 2000
LARGEST_ENTRY = 1e60  # fourth powers must not overflow
_SINGULAR = 0.05 / EPSILON  # a condition number that leaves about one digit


def numbers(name: str, value: Any) -> Array:
    """A private array of finite real numbers: floats, or fractions if any was given as one."""
    array = finite_array(name, value, exact=True)
    if array.size and not -LARGEST_ENTRY <= array.min() <= array.max() <= LARGEST_ENTRY:
        index = np.argwhere(abs(array) > LARGEST_ENTRY)[0]
        raise InputError(f"{place(name, index)} is beyond ±{LARGEST_ENTRY:g}; rescale the problem")
    # A read-only array cannot change under us, and a large table is better not copied.
    return array.copy() if array.flags.writeable else array


def shaped(name: str, value: Any, shape: tuple[int, ...], meaning: str) -> Array:
    """`numbers` of that shape. Axes of length one may be left out or added."""
    array = numbers(name, value)
    if [n for n in array.shape if n != 1] != [n for n in shape if n != 1]:
        raise InputError(f"{name} has shape {array.shape}, but must have shape {shape}: {meaning}")
    return array.reshape(shape)


def require_dimension(d: int) -> None:
    if not 1 <= d <= MAX_DIMENSION:
        raise InputError(f"the dimension is {d}; it must be between 1 and {MAX_DIMENSION}")


def square(name: str, value: Any) -> Array:
    array = numbers(name, value)
    if array.size == 1:
        return array.reshape(1, 1)
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        raise InputError(f"{name} has shape {array.shape}, but must be a square matrix")
    require_dimension(len(array))
    return array


def covariance_matrix(name: str, value: Any, d: int) -> Array:
    return checked_covariance(name, shaped(name, value, (d, d), "a covariance matrix"))


def sample_weights(value: Any, count: int, name: str = "weights") -> Array:
    if value is None:
        return np.ones(count)
    return checked_weights(name, shaped(name, value, (count,), "one weight a sample"))


def step_size(eta: Any) -> float:
    value = numbers("eta", eta)
    if value.ndim or not value >= 1 / LARGEST_ENTRY**4:
        raise InputError(f"eta is {eta!s:.40}; the step size must be one positive number")
    return float(value)


def checked_inverse(A: Array, magnitude: Array) -> Array:
    """A⁻¹, unless rounding relative to `magnitude` could make A singular, whatever the units."""
    if A.any() and abs(A).max() < LARGEST_ENTRY**-2:
        raise InputError(f"every entry of A is below {LARGEST_ENTRY**-2:g}; rescale the problem")
    try:
        inverted = inverse(A)
        if A.dtype == object or _bauer_condition(inverted, magnitude) < _SINGULAR:
            return inverted
    except np.linalg.LinAlgError:
        pass
    raise InputError(
        "the mean matrix A is singular, so Aθ = b has no single solution and no step size is stable; "
        "drop the redundant coordinates, or add a ridge term λI"
    )


def _bauer_condition(inverted: Array, magnitude: Array) -> float:
    """The spectral radius of |A⁻¹||A|, roughly: the condition number under the best scaling."""
    vector, sizes = np.ones(len(inverted)), abs(inverted)
    with np.errstate(all="ignore"):
        for _ in range(8):
            vector = sizes @ (magnitude @ (vector / vector.max()))
    return float(vector.max())


def require_independent_columns(gram: Array, names: tuple[str, ...]) -> None:
    gram = gram.astype(float)
    for name, size in zip(names, gram.diagonal(), strict=True):
        if size < LARGEST_ENTRY**-2:
            raise InputError(f"column {name!r} is zero in every row, or nearly so; drop or rescale it")
    scale = diagonal_scale(gram)
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    if values[0] <= 50 * EPSILON * values[-1]:
        shares = abs(vectors[:, 0])
        involved = [repr(names[k]) for k in np.flatnonzero(shares > 1e-5 * shares.max())]
        raise InputError(
            f"the columns {listed(involved, 12)} are collinear to working precision, "
            "so θ* is not determined; drop one of them, or centre them if they vary little about their means"
        )
