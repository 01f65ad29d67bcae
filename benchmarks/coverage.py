"""How often the default intervals of `stepcert.infer` hold their target, in the paper's settings.

    python -m benchmarks.coverage [TABLE...] [--runs N]

prints the tables of docs/intervals.md, and exits with 1 if a figure at the largest n misses its goal.
"""

import argparse
import sys
import warnings
from functools import partial

import numpy as np
from scipy import signal

import stepcert
from stepcert.inference import IntervalWarning
from stepcert_numerics.experiments.settings import PAPER
from stepcert_numerics.experiments.studies import table_number
from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.diagnostics import diagnose
from stepcert_numerics.intervals.methods import Method
from stepcert_numerics.models import MDP, LinearRegression
from stepcert_numerics.simulation import map_blocks, paths, simulate

GOAL = (92, 98.5)
EXTRAPOLATED_GOAL = 93
WIDTH = 80  # runs simulated together
LONG_RUNS = 256
_STUDY, _STATIONARY, _APART = range(3)  # independent streams of noise


def stationary_mean(setting, eta):
    """Of the reported coordinate. Its error is a twenty-eighth of that of one run at the largest n."""
    if isinstance(setting.model, LinearRegression):
        return setting.optimum[0]
    n = setting.ns[-1]
    sums = simulate(setting.model, eta, [n, 4 * n], LONG_RUNS, seed=(setting.table, _STATIONARY)).sums
    return np.mean(sums[:, 1, 0] - sums[:, 0, 0]) / (3 * n)


def holds(result, target):
    return (result.lower <= target) & (target <= result.upper)


def is_warned(path):
    """Each column is diagnosed as a run of its own."""
    bridge = Bridge.at(path[0]).extended(path)
    return [diagnose(bridge.only([j]))[0].needed_steps is not None for j in range(path.shape[1])]


def outcomes(setting, means, block):
    """Step size × n × (each method holds the mean, and the run gets a warning) × run."""
    runs = paths(
        setting.model, setting.etas, setting.ns[-1], block, seed=(setting.table, _STUDY), width=WIDTH
    )
    return [
        [
            [
                *(holds(stepcert.infer(path[:n], method=method), mean) for method in Method),
                is_warned(path[:n]),
            ]
            for n in setting.ns
        ]
        for path, mean in zip(runs, means, strict=True)
    ]


def extrapolated(setting, eta, block):
    """Whether the optimum is held from 2η alone, and by extrapolation with shared and separate noise."""
    run = partial(paths, setting.model, steps=setting.ns[-1], block=block, width=WIDTH)
    single, double = run([eta, 2 * eta], seed=(setting.table, _STUDY))
    (apart,) = run([2 * eta], seed=(setting.table, _APART))
    results = [
        stepcert.infer(double),
        stepcert.extrapolate(single, double),
        stepcert.extrapolate(single, apart),
    ]
    return [holds(result, setting.optimum[0]) for result in results]


def autoregressive(spans, block, n=2000):
    """For stationary runs that span so many relaxation times: warned, holding the mean, and either."""
    kept = np.exp(-spans / n)
    noise = np.random.default_rng([spans, block]).standard_normal((n, WIDTH))
    noise[1:] *= np.sqrt(1 - kept**2)
    path = signal.lfilter([1], [1, -kept], noise, axis=0)
    warned, held = is_warned(path), holds(stepcert.infer(path), 0)
    return [warned, held, warned | held]


def percentages(job, runs):
    return 100 * np.concatenate(list(map_blocks(job, range(-(-runs // WIDTH)))), axis=-1)[..., :runs].mean(-1)


def print_coverage(setting, runs):
    """Returns whether the goal is met."""
    means = [stationary_mean(setting, eta) for eta in setting.etas]
    found = percentages(partial(outcomes, setting, means), runs)
    print(f"\n{setting.title}, n = {' / '.join(f'{n:,}' for n in setting.ns)}:\n")
    print("| η | Random scaling | Spectral variance | Batch means | Warned |\n|---|---|---|---|---|")
    for eta, rows in zip(setting.etas, found, strict=True):
        cells = [" / ".join(f"{share:.1f}" for share in column) for column in rows.T]
        print(f"| {eta:g} | {' | '.join(cells)} |", flush=True)
    at_largest_n = found[:, -1, : len(Method)]
    return GOAL[0] <= at_largest_n.min() and at_largest_n.max() <= GOAL[1]


def print_extrapolation(setting, runs):
    """Returns whether the goal is met. Only the smooth problems have one."""
    single = next(eta for eta in setting.etas if 2 * eta in setting.etas)
    alone, shared, apart = percentages(partial(extrapolated, setting, single), runs)
    print(
        f"\nThe optimum is held in {alone:.1f}% at η = {2 * single:g}. By extrapolation with η = {single:g}, "
        f"it is held in {shared:.1f}% if the runs share their noise, and {apart:.1f}% if not.",
        flush=True,
    )
    return isinstance(setting.model, MDP) or min(shared, apart) >= EXTRAPOLATED_GOAL


def print_warnings(runs):
    print("| Relaxation times in the run | Warned | Mean held | Held or warned |\n|---|---|---|---|")
    for spans in (5, 10, 20, 30, 50, 100, 1000):
        shares = percentages(partial(autoregressive, spans), runs)
        print(f"| {spans:,} | {' | '.join(f'{share:.1f}' for share in shares)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description="Coverage of the default intervals in the paper's settings.")
    parser.add_argument("tables", nargs="*", type=table_number)
    parser.add_argument("--runs", type=int, default=4000)
    options, met = parser.parse_args(), []
    warnings.simplefilter("ignore", IntervalWarning)
    if not options.tables:
        print_warnings(options.runs)
    for setting in map(PAPER.get, options.tables or PAPER):
        met.append(print_coverage(setting, options.runs))
        if not isinstance(setting.model, LinearRegression):  # which has no bias to cancel
            met.append(print_extrapolation(setting, options.runs))
    sys.exit(0 if all(met) else "a goal was missed")


if __name__ == "__main__":
    main()
