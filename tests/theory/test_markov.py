import itertools

from sympy import ImmutableMatrix, MatrixSymbol, Rational, Symbol, zeros

from stepcert_theory import derivation, markov, matrices, updates
from stepcert_theory.symbols import d, eta


def test_the_recursions_give_the_moments_of_all_paths():
    P = [[Rational(3, 4), Rational(1, 4)], [Rational(1, 2), Rational(1, 2)]]
    pi, start = [Rational(2, 3), Rational(1, 3)], ImmutableMatrix([2, -1])
    A = [ImmutableMatrix([[1, 2], [0, 1]]), ImmutableMatrix([[3, 0], [1, 2]])]
    w = [ImmutableMatrix([1, -2]), ImmutableMatrix([-2, 4])]
    found = [markov.Moments(p * start, p * start * start.T, p * start * start.T, p * start) for p in pi]
    for _ in range(2):
        found = markov.step(P, pi, A, w, found)
    for last in range(2):
        m, S = zeros(2, 1), zeros(2, 2)
        for i, j in itertools.product(range(2), repeat=2):
            error = updates.lsa_step(updates.lsa_step(start, A[i], -w[i], eta), A[j], -w[j], eta)
            chance = pi[i] * P[i][j] * P[j][last]
            m, S = m + chance * error, S + chance * error * error.T
        assert list(found[last]) == [m.expand(), S.expand(), (start * m.T).expand(), pi[last] * start]


def test_with_equal_rows_they_are_equation_18():
    """In any dimension, for two samples of any chances."""
    p = Symbol("p", positive=True)
    F, v, Lambda = MatrixSymbol("F", d, d), MatrixSymbol("v", d, 1), matrices.Lambda
    pi, signs, zero = [p, 1 - p], [1 - p, -p], 0 * v
    A, w = [matrices.A + sign * F for sign in signs], [sign * v for sign in signs]
    before = [markov.Moments(zero, q * Lambda, q * derivation.earlier_lag, zero) for q in pi]
    noise = {matrices.N: p * (1 - p) * F @ Lambda @ F.T, matrices.Sigma_star: p * (1 - p) * v @ v.T}

    def vanishes(difference):
        difference = difference.doit().expand().doit()
        return all(difference.subs(p, Rational(k, 7)).doit().is_ZeroMatrix for k in range(1, 6))  # degree 4

    def is_equation_18(P):
        after = markov.step(P, pi, A, w, before)[0]
        return (
            vanishes(after.m)
            and vanishes(after.S - p * derivation.next_second_moment().xreplace(noise))
            and vanishes(after.Gamma - p * derivation.next_lag_covariance())
        )

    assert is_equation_18([pi, pi])
    assert not is_equation_18([[(1 + p) / 2, (1 - p) / 2], [p / 2, 1 - p / 2]])
