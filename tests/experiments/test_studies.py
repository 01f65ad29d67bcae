import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import stepcert
from stepcert_numerics.experiments import studies, trials
from stepcert_numerics.models import GaussianLSA, LinearRegression, Model
from tests.simulation.test_kernels import MODELS

QUICK = {"eta": 0.1, "n": 100, "replications": 16}


@pytest.fixture(autouse=True)
def short_long_runs(monkeypatch):
    """Steps in Python would spend most of these tests on the stationary mean."""
    monkeypatch.setattr(trials, "_SHORTEST_THIRD", 1_000)


def cells(results, quantity, method="random-scaling"):
    return [cell for cell in results.cells if (cell.quantity, cell.method) == (quantity, method)]


def notes(results):
    return " ".join(results.tables[0].notes)


def averaging(theta, noise, eta):
    return theta - eta * (theta - noise)


def test_threads_and_the_other_tables_change_no_number():
    def run(*tables, **options):
        return stepcert.reproduce(*tables, replications=50, **options).tables[-1].cells

    with ThreadPoolExecutor(3) as pool:
        assert run(6, workers=1) == run("Table 6", workers=2) == run([4, 6], executor=pool) != run(6, seed=1)


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_intervals_hold_their_level_and_have_the_predicted_length(level):
    options = {"d": 3, "noise": 5, "eta": 0.2, "n": 2_000, "coordinate": 2, "level": level}
    results = stepcert.study("linear", **options, replications=4_000)
    (coverage,), (length,) = cells(results, "coverage_optimum"), cells(results, "length")
    assert results.tables[0].optimum == 1
    assert abs(coverage.value - 100 * level) < 5 * coverage.standard_error
    assert abs(length.value - length.predicted) < 5 * length.standard_error
    assert coverage.agrees is None and coverage.published is None


def test_standard_errors_match_the_spread_between_seeds():
    runs = [stepcert.study("logistic", d=1, eta=0.1, n=500, replications=100, seed=s) for s in range(100)]
    found = [[(c.value, c.standard_error) for c in run.cells if c.method == "batch-means"] for run in runs]
    means = [[(m.value, m.standard_error) for m in run.tables[0].stationary_means] for run in runs]
    values, errors = np.concatenate([found, means], axis=1).T
    assert values.std(axis=1) / errors.mean(axis=1) == pytest.approx(1, abs=5 / np.sqrt(2 * len(runs)))


def test_more_replications_sharpen_the_stationary_mean_too():
    few, many = (stepcert.study("logistic", n=4, eta=0.1, replications=r).tables[0] for r in (1_000, 16_000))
    assert many.stationary_means[0].standard_error < few.stationary_means[0].standard_error / 2


def test_a_step_function_gives_the_results_of_the_built_in_model():
    def regression(theta, z, eta):
        x = z[:, :2]
        return theta - eta * x * (((theta - [0.5, 1]) * x).sum(axis=1, keepdims=True) - z[:, 2:])

    options = {"eta": [0.2, 0.05], "n": [1_000, 300], "replications": 1_000}
    own = stepcert.study(regression, noise=3, optimum=[0.5, 1], **options)
    built_in = stepcert.study(d=2, **options)
    for quantity in ("coverage_optimum", "length"):
        for one, other in zip(cells(own, quantity), cells(built_in, quantity), strict=True):
            assert abs(one.value - other.value) < 5 * np.hypot(one.standard_error, other.standard_error)


def test_a_step_function_with_noise_of_its_own_and_no_known_optimum():
    results = stepcert.study(averaging, start=3, noise=lambda g, rows: g.exponential(3, (rows, 1)), **QUICK)
    (mean,) = results.tables[0].stationary_means
    assert abs(mean.value - 3) < 5 * mean.standard_error < 0.1
    assert not cells(results, "coverage_optimum")
    assert len(results.figures()["study"].axes) == 2


