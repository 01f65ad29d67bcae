"""The steps of the models, compiled for replications in SIMD lanes.

After the parameters of its model, each kernel takes the same arguments:

    states    run × coordinate × replication, advanced in place; the runs share their noise
    etas      the step size of each run
    normals   step × number × replication, and likewise `uniforms`
    path      run × coordinate × step × replication: gets the coordinates from `first` on, from step `at` on
"""

import math
from typing import Any

import numpy as np

from stepcert_numerics.compiling import inlined, kernel
from stepcert_numerics.simulation.lanes import LANES, as_exponent, larger, load, spread, store
from stepcert_theory import updates

Data = Any  # Numba, not mypy, checks the types here

_sgd_step = inlined(updates.sgd_step)
_q_step = inlined(updates.q_step)

LOSS_CODES = {"squared": 0, "logistic": 1, "poisson": 2}
_LOGISTIC, _POISSON = LOSS_CODES["logistic"], LOSS_CODES["poisson"]
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it rounds to a whole number, and leaves a biased exponent


@inlined
def _decay(x: Data) -> Data:
    """exp(−x) as a numerator and a denominator, with exp(−x) = 2^k·exp(r) and |r| ≤ (log 2)/2."""
    limit = spread(-690.0)
    exponent = larger(limit, 0.0 - larger(limit, x))
    shifted = exponent * (1 / math.log(2)) + _ROUNDER
    r = exponent - (shifted - _ROUNDER) * math.log(2)
    # exp(r) = (even + odd)/(even − odd), Padé's form: it shares the one division, and is exact to rounding.
    r2 = r * r
    even = ((r2 + 840.0) * r2 + 75600.0) * r2 + 665280.0
    odd = ((42.0 * r2 + 10080.0) * r2 + 332640.0) * r
    return (even + odd) * as_exponent(shifted), even - odd


@inlined
def _sigmoid(x: Data) -> Data:
    above, below = _decay(x)
    return below / (below + above)


@inlined
def _pick(keep: Data, alias: Data, law: int, uniform: float) -> Data:
    position = uniform * keep.shape[1]
    slot = np.uint64(np.int64(position))
    other = np.uint64(alias[law, slot])
    return slot if position - slot < keep[law, slot] else other


@inlined
def _walk(walk: Data, positions: Data, replication: int, uniform: float) -> Data:
    """Take one move, and return its sample."""
    bounds, keep, alias, samples, targets = walk
    state = positions[replication] if positions[replication] >= 0 else len(bounds) - 2
    place = uniform * (bounds[state + 1] - bounds[state])
    slot = bounds[state] + np.int64(place)
    picked = slot if place - np.int64(place) < keep[slot] else alias[slot]
    positions[replication] = targets[picked]
    return np.uint64(samples[picked])


@inlined
def _draw(keep: Data, alias: Data, walk: Data, positions: Data, replication: int, uniform: float) -> Data:
    return _walk(walk, positions, replication, uniform) if len(positions) else _pick(keep, alias, 0, uniform)


@inlined
def _record(states: Data, path: Data, first: int, step: int, lane: int) -> None:
    for run in range(path.shape[0]):
        for i in range(path.shape[1]):
            store(path, (run, i, step, lane), load(states, (run, first + i, lane)))


@inlined
def _regress(
    states: Data,
    etas: Data,
    lane: int,
    x: Data,
    direction: Data,
    y: Data,
    loss: int,
    ridge: float,
    fits: Data,
) -> None:
    # A stage at a time for all runs: the processor then overlaps their long chains of latency.
    for run in range(len(etas)):
        fit = spread(0.0)
        for i in range(len(x)):
            fit += load(x, (i, 0)) * load(states, (run, i, lane))
        store(fits, (run, 0), fit)
    if loss == _LOGISTIC:
        for run in range(len(etas)):
            store(fits, (run, 0), _sigmoid(load(fits, (run, 0))))
    elif loss == _POISSON:
        for run in range(len(etas)):
            above, below = _decay(load(fits, (run, 0)))
            store(fits, (run, 0), below / above)
    if ridge:
        for run in range(len(etas)):
            for i in range(len(x)):
                theta = load(states, (run, i, lane))
                store(states, (run, i, lane), _sgd_step(theta, theta, etas[run] * ridge))
    for run in range(len(etas)):
        residual = etas[run] * (load(fits, (run, 0)) - y)
        for i in range(len(x)):
            theta = load(states, (run, i, lane))
            store(states, (run, i, lane), _sgd_step(theta, load(direction, (i, 0)), residual))


