import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow
import pytest
from scipy import stats

from stepcert import InputError, critical_value, extrapolate, infer
from stepcert.inference import IntervalWarning

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")
METHODS = ["random-scaling", "spectral-variance", "batch-means"]
N = 800
X, Y = np.random.default_rng(0).standard_normal((2, N, 3))
FRAME = pd.DataFrame(X, columns=["a", "b-c", "b"])


def assert_same(one, other):
    np.testing.assert_allclose(
        [one.lower, one.upper, one.variance], [other.lower, other.upper, other.variance]
    )


@pytest.fixture
def csv(tmp_path):
    FRAME.to_csv(tmp_path / "run.csv", index_label="step")
    return tmp_path / "run.csv"


def test_the_interval_is_the_mean_and_c_standard_errors():
    result = infer(X, level=0.9)
    np.testing.assert_allclose(result.mean, X.mean(axis=0))
    np.testing.assert_allclose(result.upper - result.mean, critical_value(0.9) * np.sqrt(result.variance / N))
    assert "stationary mean" in str(result)
    assert "need not be the optimum" in str(result)


def test_batch_means_is_students_interval_on_eight_batches():
    means = X.reshape(8, -1, 3).mean(axis=1)
    result = infer(X, method="Batch_Means")
    expected = stats.t.interval(0.95, 7, means.mean(axis=0), stats.sem(means))
    np.testing.assert_allclose([result.lower, result.upper], expected)


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_column_is_marked_and_leaves_the_others_alone(method):
    result = infer(np.column_stack([np.full(N, 1e9 + 0.1), X]), method=method)
    assert result.status == ["constant", "ok", "ok", "ok"]
    assert (result.variance[0], result.lower[0], result.upper[0]) == (0, 1e9 + 0.1, 1e9 + 0.1)
    np.testing.assert_allclose(result.lower[1:], infer(X, method=method).lower)


def test_a_negative_estimate_gives_no_interval(cli):
    with pytest.warns(IntervalWarning, match=r"negative \(-0\.02\)"):
        infer([-1, 1, -2, 1, -1], method="spectral-variance", width=3)
    ran = cli(
        "infer", "-", "--method", "spectral-variance", "--width", 3, "--json", input="-1\n1\n-2\n1\n-1\n"
    )
    (found,) = json.loads(ran.stdout)["coordinates"]
    assert (ran.exit_code, found["lower"], found["upper"], found["status"]) == (3, None, None, "negative")
    assert found["variance"] == pytest.approx(-1 / 50)


def test_frames_and_series_keep_their_names():
    frame = FRAME.assign(run="first", when=pd.Timestamp(0), step=np.arange(N))
    for table in (
        frame,
        dict(frame),
        frame.to_records(index=False),
        pyarrow.table({name: list(frame[name]) for name in frame if name != "when"}),
    ):
        assert infer(table).names == ["a", "b-c", "b"]
        assert_same(infer(table), infer(X))
    assert infer(FRAME["b"]).names == ["b"]
    assert_same(infer(frame, columns="A"), infer(X, columns=["x1"]))


