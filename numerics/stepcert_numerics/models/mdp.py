"""Synchronous Q-learning on a finite Markov decision process."""

from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.arrays import checked_array
from stepcert_numerics.models.base import Array, Model, Noise
from stepcert_numerics.models.choice import Choice
from stepcert_numerics.models.outcomes import from_arrays, from_lists
from stepcert_theory.errors import InputError, checked_count
from stepcert_theory.updates import q_step

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
GRID_SHAPE = (3, 4)
GRID_WALLS = ((1, 1),)
GRID_TERMINALS = {(0, 3): 10.0, (1, 3): -10.0}
MAX_GRID_CELLS = 1_600


class MDP(Model):
    """Each step draws a reward and a next state for every state and action, independently.

    `transitions` is S × A × S, or with `layout="action-first"` A × S × S. `rewards` is S × A, or is shaped
    like `transitions`. Or `transitions` is the dictionary `P` of a Gymnasium environment, which holds the
    rewards too. `noise` is the standard deviation of a reward, one number or S × A; its law is Gaussian, or
    uniform if `bounded`. After each step, Q(s, ·) is set to `pinned[s]`. The iterate is Q flattened: the
    entry of (s, a) is s·A + a.

    The attributes `rewards` and `transitions` are always S × A, the means, and S × A × S. The chance that an
    episode ends is missing from the latter.
    """

    def __init__(
        self,
        transitions: ArrayLike | Mapping[int, Any],
        rewards: ArrayLike | None = None,
        gamma: float | None = None,
        *,
        noise: ArrayLike = 0.0,
        bounded: bool = False,
        pinned: Mapping[int, float] | None = None,
        layout: str = "state-first",
    ) -> None:
        if gamma is None or (isinstance(transitions, Mapping) and rewards is not None):
            raise InputError("give transitions, rewards and gamma; or Gymnasium's dictionary P and gamma=")
        given = (
            from_lists(transitions)
            if isinstance(transitions, Mapping)
            else from_arrays(transitions, rewards, layout)
        )
        S, A, branches = given.chances.shape
        is_plain = given.rewards.shape[2] == 1
        self.rewards = given.rewards[..., 0].copy() if is_plain else np.vecdot(given.chances, given.rewards)
        self.states, self.actions, self.dimension = S, A, S * A
        self.transitions = np.zeros((S, A, S + 1))
        np.add.at(
            self.transitions, (*np.indices((S, A, 1), sparse=True)[:2], given.successors), given.chances
        )
        self.transitions = self.transitions[..., :S].copy()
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

        self._outcomes = given
        self.successors = np.ascontiguousarray(given.successors.reshape(S * A, branches))
        self.choice = Choice.of(self.outcome_chances)
        # What each outcome adds to the mean reward; it has no rows if none does.
        self.reward_shifts = (given.rewards - self.rewards[..., None]).reshape(S * A, -1)[
            : 0 if is_plain else None
        ]
        # The uniforms of the rewards come first, those of the transitions last.
        self.normals = 0 if bounded else S * A
        self.uniforms = S * A * (self.bounded + (branches > 1))

    @property
    def outcome_chances(self) -> Array:
        """Of `successors`, which has a row for each state and action."""
        return self._outcomes.chances.reshape(self.successors.shape)

    def surprises(self, pairs: Any, outcomes: Any) -> Array:
        """What these outcomes add to the mean rewards of these pairs."""
        return (
            np.asarray(self.reward_shifts[pairs, outcomes])
            if len(self.reward_shifts)
            else np.zeros(len(pairs))
        )

    def bellman(self, Q: Array) -> Array:
        """r + γ E max Q(s′, ·) as an S × A array, with the pinned values in place."""
        best = Q.reshape(self.rewards.shape).max(axis=1)
        return self.pin(self.rewards + self.gamma * (self.transitions @ best))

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
            gains = self.pin(self.rewards)[states, policy]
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
        chosen = np.arange(pairs), [self.choice.pick(u, pair) for pair, u in enumerate(draws)]
        best = np.append(theta.reshape(self.rewards.shape).max(axis=1), 0)
        Q = q_step(theta, rewards + self.surprises(*chosen), best[self.successors[chosen]], eta, self.gamma)
        return self.pin(Q.reshape(self.rewards.shape)).ravel()

    def pin(self, Q: Array) -> Array:
        return np.where(np.isnan(self.pinned)[:, None], Q, self.pinned[:, None])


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
