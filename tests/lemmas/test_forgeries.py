"""Certificates of false lemmas, each of which breaks one rule of the kernel."""

from dataclasses import replace

import pytest

import stepcert
from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import InvalidCertificateError, require
from stepcert_proofs.kernel.lemma import checker, facts
from stepcert_proofs.kernel.lemma.certificate import check_lemma
from stepcert_proofs.kernel.lemma.proofs import Case, Fact, Identity, Split
from stepcert_proofs.kernel.lemma.space import proof_scope
from stepcert_proofs.language.expressions import ONE, ZERO, Expr
from stepcert_proofs.language.lemma.parsing import parse
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.search.decide import UndecidedError, decide

NAMES = {"parameters": "B", "operators": "F", "sets": "K", "vectors": "x, y, z[i]", "draws": "i, j"}
OWN, PROJECTION = "assumption 1", "the projection inequality of K"


class Forger:
    """Takes the witness from a lemma with the same assumptions that is trivially true."""

    def __init__(self, show, **keys):
        honest = stepcert.verify("lemma", **NAMES | keys, show="0 <= 0").certificate
        self.blank = replace(honest, claim=replace(honest.claim, show=show))
        self.lemma = self.blank.lemma

    def read(self, text, kind="vector"):
        return parse(text, proof_scope(self.lemma), "a forgery", kind)

    def identity(self, fact=None, *points, draws=(), multiplier="1", square=None, weight="1", **rest):
        used = [(self.read(multiplier, "number"), Fact(fact, tuple(map(self.read, points)), dict(draws)))]
        squares = [(self.read(weight, "scalar"), self.read(square))] if square else []
        return Identity(tuple(used if fact else ()), tuple(squares), **rest)

    def signed(self, case, conditions=()):
        """With proofs of all its signs, or with none if one is false."""
        wanted = checker.case_implication(self.lemma, premises(self.lemma), conditions, case)
        return replace(case, signs=decide(wanted, Deadline(10)).arguments)

    def check(self, proof):
        check_lemma(replace(self.blank, proof=proof))


CENTRED = "for all u: E(dot(z[i], u)) <= 0"
NO_NOISE = "E(norm2(z[i])) <= 0"
FORGERIES = {
    "a mean over a draw is used at a point that depends on that draw": [
        (NO_NOISE, {"assume": CENTRED}, (OWN, "z[i]"), {}),
        (NO_NOISE, {"assume": CENTRED}, (OWN, "z[j]"), {"draws": {"i": "j"}}),
        (
            "E(norm2(g)) <= 0",
            {"steps": "g = average(2, z[i])", "assume": "for all u: E(dot(g, u)) <= 0"},
            (OWN, "g"),
            {},
        ),
    ],
    "a fact takes two draws for one": [
        (NO_NOISE, {"assume": "E(dot(z[i], z[j])) <= 0"}, (OWN,), {"draws": {"j": "i"}})
    ],
    "a fact renames the draw of a step or batch": [
        (
            NO_NOISE,
            {"steps": "g = z[i]", "assume": "E(dot(g, z[j])) <= 0"},
            (OWN,),
            {"draws": {"j": "i", "i": "j"}},
        )
    ],
    "a fact renames what is no draw": [
        ("norm2(y) <= 1", {"assume": "norm2(x) <= 1"}, (OWN,), {"draws": {"x": "y"}})
    ],
    "a point is not known to lie in K": [
        ("dot(x - p, y - p) <= 0", {"steps": "p = project(K, x)"}, (PROJECTION, "y", "x"), {}),
        ("dot(x - p, p) <= 0", {"steps": "p = project(K, x)"}, (PROJECTION, "2*p", "x"), {}),
    ],
    "a point depends on a coin": [
        (
            "E(dot(x - p, c - p)) <= 0",
            {"steps": "p = project(K, x); c = choice(1/2, y, p)"},
            (PROJECTION, "c", "x"),
            {},
        )
    ],
    "a proof has a batch of its own size": [
        ("E(norm2(z[i])) <= 2*norm2(E(z[i]))", {}, (), {"square": "average(-1, z[i])"})
    ],
}


