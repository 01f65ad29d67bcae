"""What a claim comes to on concrete losses and MDPs, worked out with nothing from the prover."""

import re
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np


@cache
def _compiled(text, exact):
    python = re.sub(r"(?<![\w^.])[0-9.]+", lambda n: f"Fraction('{n[0]}')", text) if exact else text
    return compile(python.replace("^", "**"), "claim", "eval")


def value(text, scope):
    """Evaluates text that the tests wrote themselves."""
    exact = any(isinstance(v, Fraction) for v in scope.values())
    return eval(_compiled(text, exact), {"Fraction": Fraction}, scope)


def lowest_curvature(keys, p):
    return {"convex-samples": 0, "strongly-convex-samples": p["m"]}.get(keys.get("assume"), -p["L"])


def _rules(keys):
    update = keys.get("update", "x - eta*grad(x)")
    return update if isinstance(update, dict) else {"x": update}


def _step(keys, p, state, gradient):
    return {name: value(rule, {**p, **state, "grad": gradient}) for name, rule in _rules(keys).items()}


def _distance(keys, p, state, dot):
    return value(keys.get("distance", "norm2(x)"), {**p, **state, "norm2": lambda a: dot(a, a), "dot": dot})


def _batches(keys, p, law):
    for draws in product(law, repeat=int(value(keys.get("batch", "1"), p))):
        yield sum(h for h, _ in draws) / len(draws), np.prod([weight for _, weight in draws])


def contraction_factor(keys, p, law):
    """The worst ratio over all starts, for the losses xᵀHx/2 with (H, probability) in `law`."""
    names, size = list(_rules(keys)), len(law[0][0])
    state = dict(zip(names, np.split(np.eye(size * len(names)), len(names)), strict=True))

    def form(vectors):
        return _distance(keys, p, vectors, lambda a, b: (a.T @ b + b.T @ a) / 2)

    after = sum(weight * form(_step(keys, p, state, H.__matmul__)) for H, weight in _batches(keys, p, law))
    return np.linalg.eigvals(np.linalg.solve(form(state), after)).real.max()


def worst_slack(keys, p):
    """Claimed minus actual on the instances that the literature knows to be worst; negative if one fails."""
    rate, eta = value(keys.get("rate", "1"), p), p["eta"]
    if keys["family"] == "q-contraction":
        return rate - abs(1 - eta) - eta * p["gamma"]
    if keys["family"] == "sgd-moment":
        square = rate - max((1 - eta * h) ** 2 for h in (p["m"], p["L"])) - eta**2 * p["C"] * p["d"]
        if "offset" not in keys:
            return square
        cross, constant = -(eta**2) * p["C"] * p["d"] / 2, value(keys["offset"], p) - eta**2 * p["d"] * p["S"]
        return square - (cross**2 / constant if cross else 0)
    low, one = lowest_curvature(keys, p), np.ones((1, 1))
    share = (p["m"] - low) / (p["L"] - low) if p["L"] > low else 1
    laws = [(low * one, 1 - share), (p["L"] * one, share)], [(p["L"] * one, 1)]
    return rate - max(contraction_factor(keys, p, law) for law in laws)


