"""The three functional central limit theorems: partial sums against a Brownian motion."""

from stepcert_numerics.models import Model, SampledLSA
from stepcert_proofs.simulated import instances, predictions
from stepcert_proofs.simulated.brownian import brownian_comparisons
from stepcert_proofs.simulated.comparing import compare, long_run_products
from stepcert_proofs.simulated.instances import CLEAR_MDP, MILD_QUADRATIC_LOSS, MILD_STEP, Q_STEP, SKEW_LSA
from stepcert_proofs.simulated.results import Comparison, Evidence
from stepcert_proofs.simulated.sampling import Blocks, stationary_blocks

STRETCHES = 4
# Skewness leaves a stretch only as 1/√length, so more replications would need longer stretches.
REPLICATIONS = 2048
LSA_LENGTH, SGD_LENGTH, Q_LENGTH = 4000, 2000, 1000


def fclt_lsa(seed: int) -> Evidence:
    comparisons = _linear("LSA", SKEW_LSA, SKEW_LSA, instances.SKEW_LSA_STEP, LSA_LENGTH, (seed, 11))
    return f"a non-symmetric LSA with multiplicative noise, {_span(LSA_LENGTH)}", comparisons


def fclt_sgd(seed: int) -> Evidence:
    quadratic = MILD_QUADRATIC_LOSS
    return f"SGD on a quadratic and a non-quadratic loss, {_span(SGD_LENGTH)}", [
        *_linear("quadratic loss", quadratic, quadratic, MILD_STEP, SGD_LENGTH, (seed, 12, 0)),
        *_nonlinear("non-quadratic loss", instances.MILD_LOSS, MILD_STEP, SGD_LENGTH, (seed, 12, 1)),
    ]


def fclt_q(seed: int) -> Evidence:
    linear = predictions.greedy_lsa(CLEAR_MDP)
    return f"Q-learning with a fixed and with a changing greedy action, {_span(Q_LENGTH)}", [
        *_linear("fixed greedy action", CLEAR_MDP, linear, Q_STEP, Q_LENGTH, (seed, 13, 0)),
        *_nonlinear("changing greedy action", instances.TIED_MDP, Q_STEP, Q_LENGTH, (seed, 13, 1)),
    ]


def _linear(
    name: str, model: Model, linear: SampledLSA, eta: float, length: int, seed: tuple[int, ...]
) -> list[Comparison]:
    """The centre is θ*, and Σ is given by the formula."""
    increments = _stretches(model, eta, length, seed).scaled(model.optimum)
    Sigma = predictions.covariances(linear, eta).long_run
    drift = compare(f"{name}: mean of the increments", increments.mean(axis=1), "=", 0.0)
    return drift + brownian_comparisons(name, increments, Sigma)


def _nonlinear(name: str, model: Model, eta: float, length: int, seed: tuple[int, ...]) -> list[Comparison]:
    """The centre is the stationary mean. Σ has no closed form: independent runs sum the lag covariances."""
    stretches = _stretches(model, eta, length, (*seed, 0))
    centre = stretches.means.mean(axis=(0, 1))
    blocks = stationary_blocks(model, eta, count=24, length=64, replications=REPLICATIONS, seed=(*seed, 1))
    return brownian_comparisons(name, stretches.scaled(centre), long_run_products(blocks.scaled(centre)))


def _stretches(model: Model, eta: float, length: int, seed: tuple[int, ...]) -> Blocks:
    return stationary_blocks(model, eta, count=STRETCHES, length=length, replications=REPLICATIONS, seed=seed)


def _span(length: int) -> str:
    return f"{STRETCHES} increments of {length:,} steps"
