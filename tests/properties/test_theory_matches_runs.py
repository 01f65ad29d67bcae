"""On random models, contraction and covariance are what the formulas say.

Hypothesis draws the model and never the Monte Carlo seed, and nothing steers it towards large
deviations; it shrinks only after a failure. So each example is one trial at `RATE`. There are
fewer than 1,000 of them, which keeps the chance of a false alarm in this file below 1e-6.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepcert.strategies import hurwitz_matrices, linear_problems, mdps, parts, strongly_convex_losses
from stepcert_numerics.simulation import simulate
from stepcert_proofs.simulated import Simulation, contractions, moments, predictions
from stepcert_proofs.simulated.comparing import compare, compare_symmetric, mean_products
from stepcert_theory.formulas import formula

RATE = 1e-9
SEED = (0,)
REPLICATIONS = 4096

fractions = parts.numbers(0.999, 0.05)
light_tailed = linear_problems(hurwitz_matrices(max_dimension=3), light_tails=True)


def assert_agree(comparisons):
    simulation = Simulation("property", "this model", tuple(comparisons), RATE)
    assert simulation.agrees, simulation.summary


def draw_point(data, model):
    return 4 * data.draw(parts.arrays(model.dimension))


def draw_starts(data, model):
    one, gap = draw_point(data, model), draw_point(data, model)
    return one, one + (gap if gap.any() else 1.0)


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
    factors = contractions.q_factors(mdp, eta, SEED)
    assert factors.min() > formula("lemma-B.3/rate")(eta=eta, gamma=mdp.gamma)
    np.testing.assert_allclose(factors, formula("lemma-B.3/sharp-rate")(eta=eta, gamma=mdp.gamma))


@given(mdps(), fractions, st.data())
def test_q_tables_stay_bounded(mdp, eta, data):
    assert_agree(moments.table_bounds("this MDP", mdp, eta, draw_point(data, mdp), SEED))
