"""The step size whose average after n steps has the least mean squared error."""

from collections.abc import Callable
from functools import cache

from scipy.optimize import minimize_scalar
from scipy.special import expit

from stepcert_numerics.covariance.average import average, bias
from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.stationary import Solution

_MOST_WORK = 2e11  # for each of some twenty steps that are tried
_HIGHEST, _LOWEST = 5, -40  # log-odds of η against the limit, which spread out both ends of the range


def best_step(
    A: Array, solution_at: Callable[[float], Solution], limit: float, n: int, offset: Array
) -> float:
    """Scan the stable range, except where the bias alone rules out a gain, then refine the best step."""

    def step(odds: float) -> float:
        return limit * float(expit(odds))

    @cache
    def error(odds: float) -> float:
        return average(solution_at(step(odds)), n, offset, _MOST_WORK).mean_squared_error

    best = 0
    for odds in sorted(range(_LOWEST, _HIGHEST + 1), key=abs):
        if (bias(A, step(odds), n, offset) ** 2).sum() < 0.999 * error(best):
            best = min(best, odds, key=error)
    refined = minimize_scalar(error, bounds=(best - 1, best + 1), options={"xatol": 0.01}).x
    return float(f"{step(min(best, float(refined), key=error)):.4g}")
