"""Quadratic functions and affine operators. With their matrices fixed, each number is a quadratic form.

Its unknowns are the vectors, the offsets of the samples, the square roots of the functions' constants, and
the place of each set, which leaves some coordinates free and fixes the others.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from stepcert_proofs.language.expressions import ZERO, Expr
from stepcert_proofs.language.lemma.assumptions import Relation
from stepcert_proofs.search.lemma.instances.arrays import Array, Evaluation, Layout, Placing
from stepcert_proofs.search.lemma.instances.forms import Forms, difference, largest

BOUNDARY = 1e-9  # a matrix this near to the edge of what is assumed is on it


@dataclass
class Rows:
    """Many choices of all that is not an unknown of the forms."""

    points: Array
    law: Array
    matrices: dict[str, Array]  # (row, sample, ·, ·)
    signs: dict[str, Array]  # of the constant of each sample
    free: dict[str, Array]  # which coordinates each set leaves free

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Array | Sequence[int]) -> Rows:
        tables = ({key: a[rows] for key, a in t.items()} for t in (self.matrices, self.signs, self.free))
        return Rows(self.points[rows], self.law[rows], *tables)

    def joined(self, other: Rows) -> Rows:
        pairs = zip(
            (self.matrices, self.signs, self.free), (other.matrices, other.signs, other.free), strict=True
        )
        tables = ({key: np.concatenate([a[key], b[key]]) for key in a} for a, b in pairs)
        return Rows(
            np.concatenate([self.points, other.points]), np.concatenate([self.law, other.law]), *tables
        )

    def mean(self, subject: str) -> Array:
        matrices = self.matrices[subject]
        return (
            matrices
            if matrices.shape[1] == 1
            else (matrices * self.law[..., None, None]).sum(1, keepdims=True)
        )


def _times(matrix: Array, u: Array) -> Array:
    return matrix * u if matrix.shape[-1] == 1 else matrix @ u


@dataclass
class _Affine:
    matrices: Array
    offsets: Array
    roots: Array | None  # for each sample, a column whose square is its constant
    signs: Array

    def at(self, place: Placing, u: Array) -> Array:
        return _times(place(self.matrices), u) + place(self.offsets)

    def value(self, place: Placing, u: Array) -> list[tuple[Array, Array]]:
        found = [(u, _times(place(self.matrices), u) / 2 + place(self.offsets))]
        if self.roots is not None:
            own = np.eye(len(self.roots[0]))[None, :, :, None] * self.signs[:, :, None, None]
            found.append((place(own * self.roots[:, None, :, 0]), place(self.roots[:, None, :, 0])))
        return found

    def resolved(self, place: Placing, step: Array, v: Array) -> Array:
        matrix = np.eye(v.shape[-2]) + step * place(self.matrices)
        return _times(np.linalg.inv(matrix), v - step * place(self.offsets))


class Linear:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.problem = layout, layout.problem
        problem, d, n = layout.problem, layout.dimension, layout.outcomes
        self.samples = {subject: n if subject in problem.sampled else 1 for subject in problem.subjects}
        self.shapes: dict[tuple[str, str], tuple[int, ...]] = {
            ("one", ""): (1,),
            **{("vector", name): (d,) for name in problem.vectors},
            **{("vector", name): (*(n,) * len(own), d) for name, own in problem.scope.indices.items()},
            **{("set", name): (d,) for name in problem.sets},
            **{("offset", subject): (count, d) for subject, count in self.samples.items()},
            **{("root", f): (self.samples[f], 1) for f in problem.functions if self._feels_constant(f)},
        }
        ends = np.cumsum([prod(shape) for shape in self.shapes.values()])
        self.width = int(ends[-1])
        self.columns = {
            key: np.arange(end - prod(shape), end).reshape(shape)
            for (key, shape), end in zip(self.shapes.items(), ends, strict=True)
        }

    def _feels_constant(self, function: str) -> bool:
        """Whether adding a number to a sample of it changes a comparison."""

        def change(expr: Expr, each: bool) -> Array | float:
            if expr.op == "value":
                return float(expr.args[0].name == function and (len(expr.args) > 2 or not each))
            if expr.op in ("*", "/") and scope.kind(expr) == "number":
                a, b = (
                    self.layout.scalar(e) if scope.kind(e) == "scalar" else change(e, each) for e in expr.args
                )
                return a * b if expr.op == "*" else a / b
            if expr.op in ("+", "neg", "E") and scope.kind(expr) == "number":
                inner = (change(term, each and expr.op != "E") for term in expr.args)
                return (-1 if expr.op == "neg" else 1) * sum(inner)
            return 0.0

        problem, scope = self.problem, self.problem.scope
        pairs = [r.comparison.args for r in problem.stated] + [
            pair for goal in self.breaches for pair in goal
        ]
        changes = ([change(side, each) for side in pair] for pair in pairs for each in (False, True))
        return any(np.any(np.abs(a - b) > BOUNDARY * (1 + np.abs(a))) for a, b in changes)

    @cached_property
    def breaches(self) -> list[list[tuple[Expr, Expr]]]:
        return [self.problem.breaches(goal) for goal in self.problem.lemma.goals]

    def evaluation(self, rows: Rows, variables: Sequence[str] = (), alone: bool = False) -> Evaluation:
        """The variables are the last columns, or the only ones."""
        layout, d = self.layout, self.layout.dimension
        own = 0 if alone else self.width
        unit = np.eye(self.width, own + d * len(variables)) * (not alone)
        held = {key: unit[columns][None] for key, columns in self.columns.items()}
        vectors = {name: array for (kind, name), array in held.items() if kind == "vector"}
        vectors |= {name: np.eye(d, unit.shape[1], own + d * n)[None] for n, name in enumerate(variables)}
        maps = {
            s: _Affine(rows.matrices[s], held["offset", s], held.get(("root", s)), rows.signs[s])
            for s in self.samples
        }
        sets = {
            name: lambda v, free=free, name=name: np.where(
                layout.along(free[..., None]), v, layout.along(held["set", name])
            )
            for name, free in rows.free.items()
        }
        return Evaluation(layout, rows.points, rows.law, unit[0], vectors, maps, sets)

    def pairs(self, comparison: Expr) -> Iterator[tuple[Expr, Expr]]:
        """Each left side is to be at most its right side."""
        left, right = comparison.args
        if self.problem.is_vector_equation(comparison):
            yield Expr("norm2", left) + Expr("norm2", right), 2 * Expr("dot", left, right)
        else:
            yield from [(left, right), (right, left)][: 1 + (comparison.op == "==")]

    def _for_all(self, rows: Rows, relation: Relation, pair: tuple[Expr, Expr]) -> tuple[Array, Array]:
        """The most that left exceeds right by over the variables, and the equations that keep that finite."""
        left, right = self.evaluation(rows, relation.variables).sides(*pair)
        slack, own = difference(right, left), self.width
        size = largest(left[..., own:, own:]) + largest(right[..., own:, own:])
        values, vectors = np.linalg.eigh(slack[..., own:, own:])
        flat = values[..., None] <= BOUNDARY * size
        cross = vectors.mT @ slack[..., own:, :own]
        cross *= np.abs(cross) > BOUNDARY * (largest(left[..., own:, :]) + largest(right[..., own:, :]))
        lost = cross.mT @ np.where(flat, 0, cross / np.where(flat, 1, values[..., None]))
        return difference(lost, slack[..., :own, :own]), cross.mT @ (cross * flat)

    def forms(self, rows: Rows, breaches: Sequence[tuple[Expr, Expr]]) -> tuple[Forms, Array]:
        """Equations between numbers leave no room to search in, so they come apart, as forms to be 0."""
        plain = self.evaluation(rows)
        negative = [difference(*plain.sides(*pair)[::-1]) for pair in breaches]
        none = np.zeros((len(rows), 0, self.width, self.width))
        zero, level = [none], [none]
        if not negative:
            negative.append(np.tile(-np.eye(self.width), (len(rows), 1, 1, 1)))
        for relation in self.problem.relations:
            left, right = relation.comparison.args
            if self.problem.is_vector_equation(relation.comparison):
                evaluation = self.evaluation(rows, relation.variables) if relation.variables else plain
                square = evaluation.sides(Expr("norm2", left - right), ZERO)[0]
                zero.append(square[..., : self.width, : self.width])
                continue
            if relation.variables:
                excess, equations = self._for_all(rows, relation, (left, right))
                zero.append(equations)
            else:
                excess = difference(*plain.sides(left, right))
            (level if relation.comparison.op == "==" else negative).append(excess)
        squares = np.concatenate(zero, axis=1)
        squares = (squares / np.maximum(largest(squares), 1e-18)).sum(1)
        return Forms(np.concatenate(negative, axis=1), squares), np.concatenate(level, axis=1)

    def limits(self, rows: Rows, subject: str | None = None) -> Iterator[tuple[list[str], Array, Array]]:
        """What is assumed of the matrices alone: subjects, and forms of which the first is the smaller."""
        layout, eye = self.layout, np.eye(self.layout.dimension)
        for bound in (c for c in self.problem.curvatures if subject in (None, c.subject)):
            matrix = rows.matrices[bound.subject] if bound.samples else rows.mean(bound.subject)
            low, high = (
                layout.scalar(e or ZERO)[rows.points, None, None, None] for e in (bound.low, bound.high)
            )
            even = (matrix + matrix.mT) / 2
            if bound.high is None:
                yield [bound.subject], low * eye + 0 * even, even
            else:
                yield [bound.subject], _times(matrix.mT, matrix) + low * high * eye, (low + high) * even
        for relation, subjects in self._quantified.items():
            if subject in (None, *subjects):
                evaluation = self.evaluation(rows, relation.variables, alone=True)
                for pair in self.pairs(relation.comparison):
                    yield subjects, *evaluation.sides(*pair)

    @cached_property
    def _quantified(self) -> Mapping[Relation, list[str]]:
        relations = [r for r in (*self.problem.relations, *self.problem.lowest) if r.variables]
        return {relation: self.problem.subjects_of(relation.comparison) for relation in relations}

    def is_quantified(self, subject: str) -> bool:
        return any(subject in subjects for subjects in self._quantified.values())

    def broken(self, rows: Rows, tolerance: float = BOUNDARY) -> Iterator[tuple[list[str], Array]]:
        for subjects, left, right in self.limits(rows):
            size = np.maximum(largest(left), largest(right))[..., 0, 0]
            size = np.maximum(
                size, sum(largest(rows.matrices[s]).max(1)[..., 0] ** 2 for s in subjects) * 1e-3
            )
            yield subjects, (np.linalg.eigvalsh(right - left)[..., 0] < -tolerance * size).any(1)

    def allowed(self, rows: Rows, tolerance: float = BOUNDARY) -> Array:
        return ~np.any([np.zeros(len(rows), bool), *(bad for _, bad in self.broken(rows, tolerance))], axis=0)
