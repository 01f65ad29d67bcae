"""General lemmas in Lean."""

import re
import subprocess
from dataclasses import replace

import pytest

import stepcert
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.rendering.lean import check_certificate, export, find_lean
from stepcert_proofs.rendering.lean.lemma.proving import lemma_theorem
from stepcert_proofs.rendering.lean.lemma.statement import LemmaTheorem
from stepcert_proofs.rendering.lean.running import STANDARD_AXIOMS, check_theorem
from stepcert_proofs.rendering.lean.syntax import mathematics
from tests.lean.claims import HERE, KNOWN, LEMMAS, certificate
from tests.lean.test_export import code

QUICK = ("descent lemma", "sgd for t steps")
# Together these reach each branch of the printer.
PRINTED = (
    *QUICK,
    "a state in a set",
    "a minimum over a set",
    "a step that is fixed",
    "the greater of two rates",
    "a root",
    "the resolvent of a sample",
    "a smooth prox",
    "a batch before a prox",
    "a table with two draws",
    "a shared coin",
    "one point written in two ways",
    "the value of a sample",
    "a divisor of a number alone",
    "a coin for t steps",
)
WRONG = "the certificate does not prove this claim"


def slow_but(quick, names):
    return [name if name in quick else pytest.param(name, marks=pytest.mark.slow) for name in names]


def changed(name, **keys):
    return replace(certificate(name), claim=LemmaClaim.from_keys(LEMMAS[name] | keys))


@pytest.mark.lean
@pytest.mark.parametrize("name", slow_but(QUICK, LEMMAS))
def test_lean_accepts_a_true_lemma(name):
    result = check_certificate(certificate(name))
    assert result.accepted, result.reason
    assert sorted(result.axioms) == sorted(STANDARD_AXIOMS)


@pytest.mark.lean
@pytest.mark.parametrize(
    "name",
    slow_but(
        ["descent lemma: half the noise term"],
        [
            "descent lemma: half the noise term",
            "descent lemma: step too long",
            "extragradient: second step from y",
            "projected sgd contracts: step too long",
        ],
    ),
)
def test_a_false_neighbour_is_rejected(name):
    """Both with the true lemma's Lean proof, and with a proof printed anew from its certificate."""
    (false,) = (claim for claim in stepcert.read_claims(KNOWN) if claim.name == name)
    true = certificate(name.partition(":")[0])
    forged = replace(true, claim=false)
    assert not check_theorem(replace(lemma_theorem(true), statement=LemmaTheorem(forged.lemma).text))
    assert check_certificate(forged).reason == WRONG


@pytest.mark.lean
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("a fresh sample is not", {"show": "E(dot(f'(y, i) - f'(y), f'(x))) <= 0"}),
        ("a batch with bounded variance", {"steps": ["x1 = x - eta*f'(x, i)"]}),
        (
            "a table with two draws",
            {"show": "E(norm2(E(a[i, j], i))) <= E(norm2(a[j, i])) and E(dot(z[i], z[i])) = 0"},
        ),
        ("sgd for t steps", {"offset": "0"}),
    ],
)
def test_independence_and_noise_are_not_taken_on_trust(name, keys):
    assert check_certificate(changed(name, **keys)).reason == WRONG


@pytest.mark.lean
def test_a_potential_and_a_rate_that_were_found_are_in_the_theorem():
    found = certificate("a potential and a rate that are found")
    result, rate = check_certificate(found), mathematics(found.lemma.recursion.rate)
    assert result.accepted, result.reason
    for line in (
        f"let rate : K := {rate}\n",
        f"({rate} < 1) ∧",
        "(∀ s, measure s ≤ potential s)",
        "chance.after step measure t s ≤ rate ^ t * potential s",
    ):
        assert line in result.theorem


def test_an_assumption_about_the_state_leaves_out_the_bound_after_t_steps():
    assert "after" in lemma_theorem(certificate("sgd for t steps")).statement
    assert "after" not in lemma_theorem(certificate("a state in a set")).statement


@pytest.mark.parametrize("name", PRINTED)
def test_a_file_stands_alone_and_takes_no_short_cut(name):
    text = code(export(certificate(name)))
    assert not re.search(r"\b(import|sorry|axiom|native_decide|unsafe|implemented_by)\b", text)
    assert LemmaTheorem(certificate(name).lemma).text in text
    assert text.endswith("#print axioms claim\n")


def test_the_manual_shows_the_real_theorem():
    manual = (HERE.parents[1] / "docs" / "lean.md").read_text(encoding="utf-8")
    assert lemma_theorem(certificate("descent lemma")).statement in manual


@pytest.mark.lean
def test_the_command_has_lean_check_a_lemma(cli):
    result = cli("verify", KNOWN, "--only", "descent lemma", "--lean")
    assert result.exit_code == 0
    assert "checked by certificate and lean" in result.stdout


@pytest.mark.lean
@pytest.mark.slow
def test_an_exported_lemma_needs_nothing_but_lean(cli, tmp_path):
    path = tmp_path / "lemma.lean"
    assert (
        cli(
            "verify", HERE / "unusual-lemmas.toml", "--only", "a coin for t steps", "--export-lean", path
        ).exit_code
        == 0
    )
    ended = subprocess.run([find_lean(), path], capture_output=True, encoding="utf-8", check=True)
    assert ended.stdout == f"'claim' depends on axioms: [{', '.join(STANDARD_AXIOMS)}]\n"
