import math
from contextlib import nullcontext
from fractions import Fraction
from itertools import accumulate
from unittest import mock

import numpy as np
import pytest
from arch.covariance.kernel import Bartlett, TukeyHanning
from hypothesis import given
from hypothesis import strategies as st

import stepcert
from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.estimators import batch_means_variance, spectral_variance

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")
both_paths = pytest.mark.usefixtures("each_path")
METHODS = ["random-scaling", "spectral-variance", "batch-means"]


def compiling():
    return mock.patch("stepcert_numerics.intervals.estimators.COMPILE_FROM", 0)


@pytest.fixture(params=[nullcontext, compiling], ids=["plain", "compiled"])
def each_path(request):
    with request.param():
        yield


def walk(n, d, seed=0):
    random = np.random.default_rng(seed)
    return random.standard_normal((n, d)) + 0.1 * random.standard_normal((n, d)).cumsum(axis=0)


def exact_v(values):
    values = [Fraction(value) for value in values]
    mean = sum(values) / len(values)
    return float(sum(s * s for s in accumulate(value - mean for value in values)) / len(values) ** 2)


@both_paths
def test_twelve_digits_by_hand():
    x = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8.0])[:, None]
    assert batch_means_variance(x, 3) == pytest.approx(38 / 9, rel=1e-13)
    assert spectral_variance(x, 3) == pytest.approx(4.949074074, abs=1e-9)
    assert Bridge.at(x[0]).extended(x).variance == pytest.approx(605 / 324, rel=1e-13)


@both_paths
@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 64, 333, 1501])
def test_spectral_variance_agrees_with_arch(width):
    x = walk(1501, 5)
    expected = TukeyHanning(x, bandwidth=width - 1).cov.long_run.diagonal()
    np.testing.assert_allclose(spectral_variance(x, width), expected, rtol=1e-10)


@both_paths
def test_random_scaling_is_half_of_archs_widest_bartlett_estimate():
    x = walk(1501, 5)
    expected = Bartlett(x, bandwidth=len(x) - 1).cov.long_run / 2
    bridge = Bridge.at(x[0]).extended(x)
    np.testing.assert_allclose(bridge.variance, expected.diagonal(), rtol=1e-10)
    np.testing.assert_allclose(stepcert.infer(x, joint=True).region.variance, expected, rtol=1e-10)


@given(st.integers(2, 1500), st.integers(1, 21), st.integers(0, 1500), st.data())
def test_the_kernels_restate_the_plain_sums(n, d, cut, data):
    x = walk(n, d, seed=n) + 1e3
    width = data.draw(st.integers(1, n // 2))
    for estimator in (spectral_variance, batch_means_variance):
        with compiling():
            found = estimator(x, width)
        np.testing.assert_allclose(found, estimator(x, width), rtol=1e-9, atol=1e-11)
    plain = Bridge.at(x[0]).extended(x)
    with compiling():
        tuned = Bridge.at(x[0]).extended(x[:cut]).extended(x[cut:])
    np.testing.assert_allclose(tuned.variance, plain.variance, rtol=1e-10)
    outline = (x - x[0]).cumsum(axis=0)[plain.stride - 1 :: plain.stride]
    assert min(n, 64) <= len(outline) <= 128
    np.testing.assert_allclose(plain.marks, outline, atol=1e-8)
    np.testing.assert_allclose(tuned.marks, outline, atol=1e-8)


@both_paths
@pytest.mark.parametrize(("offset", "start"), [(0, 0), (1e12, 1e12), (0, 1e9), (1e9, 0)])
def test_v_keeps_its_digits_at_any_offset_and_start(offset, start):
    x = walk(6000, 1) + offset
    x[0] = start
    assert Bridge.at(x[0]).extended(x).variance == pytest.approx(exact_v(x[:, 0]), rel=1e-11)


@pytest.mark.parametrize("method", METHODS)
def test_an_offset_costs_no_digits(method):
    shifted = walk(3000, 2) + 1e9
    near_zero = stepcert.infer(shifted - 1e9, method=method)
    np.testing.assert_allclose(
        stepcert.infer(shifted, method=method).variance, near_zero.variance, rtol=1e-11
    )


@pytest.mark.parametrize("method", METHODS)
def test_intervals_scale_even_where_their_squares_do_not_fit_a_float(method):
    scales = np.array([1e-300, 1e-170, 1, 1e170, 1e300])
    x = walk(3000, 1)
    plain, scaled = stepcert.infer(x, method=method), stepcert.infer(x * scales, method=method)
    np.testing.assert_allclose(scaled.lower, plain.lower * scales, rtol=1e-10)
    np.testing.assert_allclose(scaled.upper, plain.upper * scales, rtol=1e-10)


def test_the_scale_may_change_within_a_run():
    x = walk(4000, 2) * np.repeat([1e-200, 1e-120, 1e100, 1], 1000)[:, None]
    tracker = stepcert.RandomScaling(joint=True)
    for block in np.split(x, 4):
        tracker.update(block)
    result = tracker.interval()
    assert result.variance[0] == pytest.approx(exact_v(x[:, 0]), rel=1e-10)
    np.testing.assert_allclose(result.region.variance.diagonal(), result.variance, rtol=1e-10)


def test_v_keeps_its_digits_over_a_long_run():
    block, tracker = 1e6 + np.tile([1.0, -1.0], 500_000)[:, None], stepcert.RandomScaling()
    for _ in range(100):
        tracker.update(block)
    assert math.isclose(tracker.interval().variance[0], 1 / 2e8, rel_tol=1e-9)


def test_float32_is_summed_in_float64():
    x = (walk(3000, 2) + 100).astype(np.float32)
    for method in METHODS:
        expected = stepcert.infer(x.astype(float), method=method).variance
        np.testing.assert_allclose(stepcert.infer(x, method=method).variance, expected, rtol=1e-12)
