"""Mean-square stability along a chain, and the first step at which it ends.

A step is stable iff F(Y) = C has a solution Y ≻ 0 in every state, for some C ≻ 0 (Costa and Fragoso, 1993).
The stable steps need not form an interval. F is quadratic in η and singular wherever stability ends, so the
ends are among the real eigenvalues of a quadratic problem. A small model gets them all. A large one is
scanned, and the problem is projected on the solutions that the scan has met.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stepcert_numerics.covariance.markov.equations import SecondMoments, Solver, as_matrices, as_unknown
from stepcert_numerics.covariance.matrices import EPSILON, Array, is_positive_definite
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS, Limit, certificate_forcing

WHOLE_PROBLEM_SIZE = 300  # unknowns, up to which all eigenvalues are found
_SCAN_RATIO = 1.3
_MISS = 0.2  # of a solve for the right side I
_NARROW = 0.1**CONFIRMED_DIGITS
_MOST_PROBES, _MOST_VECTORS = 200, 24


class Probe(NamedTuple):
    seems_stable: bool
    is_certain: bool
    relaxation: float
    """A number of steps in which second moments forget their start by a factor e or more."""


def probe(solve: Solver, guess: Callable[[float, Array], Array] | None = None) -> tuple[Probe, Array]:
    """`guess` gives a start, from the step and the right side."""
    equations, eta = solve.equations, solve.eta
    forcing = certificate_forcing(equations.dynamics, eta)
    C = as_unknown(np.tile(forcing, (equations.chain.states, 1, 1)))
    units = np.sqrt(np.outer(forcing.diagonal(), forcing.diagonal()))
    X = 0 * C if guess is None else guess(eta, C)
    rest = C - equations(X, eta)
    if (miss := np.linalg.norm(as_matrices(rest) / units)) > _MISS:
        X = X + solve(rest, _MISS / miss)
    if not np.isfinite(X).all():
        return Probe(False, False, np.inf), X
    Y, misses = as_matrices(X) / units, as_matrices(C - equations(X, eta)) / units
    largest = float(abs(Y).sum(axis=2).max())
    is_certain = np.linalg.norm(misses, axis=(1, 2)).max() + 16 * EPSILON * largest < 0.9
    # Then F(Y) ≻ 0. If the step is stable, Y ⪰ F(Y) is far from singular; if not, Y is not positive.
    return Probe(is_positive_definite(Y), bool(is_certain), largest), X


class _Projection:
    """F(η) = F₀ + ηF₁ − η²F₂ on a growing orthonormal basis."""

    def __init__(self, equations: SecondMoments, scale: float) -> None:
        self._equations, self._scale = equations, scale
        self._shape = equations.chain.states, equations.size, 1
        self._units = as_unknown(np.outer(equations.dynamics.scale, equations.dynamics.scale)[None])
        self._basis: list[Array] = []
        self._images: list[Array] = []
        self._matrices = np.zeros((3, 0, 0))
        self._roots: Array | None = None
        size = equations.chain.states * equations.size
        self.is_whole = size <= WHOLE_PROBLEM_SIZE
        if self.is_whole:
            self._matrices = np.stack([self._image(vector) for vector in np.eye(size)], axis=2)

    def _image(self, vector: Array) -> Array:
        equations, X = self._equations, vector.reshape(self._shape) * self._units
        linear = equations.drift(X, 0.0)
        parts = equations.chain.unmixed(X) / self._scale, linear, linear - equations.drift(X, self._scale)
        return np.stack([(part / self._units).ravel() for part in parts])

    def add(self, X: Array) -> None:
        if self.is_whole or not np.isfinite(X).all():
            return
        if len(self._basis) == _MOST_VECTORS:
            self._basis, self._images, self._matrices = [], [], np.zeros((3, 0, 0))
        vector = (X / self._units).ravel()
        for known in 2 * self._basis:
            vector -= (known @ vector) * known
        if (length := np.linalg.norm(vector)) > 1e-13 * np.linalg.norm(X / self._units):
            self._basis.append(vector / length)
            self._images.append(self._image(self._basis[-1]))
            self._matrices = np.pad(self._matrices, ((0, 0), (0, 1), (0, 1)))
            self._matrices[:, -1] = np.transpose([image @ self._basis[-1] for image in self._images])
            self._matrices[:, :, -1] = np.transpose([self._images[-1] @ known for known in self._basis])
            self._roots = None

    def guess(self, eta: float, C: Array) -> Array:
        """The mix of the basis with the least residual."""
        if not self._basis:
            return 0 * C
        t = eta / self._scale
        images = np.array([np.array([1, t, -t * t]) @ image for image in self._images])
        shares = np.linalg.lstsq(images.T, (C / self._units).ravel() / self._scale, rcond=1e-15)[0]
        return np.asarray((shares @ np.array(self._basis)).reshape(self._shape) * self._units)

    def roots(self, stable: float) -> Array:
        """The positive eigenvalues that are real or nearly so, in order. F is regular at `stable`."""
        if self._roots is None:
            (F0, F1, F2), t = self._matrices, stable / self._scale
            top = np.linalg.lstsq(F0 + t * F1 - t * t * F2, np.hstack([2 * t * F2 - F1, F2]), rcond=1e-30)[0]
            values = (
                t + 1 / np.linalg.eigvals(np.vstack([top, np.eye(len(top), 2 * len(top))]))
            ) * self._scale
            self._roots = np.sort(values.real[(abs(values.imag) < 0.01 * values.real) & np.isfinite(values)])
        return self._roots


class _Search:
    def __init__(self, equations: SecondMoments) -> None:
        dynamics = equations.dynamics
        units = np.diag(dynamics.scale**2)
        squares = (dynamics.Q(units).diagonal() / units.diagonal()).sum()
        self.equations, self.scale = equations, float(max(dynamics.A.trace() / squares, 0.01 / squares**0.5))
        self.projection = _Projection(equations, self.scale)
        self.probes: dict[float, Probe] = {}

    def is_stable(self, eta: float) -> bool:
        if eta not in self.probes:
            solve = Solver(self.equations, eta)
            self.probes[eta], X = probe(solve, self.projection.guess)
            self.projection.add(X)
        return self.probes[eta].seems_stable

    def bracket(self) -> tuple[float, float]:
        """The shortest step that failed, and the longest below it that did not."""
        high = min(eta for eta, found in self.probes.items() if not found.seems_stable)
        return max((eta for eta in self.probes if eta < high), default=0.0), high

    def scan(self) -> None:
        eta = self.scale / 16
        while self.is_stable(eta):
            eta *= 2 if eta < self.scale / 2 else _SCAN_RATIO

    def narrow(self) -> float:
        """Try the eigenvalues from alternate sides, and halve the bracket where they do not help."""
        estimate, widths = np.inf, [np.inf] * 3
        while True:
            low, high = self.bracket()
            if not low:
                if high < 1e-30 * self.scale:
                    return 0.0
                self.is_stable(high / 8)
                continue
            roots = self.projection.roots(low)
            inside = roots[(low * (1 - _NARROW) < roots) & (roots < high * (1 + _NARROW))]
            before, estimate = estimate, float(inside[0]) if inside.size else (low + high) / 2
            if high - low <= _NARROW * low or len(self.probes) > _MOST_PROBES:
                return float(np.clip(estimate, low, high))
            margin = max(0.48 * _NARROW * low, min(abs(estimate - before), high - low) / 100)
            trial = estimate + (margin if high - estimate > estimate - low else -margin)
            widths.append(high - low)
            is_slow = widths[-1] > widths[-4] / 2
            self.is_stable((low + high) / 2 if is_slow or not low < trial < high else trial)

    def finds_earlier_end(self) -> bool:
        """Look at the eigenvalues below the bracket, where the scan may have stepped over a gap."""
        low, _ = self.bracket()
        roots = self.projection.roots(low)
        roots = roots[(1e-9 * low < roots) & (roots < low * (1 - 1e-6))]
        trials = np.sort(np.concatenate([roots, (roots[1:] + roots[:-1]) / 2]))
        return len(self.probes) <= _MOST_PROBES and not all(map(self.is_stable, trials.tolist()))

    def digits(self, step: float) -> int:
        def is_confirmed(margin: float, side: int) -> bool:
            def holds(eta: float) -> bool:
                return self.probes[eta][:2] == (side < 0, True)

            if any(holds(eta) for eta in self.probes if 0 <= side * (eta / step - 1) <= margin):
                return True
            self.is_stable(trial := step * (1 + side * margin))
            return holds(trial)

        for digits in (CONFIRMED_DIGITS, 7, 5, 3, 1):
            if all(is_confirmed(0.1**digits, side) for side in (-1, 1)):
                return digits
        return 0


def first_limit(equations: SecondMoments) -> Limit:
    """Short steps must be stable."""
    search = _Search(equations)
    search.scan()
    while (step := search.narrow()) and search.finds_earlier_end():
        pass
    return Limit(float(f"{step:.14g}"), search.digits(step) if step else 0)
