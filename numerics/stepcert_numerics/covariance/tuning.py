"""The step size whose average after n steps has the least mean squared error."""

from collections.abc import Callable
from functools import cache

from scipy.optimize import minimize_scalar
from scipy.special import expit

_HIGHEST, _LOWEST = 5, -40  # log-odds of η against the limit, which spread out both ends of the range
_CLEARLY_WORSE = 2


def best_step(
    error_at: Callable[[float], float], least_error: Callable[[float], float], limit: float
) -> float:
    """Scan both ways from half the limit, skipping what `least_error` rules out, then refine the best."""

    def step(odds: float) -> float:
        return limit * float(expit(odds))

    @cache
    def error(odds: float) -> float:
        return error_at(step(odds))

    best = 0
    for scan in (range(-1, _LOWEST - 1, -1), range(1, _HIGHEST + 1)):
        for odds in scan:
            if least_error(step(odds)) < 0.999 * error(best):
                best = min(best, odds, key=error)
                if error(odds) > _CLEARLY_WORSE * error(best):
                    break
    refined = minimize_scalar(error, bounds=(best - 1, best + 1), options={"xatol": 0.01}).x
    return float(f"{step(min(best, float(refined), key=error)):.4g}")
