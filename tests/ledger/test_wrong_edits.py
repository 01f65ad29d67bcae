"""Each check must be able to fail: make one formula wrong, and the ledger has to notice."""

import pytest
from sympy import Abs, Eq, Integer, Max, Min, Rational, Trace

import stepcert
from stepcert_proofs import simulated
from stepcert_theory import updates
from stepcert_theory.catalogue import initial, k, lipschitz, mu, noise, r, spread
from stepcert_theory.formulas import replaced
from stepcert_theory.matrices import A, Lambda, N, Sigma_star, Xi, identity, theta_star, xi
from stepcert_theory.symbols import C, L, S, d, eta, gamma, m, t


def equation(left, right=eta * Sigma_star):
    return Eq(left, right, evaluate=False)


DRIFT, SQUARE, B = A @ Lambda + Lambda @ A.T, eta * A @ Lambda @ A.T, identity - eta * A
Q_RATE = 1 - eta + eta * gamma

# The formula, its wrong form, the entry that must notice, and the simulation that must notice by itself.
COVARIANCES = {
    "(18) without a transpose": ("equation-18", equation(A @ Lambda + Lambda @ A - SQUARE - eta * N)),
    "(18) with Aᵀ for A": (
        "equation-18",
        equation(A.T @ Lambda + Lambda @ A - eta * A.T @ Lambda @ A - eta * N),
    ),
    "(18) without E ΞΛΞᵀ": ("equation-18", equation(DRIFT - SQUARE)),
    "(18) without AΛAᵀ": ("equation-18", equation(DRIFT - eta * N)),
    "(18) with + E ΞΛΞᵀ": ("equation-18", equation(DRIFT - SQUARE + eta * N)),
    "(18) with a flipped right side": ("equation-18", equation(DRIFT - SQUARE - eta * N, -eta * Sigma_star)),
    "(18) with half the noise": ("equation-18", equation(DRIFT - SQUARE - eta * N, eta * Sigma_star / 2)),
    "Σ* with a plus": ("equation-18/noise", Xi @ theta_star + xi),
    "Σ* without Ξ": ("equation-18/noise", -xi),
    "lags without the transpose": ("lag-covariance", Lambda @ B**k),
    "lags from the left": ("lag-covariance", B**k @ Lambda),
    "lags off by one": ("lag-covariance", Lambda @ (B**k).T @ B.T),
    "Σ without the transpose": ("long-run-covariance", A.I @ (Sigma_star + N) @ A.I),
    "Σ with the transpose in front": ("long-run-covariance", A.I.T @ (Sigma_star + N) @ A.I),
    "Σ without E ΞΛΞᵀ": ("long-run-covariance", A.I @ Sigma_star @ A.I.T),
    "Σ with − E ΞΛΞᵀ": ("long-run-covariance", A.I @ (Sigma_star - N) @ A.I.T),
    "lag 0 counted twice": ("long-run-covariance/summed-lags", Lambda @ A.I.T / eta + A.I @ Lambda / eta),
    "regression Λ with d + 1": ("regression/stationary-covariance", eta / (2 - eta * (d + 1)) * identity),
    "regression Σ = I": ("regression/long-run-covariance", identity),
}
NOTICED_BY = {
    "equation-18": ("equation-18", "stationary-covariance"),
    "equation-18/noise": ("equation-18/noise", "stationary-covariance"),
    "lag-covariance": ("long-run-covariance/lags", "lag-covariances"),
    "long-run-covariance": ("long-run-covariance", "long-run-covariance"),
    "long-run-covariance/summed-lags": ("long-run-covariance/series", "long-run-covariance"),
    "regression/stationary-covariance": ("long-run-covariance/regression", "regression"),
    "regression/long-run-covariance": ("long-run-covariance/regression", "regression"),
}

