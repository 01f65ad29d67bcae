"""The logistic and Poisson losses, and the ridge penalty."""

import json

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit

from stepcert import InputError, LinearSA

RNG = np.random.default_rng(0)
X = np.column_stack([np.ones(300), RNG.uniform(-1.5, 1.5, size=(300, 2))])
Z = X @ [0.7, 1, -0.5]
TARGETS = {"logistic": 1.0 * (RNG.random(300) < expit(Z)), "poisson": RNG.poisson(np.exp(Z)), "squared": Z**2}
MEANS = {"logistic": expit, "poisson": np.exp, "squared": lambda z: z}


@pytest.fixture(scope="module")
def fair():
    data = sm.datasets.fair.load_pandas()
    features = (data.exog - data.exog.mean()) / data.exog.std(ddof=0)
    return LinearSA.from_table(features, data.endog > 0, intercept=True, loss="logistic")


@pytest.mark.parametrize(("loss", "family"), [("logistic", "Binomial"), ("poisson", "Poisson")])
def test_a_short_step_gives_the_optimum_and_sandwich_of_statsmodels(loss, family):
    raw = X * [1, 1e4, 1e-3] + [0, 3e4, 0]
    fit = sm.GLM(TARGETS[loss], raw, getattr(sm.families, family)()).fit(cov_type="HC0", tol=1e-13)
    model = LinearSA.from_table(raw, TARGETS[loss], loss=loss)
    assert_allclose(model.theta_star, fit.params, 1e-8)
    assert_allclose(model.long_run_covariance(1e-8 * model.max_step()), 300 * fit.cov_params(), 1e-6)


@pytest.mark.parametrize("loss", TARGETS)
def test_the_model_is_that_of_the_hessians_and_gradients(loss):
    y, weights, mean = TARGETS[loss], np.arange(300) % 3, MEANS[loss]
    model = LinearSA.from_table(X, y, weights, loss=loss, ridge=0.3)
    theta = model.theta_star
    gradients = (mean(X @ theta) - y)[:, None] * X + 0.3 * theta
    assert abs(weights @ gradients).max() < 1e-10
    curvatures = (mean(X @ theta + 1e-5) - mean(X @ theta - 1e-5)) / 2e-5
    A = curvatures[:, None, None] * X[:, :, None] * X[:, None] + 0.3 * np.eye(3)
    plain = LinearSA.from_samples(A, A @ theta - gradients, weights)
    assert model.max_step() == pytest.approx(plain.max_step())
    assert_allclose(model.long_run_covariance(0.05), plain.long_run_covariance(0.05), 1e-7)
    assert_allclose(model.average(0.05, 30).covariance, plain.average(0.05, 30).covariance, 1e-7)
    constants, spectra = model.constants(), np.linalg.eigvalsh(A[weights > 0])
    assert [constants.local_m, constants.local_L] == pytest.approx(
        [np.linalg.eigvalsh(plain.A)[0], spectra.max()]
    )
    assert constants.m <= constants.local_m + 1e-12 and constants.local_L <= (constants.L or np.inf) + 1e-12
    assert (constants.L is None) == (loss == "poisson") and (constants.m == 0.3) == (loss != "squared")


def test_ridge_in_fractions_and_with_more_columns_than_rows():
    assert str(LinearSA.from_table([[1, 1]], [3], ridge="1/2").exact(0.1).theta_star[0]) == "6/5"


def test_the_bias_on_the_fair_table(fair):
    assert_allclose(fair.solve(0.1).stationary_bias[:3], [-0.0779, -0.0868, -0.0420], atol=1e-4)
    assert_allclose(fair.average(0.1, 10**12).bias, fair.solve(0.1).stationary_bias, atol=1e-9)


@pytest.mark.parametrize("eta", [0.05, 0.1])
def test_the_bias_is_within_a_tenth_of_a_long_run(fair, eta):
    bias, runs = fair.solve(eta).stationary_bias, fair.simulate(eta).stationary_mean
    assert np.linalg.norm(runs.standard_error) < 0.02 * np.linalg.norm(bias)
    assert np.linalg.norm(runs.value - fair.theta_star - bias) < 0.1 * np.linalg.norm(bias)


def test_the_poisson_bias_against_a_long_run():
    model = LinearSA.from_table(X, TARGETS["poisson"], loss="poisson")
    bias, runs = model.solve(0.01).stationary_bias, model.simulate(0.01).stationary_mean
    assert np.linalg.norm(runs.value - model.theta_star - bias) < 0.1 * np.linalg.norm(bias)


def test_the_best_step_weighs_bias_against_variance(fair):
    steps = [fair.best_step(n) for n in (10**3, 10**5, 10**7)]
    assert steps[0] > 5 * steps[1] > 25 * steps[2]
    errors = [fair.average(eta, 10**5).mean_squared_error for eta in steps[1] * np.array([1, 0.9, 1.1])]
    assert errors[0] == min(errors)


