from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Float, Identity, Integer, MatMul, MatrixSymbol, Symbol, Trace, ZeroMatrix, sqrt

import stepcert
from stepcert_proofs.kernel.matrices.checker import Expander, NotExpandable, accepts
from stepcert_proofs.kernel.matrices.identity import Letter, MatrixCertificate, MatrixIdentity, Term
from stepcert_proofs.rendering.matrices import sum_of_terms
from stepcert_proofs.search.matrices import find_certificate
from stepcert_theory.evaluating import evaluate
from stepcert_theory.matrices import A, Delta, Lambda, N, Sigma_star, identity
from stepcert_theory.symbols import d, eta

EQUATION = stepcert.formula("equation-18").expression.args
SUMMED = stepcert.formula("long-run-covariance/summed-lags").expression
SIGMA = MatrixIdentity((SUMMED, A.I @ (Sigma_star + N) @ A.I.T), (EQUATION,), (A,), (eta,))
CERTIFICATE = find_certificate(SIGMA)
NO_TERMS = MatrixCertificate(())


def test_the_long_run_identity_has_a_certificate():
    assert accepts(SIGMA, CERTIFICATE)
    assert "(1/η)·A⁻¹·H1·A⁻ᵀ" in sum_of_terms(CERTIFICATE).text
    assert r"(\frac{1}{\eta}) A^{-1} H_1" in sum_of_terms(CERTIFICATE).latex


TAMPERINGS = {
    "dropped": lambda term: [],
    "repeated": lambda term: [term, term],
    "sign": lambda term: [replace(term, coefficient=-term.coefficient)],
    "tiny change": lambda term: [replace(term, coefficient=term.coefficient + Integer(10) ** -30)],
    "float": lambda term: [replace(term, coefficient=term.coefficient * Float(1))],
    "transposed": lambda term: [replace(term, transposed=not term.transposed)],
    "sides swapped": lambda term: [replace(term, left=term.right, right=term.left)],
    "another hypothesis": lambda term: [replace(term, hypothesis=(term.hypothesis + 1) % 3)],
    "no such hypothesis": lambda term: [replace(term, hypothesis=3)],
    "counted from the end": lambda term: [replace(term, hypothesis=term.hypothesis - 3)],
    "one more letter": lambda term: [replace(term, left=(*term.left, Letter(A)))],
    "a letter of another shape": lambda term: [replace(term, left=(*term.left, Letter(Delta)))],
    "an unknown scalar": lambda term: [replace(term, coefficient=Symbol("c"))],
}


@pytest.mark.parametrize("how", TAMPERINGS)
def test_a_tampered_certificate_is_rejected(how):
    terms = CERTIFICATE.terms
    for i, term in enumerate(terms):
        assert not accepts(SIGMA, MatrixCertificate((*terms[:i], *TAMPERINGS[how](term), *terms[i + 1 :])))


@pytest.mark.parametrize(
    "change",
    [
        {"goal": (SUMMED, A.I @ (Sigma_star + N) @ A.I)},
        {"goal": (SUMMED, A.I @ Sigma_star @ A.I.T)},
        {"goal": (SUMMED, A.I.T @ (Sigma_star + N) @ A.I)},
        {"given": ((EQUATION[0], -EQUATION[1]),)},
    ],
)
def test_a_false_neighbour_has_no_certificate(change):
    assert not accepts(replace(SIGMA, **change), CERTIFICATE)
    assert find_certificate(replace(SIGMA, **change)) is None


@pytest.mark.parametrize("change", [{"nonzero": ()}, {"invertible": ()}, {"given": ()}])
def test_each_hypothesis_is_needed(change):
    assert not accepts(replace(SIGMA, **change), CERTIFICATE)


def test_a_certificate_may_not_divide_by_what_can_be_zero():
    zero = ZeroMatrix(d, d)
    cancelling = MatrixIdentity((A, zero), ((eta * A, zero),))
    certificate = MatrixCertificate((Term(1 / eta, (), 0, False, ()),))
    assert not accepts(cancelling, certificate)
    assert accepts(replace(cancelling, nonzero=(2 * eta,)), certificate)


def test_only_an_invertible_factor_cancels():
    kernel = MatrixIdentity((Delta, ZeroMatrix(d, 1)), ((A @ Delta, ZeroMatrix(d, 1)),))
    assert find_certificate(kernel) is None
    invertible = replace(kernel, invertible=(A,))
    assert accepts(invertible, find_certificate(invertible))


def test_matrices_do_not_commute():
    square = (A + N) ** 2
    assert accepts(MatrixIdentity((square, A**2 + A @ N + N @ A + N**2)), NO_TERMS)
    assert not accepts(MatrixIdentity((square, A**2 + 2 * A @ N + N**2)), NO_TERMS)
    assert not accepts(MatrixIdentity((Lambda, Lambda.T)), NO_TERMS)


@pytest.mark.parametrize(
    "goal",
    [(A, Delta), (A ** Symbol("k"), A), (Trace(A) * identity, A), (sqrt(eta) * A, A), ((A + N).I, A)],
)
def test_what_cannot_be_expanded_is_refused(goal):
    with pytest.raises(NotExpandable):
        find_certificate(MatrixIdentity(goal, invertible=(A,)))


def test_the_search_keeps_its_time_limit():
    with pytest.raises(TimeoutError):
        find_certificate(SIGMA, time_limit=1e-9)


X, Y = (MatrixSymbol(name, 3, 3) for name in "XY")
EXPRESSIONS = st.recursive(
    st.sampled_from([X, Y, X.I, Identity(3)]),
    lambda parts: (
        st.builds(lambda a, b: a + 2 * eta * b, parts, parts)
        | st.builds(MatMul, parts, parts)
        | st.builds(lambda a: a.T, parts)
    ),
    max_leaves=6,
)


@given(EXPRESSIONS)
def test_the_expansion_has_the_value_of_the_expression(expression):
    values = {
        "X": np.array([[2.0, 1, 0], [0, 1, 3], [1, 0, 1]]),
        "Y": np.arange(9.0).reshape(3, 3),
        "eta": 0.3,
    }
    expander = Expander(MatrixIdentity((expression, ZeroMatrix(3, 3)), invertible=(X,)))
    total = sum(
        float(coefficient.as_expr().subs(eta, 0.3))
        * evaluate(MatMul(Identity(3), *(letter.matrix for letter in word)), values)
        for word, coefficient in expander.goal.items()
    )
    np.testing.assert_allclose(total, evaluate(expression, values), atol=1e-9)
