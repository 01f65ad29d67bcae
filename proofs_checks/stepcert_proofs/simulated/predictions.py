"""The covariances of an LSA, computed from the formulas of `theory` as they stand at the call."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from stepcert_numerics.models import MDP, SampledLSA
from stepcert_numerics.models.base import Array
from stepcert_theory.errors import InputError
from stepcert_theory.formulas import formula


@dataclass(frozen=True)
class Covariances:
    A: Array
    stationary: Array
    long_run: Array


def noise_covariance(model: SampledLSA) -> Array:
    """Σ*."""
    noise = formula("equation-18/noise")
    samples = zip(_centred(model.A, model), _centred(model.b, model), strict=True)
    vectors = np.array([np.ravel(noise(Xi=Xi, xi=xi, theta_star=model.optimum)) for Xi, xi in samples])
    return np.asarray(vectors.T * model.weights @ vectors)


def spread(model: SampledLSA, Lambda: Array) -> Array:
    """E ΞΛΞᵀ."""
    Xi = _centred(model.A, model)
    return np.tensordot(model.weights, Xi @ Lambda @ Xi.swapaxes(1, 2), 1)


def covariances(model: SampledLSA, eta: float) -> Covariances:
    """Solve equation (18) as written, by its linearity in Λ; `LinearSA` has the true one built in."""
    d, A, Sigma_star = model.dimension, np.tensordot(model.weights, model.A, 1), noise_covariance(model)
    equation = formula("equation-18")

    def residual(Lambda: Array) -> Array:
        return np.ravel(equation(A=A, Lambda=Lambda, N=spread(model, Lambda), Sigma_star=Sigma_star, eta=eta))

    constant = residual(np.zeros((d, d)))
    operator = np.column_stack([residual(unit) - constant for unit in np.eye(d * d).reshape(-1, d, d)])
    try:
        Lambda = np.linalg.solve(operator, -constant).reshape(d, d).astype(np.float64)
    except np.linalg.LinAlgError:
        raise InputError("equation (18) has no single solution") from None
    known = {"A": A, "Lambda": Lambda, "N": spread(model, Lambda), "Sigma_star": Sigma_star, "eta": eta}
    return Covariances(A, Lambda, formula("long-run-covariance")(**known))


def greedy_lsa(mdp: MDP) -> SampledLSA:
    """Q-learning as an LSA, which it is while the greedy actions stay those of Q*.

    Each reward is replaced by its mean ± its standard deviation, which keeps all second moments.
    """
    pairs = np.arange(mdp.dimension)
    greedy = np.arange(mdp.states) * mdp.actions + mdp.q_star.argmax(axis=1)
    laws, identity = mdp.transitions.reshape(mdp.dimension, -1), np.eye(mdp.dimension)
    A, b, weights = [], [], []
    for following in product(range(mdp.states), repeat=mdp.dimension):
        for signs in product((-1, 1), repeat=mdp.dimension):
            A.append(identity - mdp.gamma * identity[greedy[list(following)]])
            b.append(mdp.rewards.ravel() + mdp.noise.ravel() * signs)
            weights.append(laws[pairs, following].prod())
    return SampledLSA(A, b, weights)


def _centred(samples: Array, model: SampledLSA) -> Array:
    return samples - np.tensordot(model.weights, samples, 1)
