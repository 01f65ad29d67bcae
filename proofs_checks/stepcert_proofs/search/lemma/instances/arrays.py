"""A lemma's expressions on many instances at once, in floats.

An array has an axis for the instances, one for each draw, coin and batch, and two more. For a vector these
are its coordinates and the unknowns that it is linear in. For a number they hold a quadratic form in those
unknowns. Where there are no unknowns, the one column is the constant 1.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from math import comb, prod
from typing import Any, Protocol

import numpy as np

from stepcert_proofs.kernel.lemma.running import batches
from stepcert_proofs.language.exact import evaluate
from stepcert_proofs.language.expressions import ZERO, Expr
from stepcert_proofs.language.lemma.scope import Role, batch_of
from stepcert_proofs.search.lemma.instances.problem import Problem

type Array = np.ndarray[Any, Any]
type Placing = Callable[[Array], Array]  # from (instance, sample, ·, ·) to one sample's axis, or to the mean

_MOST_CASES = 600
OPERATIONS: dict[str, Callable[..., Array]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "neg": np.negative,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "sqrt": lambda a: np.sqrt(np.maximum(a, 0)),
}


def _cleaned(total: Array, size: Array) -> Array:
    """What cancels must be 0 exactly, or later scaling would make something of it."""
    return np.asarray(total * (np.abs(total) > 1e-13 * size))


def _added(terms: Iterable[Array]) -> Array:
    held = list(terms)
    return _cleaned(reduce(np.add, held), reduce(np.add, map(np.abs, held)))


def _summed(terms: Array, axes: tuple[int, ...]) -> Array:
    return _cleaned(terms.sum(axes, keepdims=True), np.abs(terms).sum(axes, keepdims=True))


class Fields(Protocol):
    def at(self, place: Placing, u: Array) -> Array: ...

    def value(self, place: Placing, u: Array) -> list[tuple[Array, Array]]:
        """As a sum of inner products."""

    def resolved(self, place: Placing, step: Array, v: Array) -> Array: ...


class Layout:
    """The axes for instances of one size, and the scalars at each point of the parameters."""

    def __init__(self, problem: Problem, dimension: int, outcomes: int) -> None:
        self.problem, self.dimension, self.outcomes = problem, dimension, outcomes
        parts, scope = problem.parts, problem.scope
        self.draws = scope.named(Role.DRAW)
        self.coins = {f"coin {p.args[3].value}": p.args[0] for p in parts if p.op == "choice"}
        self.batches = {tuple(d.name for d in p.args[2:]): p.args[0] for p in parts if p.op == "average"}
        groups = [[name] for name in (*self.draws, *self.coins)] + [[*map(batch_of, b)] for b in self.batches]
        self.axes = {source: n for n, group in enumerate(groups, start=1) for source in group}
        self.rank = len(groups) + 3
        self._scalars: dict[Expr, Array] = {}

    def scalar(self, expr: Expr) -> Array:
        if expr not in self._scalars:
            if expr.args:
                self._scalars[expr] = OPERATIONS[expr.op](*map(self.scalar, expr.args))
            else:
                points = self.problem.points
                self._scalars[expr] = np.array([float(p.get(expr.name, expr.value)) for p in points])
        return self._scalars[expr]

    @cached_property
    def cases(self) -> list[int]:
        """How many outcomes all batches have together, at each point."""
        kinds = [(self.outcomes ** len(draws), size) for draws, size in self.batches.items()]
        return [prod(comb(int(evaluate(b, p)) + k - 1, k - 1) for k, b in kinds) for p in self.problem.points]

    @cached_property
    def usable(self) -> Array:
        """The numbers of the points whose batches are small, or as small as any."""
        cases = np.array(self.cases, dtype=float)
        return np.flatnonzero(cases <= min(max(20, 2 * cases.min()), _MOST_CASES))

    @property
    def burden(self) -> int:
        """How many times fewer rows to take, for the size of the batches."""
        return max(1, max(self.cases[n] for n in self.usable) // 8)

    @cached_property
    def counts(self) -> dict[tuple[str, ...], tuple[Array, Array]]:
        """For each batch, point and outcome: its number of orders, and how often it has each kind."""
        found = {}
        for draws, size in self.batches.items():
            kinds = list(product(range(self.outcomes), repeat=len(draws)))
            sizes = {n: round(self.scalar(size)[n]) for n in self.usable}
            listed = {b: batches([Fraction(1)] * self.outcomes, len(draws), b) for b in set(sizes.values())}
            orders = np.zeros((len(self.cases), max(map(len, listed.values()))))
            counts = np.zeros((*orders.shape, len(kinds)))
            for n, b in sizes.items():
                for slot, (ways, shares) in enumerate(listed[b]):
                    orders[n, slot], counts[n, slot] = ways, [dict(shares).get(k, 0) * b for k in kinds]
            found[draws] = orders, counts
        return found

    def along(self, array: Array, *sources: str) -> Array:
        """From (instance, one axis for each source, ·, ·) to the full axes."""
        axes = [self.axes[source] for source in sources]
        full = array.reshape(*array.shape[:-2], *(1,) * (self.rank - array.ndim), *array.shape[-2:])
        return np.moveaxis(full, range(1, len(axes) + 1), axes) if axes else full


class Evaluation:
    def __init__(
        self,
        layout: Layout,
        points: Array,
        law: Array,
        one: Array,
        vectors: Mapping[str, Array],
        fields: Mapping[str, Fields],
        sets: Mapping[str, Callable[[Array], Array]],
    ) -> None:
        """`one` is the column of the constant. `vectors` has the tables too, with an axis for each index."""
        self.layout, self.scope, self.points, self.law = layout, layout.problem.scope, points, law
        self.one, self.vectors, self.fields, self.sets = one, vectors, fields, sets
        self._known: dict[Expr, Array] = {}
        self._weights: dict[str, Array] = {}

    def scalar(self, expr: Expr) -> Array:
        return self.layout.scalar(expr)[self.points].reshape(-1, *(1,) * (self.layout.rank - 1))

    def _weight(self, source: str) -> Array:
        if source not in self._weights:
            layout, law = self.layout, self.law
            if source in layout.coins:
                heads = layout.scalar(layout.coins[source])[self.points]
                law = np.stack([heads, 1 - heads], axis=1)
            elif source not in layout.draws:
                draws = next(draws for draws in layout.batches if source in map(batch_of, draws))
                orders, counts = (table[self.points] for table in layout.counts[draws])
                for _ in draws[1:]:
                    law = (law[:, :, None] * self.law[:, None]).reshape(len(law), -1)
                law = orders * np.prod(law[:, None] ** counts, axis=2)
            self._weights[source] = layout.along(law[..., None, None], source)
        return self._weights[source]

    def weighted(self, array: Array, over: frozenset[str]) -> tuple[Array, tuple[int, ...]]:
        axes = {self.layout.axes[source]: source for source in sorted(over)}
        return reduce(np.multiply, map(self._weight, axes.values()), array), tuple(axes)

    def _placing(self, draws: Sequence[Expr]) -> Placing:
        def place(array: Array) -> Array:
            if array.shape[1] > 1 and draws:
                return self.layout.along(array, draws[0].name)
            mean = (array * self.law[..., None, None]).sum(1) if array.shape[1] > 1 else array[:, 0]
            return self.layout.along(mean)

        return place

    def _factors(self, expr: Expr) -> tuple[Array | float, Expr]:
        first, last = expr.args[0], expr.args[-1]
        if expr.op != "*":
            return (-1.0 if expr.op == "neg" else 1 / self.scalar(last)), first
        if first != ZERO and self.scope.kind(first) == "scalar":
            return self.scalar(first), last
        return (self.scalar(last), first) if self.scope.kind(last) == "scalar" else (0.0, last)

    def _over(self, mean: Expr) -> frozenset[str]:
        inside = self.scope.sources(mean.args[0])
        return inside & {draw.name for draw in mean.args[1:]} if mean.args[1:] else inside

    def _dot(self, u: Array, v: Array, over: frozenset[str]) -> Array:
        u, axes = self.weighted(u, over)
        if u.shape[-1] == 1:
            return _summed(u * v, (*axes, -2))
        u, v = np.broadcast_arrays(u, v)
        shape = [1 if n in axes else size for n, size in enumerate(u.shape[:-2])]
        last = range(-2 - len(axes), -2)
        u, v = (np.moveaxis(a, axes, last).reshape(*shape, -1, a.shape[-1]) for a in (u, v))
        return _cleaned(u.mT @ v, np.abs(u).mT @ np.abs(v))

    def number(self, expr: Expr, over: frozenset[str] = frozenset()) -> Array:
        """Its mean over some sources. The form is not made symmetric."""
        if self.scope.kind(expr) == "scalar":
            return np.asarray(self.scalar(expr) * np.outer(self.one, self.one))
        over &= self.scope.sources(expr)
        match expr.op, expr.args:
            case "+", terms:
                return _added(self.number(term, over) for term in terms)
            case "neg" | "*" | "/", _:
                factor, term = self._factors(expr)
                return factor * self.number(term, over)
            case "E", (body, *_):
                return self.number(body, over | self._over(expr))
            case "value", (subject, point, *draw):
                pairs = self.fields[subject.name].value(self._placing(draw), self.vector(point))
                return reduce(np.add, (self._dot(u, v, over) for u, v in pairs))
        return self._dot(self.vector(expr.args[0]), self.vector(expr.args[-1]), over)

    def vector(self, expr: Expr) -> Array:
        if expr not in self._known:
            self._known[expr] = self._vector(expr)
        return self._known[expr]

    def _vector(self, expr: Expr) -> Array:
        layout = self.layout
        match expr.op, expr.args:
            case "symbol", _ if expr.name in self.vectors:
                return layout.along(self.vectors[expr.name])
            case "symbol", _:
                return self.vector(self.scope.steps[expr.name])
            case "entry", (table, *draws):
                return layout.along(self.vectors[table.name], *(draw.name for draw in draws))
            case "+", terms:
                return _added(map(self.vector, terms))
            case "neg" | "*" | "/", _:
                factor, term = self._factors(expr)
                return factor * self.vector(term)
            case "gradient" | "map", (subject, point, *draw):
                return self.fields[subject.name].at(self._placing(draw), self.vector(point))
            case "prox" | "resolvent", (subject, step, point, *draw):
                field = self.fields[subject.name]
                return field.resolved(self._placing(draw), self.scalar(step), self.vector(point))
            case "project", (subset, point):
                return self.sets[subset.name](self.vector(point))
            case "E", (body, *_):
                return _summed(*self.weighted(self.vector(body), self._over(expr)))
            case "choice", (_, heads, tails, coin):
                shows_heads = layout.along(np.array([True, False]).reshape(1, 2, 1, 1), f"coin {coin.value}")
                return np.where(shows_heads, self.vector(heads), self.vector(tails))
            case "average", (size, body, *draws):
                copied = tuple(draw.name for draw in draws)
                counts = layout.counts[copied][1][self.points]
                counts = counts.reshape(*counts.shape[:2], *(layout.outcomes,) * len(copied), 1, 1)
                copies = layout.along(counts, batch_of(copied[0]), *copied) * self.vector(body)
                axes = tuple(layout.axes[name] for name in copied)
                return np.asarray(_summed(copies, axes) / self.scalar(size))
        return layout.along(np.zeros((1, layout.dimension, len(self.one))))

    def sides(self, left: Expr, right: Expr) -> tuple[Array, Array]:
        """As symmetric forms, with the outcomes that are left on one axis."""
        a, b = np.broadcast_arrays(self.number(left), self.number(right), self.scalar(ZERO))[:2]
        a, b = (side.reshape(len(self.points), -1, *side.shape[-2:]) for side in (a, b))
        return _added([a, a.mT]) / 2, _added([b, b.mT]) / 2
