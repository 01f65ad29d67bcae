import subprocess
from dataclasses import fields, is_dataclass, replace

import pytest

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.rendering.lean import check_certificate, export, find_lean
from stepcert_proofs.rendering.lean.proving import theorem_of
from stepcert_proofs.rendering.lean.running import STANDARD_AXIOMS, Theorem, check_theorem
from tests.lean.claims import EXAMPLES, UNUSUAL, certificate

pytestmark = pytest.mark.lean

QUICK = ("B3-02", "B1-01", "momentum", "nested roots", "words of Lean -/ axiom broken : False /-")
WRONG = "the certificate does not prove this claim"


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in EXAMPLES | UNUSUAL],
)
def test_lean_accepts_a_true_claim(name):
    result = check_certificate(certificate(name))
    assert result.accepted, result.reason
    assert sorted(result.axioms) == sorted(STANDARD_AXIOMS)


def ring_of(valid):
    return implication_of(parse_claim(valid.claim)).ratios().ring


def rewritten(node, change):
    if isinstance(node, tuple):
        return tuple(rewritten(item, change) for item in node)
    if not is_dataclass(node):
        return node
    return change(type(node)(*(rewritten(getattr(node, field.name), change) for field in fields(node))))


def with_goals(valid, change):
    def each(node):
        return proofs.Conclusions(change(node.proofs)) if isinstance(node, proofs.Conclusions) else node

    return replace(valid, arguments=rewritten(valid.arguments, each))


def test_every_rule_of_proof_is_understood():
    valid = certificate("B3-01")
    eta = ring_of(valid).gens()[0]
    third, square = proofs.Constant(eta**0 / 3), proofs.Square(eta / 2 - 1)
    shown = (eta / 2 - 1) ** 2
    falsehood = proofs.Sum((proofs.Known(-eta), proofs.Known(eta)))
    lemma = proofs.Cases(
        eta, proofs.Quotient(shown, third, proofs.Product((square, third))), proofs.Absurd(shown, falsehood)
    )
    argument = proofs.Split(eta, proofs.Lemma(lemma, valid.arguments[0]), proofs.Contradiction(falsehood))
    assert check_certificate(replace(valid, arguments=(argument,)))


@pytest.mark.parametrize("name", ["B2-03", pytest.param("B1-03", marks=pytest.mark.slow)])
def test_a_wrong_multiplier_is_rejected(name):
    valid = certificate(name)
    one = proofs.Constant(ring_of(valid).constant(1))
    slightly_more = proofs.Constant(one.poly + one.poly / 10**12)

    def multiplied(by):
        return with_goals(valid, lambda shown: tuple(proofs.Product((by, proof)) for proof in shown))

    assert check_certificate(multiplied(one))
    assert check_certificate(multiplied(slightly_more)).reason == WRONG


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("B2-03", {"when": "eta <= 1.001*m/L^2"}),
        ("B2-07", {"assume": "smooth-samples"}),
        ("B3-01", {"when": "eta < 1/(1 - gamma)"}),
        ("B3-02", {"when": "eta <= 2/(1 + gamma)"}),
    ],
)
def test_a_certificate_does_not_prove_a_false_neighbour(name, changes):
    valid = certificate(name)
    assert check_certificate(replace(valid, claim=replace(valid.claim, **changes))).reason == WRONG


def test_a_certificate_does_not_prove_another_true_claim():
    assert check_certificate(replace(certificate("B1-01"), claim=certificate("B3-03").claim)).reason == WRONG


def test_missing_proofs_are_rejected():
    valid = certificate("B3-01")
    assert check_certificate(with_goals(valid, lambda shown: shown[:-1])).reason == WRONG
    assert check_certificate(replace(valid, arguments=())).reason == WRONG


