"""TD models: the sampling left open, episodes, and off-policy divergence."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stepcert import LinearSA, UnstableStepError, read_model
from tests.covariance.test_markov import STICKY_TD

MODELS = Path(__file__).parent / "models"


@pytest.fixture
def sticky(tmp_path):
    path = tmp_path / "sticky.toml"
    path.write_text("P = {}\nrewards = {}\ngamma = {}\nfeatures = {}\n".format(*STICKY_TD))
    return path


@pytest.mark.parametrize("weights", [None, [1, 2, 1]], ids=["no weights", "the stationary weights"])
def test_an_open_sampling_hands_out_no_unsafe_step(weights):
    model = LinearSA.from_td(*STICKY_TD, state_weights=weights)
    both = model.by_sampling()
    assert both["independent"].max_step() == pytest.approx(4.0227955389)
    assert model.sampling is None and model.max_step() == pytest.approx(2.5900119565)
    assert both["independent"].is_stable(3.22) and not model.is_stable(3.22)
    for method in (model.solve, model.exact, model.stationary_covariance):
        with pytest.raises(UnstableStepError, match="when the samples follow the chain"):
            method(3.22)
    best = model.best_step(10_000)
    assert best == pytest.approx(both["markov"].best_step(10_000), rel=0.02)
    assert best < both["independent"].best_step(10_000) / 2


def test_an_open_sampling_gives_no_figure_in_silence():
    model = LinearSA.from_td(*STICKY_TD)
    with pytest.warns(UserWarning, match="drawn independently") as caught:
        Lambda = model.stationary_covariance(0.1)
    assert caught[0].filename == __file__
    assert_allclose(Lambda, LinearSA.from_td(*STICKY_TD, sampling="independent").stationary_covariance(0.1))


def test_the_command_shows_both_samplings(cli, sticky, tmp_path):
    options = "--eta", 0.1, "--exact", "--lag", 1, "--steps", 100
    found = json.loads(cli("covariance", sticky, *options, "--json").stdout)
    markov, independent = found["samplings"].values()
    assert found["max_step"] == markov["max_step"] < independent["max_step"]
    assert found["stationary_covariance"] == independent["stationary_covariance"]
    assert markov["stationary_mean"] == pytest.approx([2.1986245, 2.95848387])
    assert markov["exact"]["stationary_mean"] == ["2009855/914142", "136750/46223"]
    stated = json.loads(cli("covariance", sticky, *options, "--sampling", "markov", "--json").stdout)
    assert stated == markov | {"notes": []}
    text = cli("covariance", sticky, "--eta", 0.1, "--plot", tmp_path / "both.png").stdout
    assert "under both samplings" in text and "Σᵢᵢ trajectory" in text and "174.485" in text


def test_a_step_that_one_sampling_cannot_take_exits_1(cli, sticky):
    result = cli("covariance", sticky, "--eta", 3.22)
    assert (
        result.exit_code == 1
        and "independent samples, the limit is 4.022795539, and this step is stable" in result.stdout
    )
    assert cli("covariance", sticky, "--eta", 3.22, "--sampling", "independent").exit_code == 0


def test_a_model_file_takes_transitions(cli, tmp_path):
    path = tmp_path / "m.toml"
    path.write_text("A = [1, 10]\nb = [1, 0]\ntransitions = [[0, 1], [1, 0]]")
    assert "some shorter steps are not" in cli("covariance", path, "--eta", 1).stdout
    assert "Stationary mean: 64 runs" in cli("covariance", path, "--eta", 0.1, "--simulate").stdout
    assert "--sampling has no meaning" in cli("covariance", path, "--sampling", "markov").stderr


@pytest.mark.parametrize(("name", "value"), [("star-offpolicy", "-0.239"), ("two-state-offpolicy", "-0.2")])
@pytest.mark.parametrize("options", [[], ["--eta", 0.01, "--exact"], ["--steps", 100]])
def test_off_policy_divergence_is_named(cli, name, value, options):
    result = cli("covariance", MODELS / f"{name}.model.toml", *options)
    assert result.exit_code == 1 and "no step size is stable" in result.stdout
    assert f"λ = {value}" in result.stdout and "−A" not in result.stdout


def test_episodes_in_three_forms():
    by_visits = read_model(MODELS / "episodic.model.toml")
    assert_allclose(by_visits.theta_star, [-1.5, -1])
    assert by_visits.max_step() == pytest.approx(2) and by_visits.exact_max_step() == 2
    P = np.array([[0, 0.5, 0.5], [0, 0, 1], [0, 0, 1]])
    by_restart = LinearSA.from_td(P, [-1, -1, 0], 1, restart=0, sampling="markov")
    one, other = by_visits.by_sampling()["markov"].exact("1/2"), by_restart.exact("1/2")
    assert by_restart.names == ("state 0", "state 1")
    assert (one.long_run_covariance == other.long_run_covariance).all()
    # The same trajectory, as a chain on its three transitions.
    A = [[[1, -1], [0, 0]], [[1, 0], [0, 0]], [[0, 0], [0, 1]]]
    moves = [[0, 0, 1], [0.5, 0.5, 0], [0.5, 0.5, 0]]
    by_hand = LinearSA.from_samples(A, [[-1, 0], [-1, 0], [0, -1]], transitions=moves).exact("1/2")
    assert (by_hand.long_run_covariance == other.long_run_covariance).all()
    P[2] = [1, 0, 0]  # an end that leads back takes a step of its own, in which nothing moves
    idle = LinearSA.from_td(P, [-1, -1, 0], 1, np.eye(3, 2), sampling="markov")
    assert_allclose(idle.theta_star, [-1.5, -1])
    assert idle.max_step() == pytest.approx(2)


def test_episodes_that_never_turn_back_have_a_sharp_limit():
    """Each entry is multiplied by 1 − η once an episode. Together they form one long Jordan block."""
    P = np.eye(13, k=1)
    P[-1, -1] = 1
    limit = LinearSA.from_td(P, 1 - np.eye(13)[-1], 1, restart=0, sampling="markov").limit
    assert (limit.step, limit.trusted_digits) == (pytest.approx(2, rel=1e-9), 9)
