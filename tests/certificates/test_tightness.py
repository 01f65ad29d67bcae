"""What `rate` and `sharpest` assert is saved and rechecked, and cannot be forged or come from a fault."""

import json
import re
from dataclasses import replace
from functools import cache

import pytest

import stepcert
from stepcert_proofs.certificates.files import FORMAT, VERSION, to_entry
from stepcert_proofs.kernel.proofs import Contradiction, Known
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.search import bounds, decide, no_bound, rate, sharpest

CONVEX, STRONG = {"assume": "convex-samples"}, {"assume": "strongly-convex-samples"}
PROXIMAL = {"parameters": "lam", "update": "(x - eta*grad(x))/(1 + eta*lam)", "contracts": True, **CONVEX}
MOMENTUM = {"update": {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"}, **STRONG}
JOBS = {
    "rate": (stepcert.rate, "sgd-contraction", {}),
    "two states": (stepcert.rate, "sgd-contraction", MOMENTUM),
    "moment": (stepcert.rate, "sgd-moment", {}),
    "step": (stepcert.sharpest, "q-contraction", {"contracts": True}),
    "every step": (stepcert.sharpest, "q-contraction", {"rate": "1 + 2*eta"}),
    "edge": (stepcert.sharpest, "sgd-contraction", {"rate": "(1 - eta*m)^2", **STRONG}),
    "infinite": (stepcert.sharpest, "sgd-contraction", PROXIMAL | {"given": "lam >= 0"}),
    "no step": (stepcert.sharpest, "sgd-contraction", {"rate": "(1 - eta*m)^2"}),
    "gap": (stepcert.sharpest, "q-contraction", {"rate": "0.9"}),
    "late": (stepcert.sharpest, "q-contraction", {"rate": "2*eta"}),
}


def run(name):
    job, family, keys = JOBS[name]
    return job(family, **keys)


outcome = cache(run)


def entry(name):
    return to_entry(outcome(name).certificates[0])


@pytest.fixture
def recheck(tmp_path):
    def rechecked(*entries):
        path = tmp_path / "c.json"
        path.write_text(json.dumps({"format": FORMAT, "version": VERSION, "certificates": entries}))
        return stepcert.recheck(path)

    return rechecked


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("rate", "The rate 1 - 2*eta*m + eta^2*L^2 is tight"),
        ("two states", "a quadratic loss attains it"),
        ("moment", "no offset makes up for a smaller one"),
        ("step", "The bound eta < 2/(1 + gamma) is the largest: a one-state MDP breaks"),
        ("every step", "If eta > 0, gamma >= 0 and gamma < 1, then"),
        ("edge", "some longer steps are valid, but only where m == L"),
        ("infinite", "The bound eta < 2/max(L - lam, 0) is the largest"),
        ("no step", "A quadratic loss breaks the following, at all parameters and steps"),
        ("gap", "A one-state MDP breaks the following"),
        ("late", "and eta >= "),
    ],
)
def test_each_assertion_is_saved_and_restated(name, sentence, tmp_path, monkeypatch):
    stepcert.save_certificates([outcome(name)], tmp_path / "c.json")
    monkeypatch.delattr(decide, "_Decider")  # no search
    checked = stepcert.recheck(tmp_path / "c.json")
    assert checked and sentence in str(checked)


def test_the_command_saves_that_no_step_is_valid(cli, tmp_path):
    path = tmp_path / "c.json"
    found = cli("sharpest", "sgd-contraction", "--rate", "1/2", "--certificate", path)
    assert found.exit_code == 3 and "no step is valid" in found.stdout and "Take eta" in found.stdout
    assert cli("recheck", path).exit_code == 0


def proved(family, **keys):
    return to_entry(stepcert.verify(family, **keys).certificate)


def with_claim(name, **keys):
    found = entry(name)
    return found | {"claim": found["claim"] | keys}


def loose_rate():
    keys = {"rate": "2 - 2*eta*m + eta^2*L^2"}
    return with_claim("rate", **keys) | {"bound": proved("sgd-contraction", **keys)}


def far_from_the_limit():
    holding = entry("moment")["bound"]["claim"]
    keys = {key: holding[key] for key in ("parameters", "rate", "offset")}
    return entry("moment") | {"bound": proved("sgd-moment", when="tau > 1", **keys)}


def other_steps(when):
    return entry("step") | proved("q-contraction", when=when, contracts=True) | {"kind": "largest-step"}


def undefined_past_the_bound():
    bound = proved("q-contraction", when="eta <= 1", rate="1 + 0*sqrt(1 - eta)")
    return entry("step") | bound | {"kind": "largest-step", "defined_at_any_step": []}


