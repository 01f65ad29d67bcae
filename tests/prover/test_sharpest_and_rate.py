import re

import pytest
import sympy
from sympy import Abs, Max, Min, Rational, oo, sqrt

import stepcert

eta, m, L, C, d, gamma, lam, B = sympy.symbols("eta m L C d gamma lam B")
POINTS = [
    {
        eta: Rational(e),
        m: Rational(k),
        L: 3,
        C: Rational(c),
        d: 2,
        gamma: Rational(k) / 4,
        lam: Rational(c),
        B: 4,
    }
    for e, k, c in (("1/7", "1/5", "1/3"), ("3/2", "5/2", "2"), ("3/5", "1", "1/50"))
]
RIDGE = {"parameters": "lam", "given": "lam >= 0"}
DECAY = RIDGE | {"update": "x - eta*(grad(x) + lam*x)"}
PROXIMAL = RIDGE | {"update": "(x - eta*grad(x))/(1 + eta*lam)"}
MOMENTUM = {
    "update": {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"},
    "distance": "norm2(x + w) + 4*norm2(w)",
}
PAPER, CONTRACTS = {"rate": "1 - eta*m"}, {"contracts": True}
SMOOTH, CONVEX, STRONG, MEAN_SQUARE = (
    {"assume": name}
    for name in ("smooth-samples", "convex-samples", "strongly-convex-samples", "mean-square-smooth")
)


def agree(found, expected):
    return found == expected or all(abs((found - expected).subs(p).evalf(30)) < 1e-25 for p in POINTS)


@pytest.mark.parametrize(
    ("family", "keys", "bound", "strict"),
    [
        ("sgd-contraction", SMOOTH | PAPER, m / L**2, False),
        ("sgd-contraction", SMOOTH | CONTRACTS, 2 * m / L**2, True),
        ("sgd-contraction", MEAN_SQUARE | PAPER, m / L**2, False),
        ("sgd-contraction", MEAN_SQUARE | CONTRACTS, 2 * m / L**2, True),
        ("sgd-contraction", CONVEX | PAPER, 1 / L, False),
        ("sgd-contraction", CONVEX | CONTRACTS, 2 / L, True),
        ("sgd-contraction", STRONG | PAPER, (2 * L - m) / L**2, False),
        ("sgd-contraction", STRONG | CONTRACTS, 2 / L, True),
        ("sgd-contraction", STRONG | {"rate": "(1 - eta*m)^2"}, 2 / (m + L), False),
        (
            "sgd-contraction",
            {"rate": "1/(1 + eta*m)"},
            2 * m / (sqrt(L**4 + 4 * m**4) + L**2 - 2 * m**2),
            False,
        ),
        ("sgd-contraction", CONVEX | CONTRACTS | DECAY, 2 / (L + lam), True),
        ("sgd-contraction", CONVEX | CONTRACTS | PROXIMAL, 2 / Max(L - lam, 0), True),
        (
            "sgd-contraction",
            CONVEX | CONTRACTS | PROXIMAL | {"given": "lam >= 0 and eta < 3/4"},
            1 / Max(Rational(4, 3), (L - lam) / 2),
            True,
        ),
        ("sgd-contraction", CONVEX | CONTRACTS | MOMENTUM, 3 / (10 * L), True),
        (
            "sgd-contraction",
            CONVEX | PAPER | {"parameters": "B", "batch": "B"},
            Min(B / (L + (B - 1) * m), (2 * L - m) / L**2),
            False,
        ),
        ("sgd-moment", CONTRACTS, Min(2 * m / (m**2 + C * d), 2 * L / (L**2 + C * d)), True),
        (
            "sgd-moment",
            PAPER | {"offset": "eta^2*d*(S + C/2)"},
            Min(2 * m / (2 * m**2 + 3 * C * d), 2 * (2 * L - m) / (2 * L**2 + 3 * C * d)),
            False,
        ),
        ("q-contraction", {"rate": "1 - eta + eta*gamma", "when": "eta < 1/100"}, 1, False),
        (
            "sgd-moment",
            PAPER | {"offset": "eta*d*S", "given": "S == 0 and C == 0"},
            (2 * L - m) / L**2,
            False,
        ),
        ("q-contraction", CONTRACTS, 2 / (1 + gamma), True),
        ("q-contraction", {"rate": "abs(1 - eta) + eta*gamma"}, oo, True),
        ("q-contraction", {"rate": "sqrt(1 - eta*(1 - gamma))", "given": "eta <= 1"}, 1, False),
        ("q-contraction", {"rate": "1", "given": "eta < 1"}, 1, True),
        ("q-contraction", CONTRACTS | {"given": "eta <= 1"}, 1, False),
    ],
)
def test_sharpest(family, keys, bound, strict):
    found = stepcert.sharpest(family, **keys)
    assert found.verdict == "proved" and found.checked_by == ("certificate",)
    assert agree(found.bound, bound) and found.strict is strict
    assert found.to_json()["bound"] in str(found) or bound == oo


def test_sharpest_gives_an_instance_past_the_bound():
    found = stepcert.sharpest("sgd-contraction", **PAPER)
    p = found.beyond.parameters
    assert p["eta"] > p["m"] / p["L"] ** 2 and found.beyond.actual > found.beyond.claimed


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"rate": "(1 - eta*m)^2"}, "no step is valid where m == .* and L == "),
        (STRONG | {"rate": "0.99"}, "no interval from 0: the claim holds where .* but fails where"),
        (
            CONTRACTS | {"parameters": "a", "given": "a > 0 and m == L", "update": "x - min(eta, a)*grad(x)"},
            "not to be the limit|no single closed form",
        ),
        (STRONG | {"rate": "((L - m)/(L + m))^2"}, "seem to be no interval from 0"),
        ({"rate": "1 - eta*m - eta^4*m^4"}, "no closed form"),
        (PROXIMAL | PAPER | {"time_limit": 0.3}, "time limit"),
    ],
)
def test_sharpest_says_why_there_is_no_bound(keys, reason):
    found = stepcert.sharpest("sgd-contraction", **keys)
    assert (found.verdict, found.bound, found.strict) == ("undecided", None, None)
    assert re.search(reason, str(found))


