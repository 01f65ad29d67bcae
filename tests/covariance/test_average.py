"""Lag covariances, the average after n steps, and the step that makes it best."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stepcert import InputError, LinearSA
from stepcert_numerics.covariance import average
from tests.covariance import hard_models, oracles


def by_recursion(A, b, weights, eta, n, start):
    """The mean and covariance of the average, from the raw second moments of (θ, ΣΘ, 1)."""
    d, p = len(start), weights / weights.sum()
    steps = np.tile(np.eye(2 * d + 1), (len(A), 1, 1))
    steps[:, :d, :d] -= eta * A
    steps[:, :d, -1] = eta * b
    steps[:, d:-1] += steps[:, :d]
    state = np.concatenate([start, np.zeros(d), [1]])
    moments = np.outer(state, state)
    for _ in range(n):
        moments = np.tensordot(p, steps @ moments @ steps.swapaxes(1, 2), 1)
    mean = moments[d:-1, -1] / n
    return mean, moments[d:-1, d:-1] / n**2 - np.outer(mean, mean)


def test_average_against_every_path():
    A, b, weights = hard_models.defective(np.random.default_rng(0), 3)
    averages, chances = [], []
    for path in map(list, itertools.product(range(4), repeat=4)):
        iterates = itertools.accumulate(path, lambda x, k: x - 0.4 * (A[k] @ x - b[k]), initial=np.arange(3))
        averages.append(np.mean(list(iterates)[1:], axis=0))
        chances.append(weights[path].prod())
    model = LinearSA.from_samples(A, b, weights)
    found = model.average(0.4, 4, [0, 1, 2])
    assert_allclose(found.bias + model.theta_star, np.average(averages, axis=0, weights=chances))
    assert_allclose(found.covariance, np.cov(averages, rowvar=False, aweights=chances, ddof=0))


@pytest.mark.parametrize(("d", "n"), [(1, 1), (3, 37), (3, 1000), (8, 150), (33, 20), (33, 1200)])
@pytest.mark.parametrize("share", [0.01, 0.5])
def test_average_against_a_recursion(d, n, share):
    samples, start = hard_models.generic(np.random.default_rng(n), d), np.linspace(-3, 5, d)
    model = LinearSA.from_samples(*samples)
    eta = share * model.max_step()
    found, (mean, covariance) = model.average(eta, n, start), by_recursion(*samples, eta, n, start)
    assert_allclose(found.bias + model.theta_star, mean, atol=1e-11)
    assert oracles.relative_error(found.covariance, covariance) < 1e-7


def test_average_of_regression_has_its_known_variance_and_bias():
    found = LinearSA.from_gaussian_regression(5).average(0.01, 5000, np.linspace(0, 1, 5))
    b, rho, rho2, tau, n = 0.99, 0.9807, 0.9802, 1.875, 5000

    def G(x):
        first = n if x == 1 else (1 - x**n) / (1 - x)
        return first - 2 * b * (b**n - x**n) / (b - x) + b * b * (b ** (2 * n) - x**n) / (b * b - x)

    true = 1.99 / 1.93 * G(1) + 1.2 * (tau - 0.05 / 1.93) * G(rho) + (1 - tau / 5) * G(rho2)
    assert found.covariance[-1, -1] * n**2 == pytest.approx(true, rel=1e-10)
    assert found.bias[-1] == pytest.approx(b * (1 - b**n) / (n * 0.01))


@pytest.mark.parametrize(("d", "eta"), [(3, 1e-9), (40, 1e-9), (3, 0.1)])
def test_long_average_reaches_the_long_run_covariance(d, eta):
    model, n = LinearSA.from_samples(*hard_models.defective(np.random.default_rng(0), d)), 10**18
    assert oracles.relative_error(n * model.average(eta, n).covariance, model.long_run_covariance(eta)) < 1e-7


def test_tiny_step_keeps_its_digits():
    found = LinearSA.from_moments(1, None, 1).average(1e-15, 1000, 1e9)
    assert found.covariance.item() == pytest.approx(1e-30 * 1001 * 2001 / 6000, rel=1e-9, abs=0)


@pytest.mark.parametrize("kind", [hard_models.generic, hard_models.defective])
def test_average_in_pieces_has_six_digits(kind):
    samples, start = kind(np.random.default_rng(0), 4), np.linspace(-3, 5, 4)
    model = LinearSA.from_samples(*samples)
    for share, n in ((1e-3, 3000), (1e-7, 10**8), (1e-12, 10**6), (0.99, 500)):
        eta = share * model.max_step()
        solution = model._samplings[0]._solution(eta)
        zero, offset = np.zeros((4, 4)), start - model.theta_star
        state = average._State(np.ones(1), offset, np.outer(offset, offset), zero, zero, zero)
        found = average._sum_in_pieces(solution, n, state, rough=False) / n**2
        assert oracles.relative_error(found, model.average(eta, n, start).covariance) < 1e-6


@pytest.mark.parametrize("n", [1000, 10**5, 10**9])
def test_best_step_of_a_wide_table_at_any_n(n):
    """With x = ±eᵢ, the coordinates are 40 copies of one scalar model."""
    X = np.vstack([np.eye(40), np.eye(40)])
    wide = LinearSA.from_table(X, np.repeat([0.0, 2.0], 40))
    one = LinearSA.from_samples([1, 1, 0], [0, 2, 0], [1, 1, 78])
    eta = wide.best_step(n)
    assert (
        one.average(eta, n).mean_squared_error < 1.001 * one.average(one.best_step(n), n).mean_squared_error
    )
    assert_allclose(wide.average(eta, n).covariance.diagonal(), one.average(eta, n).covariance.item(), 1e-7)


def test_too_long_a_transient_is_refused():
    with pytest.raises(InputError, match="would take too long"):
        LinearSA.from_gaussian_regression(800).average(1e-9, 10**8)
    rotating = np.kron(np.eye(20), [[1e-7, 1], [-1, 1e-7]])
    with pytest.raises(InputError, match="still oscillate"):
        LinearSA.from_moments(rotating, None, np.eye(40)).average(1e-7, 10**14)


def test_lags_are_on_the_right_side_and_sum_to_the_long_run_covariance():
    model = LinearSA.from_samples(*hard_models.defective(np.random.default_rng(0), 2))
    B = np.eye(2) - 0.5 * model.A
    assert_allclose(model.lag_covariance(0.5, 3), model.stationary_covariance(0.5) @ (B @ B @ B).T)
    total = sum(model.lag_covariance(0.5, lag) for lag in range(-80, 81))
    assert_allclose(total, model.long_run_covariance(0.5))


@pytest.mark.parametrize("kind", [hard_models.defective, hard_models.raw_table, hard_models.stiff])
@pytest.mark.parametrize("n", [10, 10**6])
def test_best_step_beats_a_fine_grid(kind, n):
    model = LinearSA.from_samples(*kind(np.random.default_rng(0), 2))
    grid = model.max_step() * np.concatenate([np.logspace(-6, -0.3, 40), np.linspace(0.5, 0.99, 20)])
    least = min(model.average(eta, n).mean_squared_error for eta in grid)
    assert model.average(model.best_step(n), n).mean_squared_error <= 1.001 * least


def test_best_single_step():
    """(1 − η)²·4 + η² is least at 4/5."""
    assert LinearSA.from_moments(1, None, 1).best_step(1, start=2) == pytest.approx(0.8, rel=0.01)
