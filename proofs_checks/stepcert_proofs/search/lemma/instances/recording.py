"""A lemma on a finite sum, with each vector that its steps bring in as a new direction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.algebra import Vector, minus, scaled, weighted
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.running import Outcome, Run
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.search.lemma.instances.arrays import Array
from stepcert_proofs.search.lemma.instances.problem import Problem

MOST_DIRECTIONS = 26


@dataclass
class Form:
    """⟨products, Gram matrix⟩ + Σ weights·values + constant. A value has the number of its slope."""

    products: Array = field(default_factory=lambda: np.zeros((MOST_DIRECTIONS, MOST_DIRECTIONS)))
    weights: Array = field(default_factory=lambda: np.zeros(MOST_DIRECTIONS))
    constant: float = 0.0

    def add(self, factor: float, u: Vector | Array, v: Vector | Array) -> Form:
        outer = np.outer(np.asarray(u, dtype=float), np.asarray(v, dtype=float))
        self.products += factor * (outer + outer.T) / 2
        return self


def direction(number: int) -> Vector:
    return tuple(Fraction(n == number) for n in range(MOST_DIRECTIONS))


class _Directions:
    count = 0

    def new(self) -> int:
        require(self.count < MOST_DIRECTIONS, "there are too many vectors")
        self.count += 1
        return self.count - 1


@dataclass
class _Mixture:
    """One sample, or the mean of all. Each sample has the number of its slope at each of its points."""

    directions: _Directions
    law: Sequence[Fraction]
    samples: list[dict[Vector, int]]

    def numbers(self, u: Vector) -> list[int]:
        for sample in (sample for sample in self.samples if u not in sample):
            sample[u] = self.directions.new()
        return [sample[u] for sample in self.samples]

    def at(self, u: Vector) -> Vector:
        return weighted(self.law, map(direction, self.numbers(u)))

    def resolved(self, step: Fraction, v: Vector) -> Vector:
        for u in self.samples[0]:
            if all(u in sample for sample in self.samples) and minus(v, scaled(step, self.at(u))) == u:
                return u
        numbers = [self.directions.new() for _ in self.samples]
        u = minus(v, scaled(step, weighted(self.law, map(direction, numbers))))
        for sample, number in zip(self.samples, numbers, strict=True):
            sample[u] = number
        return u


@dataclass
class _Set:
    directions: _Directions
    projections: dict[Vector, Vector] = field(default_factory=dict)

    def projected(self, v: Vector) -> Vector:
        if v not in self.projections:
            p = self.projections[v] = direction(self.directions.new())
            self.projections[p] = p
        return self.projections[v]


class Recording(Run):
    """A vector is its coefficients in the directions. Too many of those raise InvalidCertificateError."""

    def __init__(self, problem: Problem, point: Point, law: tuple[Fraction, ...]) -> None:
        self.directions = new = _Directions()
        self.samples = {
            subject: [dict[Vector, int]() for _ in (law if subject in problem.sampled else [1])]
            for subject in problem.subjects
        }
        self.sets = {name: _Set(new) for name in problem.sets}
        vectors = {name: direction(new.new()) for name in problem.vectors}
        tables = {
            name: tuple(direction(new.new()) for _ in range(len(law) ** len(draws)))
            for name, draws in problem.scope.indices.items()
        }
        sets: Mapping[str, Any] = self.sets
        super().__init__(problem.lemma, Instance(point, MOST_DIRECTIONS, law, vectors, tables, {}, sets))

    def field(self, subject: str, sample: int | None = None) -> Any:
        samples = self.samples[subject]
        if sample is None and samples[1:]:
            return _Mixture(self.directions, self.instance.law, samples)
        return _Mixture(self.directions, [Fraction(1)], [samples[(sample or 0) % len(samples)]])

    def forms(self, expr: Expr) -> Iterator[Form]:
        """A number, at each of its outcomes."""
        for _, outcome in self.cases(self.scope.sources(expr)):
            self._add(form := Form(), 1.0, expr, outcome)
            yield form

    def _add(self, form: Form, weight: float, expr: Expr, outcome: Outcome) -> None:
        match expr.op, expr.args:
            case _ if self.scope.kind(expr) == "scalar":
                form.constant += weight * float(self.scalar(expr))
            case "+", terms:
                for term in terms:
                    self._add(form, weight, term, outcome)
            case "neg" | "*" | "/", _:
                factor, term = self._factors(expr)
                self._add(form, weight * float(factor), term, outcome)
            case "E", (body, *_):
                for chance, each in zip(*self._under(expr, outcome), strict=True):
                    self._add(form, weight * float(chance), body, each)
            case "value", (subject, point, *draw):
                mixture: Any = self._subject(subject, draw, outcome)
                form.weights[mixture.numbers(self.vector(point, outcome))] += weight * np.array(
                    mixture.law, float
                )
            case _:
                form.add(weight, self.vector(expr.args[0], outcome), self.vector(expr.args[-1], outcome))
