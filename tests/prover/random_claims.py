"""Random conditions, rates and updates, many of them close to the longest step that works."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
from scipy.optimize import brentq

from tests.prover.oracle import value, worst_slack

_ASSUMPTIONS = ("smooth-samples", "convex-samples", "strongly-convex-samples", "mean-square-smooth")
_GRID = {
    "m": [1e-4, 0.03, 0.2, 0.5, 0.8, 1.0],
    "L": [1.0],
    "lam": [0.0, 0.3, 2.0, 1e3],
    "a": [0.1, 1.0],
    "B": [1.0, 2.0, 3.0],
    "C": [1e-6, 0.1, 1.0, 1e3],
    "S": [1.0],
    "d": [1.0, 3.0],
    "gamma": [0.0, 0.3, 0.7, 1 - 1e-7],
}


@dataclass
class RandomClaim:
    keys: dict
    limit: str  # of eta
    points: list  # of the other parameters
    margin: float  # the limit over the longest one of its shape that the grid allows, minus 1


def _pick(rng, *options):
    return options[rng.integers(len(options))]


def _sgd(rng):
    assume, c = _pick(rng, *_ASSUMPTIONS), rng.integers(1, 20) / 10
    shapes = ["m/L^2", "m/(m^2 + L^2)", f"m/(L*(L + {c}*m))", f"min(1/L, m/({c}*L^2))"]
    if "convex" in assume:
        shapes += 2 * ["1/L", f"1/(L + {c}*m)", "(2*L - m)/L^2"]
    beta, weight = rng.integers(1, 6) / 10, rng.integers(2, 9)
    momentum = {"x": f"x + {beta}*w - eta*grad(x)", "w": f"{beta}*w - eta*grad(x)"}
    lookahead = {state: rule.replace("(x)", f"(x + {beta}*w)") for state, rule in momentum.items()}
    distance = f"norm2(x + {beta}/(1 - {beta})*w) + {weight}*norm2(w)"
    ridge = {"parameters": ["lam"], "given": "lam >= 0"}
    decayed = ["(m + lam)/(L + lam)^2"] + ["1/(L + lam)", "1/(L + 2*lam)"] * ("convex" in assume)
    own, rates, shapes = _pick(
        rng,
        ({}, [f"1 - {c}*eta*m", f"1/(1 + {c}*eta*m)", f"(1 - {c}*eta*m/2)^2"], shapes),
        ({}, [f"1 - {c}*eta*m*L/(m + L)", f"max(1 - {c}*eta*m, 1/2)", f"abs(1 - {c}*eta*m)"], shapes),
        (ridge | {"update": "x - eta*(grad(x) + lam*x)"}, [f"1 - {c}*eta*(m + lam)", "1 - eta*m"], decayed),
        (
            ridge | {"update": "(x - eta*grad(x))/(1 + eta*lam)"},
            [f"(1 - {c}*eta*m)/(1 + eta*lam)^2", f"(1 - {c}*eta*m)/(1 + eta*lam)"],
            shapes,
        ),
        (
            {"parameters": ["a"], "given": "0 < a <= 1", "update": "(1 - a)*x + a*(x - eta*grad(x))"},
            [f"1 - {c}*a*eta*m"],
            [*shapes, *(f"({shape})/a" for shape in shapes)],
        ),
        ({"parameters": ["B"], "batch": "B"}, [f"1 - {c}*eta*m"], [*shapes, "B*m/(L^2 + (B - 1)*m*L)"]),
        ({"update": _pick(rng, momentum, lookahead), "distance": distance}, [f"1 - {c}*eta*m"], shapes),
    )
    keys = {"family": "sgd-contraction", "assume": assume, **own}
    return keys, {"rate": _pick(rng, *rates)}, _pick(rng, *shapes), ["m", "L", *own.get("parameters", [])]


def _moment(rng):
    c, k, share = rng.integers(1, 20, size=3) / 10
    shape = _pick(rng, f"min(1/L, m/(m^2 + {k}*C*d))", f"m/(m*L + {k}*C*d)", f"m/(L^2 + {k}*C*d)")
    bound = {"rate": f"1 - {c}*eta*m", "offset": f"eta^2*d*(S + {share}*C)"}
    return {"family": "sgd-moment"}, bound, shape, ["m", "L", "C", "S", "d"]


def _q(rng):
    c, k = rng.integers(1, 11, size=2) / 10
    rate = _pick(
        rng,
        f"1 - {c}*eta*(1 - gamma)",
        f"1/(1 + {c}*eta*(1 - gamma))",
        f"max(1 - {c}*eta*(1 - gamma), gamma)",
    )
    shape = _pick(rng, "1", f"1/(1 + {k}*gamma)", f"1 - {k}*gamma/2", f"min(1, 1/({k} + gamma))")
    return {"family": "q-contraction"}, {"rate": rate}, shape, ["gamma"]


def _longest_multiple(keys, shape, points):
    """The largest k for which eta = k·shape works at every point, or None if none does."""
    longest = 64.0
    for point in points:

        def slack(k, point=point):
            return worst_slack(keys, point | {"eta": k * value(shape, point)})

        if slack(longest) < 0:
            if slack(0.002) <= 0:
                return None
            longest = brentq(slack, 0.002, longest, rtol=1e-9)
    return longest


def random_claim(seed):
    rng = np.random.default_rng(seed)
    while True:
        keys, bound, shape, names = _pick(rng, *[_sgd] * 4, _moment, _q)(rng)
        keys |= {"contracts": True} if rng.random() < 0.2 else bound
        points = [dict(zip(names, p, strict=True)) for p in product(*(_GRID[name] for name in names))]
        if longest := _longest_multiple(keys, shape, points):
            break
    margin = _pick(rng, -1, 1) * _pick(rng, 1e-6, 1e-3, 0.008, 0.1, 0.5)
    k = Fraction(longest * (1 + margin)).limit_denominator(int(10 / abs(margin)) + 1000)
    limit = f"{k.numerator}*({shape})/{k.denominator}"
    return RandomClaim(
        keys | {"when": f"eta {_pick(rng, '<', '<=')} {limit}"}, limit, points, float(k) / longest - 1
    )
