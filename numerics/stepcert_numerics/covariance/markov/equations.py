"""The linear equations F(X) + shift·X = C of the first and second moments, where X − F(X) is X after a step.

A small or narrow chain is solved by elimination. Any other is solved by GMRES, preconditioned by elimination
on a lumped chain, which takes the slow modes, and by the chain's own resolvent, which takes the fast ones.
The lumps get finer whenever the iteration has cost as much as that would.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from stepcert_numerics.covariance.dynamics import Dynamics
from stepcert_numerics.covariance.markov.elimination import Elimination
from stepcert_numerics.covariance.markov.lumping import Lumping
from stepcert_numerics.covariance.markov.moves import Moves
from stepcert_numerics.covariance.matrices import (
    EPSILON,
    Array,
    diagonal_scale,
    pack,
    packed_lyapunov,
    symmetric_part,
    unpack,
)
from stepcert_numerics.covariance.noiseless import Map
from stepcert_numerics.covariance.solvers import gmres

_BLOCK_BYTES, _KRYLOV_BYTES = 7e8, 4e8
_LARGEST_BLOCK = 1000
_MOST_ITERATIONS = 1500


class Equations(ABC):
    """The unknown is state × `size` × right side. `lumpings` runs from the chain itself to the coarsest."""

    def __init__(self, moves: Moves, dynamics: Dynamics, lumpings: list[Lumping]) -> None:
        self.moves, self.chain, self.dynamics, self.lumpings = moves, moves.chain, dynamics, lumpings
        self._sums: tuple[Lumping, list[Any]] | None = None
        self._level: int | None = None

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def drift(self, X: Array, eta: Any) -> Array:
        """(F(X) − (X − RX))/η."""

    @abstractmethod
    def _link_sums(self, moves: Array, weights: Array) -> Any:
        """What `_link_drift` needs, for any step."""

    @abstractmethod
    def _link_drift(self, sums: Any, eta: Any) -> Array:
        """The matrix of one link's share of `drift`."""

    @abstractmethod
    def _mean_solver(self, eta: float, shift: float) -> Map:
        """For one lump, when a block is too large to factorise."""

    @abstractmethod
    def units(self, X: Array) -> Array:
        """The size of each entry in a solution like X, for all states alike."""

    def __call__(self, X: Array, eta: Any) -> Array:
        """F(X)."""
        return np.asarray(self.chain.unmixed(X) + eta * self.drift(X, eta))

    @cached_property
    def seconds(self) -> float:
        """Roughly what one iteration takes."""
        k, d = self.chain.states, self.moves.d
        return 2e-4 + self.moves.seconds + k * d * d * (4e-8 + 4e-11 * k)

    @cached_property
    def short_resolvent(self) -> Map:
        return self.chain.resolvent(0.3)

    def _cost(self, level: int) -> float:
        """Roughly the seconds that elimination and some solves take on this lumping."""
        lumping, n = self.lumpings[level], self.size
        links = len(lumping.sources)
        if n > _LARGEST_BLOCK or 16 * links * n * n > _BLOCK_BYTES or links > 50_000:
            return np.inf
        plan = lumping.plan
        if 8 * (plan.blocks + lumping.count + links) * n * n > _BLOCK_BYTES:
            return np.inf
        product = 5e-8 + 3e-9 * n**2 + 7e-11 * n**3
        solve = 1e-5 * lumping.count + 1e-9 * plan.blocks * n**2
        return plan.updates * product + links * (3e-5 + 1e-8 * n**2) + solve * (8 if level == 0 else 30)

    def lumping(self, seconds: float = 0.0) -> Lumping:
        """The finest that costs no more than `seconds`, and none coarser than was needed before."""
        if self._level is None:
            self._level, seconds = len(self.lumpings) - 1, max(seconds, 0.02, 20 * self.seconds)
        while seconds and self._level and self._cost(self._level - 1) <= seconds:
            self._level -= 1
        if seconds and self._level and self._cost(self._level - 1) < 4 * seconds > self._cost(0):
            self._level = 0  # with no iteration at all, it is worth more
        return self.lumpings[self._level]

    def eliminated(self, lumping: Lumping, eta: Any, shift: Any) -> Map:
        if self.size > _LARGEST_BLOCK:
            return self._mean_solver(eta, shift)
        if self._sums is None or self._sums[0] is not lumping:
            self._sums = lumping, [self._link_sums(*link) for link in lumping.links]
        identity = np.eye(self.size, dtype=self.chain.pi.dtype)
        K = np.tile(shift * identity, (lumping.count, 1, 1))
        B = np.zeros((lumping.plan.blocks, *identity.shape), identity.dtype)
        for j, i, (_, weights), sums in zip(
            lumping.targets, lumping.sources, lumping.links, self._sums[1], strict=True
        ):
            taken = eta * self._link_drift(sums, eta)
            K[j] += taken
            B[lumping.plan.slots[j, i]] = weights.sum() * identity - taken
        return Elimination(lumping.plan, K, B)


