import subprocess
import sys
import time

import numpy as np
import pytest

import stepcert
from stepcert_numerics.experiments import Results, trials

JOB = {"replications": 100, "seed": 3}  # 2 blocks of long runs and 7 of replications, for each table


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(Results, "figures", lambda self: {})


@pytest.fixture(scope="module")
def whole():
    return stepcert.reproduce(8, 9, **JOB).cells


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("blocks", [1, 4, 13])
def test_an_interrupted_run_resumes_to_the_same_numbers(tmp_path, whole, blocks):
    seen = []

    def interrupt(share):
        seen.append(share)
        if len(seen) == blocks:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stepcert.reproduce(8, 9, **JOB, out=tmp_path, progress=interrupt)
    resumed = stepcert.reproduce(9, 8, **JOB, out=tmp_path, workers=1)
    assert (resumed.resumed_blocks, resumed.cells) == (blocks, whole)


def test_a_killed_command_resumes_to_the_same_numbers(cli, tmp_path):
    job, journal = ["reproduce", "4", "--replications", "2000", "--json"], tmp_path / "blocks.jsonl"
    with subprocess.Popen([sys.executable, "-m", "stepcert", *job, "--out", tmp_path]) as process:
        while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") > 3):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "cells.csv").exists()
    assert cli(*job, "--out", tmp_path).stdout == cli(*job).stdout
    assert "125 finished blocks were reused" in cli(*job[:-1], "--out", tmp_path).stdout


@pytest.mark.parametrize(
    "damage",
    [lambda line: line[:40], lambda line: line.replace("16.0", "15.0", 1), lambda line: ""],
    ids=["torn", "altered", "lost"],
)
def test_a_damaged_block_is_run_again(tmp_path, whole, damage, monkeypatch):
    stepcert.reproduce(8, 9, **JOB, out=tmp_path)
    lines = (tmp_path / "blocks.jsonl").read_text().splitlines()
    lines[7] = damage(lines[7])
    (tmp_path / "blocks.jsonl").write_text("\n".join(lines))
    again = stepcert.reproduce(8, 9, **JOB, out=tmp_path)
    assert (again.resumed_blocks, again.cells) == (6, whole)

    monkeypatch.setattr(trials, "totals", lambda *_: pytest.fail("every block is there by now"))
    assert stepcert.reproduce(8, 9, **JOB, out=tmp_path).cells == whole


@pytest.mark.parametrize(
    "change",
    [
        *({"seed": 1}, {"replications": 32}, {"eta": 0.2}, {"n": 60}, {"level": 0.9}, {"coordinate": 1}),
        *({"start": 1}, {"model": stepcert.grid_world(slip=0.1)}, {"model": stepcert.grid_world(gamma=0.8)}),
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_folder_with_other_settings_is_refused_and_left_as_it_is(tmp_path, change):
    options = {"model": stepcert.grid_world(), "eta": 0.1, "n": 50, "replications": 16, "out": tmp_path}
    stepcert.study(**options)
    before = contents(tmp_path)
    with pytest.raises(stepcert.InputError, match=f"other settings .*{next(iter(change))}"):
        stepcert.study(**options | change)
    assert contents(tmp_path) == before
    assert stepcert.study(**options).resumed_blocks == 3


def test_a_step_function_that_reads_another_value_is_another_setting(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_SHORTEST_THIRD", 100)

    def run(pull):
        return stepcert.study(lambda x, z, eta: x - eta * (pull * x + z), d=1, eta=0.1, n=50, out=tmp_path)

    assert run(1).cells == run(1).cells
    with pytest.raises(stepcert.InputError, match="other settings"):
        run(2)


LATE = 1e9


def late_step(theta, noise, eta):
    """It drifts upwards, and meets LATE, at the earliest, long after the first steps."""
    return np.minimum(theta + eta * (1 + 0.1 * noise), LATE)


def test_a_global_that_bites_late_gives_the_new_functions_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_SHORTEST_THIRD", 100)

    def run(out=tmp_path):
        return stepcert.study(late_step, d=1, eta=0.1, n=200, replications=16, out=out)

    before = run()
    with monkeypatch.context() as changed:
        changed.setitem(globals(), "LATE", 12.0)
        after = run()
        assert after.resumed_blocks == 0 and after.cells == run(None).cells != before.cells
        assert run().resumed_blocks == 2
    again = run()
    assert (again.resumed_blocks, again.cells) == (2, before.cells)


def test_a_change_that_no_fingerprint_shows_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_SHORTEST_THIRD", 100)
    limit = tmp_path / "limit"

    def step(theta, noise, eta):
        return np.minimum(theta + eta * (1 + 0.1 * noise), len(limit.read_text()))

    limit.write_text("." * 15)
    stepcert.study(step, d=1, eta=0.1, n=200, replications=16, out=tmp_path)
    limit.write_text("." * 12)
    with pytest.raises(stepcert.InputError, match="gives other numbers now"):
        stepcert.study(step, d=1, eta=0.1, n=200, replications=16, out=tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("table-8.tex", "mine", "already holds a table-8.tex"),
        ("blocks.jsonl", "mine", "not a record of stepcert's"),
        ("blocks.jsonl", '{"format_version": 99}', "format_version: 99 there"),
    ],
)
def test_files_of_unknown_origin_are_not_overwritten(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(stepcert.InputError, match=message):
        stepcert.reproduce(8, out=tmp_path)
    with pytest.raises(stepcert.InputError, match="is a file"):
        stepcert.reproduce(8, out=tmp_path / name)
    assert contents(tmp_path) == {name: text.encode()}
