import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stepcert import InputError, extrapolate, infer

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")
LOGS = Path(__file__).with_name("logs")
N = 1500  # a file this long is parsed in bulk
STEPS = np.arange(N)
WIDE = pd.DataFrame(np.random.default_rng(0).normal([0, 9], size=(N, 2)), columns=["loss", "acc"])
LONG = WIDE.assign(step=STEPS).melt("step", var_name="tag").sort_values("step", kind="stable")
SHUFFLE = np.random.default_rng(1).permutation(N)


@pytest.fixture(params=["frame", "csv", "parquet"])
def stored(request, tmp_path):
    def in_that_form(frame, index=False):
        path = tmp_path / f"log.{request.param}"
        if request.param == "frame":
            return frame if index else frame.reset_index(drop=True)
        getattr(frame, f"to_{request.param}")(path, index=index)
        return path

    return in_that_form


def assert_each(result, **columns):
    assert result.names == list(columns)
    alone = [infer(np.asarray(values)) for values in columns.values()]
    np.testing.assert_allclose([result.lower, result.upper], np.hstack([[a.lower, a.upper] for a in alone]))
    assert result.steps.tolist() == [a.n for a in alone]


@pytest.mark.parametrize(
    ("name", "means", "n", "note"),
    [
        ("long-tags", {"loss": 0.39707, "accuracy": 0.89977}, 120, "told apart by tag"),
        ("saved-warmup", {"mu": 0.01389}, 150, "150 rows of warm-up"),
        ("sparse-metrics", {"train_loss": 0.39707, "val_loss": 0.59698}, 120, "counting steps: epoch, step"),
        ("header-again", {"loss": 0.39707}, 120, "repeats of the header"),
        ("all-na-column", {"loss": 0.39707}, 120, "Left out as empty: val_loss"),
    ],
)
def test_logs_as_programs_write_them(cli, name, means, n, note):
    ran = cli("infer", LOGS / f"{name}.csv", "--json")
    document = json.loads(ran.stdout)
    assert {found["name"]: found["mean"] for found in document["coordinates"]} == pytest.approx(
        means, abs=5e-6
    )
    assert (ran.exit_code, document["n"], document["warnings"]) == (0, n, [])
    assert note in " ".join(document["notes"])


def test_the_intervals_of_a_long_log_and_the_means_of_its_chains():
    result = infer(LOGS / "long-tags.csv")
    np.testing.assert_allclose(
        [result.lower, result.upper], [[0.39121, 0.89516], [0.40293, 0.90438]], atol=5e-6
    )
    result = infer(LOGS / "chains-interleaved.csv")
    assert result.status == ["chains-disagree"]
    np.testing.assert_allclose(result.chain_means[:, 0], [-0.2189, 5.0244], atol=5e-5)


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG.sort_index(),
        LONG.drop(columns="step"),
        LONG.assign(wall_time=1.7e9 + np.arange(2 * N) ** 1.1),
    ],
    ids=["interleaved", "stacked", "no steps", "with a clock"],
)
def test_metrics_in_one_column(stored, frame):
    assert_each(infer(stored(frame)), **WIDE)


def test_metrics_in_one_column_are_chosen_and_combined_as_columns_are(stored):
    log = stored(LONG)
    assert_each(infer(log, columns="acc"), acc=WIDE.acc)
    assert_each(infer(log, burn_in=100), **WIDE[100:])
    assert_each(infer(log, contrasts={"gap": "acc - loss"}), gap=WIDE.acc - WIDE.loss)
    assert_each(extrapolate(log, WIDE[["acc", "loss"]] * 3), **-WIDE)
    assert infer(log, columns="value").names == infer(log, joint=True).region.names == ["loss", "acc"]
    assert infer(log, one_run=True).names == ["value"]


def test_several_values_for_each_label(stored):
    result = infer(stored(LONG.assign(twice=2 * LONG.value)))
    assert result.names == ["loss/value", "loss/twice", "acc/value", "acc/twice"]


def test_a_label_that_never_changes_changes_nothing(stored):
    assert_each(infer(stored(WIDE.assign(name="first", run="a", step=STEPS))), **WIDE)
    assert infer(stored(WIDE.assign(seed=SHUFFLE**2))).names == ["loss", "acc", "seed"]


