"""Synchronous Q-learning on a finite Markov decision process."""

from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.arrays import checked_array, require_laws
from stepcert_numerics.models.base import Array, Model, Noise
from stepcert_numerics.models.choice import Choice
from stepcert_theory.errors import InputError, checked_count
from stepcert_theory.updates import q_step

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
GRID_SHAPE = (3, 4)
GRID_WALLS = ((1, 1),)
GRID_TERMINALS = {(0, 3): 10.0, (1, 3): -10.0}
MAX_GRID_CELLS = 1_600


class MDP(Model):
    """Each step draws a reward and a next state for every state and action, independently.

    `transitions` is S × A × S and `rewards` S × A. `noise` is the standard deviation of a reward, one
    number or S × A; its law is Gaussian, or uniform if `bounded`. After each step, Q(s, ·) is set to
    `pinned[s]`. The iterate is Q flattened: the entry of (s, a) is s·A + a.
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        gamma: float,
        *,
        noise: ArrayLike = 0.0,
        bounded: bool = False,
        pinned: Mapping[int, float] | None = None,
    ) -> None:
        self.rewards = checked_array("rewards", rewards, None, None)
        S, A = self.states, self.actions = self.rewards.shape
        self.dimension = checked_count("the number of rewards", S * A)
        self.transitions = _checked_transitions(transitions, S, A)
        self.gamma = float(checked_array("gamma", gamma))
        if not 0 <= self.gamma < 1:
            raise InputError(f"gamma must be at least 0 and below 1, not {gamma}")
        self.noise = checked_array("noise", np.full((S, A), noise) if np.isscalar(noise) else noise, S, A)
        if self.noise.min() < 0:
            raise InputError("noise is a standard deviation: it must be 0 or more")
        self.bounded = bool(bounded)
        self.pinned = np.full(S, np.nan)  # NaN where Q is learnt
        for state, value in (pinned or {}).items():
            self.pinned[checked_count("a pinned state", state, 0, S - 1)] = checked_array("pinned", value)

        laws = self.transitions.reshape(S * A, S)
        branches = int(np.count_nonzero(laws, axis=1).max())
        self.successors = np.ascontiguousarray(np.argsort(-laws, axis=1, kind="stable")[:, :branches])
        self.choice = Choice.of(np.take_along_axis(laws, self.successors, axis=1))
        # The uniforms of the rewards come first, those of the transitions last.
        self.normals = 0 if bounded else S * A
        self.uniforms = S * A * (self.bounded + (branches > 1))

    def bellman(self, Q: Array) -> Array:
        """r + γ E max Q(s′, ·) as an S × A array, with the pinned values in place."""
        best = Q.reshape(self.rewards.shape).max(axis=1)
        return self._pin(self.rewards + self.gamma * (self.transitions @ best))

    @cached_property
    def q_star(self) -> Array:
        """Q* as an S × A array, by value iteration.

        Each sweep starts from the exact value of the greedy policy, so γ near 1 costs nothing more.
        """
        states, is_free = np.arange(self.states), np.isnan(self.pinned)
        Q, seen = self.bellman(np.zeros(self.dimension)), set()
        while (policy := tuple(Q.argmax(axis=1))) not in seen:
            seen.add(policy)
            moves = self.transitions[states, policy] * is_free[:, None]
            gains = self._pin(self.rewards)[states, policy]
            value = np.linalg.solve(np.eye(self.states) - self.gamma * moves, gains)
            Q = self.bellman(np.repeat(value, self.actions))
        return Q

    @property
    def optimum(self) -> Array:
        return self.q_star.ravel()

    def step(self, theta: Array, noise: Noise, eta: float) -> Array:
        pairs = self.dimension
        shocks = np.sqrt(3) * (2 * noise.uniforms[:pairs] - 1) if self.bounded else noise.normals
        rewards = self.rewards.ravel() + self.noise.ravel() * shocks
        draws = noise.uniforms[-pairs:] if self.successors.shape[1] > 1 else np.zeros(pairs)
        following = [self.successors[pair, self.choice.pick(u, pair)] for pair, u in enumerate(draws)]
        best = theta.reshape(self.rewards.shape).max(axis=1)
        Q = q_step(theta, rewards, best[following], eta, self.gamma)
        return self._pin(Q.reshape(self.rewards.shape)).ravel()

    def _pin(self, Q: Array) -> Array:
        return np.where(np.isnan(self.pinned)[:, None], Q, self.pinned[:, None])


def _checked_transitions(transitions: ArrayLike, states: int, actions: int) -> Array:
    laws = checked_array("transitions (state × action × next state)", transitions, states, actions, states)
    require_laws("transitions", laws, "transitions[s, a] is the law of the state that follows")
    return np.asarray(laws / laws.sum(axis=2, keepdims=True))


def grid_world(
    noise: float = 2.0,
    *,
    shape: tuple[int, int] = GRID_SHAPE,
    walls: Collection[tuple[int, int]] = GRID_WALLS,
    terminals: Mapping[tuple[int, int], float] = GRID_TERMINALS,
    reward: float = -1.0,
    gamma: float = 0.9,
    slip: float = 0.0,
) -> MDP:
    """A grid, by default that of the paper's Figure 1. Cells are (row, column) from the top left.

    The states run row by row; the actions are up, down, left, right. A move into the edge or a wall
    stays put. With probability `slip`, a move goes sideways, to either side alike.
    """
    rows, columns = (checked_count("each side of the grid", side) for side in shape)
    checked_count("the number of cells", rows * columns, most=MAX_GRID_CELLS)
    if not 0 <= slip <= 1:
        raise InputError(f"slip is a probability: it must be from 0 to 1, not {slip}")
    state_of = {cell: state for state, cell in enumerate(product(range(rows), range(columns)))}
    fixed = dict.fromkeys([(row, column) for row, column in walls], 0.0)
    open_cells = {cell: state for cell, state in state_of.items() if cell not in fixed}
    fixed.update(terminals)
    if outside := fixed.keys() - state_of.keys():
        raise InputError(f"the cell {min(outside)} is outside the {rows} × {columns} grid; count from 0")
    transitions = np.zeros((len(state_of), len(MOVES), len(state_of)))
    for (row, column), state in state_of.items():
        for action, (down, right) in enumerate(MOVES.values()):
            for i, j, chance in ((down, right, 1 - slip), (right, down, slip / 2), (-right, -down, slip / 2)):
                transitions[state, action, open_cells.get((row + i, column + j), state)] += chance
    pinned = {state_of[cell]: value for cell, value in fixed.items()}
    return MDP(transitions, np.full(transitions.shape[:2], reward), gamma, noise=noise, pinned=pinned)
