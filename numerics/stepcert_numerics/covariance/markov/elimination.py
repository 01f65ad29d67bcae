"""Gaussian elimination, a state at a time, of the block equations KⱼXⱼ + Σᵢ Bⱼᵢ(Xⱼ − Xᵢ) = Cⱼ.

Kⱼ is what a step takes from a moment that all states share, and is as small as the step. It is carried apart
from the Bⱼᵢ, as in the state reduction of a chain, so neither a short step nor a weak link cancels digits.
At a stable step every pivot has an inverse that keeps order, so no rows need to be exchanged.
"""

from typing import NamedTuple

import numpy as np

from stepcert_numerics.covariance.matrices import Array, inverse

_MOST_UPDATES = 10**7


class _Pivot(NamedTuple):
    state: int
    rows: Array  # the later equations that hold this state
    columns: Array  # the later states that its equation holds
    below: slice  # where the blocks of `rows` are kept
    beside: slice


class Plan:
    """An order that creates few new blocks, and a slot for each. Slot 0 takes the unused diagonal."""

    def __init__(self, count: int, rows: Array, columns: Array) -> None:
        linked = np.zeros((count, count), bool)
        linked[rows, columns] = rows != columns
        self.slots = np.zeros((count, count), np.int32)
        self.pivots: list[_Pivot] = []
        self.blocks, self.updates = 1, 0.0
        fill = linked.sum(axis=0) * linked.sum(axis=1).astype(float)
        for _ in range(count):
            p = int(fill.argmin())
            rows, columns = np.flatnonzero(linked[:, p]), np.flatnonzero(linked[p])
            self.updates += (len(rows) + 1) * (len(columns) + 1)
            if self.updates > _MOST_UPDATES:
                self.updates = np.inf
                return
            first, middle = self.blocks, self.blocks + len(rows)
            self.blocks = middle + len(columns)
            self.slots[rows, p], self.slots[p, columns] = range(first, middle), range(middle, self.blocks)
            self.pivots.append(_Pivot(p, rows, columns, slice(first, middle), slice(middle, self.blocks)))
            linked[rows[:, None], columns] = rows[:, None] != columns
            linked[p], linked[:, p], fill[p] = False, False, np.inf
            near = np.union1d(rows, columns)
            fill[near] = linked[near].sum(axis=1) * linked[:, near].sum(axis=0)


class Elimination:
    """It overwrites `K`, and `B`, the blocks in their slots. A singular pivot is a LinAlgError."""

    def __init__(self, plan: Plan, K: Array, B: Array) -> None:
        self._plan, self._inverses, self._B = plan, K, B
        for p, rows, columns, below, beside in plan.pivots:
            inverted = inverse(K[p] + B[beside].sum(axis=0))
            B[beside] = inverted @ B[beside]
            K[rows] += B[below] @ (inverted @ K[p])
            K[p] = inverted
            if len(rows) * len(columns) > 1 or (rows != columns).any():
                B[plan.slots[rows[:, None], columns]] += B[below, None] @ B[beside]

    def __call__(self, C: Array) -> Array:
        X, B = C.copy(), self._B
        for p, rows, _, below, _ in self._plan.pivots:
            X[p] = self._inverses[p] @ X[p]
            X[rows] += B[below] @ X[p]
        for p, _, columns, _, beside in reversed(self._plan.pivots):
            X[p] += (B[beside] @ X[columns]).sum(axis=0)
        return X
