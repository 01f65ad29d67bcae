"""Semidefinite programs at one sample of the parameters, solved by Clarabel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.search.lemma.region import Floats

FEASIBLE = 2e-7  # the most that a balanced program may have to be relaxed by
RELAXED = 1e-9
_NULL = 1e-6  # an eigenvalue of a balanced block
_LARGEST = 1e5  # of a balanced unknown
_USABLE = (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved)
_STALLED = (
    clarabel.SolverStatus.InsufficientProgress,
    clarabel.SolverStatus.MaxIterations,
    clarabel.SolverStatus.NumericalError,
)


@dataclass(frozen=True)
class Forms:
    """Affine functions of the unknowns. The axis after the samples has the constant, then each unknown."""

    equations: Floats  # sample × column × equation; each must be 0
    blocks: list[Floats]  # sample × column × row × row; each must be semidefinite
    signed: NDArray[np.bool_]  # which unknowns must not be negative


@dataclass(frozen=True)
class Balanced:
    forms: Forms
    units: Floats  # sample × unknown: what 1 is worth in a balanced program
    rows: list[Floats]  # for each block, sample × row: the factor of that coordinate


def balanced(forms: Forms) -> Balanced:
    """Scale rows and columns to a geometric mean of 1, which takes the units out of each sample."""
    count, width, _ = forms.equations.shape
    sizes = [block.shape[-1] for block in forms.blocks]
    starts, height = np.cumsum([0, *sizes]), sum(sizes) + forms.equations.shape[-1]
    # An entry (i, j) of column k is scaled by column[k]·row[i]·row[j]; an equation is its own i and j.
    logs, counts = np.zeros((count, width, height)), np.zeros((count, width, height))
    links = np.zeros((count, height, height))
    diagonal = np.arange(starts[-1], height)
    for block, start, end in zip(forms.blocks, starts, starts[1:], strict=False):
        present = block != 0
        logs[:, :, start:end] = np.log(np.abs(np.where(present, block, 1))).sum(axis=3)
        counts[:, :, start:end], links[:, start:end, start:end] = present.sum(axis=3), present.sum(axis=1)
    present = forms.equations != 0
    logs[:, :, diagonal], counts[:, :, diagonal] = (
        np.log(np.abs(np.where(present, forms.equations, 1))),
        present,
    )
    links[:, diagonal, diagonal] = present.sum(axis=1)
    weight = np.maximum(counts.sum(axis=2), 1)
    crossed = counts.transpose(0, 2, 1) / weight[:, None, :]
    normal = links + np.eye(height) * (counts.sum(axis=1)[:, :, None] + 1e-6) - 2 * crossed @ counts
    row = np.linalg.solve(normal, crossed @ logs.sum(axis=2)[..., None] - logs.sum(axis=1)[..., None])
    rows = np.exp(row[..., 0] - row.sum(axis=1) / max(height, 1))
    factors = [rows[:, start:end] for start, end in pairwise(starts)]
    blocks = [
        b * f[:, None, :, None] * f[:, None, None, :] for b, f in zip(forms.blocks, factors, strict=True)
    ]
    equations = forms.equations * rows[:, None, diagonal] ** 2
    largest = np.max(
        [np.abs(a).reshape(count, width, -1).max(axis=2, initial=0) for a in (equations, *blocks)], axis=0
    )
    columns = 1 / np.where(largest > 0, largest, 1)
    scaled = Forms(
        equations * columns[..., None], [b * columns[..., None, None] for b in blocks], forms.signed
    )
    return Balanced(scaled, columns[:, 1:] / columns[:, :1], factors)


@cache
def _triangle(size: int) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Clarabel's order of a matrix's entries, and their weights."""
    j, i = np.tril_indices(size)
    return i, j, np.where(i == j, 1, np.sqrt(2))


def _independent(block: Floats) -> NDArray[np.intp]:
    """A vector that all matrices send to 0, such as a shift of all points, lets one coordinate go."""
    used = np.flatnonzero(block.any(axis=(0, 1)))
    if len(used) < 2:
        return used
    stacked = block[:, :, used].reshape(-1, len(used))
    lengths = np.abs(np.linalg.qr(stacked, mode="r").diagonal())
    return np.compress(lengths > 1e-11 * np.abs(stacked).max(axis=0), used)


def _matrix(dense: Floats) -> csc_array:
    """From its transpose."""
    columns, rows = dense.nonzero()
    starts = np.searchsorted(columns, np.arange(len(dense) + 1))
    return csc_array((dense[columns, rows], rows, starts), shape=dense.shape[::-1])


@cache
def _no_quadratic(size: int) -> csc_array:
    return csc_array((size, size))


def solver_for(rows: Floats, cones: Sequence[object], deadline: Deadline) -> clarabel.DefaultSolver:
    """For rows[0] + z·rows[1:] in the cones, with no cost yet."""
    settings = clarabel.DefaultSettings()
    settings.verbose = settings.presolve_enable = settings.chordal_decomposition_enable = False
    settings.equilibrate_enable, settings.max_threads, settings.max_iter = False, 1, 60
    settings.time_limit = deadline.remaining()
    size = len(rows) - 1
    return clarabel.DefaultSolver(
        _no_quadratic(size), np.zeros(size), _matrix(-rows[1:]), rows[0], cones, settings
    )


