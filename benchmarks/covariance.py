"""Equation (18) beside the two ways to solve it with NumPy and SciPy alone.

stepcert's time covers building the model, deciding stability and bounding the error. The peers only solve.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from threadpoolctl import threadpool_limits

from benchmarks.timing import Row, peak_megabytes, seconds
from stepcert import LinearSA

GOALS = {20: 2, 100: 50}
# The loop converges faster, and GMRES slower, the less the noise has to do with the limit.
NOISES = {"mild": 0.5, "strong": 1.5}


def problem(d, noise=0.5, factors=3):
    generator = np.random.default_rng(d)
    A = np.eye(d) + 0.5 * generator.normal(size=(d, d)) / d**0.5
    root = generator.normal(size=(d, d))
    return A, noise * generator.normal(size=(factors, d, d)) / d**0.5, root @ root.T / d


def kronecker(A, factors, sigma_star, eta):
    identity = np.eye(len(A))
    matrix = np.kron(A, identity)
    matrix += np.kron(identity, A)
    for F in (A, *factors):
        matrix -= np.kron(eta * F, F)
    return np.linalg.solve(matrix, eta * sigma_star.ravel()).reshape(A.shape)


def fixed_point(A, factors, sigma_star, eta):
    B, Lambda = np.eye(len(A)) - eta * A, np.zeros_like(A)
    while True:
        spread = sum(F @ Lambda @ F.T for F in factors)
        Lambda, before = solve_discrete_lyapunov(B, eta**2 * (sigma_star + spread)), Lambda
        if np.linalg.norm(Lambda - before) <= 1e-12 * np.linalg.norm(Lambda):
            return Lambda


def against_peers(d, noise):
    parts, size = problem(d, NOISES[noise]), f"d = {d}, {noise} noise"
    eta = 0.95 * LinearSA.from_moments(*parts).max_step()
    results = {}

    def timed(solve, repeats):
        return seconds(lambda: results.update({solve: solve(*parts, eta)}), repeats)

    def ours(A, factors, sigma_star, eta):
        return LinearSA.from_moments(A, factors, sigma_star).stationary_covariance(eta)

    our_time = timed(ours, 51 if d <= 20 else 7)
    for name, peer in (("Kronecker solve", kronecker), ("loop on solve_discrete_lyapunov", fixed_point)):
        their_time = timed(peer, 21 if d <= 20 else 1)
        np.testing.assert_allclose(results[peer], results[ours], atol=1e-9 * abs(results[ours]).max())
        yield Row(f"Equation (18), {size}, 95% of the limit", our_time, name, their_time, GOALS.get(d))
    yield Row(f"Largest stable step, {size}", seconds(lambda: LinearSA.from_moments(*parts).max_step()))


def command(job, *arguments):
    start = time.perf_counter()
    peak = peak_megabytes("covariance", *arguments)
    yield Row(f"`covariance`, {job}", time.perf_counter() - start)
    yield Row(f"`covariance`, {job}: peak memory", peak, "the limit", 2000, 1, unit="MB")


def large_inputs():
    with tempfile.TemporaryDirectory() as folder:
        model, table = Path(folder, "model.npz"), Path(folder, "table.npy")
        A, factors, sigma_star = problem(500)
        np.savez(model, A=A, factors=factors, sigma_star=sigma_star)
        yield from command("d = 500", model, "--eta", 0.9)
        np.save(table, np.random.default_rng(0).normal(size=(10**6, 51)))
        yield from command("10⁶ rows by 50 columns", table, "--target", "x51", "--eta", 0.035)


def run():
    for d in (1, 5, 20, 100):
        for noise in NOISES if d in GOALS else ["mild"]:
            yield from against_peers(d, noise)
    # The thread pools of NumPy and SciPy contend, which slows the loop most; so time it without them too.
    with threadpool_limits(1):
        for noise in NOISES:
            yield from (replace(row, job=f"{row.job}, one thread") for row in against_peers(100, noise))
    yield from large_inputs()
