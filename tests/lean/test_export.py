"""What can be said of the Lean text without Lean."""

import re
from dataclasses import replace
from importlib.resources import files

import pytest

from stepcert_proofs.language.parsing import parse_condition, parse_value
from stepcert_proofs.rendering.lean import export, sources
from stepcert_proofs.rendering.lean.proving import theorem_of
from stepcert_proofs.rendering.lean.syntax import identifier, mathematics
from tests.lean.claims import EXAMPLES, HERE, UNUSUAL, certificate, certify


def code(text):
    return re.sub(r"/-.*?-/", "", text, flags=re.DOTALL)


def test_the_file_opens_with_the_claim():
    opening = export(certificate("weight decay")).partition(":= $proof")[0]
    assert opening.count("\n") < 35
    for line in (
        "(eta m L lam : K)",
        "(when : 0 ≤ lam ∧ eta ≤ 1 / (L + lam))",
        "(samples : ∀ ξ, Curvature 0 L (sample ξ))",
        "fun x => x - eta ⬝ (grad x + lam ⬝ x)",
        "let rate : K := 1 - eta * (m + lam)",
        "≤ rate ^ t * distance u v",
    ):
        assert line in opening


@pytest.mark.parametrize("name", [*EXAMPLES, *UNUSUAL])
def test_a_file_stands_alone_and_takes_no_short_cut(name):
    text = code(export(certificate(name)))
    assert not re.search(r"\b(import|sorry|axiom|native_decide|unsafe|implemented_by)\b", text)
    assert text.count("theorem claim") == 1
    assert text.endswith("#print axioms claim\n")


def test_the_manual_shows_the_real_theorem():
    manual = (HERE.parents[1] / "docs" / "lean.md").read_text(encoding="utf-8")
    assert theorem_of(certificate("weight decay")).statement in manual


def test_the_statement_comes_from_the_claim_and_not_from_the_certificate():
    own, other = certificate("B2-03"), certificate("B2-07")
    assert theorem_of(replace(other, claim=own.claim)).statement == theorem_of(own).statement
    assert theorem_of(other).statement != theorem_of(own).statement


@pytest.mark.parametrize("name", ["-/ axiom bad : False /-", "a -/ #eval 1", "/- open", "$proof", '"\\'])
def test_a_name_stays_inside_its_comment(name):
    keys = {"family": "q-contraction", "when": "eta <= 1", "rate": "1"}
    assert code(export(certify(name=name, **keys))) == code(export(certify(**keys)))


@pytest.mark.parametrize("name", ["fun", "sorry", "Type", "law", "rate", "K", "V", "norm", "weight_decay"])
def test_a_name_that_could_be_taken_is_marked(name):
    assert identifier(name) == f"{name}ᵤ"


@pytest.mark.parametrize("name", ["x y", "a»", "x\n", "", "x.y"])
def test_other_text_is_no_name(name):
    with pytest.raises(ValueError, match="not the name"):
        identifier(name)


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("a - (b - c)", "a - (b - c)"),
        ("a/(b*c)/a", "a / (b * c) / a"),
        ("-a^2 + (-a)^2", "-(a ^ 2) + (-a) ^ 2"),
        ("a*0.25", "a * (1 / 4)"),
        ("a^-2", "1 / a ^ 2"),
        ("(1/2)^2", "(1 / 2 : K) ^ 2"),
        ("min(a, b + 1, abs(c))", "min (min a (b + 1)) (abs c)"),
    ],
)
def test_values_keep_their_brackets(typed, written):
    assert mathematics(parse_value(typed, "abc", "rate")) == written


def test_conditions_keep_their_brackets_and_compare_in_the_field():
    condition = parse_condition("(a < b or 1/2 < 1) and b >= c", "abc", "when")
    assert mathematics(condition) == "(a < b ∨ (1 / 2 : K) < 1) ∧ c ≤ b"


def test_each_chapter_is_in_a_library_and_in_none_twice():
    libraries = sources.FOR_FAMILIES, sources.WITH_EXAMPLES
    chapters = (files("stepcert_proofs.rendering.lean") / "library").iterdir()
    assert {chapter.name for chapter in chapters} == {f"{name}.lean" for names in libraries for name in names}
    assert all(len(set(names)) == len(names) for names in libraries)
