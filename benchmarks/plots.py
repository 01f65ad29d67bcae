"""Plots of 40×40 cells, from the claim to the saved picture, beside PEPit's floats at the same points."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import stepcert
from benchmarks.timing import Row, seconds
from tests.prover.pepit import pepit_rate

LEMMA = {
    "parameters": "m, L",
    "given": "0 < m <= L",
    "functions": "f",
    "vectors": "x, xs",
    "draws": "i",
    "assume": [
        "f is strongly_convex(m)",
        "each sample of f is convex, smooth(L)",
        "xs minimizes each sample of f",
    ],
    "update": {"x": "x - eta*f'(x, i)"},
    "potential": "norm2(x - xs)",
}
FAMILY = {"assume": "convex-samples", "axes": {"m": (0, 1), "eta": (0, 2.5)}}


def drawn(claim, **keys):
    with TemporaryDirectory() as folder:
        stepcert.region(claim, **keys).plot(Path(folder, "plot.png"))


def pepit_grid():
    for i in range(40):
        for j in range(40):
            pepit_rate("convex-samples", (j + 0.5) / 16, (i + 0.5) / 40)


def run():
    ours = seconds(partial(drawn, "sgd-contraction", of="rate", **FAMILY), 3)
    yield Row("rate --plot, sgd-contraction", ours, "PEPit, 40×40 grid", seconds(pepit_grid, 1), 2)
    yield Row(
        "sharpest --plot, a lemma on SGD", seconds(partial(drawn, "lemma", rate="1 - eta*m", **LEMMA), 3)
    )
    yield Row("rate --plot, the same lemma", seconds(partial(drawn, "lemma", of="rate", **LEMMA), 1))