FORGERIES = {
    "a rate that is too large": (loose_rate, "not a hypothesis"),
    "a bound for another rate": (lambda: entry("rate") | {"bound": loose_rate()["bound"]}, "another claim"),
    "a bound with no proof": (
        lambda: entry("rate") | {"bound": entry("rate")["bound"] | {"arguments": entry("rate")["attained"]}},
        "not a hypothesis",
    ),
    "a rate under a condition": (lambda: with_claim("moment", when="1/(L - m) > 0"), "no when"),
    "rates that stay off the limit": (far_from_the_limit, "another claim"),
    "a bound that is too small": (lambda: other_steps("eta < 1/(1 + gamma)"), "other than its goal"),
    "a bound that is too large": (lambda: with_claim("step", when="eta < 3/(1 + gamma)"), "hypothesis"),
    "a bound on a square": (lambda: other_steps("eta^2 < 1"), "not linear in eta"),
    "a bound with eta on both sides": (lambda: other_steps("eta < 2 - eta"), "not linear in eta"),
    "mixed bounds": (lambda: other_steps("eta < 1 and eta <= 2"), "no bound on the step"),
    "a rate undefined past the bound": (undefined_past_the_bound, "not shown to be defined"),
    "a hidden edge": (lambda: entry("edge") | {"edges": []}, "."),
    "an edge that is none": (lambda: entry("edge") | {"edges": [0, 2]}, "no weak inequality"),
    "an exception that fails": (
        lambda: entry("edge") | {"exception": {"eta": "9", "m": "1", "L": "2"}},
        "does not meet",
    ),
    "an exception within the bound": (
        lambda: entry("edge") | {"exception": {"eta": "1/2", "m": "1", "L": "1"}},
        "within the bound",
    ),
    "an infinite limit called finite": (lambda: entry("infinite") | {"finite": True}, "each goal needs"),
    "a limit of unknown sign": (lambda: entry("infinite") | {"positive": []}, "needs one argument"),
    "a failure of a true claim": (lambda: with_claim("no step", **STRONG), "."),
    "a failure at no parameters": (lambda: with_claim("no step", given="m > L"), "does not meet"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_forgeries(recheck, name):
    forge, fault = FORGERIES[name]
    [checked] = recheck(forge()).entries
    assert not checked.valid and re.search(fault, checked.fault)


@pytest.fixture(params=["an honest search", "a search that lies"])
def search(request, monkeypatch):
    """The second makes up arguments for what is false, so only the kernel's last check stands in the way."""
    honest = decide.decide

    def lying(implication, *others, **options):
        if (decision := honest(implication, *others, **options)).arguments:
            return decision
        return decide.Decision((Contradiction(Known(-implication.ratios().one)),))

    if "lies" in request.param:
        monkeypatch.setattr(decide, "decide", lying)
        monkeypatch.setattr(sharpest, "decide", lying)


@pytest.mark.parametrize("name", ["rate", "moment"])
@pytest.mark.parametrize("error", [1, -1])
def test_a_fault_in_rate_is_caught(monkeypatch, search, name, error):
    larger = rate._larger
    monkeypatch.setattr(rate, "_larger", lambda *arguments: larger(*arguments) + error)
    found = run(name)
    assert (found.verdict, found.rate, found.certificates) == ("undecided", None, ())
    assert "attains it." not in str(found)


@pytest.mark.parametrize("wrong", [lambda limit: limit / 2, lambda limit: 2 * limit])
def test_a_fault_in_sharpest_is_caught(monkeypatch, search, wrong):
    def faulty(*arguments):
        right = bound(*arguments)
        step, limit = right.condition.args
        return replace(right, condition=Expr("<", step, wrong(limit)))

    bound = bounds.BoundWriter.bound
    monkeypatch.setattr(bounds.BoundWriter, "bound", faulty)
    found = run("step")
    assert (found.verdict, found.bound, found.certificate) == ("undecided", None, None)


def test_valid_steps_that_the_search_overlooks_are_not_denied(monkeypatch, search):
    def blind(claim, parameters, stretches, deadline):
        return no_bound.no_bound(claim, parameters, [replace(s, valid=False) for s in stretches], deadline)

    monkeypatch.setattr(sharpest, "no_bound", blind)
    found = run("gap")
    assert "no step is valid" not in str(found) and not found.certificates


@pytest.mark.parametrize(("name", "module"), [("rate", rate), ("step", sharpest)])
def test_an_answer_to_another_question_is_caught(monkeypatch, name, module):
    monkeypatch.setattr(module, "replace", lambda claim, **keys: replace(claim, given="eta < 1/2", **keys))
    assert run(name).verdict == "undecided"
