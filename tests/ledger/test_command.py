import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sympy import Integer, Rational

import stepcert
from stepcert_proofs.kernel.matrices.identity import MatrixCertificate
from stepcert_proofs.ledger import lean_theorems, provers
from stepcert_proofs.ledger.paper import STEPS
from stepcert_theory.formulas import replaced
from stepcert_theory.matrices import A, Lambda, N, Sigma_star, xi
from stepcert_theory.symbols import L, eta, m

IN_LEAN = ["lemma-B.1", "lemma-B.2", "lemma-B.3/repaired", "equation-18", "long-run-covariance"]


@pytest.fixture
def whole(monkeypatch, ledger, cli):
    """The command, on the ledger that was already worked out."""
    monkeypatch.setattr("stepcert_proofs.ledger.check", lambda *_, **__: ledger)
    monkeypatch.setenv("COLUMNS", "80")
    return lambda *options: cli("check", *options)


def words(result):
    return " ".join(result.stdout.split())


def test_the_overview_fits_one_screen(whole, ledger):
    result = whole()
    lines = result.stdout.splitlines()
    assert result.exit_code == 0
    assert len(lines) <= 36
    assert max(map(len, lines)) <= 80
    for entry in ledger.main_results:
        assert any(line.startswith(entry.label) and f" {entry.verdict} " in line for line in lines)
    assert all(error.repair in words(result) for error in ledger.errors)
    assert "false-alarm rate 1e-6" in result.stdout


def test_all_lists_every_entry(whole, ledger):
    rows = [line.split()[:2] for line in whole("--all").stdout.splitlines()]
    assert rows[: len(ledger)] == [[entry.verdict, entry.label] for entry in ledger]


def test_arithmetic_alone_is_named_in_the_entry_the_json_and_the_counts(whole, ledger):
    limited = [entry.label for entry in ledger if entry.arithmetic_only]
    found = json.loads(whole("--json").stdout)
    assert "proposition-2.1/decay" in limited
    assert [c["label"] for c in found["claims"] if c["arithmetic_only"] and c["typed_in"]] == limited
    assert found["counts"]["proved (arithmetic only)"] == len(limited)
    assert sum(found["counts"].values()) == len(ledger)
    assert f"{len(limited)} proved (arithmetic only)" in words(whole())
    assert whole("--all").stdout.count("  (arithmetic only)") == len(limited)
    assert words(whole("--proofs")).count("Only the arithmetic is certified.") == len(limited)


def test_json(whole, ledger):
    claims = json.loads(whole("--json").stdout)["claims"]
    assert [claim["label"] for claim in claims] == [entry.label for entry in ledger]
    for claim in claims:
        assert {"label", "verdict", "checked_by", "rests_on", "counterexample"} <= set(claim)
        assert (claim["verdict"] == "refuted") == (claim["counterexample"] is not None)


def test_every_certificate_can_be_written_out(whole, ledger):
    assert "The left side minus the right is (1/η)·H1." in words(whole("--proofs"))
    for claim in json.loads(whole("--proofs", "--json").stdout)["claims"]:
        assert all(item["proof"] for item in claim["evidence"] if item["method"] == "certificate")


def test_b3_step_by_step(cli):
    result = cli("check", "B.3")
    assert result.exit_code == 0
    assert result.stdout.startswith("lemma-B.3  refuted")
    assert "gives Q = (1/4, 5/4)" in words(result)
    assert "lemma-B.3/repaired proved" in words(result)
    assert "lemma-B.2" not in result.stdout
    assert "false-alarm" not in result.stdout


@pytest.mark.parametrize("columns", [10, 50, 300])
def test_wrapping_loses_no_word(cli, monkeypatch, columns):
    usual = words(cli("check", "B.3/repaired"))
    monkeypatch.setenv("COLUMNS", str(columns))
    assert words(cli("check", "B.3/repaired")) == usual


def test_a_lemma_alone_needs_no_simulation():
    script = "import sys, stepcert; stepcert.check('B.3'); print({'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_labels_select_results_with_their_steps():
    ledger = stepcert.check(["B.3/pull-out", "a.2"], "B.3/pull-out/repaired", 18)
    assert [entry.label for entry in ledger.main_results] == ["proposition-2.1", "equation-18"]
    assert repr(ledger.below("B.3/pull-out")) == "(<lemma-B.3/pull-out/repaired: proved>,)"
    assert len(ledger) == len({entry.label for entry in ledger})


