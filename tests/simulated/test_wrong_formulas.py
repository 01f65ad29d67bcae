"""Simulation alone catches wrong formulas: no prover runs here."""

import pytest
from sympy import Eq, Integer, Rational

from stepcert_proofs.simulated import NAMES, run
from stepcert_theory.catalogue import initial, k, lipschitz, mu, noise, spread
from stepcert_theory.formulas import formula, replaced
from stepcert_theory.matrices import A, Lambda, N, Sigma_star, Xi, identity, theta_star, xi
from stepcert_theory.symbols import C, L, S, d, eta, gamma, m, t


def equation(first=A @ Lambda + Lambda @ A.T, second=eta * A @ Lambda @ A.T, third=eta * N, right=Sigma_star):
    return Eq(first - second - third, eta * right, evaluate=False)


def times(factor):
    return lambda right: Rational(factor) * right


# For each check and formula, wrong expressions, or edits of the right one.
WRONG = {
    ("stationary-covariance", "equation-18"): {
        "no E ΞΛΞᵀ": equation(third=0 * N),
        "half of E ΞΛΞᵀ": equation(third=eta * N / 2),
        "sign of E ΞΛΞᵀ": equation(third=-eta * N),
        "continuous time": equation(second=0 * N),
        "dropped transpose": equation(first=A @ Lambda + Lambda @ A),
        "transposes swapped": equation(first=A.T @ Lambda + Lambda @ A, second=eta * A.T @ Lambda @ A),
        "one product transposed": equation(second=eta * A.T @ Lambda @ A),
        "sign of Σ*": equation(right=-Sigma_star),
        "Σ* 3% too large": equation(right=Rational("1.03") * Sigma_star),
        "no Λ left": Eq(0 * Lambda + A, Sigma_star, evaluate=False),
    },
    ("stationary-covariance", "equation-18/noise"): {
        "the printed sign": formula("equation-18/printed-noise").expression,
        "additive noise only": xi,
        "transposed Ξ": Xi.T @ theta_star - xi,
    },
    ("lag-covariances", "lag-covariance"): {
        "dropped transpose": Lambda @ (identity - eta * A) ** k,
        "time reversed": (identity - eta * A) ** k @ Lambda,
        "lag off by one": Lambda @ ((identity - eta * A) ** (k + 1)).T,
    },
    ("long-run-covariance", "long-run-covariance"): {
        "no E ΞΛΞᵀ": A.I @ Sigma_star @ A.I.T,
        "η on E ΞΛΞᵀ": A.I @ (Sigma_star + eta * N) @ A.I.T,
        "dropped transpose": A.I @ (Sigma_star + N) @ A.I,
        "transposes swapped": A.I.T @ (Sigma_star + N) @ A.I,
        "5% too small": times("0.95"),
    },
    ("long-run-covariance", "long-run-covariance/summed-lags"): {
        "lag 0 twice": lambda right: right + Lambda,
        "one side doubled": 2 * A.I @ Lambda / eta - Lambda,
    },
    ("regression", "regression/stationary-covariance"): {"d + 1": eta / (2 - eta * (d + 1)) * identity},
    ("regression", "regression/long-run-covariance"): {
        "the limit of small steps": identity,
        "2 for 2 − η": 2 / (2 - eta * (d + 2)) * identity,
    },
    ("regression", "regression/rate"): {"no noise": (1 - eta) ** 2},
    ("regression", "regression/max-step"): {"no 2": 2 / d},
    ("lemma-B.1", "lemma-B.1/offset"): {"halved": times("1/2"), "no d": eta**2 * (S + C / 2)},
    ("lemma-B.1", "lemma-B.1/rate"): {"doubled m": 1 - 2 * eta * m},
    ("lemma-B.1", "lemma-B.1/bound"): {
        "halved noise": (1 - eta * m) ** t * initial + eta * d / m * (S / 2 + C / 2),
        "doubled decay": (1 - eta * m) ** (2 * t) * initial + eta * d / m * (S + C / 2),
    },
    ("lemma-B.1", "lemma-B.1/max-step"): {"no noise": 1 / L, "negative": times(-1)},
    ("lemma-B.2", "lemma-B.2/max-step"): {"no noise": 1 / L},
    ("lemma-B.2", "lemma-B.2/rate"): {"no noise": (1 - eta * m) ** 2, "flipped sign": 1 + eta * m},
    ("lemma-B.2", "lemma-B.2/sharp-rate"): {"mL for L²": 1 - 2 * eta * m + eta**2 * m * L},
    ("lemma-B.2", "lemma-B.2/curvature-rate"): {
        "one branch": 1 - 2 * eta * m + eta**2 * ((mu + L) * m - mu * L)
    },
    ("lemma-B.2", "lemma-B.2/sharp-max-step"): {"doubled": times(2), "halved": times("1/2")},
    ("lemma-B.2", "lemma-B.2/convex-max-step"): {"that of gradient descent": 2 / (m + L)},
    ("lemma-B.2", "lemma-B.2/strongly-convex-max-step"): {"that of gradient descent": 2 / (m + L)},
    ("lemma-B.2", "lemma-B.2/stable-step"): {"that of convex samples": 2 / L},
    ("lemma-B.3", "lemma-B.3/max-step"): {
        "as printed": formula("lemma-B.3/printed-max-step").expression,
        "up to the stable step": 2 / (1 + gamma),
    },
    ("lemma-B.3", "lemma-B.3/rate"): {"no γ": 1 - eta, "γ²": 1 - eta + eta * gamma**2, "none": Integer(1)},
    ("lemma-B.3", "lemma-B.3/sharp-rate"): {"no absolute value": 1 - eta + eta * gamma},
    ("lemma-B.3", "lemma-B.3/stable-step"): {"that of γ = 0": Integer(2)},
    ("sgd-stationary-moment", "theorem-3.2/tight-moment"): {"no ηm²": eta * noise / (2 * m)},
    ("sgd-stationary-moment", "theorem-3.2/moment"): {"halved": times("1/2")},
    ("sgd-stationary-moment", "theorem-3.2/explicit-moment"): {"no d": lambda right: right.subs(d, 1)},
    ("q-stationary-moment", "theorem-3.3/growth"): {"no γ": (1 - eta) * initial + eta},
    ("q-stationary-moment", "theorem-3.3/bound"): {
        "η in the constant": (1 - eta + eta * gamma) ** t * initial + eta / (1 - gamma),
        "no start": 1 / (1 - gamma),
    },
    ("proposition-2.1", "proposition-2.1/bound"): {
        "1 − γ not squared": lipschitz**2 * spread / (1 - gamma),
        "Lipschitz constant not squared": lipschitz * spread / (1 - gamma) ** 2,
    },
    ("fclt-lsa", "long-run-covariance"): {"no E ΞΛΞᵀ": A.I @ Sigma_star @ A.I.T},
    ("fclt-sgd", "long-run-covariance"): {"Λ/η for Σ": Lambda / eta},
    ("fclt-q", "long-run-covariance"): {"transposes swapped": A.I.T @ (Sigma_star + N) @ A.I},
}


@pytest.mark.parametrize(("check", "name", "edit"), [(*key, edit) for key in WRONG for edit in WRONG[key]])
def test_a_wrong_formula_is_caught(check, name, edit):
    wrong = WRONG[check, name][edit]
    with replaced(name, wrong if hasattr(wrong, "free_symbols") else wrong(formula(name).expression)):
        simulation = run(check)
    assert not simulation.agrees, simulation.summary
    # Only a formula that cannot be simulated at all may fail without a measured gap.
    assert ("unusable value" in simulation.summary) == (edit in ("negative", "no Λ left"))


def test_every_check_has_a_wrong_formula():
    assert {check for check, _ in WRONG} == set(NAMES)


def test_the_equation_that_the_edits_start_from_is_right():
    with replaced("equation-18", equation()):
        assert run("stationary-covariance").agrees
