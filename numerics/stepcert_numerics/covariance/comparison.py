"""The mean, Λ and Σ estimated from simulated runs, to set beside the theory."""

from typing import Any

import numpy as np

from stepcert_numerics.covariance import laws
from stepcert_numerics.covariance.losses import PenalisedRows
from stepcert_numerics.covariance.matrices import Array, after_steps, symmetric_part
from stepcert_numerics.covariance.results import Estimate, MeasuredError, Simulated
from stepcert_numerics.covariance.transitions import Transitions
from stepcert_theory.errors import InputError

_USUAL_WORK, _MOST_WORK = 2e10, 4e11  # multiplications: a few seconds, and a minute or two
_MOST_ENTRIES = 2**26
_LOOKS = 32  # at the iterate, in each block
_CHECKING_RUNS, _CHECKING_WORK = 32, 4e9  # under a second, since a search for a step repeats it


def simulate_moments(
    drawn: tuple[Any, int],
    eta: float,
    mean: Array,
    settling: float,
    replications: int,
    seed: int,
    independent: laws.Law | None = None,
    period: int = 1,
) -> Simulated:
    """Runs of a model from `mean`, which they forget in `settling` steps. Covariances are taken about it."""
    from stepcert_numerics.simulation import simulate

    (model, step_work), d = drawn, len(mean)
    # A batch is a whole number of periods, and the looks at the iterate go through all phases.
    looks = period * -(-_LOOKS // period)
    stride = period * int((settling + 2 * d) / looks / period) + 1
    block, is_linear = stride * looks, independent is not None and independent.is_linear
    block_work, fewest = replications * block * step_work, 1 if is_linear else 2
    if (fewest + 1) * block_work > _MOST_WORK or replications * d * (d + 2 * looks) > _MOST_ENTRIES:
        raise InputError(
            f"{replications} runs of the {2 * block:,} steps that this model needs to settle would take too "
            "long; rescale its coordinates alike, take a step near half the limit, or take fewer replications"
        )
    affordable = min(_USUAL_WORK / block_work, 2**23 / (replications * d * looks)) - 1
    times = block + stride * np.arange(int(np.clip(affordable, fewest, 512)) * looks + 1)  # none in the first
    runs = simulate(model, eta, times, replications, start=mean, seed=seed)
    if escaped := int((~(abs(runs.iterates) < 1e75)).any(axis=(1, 2)).sum()):
        raise InputError(
            f"{escaped} of {replications} simulated runs overflowed at eta = {eta:g}, far from "
            "the optimum, where the local theory says nothing; take a shorter step"
        )

    def products(left: Array, right: Array) -> Array:
        return symmetric_part(left.mT @ right / left.shape[1])

    errors, batches = runs.iterates - mean, np.diff(runs.sums[:, ::looks], axis=1) / block - mean
    Lambda = products(errors, errors)
    # A batch misses the lags that cross its ends.
    if independent is not None and is_linear:  # they are 2·sym(B(I − B)⁻²(I − Bⁿ)Λ)/n, with B = I − ηA
        inverse, identity = independent.A_inverse / eta, np.eye(d)
        lags = (inverse @ inverse - inverse) @ (identity - after_steps(-eta * independent.A, block, identity))
        missed = 2 / block * symmetric_part(lags @ Lambda)
    else:
        missed = 2 * block * products(batches[:, 1:], batches[:, :-1])
    moments = Lambda, block * products(batches, batches) + missed, mean + batches.mean(axis=1)
    return Simulated(replications, int(times[-1]), *map(Estimate.of, moments))


def measure_error(law: laws.Law, eta: float, n: int, offset: Array) -> MeasuredError | None:
    """From θ* + offset, or None if it would take too long. The rows drawn do not depend on the step."""
    from stepcert_numerics.simulation import simulate

    model, step_work = independent_model(law)
    if _CHECKING_RUNS * n * step_work > _CHECKING_WORK:
        return None
    runs = simulate(model, eta, [n], _CHECKING_RUNS, start=law.theta_star + offset)
    errors = Estimate.of(((runs.sums[:, -1] / n - law.theta_star) ** 2).sum(axis=1))
    if not np.isfinite(errors.standard_error):
        return MeasuredError(_CHECKING_RUNS, np.inf, 0.0)
    return MeasuredError(_CHECKING_RUNS, float(errors.value), float(errors.standard_error))


def independent_model(law: laws.Law) -> tuple[Any, int]:
    """The model that draws from this law, and the multiplications that one of its steps is worth."""
    from stepcert_numerics import models

    d = len(law.A)
    match law:
        case laws.Samples():
            return models.SampledLSA(law.matrices, law.vectors, law.weights), 40 + 2 * d * d
        case laws.Moments():
            gaussian = models.GaussianLSA(law.A, law.sigma_star, law.factors, law.theta_star)
            return gaussian, 40 + (len(law.factors) + 2) * (d * d + 10 * d)
        case laws.GaussianRegression():
            regression = models.LinearRegression(
                d, noise=law.noise_variance**0.5, coefficients=law.theta_star, design_covariance=law.A
            )
            return regression, 40 + d * d + 10 * d
        case laws.Rows():
            return models.TableRegression(law.X, law.y, law.weights), 40 + 6 * d
        case PenalisedRows():
            table = models.TableRegression(law.X, law.y, law.weights, loss=law.loss, ridge=law.ridge)
            return table, 60 + 6 * d
    assert isinstance(law, Transitions)
    joint = law.mu[:, None] * law.P
    now, then = np.nonzero(joint)
    if len(now) * d > _MOST_ENTRIES // 2:
        raise InputError(f"the chain has too many transitions ({len(now):,}) to simulate at d = {d}")
    rewards = law.rewards[now, then]
    differences = law.features[now] - law.gamma * law.features[then]
    return models.TableRegression(
        differences, rewards, joint[now, then], instruments=law.features[now]
    ), 40 + 8 * d
