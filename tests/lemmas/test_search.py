"""The harder paths of the search for multipliers."""

from pathlib import Path

import pytest

import stepcert
from stepcert_proofs.search.lemma import selection

TIGHT = stepcert.read_claims(Path(__file__).with_name("tight.toml"))
DESCENT = {
    "parameters": "m L",
    "given": "0 < m <= L",
    "functions": "f",
    "vectors": "x xs",
    "assume": ["f is strongly_convex(m), smooth(L)", "xs minimizes f"],
    "steps": "x1 = x - eta*f'(x)",
    "show": "norm2(x1 - xs) <= (1 - eta*m)^2*norm2(x - xs)",
}


@pytest.mark.parametrize("claim", TIGHT, ids=lambda claim: claim.label)
def test_tight_lemmas(claim, tmp_path):
    result = stepcert.verify(claim, time_limit=120)
    assert result.verdict == claim.expect
    if result:
        stepcert.save_certificates([result], tmp_path / "proof.json")
        assert stepcert.recheck(tmp_path / "proof.json")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("abs(1 - eta*L) <= 1 - eta*m", "abs(1 - eta*L) <= 1"),
        ("sqrt(eta*L) <= 1", "sqrt(eta*L) <= 2"),
        ("eta <= 1/L or eta == 2/(m + L)", "eta <= 1/L or eta == 2/m"),
        ("eta <= 2/(m + L)", "eta <= 2.00001/(m + L)"),
    ],
)
def test_conditions_of_each_form(true, false):
    verdicts = [
        stepcert.verify("lemma", **DESCENT, when=when, time_limit=120).verdict for when in (true, false)
    ]
    assert verdicts == ["proved", "refuted"]


def test_a_constant_that_may_be_0_gets_a_case_of_its_own():
    keys = {
        "parameters": "g",
        "given": "0 <= g < 1",
        "operators": "T",
        "vectors": "x xs",
        "assume": ["T is lipschitz(g)", "T(xs) = xs"],
        "steps": "x1 = x + eta*(T(x) - x)",
        "show": "norm2(x1 - xs) <= (1 - eta*(1 - g))^2*norm2(x - xs)",
        "time_limit": 120,
    }
    result = stepcert.verify("lemma", when="eta <= 1", **keys)
    assert result and any("case" in used for used in result.multipliers)
    assert stepcert.verify("lemma", when="eta <= 2", **keys).verdict == "refuted"


def test_a_breakdown_of_the_floats_is_undecided(monkeypatch):
    def singular(_):
        raise ValueError("Singular matrix")

    monkeypatch.setattr(selection, "balanced", singular)
    result = stepcert.verify("lemma", **DESCENT, when="eta <= 1/L")
    assert result.verdict == "undecided" and "broke down" in result.reason
