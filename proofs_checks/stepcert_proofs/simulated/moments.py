"""The moment bounds of Lemma B.1, of A.4 and A.5, and of Proposition 2.1."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.models import MDP, Model
from stepcert_numerics.simulation import simulate
from stepcert_proofs.simulated import instances
from stepcert_proofs.simulated.comparing import compare, squared_norms, sup_norms
from stepcert_proofs.simulated.contractions import NEAR_LIMIT, REPLICATIONS, one_step
from stepcert_proofs.simulated.instances import MILD_LOSS, ROUGH_LOSS, ROUND_LOSS
from stepcert_proofs.simulated.losses import Loss
from stepcert_proofs.simulated.results import ONE_STEP, Comparison, Evidence
from stepcert_proofs.simulated.sampling import stationary_points
from stepcert_theory.formulas import formula


def lemma_b1(seed: int) -> Evidence:
    comparisons = []
    for name, model, constants, start in (
        ("additive noise", ROUND_LOSS, ROUND_LOSS.constants, [3, 0]),
        ("non-quadratic loss", ROUGH_LOSS, ROUGH_LOSS.constants, [6, -6]),
        ("regression", instances.REGRESSION, instances.REGRESSION_CONSTANTS, [6, -6, 0]),
    ):
        eta = NEAR_LIMIT * formula("lemma-B.1/max-step")(**constants)
        comparisons += error_bounds(name, model, {"eta": eta, **constants}, start, (seed, 5))
    return "SGD with additive noise, on a non-quadratic loss, and on Gaussian regression", comparisons


def error_bounds(
    name: str, model: Model, known: Mapping[str, float], start: ArrayLike, seed: tuple[int, ...]
) -> list[Comparison]:
    """The bound (19), and the one-step bound from which it follows."""
    t = np.arange(31)
    runs = simulate(model, known["eta"], t, REPLICATIONS, start=start, seed=seed)
    errors, series = squared_norms(runs.iterates - model.optimum), f"E‖θₜ − θ*‖², {name}"
    bound = formula("lemma-B.1/bound")(t=t, initial=errors[0, 0], **known)
    rate, offset = formula("lemma-B.1/rate")(**known), formula("lemma-B.1/offset")(**known)
    return compare(series, errors, "<=", bound) + one_step(series, errors, "<=", rate, offset)


def sgd_stationary_moment(seed: int) -> Evidence:
    return "stationary SGD on r²/2, which attains the first bound, and on a non-quadratic loss", [
        *_stationary_bounds("r²/2", ROUND_LOSS, 4 * REPLICATIONS, (seed, 8, 0)),
        *_stationary_bounds("non-quadratic loss", MILD_LOSS, REPLICATIONS, (seed, 8, 1)),
    ]


def _stationary_bounds(name: str, loss: Loss, replications: int, seed: tuple[int, ...]) -> list[Comparison]:
    eta = NEAR_LIMIT * min(formula(f"lemma-B.{i}/max-step")(**loss.constants) for i in (1, 2))
    points = stationary_points(loss, eta, replications, (*seed, 0))
    # Two independent steps from one point differ by η(ε − ε′), which has twice the noise's energy.
    one, other = (simulate(loss, eta, [1], replications, start=points, seed=(*seed, i)) for i in (1, 2))
    noise = squared_norms(one.iterates[:, 0] - other.iterates[:, 0]) / (2 * eta**2)
    errors = squared_norms(points - loss.optimum)
    comparisons = []
    for bound in ("tight-moment", "moment", "explicit-moment"):
        predicted = formula(f"theorem-3.2/{bound}")(eta=eta, noise=noise, **loss.constants)
        comparisons += compare(f"E‖θ − θ*‖², {name}, {bound}", errors, "<=", predicted)
    return comparisons


def q_stationary_moment(seed: int) -> Evidence:
    return "Q-learning with random rewards in [0, 1], and with reward 1, which attains the bound", [
        *table_bounds("random rewards", instances.TIED_MDP, instances.Q_STEP, [9, -6, 0, 3], (seed, 9)),
        *table_bounds("reward 1", instances.RICH_MDP, 0.9, np.ones(4), (seed, 9)),
    ]


def table_bounds(
    name: str, mdp: MDP, eta: float, start: ArrayLike, seed: tuple[int, ...]
) -> list[Comparison]:
    """The bounds of A.5 on E‖Qₜ‖∞, from the start until the runs are stationary."""
    t = np.arange(41)
    sizes = sup_norms(simulate(mdp, eta, t, REPLICATIONS // 4, start=start, seed=seed).iterates)
    bound = formula("theorem-3.3/bound")(eta=eta, gamma=mdp.gamma, t=t, initial=sizes[0, 0])
    growth = formula("theorem-3.3/growth")(eta=eta, gamma=mdp.gamma, initial=sizes[:, :-1])
    series = f"E‖Qₜ‖∞, {name}"
    return compare(series, sizes, "<=", bound) + compare(series + ONE_STEP, sizes[:, 1:], "<=", growth)


def proposition(seed: int) -> Evidence:
    halving, eta = instances.HALVING_STEP, instances.MILD_STEP
    # Lemma B.2 is about squared distances.
    gamma = formula("lemma-B.2/rate")(eta=eta, **MILD_LOSS.constants) ** 0.5
    return "f = 3θ₁, centred, on the chain θ₊ = (θ ± 1)/2 and on SGD with a non-quadratic loss", [
        *_summed_kernel_bounds("halving chain", instances.HALVING, halving, 1 - halving, (seed, 10, 0)),
        *_summed_kernel_bounds("non-quadratic loss", MILD_LOSS, eta, gamma, (seed, 10, 1)),
    ]


def _summed_kernel_bounds(
    name: str, model: Model, eta: float, gamma: float, seed: tuple[int, ...]
) -> list[Comparison]:
    """Both sides are means of squares of conditional means: each takes a product of two independent draws."""
    lipschitz, t = 3.0, np.arange(33)
    points = stationary_points(model, eta, REPLICATIONS, (*seed, 0))
    sums, distances = [], []
    for i in (1, 2):
        others = stationary_points(model, eta, REPLICATIONS, (*seed, i))
        distances.append(np.sqrt(squared_norms(points - others)))
        runs = simulate(model, eta, t, REPLICATIONS, start=points, seed=(*seed, 2 + i))
        sums.append(lipschitz * (points[:, :1] + runs.sums[:, :, 0] - (t + 1) * others[:, 0].mean()))
    spread = np.outer(distances[0] * distances[1], np.ones(len(t)))  # of W with q = 1, the least
    bound = formula("proposition-2.1/bound")(lipschitz=lipschitz, gamma=gamma, spread=spread)
    return compare(f"‖f + … + Pᵗf‖², {name}", sums[0] * sums[1], "<=", bound)
