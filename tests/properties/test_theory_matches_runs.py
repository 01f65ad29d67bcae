"""On random models, contraction and covariance are what the formulas say.

Hypothesis draws the model and never the Monte Carlo seed, and nothing steers it towards large
deviations; it shrinks only after a failure. So each example is one trial at `RATE`. There are
fewer than 1,000 of them, which keeps the chance of a false alarm in this file below 1e-6.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics.simulation import simulate
from proofs_checks.simulated import Simulation, contractions, moments, predictions
from proofs_checks.simulated.comparing import compare, compare_symmetric, mean_products
from stepcert.strategies import hurwitz_matrices, linear_problems, mdps, parts, strongly_convex_losses
from theory.formulas import formula
from theory.updates import lsa_step

RATE = 1e-9
SEED = (0,)
REPLICATIONS = 4096

fractions = parts.numbers(0.999, 0.05)
light_tailed = linear_problems(hurwitz_matrices(max_dimension=3), light_tails=True)
near_the_limit = linear_problems(min_step_fraction=0.8)


def assert_agree(comparisons):
    simulation = Simulation("property", "this model", tuple(comparisons), RATE)
    assert simulation.agrees, simulation.summary


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-6 * np.abs(expected).max())


def draw_point(data, model):
    return 4 * data.draw(parts.arrays(model.dimension))


def draw_starts(data, model):
    one, gap = draw_point(data, model), draw_point(data, model)
    return one, one + (gap if gap.any() else 1.0)


def exact_step(problem):
    """The matrix that one real update applies to E zzᵀ, where z = (θ − θ*, 1)."""
    d, operator = problem.dimension, 0
    for A, b, weight in zip(problem.A, problem.b, problem.weights, strict=True):
        affine = np.eye(d + 1)
        affine[:d, :d] = lsa_step(np.eye(d), A, 0, problem.eta)
        affine[:d, d] = lsa_step(problem.optimum, A, b, problem.eta) - problem.optimum
        operator = operator + weight * np.kron(affine, affine)
    return operator


@given(light_tailed)
def test_simulated_covariances_match(problem):
    """The runs start with the predicted moments, so a right prediction holds at every step, without bias."""
    eta, known = problem.eta, predictions.covariances(problem, problem.eta)
    steps = int(min(3 / problem.model.contraction(eta).gap, 1000)) + 3
    start = np.random.default_rng(SEED).multivariate_normal(problem.optimum, known.stationary, REPLICATIONS)
    runs = simulate(problem, eta, [steps - 2, steps], REPLICATIONS, start=start, seed=SEED)
    early, late = np.split(runs.iterates - problem.optimum, 2, axis=1)
    lag = formula("lag-covariance")(A=known.A, Lambda=known.stationary, eta=eta, k=2)
    # The sum plus a multiple of θₙ − θ₀ is a martingale, whose covariance is exactly nΣ.
    boundary = np.linalg.inv(eta * known.A) - np.eye(problem.dimension)
    total = runs.sums[:, -1] - steps * problem.optimum + (runs.iterates[:, -1] - start) @ boundary.T
    assert_agree(
        compare_symmetric("Λ", mean_products(late, late), known.stationary)
        + compare("lag 2", mean_products(early, late), "=", lag)
        + compare_symmetric("Σ", mean_products(total[:, None], total[:, None]) / steps, known.long_run)
    )


@given(near_the_limit)
def test_propagated_covariances_match_near_the_limit(problem):
    d, eta, known = problem.dimension, problem.eta, predictions.covariances(problem, problem.eta)
    moments = np.linalg.matrix_power(exact_step(problem), 2**24)[:, -1].reshape(d + 1, d + 1)
    Lambda = moments[:d, :d] / moments[d, d]
    assert_close(Lambda, known.stationary)
    assert_close(Lambda, problem.model.stationary_covariance(eta))
    later = np.linalg.solve(eta * known.A, Lambda)  # Λ, and all its images under the mean step
    assert_close(later + later.T - Lambda, known.long_run)
    assert_close(later + later.T - Lambda, problem.model.long_run_covariance(eta))


@given(near_the_limit)
def test_second_moments_grow_just_past_the_limit(problem):
    def radius(eta):
        steps = np.eye(problem.dimension) - eta * problem.A
        operator = np.tensordot(problem.weights, [np.kron(step, step) for step in steps], 1)
        return np.abs(np.linalg.eigvals(operator)).max()

    assert radius(problem.eta) < 1 < radius(1.05 * problem.model.max_step())


@given(linear_problems(), st.data())
def test_coupled_lsa_contracts_in_its_own_norm(problem, data):
    """Three steps have bounded outcomes, none of them rare, however near the limit the step is."""
    contraction = problem.model.contraction(problem.eta)
    gaps = contractions.differences(problem, problem.eta, draw_starts(data, problem), 3, SEED)
    sizes = np.einsum("rti,ij,rtj->rt", gaps, contraction.norm, gaps, optimize=True)
    assert contraction.rate < 1
    assert_agree(contractions.one_step("squared distance", sizes, "<=", contraction.rate))


@given(strongly_convex_losses(), fractions, st.data())
def test_lemma_b1(loss, fraction, data):
    known = {"eta": fraction * formula("lemma-B.1/max-step")(**loss.constants), **loss.constants}
    assert_agree(moments.error_bounds("this loss", loss, known, draw_point(data, loss), SEED))


@pytest.mark.parametrize(("limit", "rate"), [("max-step", "rate"), ("stable-step", "sharp-rate")])
@given(loss=strongly_convex_losses(), fraction=fractions, data=st.data())
def test_lemma_b2(limit, rate, loss, fraction, data):
    eta = fraction * formula(f"lemma-B.2/{limit}")(**loss.constants)
    factor = formula(f"lemma-B.2/{rate}")(eta=eta, **loss.constants)
    distances = contractions.squared_distances(loss, eta, draw_starts(data, loss), 3, SEED)
    assert factor < 1
    assert_agree(contractions.decay("squared distance", distances, "<=", factor))


@pytest.mark.parametrize(("limit", "rate"), [("max-step", "rate"), ("stable-step", "sharp-rate")])
@given(mdp=mdps(), fraction=fractions, data=st.data())
def test_lemma_b3_holds_on_every_path(limit, rate, mdp, fraction, data):
    eta = fraction * formula(f"lemma-B.3/{limit}")(gamma=mdp.gamma)
    factor = formula(f"lemma-B.3/{rate}")(eta=eta, gamma=mdp.gamma)
    gaps = contractions.largest_gaps(mdp, eta, draw_starts(data, mdp), 3, SEED)
    assert factor < 1
    assert (gaps[:, 1:] <= factor * gaps[:, :-1] + 1e-12).all()


@given(mdps(min_actions=2, min_gamma=0.1), parts.numbers(0.05, 0.95))
def test_lemma_b3_fails_at_every_printed_step_above_1(mdp, fraction):
    eta = 1 + fraction * (formula("lemma-B.3/printed-max-step")(gamma=mdp.gamma) - 1)
    table = np.tile([1] + [-1] * (mdp.actions - 1), mdp.states)
    gaps = contractions.largest_gaps(mdp, eta, (table, 0 * table), 1, SEED)
    assert gaps[:, 1].min() > formula("lemma-B.3/rate")(eta=eta, gamma=mdp.gamma)
    np.testing.assert_allclose(gaps[:, 1], formula("lemma-B.3/sharp-rate")(eta=eta, gamma=mdp.gamma))


@given(mdps(), fractions, st.data())
def test_q_tables_stay_bounded(mdp, eta, data):
    assert_agree(moments.table_bounds("this MDP", mdp, eta, draw_point(data, mdp), SEED))