class FirstMoments(Equations):
    @property
    def size(self) -> int:
        return self.moves.d

    def drift(self, X: Array, eta: Any) -> Array:
        return self.moves.drift(X)

    def _link_sums(self, moves: Array, weights: Array) -> Array:
        return self.moves.total(moves, weights)

    def _link_drift(self, sums: Array, eta: Any) -> Array:
        return sums

    def _mean_solver(self, eta: float, shift: float) -> Map:
        inverted = np.linalg.inv(shift * np.eye(self.size) + eta * self.dynamics.A)
        return lambda C: inverted @ C

    def units(self, X: Array) -> Array:
        scale = self.dynamics.scale[:, None]
        columns = self.chain.mean(abs(X) / scale).max(axis=0)
        return np.asarray(scale * np.where(columns > 0, columns, 1))


class SecondMoments(Equations):
    """The unknowns are packed symmetric matrices, with one right side."""

    @property
    def size(self) -> int:
        return self.moves.d * (self.moves.d + 1) // 2

    def drift(self, X: Array, eta: Any) -> Array:
        return as_unknown(symmetric_part(self.moves.second_drift(as_matrices(X), eta)))

    def _link_sums(self, moves: Array, weights: Array) -> tuple[Array, Array]:
        return self.moves.total(moves, weights), self.moves.packed_total(moves, weights)

    def _link_drift(self, sums: tuple[Array, Array], eta: Any) -> Array:
        return np.asarray(packed_lyapunov(sums[0]) - eta * sums[1])

    def _mean_solver(self, eta: float, shift: float) -> Map:
        solve = self.dynamics.noiseless.solver(eta, -shift / eta)
        return lambda C: as_unknown(solve(as_matrices(C)[0])[None]) / eta

    def units(self, X: Array) -> Array:
        scale = self.dynamics.scale
        deviations = diagonal_scale(unpack(self.chain.mean(abs(X))[:, 0]) + 1e-300) / scale
        deviations = np.maximum(deviations, 1e-3 * deviations.max()) * scale
        return pack(np.outer(deviations, deviations))[:, None]


def as_unknown(matrices: Array) -> Array:
    return pack(matrices)[:, :, None]


def as_matrices(unknown: Array) -> Array:
    return unpack(unknown[:, :, 0])


