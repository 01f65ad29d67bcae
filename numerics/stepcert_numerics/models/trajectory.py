"""Asynchronous Q-learning: one entry of the table changes at each step of one trajectory."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stepcert_numerics.arrays import checked_array, checked_weights, require_laws
from stepcert_numerics.chains import stationary_law
from stepcert_numerics.models.base import Array, Model, Noise
from stepcert_numerics.models.choice import Walk
from stepcert_numerics.models.mdp import MDP
from stepcert_theory.errors import InputError, checked_count
from stepcert_theory.updates import q_step

_MOST_MOVES = 5_000_000


class AsynchronousQ(Model):
    """Q-learning along a trajectory of `mdp` that starts in its stationary law.

    `policy` is state × action, and takes all actions alike by default. An episode ends at a pinned state,
    or where the MDP says so. The next begins at `restart`, a state or a law; by default, at any state that is
    not pinned, all alike.
    """

    def __init__(self, mdp: MDP, policy: ArrayLike | None = None, restart: ArrayLike | None = None) -> None:
        S, A = mdp.states, mdp.actions
        self.mdp, self.dimension = mdp, mdp.dimension
        self.gamma, self.noise, self.pinned = mdp.gamma, mdp.noise.ravel(), mdp.pinned
        self.normals, self.uniforms = int(not mdp.bounded), 1 + mdp.bounded
        self.policy = np.full((S, A), 1 / A) if policy is None else checked_array("policy", policy, S, A)
        require_laws("policy", self.policy, "policy[s] is the law of the action")
        is_free = np.append(np.isnan(mdp.pinned), False)  # state S is the end of an episode
        self.restart = _restart_law(restart, is_free[:-1])

        chances = (self.policy * is_free[:-1, None]).reshape(-1, 1) * mdp.outcome_chances
        pairs, outcomes = np.nonzero(chances)
        starts, ends = np.flatnonzero(self.restart), ~is_free[mdp.successors[pairs, outcomes]]
        counts = np.where(ends, len(starts), 1)
        checked_count(
            "the number of moves, with each end once for each restart,", int(counts.sum()), 1, _MOST_MOVES
        )
        self.pairs, outcomes, ends = (np.repeat(part, counts) for part in (pairs, outcomes, ends))
        self.landings = mdp.successors[self.pairs, outcomes]
        self.move_rewards = mdp.rewards.ravel()[self.pairs] + mdp.surprises(self.pairs, outcomes)
        now, following, weights = self.pairs // A, self.landings.copy(), chances[self.pairs, outcomes]
        following[ends] = np.resize(starts, ends.sum())
        weights[ends] *= self.restart[following[ends]]

        P = np.outer(~is_free[:-1], self.restart)
        np.add.at(P, (now, following), weights)
        pi = stationary_law(P, "give a `restart` from which episodes end, or study one class at a time")
        self.visits = (pi[:, None] * self.policy).ravel()
        for s, a in np.argwhere((pi[:, None] > 0) & (self.policy == 0))[:1]:
            raise InputError(f"the policy never takes action {a} in state {s}, so Q cannot reach Q*; let it")
        self.walk = Walk.of(now, following, weights, pi)

    @property
    def optimum(self) -> Array:
        return self.mdp.optimum

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        mdp, move = self.mdp, self.walk.move(noise.position, noise.uniforms[0])[0]
        pair, Q = self.pairs[move], mdp.pin(theta.reshape(mdp.rewards.shape))
        shock = np.sqrt(3) * (2 * noise.uniforms[1] - 1) if mdp.bounded else noise.normals[0]
        reward = self.move_rewards[move] + self.noise[pair] * shock
        best = np.append(Q.max(axis=1), 0)[self.landings[move]]
        Q.flat[pair] = q_step(Q.flat[pair], reward, best, eta, self.gamma)
        return Q.ravel()


def _restart_law(restart: ArrayLike | None, is_free: NDArray[np.bool_]) -> Array:
    if restart is None:
        law = is_free.astype(float)
    elif np.ndim(restart) == 0:
        state = checked_count(
            "restart, a state,", float(checked_array("restart", restart)), 0, len(is_free) - 1
        )
        law = np.eye(1, len(is_free), state)[0]
    else:
        law = checked_weights("restart", checked_array("restart", restart, len(is_free)))
    if law[~is_free].any() or not law.any():
        raise InputError("an episode must restart at a state that is not pinned")
    return np.asarray(law / law.sum())
