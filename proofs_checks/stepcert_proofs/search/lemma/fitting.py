"""A short sum, with small rational coefficients, of given columns of numbers that stays within bounds."""

from dataclasses import dataclass
from fractions import Fraction

import clarabel
import numpy as np
from numpy.typing import NDArray

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.search.lemma.program import is_solved, solver_for
from stepcert_proofs.search.lemma.region import Floats

type Terms = list[tuple[int, Fraction]]  # the monomials that are used, each with its coefficient

_DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 50, 64, 100, 200, 500, 1000, 10**4)


@dataclass(frozen=True)
class Bounds:
    samples: list[int]
    low: Floats
    high: Floats

    def hold(self, values: Floats) -> bool:
        return bool(((self.low <= values) & (values <= self.high)).all())

    @property
    def tight(self) -> NDArray[np.bool_]:
        """Where they leave one value."""
        return self.high - self.low < 2e-3 * np.abs(self.low + self.high)

    def narrowed(self) -> Bounds:
        """The middle, where the other unknowns keep some room. A far upper end counts for little."""
        high = np.where(self.low > 0, np.minimum(self.high, 4 * self.low), self.high)
        margin = (high - self.low) / 4
        tight = margin < 1e-3 * np.abs(self.low)
        return Bounds(self.samples, self.low + margin * ~tight, self.high - margin * ~tight)


def _rounded(weights: Floats, used: list[int], values: Floats, bounds: Bounds) -> Terms:
    for denominator in _DENOMINATORS:
        tops = np.round(weights * denominator)
        if tops.any() and np.abs(tops).max() < 1e5 and bounds.hold(tops / denominator @ values[used]):
            return [(n, Fraction(int(top), denominator)) for n, top in zip(used, tops, strict=True)]
    return []


def through(values: Floats, costs: Floats, bounds: Bounds) -> Terms:
    """By least squares: take the monomial that helps most until they fit, then drop those not needed."""
    tight = bounds.tight
    errors = (bounds.high - bounds.low)[tight] / 2 + 1e-7 * np.abs(bounds.high[tight])
    table, target = values[:, tight] / errors, (bounds.high + bounds.low)[tight] / 2 / errors
    rest, left, used = (
        table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-200),
        target,
        list[int](),
    )
    preference = 0.97**costs
    while np.abs(left).max() > 1:
        if len(used) >= min(len(target) - 3, len(values)):
            return []
        lengths = np.linalg.norm(rest, axis=1)
        used.append(
            n := int(np.argmax(np.abs(rest @ left) / lengths.clip(1e-9) * preference * (lengths > 1e-9)))
        )
        direction = rest[n] / max(lengths[n], 1e-9)
        rest, left = rest - np.outer(rest @ direction, direction), left - (left @ direction) * direction

    def solved(chosen: list[int]) -> tuple[Floats, float]:
        norms = np.linalg.norm(table[chosen], axis=1).clip(1e-200)
        weights = np.linalg.lstsq(table[chosen].T / norms, target)[0] / norms
        return weights, np.abs(weights @ table[chosen] - target).max()

    while used[1:]:
        error, needless = min((solved([k for k in used if k != n])[1], n) for n in used)
        if error > 1.5:
            break
        used.remove(needless)
    return _rounded(solved(used)[0], list(used), values, bounds) if used else []


def between(values: Floats, costs: Floats, bounds: Bounds, deadline: Deadline) -> Terms:
    """The least weighted sum of absolute coefficients picks the monomials; then the middle is rounded."""
    size = (
        np.maximum(np.minimum(np.abs(bounds.low), np.abs(bounds.high)), 1e-3 * np.abs(values).min(axis=0))
        + 1e-30
    )
    size = np.maximum(size, np.minimum(bounds.high - bounds.low, np.abs(values[0])))
    scaled, low, high = values / size, bounds.low / size, np.minimum(bounds.high / size, 1e4)
    both, count = np.vstack([scaled, -scaled]), 2 * len(values)
    rows = np.hstack([np.vstack([-low, both]), np.vstack([high, -both]), np.eye(count + 1)[:, 1:]])
    solver = solver_for(rows, [clarabel.NonnegativeConeT(rows.shape[1])], deadline)
    solver.update(q=np.tile(1.3**costs * (1 + np.abs(scaled).max(axis=1)) ** 0.25, 2))
    solution = solver.solve()
    weights = np.subtract(*np.reshape(solution.x, (2, -1)))
    if not is_solved(solution):
        return []
    largest = np.argsort(-np.abs(weights) * np.abs(scaled).max(axis=1), kind="stable")
    for count in range(2, min(len(largest), 2 * len(bounds.samples) // 3, 10) + 1):
        used = largest[:count]
        if (centre := _centre(scaled[used], low, high, deadline)) is None:
            continue
        if terms := _rounded(centre, list(used), values, bounds):
            return terms
    return []


def _centre(values: Floats, low: Floats, high: Floats, deadline: Deadline) -> Floats | None:
    room = np.minimum((high - low) / 2, 0.5)
    rows = np.hstack(
        [
            np.vstack([-low, values, -room]),
            np.vstack([high, -values, -room]),
            np.zeros((len(values) + 2, 1)),
        ]
    )
    rows[0, -1], rows[-1, -1] = 1, -1
    solver = solver_for(rows, [clarabel.NonnegativeConeT(rows.shape[1])], deadline)
    solver.update(q=-np.eye(len(values) + 1)[-1])
    found = np.array(solver.solve().x)
    return found[:-1] if found[-1] > -0.01 else None
