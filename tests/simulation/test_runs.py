from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import numpy as np
import pytest

from stepcert_numerics.models import GaussianLSA, LinearRegression, OwnStep, grid_world
from stepcert_numerics.simulation import map_blocks, paths, simulate, simulate_pair
from stepcert_theory.errors import InputError
from tests.simulation.test_kernels import MODELS

NOISELESS = GaussianLSA([[1.0]], [[0.0]])


def test_snapshots_and_sums_across_chunks_and_blocks():
    times, starts = np.array([0, 1, 7, 16_384, 16_385, 70_000]), np.arange(37.0)[:, None]
    runs = simulate(NOISELESS, 1e-4, times, 37, start=starts)
    decay = (1 - 1e-4) ** times
    np.testing.assert_allclose(runs.iterates[..., 0], starts * decay, rtol=1e-10)
    np.testing.assert_allclose(runs.sums[..., 0], starts * (1 - decay) * (1 - 1e-4) / 1e-4, rtol=1e-10)
    assert not runs.diverged.any()


def test_the_stationary_variance_of_gaussian_regression():
    errors = simulate(LinearRegression(20), 0.05, 400, 4_000).iterates[:, 0] - np.arange(1, 21) / 20
    squares = (errors**2).mean(axis=1)
    error = squares.std() / np.sqrt(len(squares))
    assert abs(squares.mean() - 1 / 18) < 5 * error < 0.003


@pytest.mark.parametrize("name", ["linear", "logistic", "sampled", "slippery grid", "own"])
def test_threads_change_no_number_and_no_two_replications_are_alike(name):
    steps, replications = (50, 2_100) if name == "own" else (2_000 if "grid" in name else 20_000, 100)
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        first, second = (simulate(MODELS[name], 0.05, steps, replications, executor=e) for e in (one, two))
    np.testing.assert_array_equal(first.sums, second.sums)
    assert len(np.unique(first.sums[:, 0, 0])) == replications
    other_seed = simulate(MODELS[name], 0.05, steps, replications, seed=1)
    assert not np.isin(other_seed.sums[:, 0, 0], first.sums[:, 0, 0]).any()


def test_more_replications_extend_fewer():
    few, many = (simulate(grid_world(), 0.1, 2_000, count).iterates for count in (5, 50))
    np.testing.assert_array_equal(few, many[:5])


def test_coupled_runs_share_their_noise():
    one, other = simulate_pair(GaussianLSA([[1.0]], [[1.0]]), 0.5, [1, 3], 20, start=1, other_start=None)
    np.testing.assert_allclose((one.iterates - other.iterates)[..., 0], [[0.5, 0.125]] * 20)
    assert other.iterates.std() > 0.1


def test_a_step_size_has_the_same_path_alone_as_beside_others():
    together = paths(grid_world(), [0.1, 0.3], 500, 2, coordinate=3)
    np.testing.assert_array_equal(together[1], paths(grid_world(), [0.3], 500, 2, coordinate=3)[0])


def test_a_step_that_writes_to_its_noise_does_not_reach_the_other_runs():
    def step(theta, noise, eta):
        noise *= eta
        return noise

    halved, quartered = paths(OwnStep(step, 1, 1), [0.5, 0.25], 5, 0)
    np.testing.assert_array_equal(halved, 2 * quartered)


def test_only_the_runs_that_overflow_are_marked():
    assert simulate(NOISELESS, 3, 2_000, 2, start=[[0], [1]]).diverged.tolist() == [False, True]
    assert simulate(grid_world(), 5, 2_000, 3).diverged.all()


def test_blocks_are_submitted_lazily_and_come_in_order():
    assert list(islice(map_blocks(lambda k: k * k, count()), 100)) == [k * k for k in range(100)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate(NOISELESS, 0, 1, 1), "above 0"),
        (lambda: simulate(NOISELESS, 0.1, [2, 2], 1), "increasing"),
        (lambda: simulate(NOISELESS, 0.1, [0.5], 1), "whole"),
        (lambda: simulate(NOISELESS, 0.1, 1, 0), "replications"),
        (lambda: simulate(NOISELESS, 0.1, 1, 1, seed=-1), "seed"),
        (lambda: simulate(NOISELESS, 0.1, 1, 1, start=[1, 2]), "start has the shape"),
        (lambda: paths(NOISELESS, [0.1], 1, 0, width=10), "multiple of 16"),
        (lambda: paths(NOISELESS, [0.1], 1, 0, coordinate=1), "coordinate"),
    ],
)
def test_bad_runs_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
