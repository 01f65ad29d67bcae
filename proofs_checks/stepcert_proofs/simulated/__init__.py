"""The paper's formulas beside simulation, at a stated false-alarm rate."""

import math
from importlib import import_module

from stepcert_proofs.simulated.results import Comparison, Simulation
from stepcert_theory.errors import InputError, checked_count

__all__ = ["FALSE_ALARM_RATE", "NAMES", "Comparison", "Simulation", "run"]

# The chance that any check below disagrees although every formula is right.
FALSE_ALARM_RATE = 1e-6

# Module and function of each check, loaded on first use: they bring in Numba.
_CHECKS = {
    "stationary-covariance": ("covariances", "stationary_covariance"),
    "lag-covariances": ("covariances", "lag_covariances"),
    "long-run-covariance": ("covariances", "long_run_covariance"),
    "regression": ("covariances", "regression"),
    "lemma-B.1": ("moments", "lemma_b1"),
    "lemma-B.2": ("contractions", "lemma_b2"),
    "lemma-B.3": ("contractions", "lemma_b3"),
    "sgd-stationary-moment": ("moments", "sgd_stationary_moment"),
    "q-stationary-moment": ("moments", "q_stationary_moment"),
    "proposition-2.1": ("moments", "proposition"),
    "fclt-lsa": ("limits", "fclt_lsa"),
    "fclt-sgd": ("limits", "fclt_sgd"),
    "fclt-q": ("limits", "fclt_q"),
}
NAMES = tuple(_CHECKS)


def run(name: str, seed: int = 0) -> Simulation:
    """Run one of the checks in `NAMES`. The same seed gives the same numbers."""
    if name not in _CHECKS:
        raise InputError(f"there is no simulation check {name!r}; choose from {', '.join(NAMES)}")
    seed = checked_count("the seed", seed, 0)
    module, function = _CHECKS[name]
    check = getattr(import_module(f"{__name__}.{module}"), function)
    try:
        model, comparisons = check(seed)
    except InputError as error:  # the models are fixed, so a formula is at fault: say, a negative step
        model = f"a formula gave an unusable value ({error})"
        comparisons = [Comparison("the formula", (), "=", math.nan, math.nan, math.nan, 0.0, 0)]
    return Simulation(name, model, tuple(comparisons), FALSE_ALARM_RATE / len(NAMES))
