"""The one validator for the arrays that users hand in. Each error names the entry, the cause and the mend."""

from contextlib import suppress
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepcert_theory.errors import InputError

_SINGLE_ROUNDING = 32 * float(np.finfo(np.float32).eps)  # what a few operations in float32 leave behind


def fraction(value: Any) -> Fraction:
    """The number that was meant: 0.1 is 1/10, 1/3 and "1/3" are a third, other floats are themselves."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, str) and "/" in value:
        return Fraction(value.replace(" ", ""))
    if isinstance(value, complex | np.complexfloating):
        raise TypeError("complex")
    number = float(value)
    simple = Fraction(f"{number:.12g}"), Fraction(number).limit_denominator(10**6)
    return next((guess for guess in simple if float(guess) == number), Fraction(number))


def place(name: str, index: Any) -> str:
    return f"{name}{[int(i) for i in index] or ''}"


def _unmasked(value: Any) -> Any:
    """NumPy would drop the mask, and use the value under it."""
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        return np.where(value.mask, np.nan, value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple | np.ndarray):
        return [_unmasked(row) for row in value]
    return value.toarray() if hasattr(value, "toarray") else value


def real_array(name: str, value: Any, *, exact: bool = False) -> NDArray[Any]:
    """A float32 or float64 array, copied only if it has to be. Masked entries become NaN.

    With `exact`, an array that holds a fraction or a text such as "1/3" becomes one of fractions.
    """
    try:
        given = np.asarray(value if type(value) is np.ndarray else _unmasked(value))
    except TypeError, ValueError:
        raise InputError(f"{name} must be numbers in rows of one length, not of unequal length") from None
    if given.dtype.kind in "biuf":
        return given if given.dtype in (np.float32, np.float64) else given.astype(float)
    if given.dtype.kind == "c":
        raise InputError(f"{name} is complex; give real numbers, with real and imaginary parts apart")
    if given.dtype.kind not in "OUT":
        raise InputError(f"{name} must be real numbers, not {given.dtype}")
    if given.dtype.kind == "U":  # beside one text, NumPy has made text of every number
        given = np.asarray(_unmasked(value), object)
    if not exact:
        with suppress(ArithmeticError, TypeError, ValueError):
            return given.astype(float)
    array = np.empty(given.shape, object if exact else float)
    for index, entry in np.ndenumerate(given.astype(object)):
        try:
            array[index] = fraction(entry)
        except ArithmeticError, TypeError, ValueError:
            raise InputError(
                f"{name} must be real numbers, like 0.5 or '1/3', but {place(name, index)} is {entry!r:.40}"
            ) from None
    return array


def finite_array(name: str, value: Any, *, exact: bool = False) -> NDArray[Any]:
    """A C-ordered `real_array` in float64 or fractions, with no entry masked, NaN or infinite."""
    array = real_array(name, value, exact=exact)
    if array.dtype == object:
        return array
    if array.size and not -np.inf < array.min() <= array.max() < np.inf:
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise InputError(
            f"{place(name, index)} is {array[index]}; every entry must be finite, and none NaN or masked"
        )
    return array.astype(float, order="C", copy=False)


def checked_array(name: str, value: Any, *shape: int | None) -> NDArray[np.float64]:
    """A `finite_array` of floats of this shape, in which None stands for any length."""
    array = finite_array(name, value)
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        wanted = " × ".join("any" if n is None else str(n) for n in shape)
        wanted = f"have the shape {wanted}" if shape else "be one number"
        raise InputError(f"{name} has the shape {array.shape}; it must {wanted}")
    # Numba would compile once more for a read-only array.
    return array if array.flags.writeable else array.copy()


def checked_covariance(name: str, matrix: NDArray[Any]) -> NDArray[Any]:
    """The symmetric, positive semidefinite matrix that a finite square one is, but for rounding."""
    rounded = matrix.astype(float)
    # Work with correlations, so that a coordinate in small units is not lost in rounding.
    scale = np.sqrt(abs(rounded.diagonal()))
    scale[scale == 0] = scale.max() or 1.0
    units = np.outer(scale, scale)
    correlation = rounded / units
    if abs(correlation - correlation.T).max() > _SINGLE_ROUNDING:
        raise InputError(f"{name} is not symmetric; give the covariance itself, not a factor of it")
    symmetric: NDArray[Any] = (matrix + matrix.T) / 2
    correlation = (correlation + correlation.T) / 2
    spectrum = np.linalg.eigvalsh(correlation)
    if spectrum[0] >= -1e-10:
        return symmetric
    was_single = matrix.dtype != object and np.array_equal(np.frexp(matrix)[0] % 2.0**-24, 0 * matrix)
    if not was_single or spectrum[0] < -_SINGLE_ROUNDING * spectrum[-1]:
        raise InputError(f"{name} has a negative eigenvalue; a covariance must be positive semidefinite")
    values, vectors = np.linalg.eigh(correlation)
    root = vectors * np.sqrt(values.clip(min=0))
    return np.asarray(root @ root.T * units)


def choice(name: str, value: Any, options: tuple[str, ...]) -> str:
    if (word := str(value).strip().lower()) not in options:
        raise InputError(f"{name} is {str(value)!r:.40}; choose {' or '.join(options)}")
    return word


def checked_weights(name: str, weights: NDArray[Any]) -> NDArray[Any]:
    if weights.min() < 0:
        k = int(np.argmin(weights))
        raise InputError(f"{name}[{k}] is {weights[k]}; weights must not be negative")
    if not weights.any():
        raise InputError(f"the {name} are all zero; at least one must be positive")
    return weights


def require_laws(name: str, laws: NDArray[Any], meaning: str) -> None:
    """Along the last axis, the entries must be probabilities that sum to 1."""
    if laws.min() < 0:
        index = np.unravel_index(laws.argmin(), laws.shape)
        raise InputError(f"{place(name, index)} is {laws[index]}; probabilities must not be negative")
    sums = np.asarray(laws.sum(axis=-1), float)
    for row in np.argwhere(abs(sums - 1) > _SINGLE_ROUNDING)[:1]:
        raise InputError(f"{place(name, row)} sums to {sums[*row]:.8g}; it must sum to 1, as {meaning}")