@pytest.mark.parametrize("name", ["sampled", "gaussian", "additive", "table", "linear with a design"])
def test_any_linear_model_gets_its_predicted_length(name):
    model = MODELS[name]
    results = stepcert.study(model, eta=0.05, n=20_000, start=model.optimum, replications=300)
    (length,) = cells(results, "length")
    assert abs(length.value - length.predicted) < 5 * length.standard_error


def test_a_linear_model_beyond_the_solver_is_still_simulated():
    results = stepcert.study(d=400, eta=[0.001, 0.1], n=200, replications=16)
    stable, unstable = cells(results, "length")
    assert stable.value > 0 and stable.predicted is None
    assert unstable.diverged


def test_an_mdp_of_ones_own():
    mdp = stepcert.MDP([[[1.0]]], [[1.0]], 0.5, noise=1)
    (table,) = stepcert.study(mdp, eta=0.1, n=2_000).tables
    (mean,) = table.stationary_means
    assert table.optimum == 2
    assert abs(mean.value - 2) < 5 * mean.standard_error  # with one action there is no bias


DIVERGING = {
    "theory knows": ("linear", {"d": 20, "eta": 0.1}),
    "overflow": ("linear", {"eta": 1e300}),
    "no stable step": (GaussianLSA([[-1.0]], [[1.0]]), {"eta": 0.01}),
    "Q-learning": ("grid", {"eta": 2.5}),
    "still finite": (lambda x, z, eta: 1.02 * x + z, {"d": 1, "eta": 0.1}),
    "NaN": (lambda x, z, eta: np.sqrt(x + z), {"start": 4, "eta": 0.1}),
}


@pytest.mark.parametrize("name", DIVERGING)
def test_divergence_is_reported_and_never_averaged(name):
    model, options = DIVERGING[name]
    results = stepcert.study(model, **options, n=[50, 100], replications=16)
    assert all(cell.diverged and cell.value is None for cell in results.cells)
    assert "Nothing is averaged" in notes(results)
    for text in (str(results), results.tables[0].latex(), json.dumps(results.to_json(), allow_nan=False)):
        assert "diverged" in text and "nan" not in text.lower()


def test_a_diverging_step_size_leaves_the_others_alone():
    both, alone = (stepcert.study("grid", eta=eta, n=100, replications=16) for eta in ([0.1, 3], 0.1))
    assert both.cells[: len(alone.cells)] == alone.cells
    assert "η = 3 (diverged)" in [text.get_text() for text in both.tables[0].figure().legends[0].texts]


def test_a_rare_divergence_is_counted():
    def step(theta, z, eta):
        return np.where(z > 4.3, np.inf, averaging(theta, z, eta))

    results = stepcert.study(step, d=1, eta=0.1, n=1_000, replications=1_000)
    assert all(cell.diverged and cell.value is None for cell in results.cells)


@pytest.mark.parametrize(
    ("step", "eta"),
    [
        pytest.param(lambda x, z, eta: averaging(x, 1e30 * z, eta), 0.1, id="large units"),
        pytest.param(lambda x, z, eta: averaging(x, 1.0 * (z > 3.5), eta), 0.1, id="rare events"),
        pytest.param(lambda x, z, eta: averaging(x, 1e9 + z, eta), 1e-6, id="far from the start"),
    ],
)
def test_a_stable_run_is_not_taken_for_a_diverging_one(step, eta):
    assert not any(cell.diverged for cell in stepcert.study(step, d=1, eta=eta, n=4, replications=16).cells)


def test_a_stationary_mean_that_has_not_settled_is_said_to_be_so():
    assert "still drift" in notes(stepcert.study("grid", **QUICK | {"eta": 1e-4}))
    assert "still drift" not in notes(stepcert.study("grid", **QUICK))


def test_a_run_that_sits_still_covers_its_value_with_length_zero():
    results = stepcert.study("grid", coordinate=12, **QUICK)  # the goal, where Q is pinned
    assert {cell.value for cell in results.cells} == {0, 100}


