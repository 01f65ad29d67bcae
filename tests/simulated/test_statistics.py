"""The verdict rule and the test for a Brownian motion, on samples whose law is known."""

import numpy as np
import pytest

from stepcert_proofs.simulated import Simulation
from stepcert_proofs.simulated.brownian import brownian_comparisons
from stepcert_proofs.simulated.comparing import compare, compare_symmetric, long_run_products
from stepcert_proofs.simulated.limits import REPLICATIONS, STRETCHES
from stepcert_proofs.simulated.results import BIAS_ALLOWANCE, TAIL_SAFETY

SHAPE = (REPLICATIONS, STRETCHES, 2)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def judged(comparisons):
    return Simulation("test", "a known law", tuple(comparisons), 1e-7)


def test_a_bound_fails_on_one_side_only(random):
    samples = random.normal(size=10_000)
    cases = [("<=", 1), ("<=", 0), ("=", 0), ("<=", -0.15), ("=", 0.15), ("=", -0.15)]
    verdicts = [judged(compare("x", samples, *case)).agrees for case in cases]
    assert verdicts == [True, True, True, False, False, False]


def test_a_number_that_is_not_random_may_differ_by_rounding_only():
    assert judged(compare("x", np.full(1000, 0.1 + 0.2), "=", 0.3)).agrees
    assert judged(compare("x", np.zeros(1000), "=", 0.0)).agrees
    assert not judged(compare("x", np.full(1000, 0.300001), "<=", 0.3)).agrees


@pytest.mark.parametrize("relation", ["=", "<="])
@pytest.mark.parametrize(
    ("value", "predicted"), [(np.nan, 1), (np.inf, 1), (1e300, 1), (1, np.nan), (1, np.inf)]
)
def test_what_is_not_finite_never_agrees(value, predicted, relation):
    assert not judged(compare("x", np.array([value, 1.0, 1.0]), relation, predicted)).agrees


def test_a_run_that_blows_up_does_not_hide_its_first_gap():
    sizes = np.tile([1.0, 2.0, 2.0, 2.0], (1000, 1))
    sizes[0, 2:] = 1e30  # one replication, so the late gaps are a single standard error
    assert not judged(compare("x", sizes, "<=", 1.0)).agrees
    assert not judged(compare("x", sizes[:, 1:], "<=", sizes[:, :-1])).agrees


def test_a_simulated_prediction_has_the_standard_error_of_the_difference(random):
    shared, own = random.normal(size=(2, 10_000))
    (comparison,) = compare("x", 100 * shared + own, "=", 100 * shared)
    assert comparison.standard_error == pytest.approx(own.std(ddof=1) / 100)


def test_a_lopsided_prediction_is_tested_below_the_diagonal():
    simulation = judged(compare_symmetric("M", np.tile(np.eye(2), (10, 1, 1)), [[1, 0], [0.5, 1]]))
    assert [c.index for c in simulation.failures] == [(1, 0)]
    assert simulation.summary.endswith("at M [1, 0]")


def test_the_tail_expansion_holds_for_skewed_samples(random):
    """Without its allowances, on squared normals, with far fewer replications than any check has."""
    trials, rate = 20_000, 0.01
    comparisons = compare("z²", random.normal(size=(256, trials)) ** 2, "=", 1.0)
    alarms = sum(c.excess > c.tolerance(rate * TAIL_SAFETY) - BIAS_ALLOWANCE for c in comparisons)
    assert rate * trials / 10 < alarms < rate * trials + 5 * np.sqrt(rate * trials)


def test_the_long_run_estimate_counts_neighbouring_blocks(random):
    shocks = random.normal(size=(4096, 33, 1))
    blocks = shocks[:, 1:] + shocks[:, :-1]  # of variance 2, and long-run variance 4
    assert judged(compare_symmetric("Σ", long_run_products(blocks), [[4]])).agrees


def test_a_brownian_motion_passes(random):
    root = np.array([[2, 0], [-1, 0.5]])
    assert judged(brownian_comparisons("B", random.normal(size=SHAPE) @ root.T, root @ root.T)).agrees


def rotated(random):
    """Each projection has independent increments, so Cramér–Wold on the projections would accept it."""
    z = random.normal(size=SHAPE)
    z[:, 1] = z[:, 0] @ [[0, 1], [-1, 0]]
    return z


def two_classes(random):
    """A chain that is not ergodic: the variance is 1 or 4 for a whole run."""
    return random.normal(size=SHAPE) * random.choice([1, 2], (REPLICATIONS, 1, 1)) / np.sqrt(2.5)


def right_end_point(random):
    """Increments 1 and 2 are correlated, and 3 and 4 make up for it."""
    covariance = np.eye(4) + 0.3 * np.kron(np.diag([1, -1]), [[0, 1], [1, 0]])
    return np.linalg.cholesky(covariance) @ random.normal(size=SHAPE)


def uneven_clock(random):
    return random.normal(size=SHAPE) * np.sqrt([0.6, 1, 1, 1.4])[:, None]


def same_size(random):
    """Gaussian and uncorrelated, yet dependent."""
    return random.normal(size=(REPLICATIONS, 1, 2)) * random.choice([-1, 1], SHAPE)


def uniform(random):
    return random.uniform(-np.sqrt(3), np.sqrt(3), SHAPE)


def skewed(random):
    return (random.gamma(8, size=SHAPE) - 8) / np.sqrt(8)


@pytest.mark.parametrize(
    ("increments", "found_by"),
    [
        (rotated, "independence of increments 1 and 2"),
        (two_classes, "in size"),
        (right_end_point, "independence of increments 3 and 4"),
        (uneven_clock, "covariance of increment 1"),
        (same_size, "in size"),
        (uniform, "E cos"),
        (skewed, "E sin"),
    ],
)
def test_other_processes_with_the_same_covariance_fail(increments, found_by, random):
    failed = {c.series for c in judged(brownian_comparisons("X", increments(random), np.eye(2))).failures}
    assert any(found_by in series for series in failed), failed
    assert not any("covariance of all" in series or "end point" in series for series in failed)
