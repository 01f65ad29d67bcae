import numpy as np
import pytest
import sympy

import stepcert
from stepcert_theory.formulas import replaced
from stepcert_theory.names import look_up

JORDAN = np.array([[1.0, 1.0], [0.0, 1.0]])
JORDAN_LAMBDA = np.array([[14 / 27, -1 / 9], [-1 / 9, 1 / 3]])
KNOWN = {"A": JORDAN, "Lambda": JORDAN_LAMBDA, "N": np.zeros((2, 2)), "Sigma_star": np.eye(2), "eta": 0.5}


def test_the_jordan_block_solves_18_and_its_transpose_does_not():
    equation = stepcert.formula("equation-18")
    np.testing.assert_allclose(equation(**KNOWN), 0, atol=1e-15)
    assert abs(equation(**KNOWN | {"A": JORDAN.T})).max() > 0.1


@pytest.mark.parametrize("name", ["long-run-covariance", "long-run-covariance/summed-lags"])
def test_long_run_covariance_of_the_jordan_block(name):
    np.testing.assert_allclose(stepcert.formula(name)(**KNOWN), [[2, -1], [-1, 1]])


def test_the_lags_add_up_to_the_long_run_covariance():
    lags = sum(stepcert.formula("lag-covariance")(**KNOWN, k=k) for k in range(80))
    np.testing.assert_allclose(lags + lags.T - JORDAN_LAMBDA, [[2, -1], [-1, 1]])


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("B.1/max-step", {"m": 1, "L": 7**0.5, "C": 2, "d": 5}, 1 / 16),
        ("B.2/max-step", {"m": 1, "L": 2}, 1 / 17),
        ("B.3/sharp-rate", {"eta": 1.5, "gamma": 0.5}, 1.25),
        ("B.3/max-step", {"gamma": 0.9}, 1),
        ("3.2/explicit-moment", {"m": 1, "C": 1, "S": 1, "d": 1, "eta": 0.5}, 1),
        ("regression/stationary-covariance", {"d": 20, "eta": 0.05}, np.eye(20) / 18),
        ("regression/multiplicative-noise", {"Lambda": np.diag([1, 2])}, np.diag([4, 5])),
        ("18/noise", {"Xi": JORDAN, "theta_star": [[1], [2]], "xi": [1, 1]}, [2, 1]),
        ("B.2/max-step", {"m": 1, "L": [1, 2]}, [1 / 5, 1 / 17]),
    ],
)
def test_values(name, values, expected):
    np.testing.assert_allclose(stepcert.formula(name)(**values), expected)


def test_each_scalar_function_agrees_with_its_expression():
    point = {"eta": 0.03, "m": 0.7, "L": 1.9, "C": 0.4, "S": 1.3, "d": 3, "t": 5, "gamma": 0.6}
    point |= {"r": 1.7, "mu": -0.2, "initial": 2.3, "noise": 0.9, "lipschitz": 1.1, "spread": 2.9}
    for formula in stepcert.formulas().values():
        if not formula.expression.has(sympy.MatrixExpr):
            assert formula(**point) == pytest.approx(float(formula.expression.subs(point))), formula.name


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("B.2/max-step", {"m": 1}, "give L too"),
        ("B.2/max-step", {"m": 1, "L": 0}, "not defined"),
        ("B.2/max-step", {"m": "one", "L": 1}, "give a number"),
        ("B.2/max-step", {"m": np.nan, "L": 1}, "not finite"),
        ("regression/max-step", {"d": 2.5}, "whole number"),
        ("equation-18", KNOWN | {"eta": [0.1, 0.2]}, "one number for eta"),
        ("equation-18", KNOWN | {"N": np.eye(3)}, r"N has the shape \(3, 3\)"),
        ("long-run-covariance", KNOWN | {"A": np.zeros((2, 2))}, "not defined"),
    ],
)
def test_bad_values_are_refused(name, values, message):
    with pytest.raises(stepcert.InputError, match=message):
        stepcert.formula(name)(**values)


def test_a_replacement_is_undone_after_an_error():
    with pytest.raises(ZeroDivisionError), replaced("B.3/max-step", sympy.Integer(2)):
        assert stepcert.formula("B.3/max-step")() == 2
        raise ZeroDivisionError
    assert stepcert.formula("B.3/max-step")() == 1


LABELS = ["theorem-2.1", "proposition-2.1", "equation-18", "lemma-B.3", "lemma-B.3/repaired"]


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("B.3", "lemma-B.3"),
        ("Lemma B3", "lemma-B.3"),
        ("b.3/", "lemma-B.3"),
        ("B.3/repaired", "lemma-B.3/repaired"),
        ("(18)", "equation-18"),
        ("Eq. 18", "equation-18"),
        ("Thm 2.1", "theorem-2.1"),
        ("prop 2.1", "proposition-2.1"),
    ],
)
def test_labels_as_people_type_them(typed, label):
    assert look_up(typed, LABELS, "label") == label


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("2.1", "could be theorem-2.1 or proposition-2.1"),
        ("B.4", "nearest are lemma-B.3"),
        ("repaired", "nearest are lemma-B.3/repaired$"),
        ("theorem B.3", "there is no label"),
        ("", "there is no label"),
        pytest.param("x" * 10**6, "there is no label 'x{200}';", id="very long"),
    ],
)
def test_other_labels_get_the_nearest(typed, message):
    with pytest.raises(stepcert.InputError, match=message):
        look_up(typed, LABELS, "label")


def test_the_curvature_rate_is_offered_only_where_it_is_certified():
    rate = stepcert.formula("B.2/curvature-rate")
    assert rate(eta=0.5, m=0.5, L=1, mu=[-1, 0.25, 0.5]) == pytest.approx([0.75, 0.59375, 0.5625])
    with pytest.raises(stepcert.InputError, match="only for mu ≤ m"):
        rate(eta=0.5, m=0.5, L=1, mu=[0, 0.75])