def is_solved(solution: clarabel.DefaultSolution) -> bool:
    return solution.status in _USABLE or (solution.status in _STALLED and solution.r_prim < 1e-6)


class Program:
    """At one sample, with only some of the unknowns."""

    def __init__(self, problem: Balanced, sample: int, unknowns: Sequence[int], deadline: Deadline) -> None:
        forms, columns, unknowns = problem.forms, [0, *(k + 1 for k in unknowns)], list(unknowns)
        self.deadline, self.units = deadline, problem.units[sample, unknowns]
        equations = forms.equations[sample, columns]
        equations = equations[:, equations.any(axis=0)]
        self.factors = [rows[sample] for rows in problem.rows]
        self.kept = [_independent(block[sample, columns]) for block in forms.blocks]
        self.blocks = [
            b[sample][np.ix_(columns, kept, kept)]
            for b, kept in zip(forms.blocks, self.kept, strict=True)
            if len(kept)
        ]
        signs = np.eye(len(columns))[:, 1:][:, forms.signed[unknowns]]
        rows, diagonals = [equations, signs], [np.zeros(equations.shape[1] + signs.shape[1])]
        self.cones = [clarabel.ZeroConeT(equations.shape[1]), clarabel.NonnegativeConeT(signs.shape[1])]
        for block in self.blocks:
            i, j, weights = _triangle(size := block.shape[1])
            rows.append(block[:, i, j] * weights)
            diagonals.append(1.0 * (i == j))
            self.cones.append((clarabel.PSDTriangleConeT if size > 1 else clarabel.NonnegativeConeT)(size))
        self.rows, self.diagonal, self.signed = (
            np.hstack(rows),
            np.concatenate(diagonals),
            forms.signed[unknowns],
        )
        self._ranges: clarabel.DefaultSolver | None = None

    def least_relaxation(self, costs: Floats, floor: float = 0) -> tuple[float, Floats]:
        """The least t ≥ floor for which the blocks plus t·I can be semidefinite, at a cost for the unknowns.

        The unknowns come back balanced. t is infinite where no relaxation helps.
        """
        bound = np.zeros((len(self.rows) + 1, 1))
        bound[0], bound[-1] = -floor, 1
        rows = np.hstack([np.vstack([self.rows, self.diagonal]), bound])
        solver = solver_for(rows, [*self.cones, clarabel.NonnegativeConeT(1)], self.deadline)
        solver.update(q=np.append(costs, 1) / max(costs.max(initial=0), 1e-3))
        solution = solver.solve()
        found = np.array(solution.x)
        return found[-1] if is_solved(solution) else np.inf, found[:-1]

    def is_feasible(self) -> bool:
        return self.least_relaxation(np.where(self.signed, 1e-10, 0.0))[0] < FEASIBLE

    def null_spaces(self) -> Iterator[tuple[Floats, Floats]]:
        """For each block, what it sends to 0 in the middle of the feasible set; and its rows' factors."""
        point, blocks = (
            np.append(1, self.least_relaxation(np.zeros(len(self.units)), -1e-3)[1]),
            iter(self.blocks),
        )
        for kept, factors in zip(self.kept, self.factors, strict=True):
            sizes, vectors = np.linalg.eigh(
                np.tensordot(point, next(blocks), 1) if len(kept) else np.zeros((0, 0))
            )
            space = np.zeros((len(factors), int((sizes < _NULL).sum())))
            space[kept] = vectors[:, sizes < _NULL]
            yield space, factors

    def holds_at(self, values: Floats) -> bool:
        """Whether each block is definite there, on the coordinates that matter."""
        point = np.append(1, values / self.units)
        return all(
            np.linalg.eigvalsh(np.tensordot(point, block, 1)).min(initial=1) > 1e-13 for block in self.blocks
        )

    def range_of(self, unknown: int) -> tuple[float, float] | None:
        """Its least and greatest value, widened by the solver's error; None if the program is infeasible."""
        size = len(self.units)
        if self._ranges is None:
            box = np.vstack([np.ones(2 * size), np.hstack([np.eye(size), -np.eye(size)]) / _LARGEST])
            rows = np.hstack([self.rows, box])
            rows[0, : len(self.diagonal)] += RELAXED * self.diagonal
            self._ranges = solver_for(rows, [*self.cones, clarabel.NonnegativeConeT(2 * size)], self.deadline)
        ends = []
        for sign in (1, -1):
            self.deadline.remaining()
            self._ranges.update(q=sign * np.eye(size)[unknown])
            solution = self._ranges.solve()
            if not is_solved(solution):
                return None
            error = 1e-7 if solution.status == clarabel.SolverStatus.Solved else 1e-4
            ends.append(solution.x[unknown] - sign * error * (1 + abs(solution.x[unknown])))
        return min(ends) * self.units[unknown], max(ends) * self.units[unknown]