# The formula, its wrong form, and the entry that must notice.
OTHERS = [
    ("equation-18/printed-noise", Xi @ theta_star + 2 * xi, "18/independent-noise"),
    ("regression/multiplicative-noise", Trace(Lambda) * identity, "long-run-covariance/regression-noise"),
    ("regression/rate", 1 - 2 * eta + eta**2 * d, "long-run-covariance/regression"),
    ("regression/max-step", 2 / (d + 1), "3.2/linear-experiments/repaired"),
    ("lemma-B.1/noise", S + C * r**2, "B.1/noise-split"),
    ("lemma-B.1/max-step", Min(1 / L, 2 * m / (2 * m**2 + 2 * C * d)), "B.1/one-step"),
    ("lemma-B.1/rate", 1 - 2 * eta * m, "B.1/one-step"),
    ("lemma-B.1/noise-term", C * eta**2 * d, "B.1/noise-split"),
    ("lemma-B.1/offset", eta**2 * d * (S + C / 4), "B.1/one-step"),
    ("lemma-B.1/offset", eta**2 * (S + C / 2), "B.1/one-step"),
    ("lemma-B.1/bound", (1 - eta * m) ** t * initial + eta * d / (2 * m) * (S + C / 2), "B.1/induction"),
    ("lemma-B.1/bound", (1 - eta * m) ** (2 * t) * initial + eta * d / m * (S + C / 2), "B.1/induction"),
    ("lemma-B.1/sharp-max-step", 2 * m / (2 * m**2 + 3 * C * d), "B.1/sharp"),
    ("lemma-B.1/stable-step", 2 * m / (m**2 + C * d), "B.1/stability"),
    ("lemma-B.2/max-step", 1 / L, "B.2"),
    ("lemma-B.2/max-step", m / (m**2 + 5 * L**2), "B.2/threshold"),
    ("lemma-B.2/rate", 1 - 2 * eta * m, "B.2"),
    ("lemma-B.2/gradient-rate", (1 - eta * L) ** 2, "B.2/gradient-step"),
    ("lemma-B.2/noise-term", 2 * eta**2 * L**2, "B.2/threshold"),
    ("lemma-B.2/sharp-rate", 1 - 2 * eta * m + eta**2 * L * m, "B.2/sharp"),
    ("lemma-B.2/sharp-rate", 1 - 2 * eta * m + 2 * eta**2 * L**2, "B.2/sharp"),
    ("lemma-B.2/sharp-max-step", m / L**2 * (1 + Rational(1, 10**12)), "B.2/sharp"),
    (
        "lemma-B.2/curvature-rate",
        Max(1 - 2 * eta * m + eta**2 * ((mu + L) * m + mu * L), (1 - eta * L) ** 2),
        "B.2/sharp-strongly-convex",
    ),
    *(  # right at mu = 0 and at mu = m, but too large or too small in between
        (
            "lemma-B.2/curvature-rate",
            Max(1 - 2 * eta * m + eta**2 * ((mu + L) * m - mu * L + slip), (1 - eta * L) ** 2),
            "B.2/sharp-curvature",
        )
        for slip in (mu**2 * (m - mu) ** 2, -(mu**2) * (m - mu) ** 2)
    ),
    ("lemma-B.2/convex-max-step", 2 / L, "B.2/sharp-convex"),
    ("lemma-B.2/strongly-convex-max-step", 2 / (m + L), "B.2/sharp-strongly-convex"),
    ("lemma-B.2/stable-step", 2 / L, "B.2/stability"),
    ("lemma-B.3/printed-max-step", Integer(1), "B.3"),
    ("lemma-B.3/max-step", 2 / (1 + gamma), "B.3/repaired"),
    ("lemma-B.3/rate", 1 - eta - eta * gamma, "B.3/repaired"),
    ("lemma-B.3/sharp-rate", Abs(Q_RATE), "B.3/sharp"),
    ("lemma-B.3/stable-step", Integer(2), "B.3/sharp"),
    ("proposition-2.1/bound", lipschitz**2 * spread / (1 - gamma**2), "proposition-2.1/bound"),
    ("theorem-3.2/tight-moment", eta * noise / (2 * m), "3.2/moment"),
    ("theorem-3.2/moment", eta * noise / (2 * m), "3.2/moment"),
    ("theorem-3.2/explicit-moment", eta * d * S / (2 * m), "3.2/explicit-moment"),
    (
        "theorem-3.2/cauchy-bound",
        2 * (1 - eta * m) ** t * (initial + eta * d / m * (S + C / 2)),
        "3.2/cauchy",
    ),
    ("theorem-3.3/growth", Q_RATE * initial + eta / 2, "3.3/growth/repaired"),
    ("theorem-3.3/bound", Q_RATE**t * initial + 1, "3.3/bound"),
    ("theorem-3.3/cauchy-bound", Q_RATE**t * (initial + 1 / (1 - gamma)), "3.3/cauchy"),
]