class Solver:
    """Solves at one step and shift. A solve that fails gives NaN; in fractions it raises a LinAlgError."""

    def __init__(self, equations: Equations, eta: Any, shift: Any = 0, *, remembers: bool = False) -> None:
        """One that `remembers` starts from its earlier solutions, which pays if right sides are alike."""
        self._room = _KRYLOV_BYTES / 4 if remembers else 0
        self._known: list[tuple[Array, Array]] = []  # solutions, whose right sides are orthonormal
        self.equations, self.eta, self.shift = equations, eta, shift
        self._coarse: tuple[Lumping, Map] | None = None
        self.iterations = 0

    def _apply(self, X: Array) -> Array:
        image = self.equations(X, self.eta)
        return image + self.shift * X if self.shift else image

    def _eliminated(self, lumping: Lumping) -> Map:
        if self._coarse is None or self._coarse[0] is not lumping:
            self._coarse = None  # frees the blocks first
            self._coarse = lumping, self.equations.eliminated(lumping, self.eta, self.shift)
        return self._coarse[1]

    @cached_property
    def _smoother(self) -> Map:
        A = self.equations.dynamics.A
        return self.equations.chain.resolvent(self.shift + min(1.0, self.eta * abs(A.trace()) / len(A)))

    def _preconditioned(self, lumping: Lumping, C: Array) -> Array:
        rest = C - lumping.means(C)[lumping.labels]
        fast = self._smoother(rest.reshape(len(C), -1)).reshape(C.shape)
        slow = self._eliminated(lumping)(lumping.means(C - self._apply(fast)))
        X = fast + slow[lumping.labels]
        if self.equations.chain.is_narrow:  # it mixes slowly, and smoothing the edges of the lumps is cheap
            X += self.equations.short_resolvent((C - self._apply(X)).reshape(len(C), -1)).reshape(C.shape)
        return np.asarray(X)

    def __call__(self, C: Array, tolerance: float = 1e-13) -> Array:
        if C.dtype == object:
            return self._eliminated(self.equations.lumpings[0])(C)
        try:
            lumping = self.equations.lumping()
            if lumping.is_whole:
                return self._eliminated(lumping)(C)
            return self._from_memory(C, tolerance)
        except np.linalg.LinAlgError:
            return np.full_like(C, np.nan)

    def _from_memory(self, C: Array, tolerance: float) -> Array:
        if not self._room:
            return self._iterate(C, tolerance)
        units, (X, rest) = self.equations.units(C), self._recalled(C)
        size, miss = np.linalg.norm(C / units), np.linalg.norm(rest / units)
        if miss <= tolerance * size:
            return X
        new = self._iterate(rest, tolerance * size / miss)
        known, image = self._recalled(self._apply(new))
        if 2 * len(self._known) * C.nbytes < self._room and (length := np.linalg.norm(image)) > 0:
            self._known.append(((new - known) / length, image / length))
        return np.asarray(X + new)

    def _recalled(self, C: Array) -> tuple[Array, Array]:
        """The nearest mix of earlier solutions, and the right side that it leaves."""
        X, rest = np.zeros_like(C), C.copy()
        for solution, image in self._known:
            share = np.vdot(image, rest)
            X += share * solution
            rest -= share * image
        return X, rest

    def _iterate(self, C: Array, tolerance: float) -> Array:
        equations, lumping = self.equations, self.equations.lumping()
        units, first = equations.units(C), self.iterations
        longest = int(np.clip(_KRYLOV_BYTES / C.nbytes, 20, 200))
        X, residual = np.zeros_like(C), C
        size = miss = float(np.linalg.norm(C / units))

        def apply(x: Array) -> Array:
            self.iterations += 1
            return (self._apply(self._preconditioned(lumping, x.reshape(C.shape) * units)) / units).ravel()

        while miss > tolerance * size:
            spent = self.iterations - first
            if spent >= _MOST_ITERATIONS or not np.isfinite(miss):
                return np.full_like(C, np.nan)
            lumping = equations.lumping(spent * equations.seconds)
            if lumping.is_whole:
                return self._eliminated(lumping)(C)
            goal = max(tolerance * size / miss / 2, 1e-9)
            x = gmres(apply, (residual / units).ravel(), goal, longest if spent else min(longest, 100))
            X += self._preconditioned(lumping, x.reshape(C.shape) * units)
            residual = C - self._apply(X)
            miss = float(np.linalg.norm(residual / units))
            if spent and miss <= 8 * EPSILON * np.linalg.norm(X / units):  # all that is left is rounding
                break
        return X
