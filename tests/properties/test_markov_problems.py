"""Along random chains, runs have the moments that theory gives. The rate of false alarms is as next door."""

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from stepcert import InputError, LinearSA
from stepcert.strategies import MarkovProblem, hurwitz_matrices, markov_chains, markov_problems
from stepcert_numerics.chains import closed_classes
from stepcert_numerics.simulation import simulate
from stepcert_proofs.simulated import Simulation
from stepcert_proofs.simulated.comparing import compare, compare_symmetric, mean_products
from tests.properties.test_theory_matches_runs import RATE, SEED, fractions


def runs_agree(problem, theory, n):
    start = problem.optimum + 1
    known = theory.average(problem.eta, n, start)
    sums = simulate(problem, problem.eta, n, 2**15, start=start, seed=SEED).sums
    errors = sums / n - problem.optimum - known.bias
    comparisons = compare("mean", errors[:, 0], "=", 0 * start)
    comparisons += compare_symmetric("covariance", mean_products(errors, errors), known.covariance)
    return Simulation("property", "this model", tuple(comparisons), RATE).agrees


@given(markov_problems(hurwitz_matrices(max_dimension=3), max_step_fraction=0.5), st.integers(2, 6))
def test_the_average_of_a_few_steps(problem, n):
    """A few steps have bounded outcomes, whatever the tails of the stationary law."""
    assert runs_agree(problem, problem.model, n)


def test_the_theory_of_independent_samples_would_not_pass():
    problem = MarkovProblem([[[0.5]], [[1.5]]], [[1], [0]], [[0.75, 0.25], [0.25, 0.75]], 0.5)
    assert runs_agree(problem, problem.model, 4)
    assert not runs_agree(problem, LinearSA.from_samples(problem.A, problem.b), 4)


@given(
    markov_problems(hurwitz_matrices(max_dimension=2), markov_chains(kind="mixing"), max_step_fraction=0.2)
)
@settings(max_examples=10)
def test_the_stationary_moments(problem):
    known, runs = (
        problem.model.solve(problem.eta),
        simulate(problem, problem.eta, 6000, 2048, start=problem.optimum, seed=SEED),
    )
    errors = runs.iterates - known.stationary_mean
    comparisons = compare("mean", errors[:, 0], "=", 0 * problem.optimum)
    comparisons += compare_symmetric("Λ", mean_products(errors, errors), known.stationary_covariance)
    simulation = Simulation("property", "this model", tuple(comparisons), RATE)
    assert simulation.agrees, simulation.summary


@given(markov_problems(), fractions)
def test_every_shorter_step_is_stable(problem, fraction):
    assert problem.model.is_stable(fraction * problem.eta)


@given(markov_chains(max_states=8))
def test_chains_are_irreducible(P):
    assert P.sum(axis=1) == pytest.approx(1) and len(closed_classes(P)[0]) == len(P)


@pytest.mark.parametrize(
    "wanted",
    [
        lambda P: P.diagonal().min() > 0.95,
        lambda P: len(P) > 3 and np.sort(abs(np.linalg.eigvals(P)))[-3] > 1 - 1e-9,
        lambda P: P.diagonal().max() < 0.7 and np.sort(np.linalg.eigvals(P).real)[-2] > 0.95,
    ],
    ids=["sticky", "a period above 2", "nearly reducible"],
)
def test_hard_chains_come_up(wanted):
    assert wanted(find(markov_chains(), wanted, settings=settings(max_examples=2000, phases=["generate"])))


@pytest.mark.parametrize(
    "call", [lambda: markov_chains(kind="slow"), lambda: markov_problems(chains=np.eye(2))]
)
def test_bad_options(call):
    with pytest.raises(InputError):
        call()
