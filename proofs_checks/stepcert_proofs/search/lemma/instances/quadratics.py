"""The search among quadratic functions and affine operators, down to an exact instance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np

from stepcert_proofs.kernel.lemma.fields import Affine
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box
from stepcert_proofs.language.exact import Number, tidy
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.search.lemma.instances.arrays import Array, Layout
from stepcert_proofs.search.lemma.instances.forms import NOISE, Forms, reduced, solved, vectors_of
from stepcert_proofs.search.lemma.instances.linear import Linear, Rows
from stepcert_proofs.search.lemma.instances.matrices import Sampler
from stepcert_proofs.search.lemma.instances.problem import Problem
from stepcert_proofs.search.lemma.instances.rounding import (
    fractions,
    length,
    nested,
    recognised,
    simplest,
    solved_for,
)

_SHORT_ENOUGH = 5.0  # bits for each number; longer matrices are rounded
_SIZES = np.unique(np.round([*range(1, 21), *np.geomspace(20, 1e7, 60)]))


@dataclass
class Exact:
    """The law and the matrices of one row."""

    law: Array
    matrices: dict[str, Array]

    @property
    def numbers(self) -> list[Number | None]:
        return [*self.law[:-1], *(n for matrix in self.matrices.values() for n in matrix.flat)]


@cache
def _lattice(size: int) -> Array:
    """Vectors of small whole numbers, many with few that are not 0."""
    random = np.random.default_rng(size)
    if 5**size <= 700:
        return np.array(list(product((0, 1, -1, 2, -2, 3)[: 5 + (size < 4)], repeat=size)), dtype=float)
    values = random.choice([1, 1, 1, -1, -1, -1, 2, -2, 3, -3], (700, size))
    return np.asarray(values * (random.random((700, size)) < random.random((700, 1))), dtype=float)


class Quadratics:
    """Instances of one size that make each left side exceed its right side. With none, any will do."""

    def __init__(
        self, problem: Problem, dimension: int, outcomes: int, breaches: Sequence[tuple[Expr, Expr]]
    ) -> None:
        self.problem, self.breaches = problem, breaches
        self.random = np.random.default_rng(dimension * 10 + outcomes)
        self.linear = Linear(Layout(problem, dimension, outcomes))
        self.sampler = Sampler(self.linear, self.random)
        self._best: Rows | None = None

    def fresh(self, count: int, rounds: int = 25) -> Iterator[Instance]:
        layout = self.linear.layout
        if len(layout.usable):
            yield from self._among(self.sampler.drawn(max(24, count // layout.burden)), rounds)

    def refined(self, count: int, rounds: int = 25) -> Iterator[Instance]:
        """Near the rows that came closest last time."""
        if self._best:
            yield from self._among(
                self.sampler.varied(self._best[np.arange(count) % len(self._best)]), rounds
            )

    def _among(self, rows: Rows, rounds: int) -> Iterator[Instance]:
        if not rows:
            return
        solution = solved(reduced(self.linear.forms(rows, self.breaches)[0]).negative, rounds)
        order = np.argsort(solution.score)
        leaders = order[np.sort(np.unique(rows.points[order], return_index=True)[1])]
        self._best = rows[np.concatenate([order[:4], leaders[:8]])]
        found = np.flatnonzero(solution.found)
        found = found[np.argsort(rows.points[found], kind="stable")][:: 1 + len(found) // 40]
        clearest = [n for n in order[:1].tolist() if solution.found[n]]
        for n in dict.fromkeys([*sorted(found.tolist(), key=self.lengths(rows))[:3], *clearest]):
            yield from self.made_exact(rows[[n]])

    def lengths(self, rows: Rows) -> Callable[[int], float]:
        """How long a row is to write, with its parameters."""
        points = self.problem.points
        return lambda n: length([*points[rows.points[n]].values(), *self.recognised(rows, n).numbers])

    def _known(self, point: int) -> list[Number]:
        at, problem = self.problem.points[point], self.problem
        if all(isinstance(value, Fraction) and value.denominator < 1000 for value in at.values()):
            return []
        ends = (problem.bounds(s, each, at) for s in problem.subjects for each in (False, True))
        return [end for pair in ends for end in pair if end is not None]

    def recognised(self, rows: Rows, n: int) -> Exact:
        """With None for each number that is no short fraction."""
        known = self._known(rows.points[n])

        def exact(array: Array) -> Array:
            scale = np.abs(array).max()
            return np.array([recognised(float(x), scale, known) for x in array.flat]).reshape(array.shape)

        return Exact(exact(rows.law[n]), {subject: exact(own[n]) for subject, own in rows.matrices.items()})

    def _rounded(self, row: Rows, error: float) -> Exact:
        """Numbers of one size move alike, and some keep their place, so that edges and symmetries last."""
        known, moved = self._known(row.points[0]), dict[float, Number]()

        def near(value: float, scale: float) -> Number:
            size = float(f"{abs(value):.10g}")
            if size not in moved:
                kept = recognised(abs(value), scale, known) if self.random.random() < 0.75 else None
                other = abs(value) + error * max(size, error * scale) * (
                    1 if self.random.random() < 0.3 else -1
                )
                moved[size] = simplest(*sorted((abs(value), other))) if kept is None else kept
            return moved[size] if value > 0 else -moved[size]

        def rounded(array: Array) -> Array:
            return np.array([near(float(x), np.abs(array).max()) for x in array.flat]).reshape(array.shape)

        law, matrices = rounded(row.law[0]), {s: rounded(own[0]) for s, own in row.matrices.items()}
        common = int(row.law[0].argmax())
        law[common] += 1 - law.sum()
        for subject, own in matrices.items():
            if len(own) > 1 and law[common] > 0 and self.random.random() < 0.7:
                mean = rounded(row.mean(subject)[0, 0])
                own[common] += (mean - (own * law[:, None, None]).sum(0)) / law[common]
        return Exact(law, matrices)

    def nearby(self, row: Rows, errors: Array) -> tuple[list[Exact], Rows]:
        """Exact rows near one that meet the assumptions, the shortest first."""
        own = self.recognised(row, 0)
        found = [own] * (None not in [*own.numbers, own.law[-1]])
        found += [self._rounded(row, error) for error in errors]
        found = list({tuple(each.numbers): each for each in found if min(each.law) > 0}.values())
        found.sort(key=lambda each: length(each.numbers))
        rows = row[[0] * len(found)]
        if found:
            rows.law = np.array([each.law for each in found], dtype=float)
            rows.matrices = {
                s: np.array([each.matrices[s] for each in found], dtype=float) for s in own.matrices
            }
        allowed = np.flatnonzero(self.linear.allowed(rows, 1e-14)).tolist() if found else []
        return [found[n] for n in allowed], rows[allowed]

    def made_exact(self, row: Rows) -> Iterator[Instance]:
        numbers = self.recognised(row, 0).numbers
        attempts = [np.geomspace(0.5, 1e-3, 24), np.geomspace(1e-2, 1e-9, 60)]
        if length(numbers) <= _SHORT_ENOUGH * len(numbers):
            attempts.insert(0, np.zeros(0))
        for errors in attempts:
            exact, rows = self.nearby(row, errors)
            if exact:
                forms, level = self.linear.forms(rows, self.breaches)
                found = solved(reduced(forms).negative, 30, patient=True).found if len(errors) else [True]
                for n in np.flatnonzero(found)[:2]:
                    for z in self._vectors(forms[n : n + 1], level[n]):
                        yield self.instance(rows[[n]], exact[n], z)

    def _vectors(self, forms: Forms, level: Array) -> Iterator[Array]:
        """Exact unknowns for one row: small whole ones if there are any, and else the solver's, rounded."""
        columns, negative = self.linear.columns, forms.negative[0]
        spare = [columns["vector", name] for name in self.problem.solutions]
        spare += [held for (kind, _), held in columns.items() if kind == "root"]
        costs, pinned = np.ones(self.linear.width), np.zeros(self.linear.width)
        for held in spare:
            costs[held], pinned[held] = 3, 1
        is_homogeneous = not (negative[:, 0].any() or level[:, 0].any())
        pinned[0], both = is_homogeneous, np.concatenate([negative, level])

        def best(free: Array, basis: Array) -> Iterator[Array]:
            z = free @ basis.T
            values = ((z @ both) * z).sum(2)
            sizes = NOISE * 1e-2 * ((np.abs(z) @ np.abs(both)) * np.abs(z)).sum(2)
            good = (values <= sizes).all(0) & (values[0] < -sizes[0]) & (is_homogeneous | (z[:, 0] != 0))
            good &= (values >= -sizes)[len(negative) :].all(0)
            z, free = z[good], free[good]
            broken = np.abs(z - np.round(z)) > 1e-9
            cost = (np.log2(1 + np.abs(z)) + 2 * broken + 0.1 * (z < 0)) @ costs
            for n in np.argsort(cost + (np.abs(z[:, 0]) != 1) * 3 * (not is_homogeneous))[:2]:
                exact = fractions(basis) @ fractions(free[n])
                yield exact if is_homogeneous else exact / abs(exact[0])

        order = range(self.linear.width - 1, -1, -1)
        free, basis = solved_for(reduced(forms).zero[0], order)
        yield from best(_lattice(len(free)), basis)
        for pins in (pinned, pinned * (np.arange(len(pinned)) == 0)):
            inner = reduced(Forms(forms.negative, forms.zero + np.diag(pins)))
            solution = solved(inner.negative, 40)
            if solution.found[0]:
                free, basis = solved_for(inner.zero[0], order)
                z = (vectors_of(inner.negative[0], solution.root[0], self.random) @ inner.basis[0].T)[:, free]
                z *= np.abs(both @ basis).sum((0, 1)) > 0
                z /= np.abs(z).max(1, keepdims=True, initial=1e-300)
                yield from best(
                    np.round(_SIZES[:, None, None] * z).reshape(len(_SIZES) * len(z), len(free)), basis
                )

    def instance(self, row: Rows, exact: Exact, z: Array) -> Instance:
        problem, d = self.problem, self.linear.layout.dimension
        held = {key: z[columns] for key, columns in self.linear.columns.items()}
        samples = {}
        for subject, matrices in exact.matrices.items():
            roots = held.get(("root", subject), np.full((len(matrices), 1), Fraction(0)))[:, 0]
            own = zip(matrices, held["offset", subject], roots, row.signs[subject][0], strict=True)
            found = [
                Affine(nested(np.frompyfunc(tidy, 1, 1)(matrix)), nested(offset), int(sign) * root**2)
                for matrix, offset, root, sign in own
            ]
            samples[subject] = tuple(found if len(set(found)) > 1 else found[:1])
        ends = {name: zip(row.free[name][0], held["set", name], strict=True) for name in problem.sets}
        return Instance(
            problem.points[row.points[0]],
            d,
            problem.needed_law(nested(exact.law), samples),
            {name: nested(held["vector", name]) for name in problem.vectors},
            {name: nested(held["vector", name].reshape(-1, d)) for name in problem.scope.indices},
            samples,
            {
                name: Box(tuple((None, None) if free else (at, at) for free, at in own))
                for name, own in ends.items()
            },
        )
