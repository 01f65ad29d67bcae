import json
import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import pytest

import stepcert
from stepcert_proofs.rendering import lean

TRUE = ("sgd-contraction", "--assume", "convex-samples", "--when", "eta <= 1/L", "--rate", "1 - eta*m")
FALSE = ("q-contraction", "--when", "eta < 1/(1 - gamma)", "--rate", "1 - eta + eta*gamma")
FILE = """
[[claim]]
name = "[bold]holds"
family = "q-contraction"
when = "eta <= 1"
contracts = true

[[claim]]
name = "too long"
family = "q-contraction"
when = "eta <= 2"
contracts = true
expect = "refuted"
"""


@pytest.fixture
def claims(tmp_path):
    path = tmp_path / "paper.claims.toml"
    path.write_text(FILE)
    return path


def options(keys):
    return [word for key, value in keys.items() for word in (f"--{key}", value)]


def test_json_of_a_proof_and_of_a_refutation(cli):
    proved, refuted = cli("verify", *TRUE, "--json"), cli("verify", *FALSE, "--json")
    assert (proved.exit_code, refuted.exit_code) == (0, 1)
    [first], [second] = (json.loads(run.stdout)["claims"] for run in (proved, refuted))
    assert (first["verdict"], first["checked_by"], first["counterexample"]) == (
        "proved",
        ["certificate"],
        None,
    )
    assert second["counterexample"]["parameters"] == {"eta": "3/2", "gamma": "1/2"}
    assert (second["counterexample"]["actual"], second["counterexample"]["claimed"]) == ("5/4", "1/4")


def test_a_file_gives_a_line_a_claim_and_explains_surprises(cli, claims):
    run = cli("verify", claims)
    assert run.exit_code == 0 and "[bold]holds" in run.stdout and "all as expected" in run.stdout
    assert "Take eta" not in run.stdout
    assert "Take eta" in cli("verify", claims, "--only", "too long").stdout
    claims.write_text(FILE.replace('expect = "refuted"', ""))
    run = cli("verify", claims)
    assert run.exit_code == 1 and "but expected proved" in run.stdout and "Take eta" in run.stdout


def test_own_update_from_the_command_line(cli):
    run = cli(
        *("verify", "sgd-contraction", "--assume", "convex-samples", "--rate", "1 - eta*m", "--latex"),
        *("--update", "x = x + b*w - eta*grad(x)", "--update", "w = b*w - eta*grad(x)", "--parameters", "b"),
        *("--distance", "norm2(x + w) + 4*norm2(w)", "--when", "eta <= 1/(12*L)", "--when", "b == 1/2"),
    )
    assert run.exit_code == 0 and r"2 (1 - 2 b - \eta m + 8 \eta m b)\, X(x, w)" in run.stdout


def test_certificate_and_recheck(cli, tmp_path):
    path = tmp_path / "proof.json"
    assert "was not written" in cli("verify", *FALSE, "--certificate", path).stderr and not path.exists()
    assert cli("verify", *TRUE, "--certificate", path).exit_code == 0
    run = cli("recheck", path)
    assert run.exit_code == 0 and "eta <= 1/L" in run.stdout
    assert cli("recheck", path, "--time-limit", 1e-9).exit_code == 3
    path.write_text(path.read_text().replace("eta <= 1/L", "eta <= 2/L"))
    run = cli("recheck", path, "--json")
    assert run.exit_code == 1 and json.loads(run.stdout)["valid"] is False


def test_sharpest_and_rate(cli, claims):
    [found, _] = json.loads(cli("sharpest", claims, "--json").stdout)["claims"]
    assert (found["bound"], found["strict"], found["checked_by"]) == ("2/(1 + gamma)", True, ["certificate"])
    assert "1 - 2*eta*m + eta^2*L^2" in cli("rate", "sgd-contraction", "--update", "x - eta*grad(x)").stdout
    assert cli("sharpest", "sgd-contraction", "--rate", "1/2").exit_code == 3


