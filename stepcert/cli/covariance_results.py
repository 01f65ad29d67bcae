"""The document that `stepcert covariance` prints, as JSON or as text."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from stepcert_numerics.covariance import LinearSA
from stepcert_numerics.covariance.dynamics import DENSE_DIMENSION
from stepcert_numerics.covariance.inputs import step_size
from stepcert_theory.errors import InputError, UnstableStepError

Document = dict[str, Any]


@dataclass(frozen=True)
class Request:
    eta: str | float | None
    """As it was typed, so that a fraction stays exact."""
    exact: bool
    contraction: bool
    lags: list[int]
    steps: int | None
    start: list[str] | None
    replications: int | None
    seed: int


def results(model: LinearSA, request: Request) -> Document:
    """If the sampling is left open, the verdict is the stricter one, and `samplings` has both documents."""
    document = _verdict(model, request)
    if model.sampling is not None:
        return document | _figures(model, request) if document["stable"] else document
    both = model.by_sampling()
    parts = {
        "markov": results(both["markov"], replace(request, contraction=False)),
        "independent": results(both["independent"], request),
    }
    if document["stable"]:
        figures = parts["independent"]
        exact = {"exact": figures["exact"] | document["exact"]} if request.exact else {}
        document = (
            figures | {key: document[key] for key in ("max_step", "max_step_digits", "sampling")} | exact
        )
    return document | {"samplings": parts}


def _verdict(model: LinearSA, request: Request) -> Document:
    limit, eta = model.limit, request.eta
    document: Document = {
        "max_step": limit.step,
        "stable": None,
        "stationary_covariance": None,
        "long_run_covariance": None,
        "stationary_mean": None,
        "eta": None if eta is None else step_size(eta),
        "max_step_digits": limit.trusted_digits,
        "names": model.names,
        "theta_star": model.theta_star if model.law.has_one_solution else None,
        "sampling": model.sampling,
        "loss": model.loss,
    }
    if model.is_table:
        document |= {"ridge": model.law.ridge, "local": model.is_local, "constants": vars(model.constants())}
    if request.exact:
        document["exact"] = {"max_step": model.exact_max_step()}
    try:
        if eta is not None:
            model.require_stable(eta)
            if request.exact:
                for one in model.by_sampling().values():
                    one.exact(eta)
            document["stable"] = True
        elif limit.step == 0:
            raise model.refusal()
    except UnstableStepError as error:
        document |= {"stable": False, "reason": str(error)}
    return document


def _figures(model: LinearSA, request: Request) -> Document:
    eta = request.eta
    assert eta is not None
    document = vars(model.solve(eta)) | _contraction(model, eta, request.contraction)
    if request.exact:
        document["exact"] = {"max_step": model.exact_max_step()} | vars(model.exact(eta))
    if request.lags:
        document["lag_covariances"] = {str(k): model.lag_covariance(eta, k) for k in request.lags}
    if request.steps is not None:
        average = model.average(eta, request.steps, request.start)
        document["average"] = vars(average) | {"mean_squared_error": average.mean_squared_error}
        if measured := model.measured_error(eta, request.steps, request.start):
            document["average"]["measured"] = vars(measured) | {
                "value": measured.value if measured.value < np.inf else None,
                "contradicts": measured.contradicts(average.mean_squared_error),
            }
    if request.replications is not None:
        runs = vars(model.simulate(eta, replications=request.replications, seed=request.seed))
        document["simulation"] = {key: getattr(value, "__dict__", value) for key, value in runs.items()}
    return document


def _contraction(model: LinearSA, eta: str | float, insist: bool) -> Document:
    if not insist and model.d > DENSE_DIMENSION:
        return {}
    try:
        return {"contraction": vars(model.contraction(eta))}
    except InputError:
        if insist:
            raise
        return {}


def plain(value: Any) -> Any:
    """Arrays as lists, and fractions as strings."""
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, np.ndarray):
        return (value.astype(str) if value.dtype == object else value).tolist()
    return str(value) if isinstance(value, Fraction) else value
