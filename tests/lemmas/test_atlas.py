"""The atlas, and `stepcert new`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import stepcert
from stepcert import atlas

FILES = sorted((Path(__file__).parents[2] / "examples" / "atlas").glob("*.claims.toml"))
# The first lemma of each topic, with its first false neighbour, is in the default run.
CLAIMS = [
    pytest.param(claim, id=claim.name, marks=[pytest.mark.slow] * (place > 1))
    for file in FILES
    for place, claim in enumerate(stepcert.read_claims(file))
]


def unnamed(claim):
    return replace(claim, name=None, source=None)


# Other tests draw on these files. The few claims that the atlas words otherwise are checked here too.
IN_THE_ATLAS = [unnamed(param.values[0]) for param in CLAIMS]
OTHERS = [
    pytest.param(claim, id=f"{file}: {claim.name}", marks=pytest.mark.slow)
    for file in ("known.toml", "further.toml")
    for claim in stepcert.read_claims(Path(__file__).with_name(file))
    if unnamed(claim) not in IN_THE_ATLAS
]


@pytest.mark.parametrize("claim", CLAIMS + OTHERS)
def test_each_claim_gets_its_verdict_and_each_proof_rechecks(claim, tmp_path):
    result = stepcert.verify(claim)
    assert result.verdict == claim.expect, result.reason
    if result:
        stepcert.save_certificates([result], tmp_path / "proof.json")
        assert stepcert.recheck(tmp_path / "proof.json")


def test_each_method_gives_a_file_with_its_lemma_and_a_false_neighbour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    methods, written = atlas.methods(), []
    monkeypatch.setattr(atlas, "methods", lambda: methods)
    for method in methods:
        lemma, *neighbours = stepcert.read_claims(stepcert.new(method.name))
        assert lemma.expect == "proved" and (lemma.source or "after ").startswith("after ")
        assert {(claim.expect, claim.source) for claim in neighbours} == {("refuted", None)}
        written += [lemma, *neighbours]
    assert len(methods) >= 50 and written == [param.values[0] for param in CLAIMS]


def test_new_writes_a_file_that_verifies_and_never_replaces_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "stepcert verify proximal-saga.claims.toml" in cli("new", "Proximal SAGA").stdout
    assert cli("verify", "proximal-saga.claims.toml").exit_code == 0
    (mine := tmp_path / "mine.toml").write_text("")
    for arguments in (["proximal-saga"], ["sgd", mine], ["sgd", tmp_path]):
        run = cli("new", *arguments)
        assert run.exit_code == 2 and "never replaced" in run.stderr
    assert mine.read_text() == ""
    assert json.loads(cli("new", "wolfe", "--json").stdout) == {"file": "frank-wolfe.claims.toml"}


def test_new_lists_the_methods(cli):
    listed = json.loads(cli("new", "--json").stdout)["methods"]
    assert {"name": "fista", "topic": "Momentum and acceleration"} in listed
    assert {entry["name"] for entry in listed} <= set(cli("new").stdout.replace(",", "").split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["heavy ball"], "choose from heavy-ball-descends, heavy-ball-as-a-moving-average"),
        (["extragradeint"], "did you mean extragradient?"),
        (["../.."], "`stepcert new` lists them"),
        (["sgd", "no/such/folder.toml"], "No such file"),
    ],
)
def test_new_writes_nothing_on_bad_input(arguments, message, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli("new", *arguments)
    assert run.exit_code == 2 and message in run.stderr and not list(tmp_path.iterdir())