def test_runs_choose_the_step_where_they_contradict_the_linearised_error(fair):
    data = sm.datasets.anes96.load_pandas().data
    features = data[["selfLR", "age", "educ", "income"]]
    raw, n = LinearSA.from_table(features, data["vote"], intercept=True, loss="logistic"), 200_000
    linearised = 0.00188  # its first-order bias cancels the slow start, on paper only
    promised, measured = raw.average(linearised, n).mean_squared_error, raw.measured_error(linearised, n)
    assert measured.contradicts(promised) and measured.value > 10 * promised
    assert raw.measured_error(raw.best_step(n), n).value < measured.value / 2
    assert not fair.measured_error(0.01, 10**5).contradicts(fair.average(0.01, 10**5).mean_squared_error)


def test_the_command_says_what_the_runs_found(cli, tmp_path):
    def output(loss, y, *options):
        np.savetxt(tmp_path / "t.csv", y, header="y", comments="")
        command = "covariance", tmp_path / "t.csv", "--target", "y", "--intercept", "--loss", loss
        return " ".join(cli(*command, *options).stdout.split())

    labels, counts = TARGETS["logistic"], [*[0, 2] * 499, 1, 2000]
    near = output("logistic", labels, "--steps", 1000)
    assert "32 runs on the loss itself" in near and "does not hold" not in near
    assert "does not hold" in output("logistic", labels, "--steps", 100, "--eta", 0.1, "--start", 30)
    long = output("logistic", labels, "--steps", 10**9)
    assert "of the linearised SGD" in long and "too many steps" in long
    assert "overflowed" in output("poisson", counts, "--steps", 1000, "--eta", 0.5)
    found = json.loads(output("poisson", counts, "--steps", 1000, "--eta", 0.5, "--json"))
    assert found["average"]["measured"]["value"] is None
    assert "runs on the loss" not in output("squared", counts, "--steps", 1000)


def test_one_large_count_bounds_the_best_step():
    model = LinearSA.from_table(np.ones(1000), [*[0, 2] * 499, 1, 2000], loss="poisson")
    assert model.best_step(100) < 2 / 1990 < model.max_step() / 100
    with pytest.raises(InputError, match="overflowed"):
        model.simulate(0.5, replications=2)


def test_labels_of_either_sign():
    one, other = (
        LinearSA.from_table(X, y, loss="logistic") for y in (TARGETS["logistic"], 2 * TARGETS["logistic"] - 1)
    )
    assert_allclose(one.theta_star, other.theta_star)


RARE = np.column_stack([X, np.arange(300) < 3])


@pytest.mark.parametrize(
    ("rows", "y", "loss", "message"),
    [
        (X, Z > 0, "logistic", "separable: 300 of the 300 rows"),
        (X, np.ones(300), "logistic", "separable"),
        (RARE, np.maximum(TARGETS["logistic"], RARE[:, 3]), "logistic", "3 of the 300 rows .* by 'x4',"),
        (RARE, TARGETS["poisson"] * (1 - RARE[:, 3]), "poisson", "3 of the 300 rows .* by 'x4',"),
    ],
)
def test_separable_data_are_named_and_a_ridge_mends_them(rows, y, loss, message):
    with pytest.raises(InputError, match=message):
        LinearSA.from_table(rows, y, loss=loss)
    assert LinearSA.from_table(rows, y, loss=loss, ridge=1e-6).max_step() > 0


BAD_CALLS = {
    "is 2 in row 2.*needs 0 and 1": lambda: LinearSA.from_table([1, 2], [1, 2], loss="logistic"),
    "counts of 0 or more": lambda: LinearSA.from_table([1, 2], [1, -2], loss="poisson"),
    "choose squared or logistic or poisson": lambda: LinearSA.from_table([1, 2], [1, 2], loss="hinge"),
    "must not be negative": lambda: LinearSA.from_table([1, 2], [1, 2], ridge=-1),
    "no fraction": lambda: LinearSA.from_table([1, 2], [1, 2], loss="poisson").exact(0.01),
    "a larger one": lambda: LinearSA.from_table([1, -1], [1, 0], loss="logistic", ridge=1e-200),
    "use `from_table`": lambda: LinearSA.from_gaussian_regression(2).constants(),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_call(message):
    with pytest.raises(InputError, match=message):
        BAD_CALLS[message]()


def test_the_command_names_the_loss_and_points_to_the_logistic_one(cli, tmp_path):
    path = tmp_path / "t.csv"
    np.savetxt(
        path, np.column_stack([X[:, 1:], TARGETS["logistic"]]), delimiter=",", header="a,b,y", comments=""
    )
    command = "covariance", path, "--target", "y", "--intercept"
    text = cli(*command).stdout
    assert "add --loss logistic" in text and "SGD on the squared loss" in text
    assert "--loss" not in cli(*command, "--loss", "squared").stdout
    text = cli(*command, "--loss", "logistic", "--ridge", "1/100", "--steps", 1000).stdout
    assert "logistic loss" in text and "plus 0.01·‖θ‖²/2" in text and "are local" in text and "bias" in text
    found = json.loads(cli(*command, "--loss", "logistic", "--eta", 0.1, "--json").stdout)
    model = LinearSA.from_table(X, TARGETS["logistic"], loss="logistic")
    assert_allclose(found["stationary_mean"], model.stationary_mean(0.1))
    assert (found["loss"], found["local"], found["constants"]["m"]) == ("logistic", True, 0)
    assert "leave out --sampling" in cli(*command, "--sampling", "markov").stderr
