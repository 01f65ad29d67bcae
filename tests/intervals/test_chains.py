import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from benchmarks import coverage
from stepcert import InputError, critical_value, extrapolate, infer
from stepcert.inference import IntervalWarning
from stepcert_numerics.intervals.critical import pooled_scaling

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")
K, N = 3, 400
X, Y = np.random.default_rng(0).standard_normal((2, K, N, 2))
FRAMES = [pd.DataFrame(chain, columns=["a", "b"]) for chain in X]
STACKED = pd.concat(FRAMES, keys=range(1, K + 1), names=["chain", "draw"])
LONG = STACKED.reset_index()
CUBE = xr.DataArray(X, dims=["chain", "draw", "k"], coords={"k": ["a", "b"]}, name="theta")
SET = CUBE.to_dataset("k")


def assert_same(one, other):
    np.testing.assert_allclose(
        [one.lower, one.upper, one.variance], [other.lower, other.upper, other.variance]
    )
    assert one.n == other.n


def saved(path, table):
    table.to_csv(path, index=False)
    return path


def test_chains_are_pooled():
    result, each = infer(X), [infer(chain) for chain in X]
    np.testing.assert_allclose(result.mean, X.mean(axis=(0, 1)))
    np.testing.assert_allclose(result.variance, np.mean([one.variance for one in each], axis=0))
    np.testing.assert_allclose(
        result.upper - result.mean, result.critical_value * np.sqrt(result.variance / X[..., 0].size)
    )
    np.testing.assert_allclose(result.chain_means, X.mean(axis=1))
    assert result.status == ["ok", "ok"]
    assert "from 1,200 steps in 3 chains" in str(result)
    assert_same(infer(X[::-1]), result)


@pytest.mark.parametrize(
    "form",
    [
        lambda: infer(list(X)),
        lambda: infer(X.tolist()),
        lambda: infer(X.swapaxes(0, 1), chain=1),
        lambda: infer(X[..., None]),
        lambda: infer([FRAMES[0], FRAMES[1][["b", "a"]], dict(FRAMES[2])]),
        lambda: infer(STACKED),
        lambda: infer(LONG),
        lambda: infer(LONG.sort_values("draw")),
        lambda: infer(LONG.rename(columns={"chain": "seed"})),
        lambda: infer(LONG.assign(chain=LONG.chain.map("run {}".format))),
        lambda: infer(LONG.rename(columns={"chain": "gpu"}), chain="gpu"),
        lambda: infer(LONG, columns=["a", "b"]),
        lambda: infer(LONG.melt(["chain", "draw"])),
        lambda: infer(CUBE),
        lambda: infer(CUBE.transpose("k", "draw", "chain")),
        lambda: infer(CUBE.rename(chain="gpu").T, chain="gpu"),
        lambda: infer(xr.DataArray(X)),
        lambda: infer(SET),
        lambda: infer(SET.assign_coords(draw=range(N)).isel(draw=np.random.default_rng(0).permutation(N))),
        lambda: infer(SET.stack(sample=["chain", "draw"])),
        lambda: infer(xr.DataTree.from_dict({"posterior": SET, "sample_stats": SET + 1})),
        lambda: infer(SimpleNamespace(posterior=SET)),
    ],
)
def test_every_form_gives_the_same(form):
    assert_same(form(), infer(X))


