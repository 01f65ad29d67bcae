from functools import cache
from pathlib import Path

import pytest

import stepcert

LEMMAS = Path(__file__).parents[1] / "lemmas"


@pytest.fixture(scope="session")
def claims():
    return {c.name: c for name in ("known.toml", "further.toml") for c in stepcert.read_claims(LEMMAS / name)}


@pytest.fixture(scope="session")
def decided(claims):
    """The result of a reference lemma, by its name."""
    return cache(lambda name: stepcert.verify(claims[name]))


@pytest.fixture
def sgd():
    """The keys of a lemma about SGD, but for its bound."""
    return {
        "parameters": "m L",
        "given": "0 < m <= L",
        "functions": "f",
        "vectors": "x xs",
        "draws": "i",
        "assume": ["f is strongly_convex(m)", "each sample of f is convex, smooth(L)", "xs minimizes f"],
        "when": "eta <= 1/(2*L)",
        "update": {"x": "x - eta*f'(x, i)"},
    }
