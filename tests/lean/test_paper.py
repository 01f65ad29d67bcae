import pytest
from sympy import Integer

from stepcert_proofs.ledger import lean_theorems as paper
from stepcert_proofs.ledger.lean_theorems import check_paper
from stepcert_proofs.ledger.paper import STEPS
from stepcert_proofs.rendering.lean.formulas import in_a_ring, scalar
from stepcert_theory.formulas import formula, replaced
from stepcert_theory.matrices import A, N, Sigma_star
from stepcert_theory.symbols import L, eta, gamma, m


def test_each_theorem_has_the_label_of_an_entry():
    assert set(paper.THEOREMS) <= set(STEPS)


def test_formulas_are_written_as_in_theory():
    assert scalar(formula("lemma-B.1/bound").expression).endswith("initial * (1 - eta * m) ^ t")
    assert in_a_ring(A.I @ (Sigma_star - eta**2 * N) @ A.I.T) == "«A⁻¹» * (Sigma_star - eta ^ 2 * N) * «Aᵀ⁻¹»"


@pytest.mark.parametrize("label", paper.THEOREMS)
def test_each_statement_names_its_hypotheses_and_leaves_no_blank(label):
    theorem = paper.THEOREMS[label]()
    assert "(domain : 0 < eta" in theorem.statement or "[Ring R]" in theorem.statement
    assert "$" not in theorem.declared("claim")


@pytest.mark.lean
def test_lean_accepts_the_paper():
    assert {label: result.reason for label, result in check_paper().items()} == dict.fromkeys(
        paper.THEOREMS, ""
    )


@pytest.mark.lean
def test_labels_without_a_theorem_are_skipped():
    assert list(check_paper(["theorem-A.1", "equation-18"])) == ["equation-18"]


def slowly(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.lean
@pytest.mark.parametrize(
    ("label", "name", "spoil"),
    [
        ("lemma-B.2", "lemma-B.2/max-step", lambda _: 2 / L),
        ("lemma-B.3", "lemma-B.3/printed-max-step", lambda _: Integer(1)),
        ("equation-18", "equation-18", lambda old: old.xreplace({N: -N})),
        ("long-run-covariance", "long-run-covariance", lambda _: A.I.T @ (Sigma_star + N) @ A.I),
        slowly("lemma-B.1", "lemma-B.1/bound", lambda old: old - eta**2),
        slowly("lemma-B.2/sharp", "lemma-B.2/sharp-rate", lambda old: old + eta**2),
        slowly("lemma-B.2/sharp", "lemma-B.2/sharp-max-step", lambda _: m / (2 * L**2)),
        slowly("lemma-B.3/sharp", "lemma-B.3/sharp-rate", lambda old: old + eta),
        slowly("lemma-B.3/sharp", "lemma-B.3/stable-step", lambda _: 2 / (1 - gamma)),
    ],
)
def test_a_wrong_formula_in_theory_is_rejected(label, name, spoil):
    with replaced(name, spoil(formula(name).expression)):
        assert not check_paper([label])[label].accepted
