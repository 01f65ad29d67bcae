"""TD along a trajectory beside a dense Kronecker solve, and the best step for a wide table."""

import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.linalg import solve

from benchmarks.timing import Row, peak_megabytes, seconds
from stepcert import LinearSA

GAMMA, ETA = 0.9, 0.25


def process(kind, states, d):
    """A random chain mixes in a few steps. A ring of 1,000 states needs 10⁵, which is the hard case."""
    generator, identity = np.random.default_rng(0), np.eye(states)
    P = np.roll(identity, 1, axis=1)
    if kind == "ring":
        P = P + P.T + identity
    else:
        P += generator.random((states, states)) * (generator.random((states, states)) < 4 / states)
    features = generator.normal(size=(states, d)) / d**0.5
    return P / P.sum(axis=1, keepdims=True), generator.normal(size=states), GAMMA, features


def kronecker(P, rewards, gamma, features):
    """Λ, from the raw moments on each state."""
    (k, d), moves = features.shape, list(zip(*np.nonzero(P), strict=True))
    pi = np.linalg.solve(np.eye(k) - P.T + 1, np.ones(k))
    first, second = np.eye(k * d).reshape(k, d, k, d), np.eye(k * d * d).reshape(k, d * d, k, d * d)
    pushes = ETA * rewards[:, None] * features
    steps = [np.eye(d) - ETA * np.outer(features[i], features[i] - gamma * features[j]) for i, j in moves]
    for (i, j), M in zip(moves, steps, strict=True):
        first[j, :, i] -= P[i, j] * M
        second[j, :, i] -= P[i, j] * np.kron(M, M)
    m = np.linalg.solve(first.reshape(k * d, -1), (P.T @ (pi[:, None] * pushes)).ravel()).reshape(k, d)
    added = np.zeros((k, d, d))
    for (i, j), M in zip(moves, steps, strict=True):
        cross = np.outer(M @ m[i] + pi[i] * pushes[i] / 2, pushes[i])
        added[j] += P[i, j] * (cross + cross.T)
    S = solve(
        second.reshape(k * d * d, -1), added.ravel(), overwrite_a=True, check_finite=False, assume_a="gen"
    )
    return S.reshape(k, d, d).sum(axis=0) - np.outer(m.sum(axis=0), m.sum(axis=0))


def cpu(job, repeats=1):
    return seconds(job, repeats, time.process_time)


def against_kronecker():
    parts, theirs = process("random", 100, 10), []

    def model():
        return LinearSA.from_td(*parts, sampling="markov")

    their_time = cpu(lambda: theirs.append(kronecker(*parts)))
    np.testing.assert_allclose(model().stationary_covariance(ETA), theirs[0], atol=1e-9 * theirs[0].max())
    job = "TD, 100 states and 10 features"
    yield Row(
        f"{job}: mean, Λ and Σ, CPU",
        cpu(lambda: model().solve(ETA), 5),
        "Kronecker solve for Λ",
        their_time,
        50,
    )
    yield Row(f"{job}: largest stable step, CPU", cpu(lambda: model().max_step(), 3))
    yield Row(f"{job}: best step for n = 10⁵, CPU", cpu(lambda: model().best_step(10**5)))


def large_chains():
    for kind in ("random", "ring"):
        with tempfile.TemporaryDirectory() as folder:
            path, job = (
                Path(folder, "td.npz"),
                f"`covariance --eta`, TD on a {kind} chain, 1,000 states and 20 features",
            )
            np.savez(
                path, **dict(zip(("P", "rewards", "gamma", "features"), process(kind, 1000, 20), strict=True))
            )
            start = time.perf_counter()
            peak = peak_megabytes("covariance", path, "--eta", ETA)
            yield Row(job, time.perf_counter() - start, "the limit", 60, 1)
            yield Row(f"{job}: peak memory", peak, "the limit", 2000, 1, unit="MB")


def best_steps():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(20_000, 50)) @ (np.eye(50) + 0.1 * generator.normal(size=(50, 50)))
    X /= X.std(axis=0)
    y = X @ generator.normal(size=50) + generator.normal(size=len(X))
    worst = max(cpu(lambda n=10**k: LinearSA.from_table(X, y).best_step(n)) for k in range(1, 9))
    yield Row(
        "best step, 20,000 rows by 50 columns, the slowest n from 10 to 10⁸, CPU", worst, "the limit", 5, 1
    )


def run():
    yield from against_kronecker()
    yield from best_steps()
    yield from large_chains()