@kernel(allocates=False)
def gaussian_regression(
    coefficients: Data, root: Data, noise: float, logistic: bool, x: Data, fits: Data,
    states: Data, etas: Data, normals: Data, uniforms: Data, path: Data, first: int, at: int,
) -> None:  # fmt: skip
    d = len(coefficients)
    for lane in range(0, states.shape[2], LANES):
        for t in range(len(normals)):
            signal = spread(0.0)
            if len(root):
                for i in range(d):
                    feature = spread(0.0)
                    for j in range(d):
                        feature += root[i, j] * load(normals, (t, j, lane))
                    store(x, (i, 0), feature)
                    signal += coefficients[i] * feature
            else:
                for i in range(d):
                    feature = load(normals, (t, i, lane))
                    store(x, (i, 0), feature)
                    signal += coefficients[i] * feature
            if logistic:
                y = load(uniforms, (t, 0, lane)) < _sigmoid(signal)
            else:
                y = signal + noise * load(normals, (t, d, lane))
            _regress(states, etas, lane, x, x, y, _LOGISTIC if logistic else 0, 0.0, fits)
            _record(states, path, first, at + t, lane)


@kernel(allocates=False)
def table_regression(
    features: Data, instruments: Data, targets: Data, loss: int, ridge: float,
    keep: Data, alias: Data, walk: Data, positions: Data, x: Data, u: Data, y: Data, fits: Data,
    states: Data, etas: Data, normals: Data, uniforms: Data, path: Data, first: int, at: int,
) -> None:  # fmt: skip
    for lane in range(0, states.shape[2], LANES):
        for t in range(len(uniforms)):
            for slot in range(LANES):
                k = _draw(keep, alias, walk, positions, lane + slot, uniforms[t, 0, lane + slot])
                y[0, slot] = targets[k]
                for i in range(len(x)):
                    x[i, slot] = features[k, i]
                for i in range(instruments.shape[1]):
                    u[i, slot] = instruments[k, i]
            _regress(states, etas, lane, x, u, load(y, (0, 0)), loss, ridge, fits)
            _record(states, path, first, at + t, lane)


@kernel(allocates=False)
def finite_sum(
    samples: Data, keep: Data, alias: Data, walk: Data, positions: Data, sample: Data, gradient: Data,
    states: Data, etas: Data, normals: Data, uniforms: Data, path: Data, first: int, at: int,
) -> None:  # fmt: skip
    """A row of `samples` is A flattened, then b, then c unless the update is linear."""
    d = states.shape[1]
    for lane in range(0, states.shape[2], LANES):
        for t in range(len(uniforms)):
            for slot in range(LANES):
                k = _draw(keep, alias, walk, positions, lane + slot, uniforms[t, 0, lane + slot])
                for i in range(len(sample)):
                    sample[i, slot] = samples[k, i]
            for run in range(len(etas)):
                for i in range(d):
                    total = 0.0 - load(sample, (d * d + i, 0))
                    for j in range(d):
                        total += load(sample, (d * i + j, 0)) * load(states, (run, j, lane))
                    if len(sample) > d * d + d:
                        tanh = 2.0 * _sigmoid(2.0 * load(states, (run, i, lane))) - 1.0
                        total += load(sample, (d * d + d + i, 0)) * tanh
                    store(gradient, (i, 0), total)
                for i in range(d):
                    theta = load(states, (run, i, lane))
                    store(states, (run, i, lane), _sgd_step(theta, load(gradient, (i, 0)), etas[run]))
            _record(states, path, first, at + t, lane)


@kernel(allocates=False)
def gaussian_lsa(
    matrices: Data, root: Data, optimum: Data, error: Data,
    states: Data, etas: Data, normals: Data, uniforms: Data, path: Data, first: int, at: int,
) -> None:  # fmt: skip
    """`matrices` is A, then the factors of Ξ."""
    d = len(optimum)
    for lane in range(0, states.shape[2], LANES):
        for t in range(len(normals)):
            for run in range(len(etas)):
                for i in range(d):
                    store(error, (i, 0), load(states, (run, i, lane)) - optimum[i])
                for i in range(d):
                    total = spread(0.0)
                    for j in range(d):
                        total -= root[i, j] * load(normals, (t, j, lane))
                    for k in range(len(matrices)):
                        product = spread(0.0)
                        for j in range(d):
                            product += matrices[k, i, j] * load(error, (j, 0))
                        total += product * load(normals, (t, d + k - 1, lane)) if k else product
                    store(states, (run, i, lane), _sgd_step(load(states, (run, i, lane)), total, etas[run]))
            _record(states, path, first, at + t, lane)


