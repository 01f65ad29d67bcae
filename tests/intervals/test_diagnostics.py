import numpy as np
import pytest
from scipy import stats

import stepcert
from benchmarks.coverage import autoregressive
from stepcert.inference import IntervalWarning
from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.diagnostics import diagnose
from stepcert_numerics.intervals.pool import Pool

N = 1000
TIME = np.arange(N) / N


def stationary(n, relaxation_time, runs):
    return autoregressive(np.random.default_rng(0), n / relaxation_time, (n, runs))


def one_by_one(x, d=1):
    """The diagnoses of each run, taking d columns as a run."""
    bridge = Bridge.at(x[0]).extended(np.ascontiguousarray(x))
    return [diagnose(Pool.of([bridge.only(slice(j, j + d))])) for j in range(0, x.shape[1], d)]


@pytest.mark.parametrize(
    ("n", "relaxation_time", "d"), [(40, 0.1, 1), (520, 5.2, 1), (1024, 10.24, 1), (520, 5.2, 10)]
)
def test_under_one_healthy_run_in_200_raises_an_alarm(n, relaxation_time, d):
    runs = one_by_one(stationary(n, relaxation_time, 1000 * d), d)
    alarms = sum(any(found.status != "ok" for found in run) for run in runs)
    assert alarms <= stats.binom.isf(1e-4, len(runs), 0.005)


def test_a_run_of_ten_relaxation_times_is_caught_and_told_its_length():
    needed = [found.needed_steps for (found,) in one_by_one(stationary(N, N / 10, 300))]
    assert needed.count(None) < 30
    assert 0.5 < np.median([steps for steps in needed if steps]) / (10 * N) < 2


@pytest.mark.parametrize(
    "path",
    [3 * TIME, 100 * np.exp(-3 * TIME), 3.0 * (TIME > 0.5), np.exp(500 * (TIME - 0.98))],
    ids=["ramp", "slow decay", "jump", "blow-up"],
)
def test_drift_is_named(path):
    x = stationary(N, 1, 2)
    x[:, 1] += path
    with pytest.warns(IntervalWarning, match=r"Still drifting: x2\..* at least [\d,]+ steps"):
        assert stepcert.infer(x).status == ["ok", "drifting"]


def test_one_drifting_column_is_found_among_thousands():
    x = stationary(N, 1, 2000)
    x[:, 1500] += 10 * TIME
    with pytest.warns(IntervalWarning, match=r"Still drifting: x1501\."):
        stepcert.infer(x)


def test_the_burn_in_for_a_far_start_is_enough():
    x = stationary(N, 2, 1)[:, 0] + 300 * np.exp(-100 * TIME)
    far = stepcert.infer(x)
    burn_in = far.to_json()["coordinates"][0]["suggested_burn_in"]
    assert far.status == ["far-start"]
    assert f"burn-in of {burn_in} steps" in str(far)
    settled = stepcert.infer(x, burn_in=burn_in)
    assert (settled.status, settled.n) == (["ok"], N - burn_in)
    assert settled.upper - settled.lower < (far.upper - far.lower) / 5


def test_rounding_errors_are_not_read_as_drift():
    converged = np.pi * (1 - np.linspace(0.5, 0.95, 30) ** np.arange(10_001)[:, None])
    assert set(stepcert.infer(converged).status) == {"far-start"}
    periodic = np.linspace(1, 1e3, 30) + 0.1 * (-1.0) ** np.arange(1001)[:, None]
    assert set(stepcert.infer(periodic).status) == {"ok"}


def test_a_handful_of_steps_is_too_short():
    with pytest.warns(IntervalWarning, match="Too short"):
        assert stepcert.infer([[1.5, 2], [0.5, 2], [0.7, 2]]).status == ["too-short", "constant"]


@pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")
@pytest.mark.parametrize(("relaxation_time", "start", "burn_in"), [(0.1, 0, 0), (20, 30, 0), (5, 0, 50)])
def test_running_averages_are_named_and_get_no_interval(relaxation_time, start, burn_in):
    x = stationary(N, relaxation_time, 200) + start * np.exp(-N * TIME / relaxation_time)[:, None]
    averages = x.cumsum(axis=0) / np.arange(1, N + 1)[:, None]
    results = [stepcert.infer(run, burn_in=burn_in) for run in averages.T]
    named = [result for result in results if result.status == ["running-average"]]
    assert len(named) > (0.5 if burn_in else 0.9) * len(results)
    assert all(np.isnan(result.lower[0]) and "running average" in str(result) for result in named)
    assert np.isfinite(stepcert.infer(averages, method="random-scaling").lower).all()


@pytest.mark.parametrize("start", [0, 10, 1000])
def test_a_slow_run_is_no_running_average(start):
    x = stationary(N, N / 4, 500) + start * np.exp(-4 * TIME)[:, None]
    assert sum(found.status == "running-average" for (found,) in one_by_one(x)) <= stats.binom.isf(
        1e-4, 500, 0.001
    )
