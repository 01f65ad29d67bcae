"""Verdicts on random lemmas, against an oracle that shares no code with stepcert, and against PEPit."""

import warnings
from collections import Counter

import numpy as np
import pytest

from tests.lemmas.oracle import generating, replays, trials, worlds

SECONDS = 20


def assert_mostly_decided(found, share):
    """`trials` has already held each verdict against the oracle."""
    verdicts = Counter(trial.verdict for trial in found)
    assert verdicts["proved"] + verdicts["refuted"] >= share * len(found), verdicts
    assert min(verdicts["proved"], verdicts["refuted"]) >= len(found) / 6, verdicts
    assert np.median([trial.worlds for trial in found if trial.verdict == "proved"]) >= trials.WORLDS / 2


def test_no_verdict_on_a_few_random_lemmas_is_wrong():
    assert_mostly_decided(list(trials.trials(range(2, 6), SECONDS)), 0.8)


@pytest.mark.slow
def test_no_verdict_on_two_hundred_random_lemmas_is_wrong():
    found = list(trials.trials(range(1000, 1035), seconds=4))
    assert len(found) >= 200
    assert_mostly_decided(found, 0.8)


def named(name):
    return next(
        claim
        for claim in trials.claims_of("known.toml") + trials.claims_of("false.toml")
        if claim["name"] == name
    )


@pytest.mark.parametrize(
    "name",
    [
        "a reused sample is biased",
        "loopless svrg: too fast a memory",
        "half the tangent (not quadratic)",
        "a projection is orthogonal (not quadratic)",
    ],
)
def test_the_oracle_breaks_false_lemmas(name):
    assert worlds.breach(named(name), np.random.default_rng(0), 200)[1] is not None


@pytest.mark.parametrize(
    "edit",
    [
        {"assume": ["each sample of f is strongly_convex(m), smooth(L)"]},
        {"when": "eta <= 0"},
        {"show": "E(norm2(x1 - y1)) <= 100*norm2(x - y)"},
    ],
)
def test_the_oracle_refuses_a_counterexample_to_another_lemma(edit):
    claim, random = named("projected sgd contracts: samples not convex"), np.random.default_rng(0)
    counterexample = trials.tried(claim, random, SECONDS).result.counterexample.to_json()
    with pytest.raises(AssertionError):
        replays.check_replay(claim | edit, counterexample, random)


def verdicts_beside_pepit(seed):
    """Just below and just above PEPit's worst ratio on the mean of two samples."""
    peer = pytest.importorskip("tests.lemmas.oracle.peer", exc_type=ModuleNotFoundError)
    random = np.random.default_rng(seed)
    method = generating.some_method(random, for_pepit=True)
    with warnings.catch_warnings(action="ignore"):
        ratio = peer.worst_ratio(method)
    below, above = (trials.tried(method.claim(f"{ratio * c:.6f}"), random, SECONDS) for c in (0.99, 1.01))
    assert below.verdict != "proved", below.claim
    if above.verdict == "refuted":  # only another law can do worse
        assert above.result.counterexample.instance["law"] not in (["1"], ["1/2", "1/2"]), above.claim
    return below.verdict, above.verdict


@pytest.mark.parametrize("count", [4, pytest.param(30, marks=pytest.mark.slow)])
def test_verdicts_agree_with_pepit_on_finite_sums(count):
    below, above = zip(*map(verdicts_beside_pepit, range(count)), strict=True)
    assert below.count("refuted") >= 0.75 * count
    assert above.count("proved") >= 0.5 * count