def test_out_of_time_exits_3(cli, hard_claim):
    assert cli("verify", "sgd-contraction", *options(hard_claim), "--time-limit", 0.2).exit_code == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("verify", "sgd-contracton", "--contracts"), "did you mean sgd-contraction"),
        (("verify", "missing.toml"), "missing.toml: No such file"),
        (("verify", "q-contraction", "--when", "eta", "x"), "put each expression in quotes"),
        (("verify", *TRUE, "--latex", "--json"), "give one of them"),
        (("verify", *TRUE, "--update", "x", "--update", "x"), "twice"),
        (("verify", "FILE", "--rate", "1"), "put it in the file"),
        (("verify", "FILE", "--only", "to long"), "did you mean too long"),
        (("verify", "FILE", "--certificate", "FILE"), "lacks the seal"),
        (("sharpest", "q-contraction"), "states no bound"),
        (("recheck", "FILE"), "not a certificate"),
    ],
)
def test_bad_input_exits_2(cli, claims, arguments, message):
    run = cli(*(claims if word == "FILE" else word for word in arguments))
    assert run.exit_code == 2 and message in run.stderr
    assert claims.read_text() == FILE


def test_an_empty_claim_in_a_file_is_named(cli, claims):
    claims.write_text(FILE.replace("eta <= 2", "eta < 0"))
    assert "claim 'too long': no parameters satisfy" in cli("verify", claims).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_search(hard_claim):
    script = "import z3, stepcert.claims, stepcert.cli; print(flush=True); stepcert.cli.main()"
    command = [
        sys.executable,
        "-c",
        script,
        "verify",
        "sgd-contraction",
        *options(hard_claim),
        "--time-limit",
        "600",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            time.sleep(1.5)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode == 130


@pytest.mark.parametrize("arguments", [("--help",), ("verify", *TRUE)])
def test_heavy_libraries_stay_unloaded(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "stepcert", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in loaded and not loaded & {"numba", "matplotlib", "numpy", "sympy"}


def test_the_plugin_makes_a_test_of_each_claim(pytester):
    pytester.makefile(
        ".claims.toml",
        good=FILE,
        wrong=FILE.replace('expect = "refuted"', ""),
        empty=FILE.replace("<= 2", "< 0"),
    )
    pytester.makefile(".toml", other="[[claim]]")
    run = pytester.runpytest_inprocess("-v", "--stepcert-time-limit", "20")
    run.assert_outcomes(passed=4, failed=2)
    run.stdout.fnmatch_lines_random(["*::too long PASSED*", "expected proved, but refuted", "no parameters*"])


def test_the_plugin_reports_a_misspelt_key(pytester):
    pytester.makefile(".claims.toml", paper=FILE.replace("expect", "expct"))
    run = pytester.runpytest_inprocess()
    run.assert_outcomes(errors=1)
    run.stdout.fnmatch_lines(["*did you mean expect?"])


def test_the_plugin_loads_nothing_in_other_projects(pytester):
    pytester.makepyfile(
        "import sys\n"
        "def test_modules():\n"
        "    packages = ('stepcert', 'stepcert_proofs', 'stepcert_numerics', 'stepcert_theory')\n"
        "    ours = {m for m in sys.modules if m.split('.')[0] in packages}\n"
        "    assert ours == {'stepcert', 'stepcert.pytest_plugin'}"
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.lean
def test_verify_with_lean(cli, claims):
    found = json.loads(cli("verify", claims, "--lean", "--json").stdout)["claims"]
    assert [claim["checked_by"] for claim in found] == [["certificate", "lean"], ["replay"]]


def test_a_proof_that_lean_rejects_is_undecided(monkeypatch):
    monkeypatch.setattr(lean, "check_certificate", lambda _: Mock(__bool__=lambda _: False, reason="no"))
    result = stepcert.verify("q-contraction", when="eta <= 1", rate="1", lean=True)
    assert (result.verdict, result.checked_by) == ("undecided", ())
    with pytest.raises(stepcert.InputError, match="no proof to export"):
        result.lean()


def test_export_to_lean(cli, claims, tmp_path):
    path = tmp_path / "Claim.lean"
    assert "--only" in cli("verify", claims, "--export-lean", path).stderr
    assert cli("verify", *FALSE, "--export-lean", path).exit_code == 1 and not path.exists()
    assert cli("verify", *TRUE, "--export-lean", path).exit_code == 0
    assert "theorem" in path.read_text(encoding="utf-8")
