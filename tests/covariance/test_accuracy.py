"""The solver on hard random models, against high-precision and dense solves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import LinAlgWarning, eigvalsh

from stepcert import InputError, LinearSA, UnstableStepError
from tests.covariance import hard_models, oracles

each_kind = pytest.mark.parametrize("kind", hard_models.KINDS)


def check_against_high_precision(samples):
    model = LinearSA.from_samples(*samples)
    limit, margin = model.limit.step, 10.0**-model.limit.trusted_digits
    assert margin <= 1e-6
    assert oracles.truth(*samples, limit * (1 - margin)).stable
    assert not oracles.truth(*samples, limit * (1 + margin)).stable
    for eta in limit * np.array([1e-12, 0.5, 0.999]):
        found, true = model.solve(eta), oracles.truth(*samples, eta)
        check_backward_error(model, samples, found)
        error = max(
            oracles.relative_error(found.stationary_covariance, true.Lambda),
            oracles.relative_error(found.long_run_covariance, true.Sigma),
        )
        assert error <= 10.0**-found.trusted_digits
        if oracles.condition_number(samples[0], samples[2], eta) < 1e6:
            assert error <= 1e-9
            assert found.trusted_digits >= 7  # the bound is of use too


def check_backward_error(model, samples, found):
    A, _, weights = samples
    assert (
        oracles.backward_error(A, weights, model.sigma_star, found.eta, found.stationary_covariance) <= 1e-12
    )
    assert found.backward_error <= 1e-12


def check_large(samples):
    model = LinearSA.from_samples(*samples)
    limit = model.max_step()
    assert model.limit.trusted_digits >= 5  # nearer, faint noise on a Jordan block defeats any certificate
    for eta in limit * np.array([1e-12, 0.999]):
        found = model.solve(eta)
        check_backward_error(model, samples, found)
        assert found.stationary_covariance.diagonal().min() > 0
    assert not model.is_stable(1.001 * limit)


@each_kind
@pytest.mark.parametrize("d", [1, 2, 5])
def test_small_models_against_high_precision(kind, d):
    check_against_high_precision(kind(np.random.default_rng(d), d))


@each_kind
def test_iterative_solver_has_a_small_backward_error(kind):
    check_large(kind(np.random.default_rng(0), 33))


@pytest.mark.slow
@each_kind
@pytest.mark.parametrize("seed", range(100, 105))
def test_more_models(kind, seed):
    rng = np.random.default_rng(seed)
    for d in (3, 4, 7, 10):
        check_against_high_precision(kind(rng, d))
    for d in (20, 45):
        check_large(kind(rng, d))


@pytest.mark.parametrize("kind", [hard_models.defective, hard_models.random_gain])
def test_iterative_solver_agrees_with_kronecker_products(kind):
    d = 33
    A, b, weights = kind(np.random.default_rng(1), d)
    model = LinearSA.from_samples(A, b, weights)
    eta = 0.99 * model.max_step()
    step = np.average([np.kron(M, M) for M in np.eye(d) - eta * A], axis=0, weights=weights)
    true = np.linalg.solve(np.eye(d * d) - step, eta**2 * model.sigma_star.ravel()).reshape(d, d)
    assert oracles.relative_error(model.stationary_covariance(eta), true) < 1e-9
    with pytest.raises(UnstableStepError):
        LinearSA.from_samples(A, b, weights).solve(1.02 * eta)


def test_variances_that_span_sixty_decades():
    """For a triangular A and Ξ = ±I/2, back substitution adds only terms of one sign."""
    d, eta = 36, 1.59
    model = LinearSA.from_moments(np.eye(d) + 0.1 * np.eye(d, k=1), np.eye(d) / 2, np.eye(d))
    a, c, true = 1 - eta, -0.1 * eta, np.zeros((d + 1, d + 1))
    for i in reversed(range(d)):
        for j in reversed(range(d)):
            known = a * c * (true[i + 1, j] + true[i, j + 1]) + c * c * true[i + 1, j + 1]
            true[i, j] = (eta**2 * (i == j) + known) / (1 - a * a - eta**2 / 4)
    assert true[0, 0] > 1e60
    assert oracles.relative_error(model.stationary_covariance(eta), true[:d, :d]) < 1e-9


@pytest.mark.parametrize("d", [8, 70])
def test_coordinates_that_no_noise_reaches_have_no_variance(d):
    rng, half = np.random.default_rng(d), d // 2
    A, F = np.eye(d) + 0.3 * rng.normal(size=(d, d)) / d**0.5, rng.normal(size=(d, d)) / d**0.5
    A[half:, :half] = F[half:, :half] = 0
    model = LinearSA.from_moments(A, F, np.diag(np.arange(d) < half))
    eta, true = model.max_step() / 2, np.zeros((d, d))
    alone = LinearSA.from_moments(A[:half, :half], F[:half, :half], np.eye(half))
    true[:half, :half] = alone.stationary_covariance(eta)
    assert_allclose(model.stationary_covariance(eta), true, rtol=1e-8)


@pytest.mark.filterwarnings("ignore:rounding leaves")
@pytest.mark.parametrize("d", [8, 70])
def test_variances_that_vanish_by_cancellation(d):
    A = np.eye(d) + np.random.default_rng(d).integers(-8, 9, size=(d, d)) / 256
    v = np.arange(d) < 2
    A[:, 0] = v - A[:, 1]  # so that Av = v
    found = LinearSA.from_moments(A, np.eye(d) / 2, np.outer(v, v)).stationary_covariance(0.5)
    assert_allclose(found, np.outer(v, v) / 2.75, atol=1e-14)


def test_overflow_is_refused():
    model = LinearSA.from_moments(np.eye(20) + 1e9 * np.eye(20, k=1), None, np.eye(20))
    with pytest.raises(InputError, match="overflows"):
        model.solve(1)


def test_a_bare_matrix_with_few_digits_comes_with_a_warning():
    with pytest.warns(LinAlgWarning, match="trusted digits in the covariance") as caught:
        LinearSA.from_samples([1, 1], [1, 1 + 1e-15]).stationary_covariance(0.5)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("d", [9, 14])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_sensitive_limit_claims_no_more_digits_than_it_has(d, noise):
    S = np.eye(d) + np.eye(d, k=-1)
    A = np.rint(S @ (np.eye(d) + np.eye(d, k=1)) @ np.linalg.inv(S))
    model, true = LinearSA.from_moments(A, noise * np.eye(d), np.eye(d)), 2 / (1 + noise**2)
    assert abs(model.limit.step - true) <= 10.0**-model.limit.trusted_digits * true
    with pytest.raises(UnstableStepError, match="digits are confirmed"):
        model.solve(1.1 * true)


@pytest.mark.parametrize("d", [4, 34])
def test_weak_noise_on_a_cluster_of_eigenvalues(d):
    rng = np.random.default_rng(d)
    Q = np.linalg.qr(rng.normal(size=(d, d)))[0]
    A = Q @ np.diag(1 - np.linspace(0, 1, d) ** 3 / 2) @ Q.T
    model = LinearSA.from_moments(A, 1e-3 * rng.normal(size=(d, d)), np.eye(d))
    limit = model.max_step()
    for eta, stable in ((limit * (1 - 1e-8), True), (limit * (1 + 1e-8), False)):
        B, F = np.eye(d) - eta * A, eta * model.law.factors[0]
        X = np.linalg.solve(np.eye(d * d) - np.kron(B, B) - np.kron(F, F), np.eye(d).ravel())
        assert (np.linalg.eigvalsh(X.reshape(d, d))[0] > 0) == stable


@each_kind
@pytest.mark.parametrize("d", [3, 14])
def test_every_step_contracts_in_the_norm_given(kind, d):
    A, b, weights = kind(np.random.default_rng(7), d)
    model = LinearSA.from_samples(A, b, weights)
    eta = model.max_step() / 2
    rates, steps = model.contraction(eta), np.eye(d) - eta * A
    P, units = rates.norm, np.outer(rates.norm.diagonal(), rates.norm.diagonal()) ** 0.5
    after = np.average(steps.swapaxes(1, 2) @ P @ steps, axis=0, weights=weights)
    assert 1 - eigvalsh(after / units, P / units)[-1] == pytest.approx(rates.gap, rel=1e-3)
    assert rates.spectral_radius <= rates.rate < 1
    euclidean = np.average(steps.swapaxes(1, 2) @ steps, axis=0, weights=weights)
    assert rates.euclidean_rate == pytest.approx(eigvalsh(euclidean)[-1], rel=1e-9)
    T = np.average([np.kron(M, M) for M in steps], axis=0, weights=weights)
    assert_allclose(1 - rates.spectral_radius, 1 - abs(np.linalg.eigvals(T)).max(), rtol=1e-3)
