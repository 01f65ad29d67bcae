"""(I + G)ⁿx for a large n, from a few dozen solves with shift − G.

The steps are cut into a few pieces. With y = shift/(shift − G), a piece of h steps is y times a power series
in 1 − y, cut off after eight terms. That is exact for a polynomial in time up to degree 7, sends a mode that
dies at once to 0, and lets none grow. More pieces give more digits.
"""

from collections.abc import Callable

import numpy as np

from stepcert_numerics.covariance.matrices import Array
from stepcert_theory.errors import InputError

Resolvent = Callable[[float], Callable[[Array], Array]]  # shift ↦ (x ↦ (shift − G)⁻¹x)
_TERMS, _POLE = 8, 6.08  # the pole with the least error among those that let no mode grow
_PIECES = (2, 4, 7, 12, 20, 40, 80)
ROUGH_SOLVES, USUAL_SOLVES = _TERMS * _PIECES[0], _TERMS * sum(_PIECES[1:3])


def _in_pieces(resolvent: Resolvent, x: Array, n: int, pieces: int) -> Array:
    shift = _POLE * pieces / n
    # The series is the exponential of one whose derivative has these coefficients.
    slopes = 1 - n / pieces * np.expm1(np.arange(1, _TERMS) * np.log1p(shift))
    series = [1.0]
    for j in range(1, _TERMS):
        series.append(slopes[:j] @ series[::-1] / j)
    solve = resolvent(shift)
    for _ in range(pieces):
        total = series[-1] * x
        for coefficient in series[-2::-1]:
            total = coefficient * x + total - shift * solve(total)
        x = shift * solve(total)
    return x


def evolve(
    resolvent: Resolvent,
    start: Array,
    n: int,
    modes: Array,
    distance: Callable[[Array, Array], float] | None,
) -> Array:
    """`modes` are eigenvalues of G that are known, and must be followed even if they oscillate.

    With `distance`, pieces are added until two results agree to 10⁻⁶, which leaves the later one nearer
    still. Without it, the result has about three digits.
    """
    with np.errstate(all="ignore"):
        x, y = modes.real, modes.imag
        angle = np.arctan2(y, 1 + x)
        powers = np.exp(n / 2 * np.log1p(np.maximum(2 * x + x * x + y * y, -1))) * np.exp(1j * n * angle)
    before = None
    for pieces in _PIECES[0 if distance is None else 1 :]:
        scalars = _in_pieces(lambda shift: lambda c: c / (shift - modes), np.ones_like(modes), n, pieces)
        if abs(scalars - powers).max() > (1e-3 if distance is None else 1e-6):
            continue
        result = _in_pieces(resolvent, start, n, pieces)
        if not np.isfinite(result).all():
            break
        if distance is None or (before is not None and distance(before, result) <= 1e-6):
            return result
        before = result
    raise InputError(
        f"the iterates still oscillate after {n:,} steps, and following them would take too long at this "
        "size; take fewer steps, or many more, or a step further below the limit"
    )
