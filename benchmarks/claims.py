"""verify and sharpest beside PEPit, which gives a float for one point at a time."""

import statistics
from functools import partial
from pathlib import Path

import numpy as np

import stepcert
from benchmarks.timing import Row, seconds
from tests.prover.pepit import pepit_rate

EXAMPLES = Path(__file__).parents[1] / "examples"
ASSUMPTIONS = ("smooth-samples", "convex-samples", "strongly-convex-samples")


def pepit_grid():
    for m in np.linspace(0.1, 0.9, 5):
        for eta in np.linspace(0.2, 1, 5):
            pepit_rate("convex-samples", eta, m)


def pepit_bisection(assume, m=0.3):
    low, high = 0.0, 2.0
    while high - low > 1e-6:
        eta = (low + high) / 2
        low, high = (eta, high) if pepit_rate(assume, eta, m) <= 1 - eta * m else (low, eta)


def run():
    claims = [claim for path in EXAMPLES.glob("*.claims.toml") for claim in stepcert.read_claims(path)]
    times = [seconds(partial(stepcert.verify, claim), 3) for claim in claims]
    grid = seconds(pepit_grid)
    yield Row(f"verify, median of {len(claims)} claims", statistics.median(times), "PEPit, 5×5 grid", grid, 5)
    yield Row("verify, the slowest of them", max(times), "PEPit, 5×5 grid", grid)
    for assume in ASSUMPTIONS:
        ours = seconds(partial(stepcert.sharpest, "sgd-contraction", assume=assume, rate="1 - eta*m"))
        yield Row(
            f"sharpest, {assume}", ours, "PEPit, one bisection", seconds(partial(pepit_bisection, assume)), 2
        )
