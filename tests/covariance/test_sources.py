"""Each constructor gives the results of the samples that it stands for."""

import itertools
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stepcert import LinearSA
from tests.covariance import oracles


def assert_same(model, reference):
    assert model.max_step() == pytest.approx(reference.max_step(), rel=1e-9)
    eta, start = 0.7 * reference.max_step(), np.arange(model.d)
    assert_allclose(model.theta_star, reference.theta_star, atol=1e-10)
    assert_allclose(model.A, reference.A, atol=1e-13)
    assert model.contraction(eta).gap == pytest.approx(reference.contraction(eta).gap, rel=1e-3)
    for result in (
        lambda m: m.stationary_covariance(eta),
        lambda m: m.long_run_covariance(eta),
        lambda m: m.average(eta, 5, start).covariance,
    ):
        assert oracles.relative_error(result(model), result(reference)) < 1e-9


def table_samples(X, y):
    return X[:, :, None] * X[:, None], X * y[:, None]


@pytest.mark.parametrize("d", [1, 4, 33])
def test_table(d):
    rng = np.random.default_rng(d)
    X, weights = rng.standard_t(5, size=(3 * d + 5, d)), rng.integers(0, 4, 3 * d + 5)
    y = X[:, 0] ** 2 + rng.normal(size=len(X))
    assert_same(LinearSA.from_table(X, y, weights), LinearSA.from_samples(*table_samples(X, y), weights))


def test_table_of_indicators_splits_into_blocks():
    X, y = np.eye(3)[[0, 0, 1, 1, 2, 2]] * [1, 2, 3], np.arange(6.0)
    assert_same(LinearSA.from_table(X, y), LinearSA.from_samples(*table_samples(X, y)))


@pytest.mark.parametrize("level", [0, 1e3, 1e5])
def test_digits_of_a_table_far_from_the_origin(level):
    rng = np.random.default_rng(0)
    x = np.rint(level + 10 * rng.normal(size=30))  # whole numbers, so that the oracle's products are exact
    y = np.rint(x + 5 * rng.normal(size=30))
    model = LinearSA.from_table(x, y, intercept=True)
    found = model.solve(model.max_step() / 2)
    true = oracles.truth(*table_samples(np.column_stack([np.ones(30), x]), y), np.ones(30), found.eta)
    assert model.names == ("intercept", "x1")
    assert_allclose(model.theta_star, true.theta_star, rtol=1e-8)
    assert found.trusted_digits >= 4
    assert oracles.relative_error(found.stationary_covariance, true.Lambda) < 10.0**-found.trusted_digits
    assert oracles.relative_error(found.long_run_covariance, true.Sigma) < 10.0**-found.trusted_digits


def test_data_frame_names_its_coordinates():
    model = LinearSA.from_table(pd.DataFrame({"age": [1, 2, 4], "dose": [1, 0, 3]}), pd.Series([1, 2, 2]))
    assert model.names == ("age", "dose")
    assert model.exact(0.01).theta_star.tolist() == [Fraction(39, 41), Fraction(-22, 41)]


def test_table_needs_no_array_of_matrices():
    X = np.random.default_rng(0).normal(size=(20_000, 40))
    tracemalloc.start()
    LinearSA.from_table(X, X[:, 0] ** 2).solve(0.01)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X.nbytes


@pytest.mark.parametrize("root", [[[1, 0], [2, 0.5]], [[1, 0, 0], [1, 2, 0], [0, 0, 3]]])
def test_gaussian_regression(root):
    """Gauss–Hermite nodes match the Gaussian's moments up to order five."""
    root, d = np.array(root), len(root)
    nodes, weights = np.polynomial.hermite_e.hermegauss(3)
    grid = np.array(list(itertools.product(range(3), repeat=d + 1)))
    X, theta = nodes[grid[:, 1:]] @ root.T, np.arange(d) + 2.0
    samples = table_samples(X, X @ theta + 2 * nodes[grid[:, 0]])
    assert_same(
        LinearSA.from_gaussian_regression(root @ root.T, 4, theta_star=theta),
        LinearSA.from_samples(*samples, weights[grid].prod(axis=1)),
    )


def test_moments():
    A, F, w = np.array([[2, 1], [0, 1]]), np.array([[0.5, 0], [1, -0.2]]), np.array([1, 2])
    signs = np.array(list(itertools.product([-1, 1], repeat=2)))
    matrices = A + signs[:, 0, None, None] * F
    assert_same(
        LinearSA.from_moments(A, [F], np.outer(w, w), theta_star=[3, 1]),
        LinearSA.from_samples(matrices, matrices @ [3, 1] + signs[:, 1:] * w),
    )


@pytest.mark.parametrize(("states", "d"), [(3, None), (6, 2), (34, None)])
@pytest.mark.parametrize("on_policy", [True, False])
def test_td(states, d, on_policy):
    rng = np.random.default_rng(states)
    P = (rng.random((states, states)) < 2 / states) + np.roll(np.eye(states), 1, 1) + np.eye(states)
    P /= P.sum(axis=1, keepdims=True)
    features = None if d is None else rng.normal(size=(states, d))
    rewards = rng.normal(size=(states,) if on_policy else P.shape)
    mu = np.linalg.matrix_power(P, 4096)[0] if on_policy else rng.uniform(1, 1.2, states)
    model = LinearSA.from_td(
        P, rewards, 0.6, features, state_weights=None if on_policy else mu, sampling="independent"
    )

    phi, (s, t) = np.eye(states) if d is None else features, np.nonzero(P)
    A = phi[s, :, None] * (phi[s] - 0.6 * phi[t])[:, None]
    b = phi[s] * (rewards[s] if on_policy else rewards[s, t])[:, None]
    assert_same(model, LinearSA.from_samples(A, b, mu[s] * P[s, t]))


def test_td_in_fractions_finds_the_value_function():
    model = LinearSA.from_td([["1/2", "1/2"], ["1/3", "2/3"]], [1, 0], "1/2", sampling="independent")
    exact = model.exact("1/4")
    assert exact.theta_star.tolist() == [Fraction(16, 11), Fraction(4, 11)]
    assert_allclose(exact.long_run_covariance.astype(float), model.long_run_covariance(0.25))


def test_td_on_a_chain_that_never_returns():
    model = LinearSA.from_td([[0.5, 0.5], [0, 1]], [1, 2], 0.5, state_weights=[1, 1])
    assert model.max_step() == pytest.approx(2.4)  # the first state's factors are 1 and 1/2


def test_off_policy_td_can_diverge_at_every_step():
    assert LinearSA.from_td([[0, 1], [0, 1]], [0, 0], 0.9, [1, 2], state_weights=[1, 0]).max_step() == 0


def test_a_model_shares_no_array_with_its_user():
    A = np.array([[[1.0]], [[2.0]]])
    model = LinearSA.from_samples(A, [0, 1])
    before = model.stationary_covariance(0.1).item(), model.long_run_covariance(0.1).item()
    for array in (
        A,
        model.A,
        model.sigma_star,
        model.stationary_covariance(0.1),
        model.long_run_covariance(0.1),
    ):
        array *= 5
    assert (model.stationary_covariance(0.1).item(), model.long_run_covariance(0.1).item()) == before
    assert model.spread([[2]]).item() == 0.5
    assert repr(model) == "<LinearSA: Samples, d = 1>"
