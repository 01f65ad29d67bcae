import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest

import stepcert
from stepcert_proofs.kernel import checker

STORED = Path(__file__).with_name("version-1.json")
DOCUMENT = json.loads(STORED.read_text())


@pytest.fixture
def recheck(tmp_path):
    def run(*entries, **changes):
        path = tmp_path / "certificate.json"
        path.write_text(json.dumps(DOCUMENT | {"certificates": entries} | changes))
        return stepcert.recheck(path)

    return run


def entry(name):
    return copy.deepcopy(next(e for e in DOCUMENT["certificates"] if e["claim"]["name"] == name))


def nodes(tree):
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(child)


def test_a_stored_file_of_version_1_opens_with_no_solver():
    script = (
        "import sys; sys.modules['z3'] = None; import stepcert; assert stepcert.recheck(sys.argv[1]).valid"
    )
    subprocess.run([sys.executable, "-c", script, STORED], check=True)
    rules = {node["rule"] for e in DOCUMENT["certificates"] for node in nodes(e["arguments"])}
    assert len(rules) == 12


def test_new_certificates_round_trip(tmp_path):
    found = [
        stepcert.verify("sgd-contraction", when="η ≤ λ*m/L² and 0 < λ ≤ 1", rate="1 - η*m", parameters="λ"),
        stepcert.verify("sgd-contraction", when="eta == m/(sqrt(2)*L^2)", rate="1 - eta*m"),
        stepcert.verify("sgd-contraction", rate="0"),
        stepcert.sharpest("q-contraction", contracts=True),
        stepcert.rate("sgd-moment"),
    ]
    stepcert.save_certificates(found, tmp_path / "c.json")
    outcome = stepcert.recheck(tmp_path / "c.json")
    assert outcome and len(outcome.entries) == 4
    assert "eta < 2/(1 + gamma)" in str(outcome)
    with pytest.raises(stepcert.InputError, match="nothing was proved"):
        stepcert.save_certificates(found[2:3], tmp_path / "c.json")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("when", "eta <= 1.000001/L"),
        ("when", "eta <= 1/L or eta <= 2/L"),
        ("when", "eta <= 1/L and m > L"),
        ("when", "eta <= 1/L and eta <= 1/(L - m)"),
        ("rate", "1 - 2*eta*m"),
        ("rate", "1 - eta*m*(L - m)/(L - m)"),
        ("rate", None),
        ("assume", "smooth-samples"),
        ("update", "x - 2*eta*grad(x)"),
        ("distance", "0*norm2(x)"),
        ("family", "q-contraction"),
    ],
)
def test_a_certificate_proves_no_other_claim(recheck, key, value):
    changed = entry("convex")
    changed["claim"][key] = value
    changed["witness"] |= {"m": "1", "L": "1", "eta": "1/2"}
    outcome = recheck(entry("convex"), changed)
    assert not outcome.valid and [bool(e.fault) for e in outcome.entries] == [False, True]
    assert "not valid" in str(outcome)


def test_a_weak_proof_does_not_pass_for_a_strict_one(recheck):
    changed = entry("contracts")
    changed["claim"]["when"] = changed["claim"]["when"].replace("<", "<=")
    assert not recheck(changed).valid


@pytest.mark.parametrize("name", ["convex", "contracts", "absolute value"])
def test_any_changed_polynomial_is_caught(recheck, name):
    places = [
        (i, field)
        for i, node in enumerate(nodes(entry(name)["arguments"]))
        for field in ("poly", "base", "on")
        if field in node
    ]
    assert places
    for i, field in places:
        changed = entry(name)
        list(nodes(changed["arguments"]))[i][field] += " - 1/1000000*eta^7"
        assert not recheck(changed).valid


def rule(name, **fields):
    return {"rule": name, **fields}


ZERO, ONE = rule("constant", poly="0"), rule("constant", poly="1")
# A sound proof of 0 > 0 where -eta >= 0, since eta > 0 is known.
NO_STEP = rule("sum", terms=[rule("known", poly="eta"), rule("known", poly="-eta")])
# Each would show a falsehood, and so prove anything, if one rule of the checker were lax.
FALSEHOODS = [
    rule("square", base="0"),
    rule("absurd", poly="-1", falsehood=ONE),
    rule("quotient", poly="-1", multiplier=ONE, multiple=ONE),
    rule("cases", on="-eta", nonnegative=NO_STEP, negative=ZERO),
    rule("cases", on="-eta", nonnegative=NO_STEP, negative=ONE),
]


@pytest.mark.parametrize(
    "argument",
    [
        *(rule("contradiction", falsehood=falsehood) for falsehood in FALSEHOODS),
        {"rule": "contradiction", "falsehood": {"rule": "constant", "poly": "-1"}},
        {"rule": "contradiction", "falsehood": {"rule": "constant", "poly": "0"}},
        {"rule": "contradiction", "falsehood": {"rule": "known", "poly": "-1"}},
        {
            "rule": "contradiction",
            "falsehood": {
                "rule": "quotient",
                "poly": "-1",
                "multiplier": {"rule": "constant", "poly": "0"},
                "multiple": {"rule": "constant", "poly": "0"},
            },
        },
        {"rule": "conclusions", "proofs": []},
        {"rule": "known", "poly": "eta"},
        {"rule": "contradiction", "falsehood": {"rule": "known", "poly": "print(1)"}},
        "text",
    ],
)
def test_forged_arguments(recheck, argument):
    assert not recheck(entry("convex") | {"arguments": [argument]}).valid


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format": "other"}, "not a certificate"), ({"version": 3}, "upgrade"), ({}, "holds no certificates")],
)
def test_files_that_are_no_certificates(recheck, changes, message):
    with pytest.raises(stepcert.InputError, match=message):
        recheck(**changes)


def test_an_error_without_a_message_is_no_pass(recheck, monkeypatch):
    def failing(*_):
        raise ZeroDivisionError

    monkeypatch.setattr(checker, "check_implication", failing)
    outcome = recheck(entry("convex"))
    assert not outcome.valid and not outcome.to_json()["certificates"][0]["valid"]
    assert "not valid" in str(outcome)
