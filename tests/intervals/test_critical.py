import math

import numpy as np
import pytest
from scipy import integrate, stats

import stepcert
from stepcert_numerics.intervals.critical import fixed_b
from stepcert_numerics.intervals.estimators import spectral_variance


def assert_rate(hits, level):
    assert abs(np.mean(hits) - level) < 4.5 * math.sqrt(level * (1 - level) / len(hits))


@pytest.mark.parametrize(
    ("level", "c"), [(0.80, 3.875), (0.90, 5.323), (0.95, 6.747), (0.98, 8.613), (0.99, 10.017)]
)
def test_random_scaling_is_two_sided(level, c):
    assert round(stepcert.critical_value(level), 3) == c


@pytest.mark.parametrize("level", [0.01, 0.5, 0.9321, 1 - 1e-9])
def test_any_level_solves_the_tail_integral(level):
    c = stepcert.critical_value(level)

    def integrand(p):
        u = min(c / math.sin(p), 700)
        return math.sqrt(u / math.sinh(u))

    tail = 2 / math.pi * integrate.quad(integrand, 0, math.pi / 2, epsabs=0, epsrel=1e-12)[0]
    assert tail == pytest.approx(1 - level, rel=1e-9)


@pytest.mark.parametrize("width", [2, 20, 40, 100, 200])
def test_fixed_b_values_keep_the_level_on_white_noise(width):
    x = np.random.default_rng(width).standard_normal((200, 20_000))
    c = fixed_b(0.95, width / 200)
    assert_rate(200 * x.mean(axis=0) ** 2 <= c**2 * spectral_variance(x, width), 0.95)


def test_fixed_b_values_join_up_and_tend_to_the_normal_one():
    assert fixed_b(0.95, 1 / 64 - 1e-12) == pytest.approx(fixed_b(0.95, 1 / 64), rel=1e-4)
    assert fixed_b(0.95, 1e-7) == pytest.approx(stats.norm.ppf(0.975), rel=1e-6)


def test_a_level_that_negative_estimates_put_out_of_reach_is_refused():
    with pytest.raises(stepcert.InputError, match="too often negative"):
        fixed_b(0.9999, 0.5)


@pytest.mark.parametrize("d", [2, 5])
def test_joint_values_keep_the_level_on_white_noise(d):
    random, squared = np.random.default_rng(d), np.empty((10, 1000, 1, 1))
    for part in squared:
        x = random.standard_normal((1000, d, 200))
        mean = x.mean(axis=2, keepdims=True)
        sums = (x - mean).cumsum(axis=2)
        part[:] = 200 * mean.mT @ np.linalg.solve(sums @ sums.mT / 200**2, mean)
    assert_rate(squared.ravel() <= stepcert.critical_value(0.9, d) ** 2, 0.9)


@pytest.mark.parametrize("arguments", [(95,), (0,), (1,), (math.nan,), ("0.95",), (0.95, 0), (0.95, 101)])
def test_bad_arguments(arguments):
    with pytest.raises(stepcert.InputError):
        stepcert.critical_value(*arguments)
