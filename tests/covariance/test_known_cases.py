"""Small models whose answers are known, each of a kind on which solvers go wrong."""

import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stepcert import LinearSA, UnstableStepError


def test_defective_matrix_with_the_transposes_on_the_right_sides():
    model = LinearSA.from_moments([[1, 1], [0, 1]], None, np.eye(2))
    Lambda, Sigma = [[F(14, 27), F(-1, 9)], [F(-1, 9), F(1, 3)]], [[2, -1], [-1, 1]]
    assert_allclose(model.stationary_covariance(0.5), np.array(Lambda, float), rtol=1e-14)
    assert_allclose(model.long_run_covariance(0.5), Sigma, rtol=1e-14)
    assert model.exact("1/2").stationary_covariance.tolist() == Lambda
    assert model.exact(0.5).long_run_covariance.tolist() == Sigma


def test_sign_of_the_right_side():
    assert LinearSA.from_moments(1, None, 1).stationary_covariance(0.5).item() == pytest.approx(1 / 3)


@pytest.mark.parametrize("sigma_star", [1, 0])
@pytest.mark.parametrize("eta", [2, 3])
@pytest.mark.parametrize("method", ["solve", "stationary_covariance", "exact", "contraction", "simulate"])
def test_a_solution_does_not_make_a_step_stable(sigma_star, eta, method):
    model = LinearSA.from_moments(1, None, sigma_star)
    with pytest.raises(UnstableStepError, match="only for eta < 2;") as refusal:
        getattr(model, method)(eta)
    assert pickle.loads(pickle.dumps(refusal.value)).max_step == 2
    assert not model.is_stable(eta)


def test_noise_makes_a_step_unstable_although_the_mean_contracts():
    model = LinearSA.from_gaussian_regression(20)
    with pytest.raises(UnstableStepError) as refusal:
        model.stationary_covariance(0.1)
    assert refusal.value.max_step == pytest.approx(1 / 11, rel=1e-12)
    assert_allclose(model.stationary_covariance(0.05), np.eye(20) / 18, atol=1e-15)


@pytest.mark.parametrize("d", [1, 5, 20, 70])
def test_closed_forms_of_gaussian_regression(d):
    model, eta = LinearSA.from_gaussian_regression(d, 3), 1.5 / (d + 2)
    assert model.max_step() == pytest.approx(2 / (d + 2), rel=1e-12)
    assert_allclose(model.stationary_covariance(eta), 6 * eta * np.eye(d), atol=1e-13)
    assert_allclose(model.long_run_covariance(eta), 6 * (2 - eta) * np.eye(d), atol=1e-12)
    assert model.contraction(eta).rate == pytest.approx(1 - 2 * eta + eta**2 * (d + 2), rel=1e-12)


@pytest.mark.parametrize("A", [[[0, 1], [-1, 0]], [[1, 0], [0, -1]], [[1, 2], [-1, -1]]])
def test_no_step_is_stable(A):
    model = LinearSA.from_moments(A, None, np.eye(2))
    assert model.max_step() == model.exact_max_step() == 0
    for ask in (lambda: model.solve(1e-9), lambda: model.solve(0.5), model.plot, lambda: model.best_step(9)):
        with pytest.raises(UnstableStepError, match="no step size is stable") as refusal:
            ask()
        assert "−A" not in str(refusal.value)


def test_the_sign_of_control_theory_is_recognised():
    with pytest.raises(UnstableStepError, match=r"Re λ\(A\) > 0.*−A \(and −b\) may be meant"):
        LinearSA.from_moments(-np.eye(2), None, np.eye(2)).solve(0.1)


def test_dependent_noise_cancels():
    model = LinearSA.from_samples([0.5, 1.5], [0.5, 1.5])
    assert model.solve(0.5).stationary_covariance.item() == 0
    assert model.exact(0.5).stationary_covariance.item() == 0
    independent = LinearSA.from_samples([0.5, 0.5, 1.5, 1.5], [0.5, 1.5, 0.5, 1.5])
    assert independent.exact(0.5).stationary_covariance.item() == F(2, 11)


def test_a_stable_step_need_not_contract_in_the_euclidean_norm():
    rates = LinearSA.from_moments([[1, 2], [0, 1]], None, np.eye(2)).contraction(0.1)
    assert rates.euclidean_rate >= 1.01
    assert rates.spectral_radius == pytest.approx(0.81)
    assert 0.81 <= rates.rate < 0.8101


def test_exact_stability_is_decided_at_the_limit_itself():
    model = LinearSA.from_gaussian_regression(5)
    assert model.exact_max_step() == F(2, 7)
    assert model.exact(F(2, 7) - F(1, 10**30)).stationary_covariance[0, 0] > 10**28
    for eta in (F(2, 7), F(2, 7) + F(1, 10**30)):
        with pytest.raises(UnstableStepError):
            model.exact(eta)


def test_an_irrational_limit_is_not_given_as_a_fraction():
    model = LinearSA.from_moments([[2, 1], [1, 1]], None, np.eye(2))
    assert model.max_step() == pytest.approx(3 - 5**0.5)
    assert model.exact_max_step() is None


def test_limit_of_a_hidden_jordan_block():
    """Rounding splits this eigenvalue by 1e-4, so floats alone miss the limit."""
    S = np.array([[1, 0, 0, 0], [2, 1, 0, 0], [-1, 3, 1, 0], [1, -2, 1, 1]])
    A = np.rint(S @ (np.eye(4) + np.eye(4, k=1)) @ np.linalg.inv(S))
    assert LinearSA.from_moments(A, None, np.eye(4)).max_step() == pytest.approx(2, rel=1e-12)
    assert LinearSA.from_moments(A, np.eye(4) / 2, np.eye(4)).exact_max_step() == F(8, 5)
    assert LinearSA.from_moments(A - 2 * np.eye(4), None, np.eye(4)).max_step() == 0
