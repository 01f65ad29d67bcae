import itertools

import pytest
from sympy import ImmutableMatrix, MatrixSymbol, Rational, Trace

from stepcert_theory import derivation, updates
from stepcert_theory.expectation import expectation
from stepcert_theory.matrices import A, Delta, Lambda, N, Sigma_star, Xi, identity
from stepcert_theory.symbols import d, eta


def mean(values):
    first, *others = values
    return sum(others, first) / (1 + len(others))


def test_the_derived_second_moment_is_that_of_all_paths():
    """Dependent Aₜ and bₜ, no symmetry, and a skewed law of the error."""
    step = Rational(1, 3)
    samples = [([[1, 2], [0, 1]], [1, 0]), ([[3, 0], [1, 2]], [0, 5]), ([[2, 1], [-4, 3]], [2, 1])]
    samples = [tuple(map(ImmutableMatrix, sample)) for sample in samples]
    errors = [ImmutableMatrix(error) for error in ([2, 1], [-1, 3], [-1, -4])]
    mean_A = mean(A_t for A_t, _ in samples)
    solution = mean_A.solve(mean(b_t for _, b_t in samples))
    covariance = mean(error * error.T for error in errors)
    values = {
        A: mean_A,
        Lambda: covariance,
        N: mean((A_t - mean_A) * covariance * (A_t - mean_A).T for A_t, _ in samples),
        Sigma_star: mean((A_t * solution - b_t) * (A_t * solution - b_t).T for A_t, b_t in samples),
        derivation.earlier_lag: covariance,
        eta: step,
    }
    paths = [
        (error, updates.lsa_step(solution + error, *sample, step) - solution)
        for error, sample in itertools.product(errors, samples)
    ]
    assert derivation.next_second_moment().xreplace(values).doit() == mean(new * new.T for _, new in paths)
    assert derivation.next_lag_covariance().xreplace(values).doit() == mean(old * new.T for old, new in paths)


def test_linear_terms_drop_out_and_constants_stay():
    M = MatrixSymbol("M", d, d)
    found = expectation((A + Xi) @ Lambda @ (A + Xi).T + A, {(Xi, Lambda, Xi.T): M}, centred=[(Xi,)])
    assert (found - (A @ Lambda @ A.T + M + A)).expand().is_ZeroMatrix


@pytest.mark.parametrize("term", [Xi @ Xi, Xi.I, Xi @ A @ Xi.T, Trace(Xi) * identity, Delta @ Delta.T @ A])
def test_an_unknown_moment_is_never_taken_for_zero(term):
    with pytest.raises(ValueError, match="not a known moment"):
        expectation(term, {(Delta.T, Delta): MatrixSymbol("v", 1, 1)}, centred=[(Xi,)])