@pytest.mark.parametrize(
    ("rule", "show", "keys", "fact", "more"), [(rule, *f) for rule, found in FORGERIES.items() for f in found]
)
def test_only_its_rule_stops_a_forgery(rule, show, keys, fact, more, monkeypatch):
    forger = Forger(show, **keys)
    assert stepcert.verify(forger.lemma.claim).verdict == "refuted"
    with monkeypatch.context() as patch:
        for module in (checker, facts):
            patch.setattr(module, "require", lambda holds, fault: require(holds or fault == rule, fault))
        proof = forger.signed(Case((), (forger.identity(*fact, **more),)))
        forger.check(proof)
    with pytest.raises(InvalidCertificateError, match=rule):
        forger.check(proof)


def test_a_proof_of_the_wrong_shape_is_rejected():
    forger = Forger("norm2(x) <= 0", assume=["for all u: 0 <= norm2(F(u))", "F(x) = y"])
    x, identity = forger.read("x"), forger.identity
    cases = {
        "no premise": Case((), (identity("convexity of F"),)),
        "wrong number of points": Case((), (identity(OWN),)),
        "each goal needs one identity": Case((), ()),
        "a coin of its own": Case((), (identity(square="choice(2, x, y)"),)),
        "an equation between vectors has a multiplier": Case((), (identity("assumption 2"),)),
        "an inequality is taken for an equation": Case((), (identity(zeros=((Fact(OWN, (x,)), x),)),)),
        "a multiplier is no scalar": Case((), (identity(OWN, "x", multiplier="norm2(x)"),)),
        "before that is shown": Case(((x, identity(zeros=((0, -x),))),), (identity(zeros=((0, -x),)),)),
    }
    for fault, case in cases.items():
        with pytest.raises(InvalidCertificateError, match=fault):
            forger.check(case)


BOUNDED = {"assume": "norm2(x) <= 1"}


@pytest.mark.parametrize(
    ("true", "false", "fact", "honest", "forged"),
    [
        ("norm2(x) <= 1", "norm2(x) >= 1", (OWN,), {}, {"multiplier": "-1"}),
        ("0 <= norm2(x)", "norm2(x) <= 0", (), {"square": "x"}, {"square": "x", "weight": "-1"}),
        ("0 <= 1", "1 <= 0", (), {"constant": ONE}, {"constant": -ONE}),
        ("norm2(x) <= 1", "norm2(x) <= 1 - B^2", (OWN,), {}, {}),
        ("norm2(x) <= 1", "norm2(x) <= 1", (OWN,), {}, {"multiplier": "B/B"}),
    ],
    ids=["multiplier", "weight", "constant", "the two sides", "definedness"],
)
def test_the_signs_of_an_honest_proof_do_not_serve_a_forged_one(true, false, fact, honest, forged):
    prover, forger = Forger(true, **BOUNDED), Forger(false, **BOUNDED)
    prover.check(proof := prover.signed(Case((), (prover.identity(*fact, **honest),))))
    forgery = replace(proof, identities=(forger.identity(*fact, **forged),))
    assert forger.signed(forgery).signs is None
    with pytest.raises(InvalidCertificateError):
        forger.check(forgery)


def test_a_split_needs_both_cases():
    forger = Forger("0 <= B*norm2(x)")
    on = forger.read("B", "scalar")
    half = forger.signed(Case((), (forger.identity(square="x", weight="B"),)), [Expr("<=", ZERO, on)])
    assert half.signs
    with pytest.raises(InvalidCertificateError):
        forger.check(Split(on, half, half))