@pytest.mark.parametrize(
    "counter",
    [np.arange(N), 50 * np.arange(N, 0, -1), 0.01 * np.arange(N), np.arange(N) // 100, np.arange(N) ** 2],
    ids=["steps", "countdown", "time", "epochs", "uneven"],
)
def test_a_counter_is_not_a_parameter(counter):
    result = infer(FRAME.assign(k=counter), joint=True)
    assert result.names == result.region.names == ["a", "b-c", "b"]
    assert "counting steps: k" in str(result)
    by_position = infer(np.column_stack([X[:, 0], counter, X[:, 1]]), joint=True, history=True)
    assert by_position.status == ["ok", "counter", "ok"]
    np.testing.assert_allclose(by_position.lower, [result.lower[0], np.nan, result.lower[1]])
    assert by_position.region.names == ["x1", "x3"]


def test_what_only_resembles_a_counter_is_kept():
    frame = FRAME.assign(visits=np.arange(N) % 7, pinned=np.minimum(np.arange(N), 1), step=X[:, 0])
    assert infer(frame).names == list(frame)
    assert infer(np.arange(N)).status == ["drifting"]
    assert infer(FRAME.assign(step=np.arange(N)), columns=["a", "step"]).names == ["a", "step"]


def test_a_clock_is_not_a_parameter():
    ticks = np.abs(Y[:, 0]) / N
    assert infer({"Wall time": 1.7e9 + ticks.cumsum(), "time": ticks}).names == ["time"]


def test_a_transposed_table_is_pointed_out():
    assert "transposed" in str(infer(X.T))
    assert "transposed" not in str(infer(X[:10]))


@pytest.mark.parametrize(
    "contrasts",
    [
        "0.5*a - b-c + b/4",
        ["−B-C+a/2+2.5e-1 * b"],
        [0.5, -1, 0.25],
        [[0.5, -1, 0.25]],
        {"gap": [0.5, -1, 0.25]},
    ],
)
def test_contrasts(contrasts):
    assert_same(infer(FRAME, contrasts=contrasts), infer(X @ [0.5, -1, 0.25]))


def test_the_joint_region():
    region = infer(X, joint=True).region
    error = np.array([0.1, -0.2, 0.05])
    assert region.distance(region.mean + error) ** 2 == pytest.approx(
        N * error @ np.linalg.solve(region.variance, error)
    )
    edge = error * region.critical_value / region.distance(region.mean + error)
    assert region.contains(region.mean + 0.99 * edge)
    assert not region.contains(region.mean + 1.01 * edge)
    alone = infer(X[:, 0], joint=True)
    assert alone.region.distance(alone.upper) == pytest.approx(alone.critical_value)


@pytest.mark.parametrize("method", METHODS)
def test_the_history_holds_the_intervals_of_shorter_runs(method):
    result = infer(X, method=method, history=True)
    assert_same(result.history[-1], infer(X, method=method))
    band = next(band for band in result.history if band.n > 100)
    np.testing.assert_allclose(band.variance, infer(X[: band.n], method=method).variance)
    assert [axes.get_title() for axes in result.plot().axes] == ["x1", "x2", "x3"]


def test_extrapolation_matches_columns_by_name_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("stepcert.reading.delimited.BLOCK_VALUES", 200)
    pd.DataFrame(Y, columns=FRAME.columns)[["b", "a", "b-c"]].to_csv(tmp_path / "double.csv", index=False)
    result = extrapolate(FRAME, tmp_path / "double.csv", burn_in=100)
    assert_same(result, infer((2 * X - Y)[100:]))
    assert "only if the problem is smooth" in str(result)
    np.testing.assert_allclose(result.bias, (Y - X)[100:].mean(axis=0))
    assert result.to_json()["coordinates"][0]["bias"] == result.bias[0]
    assert f"{result.bias[0]:.4g}" in str(result)


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="no option 'burnin'"):
        infer(X, burnin=10)


def test_a_result_can_be_pickled():
    result = infer(FRAME, joint=True, history=True)
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_a_long_table_is_cut_short_only_in_repr():
    result = infer(np.tile(X, 30))
    assert "and 30 more" in repr(result)
    assert "x90" in result.to_text()