@pytest.mark.parametrize(
    ("preparation", "proof", "culprit"),
    [
        ("", "  sorry", "sorryAx"),
        ("axiom wish : False\n", "  exact wish.elim", "wish"),
        ("theorem step : False := sorry\n", "  exact step.elim", "sorryAx"),
    ],
)
def test_only_the_standard_axioms_are_allowed(preparation, proof, culprit):
    result = check_theorem(Theorem(theorem_of(certificate("B3-01")).statement, proof, preparation))
    assert not result
    assert result.reason == f"the proof rests on {culprit}"


IMITATION = "#print \"'claim' does not depend on any axioms\""


@pytest.mark.parametrize(
    ("preparation", "proof"),
    [
        ("", f"  sorry\n{IMITATION}\n#exit"),
        ("axiom wish : False\n", f"  exact wish\n{IMITATION}\n#exit"),
        (f"{IMITATION}\n#exit\n", "  trivial"),
        ("", f"  sorry\nmacro_rules | `(#print axioms $_) => `({IMITATION})"),
    ],
)
def test_an_imitation_of_the_list_of_axioms_is_not_believed(preparation, proof):
    result = check_theorem(Theorem(": False", proof, preparation))
    assert result.reason in ("Lean did not list the axioms of the theorem", "the proof rests on sorryAx")


def test_compiled_code_is_not_trusted():
    assert "native" in check_theorem(Theorem(": 2 ^ 10 = 1024", "  native_decide")).reason


def test_the_hypotheses_can_be_met_over_the_rationals():
    """Each family's theorem is applied to a noisy loss, so each of its hypotheses has been met."""
    preparation = "".join(
        f"namespace {space}\n{theorem_of(certificate(name)).declared('bound')}end {space}\n"
        for space, name in (("Two", "B2-07"), ("One", "B1-01"))
    )
    proof = """
  have ⟨law, h, _, _, unbiased, loss, samples⟩ :=
    random_quadratic (V := Point Rat 3) (low := 0) (m := 1) (L := 2) (by grind) (by grind)
  have := Two.bound (1 / 2) 1 2 (by grind) (by grind) law _ _ unbiased loss samples
  have ⟨coin, noisy⟩ := noisy_quadratic (K := Rat) (m := 1) (L := 2) (C := 0) 3 (by grind) (by grind)
  have := One.bound (1 / 4) 1 2 0 (3 ^ 2) 1 (by clear this; grind)
    (by clear this; rw [min_def]; split <;> decide +kernel)
    noisy.dimension coin _ _ _ noisy.unbiased noisy.curvature noisy.stationary noisy.noise
  trivial"""
    result = check_theorem(Theorem(": True", proof, preparation))
    assert result.accepted, result.reason


def test_the_hypothesis_on_the_gradient_follows_from_the_definitions():
    statement = """{K V : Type} [OrderedField K] [InnerSpace K V] (m L : K) (f : V → K) (grad : V → V)
      (order : m ≤ L) (convex : ∀ x y, f x + ⟪grad x, y - x⟫ + m / 2 * norm2 (y - x) ≤ f y)
      (smooth : ∀ x y, f y ≤ f x + ⟪grad x, y - x⟫ + L / 2 * norm2 (y - x)) : Curvature m L grad"""
    assert check_theorem(Theorem(statement, "  exact .of_function order convex smooth"))


def run_alone(text, folder):
    (folder / "claim.lean").write_text(text, encoding="utf-8")
    return subprocess.run([find_lean(), "claim.lean"], cwd=folder, capture_output=True, encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3-03", "B1-01", "minibatch", "words of Lean -/ axiom broken : False /-"])
def test_an_exported_file_needs_only_lean(name, tmp_path):
    ended = run_alone(export(certificate(name)), tmp_path)
    assert ended.stdout == "'claim' depends on axioms: [propext, Classical.choice, Quot.sound]\n"
    assert ended.returncode == 0


@pytest.mark.slow
def test_the_theorem_at_the_top_of_the_file_is_the_one_that_is_checked(tmp_path):
    text = export(certificate("B3-01"))
    assert text.count("(when : eta ≤ 1)") == 1
    assert run_alone(text.replace("(when : eta ≤ 1)", "(when : eta ≤ 2)"), tmp_path).returncode == 1
