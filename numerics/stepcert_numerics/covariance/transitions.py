"""TD(0) with linear features on a finite chain: the law of a transition s → s′, and a trajectory's moves.

Here Aₜ = φ(s)(φ(s) − γφ(s′))ᵀ and bₜ = r(s, s′)φ(s). Sums over s′ are taken first, so no array has a row for
each transition.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stepcert_numerics.chains import restarted, stationary_law
from stepcert_numerics.covariance.inputs import checked_inverse, require_independent_columns
from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.matrices import EPSILON, Array, packed_map, symmetric_part, upper
from stepcert_numerics.covariance.noise import Noise, weighted_products
from stepcert_theory.errors import InputError


def absorbing(P: Array) -> Array:
    """Which states are never left."""
    return np.asarray((P.diagonal() != 0) & (np.count_nonzero(P, axis=1) == 1))


@dataclass(frozen=True, eq=False)
class TransitionNoise:
    features: Array
    P: Array
    mu: Array
    gamma: Any
    A: Array
    is_transposed: bool = False

    @property
    def work(self) -> int:
        return 8 * len(self.P) * self.A.size + 2 * self.P.size

    @cached_property
    def _next_features(self) -> Array:
        expected: Array = self.P @ self.features
        return expected

    def spread(self, M: Array) -> Array:
        phi, psi, gamma = self.features, self._next_features, self.gamma
        image = phi @ M
        forms = np.vecdot(image, phi)
        if self.is_transposed:
            c = self.mu * forms
            moment = weighted_products(phi, c + gamma**2 * (c @ self.P), phi)
            return symmetric_part(moment - 2 * gamma * weighted_products(phi, c, psi) - self.A.T @ M @ self.A)
        c = self.mu * (forms - 2 * gamma * np.vecdot(image, psi) + gamma**2 * (self.P @ forms))
        return symmetric_part(weighted_products(phi, c, phi) - self.A @ M @ self.A.T)

    def magnitude(self, M: Array) -> Array:
        return replace(self, features=abs(self.features), gamma=-self.gamma, A=0 * self.A).spread(abs(M))

    def packed(self) -> Array:
        i, j = upper(len(self.A))
        phi, psi = self.features, self._next_features
        uu = phi[:, i] * phi[:, j]
        vv = uu - self.gamma * (phi[:, i] * psi[:, j] + psi[:, i] * phi[:, j]) + self.gamma**2 * (self.P @ uu)
        left, right, A = (vv, uu, self.A.T) if self.is_transposed else (uu, vv, self.A)
        moment = weighted_products(left, self.mu, right) * np.where(i == j, 1, 2)
        matrix: Array = moment - packed_map(A[None], A[None])
        return matrix

    def entry_sizes(self) -> Array:
        squares = self.features**2
        sizes = np.sqrt(weighted_products(squares, self.mu, squares + self.gamma**2 * (self.P @ squares)))
        return np.asarray(sizes.T if self.is_transposed else sizes)

    def transposed(self) -> Noise:
        return replace(self, is_transposed=not self.is_transposed)

    def restricted(self, block: Array) -> Noise:
        return replace(self, features=self.features[:, block], A=self.A[block[:, None], block])


class Transitions(Law):
    """s has the law `weights`, or if that is empty, the law of a long trajectory.

    A state ends an episode if it is never left, has no features and is never drawn. After a move into it
    comes a state from `restart`, or else from the law that makes `weights` the visits of episodes.
    """

    def __init__(
        self,
        P: Array,
        rewards: Array,
        gamma: Array,
        features: Array,
        weights: Array,
        restart: Array,
        *,
        names: tuple[str, ...],
    ) -> None:
        self.P, self.rewards = P / P.sum(axis=1)[:, None], np.broadcast_to(rewards, P.shape)
        self.gamma, self.features, self._restart = (
            gamma.item(),
            features,
            restart if restart.size else 0 * P[0],
        )
        self._ends = absorbing(P) & (features == 0).all(axis=1)
        self._has_weights = bool(weights.size)
        if weights.size:
            self.mu = weights / weights.sum()
            self._ends &= weights == 0
            self._restart = ((self.mu - self.mu @ self.P) * ~self._ends).clip(min=0)
        else:
            self.mu = self._trajectory_law()
        gram = self._over_states(1)
        for name in np.array(names)[(gram.diagonal() == 0) & (features != 0).any(axis=0)][:1]:
            raise InputError(
                f"{name} is never updated, since the states that it covers are never drawn; leave them out, "
                "or give state_weights that reach them, or for episodes the state at which they `restart`"
            )
        self.A = weighted_products(features, self.mu, features - self.gamma * (self.P @ features))
        try:
            require_independent_columns(gram, names)
            self.A_inverse = checked_inverse(self.A, abs(self.A))
        except InputError:
            # Dropping a feature would change the iteration, and might hide that it diverges.
            values = np.linalg.eigvals(self.A.astype(float))
            if values.real.min() >= -1e-6 * abs(values).max():
                raise
            self.A_inverse, self.has_one_solution = np.linalg.pinv(self.A), False
        self.theta_star, self.errors = np.zeros_like(self.A[0]), self.rewards
        for _ in range(2):
            residual = (self.mu * np.vecdot(self.P, self.errors)) @ features
            self.theta_star = self.theta_star + self.A_inverse @ residual
            self.errors = rewards - self._differences(self.theta_star)
        self.noise = TransitionNoise(features, self.P, self.mu, self.gamma, self.A)
        self.sigma_star = self._over_states(np.vecdot(self.P, self.errors**2))

    def _trajectory_law(self) -> Array:
        if not (self._restart.any() and self._ends.any()):
            return stationary_law(
                self.P, "give state_weights, or for episodes the state at which they `restart`"
            )
        P = restarted(self.P, self._ends, self._restart / self._restart.sum())
        return stationary_law(P, "every state must lead to the end of an episode")

    @cached_property
    def has_trajectory(self) -> bool:
        """Whether one trajectory draws the states as `mu` does. Other weights are off-policy."""
        if not self._has_weights:
            return True
        try:
            return bool((abs(self._trajectory_law() - self.mu) <= 1e-6 * self.mu).all())
        except InputError:
            return False

    def moves(self) -> tuple[Array, Array, Array, Array]:
        """For each move of the trajectory: s, s′, the state of the next sample, and its chance given s."""
        now, then = np.nonzero(self.P * (self.mu > 0)[:, None])
        starts = np.flatnonzero(self._restart * (self.mu > 0))
        last = self._ends[then] & (starts.size > 0)
        counts = np.where(last, len(starts), 1)
        now, then, last = (np.repeat(part, counts) for part in (now, then, last))
        following, chances = then.copy(), self.P[now, then]
        if last.any():
            following[last] = np.resize(starts, last.sum())
            chances[last] *= self._restart[following[last]] / self._restart[starts].sum()
        return now, then, following, chances

    def _over_states(self, values: Any) -> Array:
        return symmetric_part(weighted_products(self.features, self.mu * values, self.features))

    def _differences(self, theta: Array) -> Array:
        values = self.features @ theta
        differences: Array = values[:, None] - self.gamma * values
        return differences

    def _coupling(self, m: Array) -> Array:
        return self._over_states(np.vecdot(self.P, self.errors * self._differences(m)))

    @cached_property
    def A_magnitude(self) -> Array:
        sizes = abs(self.features)
        return weighted_products(sizes, self.mu, sizes + self.gamma * (self.P @ sizes))

    @cached_property
    def w_error(self) -> Array:
        values = abs(self.features) @ abs(self.theta_star)
        rounding = EPSILON * (abs(self.rewards) + values[:, None] + values)
        b_magnitude = (self.mu * np.vecdot(self.P, abs(self.rewards))) @ abs(self.features)
        direct = self._over_states(np.vecdot(self.P, rounding**2))
        error: Array = direct + self._error_through_theta_star(b_magnitude)
        return error
