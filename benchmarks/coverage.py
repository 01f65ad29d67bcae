"""How often the intervals of `stepcert.infer` hold their target.

    python -m benchmarks.coverage [PART...] [--runs N]

A part is one of the paper's tables (4 to 9), `series`, `regions`, `chains` or `population`. This prints the
figures of docs/intervals.md, and exits with 1 if one misses its goal.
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
from stepcert_numerics.models import MDP, LinearRegression
from stepcert_numerics.simulation import map_blocks, paths, simulate

GOAL, TWO_SCALES_GOAL, LONGEST = 93, 90, 1.05
POPULATION_GOAL = (93, 97)
METHODS = ["random-scaling", None, "spectral-variance", "batch-means"]
TITLES = "Plain | Default | Spectral variance | Batch means | Widened | Length"
WIDTH = 80  # runs simulated together
LONG_RUNS = 256
STEPS = 2000
_STUDY, _STATIONARY, _APART = range(3)  # independent streams of noise


def autoregressive(random, span, shape, *, heavy=False):
    """Stationary columns of variance 1, each of which spans so many relaxation times."""
    kept, before = np.exp(-span / shape[0]), int(heavy * 3 * shape[0] / span)
    size = (shape[0] + before, *shape[1:])
    noise = random.standard_t(3, size) / np.sqrt(3) if heavy else random.standard_normal(size)
    noise[1:] *= np.sqrt(1 - kept**2)
    return np.ascontiguousarray(signal.lfilter([1], [1, -kept], noise, axis=0)[before:])


def from_afar(random, span, shape, distance=3):
    return (
        autoregressive(random, span, shape)
        + distance * np.exp(-span * np.arange(shape[0]) / shape[0])[:, None]
    )


def two_scales(random, slow_variance, shape, spans=(10, 400)):
    return np.sqrt(slow_variance) * autoregressive(random, spans[0], shape) + autoregressive(
        random, spans[1], shape
    )


def squared(random, span, shape):
    return autoregressive(random, span / 2, shape) ** 2 - 1


SPANS = (2, 5, 10, 20, 50, 100, 200, 1000)
SERIES = {
    "AR(1)": (autoregressive, SPANS, GOAL),
    "AR(1), Student noise with 3 degrees of freedom": (partial(autoregressive, heavy=True), SPANS, GOAL),
    "AR(1), start 3 deviations away": (from_afar, SPANS, GOAL),
    "AR(1), start 30 deviations away": (partial(from_afar, distance=30), SPANS, GOAL),
    "Spans 10 and 400, slow variance": (two_scales, (1, 0.1), TWO_SCALES_GOAL),
    "Spans 3 and 400, slow variance": (partial(two_scales, spans=(3, 400)), (1, 0.1), 0),
    "Square of an AR(1)": (squared, (5, 50, 1000), 0),
}


def holds(result, target):
    return (result.lower <= target) & (target <= result.upper)


def outcomes(path, target):
    """For each column as a run: whether each method holds the target, is widened, and the two lengths."""
    results = [stepcert.infer(path, method=method) for method in METHODS]
    plain, default = results[:2]
    lengths = [np.nan_to_num(result.upper - result.lower) for result in (plain, default)]
    return [*(holds(result, target) for result in results), default.widened, *lengths]


def means(job, runs):
    return np.concatenate(list(map_blocks(job, range(-(-runs // WIDTH)))), axis=-1)[..., :runs].mean(-1)


def print_row(title, found):
    """Returns the default's coverage, the plain one's, and the ratio of their lengths."""
    ratio = found[-1] / found[-2]
    print(
        f"| {title} | {' | '.join(f'{100 * share:.1f}' for share in found[:-2])} | {ratio:.3f} |", flush=True
    )
    return 100 * found[1], 100 * found[0], ratio


def print_head(titles):
    print(f"\n| {titles} |\n{'|---' * (titles.count('|') + 1)}|")


def stationary_mean(setting, eta):
    """Of the reported coordinate. Its error is a twenty-eighth of that of one run at the largest n."""
    if isinstance(setting.model, LinearRegression):
        return setting.optimum[0]
    n = setting.ns[-1]
    sums = simulate(setting.model, eta, [n, 4 * n], LONG_RUNS, seed=(setting.table, _STATIONARY)).sums
    return np.mean(sums[:, 1, 0] - sums[:, 0, 0]) / (3 * n)


def in_setting(setting, targets, block):
    """Step size × n × outcome × run."""
    seed = (setting.table, _STUDY)
    runs = paths(setting.model, setting.etas, setting.ns[-1], block, seed=seed, width=WIDTH)
    return [[outcomes(path[:n], mean) for n in setting.ns] for path, mean in zip(runs, targets, strict=True)]


def print_setting(setting, runs):
    """Like each `print_` below, it returns whether the goals are met."""
    found = means(partial(in_setting, setting, [stationary_mean(setting, eta) for eta in setting.etas]), runs)
    print_head(f"{setting.title} | {TITLES}")
    met = True
    for eta, rows in zip(setting.etas, found, strict=True):
        for n, row in zip(setting.ns, rows, strict=True):
            coverage, _, ratio = print_row(f"η = {eta:g}, n = {n:,}", row)
            met &= coverage >= GOAL and (n < setting.ns[-1] or ratio <= LONGEST)
    return met


def extrapolated(setting, eta, block):
    """Whether the optimum is held from 2η alone, and by extrapolation with shared and separate noise."""
    run = partial(paths, setting.model, steps=setting.ns[-1], block=block, width=WIDTH)
    single, double = run([eta, 2 * eta], seed=(setting.table, _STUDY))
    (apart,) = run([2 * eta], seed=(setting.table, _APART))
    results = [stepcert.infer(double), *(stepcert.extrapolate(single, other) for other in (double, apart))]
    return [holds(result, setting.optimum[0]) for result in results]


def print_extrapolation(setting, runs):
    """Only the smooth problems have a goal."""
    single = next(eta for eta in setting.etas if 2 * eta in setting.etas)
    alone, shared, apart = 100 * means(partial(extrapolated, setting, single), runs)
    print(
        f"\nThe optimum is held in {alone:.1f}% at η = {2 * single:g}. By extrapolation with η = {single:g}, "
        f"it is held in {shared:.1f}% if the runs share their noise, and {apart:.1f}% if not.",
        flush=True,
    )
    return isinstance(setting.model, MDP) or min(shared, apart) >= GOAL


def in_series(series, parameter, block):
    return outcomes(series(np.random.default_rng([int(10 * parameter), block]), parameter, (STEPS, WIDTH)), 0)


def print_series(runs):
    print_head(f"Series | {TITLES}")
    met = True
    for title, (series, parameters, goal) in SERIES.items():
        for parameter in parameters:
            found = means(partial(in_series, series, parameter), runs)
            coverage, plain, _ = print_row(f"{title}: {parameter:,}", found)
            met &= not goal or coverage >= max(goal, plain - 0.2)  # a false alarm withholds an interval
    return met


def in_region(span, d, runs, seed=0):
    """The shares of runs in which the plain region, and the default one, hold the mean."""
    random, held = np.random.default_rng([span, d, seed]), []
    for _ in range(runs):
        region = stepcert.infer(autoregressive(random, span, (STEPS, d)), joint=True).region
        held.append(region.distance(np.zeros(d)) <= region.critical_value / np.array([region.widening, 1]))
    return np.mean(held, axis=0)


def print_regions(runs):
    """A region takes a call for each run, so there are an eighth as many."""
    print_head("Joint region | Plain | Default")
    for d, span in [(2, 5), (2, 50), (5, 5), (5, 30), (5, 100), (5, 1000), (20, 30), (20, 200), (20, 2000)]:
        plain, default = 100 * in_region(span, d, runs // 8)
        print(f"| d = {d}, span {span:,} | {plain:.1f} | {default:.1f} |", flush=True)
    return True


def in_chains(series, span, lengths, block):
    random = np.random.default_rng([span, *lengths, block])
    return outcomes([series(random, span * n / lengths[0], (n, WIDTH)) for n in lengths], 0)


def print_chains(runs):
    print_head(f"Chains | {TITLES}")
    met = True
    for title, lengths in {"2": [1000] * 2, "8": [1000] * 8, "3 unequal": [1000, 300, 100]}.items():
        for series, start in ((autoregressive, ""), (from_afar, ", far start")):
            for span in (3, 30, 1000):
                found = means(partial(in_chains, series, span, lengths), runs)
                met &= print_row(f"{title}, span {span:,}{start}", found)[0] >= GOAL
    return met


def on_tables(rows, eta, block, passes=30, truth=(1.0, -2.0, 0.0)):
    """SGD from 0 on fresh tables. Whether each coefficient is held without and with the sample size."""
    random, d, run = np.random.default_rng([rows, block]), len(truth), np.arange(WIDTH)
    X = random.standard_normal((rows, WIDTH, d))
    y = X @ truth + random.standard_normal((rows, WIDTH))
    theta, path = np.zeros((WIDTH, d)), np.empty((passes * rows, WIDTH, d))
    for t, drawn in enumerate(random.integers(rows, size=path.shape[:2])):
        x = X[drawn, run]
        path[t] = theta = theta - eta * (np.einsum("rj,rj->r", x, theta) - y[drawn, run])[:, None] * x
    results = [stepcert.infer(path.reshape(len(path), -1), sample_size=n) for n in (None, rows)]
    return [holds(result, np.tile(truth, WIDTH)).reshape(WIDTH, d).T for result in results]


def print_population(runs):
    print_head("30 passes | Without the sample size | With it")
    met = True
    for rows, eta in ((200, 0.05), (200, 0.01), (1000, 0.02)):
        without, with_it = 100 * means(partial(on_tables, rows, eta), runs).mean(axis=1)
        print(f"| {rows:,} rows, η = {eta:g} | {without:.1f} | {with_it:.1f} |", flush=True)
        met &= POPULATION_GOAL[0] <= with_it <= POPULATION_GOAL[1]
    return met


def print_table(table, runs):
    setting = PAPER[table]
    # Linear regression has no bias to cancel.
    met = print_setting(setting, runs)
    return (isinstance(setting.model, LinearRegression) or print_extrapolation(setting, runs)) and met


PARTS = {str(table): partial(print_table, table) for table in PAPER}
PARTS |= {
    "series": print_series,
    "regions": print_regions,
    "chains": print_chains,
    "population": print_population,
}


def main():
    parser = argparse.ArgumentParser(description="Coverage of the intervals of stepcert.infer.")
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument("--runs", type=int, default=4000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", IntervalWarning)
    missed = [part for part in options.parts or PARTS if not PARTS[part](options.runs)]
    sys.exit(f"a goal was missed in {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
