"""A lemma through the command line, certificates, pytest and other processes."""

import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import stepcert

STORED = Path(__file__).with_name("version-2.json")
DESCENT = """
[[claim]]
name = "{name}"
expect = "{expect}"
family = "lemma"
parameters = ["L", "s"]
given = "L > 0 and s >= 0"
functions = ["f"]
vectors = ["x"]
draws = ["i"]
assume = ["f is L-smooth", "f has bounded_variance(s)"]
steps = ["x1 = x - eta*f'(x, i)"]
when = "eta <= {step}/L"
show = "E(f(x1)) <= f(x) - eta/2*norm2(f'(x)) + L*eta^2*s/2"
"""
PAIR = DESCENT.format(name="short", expect="proved", step=1) + DESCENT.format(
    name="long", expect="refuted", step=2
)


@pytest.fixture
def pair(tmp_path):
    (path := tmp_path / "descent.claims.toml").write_text(PAIR)
    return path


def command(*arguments):
    return [sys.executable, "-m", "stepcert", *map(str, arguments)]


def test_options_state_a_lemma(cli):
    options = ["--parameters", "L", "--given", "L > 0", "--operators", "F", "--vectors", "x,x_star"]
    options += ["--assume", "F is cocoercive(L)", "--assume", "0 = F(x_star)", "--step-size", "gamma"]
    options += ["--step", "x1 = x - gamma*F(x)", "--show", "norm2(x1 - x_star) <= norm2(x - x_star)"]
    assert cli("verify", "lemma", *options, "--when", "gamma <= 2/L").exit_code == 0
    assert cli("verify", "lemma", *options, "--when", "gamma <= 3/L").exit_code == 1
    assert cli("verify", "lemma", *options, "--when", "eta <= 2/L").exit_code == 2


def test_json_has_the_multipliers_and_the_counterexample(cli, pair):
    proved, refuted = json.loads(cli("verify", pair, "--json").stdout)["claims"]
    assert (proved["verdict"], refuted["verdict"]) == ("proved", "refuted")
    assert [set(entry) for entry in proved["multipliers"]] == [{"fact", "multiplier"}] * 2
    assert {"actual", "claimed", "parameters", "instance"} <= set(refuted["counterexample"])


def test_pytest_runs_a_file_of_lemmas(pytester):
    pytester.makefile(".claims.toml", descent=PAIR + DESCENT.format(name="wrong", expect="proved", step=3))
    pytester.runpytest().assert_outcomes(passed=2, failed=1)


def test_results_can_be_pickled(pair):
    for claim in stepcert.read_claims(pair):
        result = stepcert.verify(claim)
        again = pickle.loads(pickle.dumps(result))
        assert (again.explanation, again.to_json()) == (result.explanation, result.to_json())


def test_a_certificate_holds_for_its_claim_alone(cli, pair, tmp_path):
    saved = tmp_path / "proof.json"
    assert cli("verify", pair, "--certificate", saved).exit_code == 0
    assert cli("recheck", saved).exit_code == 0
    for old, new in [("eta <= 1/L", "eta <= 2/L"), ("s/2", "s/3"), ("f is L-smooth", "f is convex")]:
        (edited := tmp_path / "edited.json").write_text(saved.read_text().replace(old, new))
        assert cli("recheck", edited).exit_code == 1


def test_stored_certificates_still_open():
    checked = stepcert.recheck(STORED)
    assert checked.valid and len(checked.entries) == 5


def test_certificates_do_not_depend_on_the_run(tmp_path):
    claims = [entry["claim"] for entry in json.loads(STORED.read_text())["certificates"]]
    script = (
        "import json, sys, stepcert\n"
        "results = [stepcert.verify(keys.pop('family'), **keys) for keys in json.loads(sys.argv[1])]\n"
        "stepcert.save_certificates(results, sys.argv[2])"
    )
    for seed in "12":
        arguments = [sys.executable, "-c", script, json.dumps(claims), tmp_path / seed]
        subprocess.run(arguments, env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert (tmp_path / "1").read_text() == (tmp_path / "2").read_text()
    assert len(stepcert.recheck(tmp_path / "1").entries) == len(claims)


def many(tmp_path, count, last=""):
    claims = (DESCENT.format(name=f"number {n}", expect="proved", step=f"1/{n + 1}") for n in range(count))
    (path := tmp_path / "many.toml").write_text("".join(claims) + last)
    return path


def test_each_lemma_of_a_parallel_run_has_the_time_limit(cli, tmp_path):
    run = cli("verify", many(tmp_path, 8), "--time-limit", "0.0001", "--json")
    claims = json.loads(run.stdout)["claims"]
    assert run.exit_code == 3 and [claim["label"] for claim in claims] == [f"number {n}" for n in range(8)]
    assert all("time limit" in claim["reason"] for claim in claims)


def test_bad_input_in_a_parallel_run_names_its_claim(cli, tmp_path):
    run = cli("verify", many(tmp_path, 8, DESCENT.format(name="bad", expect="proved", step="1/s")))
    assert run.exit_code == 2 and "claim 'bad'" in run.stderr and "divides by" in run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ctrl_c_ends_a_parallel_run_and_writes_nothing(tmp_path):
    saved = tmp_path / "proof.json"
    arguments = command("verify", many(tmp_path, 300), "--certificate", saved)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            while not _is_searching(run.pid):
                with pytest.raises(subprocess.TimeoutExpired):
                    run.wait(0.1)
            os.killpg(run.pid, signal.SIGINT)
            _, errors = run.communicate(timeout=60)  # it returns once no worker holds the pipe
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)
    assert run.returncode == 130 and "Traceback" not in errors and not saved.exists()


def _is_searching(pid):
    """Whether the process, or one below it, has loaded the solver."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return "clarabel" in Path(f"/proc/{pid}/maps").read_text() or any(map(_is_searching, children))
