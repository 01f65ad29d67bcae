"""Putting random lemmas to stepcert, and each verdict to the oracle."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import stepcert
from tests.lemmas.oracle import generating, replays, worlds

WORLDS = 80


def claims_of(name):
    tables = tomllib.loads((Path(__file__).parents[1] / name).read_text(encoding="utf-8"))["claim"]
    return [{key: value for key, value in table.items() if key != "family"} for table in tables]


def true_lemmas():
    tables = claims_of("known.toml") + claims_of("further.toml")
    return [t for t in tables if "show" in t and not {"expect", "find", "step_size"} & set(t)]


@dataclass
class Trial:
    claim: dict
    result: object
    worlds: int = 0  # how many met the assumptions of a proved lemma, and did not break it

    @property
    def verdict(self):
        return self.result.verdict


def tried(claim, random, seconds):
    result = stepcert.verify("lemma", **claim, time_limit=seconds)
    if result.verdict == "refuted":
        replays.check_replay(claim, result.counterexample.to_json(), random)
    return Trial(claim, result)


def method_trials(seed, seconds, count=4):
    """From the oracle's worst factor upwards until one is not refuted, and then by bisection."""
    random = np.random.default_rng(seed)
    method = generating.some_method(random)
    least, valid = generating.least_factor(method, random, WORLDS)
    low, high, factor = least, None, max(least, 0.01) * generating.pick(random, [0.999, 1.02, 1.1])
    for _ in range(count):
        trial = tried(method.claim(f"{factor:.6f}"), random, seconds)
        if trial.verdict == "proved":
            assert round(factor, 6) >= least * (1 - 1e-7), trial.claim
            trial.worlds = valid
        low, high = (factor, high) if trial.verdict == "refuted" else (low, factor)
        factor = (low + high) / 2 if high else 1.4 * low
        yield trial


def edit_trial(seed, seconds):
    """None if the edit leaves no lemma, as when a sample then stands outside a mean."""
    random = np.random.default_rng(seed)
    claim = generating.edited(generating.pick(random, true_lemmas()), random)
    try:
        trial = tried(claim, random, seconds)
    except stepcert.InputError:
        return None
    if trial.verdict == "proved":
        trial.worlds, world = worlds.breach(claim, random, WORLDS)
        assert world is None, (claim, world)
    return trial


def trials(seeds, seconds):
    """About six for each seed."""
    for seed in seeds:
        yield from method_trials(seed, seconds)
        yield from filter(None, (edit_trial((seed, n), seconds) for n in range(2)))