def test_a_split_on_what_is_undefined_leaves_no_gap():
    forger = Forger("0 <= 0")
    on = forger.read("1/B", "scalar")
    with pytest.raises(UndecidedError):  # at B = 0 neither case applies, so none may assume its sign
        forger.signed(Case((), (Identity(),)), [Expr("<=", ZERO, on)])


@pytest.mark.parametrize(
    ("keys", "edit"),
    [
        ({"steps": "c = choice(1/2, x, y)"}, {"steps": ("c = choice(3/2, x, y)",)}),
        ({"steps": "c = x/2"}, {"steps": ("c = x/B",)}),
        ({"assume": "F is lipschitz(B^2)"}, {"assume": ("F is lipschitz(B)",)}),
        ({"assume": "norm2(x) <= 1"}, {"assume": ("norm2(x) <= -1",)}),
        ({"given": "B > 0"}, {"given": "B > 0 and B < 0"}),
        ({}, {"find": ("c",)}),
    ],
)
def test_a_lemma_that_means_nothing_has_no_certificate(keys, edit):
    check_lemma(honest := Forger("0 <= 0", **keys).blank)
    with pytest.raises(InvalidCertificateError):
        check_lemma(replace(honest, claim=replace(honest.claim, **edit)))


def test_a_found_value_must_not_be_negative():
    honest = stepcert.verify("lemma", vectors="x", find="c", show="0 <= c*norm2(x) - c*norm2(x)").certificate
    with pytest.raises(InvalidCertificateError):
        check_lemma(replace(honest, found={"c": "-1"}))
    assert replace(honest, found={**honest.found, "rate": "0"}).lemma.found == honest.found


G = "average(B, z[i])"
SPREAD = "E(norm2(z[i] - E(z[i])))"


@pytest.mark.parametrize(
    ("left", "equal", "unequal"),
    [
        ("E(dot(F(z[j], i), x))", "E(dot(F(z[j]), x))", "E(dot(F(z[j], j), x))"),
        ("E(dot(F(z[i], i), x))", "E(dot(F(z[j], j), x))", "E(dot(F(z[i]), x))"),
        ("E(dot(z[i], z[j]))", "norm2(E(z[i]))", "E(norm2(z[i]))"),
        ("E(dot(F(z[i], j), z[i]))", "E(dot(F(z[j]), z[j]))", "E(dot(F(z[i], j), z[j]))"),
        ("E(norm2(E(F(z[i], j), i)))", "E(norm2(E(F(z[j], i), j)))", "E(norm2(E(F(z[i], j), j)))"),
        ("E(dot(F(E(z[i]), i), z[i]))", "E(dot(F(E(z[i]), j), z[j]))", "E(dot(F(z[i], i), z[i]))"),
        (f"E(norm2({G}))", f"norm2(E(z[i])) + {SPREAD}/B", f"norm2(E(z[i])) + {SPREAD}/B^2"),
        (f"E(dot({G}, z[i]))", "norm2(E(z[i]))", f"E(norm2({G}))"),
        (f"E(dot({G}, average(B, z[j])))", "norm2(E(z[i]))", f"E(norm2({G}))"),
        (f"E(dot(F({G}, i), x))", f"E(dot(F({G}), x))", "dot(F(E(z[i])), x)"),
        ("E(dot(average(B, F(z[j], i), i), z[j]))", "E(dot(F(z[j]), z[j]))", "dot(E(F(z[j])), E(z[j]))"),
        ("E(dot(choice(1/2, x, y), choice(1/2, x, y)))", "norm2(x + y)/4", "E(norm2(choice(1/2, x, y)))"),
    ],
)
def test_the_rules_of_expectation_join_equal_terms_and_no_others(left, equal, unequal):
    """The identity with no facts proves an equation exactly if both sides expand alike."""
    for right, holds in ((equal, True), (unequal, False)):
        forger = Forger(f"{left} <= {right}", given="B >= 1")
        assert (forger.signed(Case((), (Identity(),))).signs is not None) == holds
