"""Lemmas beside PEPit, and rates beside AutoLyap. Both peers give a float for one point, and no proof."""

import statistics
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import stepcert
from benchmarks.claims import pepit_grid
from benchmarks.timing import Row, seconds
from tests.lemmas.test_finding import OPEN, momentum

KNOWN = Path(__file__).parents[1] / "tests" / "lemmas" / "known.toml"


def autolyap_rate(method, components):
    from autolyap import IterationIndependent, SolverOptions
    from autolyap.problemclass import InclusionProblem

    search = IterationIndependent.LinearConvergence
    P, p, T, t = (*search.get_parameters_distance_to_solution(method), None, None)[:4]
    if T is None:  # operators have no function values
        P, p, T = P, None, p
    options = SolverOptions(backend="cvxpy", cvxpy_solver="CLARABEL")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = search.bisection_search_rho(
            InclusionProblem(components), method, P, T, p=p, t=t, S_equals_T=True, s_equals_t=True,
            remove_C3=True, tol=1e-6, solver_options=options, verbosity=0,
        )  # fmt: skip
    return found["rho"]


def methods():
    from autolyap import algorithms
    from autolyap.problemclass import Convex, LipschitzOperator, SmoothStronglyConvex, StronglyMonotone

    loss, fixed = SmoothStronglyConvex(0.1, 1), {"potential": "auto", "measure": "norm2(x - xs)"}
    yield "heavy ball", momentum(1, "1/2"), algorithms.HeavyBallMethod(1, 0.5), [loss]
    nesterov = algorithms.GradientNesterovMomentum(1, 0.5)
    yield "Nesterov", momentum(1, "1/2", "1/2"), nesterov, [loss]
    triple = momentum("9/5", "8/15", "8/27", "1/25")
    yield "triple momentum", triple, algorithms.TripleMomentum(0.04, 1), [SmoothStronglyConvex(0.04, 1)]
    splitting = fixed | {
        "given": "eta == 1",
        "functions": "f h",
        "vectors": "z xs",
        "assume": ["f is strongly_convex(1/10), smooth(1)", "h is convex", "xs minimizes f + h"],
        "steps": ["x = prox(f, eta, z)", "y = prox(h, eta, 2*x - z)"],
        "update": {"z": "z + y - x"},
    }
    yield "Douglas–Rachford", splitting, algorithms.DouglasRachford(1, 1, type="function"), [loss, Convex()]
    extragradient = fixed | {
        "given": "eta == 1/2",
        "operators": "F",
        "vectors": "x xs",
        "assume": ["F is strongly_monotone(1/10), lipschitz(1)", "F(xs) = 0"],
        "update": "x - eta*F(x - eta*F(x))",
    }
    operator = [StronglyMonotone(0.1), LipschitzOperator(1)]
    yield "extragradient", extragradient, algorithms.Extragradient(0.5, 0.5), [operator]


def run():
    times = [seconds(partial(stepcert.verify, claim), 3) for claim in stepcert.read_claims(KNOWN)]
    grid = seconds(pepit_grid)
    yield Row(f"verify, median of {len(times)} lemmas", statistics.median(times), "PEPit, 5×5 grid", grid, 2)
    yield Row("verify, the slowest of them", max(times))
    command = [sys.executable, "-m", "stepcert", "verify", KNOWN]
    for job, more in (("one lemma", ["--only", "proximal sgd"]), (f"all {len(times)} lemmas", [])):
        yield Row(
            f"command, {job}",
            seconds(partial(subprocess.run, command + more, check=True, capture_output=True), 3),
        )
    for name, keys, method, components in methods():
        ours, theirs = partial(stepcert.rate, "lemma", **keys), partial(autolyap_rate, method, components)
        job = f"rate, {name}: {float(ours().rate):.6f}"
        yield Row(job, seconds(ours), f"AutoLyap: {theirs():.6f}", seconds(theirs), 2)
    for name, keys in OPEN.items():
        yield Row(f"a potential, {name}", seconds(partial(stepcert.verify, "lemma", **keys), 1))
