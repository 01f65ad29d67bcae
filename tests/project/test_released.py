"""What version 0.1.0 (commit 73153d8) stored still opens, and gives the numbers that it gave then.

That version wrote the files in `released/`. Its answers to the calls below are in `numbers.json`.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import stepcert
from stepcert_numerics.experiments import trials

RELEASED = Path(__file__).with_name("released")
STEPS = np.arange(3000.0)[:, None]
RUN = np.sin(STEPS**2 * [0.37, 0.11]) + np.array([1, -2])  # the trackers hold its first 1,000 rows
STUDIES = {
    "table-8": lambda out: stepcert.reproduce(8, replications=16, seed=3, out=out),
    "own-step": lambda out: stepcert.study(pull, d=1, eta=0.5, n=50, replications=16, out=out),
}


def pull(theta, noise, eta):
    return theta - eta * (theta + noise)


def tracker_numbers(path):
    tracker = stepcert.RandomScaling.load(path)
    tracker.update(RUN[1000:])
    found = tracker.interval()
    return [tracker.n, *found.lower, *found.upper]


def model_numbers(path):
    model = stepcert.read_model(path).by_sampling()["independent"]  # TD has gained a second limit
    covariances = model.stationary_covariance(0.1), model.long_run_covariance(0.1)
    return [model.max_step(), *np.ravel(covariances)]


def mdp_numbers(path):
    return list(stepcert.read_mdp(path).optimum)


def study_numbers(results):
    return [number for cell in results.cells for number in (cell.value, cell.standard_error)]


READERS = {
    "tracker.npz": tracker_numbers,
    "joint-tracker.npz": tracker_numbers,
    "jordan.model.toml": model_numbers,
    "random-walk.model.toml": model_numbers,
    "moments.model.npz": model_numbers,
    "machine-repair.mdp.toml": mdp_numbers,
    "machine-repair.mdp.npz": mdp_numbers,
}


def as_then(name):
    return pytest.approx(json.loads((RELEASED / "numbers.json").read_text())[name], rel=1e-9)


@pytest.mark.parametrize("name", READERS)
def test_a_file_gives_the_same_numbers(name):
    assert READERS[name](RELEASED / name) == as_then(name)


@pytest.mark.parametrize("name", ["tracker.npz", "joint-tracker.npz"])
def test_a_tracker_is_saved_again_under_its_name(name, tmp_path):
    path = Path(shutil.copy(RELEASED / name, tmp_path))
    for _ in range(2):
        stepcert.RandomScaling.load(path).save(path)
    assert path.read_bytes() != (RELEASED / name).read_bytes()
    assert tracker_numbers(path) == as_then(name)


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("lost", [0, 1], ids=["finished", "interrupted"])
def test_a_folder_resumes_to_the_same_numbers_and_keeps_its_files(name, lost, tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_SHORTEST_THIRD", 100 if name == "own-step" else trials._SHORTEST_THIRD)
    shutil.copytree(RELEASED / name, tmp_path, dirs_exist_ok=True)
    header, *blocks = (tmp_path / "blocks.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "blocks.jsonl").write_text("".join([header, *blocks[: len(blocks) - lost]]))
    with pytest.warns(UserWarning, match="kept cells.csv"):
        results = STUDIES[name](tmp_path)
    assert results.resumed_blocks == len(blocks) - lost
    assert study_numbers(results) == as_then(name)
    assert (tmp_path / "cells.csv").read_bytes() == (RELEASED / name / "cells.csv").read_bytes()
