"""The pass in SIMD lanes against the plain estimators, on the same paths."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepcert_numerics.experiments.estimating import intervals
from stepcert_numerics.experiments.settings import PAPER
from stepcert_numerics.intervals.estimators import batch_means_variance, spectral_variance


@given(
    st.sets(st.integers(4, 3_000), min_size=1, max_size=4), st.sampled_from([4, 8]), st.sampled_from([0, 1e6])
)
def test_the_three_intervals_are_those_of_the_plain_estimators(ns, table, offset):
    setting = replace(PAPER[table], ns=tuple(sorted(ns)))
    path = np.random.default_rng(0).normal(size=(max(ns), 32)).cumsum(axis=0) + offset
    for n, centre, halves in zip(setting.ns, *intervals(setting, path), strict=True):
        rows, size = path[:n] - offset, math.isqrt(n)
        variances = [
            spectral_variance(rows, setting.lag_width(n)),
            batch_means_variance(rows[: size**2], size),
            ((rows - rows.mean(axis=0)).cumsum(axis=0) ** 2).sum(axis=0) / n**2,
        ]
        criticals = np.array([[1.96], [1.96], [setting.scaling_critical]])
        np.testing.assert_allclose(centre - offset, rows.mean(axis=0), atol=1e-9)
        np.testing.assert_allclose(halves, criticals * np.sqrt(np.array(variances) / n), rtol=1e-7)


def test_a_worked_example():
    path = np.tile(np.array([3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])[:, None], 16)
    setting = replace(PAPER[4], ns=(12,), width_exponent=PAPER[4].width_exponent * 2 / 3)  # width 3
    halves = intervals(setting, path)[1][0, :, 0]
    # Three batches of three steps have the means 8/3, 5 and 13/3.
    assert 12 * (halves / [1.96, 1.96, 6.753]) ** 2 == pytest.approx([4.949074074, 13 / 3, 605 / 324])


@pytest.mark.parametrize(
    ("table", "n", "width"), [(4, 10_000, 1_000), (4, 9_999, 999), (8, 256, 32), (8, 5_000, 205)]
)
def test_the_lag_window_is_rounded_down_exactly(table, n, width):
    assert PAPER[table].lag_width(n) == width
