"""The tight factor at one point, as PEPit finds it, for SGD on the mean of two losses."""

import warnings

from PEPit import PEP
from PEPit.functions import SmoothConvexFunction, SmoothFunction, SmoothStronglyConvexFunction


def pepit_rate(assume, eta, m, L=1.0, decay=0.0):
    problem = PEP()
    kind, bounds = {
        "smooth-samples": (SmoothFunction, {"L": L}),
        "convex-samples": (SmoothConvexFunction, {"L": L}),
        "strongly-convex-samples": (SmoothStronglyConvexFunction, {"L": L, "mu": m}),
    }[assume]
    losses = [problem.declare_function(kind, **bounds) for _ in range(2)]
    x, y = problem.set_initial_point(), problem.set_initial_point()
    changes = [f.gradient(x) - f.gradient(y) for f in losses]
    z, g = x - y, (changes[0] + changes[1]) / 2
    problem.add_constraint((g - m * z) * (L * z - g) >= 0)
    problem.set_initial_condition(z**2 <= 1)
    first, second = ((z - eta * (change + decay * z)) ** 2 for change in changes)
    problem.set_performance_metric((first + second) / 2)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return problem.solve(solver="CLARABEL", verbose=0)