@pytest.mark.parametrize("edit", COVARIANCES)
def test_a_wrong_covariance_is_not_proved(edit):
    name, wrong = COVARIANCES[edit]
    label = NOTICED_BY[name][0]
    with replaced(name, wrong):
        assert stepcert.check(label)[label].verdict in ("refuted", "undecided")


@pytest.mark.parametrize("edit", COVARIANCES)
def test_a_wrong_covariance_is_caught_by_simulation_alone(edit):
    name, wrong = COVARIANCES[edit]
    with replaced(name, wrong):
        assert not simulated.run(NOTICED_BY[name][1]).agrees


@pytest.mark.parametrize(("name", "wrong", "label"), OTHERS, ids=[name for name, *_ in OTHERS])
def test_a_wrong_formula_is_caught(ledger, name, wrong, label):
    assert ledger[label].as_expected
    with replaced(name, wrong):
        entry = stepcert.check(label)[label]
    assert not entry.as_expected
    assert "time limit" not in entry.reason


@pytest.mark.parametrize(
    ("name", "wrong", "label"),
    [
        ("lemma-B.2/rate", Integer(-5), "B.2/wasserstein"),
        ("lemma-B.2/rate", 1 - 2 * eta * m, "B.2/wasserstein"),
        ("lemma-B.2/noise-term", eta**2 * (L - m) ** 2, "B.2/noise"),
        ("lemma-B.3/rate", Integer(-5), "B.3/wasserstein/repaired"),
    ],
)
def test_a_step_is_refuted_by_its_own_evidence(name, wrong, label):
    with replaced(name, wrong):
        assert stepcert.check(label)[label].verdict == "refuted"


def test_every_formula_gets_a_wrong_edit():
    assert {name for name, *_ in (*OTHERS, *COVARIANCES.values())} == set(stepcert.formulas())


def test_a_wrong_covariance_is_refuted_in_numbers():
    with replaced(*COVARIANCES["Σ without E ΞΛΞᵀ"]):
        entry = stepcert.check("long-run-covariance")["long-run-covariance"]
    assert entry.verdict == "refuted"
    assert "The update gives Σ = " in " ".join(entry.counterexample.lines())


def test_a_failed_step_takes_the_results_above_it_along():
    with replaced("lemma-B.2/noise-term", eta**2 * L**2 / 2):
        ledger = stepcert.check("B.2", "3.2/cauchy")
    assert ledger["B.2"].evidence[0].verdict == "proved"
    assert ledger["B.2"].reason == "it depends on lemma-B.2/noise, which is refuted"
    assert ledger["3.2/cauchy"].verdict == "undecided"


def test_a_simulation_that_disagrees_supports_nothing():
    with replaced(*COVARIANCES["Σ without the transpose"]):
        entry = stepcert.check("3.1/simulated-long-run").claims[0]
    assert (entry.verdict, entry.checked_by) == ("undecided", ())
    assert "disagrees" in entry.reason


@pytest.mark.parametrize(
    ("rule", "wrong", "label"),
    [
        ("lsa_step", lambda theta, A_t, b_t, eta: theta - 2 * eta * (A_t @ theta - b_t), "equation-18"),
        ("sgd_step", lambda theta, gradient, eta: theta + eta * gradient, "B.1/one-step"),
        ("q_step", lambda q, reward, best, eta, gamma: q + eta * (reward + gamma * best), "B.3/repaired"),
    ],
)
def test_the_proofs_read_the_update(monkeypatch, rule, wrong, label):
    monkeypatch.setattr(updates, rule, wrong)
    assert stepcert.check(label)[label].verdict == "refuted"
