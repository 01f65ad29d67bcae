"""The checks agree with the right formulas, whatever the seed."""

import numpy as np
import pytest

from stepcert import InputError, LinearSA, formula
from stepcert.strategies.linear import has_eighth_moments
from stepcert_proofs.simulated import FALSE_ALARM_RATE, NAMES, instances, predictions, run
from stepcert_proofs.simulated.results import BIAS_ALLOWANCE


@pytest.mark.parametrize("name", NAMES)
def test_the_right_formulas_agree(name, simulations):
    assert simulations[name].agrees, simulations[name].summary


def test_the_checks_share_the_stated_rate(simulations):
    assert sum(s.false_alarm_rate for s in simulations.values()) == pytest.approx(FALSE_ALARM_RATE)


def test_the_seed_decides_the_numbers():
    once, again, other = (run("stationary-covariance", seed) for seed in (7, 7, 8))
    assert once == again
    assert all(a.observed != b.observed for a, b in zip(once.comparisons, other.comparisons, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_50_seeds_agree_and_bear_out_the_standard_errors(name, record_property):
    runs = [run(name, seed) for seed in range(1, 51)]
    assert [s.summary for s in runs if not s.agrees] == []

    deviations = np.array([[c.deviation for c in s.comparisons] for s in runs])
    two_sided = np.array([c.relation == "=" for c in runs[0].comparisons])
    means = deviations.mean(axis=0)
    bias = np.where(two_sided, abs(means), means).max()
    spread = deviations[:, two_sided].std(axis=0, ddof=1).max(initial=0)
    worst = max(s.worst.excess for s in runs)
    record_property("figures", f"bias {bias:.2f}, spread {spread:.2f}, worst {worst:.2f}")
    assert bias < BIAS_ALLOWANCE
    assert spread < 1.6  # a standard deviation of 1, estimated from 50 values, has the standard error 0.1


@pytest.mark.parametrize(
    ("name", "seed", "message"),
    [
        ("lemma-B.4", 0, "choose from stationary-covariance"),
        *(("regression", s, "seed") for s in (-1, 1.5, "1")),
    ],
)
def test_bad_input_is_no_verdict(name, seed, message):
    with pytest.raises(InputError, match=message):
        run(name, seed)


def test_predictions_equal_those_of_the_solver():
    lsa, eta = instances.SKEW_LSA, instances.SKEW_LSA_STEP
    model, known = LinearSA.from_samples(lsa.A, lsa.b, lsa.weights), predictions.covariances(lsa, eta)
    np.testing.assert_allclose(known.stationary, model.stationary_covariance(eta), rtol=1e-10)
    np.testing.assert_allclose(known.long_run, model.long_run_covariance(eta), rtol=1e-10)


def test_simulated_covariances_have_light_tails():
    lsa = instances.SKEW_LSA
    assert has_eighth_moments(lsa.A, lsa.weights, instances.SKEW_LSA_STEP)
    # By rotation invariance, the eighth moment of regression is stable iff E‖(I − ηxxᵀ)e₁‖⁸ < 1.
    nodes, weights = np.polynomial.hermite_e.hermegauss(9)
    x = np.stack(np.meshgrid(nodes, nodes, nodes), axis=-1)
    squares = ((np.eye(3)[0] - instances.REGRESSION_STEP * x * x[..., :1]) ** 2).sum(axis=-1)
    assert np.einsum("ijk,i,j,k", squares**4, *[weights / weights.sum()] * 3) < 1


@pytest.mark.parametrize("loss", [instances.MILD_LOSS, instances.MILD_QUADRATIC_LOSS])
def test_the_limit_theorem_for_sgd_is_tested_within_both_lemmas(loss):
    for lemma in ("B.1", "B.2"):
        assert formula(f"lemma-{lemma}/max-step")(**loss.constants) > instances.MILD_STEP


def test_the_greedy_action_of_the_linear_mdp_cannot_change():
    mdp = instances.CLEAR_MDP
    least, most = (mdp.rewards + sign * np.sqrt(3) * mdp.noise for sign in (-1, 1))
    lowest_value, highest_value = least[:, 0].min() / (1 - mdp.gamma), most.max() / (1 - mdp.gamma)
    assert lowest_value > most[:, 1].max() + mdp.gamma * highest_value
