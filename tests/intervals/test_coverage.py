"""Each tolerance is 4 standard errors, so a sound method fails a check about once in 30,000 seeds."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks import coverage
from stepcert import RandomScaling, extrapolate, infer
from stepcert_numerics.experiments.settings import PAPER

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")


def slack(runs, share=0.95):
    return 4 * math.sqrt(share * (1 - share) / runs)


def short_run(runs=1, span=4, n=600, seed=0):
    return coverage.autoregressive(np.random.default_rng(seed), span, (n, runs))


def test_the_defaults_keep_their_level_on_a_run_of_sgd():
    setting, runs = replace(PAPER[4], etas=(0.01,), ns=(10_000,)), 800
    at_the_mean, beside_it = (
        coverage.means(partial(coverage.in_setting, setting, [target]), runs)[0, 0, :4]
        for target in (0.2, 0.23)
    )
    assert at_the_mean == pytest.approx(0.95, abs=slack(runs))
    assert (beside_it < 0.95 - 2 * slack(runs)).all()


@pytest.mark.parametrize("n", [12, 100, 700])
@pytest.mark.parametrize(
    "series", [coverage.autoregressive, partial(coverage.autoregressive, heavy=True), coverage.from_afar]
)
def test_short_runs_are_covered_by_all_but_the_plain_interval(series, n):
    plain, *others = np.mean(coverage.outcomes(series(np.random.default_rng(n), 3, (n, 1000)), 0)[:4], axis=1)
    assert plain < 0.85
    assert min(others) > 0.95 - slack(1000)


@pytest.mark.parametrize("level", [0.5, 0.8, 0.99])
def test_other_levels_hold_too(level):
    held = coverage.holds(infer(short_run(2000), level), 0).mean()
    assert level - slack(2000, level) < held < level + (1 - level) * 0.8 + slack(2000, level)


def test_a_slow_series_under_a_fast_one():
    plain, default = np.array(
        coverage.outcomes(coverage.two_scales(np.random.default_rng(0), 1, (1000, 2000)), 0)
    )[:2]
    assert (default >= plain).all()
    assert plain.mean() < 0.9 < default.mean()


def test_long_runs_keep_the_plain_interval():
    x = short_run(1000, span=2000, n=1000)
    default, plain = infer(x), infer(x, method="random-scaling")
    same = (default.lower == plain.lower) & (default.upper == plain.upper)
    assert (same == ~default.widened).all()
    assert same.mean() > 0.99


def test_widening_is_said_and_leaves_the_variance_alone(cli, tmp_path):
    x = short_run()
    default, plain = infer(x), infer(x, method="random-scaling")
    assert default.lower < plain.lower < plain.upper < default.upper
    assert (default.mean, default.variance) == (plain.mean, plain.variance)
    assert "Widened, since the run seems too short" in str(default)
    assert "idened" not in str(plain)
    assert default.to_json()["coordinates"][0]["widened"]
    np.save(tmp_path / "run.npy", x)
    assert cli("infer", tmp_path / "run.npy").stdout.strip() == default.to_text()
    assert cli("infer", tmp_path / "run.npy", "--method", "random-scaling").stdout.strip() == plain.to_text()


def test_every_way_in_gives_the_same_widened_interval():
    x, y = short_run(2).T
    expected, tracker = infer(2 * x - y), RandomScaling(joint=True)
    for row in np.column_stack([x, y]):
        tracker.update(row)
    assert expected.widened.all()
    for result in (
        tracker.interval(contrasts=[2, -1]),
        infer({"x": x, "y": y}, contrasts="2*x - y"),
        extrapolate(x, y),
        infer(2 * x - y, history=True).history[-1],
    ):
        np.testing.assert_allclose([result.lower, result.upper], [expected.lower, expected.upper], rtol=1e-5)
    assert not tracker.interval(method="random-scaling").widened.any()


def test_the_history_is_widened_as_shorter_runs_are():
    x = short_run(3)
    for band in infer(x, history=True).history[::9]:
        np.testing.assert_allclose(band.upper, infer(x[: band.n]).upper, rtol=1e-5)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (-1, 1e6)])
def test_widening_follows_scale_and_offset(scale, offset):
    x = short_run(5)
    moved, result = infer(scale * x + offset), infer(x)
    bounds = np.sort((np.array([moved.lower, moved.upper]) - offset) / scale, axis=0)
    np.testing.assert_allclose(bounds, [result.lower, result.upper], rtol=1e-5)


def test_a_joint_region_is_widened_on_a_short_run_only():
    plain, default = coverage.in_region(20, 4, 100)
    assert plain < 0.8
    assert default > 0.95 - slack(100)
    assert "times for a short run" in str(infer(short_run(3), joint=True))
    assert infer(short_run(3), joint=True, method="random-scaling").region.widening == 1
    assert infer(short_run(3, span=2000), joint=True).region.widening == 1


def test_a_slow_direction_cannot_hide_among_the_coordinates():
    slow, fast = short_run()[:, 0], 30 * short_run(span=2000, seed=1)[:, 0]
    result = infer(np.column_stack([fast + slow, fast - slow]), joint=True)
    assert result.region.widening > 1.5


def test_with_the_sample_size_the_population_is_covered():
    without, with_it = coverage.means(partial(coverage.on_tables, 100, 0.05), 400).mean(axis=1)
    assert without < 0.5
    assert with_it == pytest.approx(0.95, abs=slack(3 * 400))


def test_a_far_start_is_not_multiplied_by_the_passes():
    x = short_run(200, span=300, n=1000)
    near, far = (infer(x + start * 0.75 ** np.arange(1000)[:, None], sample_size=10) for start in (0, 100))
    swelling, passes = np.mean(far.variance) / np.mean(near.variance), 100
    ratio = np.sqrt(np.mean((far.upper - far.lower) ** 2) / np.mean((near.upper - near.lower) ** 2))
    assert swelling > 10
    # A length varies by 45% between runs.
    assert ratio == pytest.approx(
        math.sqrt((swelling + passes) / (1 + passes)), rel=4 * 0.45 / math.sqrt(200)
    )


def test_the_sample_size_counts_every_draw():
    x, tracker = short_run(2, span=2000), RandomScaling()
    tracker.update(x)
    own = infer(x, joint=True)
    for result, passes in (
        (infer(x, sample_size=200, joint=True), 3),
        (infer(x, sample_size=200, draws_per_row=5), 15),
        (tracker.interval(sample_size=200, draws_per_row=5), 15),
    ):
        np.testing.assert_allclose(result.upper - result.mean, (own.upper - own.mean) * math.sqrt(1 + passes))
        np.testing.assert_allclose(result.variance, own.variance)
        assert f"iterates are {passes} passes" in str(result)
        assert "population" in result.covers
    assert infer(x, sample_size=200, joint=True).region.critical_value == 2 * own.region.critical_value
    assert "--sample-size" in str(own)


@pytest.mark.slow
@pytest.mark.parametrize("table", [6, 9])
def test_coverage_in_the_papers_hardest_settings(table):
    assert coverage.print_setting(PAPER[table], 4000)


@pytest.mark.slow
def test_coverage_on_series_of_every_span():
    assert coverage.print_series(4000)


@pytest.mark.slow
def test_extrapolation_cancels_the_bias_of_logistic_regression():
    alone, shared, apart = coverage.means(partial(coverage.extrapolated, PAPER[6], 0.05), 4000)
    assert alone < 0.95 - slack(4000)
    assert min(shared, apart) >= 0.95 - slack(4000)
