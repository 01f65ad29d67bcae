"""The parts of the document that `stepcert covariance` prints, as JSON or as text."""

from fractions import Fraction
from typing import Any

import numpy as np

from stepcert_numerics.covariance import LinearSA
from stepcert_numerics.covariance.dynamics import DENSE_DIMENSION
from stepcert_numerics.covariance.inputs import step_size
from stepcert_theory.errors import InputError, UnstableStepError

Document = dict[str, Any]


def at_step(model: LinearSA, eta: str | float | None, exact: bool) -> Document:
    """`eta` comes as it was typed, so that a fraction stays exact."""
    limit = model.limit
    document: Document = {
        "max_step": limit.step,
        "stable": None,
        "stationary_covariance": None,
        "long_run_covariance": None,
        "eta": None if eta is None else step_size(eta),
        "max_step_digits": limit.trusted_digits,
        "names": model.names,
        "theta_star": model.theta_star,
    }
    if exact:
        document["exact"] = {"max_step": model.exact_max_step()}
    try:
        if eta is not None:
            document |= vars(model.solve(eta)) | {"stable": True}
            if exact:
                document["exact"] |= vars(model.exact(eta))
        elif limit.step == 0:
            raise model.refusal()
    except UnstableStepError as error:
        document |= {"stable": False, "reason": str(error)}
    return document


def contraction(model: LinearSA, eta: float, insist: bool) -> Document:
    if not insist and model.d > DENSE_DIMENSION:
        return {}
    try:
        return {"contraction": vars(model.contraction(eta))}
    except InputError:
        if insist:
            raise
        return {}


def lags(model: LinearSA, eta: float, wanted: list[int]) -> Document:
    return {"lag_covariances": {str(k): model.lag_covariance(eta, k) for k in wanted}} if wanted else {}


def average(model: LinearSA, eta: float, n: int, start: list[str] | None) -> Document:
    result = model.average(eta, n, start)
    return {"average": vars(result) | {"mean_squared_error": result.mean_squared_error}}


def simulation(model: LinearSA, eta: float, replications: int, seed: int) -> Document:
    runs = vars(model.simulate(eta, replications=replications, seed=seed))
    return {"simulation": {key: getattr(value, "__dict__", value) for key, value in runs.items()}}


def plain(value: Any) -> Any:
    """Arrays as lists, and fractions as strings."""
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, np.ndarray):
        return (value.astype(str) if value.dtype == object else value).tolist()
    return str(value) if isinstance(value, Fraction) else value
