"""Critical values, each solved from the limit law of its statistic. None comes from a table."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from stepcert_numerics.intervals.checking import check_level
from stepcert_numerics.intervals.sums import Floats
from stepcert_theory.errors import InputError, checked_count

MOST_JOINT = 100
_GRID = 512  # points on which the lag window is diagonalised
_NARROWEST = 1 / 64  # width/n; the grid does not resolve a narrower window
_MANY_TERMS = 50
_MOST_SIMULATED_CHAINS = 32


def critical_value(level: float = 0.95, dimension: int = 1) -> float:
    """The c of random scaling: √(n·eᵀV⁻¹e) ≤ c with probability `level`, for e the error of the mean.

    In one dimension this is the two-sided interval mean ± c·√(V/n), and c is exact. In more, the law has
    no closed form, and c comes from a seeded simulation, to about 0.3%.
    """
    check_level(level)
    return pooled_scaling(float(level), checked_count("dimension", dimension, 1), 1)


def student(level: float, freedom: float) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, (1 - level) / 2))


@lru_cache
def fixed_b(level: float, ratio: float, chains: float = 1) -> float:
    """The c with P(Z² ≤ c²Q) = level, for Q the limit of the Tukey–Hanning estimate at width/n = `ratio`.

    Q = Σλᵢχᵢ² over the eigenvalues of the centred lag window (Kiefer and Vogelsang, 2005). Some λᵢ are
    negative; a negative Q gives no interval, and counts as a miss. Q is averaged over the `chains`.
    """
    if ratio < _NARROWEST:
        mean = 1 - ratio + (1 / 2 - 2 / math.pi**2) * ratio**2
        squares = 3 / 4 * ratio - (3 / 8 - 2 / math.pi**2 + 1) * ratio**2
        return _near_student(level, mean, squares / chains)
    lags = np.abs(np.subtract.outer(np.arange(_GRID), np.arange(_GRID))) / (_GRID * ratio)
    window = 0.5 + 0.5 * np.cos(np.pi * np.minimum(lags, 1))
    window -= window.mean(axis=0)
    window -= window.mean(axis=1, keepdims=True)
    return _from_eigenvalues(level, np.linalg.eigvalsh(window) / _GRID, chains)


@lru_cache
def pooled_scaling(level: float, dimension: int, chains: float) -> float:
    """Random scaling's c where V is the mean over so many independent chains."""
    if dimension > MOST_JOINT:
        raise InputError(
            f"a joint region in {dimension} dimensions is over the limit of {MOST_JOINT}; "
            "choose some columns or contrasts"
        )
    if dimension > 1:
        # Fewer chains give a larger c, so rounding down is safe.
        return _solve(_simulated_tail(dimension, min(int(chains), _MOST_SIMULATED_CHAINS)), level)
    if chains == 1:
        return _solve(_tail, level)
    eigenvalues = 1 / (np.pi * np.arange(1, _GRID)) ** 2
    return _from_eigenvalues(level, np.append(eigenvalues, 1 / 6 - eigenvalues.sum()), chains)


def _near_student(level: float, mean: float, squares: float) -> float:
    """Where Q has many terms it is close to a scaled χ², which Σλᵢ and Σλᵢ² fix."""
    return student(level, mean**2 / squares) / math.sqrt(mean)


def _from_eigenvalues(level: float, eigenvalues: Floats, chains: float) -> float:
    """Imhof's (1961) integral for P(Z²/c² − Q > 0), by the trapezoid rule in log u."""
    mean, squares = float(eigenvalues.sum()), float(eigenvalues @ eigenvalues) / chains
    if chains > 1 and mean**2 > _MANY_TERMS * squares:  # the integrand would swing faster than the steps
        return _near_student(level, mean, squares)
    step = 0.1
    u = np.exp(np.arange(-45, 45, step))
    terms = np.outer(u, eigenvalues / chains)
    angle = chains * np.arctan(terms).sum(axis=1)
    decay = np.exp(-chains * np.log1p(terms**2).sum(axis=1) / 4)

    def tail(c: float) -> float:
        own = u / c**2
        integrand = np.sin((np.arctan(own) - angle) / 2) * decay / (1 + own**2) ** 0.25
        return 0.5 + step * float(integrand.sum()) / math.pi

    if tail(1e3) > 1 - level:
        raise InputError(
            f"at this width the estimate is too often negative for a level of {level}; "
            "use a smaller width, or random scaling"
        )
    return _solve(tail, level)


def _tail(c: float) -> float:
    """P(|T| > c) = (2/π)∫₀^{π/2} √(u/sinh u) dp with u = c/sin p, summed over s where cosh s = 1/sin p."""
    step = 0.05
    cosh = np.cosh(np.arange(step / 2, 40, step))
    u = c * cosh
    root = np.exp(-u / 2) * np.sqrt(-2 * u / np.expm1(-2 * u))
    return 2 / math.pi * step * float((root / cosh).sum())


def _simulated_tail(dimension: int, chains: int) -> Callable[[float], float]:
    """ZᵀM⁻¹Z, with M = ∫BBᵀ = Σₖ ξₖξₖᵀ/(kπ)², is χ² times any diagonal entry of M⁻¹: only M is drawn."""
    from scipy.special import chdtrc

    scales = np.tile(1 / (np.pi * np.arange(1, 6 + (24 + 6 * dimension) // chains)), chains) / math.sqrt(
        chains
    )
    rest = (1 / 6 - np.square(scales).sum()) * np.eye(dimension)
    random, entries = np.random.default_rng(0), []
    for _ in range(16):
        terms = random.standard_normal((10 + 16_000 // dimension**2, dimension, len(scales))) * scales
        entries.append(np.linalg.inv(terms @ terms.mT + rest).diagonal(axis1=1, axis2=2).ravel())
    # The means of narrow slices of the sorted sample stand in for it.
    inverses = np.sort(1 / np.concatenate(entries))
    slices = np.array_split(inverses, 4000)
    points, weights = np.array([part.mean() for part in slices]), np.array([len(part) for part in slices])
    return lambda c: float(np.average(chdtrc(dimension, c**2 * points), weights=weights))


def _solve(tail: Callable[[float], float], level: float) -> float:
    """Bisection in log c. SciPy's root finders take longer to import than a small job takes to run."""
    low, high = 1e-15, 1e3
    for _ in range(56):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if tail(middle) > 1 - level else (low, middle)
    return high
