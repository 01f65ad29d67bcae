"""The forms in which users hold an MDP, and Q-learning along a trajectory."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stepcert import MDP, InputError, LinearSA, grid_world, read_mdp, study
from stepcert_numerics.models import AsynchronousQ
from stepcert_numerics.simulation import simulate

MODELS = Path(__file__).parents[1] / "covariance" / "models"
COIN = {0: {0: [(0.5, 0, 0.0, False), (0.5, 1, 1.0, True)]}, 1: {0: [(1.0, 0, 9.0, False)]}}
STAY = np.eye(2)[:, None]


def test_rewards_may_depend_on_the_next_state():
    mdp = read_mdp(MODELS / "next-state-rewards.mdp.toml")
    assert_allclose(mdp.optimum, [2 / 3, 0], atol=1e-15)
    assert set(simulate(mdp, 1, 1, 64).iterates[:, 0, 0]) == {0, 1}  # drawn, not averaged


def test_action_first(tmp_path):
    path = tmp_path / "m.toml"
    path.write_text((MODELS / "action-first.mdp.toml").read_text() + 'layout = "action-first"')
    assert_allclose(read_mdp(path).q_star, [[24 / 11, 20 / 11], [15 / 11, 4]])
    P, R = np.random.default_rng(0).dirichlet(np.ones(3), (2, 2, 3))
    swapped = MDP(P.swapaxes(0, 1), R.swapaxes(0, 1), 0.5)
    assert_allclose(MDP(P, R, 0.5, layout="action-first").q_star, swapped.q_star)


def test_the_dictionary_of_gymnasium(tmp_path):
    """Nothing is added after a move that terminates, though it leads to a state of some value."""
    assert_allclose(MDP(COIN, gamma=0.5).optimum, [2 / 3, 9 + 1 / 3])
    path = tmp_path / "m.toml"
    path.write_text("gamma = 0.5\nP.0.0 = [[0.5, 0, 0, false], ['1/2', 1, 1, 1]]\nP.1.0 = [[1, 0, 9, false]]")
    assert_allclose(read_mdp(path).optimum, [2 / 3, 9 + 1 / 3])


def test_with_one_action_a_trajectory_has_the_moments_of_td():
    P, rewards = np.array([[0.8, 0.2, 0], [0.1, 0.6, 0.3], [0.5, 0, 0.5]]), np.array([1.0, 0, -2])
    theory = LinearSA.from_td(P, rewards, 0.7, sampling="markov").average(0.4, 30)
    model = AsynchronousQ(MDP(P[:, None], rewards[:, None], 0.7))
    errors = simulate(model, 0.4, 30, 40_000).sums[:, 0] / 30 - model.optimum - theory.bias
    for draws, mean in ((errors, 0), (errors**2, theory.covariance.diagonal())):
        assert (abs(draws.mean(axis=0) - mean) < 5 * draws.std(axis=0) / 200).all()


def test_a_trajectory_without_noise_learns_q_star():
    model = AsynchronousQ(grid_world(0), restart=8)
    assert_allclose(simulate(model, 0.5, 50_000, 2).iterates[0, 0], model.optimum, atol=1e-9)


def test_a_study_along_a_trajectory(cli, tmp_path):
    results = study("grid", sampling="markov", eta=0.3, replications=32, out=tmp_path)
    assert results.tables[0].setting.ns == (36_000, 72_000, 180_000)
    with pytest.raises(InputError, match="other settings"):
        study("grid", sampling="markov", restart=8, eta=0.3, replications=32, out=tmp_path)
    text = cli("reproduce", "--sampling", "markov", "--restart", 8, "--n", 2000, "--replications", 16).stdout
    assert "along a trajectory" in text and "The optimum is 3.122." in text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MDP(COIN, [[0], [0]], 0.5), "dictionary P and gamma="),
        (lambda: MDP(STAY, gamma=0.5), "rewards is missing"),
        (lambda: MDP(STAY, [[1, 2]], 0.5), "state × action, 2 × 1"),
        (lambda: MDP(STAY, [[1], [2]], 0.5, layout="sas"), "choose state-first or action-first"),
        (lambda: MDP(STAY, np.ma.masked_equal([[1], [2]], 2), 0.5), r"rewards\[1, 0\].*masked"),
        (lambda: MDP({1: COIN[1]}, gamma=0.5), "keys are 0, 1, 2"),
        (lambda: MDP({0: COIN[0]}, gamma=0.5), r"a next state in P\[0\]\[0\]"),
        (lambda: MDP(COIN | {1: {0: [], 1: []}}, gamma=0.5), "state 1 has 2 actions"),
        (lambda: MDP({0: {0: [(0.5, 0, 0, False)]}}, gamma=0.5), r"P\[0, 0\] sums to 0.5"),
        (lambda: AsynchronousQ(MDP(STAY, [[1], [2]], 0.5)), "several closed classes"),
        (lambda: AsynchronousQ(grid_world(), restart=3), "not pinned"),
        (lambda: AsynchronousQ(grid_world(), restart=np.ones(12)), "not pinned"),
        (lambda: AsynchronousQ(grid_world(), [[0.5, 0, 0, 0.5]] * 12), "never takes action 1"),
        (lambda: study("grid", sampling="markov", coordinate=12), "never updates coordinate 12"),
        (lambda: study("linear", sampling="markov"), "is for Q-learning"),
        (lambda: study("grid", restart=0), "are for a trajectory"),
    ],
)
def test_bad_call(call, message):
    with pytest.raises(InputError, match=message):
        call()
