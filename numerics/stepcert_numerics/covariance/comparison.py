"""Λ and Σ estimated from simulated runs, to set beside the solution of equation (18)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stepcert_numerics.covariance import laws
from stepcert_numerics.covariance.matrices import Array, after_steps, symmetric_part
from stepcert_numerics.covariance.transitions import Transitions
from stepcert_theory.errors import InputError

_USUAL_WORK, _MOST_WORK = 2e10, 4e11  # multiplications: a few seconds, and a minute or two
_MOST_ENTRIES = 2**26
_LOOKS = 32  # at the iterate, in each block


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Array
    standard_error: Array

    @classmethod
    def of(cls, replicates: Array) -> Estimate:
        return cls(replicates.mean(axis=0), replicates.std(axis=0, ddof=1) / np.sqrt(len(replicates)))


@dataclass(frozen=True, eq=False)
class Simulated:
    replications: int
    steps: int
    stationary_covariance: Estimate
    long_run_covariance: Estimate


def simulate_covariances(
    law: laws.Law, eta: float, limit: float, eigenvalues: Array, replications: int, seed: int
) -> Simulated:
    from stepcert_numerics.simulation import simulate

    d = len(law.A)
    model, step_work = _simulation_model(law)
    # Second moments forget the start at about this rate a step; for a symmetric Aₜ, no slower.
    decay = 2 * eta * eigenvalues.real.min() * (1 - eta / limit)
    stride = int(np.ceil((10 / decay + 2 * d) / _LOOKS))
    block = stride * _LOOKS
    block_work = replications * block * step_work
    if 2 * block_work > _MOST_WORK or replications * d * (d + 2 * _LOOKS) > _MOST_ENTRIES:
        raise InputError(
            f"{replications} runs of the {2 * block:,} steps that this model needs to settle would take too "
            "long; rescale its coordinates alike, take a step near half the limit, or take fewer replications"
        )
    blocks = int(np.clip(min(_USUAL_WORK / block_work, 2**23 / (replications * d * _LOOKS)) - 1, 1, 512))
    times = block + stride * np.arange(blocks * _LOOKS + 1)  # the first block is thrown away
    runs = simulate(model, eta, times, replications, start=law.theta_star, seed=seed)

    def second_moments(errors: Array) -> Array:
        moments: Array = errors.swapaxes(1, 2) @ errors / errors.shape[1]
        return moments

    Lambda = second_moments(runs.iterates - law.theta_star)
    batch_means = block * second_moments(np.diff(runs.sums[:, ::_LOOKS], axis=1) / block - law.theta_star)
    # A block of n steps misses the lags that cross its ends: 2·sym(B(I − B)⁻²(I − Bⁿ)Λ)/n, with B = I − ηA.
    inverse = law.A_inverse / eta
    missed = (inverse @ inverse - inverse) @ (np.eye(d) - after_steps(-eta * law.A, block, np.eye(d)))
    Sigma = batch_means + 2 / block * symmetric_part(missed @ Lambda)
    return Simulated(replications, int(times[-1]), Estimate.of(Lambda), Estimate.of(Sigma))


def _simulation_model(law: laws.Law) -> tuple[Any, int]:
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
