"""Lemmas B.2 and B.3: how fast two runs that share their noise approach each other."""

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.models import MDP, Model
from stepcert_numerics.models.base import Array
from stepcert_numerics.simulation import simulate_pair
from stepcert_proofs.simulated.comparing import compare, squared_norms, sup_norms
from stepcert_proofs.simulated.instances import (
    ROUGH_LOSS,
    STEEP_LOSS,
    TIED_MDP,
    WORST_CONVEX_LOSS,
    WORST_LOSS,
)
from stepcert_proofs.simulated.losses import Loss
from stepcert_proofs.simulated.results import ONE_STEP, SHARP, Comparison, Evidence, Relation
from stepcert_theory.formulas import formula

REPLICATIONS = 16_384
# A step this close to a strict limit, so that a limit that is too generous shows.
NEAR_LIMIT = 0.99

Starts = tuple[ArrayLike, ArrayLike]


def lemma_b2(seed: int) -> Evidence:
    comparisons = []
    for name, loss, starts in (
        ("curvatures ±L", WORST_LOSS, ([1], [0])),
        ("non-quadratic loss", ROUGH_LOSS, ([3, -2], [-1, 1])),
    ):
        eta = NEAR_LIMIT * formula("lemma-B.2/max-step")(**loss.constants)
        distances = squared_distances(loss, eta, starts, 20, (seed, 6))
        series = f"E‖θₜ − θ′ₜ‖², {name}"
        comparisons += decay(series, distances, "<=", _rate("lemma-B.2/rate", loss, eta))
        relation: Relation = "=" if loss is WORST_LOSS else "<="
        sharp = _rate("lemma-B.2/sharp-rate", loss, eta)
        comparisons += decay(f"{series}{SHARP}", distances, relation, sharp)

    # At each sharp limit, the loss that attains it has exactly the factor that defines the limit.
    for limit, loss in (
        ("sharp-max-step", WORST_LOSS),
        ("convex-max-step", WORST_CONVEX_LOSS),
        ("strongly-convex-max-step", STEEP_LOSS),
    ):
        known = {"mu": loss.least_sample_curvature, **loss.constants}
        eta = formula(f"lemma-B.2/{limit}")(**known)
        observed = sgd_factors(loss, eta, (seed, 6))
        for rate in ("rate", "curvature-rate"):
            factor = formula(f"lemma-B.2/{rate}")(eta=eta, **known)
            comparisons += compare(f"{rate} at the {limit}", observed, "=", factor)
    eta = formula("lemma-B.2/stable-step")(**WORST_LOSS.constants)
    comparisons += compare("factor at the stable-step", sgd_factors(WORST_LOSS, eta, (seed, 6)), "=", 1.0)
    return "coupled SGD on the worst quadratics and on a loss with a non-convex sample", comparisons


def lemma_b3(seed: int) -> Evidence:
    gamma = TIED_MDP.gamma
    mixed, shifted = ([4, -4, -3, 2], np.zeros(4)), (np.full(4, 4), np.zeros(4))
    comparisons = []
    for name, eta, starts, rate, steps in (
        ("mixed signs", 0.3, mixed, "rate", 20),
        ("a shift", 0.3, shifted, "rate", 20),
        ("at the repaired limit", formula("lemma-B.3/max-step")(gamma=gamma), mixed, "rate", 6),
        (f"η = 1.25{SHARP}", 1.25, mixed, "sharp-rate", 6),
    ):
        gaps = largest_gaps(TIED_MDP, eta, starts, steps, (seed, 7))
        factor = formula(f"lemma-B.3/{rate}")(eta=eta, gamma=gamma)
        comparisons += decay(f"E‖Qₜ − Q′ₜ‖∞, {name}", gaps, "=" if starts is shifted else "<=", factor)
    for eta in (0.5, 1.25):
        factor = formula("lemma-B.3/sharp-rate")(eta=eta, gamma=gamma)
        comparisons += compare(f"sharp-rate at η = {eta}", q_factors(TIED_MDP, eta, (seed, 7)), "=", factor)
    eta = formula("lemma-B.3/stable-step")(gamma=gamma)
    comparisons += compare("factor at the stable-step", q_factors(TIED_MDP, eta, (seed, 7)), "=", 1.0)
    return "coupled Q-learning on a 2 × 2 MDP with random rewards and transitions", comparisons


def differences(model: Model, eta: float, starts: Starts, steps: int, seed: tuple[int, ...]) -> Array:
    """One coupled run minus the other, by replication, step (from 0) and coordinate."""
    one, other = simulate_pair(
        model, eta, np.arange(steps + 1), REPLICATIONS, start=starts[0], other_start=starts[1], seed=seed
    )
    return one.iterates - other.iterates


def squared_distances(model: Model, eta: float, starts: Starts, steps: int, seed: tuple[int, ...]) -> Array:
    return squared_norms(differences(model, eta, starts, steps, seed))


def largest_gaps(mdp: MDP, eta: float, starts: Starts, steps: int, seed: tuple[int, ...]) -> Array:
    return sup_norms(differences(mdp, eta, starts, steps, seed))


def sgd_factors(model: Model, eta: float, seed: tuple[int, ...]) -> Array:
    """What one step makes of a squared distance of 1 along the last axis, in each replication."""
    unit = np.eye(model.dimension)[-1]
    return squared_distances(model, eta, (unit, 0 * unit), 1, seed)[:, 1]


def q_factors(mdp: MDP, eta: float, seed: tuple[int, ...]) -> Array:
    """What one step makes of a gap of 1 at worst: +1 for the first action and −1 for the others."""
    table = np.tile([1] + [-1] * (mdp.actions - 1), mdp.states)
    return largest_gaps(mdp, eta, (table, 0 * table), 1, seed)[:, 1]


def decay(series: str, sizes: Array, relation: Relation, rate: float) -> list[Comparison]:
    """Compare sizes, by replication and step, with a geometric decay: as a curve, and step by step."""
    curve = sizes[0, 0] * rate ** np.arange(sizes.shape[1])
    return compare(series, sizes, relation, curve) + one_step(series, sizes, relation, rate)


def one_step(
    series: str, sizes: Array, relation: Relation, rate: float, offset: float = 0.0
) -> list[Comparison]:
    return compare(series + ONE_STEP, sizes[:, 1:], relation, rate * sizes[:, :-1] + offset)


def _rate(name: str, loss: Loss, eta: float) -> float:
    return float(formula(name)(eta=eta, **loss.constants))
