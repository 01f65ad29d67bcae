"""Tables 4 to 9 beside a scalar Numba loop that takes the same steps and estimates nothing."""

import os
import subprocess
import sys
import time
from functools import partial

import numba
import numpy as np

import stepcert
from benchmarks.timing import Row, peak_megabytes, seconds
from stepcert_numerics.experiments.settings import PAPER
from stepcert_numerics.models import MDP, LogisticRegression
from stepcert_numerics.simulation.executors import cores

PEER = "scalar Numba, no estimator"
COMMAND = [sys.executable, "-m", "stepcert", "reproduce"]
SAMPLED_STEPS = 2_000_000  # the loops are timed on this many steps of each table, and scaled up


@numba.njit
def scalar_sgd(generator, beta, logistic, eta, steps):
    theta, x = np.zeros(len(beta)), np.empty(len(beta))
    for _ in range(steps):
        signal = fit = 0.0
        for i in range(len(beta)):
            x[i] = generator.standard_normal()
            signal += x[i] * beta[i]
            fit += x[i] * theta[i]
        if logistic:
            residual = 1 / (1 + np.exp(-fit)) - (generator.random() < 1 / (1 + np.exp(-signal)))
        else:
            residual = fit - signal - generator.standard_normal()
        for i in range(len(beta)):
            theta[i] -= eta * residual * x[i]
    return theta


@numba.njit
def scalar_q(generator, successors, pinned, sigma, eta, steps):
    Q, best = np.zeros(successors.shape), np.empty(len(successors))
    for _ in range(steps):
        for s in range(len(Q)):
            best[s] = max(Q[s, 0], Q[s, 1], Q[s, 2], Q[s, 3])
        for s in range(len(Q)):
            for a in range(4):
                if np.isnan(pinned[s]):
                    target = -1 + sigma * generator.standard_normal() + 0.9 * best[successors[s, a]]
                    Q[s, a] += eta * (target - Q[s, a])
                else:
                    Q[s, a] = pinned[s]
    return Q


def cpu(job, repeats=1):
    return seconds(job, repeats, time.process_time)


def children_cpu():
    return os.times().children_user + os.times().children_system


def scalar_step_seconds(setting):
    model, generator, eta = setting.model, np.random.default_rng(0), setting.etas[0]
    if isinstance(model, MDP):
        loop, arguments = scalar_q, (model.successors.reshape(-1, 4), model.pinned, model.noise.max())
    else:
        loop, arguments = scalar_sgd, (model.coefficients, isinstance(model, LogisticRegression))
    loop(generator, *arguments, eta, 1)
    return cpu(lambda: loop(generator, *arguments, eta, SAMPLED_STEPS), 3) / SAMPLED_STEPS


def bits_seconds():
    """The raw words behind the replications of all tables: 16 bits a normal, 64 a uniform."""
    bits = np.random.SFC64(0)
    each = cpu(lambda: sum(bits.random_raw(50_000).size for _ in range(1000)), 3) / 5e7
    steps = {setting: setting.ns[-1] * setting.replications for setting in PAPER.values()}
    return each * sum(count * (s.model.normals / 4 + s.model.uniforms) for s, count in steps.items())


def cpu_and_wall(workers):
    before = time.process_time()
    wall = seconds(lambda: stepcert.reproduce(workers=workers), 1)
    return time.process_time() - before, wall


def run():
    stepcert.reproduce(replications=2)
    step = {number: scalar_step_seconds(setting) for number, setting in PAPER.items()}
    baseline = sum(step[k] * len(s.etas) * s.ns[-1] * s.replications for k, s in PAPER.items())
    rounds = [(cpu_and_wall(1), cpu_and_wall(2)) for _ in range(3)]
    (_, one_core), (used, two_cores) = np.median(rounds, axis=0)
    yield Row("all six tables with estimators, CPU", used, PEER, baseline, 8)
    yield Row("all six tables with estimators, CPU", used, "their random bits alone", bits_seconds())
    whole = seconds(partial(subprocess.run, COMMAND, check=True, capture_output=True), 3, children_cpu)
    yield Row("the whole `reproduce` command, CPU", whole, PEER, baseline, 8)
    if cores() > 1:
        yield Row("all six tables on two cores, wall", two_cores, "one core", one_core, 1.8)
    for number, setting in list(PAPER.items())[:-1]:
        n = setting.ns[-1]
        alone = cpu(partial(stepcert.study, number, eta=setting.etas[0], n=n, replications=1000), 3)
        yield Row(f"one setting: {setting.title}, n = {n:,}, CPU", alone, PEER, step[number] * n * 1000, 4)
    for replications in (1_000, 10_000):
        peak = peak_megabytes("reproduce", "--workers", 2, "--replications", replications)
        yield Row(f"peak memory, {replications:,} replications", peak, "limit", 500, 1, "MB")
