"""Samples that follow a chain: known values, and dense Kronecker solves."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stepcert import InputError, LinearSA, UnstableStepError
from stepcert_numerics.covariance.markov import equations, stability
from tests.covariance import dense_chains as dense
from tests.covariance.oracles import relative_error

ALTERNATING = [[0, 1], [1, 0]]
STICKY_TD = (
    [[0.95, 0.05, 0], [0.025, 0.95, 0.025], [0, 0.05, 0.95]],
    [0, 0, 1],
    0.9,
    [[1, -1], [1, 0], [1, 1]],
)


def assert_dense(model, A, b, P, eta, tolerance=1e-8):
    mean, Lambda, Sigma, lag = dense.stationary(A, b, P, eta)
    found, size = model.solve(eta), abs(Lambda).max()
    assert_allclose(found.stationary_mean, mean, atol=tolerance * abs(mean).max(), rtol=0)
    assert relative_error(found.stationary_covariance, Lambda) < tolerance
    assert_allclose(found.long_run_covariance, Sigma, atol=tolerance * (size + abs(Sigma).max()), rtol=0)
    assert_allclose(model.lag_covariance(eta, 3), lag, atol=tolerance * size, rtol=0)


def assert_first_limit(limit, A, P, points=25):
    assert dense.radius(A, P, limit * (1 - 1e-7)) < 1 < dense.radius(A, P, limit * (1 + 1e-7))
    assert all(dense.radius(A, P, eta) < 1 for eta in np.linspace(0, limit, points)[1:-1])


@pytest.fixture
def iterating(monkeypatch):
    """Treat a small model as a large one: a few lumps, GMRES and a scan."""
    monkeypatch.setattr(
        equations.Equations, "_cost", lambda self, level: 0 if self.lumpings[level].count < 3 else np.inf
    )
    monkeypatch.setattr(stability, "WHOLE_PROBLEM_SIZE", 0)


@pytest.mark.parametrize(
    ("model", "limit", "eta", "theta_star", "mean", "Lambda", "Sigma"),
    [
        (
            LinearSA.from_samples([0.5, 1.5], [1, 0], transitions=[[0.75, 0.25], [0.25, 0.75]]),
            *(1.4337458911, 0.5, 0.5, 7 / 11, 0.4174288992, 2.424658633),
        ),
        (LinearSA.from_samples([0, 2], [1, 0], transitions=ALTERNATING), 1, 0.25, 0.5, 3 / 8, 1 / 64, 0),
        (
            LinearSA.from_td(*STICKY_TD, sampling="markov"),
            *(2.5900119565, 0.1, [2.5, 3.44827586], [2.1986245, 2.95848387]),
            [[0.74153114, 0.56698726], [0.56698726, 0.80973877]],
            [[174.48511, 163.620352], [163.620352, 262.391856]],
        ),
    ],
)
def test_known_values(model, limit, eta, theta_star, mean, Lambda, Sigma):
    assert model.max_step() == pytest.approx(limit, rel=1e-9)
    assert_allclose(model.theta_star, theta_star, 1e-8)
    for found in (model.solve(eta), model.exact(eta), pickle.loads(pickle.dumps(model.solve(eta)))):
        assert_allclose(found.stationary_mean.astype(float), mean, 1e-8)
        assert_allclose(found.stationary_covariance.astype(float), Lambda, 1e-8)
        assert_allclose(found.long_run_covariance.astype(float), Sigma, 1e-8, 1e-16)


def test_fractions():
    model = LinearSA.from_samples([0, 2], [1, 0], transitions=ALTERNATING)
    exact = model.exact("1/4")
    assert [exact.stationary_mean.item(), exact.stationary_covariance.item()] == [
        Fraction(3, 8),
        Fraction(1, 64),
    ]
    assert exact.long_run_covariance.item() == 0 and model.exact_max_step() == 1
    assert LinearSA.from_td(*STICKY_TD, sampling="markov").exact_max_step() is None
    for eta in (1, "11/10"):
        assert not model.is_stable(eta)
        with pytest.raises(UnstableStepError):
            model.exact(eta)


@pytest.mark.parametrize("kind", dense.KINDS)
@pytest.mark.parametrize("is_large", [False, True])
def test_samples_against_a_dense_solve(kind, is_large, request):
    if is_large:
        request.getfixturevalue("iterating")
    rng = np.random.default_rng(0)
    P, (A, b) = dense.chain(kind, 9, rng), dense.samples(9, 3, rng)
    model = LinearSA.from_samples(A, b, transitions=P)
    assert model.limit.trusted_digits == 9
    assert_first_limit(model.max_step(), A, P)
    for share in (0.01, 0.5, 0.99):
        assert_dense(model, A, b, P, share * model.max_step())


@pytest.mark.parametrize("kind", dense.KINDS)
def test_td_against_a_dense_solve_on_transitions(kind):
    rng = np.random.default_rng(1)
    process = dense.chain(kind, 6, rng), rng.normal(size=(6, 6)), 0.9, rng.normal(size=(6, 2))
    model, (A, b, P) = LinearSA.from_td(*process, sampling="markov"), dense.td_samples(*process)
    assert_first_limit(model.max_step(), A, P, 8)
    assert_dense(model, A, b, P, 0.6 * model.max_step())


def test_a_long_ring_needs_finer_lumps_and_gets_them():
    rng = np.random.default_rng(0)
    P, (A, b) = dense.chain("ring", 150, rng), dense.samples(150, 3, rng)
    model = LinearSA.from_samples(A, b, transitions=P)
    first, second = model._samplings[0]._equations
    first._level = second._level = len(first.lumpings) - 1
    assert_dense(model, A, b, P, 0.05)


def test_blocks_too_large_to_factorise(iterating, monkeypatch):
    monkeypatch.setattr(equations, "_LARGEST_BLOCK", 0)
    monkeypatch.setattr(equations.Equations, "_cost", lambda self, level: np.inf)
    rng = np.random.default_rng(0)
    process = dense.chain("ring", 4, rng), rng.normal(size=(4, 4)), 0.9, np.eye(4)
    assert_dense(LinearSA.from_td(*process, sampling="markov"), *dense.td_samples(*process), 0.7)


def test_equal_rows_give_equation_18():
    rng = np.random.default_rng(0)
    (A, b), weights = dense.samples(4, 3, rng), np.array([0.1, 0.2, 0.3, 0.4])
    chain, plain = (
        LinearSA.from_samples(A, b, transitions=[weights] * 4),
        LinearSA.from_samples(A, b, weights),
    )
    assert chain.max_step() == pytest.approx(plain.max_step(), rel=1e-11)
    for eta in (1e-12, 1e-6, 0.9 * plain.max_step()):
        assert_allclose(chain.stationary_mean(eta), plain.theta_star, 1e-11)
        assert relative_error(chain.stationary_covariance(eta), plain.stationary_covariance(eta)) < 1e-10
        assert relative_error(chain.long_run_covariance(eta), plain.long_run_covariance(eta)) < 1e-10
        for n in (10**4, 10**13):
            assert chain.average(eta, n).mean_squared_error == pytest.approx(
                plain.average(eta, n).mean_squared_error, 1e-6
            )
    assert_allclose(chain.lag_covariance(0.01, -500), plain.lag_covariance(0.01, -500), 1e-9)
    assert chain.best_step(1000) == pytest.approx(plain.best_step(1000), rel=0.02)


@pytest.mark.parametrize(
    ("link", "eta", "digits"), [("1e-13", "1/10", 9), ("1/4", "1e-13", 9), ("1e-13", "1e-12", 1)]
)
def test_weak_links_and_short_steps_have_the_digits_that_they_claim(link, eta, digits):
    e = Fraction(link)
    P = [["1/2", Fraction(1, 2) - e, e], ["1/3", "2/3", 0], [0, 2 * e, 1 - 2 * e]]
    model = LinearSA.from_samples(
        [[[1, 1], [0, 2]], [[2, 0], [1, 1]], [[1, -1], [1, 3]]], [[1, 0], [0, 2], [-1, 1]], transitions=P
    )
    found, exact = model.solve(eta), model.exact(eta)
    assert found.trusted_digits >= digits
    for key in ("stationary_covariance", "long_run_covariance"):
        assert (
            relative_error(getattr(found, key), getattr(exact, key).astype(float))
            < 10.0**-found.trusted_digits
        )


@pytest.mark.parametrize("slow", [1, 1.715])
def test_the_limit_is_the_first_end_of_stability(slow):
    """The two steps multiply by (1 − slow·η)(1 − 10η), which passes −1 and comes back: barely, for 1.715."""
    model = LinearSA.from_samples([slow, 10], [1, 0], transitions=ALTERNATING)
    first, second = np.sort(np.roots([10 * slow, -10 - slow, 2]))
    assert model.max_step() == pytest.approx(first, rel=1e-9)
    assert not model.is_stable((first + second) / 2) and model.is_stable(1.01 * second)


def test_a_scan_finds_a_gap_between_its_steps(iterating):
    model = LinearSA.from_samples([1.715, 10], [1, 0], transitions=ALTERNATING)
    assert model.max_step() == pytest.approx(np.roots([17.15, -11.715, 2]).min(), rel=1e-9)


def test_a_sticky_sample_that_repels_allows_only_short_steps():
    A, P = np.array([[[-1.0]], [[3.0]]]), np.array([[1 - 1e-4, 1e-4], [1e-4, 1 - 1e-4]])
    assert_first_limit(LinearSA.from_samples(A, [1, 0], transitions=P).max_step(), A, P)


def test_no_short_step_is_stable():
    for A in ([1, -2], [[[0, 1], [-1, 0]], [[0, 2], [-2, 0]]]):
        model = LinearSA.from_samples(A, np.ones((2, np.size(A) // 4 or 1)), transitions=[[0.5, 0.5]] * 2)
        assert model.max_step() == 0
        with pytest.raises(UnstableStepError, match="no short step size is stable"):
            model.solve(0.01)


def test_transient_samples_are_left_out():
    P = [[0.5, 0.5, 0], [0, 0.75, 0.25], [0, 0.25, 0.75]]
    assert LinearSA.from_samples([99, 0.5, 1.5], [7, 1, 0], transitions=P).stationary_mean(
        0.5
    ) == pytest.approx(7 / 11)


def test_a_strong_drift_leaves_some_states_very_rare():
    P = 0.9 * np.eye(120, k=1) + 0.1 * np.eye(120, k=-1)
    P[0, 0], P[-1, -1] = 0.1, 0.9
    A, b = dense.samples(120, 1, np.random.default_rng(0))
    assert_dense(LinearSA.from_samples(abs(A), b, transitions=P), abs(A), b, P, 0.05)


@pytest.mark.parametrize(
    ("kind", "k", "n", "share"),
    [("sticky", 3, 1, 0.5), ("cycle", 3, 1001, 0.01), ("periodic", 6, 40, 0.9), ("ring", 40, 2500, 0.003)],
)
def test_average_against_a_recursion(kind, k, n, share):
    rng, start = np.random.default_rng(0), np.array([3.0, -1, 0])
    P, (A, b) = dense.chain(kind, k, rng), dense.samples(k, 3, rng)
    model = LinearSA.from_samples(A, b, transitions=P)
    eta = share * model.max_step()
    found, (mean, covariance) = model.average(eta, n, start), dense.average(A, b, P, eta, n, start)
    assert_allclose(found.bias + model.theta_star, mean, atol=1e-7)
    assert relative_error(found.covariance, covariance) < 1e-6


def test_average_of_a_large_model(iterating):
    rng = np.random.default_rng(0)
    process = dense.chain("sparse", 12, rng), rng.normal(size=(12, 12)), 0.8, rng.normal(size=(12, 4))
    model = LinearSA.from_td(*process, sampling="markov")
    found, (mean, covariance) = (
        model.average(0.004, 3000),
        dense.average(*dense.td_samples(*process), 0.004, 3000, np.zeros(4)),
    )
    assert_allclose(found.bias + model.theta_star, mean, atol=1e-7)
    assert relative_error(found.covariance, covariance) < 1e-6
    long = model.average(0.004, 10**15)
    assert relative_error(10**15 * long.covariance, model.long_run_covariance(0.004)) < 1e-7
    assert_allclose(long.bias, model.solve(0.004).stationary_bias, atol=1e-9)


@pytest.mark.parametrize("n", [100, 10**6])
def test_best_step_beats_a_grid(n):
    model = LinearSA.from_td(*STICKY_TD, sampling="markov")
    least = min(
        model.average(eta, n).mean_squared_error for eta in model.max_step() * np.logspace(-4, -0.01, 30)
    )
    assert model.average(model.best_step(n), n).mean_squared_error <= 1.001 * least


def test_extrapolation_removes_the_bias_only_if_the_chain_mixes_faster_than_the_iterate_moves():
    def left_over(model, eta):
        one, two = (model.solve(step).stationary_bias for step in (eta, 2 * eta))
        return np.linalg.norm(2 * one - two) / np.linalg.norm(one)

    model = LinearSA.from_td(*STICKY_TD, sampling="markov")
    assert left_over(model, 0.001) < 0.01 and left_over(model, 1) > 0.5


samples, td = LinearSA.from_samples, LinearSA.from_td
EPISODE = [[0.5, 0.5], [0, 1]]
BAD_CALLS = {
    r"transitions\[1\] sums to 0.9": lambda: samples([1, 2], [1, 0], transitions=[[0, 1], [0.4, 0.5]]),
    r"closed classes.*\{0\}, nor \{1, 2\}": lambda: samples(
        [1, 2, 3], [1, 0, 0], transitions=np.eye(3)[[0, 2, 1]]
    ),
    "leave out the weights": lambda: samples([1, 2], [1, 0], [1, 1], transitions=ALTERNATING),
    "2 states, but there are 3 samples": lambda: samples([1, 2, 3], [1, 0, 0], transitions=ALTERNATING),
    "choose independent or markov": lambda: td(ALTERNATING, [0, 1], 0.5, sampling="iid"),
    "no trajectory of P": lambda: td(ALTERNATING, [0, 1], 0.5, state_weights=[1, 2], sampling="markov"),
    "no trajectory of P visits": lambda: td(np.eye(2), [0, 1], 0.5, state_weights=[1, 2], sampling="markov"),
    "say where they begin": lambda: td(EPISODE, [1, 0], 1),
    "would never be paid": lambda: td(EPISODE, [0, 1], 1, restart=0),
    "none can restart there": lambda: td(EPISODE, [1, 0], 1, restart=1),
    "no state ends one": lambda: td(ALTERNATING, [1, 0], 0.5, restart=0),
    "leave out state_weights": lambda: td(EPISODE, [1, 0], 1, restart=0, state_weights=[1, 0]),
    "from 0 to 1": lambda: td(EPISODE, [1, 0], 1.5),
    "too large to follow": lambda: td(
        np.roll(np.eye(200), 1, 1), np.ones(200), 0.5, sampling="markov"
    ).max_step(),
    "exact results along a chain": lambda: td(
        np.roll(np.eye(6), 1, 1), np.ones(6), 0.5, sampling="markov"
    ).exact(0.1),
    "independent samples only": lambda: td(*STICKY_TD, sampling="markov").contraction(0.1),
    "too long to follow": lambda: td(*STICKY_TD, sampling="markov").lag_covariance(0.1, 10**12),
    "of its time in some states": lambda: samples(
        [1, 2], [1, 0], transitions=[[1, 1e-290], [1, 0]]
    ).max_step(),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_call(message):
    with pytest.raises(InputError, match=message):
        BAD_CALLS[message]()


def test_triangular_samples_have_the_limit_of_their_worst_coordinate():
    P = [[0.75, 0.25], [0.25, 0.75]]
    A = [a * np.eye(5) + np.eye(5, k=1) for a in (0.5, 1.5)]
    assert samples(A, np.eye(2, 5), transitions=P).max_step() == pytest.approx(1.4337458911, rel=1e-9)
