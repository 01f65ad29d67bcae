"""All unknowns at once: each is a few products, and one program over all samples finds their numbers.

The numbers that work form a convex set, so rounding them one by one runs into no dead end. This suits
unknowns that must move together and have room to spare, as the coefficients of a potential do.
"""

from collections.abc import Sequence
from fractions import Fraction

import clarabel
import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.search.lemma.guessing import Guesser, simplest_between
from stepcert_proofs.search.lemma.program import FEASIBLE, RELAXED, Program, is_solved, solver_for
from stepcert_proofs.search.lemma.region import Floats

_LARGEST = 1e4
_ROOM = (0.1, 0.003, 0)  # beside the diagonal of each sample's own least solution


class Joint:
    def __init__(self, programs: Sequence[Program], samples: list[int], deadline: Deadline) -> None:
        self.programs, self.samples, self.deadline = programs, samples, deadline
        self.cones = [cone for program in programs for cone in program.cones]

    def values(self, units: Sequence[Floats], guesser: Guesser, breadth: int) -> list[Coefficient] | None:
        """For each unknown, from about twice `breadth` products."""
        size = len(units)
        least = [program.least_relaxation(np.where(program.signed, 1e-7, 0.0)) for program in self.programs]
        if any(relaxation > 10 * FEASIBLE for relaxation, _ in least):
            return None
        profiles, worth = (
            np.array([found for _, found in least]).T,
            np.array([p.units for p in self.programs]).T,
        )
        tables = [
            guesser.likely(
                units[k], self.samples, profiles[k] * worth[k], np.abs(profiles[k]) > 1e-5, breadth
            )
            for k in range(size)
        ]
        owners = np.repeat(range(size), [len(table) for table in tables])
        powers = np.vstack(tables)
        shares = guesser.at(powers, self.samples) / worth[owners]
        scales = 1 / np.maximum(np.abs(shares).max(axis=1), 1e-200)
        shares *= scales[:, None]
        # A product that counts at few samples would fit those, and no others.
        costs = 1.5 ** (np.abs(powers) @ guesser.costs) / np.sqrt(
            np.abs(shares).mean(axis=1) * np.median(np.abs(shares), axis=1) + 1e-8
        )
        rows = np.hstack(
            [
                np.vstack([p.rows[0] + RELAXED * p.diagonal, shares[:, n, None] * p.rows[1 + owners]])
                for n, p in enumerate(self.programs)
            ]
        )
        # Numbers that only just fit the samples fail between them, so ask for room first.
        room = np.concatenate(
            [
                (p.rows[0] + found @ p.rows[1:]) * p.diagonal
                for p, (_, found) in zip(self.programs, least, strict=True)
            ]
        )
        exact = rows[0].copy()
        for share in _ROOM:
            rows[0] = exact - share * np.maximum(room, 0)
            if (used := self._sparse(rows, costs)) is not None:
                break
        else:
            return None
        if (numbers := self._rounded(rows[[0, *(used + 1)]], scales[used])) is None:
            return None
        found = [guesser.product(powers[0], Fraction(0))] * size
        for n, number in zip(used, numbers, strict=True):
            found[owners[n]] += guesser.product(powers[n], number)
        return found

    def _least(self, rows: Floats, costs: Floats) -> Floats | None:
        """The numbers with the least weighted sum of absolute values."""
        count = len(costs)
        both = np.hstack([np.vstack([rows, -rows[1:]]), np.eye(2 * count + 1)[:, 1:]])
        solver = solver_for(both, [*self.cones, clarabel.NonnegativeConeT(2 * count)], self.deadline)
        solver.update(q=np.tile(costs / costs.min(), 2))
        solution = solver.solve()
        return np.subtract(*np.reshape(solution.x, (2, -1))) if is_solved(solution) else None

    def _sparse(self, rows: Floats, costs: Floats) -> np.ndarray[tuple[int], np.dtype[np.intp]] | None:
        """Few products that suffice: reweighting thins them out, and then each is tried without."""
        used, weights = np.arange(len(costs)), costs
        if (found := self._least(rows, weights)) is None:
            return None
        for threshold in (1e-6, 1e-4, 1e-3):
            kept = np.abs(found) > threshold
            weights = costs[used[kept]] / (np.abs(found[kept]) + 0.05)
            if not kept.any() or (fewer := self._least(rows[[0, *(used[kept] + 1)]], weights)) is None:
                break
            used, found = used[kept], fewer
        for n in used[np.argsort(np.abs(found) / costs[used])][:16]:
            rest = used[used != n]
            if rest.size and self._least(rows[[0, *(rest + 1)]], costs[rest]) is not None:
                used = rest
        return used

    def _rounded(self, rows: Floats, scales: Floats) -> list[Fraction] | None:
        numbers = []
        for scale in scales:
            count = len(rows) - 1
            box = np.vstack([np.ones(2 * count), np.hstack([np.eye(count), -np.eye(count)]) / _LARGEST])
            solver = solver_for(
                np.hstack([rows, box]), [*self.cones, clarabel.NonnegativeConeT(2 * count)], self.deadline
            )
            ends = []
            for sign in (1, -1):
                solver.update(q=sign * np.eye(count)[0])
                if not is_solved(solution := solver.solve()):
                    return None
                ends.append(solution.x[0] * scale)
            numbers.append(_inside(*sorted(ends)))
            rows = np.vstack([rows[0] + float(numbers[-1]) / scale * rows[1], rows[2:]])
        return numbers


def _inside(low: float, high: float) -> Fraction:
    """A simple number that leaves the others room, and is not needlessly far from 0."""
    if high < 0:
        return -_inside(-high, -low)
    if low > 0:
        high = min(high, 5 * low)
    margin = (high - low) / 5 if high - low > 1e-3 * high else -1e-6 * high
    return simplest_between(low + margin, high - margin)