def test_a_negative_variance_gives_no_interval_and_counts_as_a_miss():
    wave = np.array([-1.0, 1, -2, 1, -1])

    def step(theta, noise, eta):
        clock = theta[:, 1].astype(int)
        return np.column_stack([wave[clock % 5], (clock + 1) % 5])

    results = stepcert.study(step, optimum=[-0.4, 0], eta=1, n=5, replications=16)
    (length,), (coverage,) = (cells(results, q, "spectral-variance") for q in ("length", "coverage_optimum"))
    assert (length.value_text, length.without_interval, coverage.value) == ("no interval", 16, 0)
    assert "its estimate was negative" in notes(results)


def test_memory_does_not_grow_with_the_replications(monkeypatch):
    monkeypatch.setattr("stepcert_numerics.simulation.executors._IN_FLIGHT", 8)

    def peak(replications):
        tracemalloc.start()
        stepcert.study(d=1, eta=0.1, n=4, replications=replications, workers=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(16)
    assert peak(10_000) < 1.2 * peak(1_000)


def test_very_long_runs_get_fewer_threads(monkeypatch):
    asked = []
    monkeypatch.setattr(studies, "cores", lambda: 64)
    monkeypatch.setattr(studies, "run", lambda settings, seed, pool, *_: asked.append(pool._max_workers))
    stepcert.study(n=10**5), stepcert.study(n=10**7)
    assert asked == [64, 2]


def test_progress_rises_to_one():
    shares = []
    stepcert.reproduce(8, replications=40, progress=shares.append)
    assert shares == sorted(set(shares)) and len(shares) > 3 and shares[-1] == 1


def test_a_title_stays_text_in_latex_and_figures(tmp_path):
    def step(theta, noise, eta):
        return averaging(theta, noise, eta)

    step.__name__ = r"a_b $\input{x}$ 5%"
    results = stepcert.study(step, d=1, out=tmp_path, **QUICK)
    assert r"a\_b \$\textbackslash{}input\{x\}\$ 5\%" in results.tables[0].latex()
    assert (tmp_path / "study.png").exists()


class Unknown(Model):
    dimension, optimum, step = 1, np.zeros(1), None


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("lasso", {}, "no model 'lasso'"),
        (3, {}, "no table '3'"),
        ("grid", {"d": 3}, "has no d"),
        ("logistic", {"noise": 2}, "no noise level"),
        ("linear", {"optimum": 1}, "has its own"),
        ("linear", {"eta": []}, "number of values of eta"),
        ("linear", {"eta": -0.1}, "above 0"),
        ("linear", {"n": 3}, "n must be"),
        ("linear", {"n": 10**12}, "n must be"),
        ("linear", {"coordinate": 5}, "from 0 to 4"),
        ("linear", {"level": 95}, "such as 0.95"),
        ("linear", {"start": [1, 2]}, "start has the shape"),
        ("linear", {"workers": 1, "executor": ThreadPoolExecutor()}, "own workers"),
        (LinearRegression(2), {"d": 3}, "its own d"),
        (Unknown(), {}, "cannot simulate"),
        (averaging, {}, "needs its dimension"),
        (lambda x, z, eta: x[0], {"d": 2}, "same shape"),
        (lambda x, z, eta: x - eta * (x @ z) * z, {"d": 2}, "a row for each replication"),
        (lambda x, z, eta: x - eta * (x.sum() + z), {"d": 2}, "mixes the rows"),
        (lambda x, z, eta: x + np.random.default_rng().normal(), {"d": 2}, "randomness or memory"),
    ],
)
def test_bad_studies_are_refused(model, options, message):
    with pytest.raises(stepcert.InputError, match=message):
        stepcert.study(model, **options)


def test_a_run_that_leaves_an_unstable_rest_point_has_not_diverged():
    def double_well(theta, z, eta):
        return theta - eta * (theta**3 - theta + 1e-7 * z)

    results = stepcert.study(double_well, d=1, eta=0.1, n=500, replications=16)
    assert not any(cell.diverged for cell in results.cells)
    assert "settle at different values, from -1 to 1" in " ".join(results.tables[0].notes)