@pytest.mark.parametrize("counter", ["step", "epoch"])
def test_steps_that_repeat_are_asked_about(stored, counter):
    log = stored(LONG.rename(columns={"tag": "model", "step": counter}))
    for options in ({}, {"columns": "value"}):
        with pytest.raises(InputError, match=rf"repeat the {counter} .*\(model\?\) with --chain or --by"):
            infer(log, **options)
    assert_each(infer(log, by="model"), **WIDE)
    assert infer(log, chain="model").status == ["chains-disagree"]


def test_steps_that_repeat_with_no_label(stored):
    with pytest.raises(InputError, match="1,500 of the 3,000 rows repeat the step"):
        infer(stored(LONG.drop(columns="tag")))
    result = infer(stored(WIDE.assign(step=np.minimum(STEPS, N - 2))))
    assert_each(result, **WIDE)
    assert "1 of the 1,500 rows repeat the step" in str(result)


@pytest.mark.parametrize(
    "counters",
    [
        {"epoch": STEPS // 100, "step": STEPS % 100},
        {"epoch": STEPS // 100, "steps": 7},
        {"episode": STEPS, "steps": SHUFFLE % 50},
        {"global_step": STEPS[::-1]},
        {"trainer/global_step": STEPS, "index": STEPS % 100},
    ],
)
def test_counters_that_are_in_order(stored, counters):
    assert_each(infer(stored(WIDE.assign(**counters))), **WIDE)


@pytest.mark.parametrize(
    ("frame", "index"),
    [
        (WIDE.sort_values("loss"), True),
        (WIDE.iloc[SHUFFLE].rename_axis("step"), True),
        (WIDE.assign(Step=STEPS % 400), True),
        (WIDE.assign(epoch=SHUFFLE // 100), False),
        (WIDE.assign(k=10 * SHUFFLE), False),
        (WIDE.assign(timestamp=1.7e9 + SHUFFLE**1.1), False),
    ],
    ids=["sorted by value", "shuffled", "stacked", "epochs", "any name", "timestamps"],
)
def test_rows_out_of_order_get_no_interval(stored, frame, index):
    log = stored(frame, index)
    result = infer(log)
    assert set(result.status) == {"out-of-order"}
    assert np.isnan(result.lower).all()
    assert "out of order" in result.warnings[0]
    assert np.isfinite(infer(log, one_run=True, columns="acc").lower).all()


def test_order_is_checked_whatever_is_chosen(stored):
    log = stored(WIDE.assign(step=SHUFFLE))
    assert infer(log, columns="acc").status == infer(log, contrasts="acc").status == ["out-of-order"]
    assert infer(stored(WIDE.assign(step=-STEPS)), burn_in=9, columns="acc").status == ["out-of-order"]
    assert infer(WIDE.acc.iloc[SHUFFLE]).status == ["out-of-order"]
    assert infer(WIDE.set_axis(pd.to_datetime(SHUFFLE, unit="s"))).status == ["out-of-order"] * 2


def test_metrics_on_rows_of_their_own(stored):
    train, val = WIDE[["loss"]].assign(step=STEPS), WIDE[["acc"]].assign(step=STEPS)[399::400]
    log = stored(pd.concat([train, val, pd.DataFrame({"test": [1.5], "step": N})]).sort_values("step"))
    result = infer(log, history=True)
    assert_each(result, loss=train.loss, acc=val.acc)
    assert "from up to 1,500 steps" in str(result)
    assert "for want of values: test" in str(result)
    assert [axes.lines[0].get_xdata()[-1] for axes in result.plot().axes] == [N, 3]
    assert_each(infer(log, columns="loss"), loss=train.loss)
    with pytest.raises(InputError, match="logged at different steps"):
        infer(log, joint=True)


def test_a_metric_that_is_logged_every_few_rows(stored):
    log = stored(WIDE.assign(step=STEPS, acc=WIDE.acc.where(STEPS % 10 == 9), never=np.nan))
    assert_each(infer(log), loss=WIDE.loss, acc=WIDE.acc[9::10])
    assert_each(infer(log, columns="acc"), acc=WIDE.acc[9::10])


@pytest.mark.parametrize(
    ("kept", "row"),
    [(STEPS != 700, 701), (STEPS < 500, 501), (STEPS >= 900, 1), ((STEPS % 10 == 0) & (STEPS < 700), 2)],
    ids=["one value", "diverged", "late", "periodic, then diverged"],
)
def test_a_lost_value_is_refused(stored, kept, row):
    log = stored(WIDE.assign(acc=WIDE.acc.where(kept)))
    with pytest.raises(InputError, match=rf"(line {row + 1} \(row {row}\)|row {row}), column.*'acc'"):
        infer(log)
    assert_each(infer(log, columns="loss"), loss=WIDE.loss)


def test_faults_past_the_first_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("stepcert.inference.logs._GLANCE_VALUES", 1)
    monkeypatch.setattr("stepcert.reading.delimited.BLOCK_VALUES", 100)
    for kept, message in ((STEPS != 900, r"line 903 \(row 901\)"), (STEPS > 900, "empty until row 902")):
        text = WIDE.assign(acc=WIDE.acc.where(kept)).to_csv(index=False)
        (tmp_path / "log.csv").write_text(text.replace("\n", "\n# a comment\n", 1))
        with pytest.raises(InputError, match=message):
            infer(tmp_path / "log.csv")


def test_a_late_remark_in_an_empty_column(tmp_path):
    WIDE.assign(remark=np.where(STEPS == 900, "restarted", "")).to_csv(tmp_path / "log.csv", index=False)
    assert_each(infer(tmp_path / "log.csv"), **WIDE)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: infer(LONG.replace(LONG.value.iloc[7], np.inf)), "row 8, .* inf is not"),
        (lambda: infer(LONG.assign(tag=["Loss.", *LONG.tag[1:]])), r"'Loss\.' .* may be 'loss'"),
        (lambda: infer(LONG, columns="los"), "choose from loss, acc"),
        (lambda: infer(LONG.drop(columns="value")), "empty or counts steps"),
        (lambda: infer(LONG.assign(value=np.nan), columns="value"), "columns are empty"),
        (lambda: infer(WIDE.assign(acc=np.nan), columns="acc"), "row 1"),
        (lambda: infer(WIDE.assign(step=10 * STEPS), sample_size=99), "counter step.*--draws-per-row"),
        (lambda: infer(WIDE.assign(epoch=STEPS), sample_size=99), "counter epoch.*--draws-per-row"),
    ],
)
def test_bad_logs(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_sample_size_asks_nothing_of_a_log_of_every_step():
    assert "are 15 passes" in str(infer(WIDE.assign(step=STEPS, epoch=STEPS // 100), sample_size=100))


def test_a_saved_warm_up(tmp_path, monkeypatch):
    monkeypatch.setattr("stepcert.reading.chunks.CHUNK_BYTES", 20_000)
    rows = WIDE.to_csv(index=False, header=False)
    start = "# save_warmup = true\nloss,acc\n" + rows.replace(",", ",1")
    (tmp_path / "stan.csv").write_text(start + "# Adaptation terminated\n# Step size = 1\n" + rows + "# \n")
    assert_each(infer(tmp_path / "stan.csv"), **WIDE)
    (tmp_path / "stan.csv").write_text(start)
    with pytest.raises(InputError, match="no line '# Adaptation terminated'"):
        infer(tmp_path / "stan.csv")


def test_the_command_passes_its_options_on(cli):
    text = LONG.rename(columns={"tag": "model"}).to_csv(
        index=False, header=["0", "1", "2"], sep=";", decimal=","
    )
    options = [
        "--header",
        "--decimal",
        ",",
        "--by",
        "1",
        "--sample-size",
        100,
        "--draws-per-row",
        2,
        "--json",
    ]
    document = json.loads(cli("infer", "-", *options, input=text).stdout)
    expected = infer(WIDE, sample_size=100, draws_per_row=2).lower
    np.testing.assert_allclose([found["lower"] for found in document["coordinates"]], expected)