def test_the_seed_reaches_the_simulations(cli):
    runs = [cli("check", "3.1/simulated-lags", "--json", "--seed", seed).stdout for seed in (1, 1, 2)]
    first, again, other = (json.loads(run)["claims"] for run in runs)
    assert first == again != other


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["B.4"], "the nearest are lemma-B."),
        (["long-run"], "the nearest are long-run-covariance"),
        (["2.1"], "theorem-2.1 or proposition-2.1"),
        (["--seed", "-1"], "whole number of at least 0"),
        (["--time-limit", "0"], "positive number of seconds"),
        (["--time-limit", "nan"], "positive number of seconds"),
    ],
)
def test_bad_input(cli, arguments, message):
    result = cli("check", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("label", [*IN_LEAN, "theorem-3.1/contraction"])
def test_a_time_out_is_undecided(cli, label):
    result = cli("check", label, "--time-limit", "1e-9", "--json")
    claim = json.loads(result.stdout)["claims"][0]
    assert (result.exit_code, claim["verdict"], claim["checked_by"]) == (3, "undecided", [])
    assert "time" in claim["reason"]


def test_many_surprises_are_cut_short(cli):
    assert "more; list them with --all" in cli("check", "B", "--time-limit", "1e-9").stdout


def test_an_unexpected_verdict_exits_1(cli):
    with replaced("lemma-B.2/rate", 1 - 2 * eta * m):
        result = cli("check", "B.2")
    assert result.exit_code == 1
    assert "lemma-B.2 is refuted, not proved" in result.stdout


@pytest.mark.parametrize(
    ("name", "wrong", "label", "reason"),
    [
        ("lemma-B.2/max-step", Integer(-1), "B.2", "no parameters"),
        ("lemma-B.2/stable-step", 1 / (L - m), "B.2/stability", "undefined"),
        ("equation-18/noise", A.I @ xi, "18/noise", "cannot be expanded"),
        ("lemma-B.3/max-step", Rational(1, 4), "B.3/max-inequality", "does not break"),
        ("equation-18", (A @ Lambda - Lambda @ A, Sigma_star + 0 * N), "18/printed-noise", "one solution"),
    ],
)
def test_an_empty_or_undefined_statement_is_undecided(name, wrong, label, reason):
    if isinstance(wrong, tuple):
        wrong = provers.equal(*wrong)
    with replaced(name, wrong):
        entry = stepcert.check(label)[label]
    assert entry.verdict == "undecided"
    assert reason in entry.reason


def test_the_search_is_not_trusted(monkeypatch):
    monkeypatch.setattr(provers, "find_certificate", lambda *_: MatrixCertificate(()))
    assert stepcert.check("18")["18"].verdict == "undecided"


def test_proved_steps_below_do_not_prove_an_entry_without_a_certificate(monkeypatch):
    label = "lemma-B.3/repaired"
    monkeypatch.setitem(STEPS, label, replace(STEPS[label], work=lambda _: ()))
    assert stepcert.check(label)[label].reason == "no certificate stands under it"


def test_a_rejection_by_lean_lowers_what_depends_on_it(monkeypatch):
    answers = {
        "lemma-B.3/repaired": SimpleNamespace(accepted=False, reason="unsolved goals"),
        "lemma-B.3/sharp": SimpleNamespace(accepted=True),
        "lemma-B.3/induction": SimpleNamespace(accepted=True),
    }
    monkeypatch.setattr(lean_theorems, "check_paper", lambda _: answers)
    ledger = stepcert.check("B.3", lean=True)
    assert ledger["B.3/repaired"].reason == "Lean rejected it: unsolved goals"
    assert (ledger["B.3/induction"].verdict, ledger["B.3/induction"].checked_by) == ("undecided", ())
    assert ledger["B.3/sharp"].checked_by == ("certificate", "lean")
    assert ledger["B.3/difference"].checked_by == ("certificate",)


@pytest.mark.slow
@pytest.mark.lean
def test_lean_checks_the_lemmas_and_identities(cli):
    result = cli("check", "--lean", "--json")
    if result.exit_code == 2:
        pytest.skip(result.stderr)
    checked_by = {claim["label"]: claim["checked_by"] for claim in json.loads(result.stdout)["claims"]}
    assert result.exit_code == 0
    assert all(checked_by[label] == ["certificate", "lean"] for label in IN_LEAN)