def random_slack(keys, p, rng):
    """Claimed minus actual on a random instance in three dimensions."""
    rate, eta = value(keys.get("rate", "1"), p), p["eta"]
    if keys["family"] == "q-contraction":
        Q, other = rng.normal(size=(2, 3, 3))
        following = rng.integers(3, size=(3, 3))
        moved = (1 - eta) * (Q - other) + eta * p["gamma"] * (Q.max(1) - other.max(1))[following]
        return rate - abs(moved).max() / abs(Q - other).max()
    if keys["family"] == "sgd-moment":
        error = rng.normal(size=int(p["d"])) * 10 ** rng.uniform(-1, 1)
        r, mean = np.linalg.norm(error), error * (1 - eta * rng.uniform(p["m"], p["L"], len(error)))
        if "offset" not in keys:
            return rate - mean @ mean / r**2 - eta**2 * p["d"] * p["C"]
        actual = mean @ mean + eta**2 * p["d"] * (p["S"] + p["C"] * r + p["C"] * r**2)
        return rate + (value(keys["offset"], p) - actual) / r**2
    rotations = [np.linalg.qr(rng.normal(size=(3, 3)))[0] for _ in range(2)]
    hessians = [U * rng.choice([lowest_curvature(keys, p), p["L"]], 3) @ U.T for U in rotations]
    least = np.linalg.eigvalsh(sum(hessians) / 2)[0]
    share = (p["m"] - least) / (p["L"] - least) if least < p["m"] - 1e-12 else 0
    law = [*((H, (1 - share) / 2) for H in hessians), (p["L"] * np.eye(3), share)]
    return rate - contraction_factor(keys, p, law)


def assert_replays(keys, example):
    """The counterexample, as JSON, meets the assumptions and breaks the bound in exact arithmetic."""
    p = {name: Fraction(number) for name, number in example["parameters"].items()}
    instance, rate = example["instance"], value(keys.get("rate", "1"), p)
    assert p["eta"] > 0 and value(keys["when"], p) and value(keys.get("given", "1"), p)
    actual, claimed = _REPLAYS[keys["family"]](keys, p, instance, rate)
    assert (actual, claimed) == (Fraction(example["actual"]), Fraction(example["claimed"]))
    assert actual >= claimed if keys.get("contracts") else actual > claimed


def _law(values, probabilities):
    law = [(Fraction(v), Fraction(weight)) for v, weight in zip(values, probabilities, strict=True)]
    assert sum(weight for _, weight in law) == 1 and min(weight for _, weight in law) >= 0
    return law


def _replay_contraction(keys, p, instance, rate):
    law = _law(instance["curvatures"], instance["probabilities"])
    assert 0 < p["m"] <= sum(h * weight for h, weight in law) <= p["L"]
    assert all(lowest_curvature(keys, p) <= h <= p["L"] for h, _ in law)
    assert value(keys.get("batch", "1"), p).denominator == 1
    first, second = instance["starts"]
    start = {name: Fraction(first[name]) - Fraction(second[name]) for name in first}

    def distance(state):
        return _distance(keys, p, state, lambda a, b: a * b)

    actual = sum(w * distance(_step(keys, p, start, h.__mul__)) for h, w in _batches(keys, p, law))
    return actual, rate * distance(start)


def _replay_moment(keys, p, instance, rate):
    h, eta = Fraction(instance["curvature"]), p["eta"]
    assert 0 < p["m"] <= h <= p["L"] and min(p["C"], p["S"]) >= 0 and p["d"] == int(p["d"]) >= 1
    if keys.get("contracts"):
        return (1 - eta * h) ** 2 + eta**2 * p["d"] * p["C"], 1
    r, law = Fraction(instance["r"]), _law(instance["noise"], instance["probabilities"])
    variance = sum(e * e * weight for e, weight in law)
    assert sum(e * weight for e, weight in law) == 0 and variance <= p["S"] + p["C"] * r + p["C"] * r * r
    return (r - eta * h * r) ** 2 + eta**2 * p["d"] * variance, rate * r * r + value(keys["offset"], p)


def _replay_q(keys, p, instance, rate):
    assert 0 <= p["gamma"] < 1
    starts = [np.array([Fraction(q) for q in start]) for start in instance["starts"]]
    first, second = ((1 - p["eta"]) * Q + p["eta"] * p["gamma"] * Q.max() for Q in starts)
    return abs(first - second).max(), rate * abs(starts[0] - starts[1]).max()


_REPLAYS = {"sgd-contraction": _replay_contraction, "sgd-moment": _replay_moment, "q-contraction": _replay_q}