WITH_NAN = np.where(np.arange(3 * N).reshape(N, 3) == 3 * 40 + 1, np.nan, X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: infer(WITH_NAN, burn_in=10), "row 41, column 2"),
        (lambda: infer(WITH_NAN, contrasts="x1"), "row 41, column 2"),
        (lambda: infer(pd.DataFrame({"a": [1.0, None, 2]})), r"row 2, column 1 \('a'\)"),
        (lambda: infer(pd.DataFrame({"a": pd.array([1, None, 2])})), r"row 2, column 1 \('a'\)"),
        (lambda: infer(pd.DataFrame({"a": [1.0, "x", 2]})), "column 'a' must be real numbers"),
        (lambda: infer(pd.DataFrame({"a": ["x", "y"]})), "holds no numbers"),
        (lambda: infer(pd.DataFrame(X, columns=list("aab"))), "same name"),
        (lambda: infer([1.7e308, -1.7e308]), "more than a float can hold"),
        (lambda: infer([]), "shape"),
        (lambda: infer(iter(X)), "RandomScaling"),
        (lambda: infer({"a": X[:, 0], "b": X[1:, 1]}), "column 'b' has shape"),
        (lambda: infer(np.ones((9, 2, 2))), "shape"),
        (lambda: infer([1.0]), "at least 2 steps"),
        (lambda: infer(X, level=95), "such as 0.95"),
        (lambda: infer(X, method="bootstrap"), "choose from random-scaling"),
        (lambda: infer(X, width=10), "has no width"),
        (lambda: infer(X, method="batch-means", width=401), "at most 400"),
        (lambda: infer(X, method="spectral-variance", width=0), "at least 1"),
        (lambda: infer(X, burn_in=N), "leaves none"),
        (lambda: infer(X, burn_in=0.5), "whole number"),
        (lambda: infer(X, columns="z"), "no column 'z'"),
        (lambda: infer(X, contrasts=[1, -1]), "3 finite weights"),
        (lambda: infer(X, contrasts={"two": np.eye(3)}), "one row"),
        (lambda: infer(X, contrasts="x1 * x2"), "cannot read"),
        (lambda: infer(X, contrasts="x1/0"), "cannot read"),
        (lambda: infer(X, contrasts="x1 - x12"), "no column 'x12'"),
        (lambda: infer(X, method="batch-means", joint=True), "no joint region"),
        (lambda: infer(X).region, "joint=True"),
        (lambda: infer(X[:20], joint=True).region, "at least 30 steps"),
        (lambda: infer(np.ones(50), joint=True).region, "not constant"),
        (lambda: infer(X, joint=True).region.contains([0, 0]), "3 finite numbers"),
        (lambda: infer(X, sample_size=1), "sample size must be a whole number"),
        (lambda: infer(X, draws_per_row=8), "give --sample-size too"),
        (lambda: infer(X).plot(), "history=True"),
        (lambda: extrapolate(X, Y[:-1]), "2η ends after 799 steps"),
        (lambda: extrapolate(X, Y[:, :2]), "different columns"),
        (lambda: extrapolate("-", "-"), "only one"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("method", METHODS)
def test_the_command_gives_what_python_gives(cli, csv, method, monkeypatch):
    monkeypatch.setattr("stepcert.reading.delimited.BLOCK_VALUES", 200)
    ran = cli("infer", csv, "--method", method, "--level", 0.9, "--burn-in", 100, "--json")
    document, expected = json.loads(ran.stdout), infer(X[100:], 0.9, method=method)
    assert (ran.exit_code, document["n"]) == (0, N - 100)
    assert [found["name"] for found in document["coordinates"]] == list(FRAME)
    for key in ("mean", "lower", "upper", "variance"):
        np.testing.assert_allclose([found[key] for found in document["coordinates"]], getattr(expected, key))


def test_the_command_reads_npy_from_standard_input(cli):
    saved = io.BytesIO()
    np.save(saved, X)
    assert cli("infer", "-", input=saved.getvalue()).stdout.strip() == infer(X).to_text()


def test_the_commands_other_options(cli, csv, tmp_path):
    options = ["--contrast", "a - b", "--contrast", "a", "--joint", "--extrapolate", csv]
    ran = cli("infer", csv, *options, "--plot", tmp_path / "means.svg")
    assert "Joint region of a - b, a" in ran.stdout
    assert "<svg" in (tmp_path / "means.svg").read_text()
    assert json.loads(cli("infer", csv, *options, "--json").stdout)["region"]["names"] == ["a - b", "a"]
    refused = cli("infer", csv, "--plot", csv)
    assert (refused.exit_code, ".png" in refused.stderr) == (2, True)


def test_a_small_file_waits_for_no_heavy_library(csv):
    script = (
        "import sys, stepcert\n"
        "for method in (None, 'spectral-variance'): stepcert.infer(sys.argv[1], method=method)\n"
        "print({'numba', 'scipy', 'pandas', 'matplotlib', 'sympy', 'chardet'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, csv], text=True).strip() == "set()"