@pytest.mark.parametrize(
    ("family", "keys", "expected"),
    [
        ("sgd-contraction", SMOOTH, 1 - 2 * eta * m + eta**2 * L**2),
        ("sgd-contraction", CONVEX, Max(1 - eta * m * (2 - eta * L), (1 - eta * L) ** 2)),
        ("sgd-contraction", STRONG, Max((1 - eta * m) ** 2, (1 - eta * L) ** 2)),
        ("sgd-contraction", PROXIMAL, (1 - 2 * eta * m + eta**2 * L**2) / (1 + eta * lam) ** 2),
        ("sgd-moment", {}, Max((1 - eta * m) ** 2, (1 - eta * L) ** 2) + eta**2 * C * d),
        ("q-contraction", {}, Abs(1 - eta) + eta * gamma),
    ],
)
def test_tight_rates(family, keys, expected):
    found = stepcert.rate(family, **keys)
    assert found.checked_by == ("certificate",) and agree(found.rate, expected)
    assert found.to_json()["rate"] in str(found)


def test_rate_keeps_given():
    assert stepcert.rate("q-contraction", given="eta <= 1").rate.expand() == 1 - eta + eta * gamma


def test_the_tight_rate_of_momentum_cannot_be_lowered():
    rate = stepcert.rate("sgd-contraction", **STRONG, **MOMENTUM).to_json()["rate"]
    claim = {"when": "m == 1 and L == 2 and eta == 1/10", **STRONG, **MOMENTUM}
    assert stepcert.verify("sgd-contraction", rate=rate, **claim).verdict == "proved"
    assert stepcert.verify("sgd-contraction", rate=f"{rate} - 1e-9", **claim).verdict == "refuted"


def test_three_states_have_no_closed_rate():
    found = stepcert.rate("sgd-contraction", update={"x": "x - eta*grad(x)", "y": "x", "z": "y"})
    assert found.rate is None and "verify a rate instead" in str(found)


@pytest.mark.parametrize("assume", ["smooth-samples", "convex-samples", "strongly-convex-samples"])
def test_tight_rates_agree_with_pepit(assume):
    pytest.importorskip("PEPit")
    from tests.prover.pepit import pepit_rate

    rate = stepcert.rate("sgd-contraction", assume=assume, **DECAY).rate
    for step, strong, decay in ((0.1, 0.1, 0), (0.7, 0.5, 0), (1.9, 0.3, 0), (2.5, 0.9, 0), (0.6, 0.2, 0.4)):
        ours = float(rate.subs({eta: step, m: strong, L: 1, lam: decay}))
        assert ours == pytest.approx(pepit_rate(assume, step, strong, decay=decay), abs=1e-6)


@pytest.mark.parametrize("given", ["b == 1/2", "1/2 == b", "2*b == 1"])
def test_a_parameter_fixed_by_given_is_as_good_as_a_literal(given):
    update = {"x": "x + b*w - eta*grad(x)", "w": "b*w - eta*grad(x)"}
    keys = CONVEX | CONTRACTS | MOMENTUM | {"parameters": "b", "given": given, "update": update}
    found = stepcert.sharpest("sgd-contraction", **keys)
    assert sympy.simplify(found.bound.subs("b", Rational(1, 2)) - 3 / (10 * L)) == 0 and found.strict


@pytest.mark.parametrize("limit", [10, 5, 100, 1000])
def test_a_limit_that_is_a_short_decimal_is_not_taken_for_a_step_below_it(limit):
    found = stepcert.sharpest("sgd-contraction", given=f"m == 1 and L == {2 * limit}", **CONVEX, **CONTRACTS)
    assert found.bound == Rational(1, limit)
