import json
from pathlib import Path

import numpy as np
import pytest

import stepcert
from stepcert.reading.mdps import read_mdp

MACHINE = Path(__file__).parents[2] / "examples" / "machine-repair.mdp.toml"
QUICK = ("--eta", 0.1, "--n", 100, "--replications", 16)
TINY = "transitions = [[[1]]]\nrewards = [[1]]\ngamma = 0.5\n"


def test_json_has_the_fixed_keys_and_the_numbers_of_the_library(cli):
    result = cli("reproduce", "8,table-9", "--replications", 20, "--seed", 5, "--workers", 1, "--json")
    document = json.loads(result.stdout)
    keys = {"table", "eta", "n", "method", "quantity", "published", "value", "standard_error", "agrees"}
    assert all(keys <= cell.keys() for cell in document["cells"])
    assert document["cells"] == stepcert.reproduce(8, 9, replications=20, seed=5).to_json()["cells"]


def test_a_disagreement_is_shown_and_the_command_succeeds(cli, monkeypatch):
    from stepcert_numerics.experiments import published

    key = (8, 0.1, 1000, "batch-means", "length")
    monkeypatch.setitem(published.printed_cells(), key, published.Printed(9.0, 0.01))
    result = cli("reproduce", 8, "--replications", 20)
    assert result.exit_code == 0
    assert "η = 0.1, n = 1,000, batch-means: printed 9.000, found 0." in result.stdout


def test_a_terminal_gets_a_progress_bar_on_standard_error(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    result = cli("reproduce", *QUICK, "--json")
    assert "Simulating" in result.stderr and "100%" in result.stderr
    assert json.loads(result.stdout)["cells"]


@pytest.mark.parametrize(
    ("arguments", "model", "options"),
    [
        (["--d", 2, "--noise", 3, "--level", 0.9], "linear", {"d": 2, "noise": 3, "level": 0.9}),
        ([7, "--coordinate", 4], "logistic", {"d": 20, "coordinate": 4}),
        (["--model", "Grid-World", "--noise", 4], 9, {}),
        (["--model", MACHINE, "--noise", 2], read_mdp(MACHINE, noise=2), {}),
    ],
)
def test_a_study_of_ones_own(cli, arguments, model, options):
    result = cli(
        "reproduce", *arguments, "--eta", "0.1, 0.05", "-n", "1e2", "-n", 50, "--replications", 16, "--json"
    )
    expected = stepcert.study(model, **options, eta=[0.05, 0.1], n=[50, 100], replications=16)
    assert json.loads(result.stdout)["cells"] == expected.to_json()["cells"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([3], "no table '3'; choose from 4"),
        (["figure"], "no table 'figure'"),
        (["--replications", 0], "replications must be a whole number from 2"),
        (["--workers", 0], "workers must be"),
        (["--seed", -1], "seed must be"),
        (["--workers", 2, "--scheduler", ""], "not both"),
        ([4, 5, "--d", 3], "one table or one --model"),
        (["--eta", "0,1"], "like 0.05"),
        (["--n", "10,000"], "like 0.05 and 10000"),
        (["--n", "many"], "takes numbers"),
        (["--model", "missing.toml"], "missing.toml"),
        (["--model", "data.csv"], "an MDP in .toml or .npz"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, tmp_path, arguments, message):
    result = cli("reproduce", *arguments, "--out", tmp_path / "out")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_example_mdp_as_toml_and_as_arrays(tmp_path):
    mdp = read_mdp(MACHINE)
    assert mdp.transitions[2, 1] == pytest.approx([2 / 3, 1 / 3, 0])
    np.savez(
        tmp_path / "m.npz", P=mdp.transitions, R=mdp.rewards, Discount=0.9, bounded=True, pinned=[[2, 7]]
    )
    other = read_mdp(tmp_path / "m.npz")
    assert (other.transitions == mdp.transitions).all() and (other.rewards == mdp.rewards).all()
    assert (other.gamma, other.bounded, other.q_star[2, 0]) == (0.9, True, 7)


def test_the_papers_grid_from_a_file(tmp_path):
    (path := tmp_path / "grid.toml").write_text(
        "Shape = [3, 4]\nwalls = [[1, 1]]\nterminals = [[0, 3, 10], [1, 3, -10]]\nslip = '1/5'"
    )
    assert (read_mdp(path).q_star == stepcert.grid_world(slip=0.2).q_star).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "transitions is missing"),
        ("gamma = 1/2", "not valid TOML"),
        (TINY + "Gamma = 0.9", "two keys mean the same"),
        (TINY + "nosie = 1", "'nosie' has no meaning"),
        (TINY + "bounded = 'yes'", "true or false"),
        (TINY + "pinned = [[0, 1, 2]]", r"list of \[state, value\]"),
        (TINY.replace("[[[1]]]", "[[[0.9]]]"), "sum to 1"),
        ("shape = [2, 2]\nwalls = [[2, 0]]", "outside"),
    ],
)
def test_bad_mdp_files_are_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(stepcert.InputError, match=f"bad.toml: .*{message}"):
        read_mdp(path)
