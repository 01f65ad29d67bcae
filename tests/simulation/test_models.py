import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepcert_numerics.models import (
    MDP,
    FiniteSum,
    GaussianLSA,
    LinearRegression,
    LogisticRegression,
    OwnStep,
    SampledLSA,
    TableRegression,
    grid_world,
)
from stepcert_numerics.models.base import covariance_root
from stepcert_numerics.models.choice import Choice
from stepcert_numerics.simulation import simulate
from stepcert_theory.errors import InputError
from tests.simulation.test_kernels import MODELS

STAY = np.eye(2)[:, None]  # two states, one action


@pytest.mark.parametrize("name", [name for name in MODELS if name != "own"])
def test_the_mean_step_vanishes_at_the_optimum_and_not_beside_it(name):
    model, count = MODELS[name], 20_000

    def mean_move_in_standard_errors(start):
        moves = simulate(model, 0.5, 1, count, start=start).iterates[:, 0] - start
        return np.abs(moves.mean(axis=0) / (moves.std(axis=0) / np.sqrt(count) + 1e-9)).max()

    assert mean_move_in_standard_errors(model.optimum) < 5.5
    assert mean_move_in_standard_errors(1 - model.optimum) > 5.5


def test_q_star_of_the_papers_grid():
    Q = grid_world().q_star.reshape(3, 4, 4)
    assert Q[0, 0] == pytest.approx([3.122, 1.8098, 3.122, 4.58])
    assert Q[1, 2] == pytest.approx([6.2, 3.122, 4.58, -10])
    assert (Q[0, 3] == 10).all() and (Q[1, 3] == -10).all() and (Q[1, 1] == 0).all()


@pytest.mark.parametrize("name", ["mdp", "bounded mdp", "slippery grid"])
def test_q_star_is_the_limit_of_plain_value_iteration(name):
    mdp = MODELS[name]
    Q = np.zeros(mdp.dimension)
    for _ in range(400):
        Q = mdp.bellman(Q)
    np.testing.assert_allclose(mdp.q_star, Q, atol=1e-12)


def test_q_star_with_gamma_near_one():
    assert MDP(STAY, [[1], [2]], 1 - 2.0**-30).q_star.ravel() == pytest.approx([2.0**30, 2.0**31])


def test_a_slip_goes_sideways():
    up_from_the_bottom = grid_world(slip=0.2).transitions[10, 0]
    assert {s: p for s, p in enumerate(up_from_the_bottom) if p} == pytest.approx({6: 0.8, 9: 0.1, 11: 0.1})


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30).filter(any))
def test_the_alias_table_has_the_law_that_it_was_given(weights):
    law = np.array(weights) / sum(weights)
    (keep,), (alias,) = Choice.of(law[None])
    mass = keep + np.bincount(alias, 1 - keep, len(law))
    np.testing.assert_allclose(mass / len(law), law, atol=1e-12)


def test_a_singular_covariance_in_mixed_units_keeps_every_entry():
    covariance = np.outer([1e8, 1e-8, 0], [1e8, 1e-8, 0])
    root = covariance_root("it", covariance, 3)
    np.testing.assert_allclose(root @ root.T, covariance, rtol=1e-12)


def test_a_coupled_step_hands_both_runs_the_same_noise():
    model = GaussianLSA([[2.0]], [[1.0]])
    one, other = model.coupled_step(np.ones(1), np.zeros(1), model.draw(np.random.default_rng(0)), 0.1)
    assert one - other == pytest.approx(0.8)
    assert other != 0


def test_one_bend_for_each_sample_serves_every_coordinate():
    loss = FiniteSum([np.eye(2)], [[1, 2]], [3])
    assert loss.optimum + 3 * np.tanh(loss.optimum) == pytest.approx([1, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MDP(STAY, [[1], [2]], 1), "gamma must be"),
        (lambda: MDP(STAY, [[1], [2]], [0.5]), "be one number"),
        (lambda: MDP(STAY / 2, [[1], [2]], 0.5), r"transitions\[0, 0\] sums to 0.5"),
        (lambda: MDP([[[1, 0]], [[2, -1]]], [[1], [2]], 0.5), r"transitions\[1, 0, 1\] is -1"),
        (lambda: MDP(np.eye(2)[None], [[1], [2]], 0.5), "state × action × next state; say layout"),
        (lambda: MDP(STAY, [[1], [2, 3]], 0.5), "rows of one length"),
        (lambda: MDP(STAY, [[1], [np.nan]], 0.5), "NaN"),
        (lambda: MDP(STAY, [[1], [2]], 0.5, noise=-1), "0 or more"),
        (lambda: MDP(STAY, [[1], [2]], 0.5, pinned={2: 0}), "pinned state.*0 to 1"),
        (lambda: grid_world(slip=2), "probability"),
        (lambda: grid_world(shape=(2, 2)), r"\(0, 3\) is outside"),
        (lambda: grid_world(shape=(1000, 1000)), "number of cells"),
        (lambda: LinearRegression(2.5), "whole number"),
        (lambda: LinearRegression(True), "whole number"),
        (lambda: LinearRegression(2, noise=-1), "0 or more"),
        (lambda: LogisticRegression(2, design_covariance=[[1, 2], [2, 1]]), "semidefinite"),
        (lambda: LogisticRegression(2, design_covariance=[[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: SampledLSA([[[1]]], [[1]], [0]), "all zero"),
        (lambda: SampledLSA([[[0]]], [[1]]).optimum, "singular"),
        (lambda: TableRegression(np.empty((0, 2)), []), "no samples"),
        (lambda: FiniteSum([[[0]]], [[2]], [1]).optimum, "optimum"),
        (lambda: OwnStep(max, 1, 1).optimum, "optimum="),
    ],
)
def test_bad_models_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