@kernel(allocates=False)
def q_learning(
    rewards: Data, noise: Data, gamma: float, pinned: Data, successors: Data, keep: Data, alias: Data,
    shifts: Data, best: Data, drawn: Data,
    states: Data, etas: Data, normals: Data, uniforms: Data, path: Data, first: int, at: int,
) -> None:  # fmt: skip
    """The last row of `best` is 0, the value at the end of an episode."""
    count, actions = rewards.shape
    first_move = uniforms.shape[1] - count * actions
    for lane in range(0, states.shape[2], LANES):
        for t in range(len(normals)):
            for run in range(len(etas)):
                for s in range(count):
                    value = load(states, (run, s * actions, lane))
                    for a in range(1, actions):
                        value = larger(value, load(states, (run, s * actions + a, lane)))
                    store(best, (s, 0), value)
                for s in range(count):
                    for a in range(actions):
                        pair = s * actions + a
                        if not math.isnan(pinned[s]):
                            store(states, (run, pair, lane), pinned[s])
                            continue
                        if normals.shape[1]:
                            shock = load(normals, (t, pair, lane))
                        else:
                            shock = math.sqrt(3) * (2.0 * load(uniforms, (t, pair, lane)) - 1.0)
                        reward = rewards[s, a] + noise[s, a] * shock
                        if successors.shape[1] == 1:
                            following = load(best, (successors[pair, 0], 0))
                        else:
                            for slot in range(LANES):
                                k = _pick(keep, alias, pair, uniforms[t, first_move + pair, lane + slot])
                                drawn[0, slot] = best[successors[pair, k], slot]
                                if len(shifts):
                                    drawn[1, slot] = shifts[pair, k]
                            following = load(drawn, (0, 0))
                            if len(shifts):
                                reward += load(drawn, (1, 0))
                        value = load(states, (run, pair, lane))
                        store(states, (run, pair, lane), _q_step(value, reward, following, etas[run], gamma))
            _record(states, path, first, at + t, lane)


@kernel(allocates=False)
def asynchronous_q(
    pairs: Data, landings: Data, rewards: Data, noise: Data, gamma: float, pinned: Data,
    walk: Data, positions: Data,
    states: Data, etas: Data, normals: Data, uniforms: Data, path: Data, first: int, at: int,
) -> None:  # fmt: skip
    """Each replication changes an entry of its own, so this one kernel works a lane at a time."""
    actions = len(noise) // len(pinned)
    for pair in range(len(noise) if positions[0] < 0 else 0):
        if not math.isnan(pinned[pair // actions]):
            for run in range(len(etas)):
                for lane in range(0, states.shape[2], LANES):
                    store(states, (run, pair, lane), pinned[pair // actions])
    for lane in range(0, states.shape[2], LANES):
        for t in range(len(uniforms)):
            for r in range(lane, lane + LANES):
                move = _walk(walk, positions, r, uniforms[t, 0, r])
                pair, landing = pairs[move], landings[move]
                shock = (
                    normals[t, 0, r] if normals.shape[1] else math.sqrt(3) * (2.0 * uniforms[t, 1, r] - 1.0)
                )
                reward = rewards[move] + noise[pair] * shock
                for run in range(len(etas)):
                    best = 0.0
                    if landing < len(pinned):
                        best = states[run, landing * actions, r]
                        for a in range(1, actions):
                            best = max(best, states[run, landing * actions + a, r])
                    states[run, pair, r] = _q_step(states[run, pair, r], reward, best, etas[run], gamma)
            _record(states, path, first, at + t, lane)


@kernel(allocates=False)
def accumulate(path: Data, done: int, steps: int, times: Data, totals: Data, taken: Data) -> None:
    """Add `steps` more iterates to `totals`, and at each of `times` put iterate and total into `taken`."""
    upcoming = 0
    while upcoming < len(times) and times[upcoming] <= done:
        upcoming += 1
    for run in range(path.shape[0]):
        for i in range(path.shape[1]):
            for lane in range(0, path.shape[3], LANES):
                total, k = load(totals, (run, i, lane)), upcoming
                for t in range(steps):
                    iterate = load(path, (run, i, t, lane))
                    total += iterate
                    if k < len(times) and times[k] == done + t + 1:
                        store(taken, (run, 0, k, i, lane), iterate)
                        store(taken, (run, 1, k, i, lane), total)
                        k += 1
                store(totals, (run, i, lane), total)
