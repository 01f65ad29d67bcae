"""Intervals from a user's iterates, beside the ways in which one would write them with NumPy and SciPy."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import fft

import stepcert
from benchmarks.coverage import autoregressive
from benchmarks.timing import Row, peak_megabytes, seconds
from stepcert.inference import IntervalWarning

N, D = 1_000_000, 20


def by_cumsum(x):
    sums = np.cumsum(x - x.mean(axis=0), axis=0)
    return np.einsum("tj,tj->j", sums, sums) / len(x) ** 2


def by_fft(x, width):
    size = fft.next_fast_len(len(x) + width, real=True)
    spectrum = fft.rfft((x - x.mean(axis=0)).T, size)
    covariances = fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, :width] / len(x)
    return covariances @ (1 + np.cos(np.pi * np.arange(width) / width)) - covariances[:, 0]


class OnlineRecursion:
    """The usual recursion for the diagonal of V, from raw moments."""

    def __init__(self, d):
        self.n, self.mean, self.a, self.b = 0, np.zeros(d), np.zeros(d), np.zeros(d)

    def update(self, row):
        self.n += 1
        self.mean += (row - self.mean) / self.n
        weighted = float(self.n) ** 2 * self.mean
        self.a += weighted * self.mean
        self.b += weighted


def feed(tracker, rows):
    for row in rows:
        tracker.update(row)


def beside(job, ours, peer, theirs, goal):
    for _ in range(2):  # a second large file loads the compiled parser
        np.testing.assert_allclose(ours().variance, theirs(), rtol=1e-8)
    return Row(job, seconds(ours), peer, seconds(theirs), goal)


def files(x, folder):
    csv, npy = folder / "run.csv", folder / "run.npy"
    for digits, form, rows in ((6, "%.6f", 200_000), (17, "%.17g", 100_000)):
        np.savetxt(csv, x[:rows], delimiter=",", fmt=form)
        yield beside(
            f"from a 40 MB CSV file, {digits} digits",
            lambda: stepcert.infer(csv),
            "pandas, then cumsum",
            lambda: by_cumsum(pd.read_csv(csv, header=None).to_numpy()),
            1,
        )
    text = csv.read_bytes()
    with csv.open("ab") as file:
        for _ in range(2_000_000_000 // len(text)):
            file.write(text)
    yield Row("peak memory on a 2 GB CSV file", peak_megabytes("infer", csv), "the limit", 500, 1, "MB")
    csv.unlink()
    with npy.open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (13 * N, D)}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(13):
            x.tofile(file)
    yield Row("peak memory on a 2 GB .npy file", peak_megabytes("infer", npy), "the limit", 500, 1, "MB")


def wide():
    """The shorter the run, the more of its intervals have to be widened."""
    for span, goal in ((3000, 2), (300, 2), (20, 1)):
        x = autoregressive(np.random.default_rng(0), span, (3000, 10_000))
        with warnings.catch_warnings(action="ignore", category=IntervalWarning):
            job = f"n = 3,000, d = 10,000, {span:,} relaxation times"
            row = beside(job, partial(stepcert.infer, x), "NumPy cumsum", partial(by_cumsum, x), goal)
        yield row


def run():
    x = np.random.default_rng(0).standard_normal((N, D))
    yield beside(
        "random scaling, n = 10⁶, d = 20", lambda: stepcert.infer(x), "NumPy cumsum", lambda: by_cumsum(x), 2
    )
    yield beside(
        "spectral variance, n = 10⁶, d = 20",
        lambda: stepcert.infer(x, method="spectral-variance", width=31_622),
        "SciPy FFT",
        lambda: by_fft(x, 31_622),
        2,
    )
    yield from wide()
    rows = list(x[:50_000])
    ours = seconds(lambda: feed(stepcert.RandomScaling(), rows)) / len(rows) * 1e6
    theirs = seconds(lambda: feed(OnlineRecursion(D), rows)) / len(rows) * 1e6
    yield Row("one-row update, d = 20", ours, "NumPy recursion", theirs, 3, "µs")
    with tempfile.TemporaryDirectory() as folder:
        yield from files(x, Path(folder))
