"""Theory beside runs of the recursion. Steps are short, so that high moments are finite."""

import numpy as np
import pytest
from statsmodels.datasets import randhie

from stepcert import LinearSA
from tests.covariance import hard_models

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 2, size=(40, 2))
MODELS = {
    "samples": lambda: LinearSA.from_samples(*hard_models.defective(np.random.default_rng(0), 2)),
    "moments": lambda: LinearSA.from_moments([[1, 1], [0, 1]], [[0.5, 0], [1, 0]], [[2, 1], [1, 1]]),
    "regression": lambda: LinearSA.from_gaussian_regression([[2, 1], [1, 2]], 4, theta_star=[1, 2]),
    "table": lambda: LinearSA.from_table(X, X[:, 0] ** 2, np.arange(40)),
    "td": lambda: LinearSA.from_td(
        [[0.2, 0.8], [0.5, 0.5]], [1, 0], 0.5, [[1, 0], [1, 1]], sampling="independent"
    ),
    "ridge": lambda: LinearSA.from_table(X, X[:, 0] ** 2, ridge=0.5),
    "trajectory": lambda: LinearSA.from_td([[0.8, 0.2], [0.3, 0.7]], [1, 0], 0.5, sampling="markov"),
    "episodes": lambda: LinearSA.from_td(
        [[0.2, 0.5, 0.3], [0.4, 0, 0.6], [0, 0, 1]], [1, -2, 0], 1, restart=[3, 1, 0], sampling="markov"
    ),
    "periodic": lambda: LinearSA.from_samples(
        [0.5, 2, 1, 3],
        [1, 0, -2, 4],
        transitions=[[0, 0, 0.9, 0.1], [0, 0, 0.2, 0.8], [0.7, 0.3, 0, 0], [0, 1, 0, 0]],
    ),
}


def worst_z(estimate, theory):
    return abs((estimate.value - theory) / estimate.standard_error).max()


@pytest.mark.parametrize("name", MODELS)
def test_simulation_agrees_and_would_see_an_error(name):
    model = MODELS[name]()
    eta = model.max_step() / 6
    runs, theory = vars(model.simulate(eta, replications=128)), vars(model.solve(eta))
    assert worst_z(runs["stationary_mean"], theory["stationary_mean"]) < 5
    for key in ("stationary_covariance", "long_run_covariance"):
        assert worst_z(runs[key], theory[key]) < 5 < worst_z(runs[key], 1.07 * theory[key])


@pytest.fixture(scope="module")
def health():
    data = randhie.load_pandas()
    return data.exog, data.endog


def test_real_table_against_plain_sgd(health):
    """SGD in NumPy alone, on whitened columns so that it settles quickly."""
    features, y = (part.to_numpy() for part in health)
    X = np.linalg.qr(np.column_stack([np.ones(len(y)), features]))[0] * len(y) ** 0.5
    model = LinearSA.from_table(X, y)
    eta, runs, n = model.max_step() / 6, 2000, 2500
    rng, theta, total = np.random.default_rng(0), np.zeros((runs, 10)), 0
    for _ in range(n):
        rows = rng.integers(len(y), size=runs)
        x = X[rows]
        theta = theta - eta * (np.vecdot(x, theta) - y[rows])[:, None] * x
        total += theta
    theory = model.average(eta, n)
    errors = total / n - model.theta_star - theory.bias
    for draws, mean in ((errors, 0), (errors**2, theory.covariance.diagonal())):
        assert (abs(draws.mean(axis=0) - mean) < 5 * draws.std(axis=0) / runs**0.5).all()


@pytest.mark.slow
def test_real_table_as_it_is(health):
    model = LinearSA.from_table(*health, intercept=True)
    runs, Sigma = model.simulate(0.001, replications=1024), model.long_run_covariance(0.001)
    assert worst_z(runs.long_run_covariance, Sigma) < 5
    assert worst_z(runs.long_run_covariance, model.long_run_covariance(1e-9)) > 5
