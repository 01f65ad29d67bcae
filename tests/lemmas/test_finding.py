"""Potentials, rates and step limits that the tool finds."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import stepcert
from stepcert_proofs.results import lemma_rate, limits

KNOWN = {claim.name: claim for claim in stepcert.read_claims(Path(__file__).with_name("known.toml"))}
m, L, o, a, eta = sympy.symbols("m L o a eta")
PATIENT = {"time_limit": 120}
AUTO = {"potential": "auto", "measure": "norm2(x - xs)"}
CLASS = {"parameters": "m L", "given": "0 < m <= L"}
SAMPLED = CLASS | {
    "functions": "f",
    "draws": "i",
    "vectors": "x w xs",
    "assume": ["f is strongly_convex(m)", "each sample of f is convex, smooth(L)", "xs minimizes f"],
}
NOISY = SAMPLED | AUTO | {"offset": "c*E(norm2(f'(xs, i)))", "find": "c", "contracts": True}
DESCENT = CLASS | {
    "functions": "f",
    "vectors": "x xs",
    "assume": ["f is strongly_convex(m), smooth(L)", "xs minimizes f"],
    "update": "x - eta*f'(x)",
    "potential": "norm2(x - xs)",
}
IN_ANY_DISTANCE = {"assume": "convex-samples", "distance": "auto", "contracts": True}


def momentum(step, b, ahead=0, least="1/10"):
    return AUTO | {
        "given": f"eta == {step}",
        "functions": "f",
        "vectors": "x w xs",
        "assume": [f"f is strongly_convex({least}), smooth(1)", "xs minimizes f"],
        "steps": f"y = x + {ahead}*(x - w)",
        "update": {"x": f"x + {b}*(x - w) - eta*f'(y)", "w": "x"},
    }


def with_samples(b, ahead=0):
    return NOISY | {"update": {"x": f"x + {b}*(x - w) - eta*f'(x + {ahead}*(x - w), i)", "w": "x"}}


def pasted(keys, found):
    """The claim with what was found in place of what it left open."""
    keys = keys | {"potential": found.potential, "contracts": False, "find": None}
    keys["rate"] = found.found.get("rate", keys.get("rate"))
    return keys | (
        {"offset": keys["offset"].replace("c*", f"({found.found['c']})*")} if "offset" in keys else {}
    )


OPEN = {
    "heavy ball": with_samples("1/2") | {"when": "eta <= 1/(4*L)"},
    "Nesterov": with_samples("1/2", "1/2") | {"when": "eta <= 1/(4*L)"},
    "heavy ball, 9/10": with_samples("9/10") | {"when": "eta <= 1/(100*L)"},
    "Nesterov, 9/10": with_samples("9/10", "9/10") | {"when": "eta <= 1/(100*L)"},
    "any momentum": with_samples("b")
    | {"parameters": "m L b", "given": "0 < m <= L and 0 <= b < 1", "when": "eta <= (1 - b)^2/(4*L)"},
    "loopless SVRG": SAMPLED
    | AUTO
    | {
        "parameters": "m L p",
        "given": "0 < m <= L and 0 < p <= 1",
        "update": {"x": "x - eta*(f'(x, i) - f'(w, i) + f'(w))", "w": "choice(p, x, w)"},
        "when": "eta <= 1/(6*L)",
        "contracts": True,
    },
    "optimistic step": CLASS
    | AUTO
    | {
        "operators": "F",
        "vectors": "x w xs",
        "assume": ["F is strongly_monotone(m), lipschitz(L)", "F(xs) = 0"],
        "update": {"x": "x - eta*(2*F(x) - F(w))", "w": "x"},
        "when": "eta <= 1/(4*L)",
        "contracts": True,
    },
}
QUICK = ("heavy ball", "optimistic step")


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in OPEN]
)
def test_a_potential_for_all_parameters_can_be_pasted_back(name):
    found = stepcert.verify("lemma", **OPEN[name], **PATIENT)
    assert found and found.to_json()["potential"] in str(found)
    assert stepcert.verify("lemma", **pasted(OPEN[name], found), **PATIENT)
    too_long = OPEN[name] | {"when": "eta <= 5/L"}
    assert stepcert.verify("lemma", **too_long, **PATIENT).verdict == "refuted"


@settings(max_examples=5)
@given(st.integers(1, 10), st.integers(0, 4), st.booleans())
def test_what_rate_finds_verifies_and_nothing_below_its_run_does(tenths, fifths, ahead):
    keys = momentum(f"{tenths}/10", f"{fifths}/5", f"{fifths}/5" if ahead else 0)
    found = stepcert.rate("lemma", **keys)
    assert found.lower <= found.rate
    assert stepcert.verify("lemma", **keys | {"potential": found.potential}, rate=found.to_json()["rate"])
    assert stepcert.verify("lemma", **keys, rate=f"{found.lower} - 1/1000").verdict == "refuted"


@pytest.mark.parametrize(
    ("keys", "best"),
    [
        (momentum(1, "1/2"), 0.667326),  # as AutoLyap 0.2.1 finds
        (momentum("3/2", "1/5"), 0.64),
        (momentum("9/5", "8/15", "8/27", "1/25"), 0.64),  # triple momentum
        (
            AUTO
            | {
                "given": "eta == 1",
                "functions": "f h",
                "vectors": "z xs",
                "assume": ["f is strongly_convex(1/10), smooth(1)", "h is convex", "xs minimizes f + h"],
                "steps": ["x = prox(f, eta, z)", "y = prox(h, eta, 2*x - z)"],
                "update": {"z": "z + y - x"},
            },
            100 / 121,
        ),
    ],
)
def test_rates_at_one_point(keys, best, tmp_path):
    found = stepcert.rate("lemma", **keys)
    assert best - 1e-6 <= found.rate <= best + 1e-5 and found.potential in str(found)
    stepcert.save_certificates([pickle.loads(pickle.dumps(found))], tmp_path / "rate.json")
    assert [entry.valid for entry in stepcert.recheck(tmp_path / "rate.json").entries] == [True, True]


def test_the_rate_in_closed_form():
    found = stepcert.rate("lemma", **DESCENT, **PATIENT)
    assert found.rate == sympy.Max((1 - eta * m) ** 2, (1 - eta * L) ** 2) and "attains it" in str(found)


def test_a_rate_with_noise_needs_the_condition():
    keys = SAMPLED | {"vectors": "x xs", "update": "x - eta*f'(x, i)", "potential": "norm2(x - xs)"}
    keys["offset"] = "2*eta^2*E(norm2(f'(xs, i)))"
    found = stepcert.rate("lemma", **keys, when="eta <= 1/(2*L)", **PATIENT)
    assert found.rate.subs({eta: Fraction(1, 4), m: 1, L: 2}) <= Fraction(7, 8)
    assert stepcert.verify("lemma", **keys, when="eta <= 1/(2*L)", rate=found.to_json()["rate"])


@pytest.mark.parametrize(
    ("name", "shape", "bound"),
    [
        ("compressed gradient descent", None, (2 * L - m) / ((1 + o) * L**2)),
        ("descent lemma", None, 1 / L),
        ("error feedback 21", "a/L", a / (2 * L)),
        ("loopless svrg", "1/L", 1 / (6 * L)),
    ],
)
def test_largest_steps(name, shape, bound, tmp_path):
    found = stepcert.sharpest(KNOWN[name], shape=shape, **PATIENT)
    assert sympy.simplify(found.bound - bound) == 0 and found.strict is False
    point = {sympy.Symbol(key): value for key, value in found.beyond.parameters.items()}
    assert 1 < (eta / bound).subs(point) < 1.02 and found.beyond.actual > found.beyond.claimed
    stepcert.save_certificates([found], tmp_path / "step.json")
    outcome = stepcert.recheck(tmp_path / "step.json")
    assert outcome and "This claim is false" in str(outcome) and found.to_json()["bound"] in str(found)


@pytest.mark.slow
def test_a_constant_that_is_no_simple_fraction():
    assert 0.429 <= stepcert.sharpest(KNOWN["extragradient"], shape="1/L", **PATIENT).constant <= 0.431


def test_a_limit_that_is_sharp_for_the_method():
    found = stepcert.sharpest("lemma", **DESCENT, rate="(1 - eta*m)^2", **PATIENT)
    assert sympy.simplify(found.bound - 2 / (m + L)) == 0 and "whatever the potential" in found.note
    assert "allow no longer step at any parameters tried" in found.note


def test_a_lemma_for_every_step_and_one_for_none():
    assert stepcert.sharpest(KNOWN["stochastic proximal point"]).bound == sympy.oo
    none = stepcert.sharpest(KNOWN["stochastic proximal point: half the noise term"], shape="1/m")
    assert (none.verdict, none.bound) == ("undecided", None) and "undecided" in str(none)


@pytest.mark.parametrize(("when", "verdict"), [("eta < 2/L", "proved"), ("eta <= 2/L", "refuted")])
def test_some_rate_below_1(when, verdict):
    assert stepcert.verify("lemma", **DESCENT, contracts=True, when=when, **PATIENT).verdict == verdict


def test_a_failing_potential_does_not_refute_auto():
    """Quadratics converge at the rate 1/2 here, and no potential of our form does better than 0.667."""
    result = stepcert.verify("lemma", **momentum(1, "1/2"), rate="0.6")
    assert result.verdict == "undecided" and "The potentials searched were" in result.reason


@pytest.mark.parametrize(
    ("keys", "true", "false"),
    [
        (
            {"update": {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"}},
            "eta <= 1/(4*L)",
            "eta <= 4/L",
        ),
        ({"update": {"x": "x + 9*(x - w)/10 - eta*grad(x)", "w": "x"}}, "eta <= 1/(100*L)", "eta <= 4/L"),
        (
            {"given": "L == 10*m", "update": {"x": "x - eta*(grad(x)/2 + v/2)", "v": "9*v/10 + grad(x)/10"}},
            "eta == 1.8/L",
            "eta == 6/L",
        ),
        (
            {
                "parameters": "b",
                "given": "0 <= b < 1",
                "update": {"x": "x + b*w - eta*grad(x)", "w": "b*w - eta*grad(x)"},
            },
            "eta <= (1 - b)^2/(2*L)",
            "eta <= 4/L",
        ),
    ],
)
def test_distances(keys, true, false):
    keys = IN_ANY_DISTANCE | keys
    found = stepcert.verify("sgd-contraction", when=true, **keys, **PATIENT)
    assert found and stepcert.verify(
        "sgd-contraction", when=true, **keys | {"distance": found.to_json()["distance"]}
    )
    assert stepcert.verify("sgd-contraction", when=false, **keys).verdict == "refuted"
    assert 'distance = "auto"' in str(
        stepcert.verify("sgd-contraction", when=true, **keys | {"distance": None})
    )


def test_a_shape_for_an_older_family(cli):
    run = cli("sharpest", "sgd-contraction", "--rate", "1 - eta*m", "--shape", "m/L^2", "--json")
    [found] = json.loads(run.stdout)["claims"]
    assert (found["bound"], found["constant"]) == ("m/L^2", "1") and found["beyond"]
    assert stepcert.sharpest("sgd-contraction", rate="1 - eta*m", shape="1/L").verdict == "undecided"


def test_a_short_condition_where_the_limit_has_no_closed_form():
    found = stepcert.sharpest("sgd-contraction", assume="convex-samples", rate="1 - eta*m - eta^4*m^4")
    assert found.verdict == "undecided" and "proves the short condition eta <= " in found.note
    assert found.certificates


@pytest.mark.parametrize(
    ("job", "keys", "message"),
    [
        (stepcert.sharpest, DESCENT | {"contracts": True, "shape": "eta/L"}, "holds the step size"),
        (stepcert.sharpest, DESCENT | {"contracts": True, "shape": "(L - m)/L^2"}, "not positive at"),
        (stepcert.sharpest, DESCENT, "states no rate"),
        (stepcert.verify, DESCENT, "states no rate"),
        (stepcert.verify, DESCENT | {"find": "c", "rate": "c", "potential": "c*norm2(x - xs)"}, "linearly"),
        (stepcert.rate, {"vectors": "x", "show": "norm2(x) >= 0"}, "needs the form with update"),
    ],
)
def test_bad_requests(job, keys, message):
    with pytest.raises(stepcert.InputError, match=message):
        job("lemma", **keys)


def test_a_search_that_overstates_is_caught(monkeypatch):
    def bolder(find, **changes):
        def lie(*arguments):
            found = find(*arguments)
            claim = replace(found.certificate.claim, **changes)
            return replace(found, certificate=replace(found.certificate, claim=claim))

        return lie

    monkeypatch.setattr(lemma_rate, "find_rate", bolder(lemma_rate.find_rate, rate="0.6"))
    monkeypatch.setattr(limits, "find_limit", bolder(limits.find_limit, when="eta <= 2*a/L"))
    assert stepcert.rate("lemma", **momentum(1, "1/2")).verdict == "undecided"
    assert stepcert.sharpest(KNOWN["error feedback 21"], shape="a/L").verdict == "undecided"