def test_files(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("stepcert.reading.delimited.BLOCK_VALUES", 100)
    np.save(tmp_path / "c.npy", X)
    np.save(tmp_path / "f.npy", np.asfortranarray(X))
    dotted = LONG.rename(columns={"chain": ".chain", "draw": ".iteration"})
    for path in (
        "c.npy",
        "f.npy",
        saved(tmp_path / "a.csv", dotted),
        saved(tmp_path / "b.csv", dotted.sort_values(".iteration")),
    ):
        assert_same(infer(tmp_path / path, burn_in=50), infer(X[:, 50:]))
    files = [
        saved(tmp_path / f"{k}.csv", frame.assign(stepsize__=k, seed=k)) for k, frame in enumerate(FRAMES)
    ]
    document = json.loads(cli("infer", *files, "--json").stdout)
    assert [chain.split(": ")[0] for chain in document["chains"]] == list(map(str, files))
    np.testing.assert_allclose([found["lower"] for found in document["coordinates"]], infer(X).lower)
    np.testing.assert_allclose(document["coordinates"][1]["chain_means"], X[..., 1].mean(axis=1))


def test_the_names_of_xarray():
    assert infer(CUBE).names == ["theta[a]", "theta[b]"]
    assert infer(SET).names == infer(CUBE[0]).names == ["a", "b"]
    named = xr.DataArray(X[0], name="theta")
    assert infer(named).to_json() == infer(X[0]).to_json()
    assert_same(infer(CUBE[0].T), infer(X[0]))
    assert_same(infer(SET["a"]), infer(X[..., 0], chain=0))
    assert_same(infer(list(X[..., 0]), chain=0), infer(X[..., :1]))
    assert infer(xr.DataArray(X.swapaxes(0, 1), dims=["step", "s", "a"], name="q")).names[-1] == "q[2,1]"


@pytest.mark.parametrize("method", [None, "random-scaling", "batch-means"])
def test_chains_that_disagree_get_their_means_and_no_interval(method):
    apart = X + np.array([[0, 0], [0, 0], [1, 0]])[:, None]
    with pytest.warns(IntervalWarning, match=r"chains disagree.* x1 has the means .* \(chain 3\)"):
        result = infer(apart, method=method, history=True)
    assert result.status == ["chains-disagree", "ok"]
    assert np.isnan([result.lower[0], result.upper[0], result.history[3].lower[0]]).all()
    assert result.plot().axes[0].get_title() == "x1 (chains-disagree)"


def test_the_command_exits_with_3_where_chains_disagree(cli, tmp_path):
    path = saved(tmp_path / "run.csv", LONG.assign(a=LONG.a + 5 * LONG.chain))
    ran = cli("infer", path, "--joint")
    assert (ran.exit_code, "No joint region: there is no interval for a" in ran.stdout) == (3, True)
    assert "region" not in json.loads(cli("infer", path, "--joint", "--json").stdout)


def test_chains_that_stand_still():
    still = np.ones((2, 50, 3)) * np.array([[1, 1, 0], [1, 2, 0]])[:, None]
    still[0, :, 2] = 1e-200 * X[0, :50, 0]
    result = infer(still)
    assert result.status == ["constant", "chains-disagree", "ok"]
    assert 0 < result.upper[2] - result.lower[2] < 1e-199


@pytest.mark.parametrize(("span", "lengths"), [(3, [300] * 4), (1000, [300] * 2), (1000, [600, 200, 100])])
def test_pooled_intervals_keep_their_level(span, lengths):
    plain, *others = coverage.means(partial(coverage.in_chains, coverage.autoregressive, span, lengths), 640)[
        :4
    ]
    slack = 4 * np.sqrt(0.95 * 0.05 / 640)
    assert min(others) > 0.95 - slack
    assert (plain < 0.95 - slack) == (span == 3)
    assert span == 3 or max(others) < 0.95 + slack


@pytest.mark.parametrize(
    ("span", "distance", "lengths"), [(5, 3, [200] * 12), (5, 3, [600, 200, 60]), (200, 10, [400] * 24)]
)
def test_a_start_that_the_chains_share_does_not_average_out(span, distance, lengths):
    series = partial(coverage.from_afar, distance=distance)
    plain, default = coverage.means(partial(coverage.in_chains, series, span, lengths), 320)[:2]
    assert plain < 0.7
    assert default > 0.95 - 4 * np.sqrt(0.95 * 0.05 / 320)


@pytest.mark.parametrize(("chains", "dimension"), [(2, 1), (30, 1), (3, 2)])
def test_the_critical_value_of_chains_agrees_with_simulation(chains, dimension):
    steps = np.random.default_rng(0).standard_normal((3000, chains, 60, dimension))
    sums = (steps - steps.mean(axis=2, keepdims=True)).cumsum(axis=2).reshape(3000, -1, dimension)
    error = steps.mean(axis=(1, 2))[..., None]
    squares = 60 * chains * error.mT @ np.linalg.solve(sums.mT @ sums / chains / 60**2, error)
    held = int((squares <= pooled_scaling(0.9, dimension, chains) ** 2).sum())
    assert stats.binomtest(held, 3000, 0.9).pvalue > 1e-4
    assert pooled_scaling(0.9, 1, 1 + 1e-9) == pytest.approx(critical_value(0.9), rel=1e-4)


def test_contrasts_regions_and_extrapolation_of_chains():
    assert_same(infer(LONG, contrasts="a - b"), infer(X @ [[1], [-1]]))
    region = infer(X, joint=True).region
    np.testing.assert_allclose(region.variance.diagonal(), infer(X).variance)
    assert region.critical_value < critical_value(0.95, 2)
    result = extrapolate(
        LONG.sort_values(["draw", "chain"]), LONG.assign(a=Y[..., 0].ravel(), b=Y[..., 1].ravel())
    )
    assert_same(result, infer(2 * X - Y))
    np.testing.assert_allclose(result.bias, (Y - X).mean(axis=(0, 1)))


def test_a_copy_of_a_chain_counts_once():
    result = infer([X[0], X[0].copy()])
    assert_same(result, infer(X[0]))
    assert "chain 2, which is a copy of chain 1" in str(result)


def test_one_drifting_chain_marks_the_coordinate():
    ramp = np.linspace(-2, 2, N)[:, None] * [1, 0]
    assert infer([X[0], X[1] + ramp]).status == ["drifting", "ok"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: infer(X.swapaxes(0, 1)), "400 chains of 3 steps"),
        (lambda: infer(list(X.swapaxes(0, 1))), "400 chains of 3 steps"),
        (lambda: infer(X, chain=3), "from 0 to 2"),
        (lambda: infer(LONG, chain=0), "name of a column"),
        (lambda: infer(LONG, chain="gpu"), "no column 'gpu'"),
        (lambda: infer(LONG, chain="chain", one_run=True), "as they stand"),
        (lambda: infer(LONG.assign(chain=LONG.chain.shift()), chain="chain", columns="a"), "has a gap"),
        (lambda: infer([FRAMES[0], FRAMES[1][["a"]]]), r"different columns \(b\)"),
        (lambda: infer([X[0], X[1, :50]], burn_in=60), "none of the 50 steps of chain 2"),
        (lambda: infer([X[0], X[1] * np.nan]), "chain 2: row 1, column 1"),
        (lambda: infer([X[0], []]), "chain 2: the values have shape"),
        (lambda: infer(np.ones((10_001, 2, 1)), chain=0), "over 10,000 chains"),
        (lambda: infer(SET.assign(data=("row", [1, 2]))), "data lacks a dimension"),
        (lambda: infer(["-", "-"]), "only one"),
        (lambda: extrapolate(X, Y[:2]), "3 chains at η and 2 at 2η"),
        (lambda: extrapolate(X, Y[:, 1:]), "differ in length"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(InputError, match=message):
        call()
