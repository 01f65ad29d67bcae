"""The search on the line among piecewise quadratics, such as Huber's loss and |u|, and intervals.

Here nothing is a quadratic form, so whole instances are drawn and then bred. The solutions lie at 0.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

import numpy as np

from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box
from stepcert_proofs.language.expressions import ZERO, Expr, symbol
from stepcert_proofs.language.lemma.assumptions import InSet, Relation
from stepcert_proofs.search.lemma.instances.arrays import Array, Evaluation, Layout
from stepcert_proofs.search.lemma.instances.bent import SLACK, Bent, of_one_kind
from stepcert_proofs.search.lemma.instances.linear import Linear
from stepcert_proofs.search.lemma.instances.matrices import Sampler
from stepcert_proofs.search.lemma.instances.problem import Problem
from stepcert_proofs.search.lemma.instances.rounding import fractions, length, nested, simplest

# By kind and name, an array whose axes are the row, the sample or outcome, and the knot or piece.
type Genes = dict[tuple[str, str], Array]

_POINT, _LAW = ("point", ""), ("law", "")
_NO_END = 1e9
_COSTS = (1, 2, 16, 64)  # of checking a row, by the number of variables of a relation
_FEWEST = 40
_ERRORS = (0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-4, 1e-11)
_PLACES = [0, 1, 1, 1, 2, 2, 3, 4, 1 / 2, 1 / 2, 10]
_WITHIN_A_CELL = np.array([0, 1e-3, 0.2, 0.5, 0.8, 1 - 1e-3])
_OUTSIDE = np.array([1e-3, 0.3, 1, 4, 30, 1e4])


def _taken(genes: Genes, rows: Array | list[int]) -> Genes:
    return {key: array[rows] for key, array in genes.items()}


def _options(value: float) -> list[Fraction]:
    """From the plainest to the nearest."""
    near = (simplest(value - error * abs(value), value + error * abs(value)) for error in _ERRORS)
    return [Fraction(0), Fraction(int(np.sign(value))), *near]


def _score(gap: Array, faults: Array) -> Array:
    """A row where nothing moves is tight, but leads nowhere."""
    return np.asarray(
        np.minimum(gap, 0.2) - 2 * faults - 0.02 * (faults > SLACK) - 0.3 * (np.abs(gap) < SLACK)
    )


def _terms(expr: Expr) -> Sequence[Expr]:
    return expr.args if expr.op == "+" else [expr]


class Pieces:
    def __init__(
        self, problem: Problem, outcomes: int, breaches: Sequence[tuple[Expr, Expr]], knots: int = 2
    ) -> None:
        self.problem, self.breaches, self.knots = problem, breaches, knots
        self.random = np.random.default_rng(100 * knots + outcomes)
        self.layout = Layout(problem, 1, outcomes)
        self.linear = Linear(self.layout)
        self.sampler = Sampler(self.linear, self.random)
        self._best: Genes = {}

    def _drawn(self, points: Array) -> Genes:
        """Half of the rows are in units of 1, and the others in those of a constant of the lemma."""
        random, sampler, count, k = self.random, self.sampler, len(points), self.knots

        def some(chance: float, *shape: int) -> Array:
            return np.asarray(random.random((count, *shape)) < chance)

        def sizes(*shape: int) -> Array:
            return sampler.size(np.repeat(points, np.prod(shape))).reshape(count, *shape)

        unit = np.where(some(0.5, 1, 1), 1, sizes(1, 1) / np.where(some(0.5, 1, 1), 1, sizes(1, 1)))
        unit = np.where(np.isfinite(unit) & (unit > 0), unit, 1)

        def places(*shape: int) -> Array:
            return np.asarray(
                unit * random.choice(_PLACES, (count, *shape)) * random.choice([1, -1], (count, *shape))
            )

        def heights(*shape: int) -> Array:
            return sizes(*shape) * np.where(some(0.5, 1, 1), 1, np.abs(places(*shape)))

        n, problem = self.layout.outcomes, self.problem
        genes = {
            _POINT: points,
            _LAW: random.choice([1 / 2, 1 / 2, 1 / 2, 1 / 3, 1 / 4, 1 / 10], (count, 1, 1)),
        }
        for name in problem.vectors:
            genes["vector", name] = places(1, 1) * (some(0.2, 1, 1) if name in problem.solutions else 1)
        genes |= {("table", a): places(n ** len(own), 1) for a, own in problem.scope.indices.items()}
        genes |= {
            ("ends", name): np.where(some(0.4, 1, 2), _NO_END, np.abs(places(1, 2))) for name in problem.sets
        }
        for subject, samples in self.linear.samples.items():
            slopes = sampler.curvatures(subject, np.repeat(points, k + 1)).reshape(count, 1, -1)
            slopes = np.where(some(0.25, 1, k + 1), 0, slopes)
            knots, jumps = places(1, k), heights(1, k) * some(0.5, 1, k) * some(0.7, 1, 1)
            even = some(0.4, 1, 1)
            genes["knots", subject] = np.where(even, knots[..., :1] * np.linspace(-1, 1, k), knots)
            genes["slopes", subject] = np.where(even & (np.arange(k + 1) > k / 2), slopes[..., ::-1], slopes)
            genes["jumps", subject] = np.where(even, jumps[..., :1], jumps)
            genes["share", subject] = random.choice([0, 1 / 2, 1 / 2, 1], (count, 1, 1))
            genes["level", subject] = heights(1, 1) * np.sign(places(1, 1)) * some(0.5, 1, 1)
            if ("root", subject) in self.linear.columns:
                genes["constant", subject] = (
                    heights(samples, 1) * np.sign(places(samples, 1)) * some(0.4, 1, 1)
                )
            if samples > 1:
                genes["noise", subject] = heights(1, 1) * np.sign(places(1, 1))
                genes["spread", subject] = sizes(1, k + 1) * np.sign(places(1, k + 1)) * some(0.6, 1, 1)
                genes["uneven", subject] = random.choice([0.0, 0, 1, -1], (count, 1, k))
                if self.linear.is_quantified(subject):
                    self._ramp(genes, subject, np.flatnonzero(some(0.5)))
        return genes

    def _ramp(self, genes: Genes, subject: str, rows: Array) -> None:
        """Noise of bounded variance: it is level, falls as steeply as it may, and is level again."""
        random, points, k = self.random, genes[_POINT][rows], self.knots
        height, slope = (self.sampler.constant(points)[:, None, None] ** 0.5 for _ in range(2))
        slope = slope ** random.choice([1, 1, 2], slope.shape)
        width = np.nan_to_num(height / slope, nan=1, posinf=1) * random.choice([0.5, 1, 2], slope.shape)
        genes[_LAW][rows], genes["noise", subject][rows] = 1 / 2, height
        genes["knots", subject][rows] = width * np.linspace(0, 1, k)
        genes["spread", subject][rows] = -slope * (np.arange(k + 1) % k > 0)
        genes["jumps", subject][rows] = 0
        genes["slopes", subject][rows] *= random.random(slope.shape) < 0.5
        step = self.layout.scalar(symbol(self.problem.lemma.variables[0]))[points, None, None]
        for name in (name for name in self.problem.vectors if name not in self.problem.solutions):
            place = width * random.choice([-1, 0, 1, 1, 2], slope.shape)
            genes["vector", name][rows] = place / step ** random.integers(2, size=slope.shape)

    def _law(self, genes: Genes) -> Array:
        rare = np.where(np.abs(genes[_LAW] - 1 / 2) < 0.499, genes[_LAW], 1 / 2)[:, 0]
        return np.concatenate([rare, 1 - rare], axis=1) if self.layout.outcomes > 1 else np.ones_like(rare)

    def _field(self, genes: Genes, subject: str) -> Bent:
        """The genes, cut back to the classes."""
        points = genes[_POINT]
        low, high = (end[points, None, None] for end in self.sampler.bounds[subject, False])
        slopes, level = np.clip(genes["slopes", subject], low, high), genes["level", subject]
        jumps = np.abs(genes["jumps", subject]) * np.isinf(high)
        if ("noise", subject) in genes:
            rare, common = self._law(genes).T[..., None, None]
            sides = np.concatenate([np.ones_like(rare), -rare / common], axis=1)
            low, high = (end[points, None, None] for end in self.sampler.bounds[subject, True])

            def spread(mean: Array, wish: Array, low: Array | float, high: Array | float) -> Array:
                room = (low - mean) / sides, (high - mean) / sides
                ends = np.minimum(*room).max(1, keepdims=True), np.maximum(*room).min(1, keepdims=True)
                return np.asarray(mean + sides * np.clip(wish, *ends))

            slopes = spread(slopes, genes["spread", subject], low, high)
            jumps = spread(jumps, jumps * genes["uneven", subject], 0, np.inf)
            level = level + sides * genes["noise", subject]
        knots, share = np.sort(genes["knots", subject]), np.clip(genes["share", subject], 0, 1)
        constant = genes.get(("constant", subject), 0 * share)
        return Bent(*(a[:, :, None] for a in (knots, slopes, jumps, share, level, constant)))

    def _evaluation(self, genes: Genes) -> Evaluation:
        n, problem, count = self.layout.outcomes, self.problem, len(genes[_POINT])
        vectors = {name: array for (kind, name), array in genes.items() if kind == "vector"}
        for name, own in problem.scope.indices.items():
            vectors[name] = genes["table", name].reshape(count, *(n,) * len(own), 1, 1)
        fields = {subject: self._field(genes, subject) for subject in problem.subjects}
        ends = {name: np.abs(self.layout.along(genes["ends", name])) for name in problem.sets}
        sets = {name: lambda v, e=e: np.clip(v, -e[..., :1], e[..., 1:]) for name, e in ends.items()}
        return Evaluation(self.layout, genes[_POINT], self._law(genes), np.ones(1), vectors, fields, sets)

    def _residual(self, genes: Genes, difference: Expr) -> Array:
        run = self._evaluation(genes)
        mean, axes = run.weighted(run.vector(difference), run.scope.sources(difference))
        return np.asarray(mean.sum(axes).reshape(-1, 1, 1))

    def _mended(self, genes: Genes) -> Genes:
        """Vectors are put into their sets, and one level or vector is moved to meet each equation."""
        genes, problem, used = dict(genes), self.problem, set[tuple[str, str]]()
        for a in problem.lemma.assumptions:
            if isinstance(a, InSet) and (key := ("vector", a.point.name)) in genes:
                ends = np.abs(genes["ends", a.subset])
                genes[key] = np.clip(genes[key], -ends[..., :1], ends[..., 1:])
        equations = [
            (r.comparison.args[0] - r.comparison.args[1],) * 2 for r in problem.stated if self._is_equation(r)
        ]
        for a in problem.minima:
            slope = problem.objective(a, "gradient", a.point)
            equations.append((slope, problem.optimality(a).args[0] - problem.optimality(a).args[1]))
        for difference, test in equations:
            named = [part.name for part in problem.scope.reached(difference)]
            keys = [(kind, name) for kind in ("level", "table", "vector") for name in named[::-1]]
            if key := next((key for key in keys if key in genes and key not in used), None):  # type: ignore[assignment]
                used.add(key)
                miss = self._residual(genes, difference)
                rate = self._residual(genes | {key: genes[key] + 1}, difference) - miss
                wanted = (np.abs(rate) > SLACK) & (np.abs(self._residual(genes, test)) > SLACK)
                genes[key] = genes[key] - np.where(wanted, miss / rate, 0)
        return genes

    def _is_equation(self, relation: Relation) -> bool:
        return not relation.variables and self.problem.is_vector_equation(relation.comparison)

    def _excess(self, run: Evaluation, left: Expr, right: Expr) -> Array:
        """Of left over right at the worst outcome, relative to the size of their terms."""
        if "vector" in map(run.scope.kind, (left, right)):
            miss, size = run.sides(Expr("norm2", left - right), Expr("norm2", left) + Expr("norm2", right))
            return np.asarray(np.sqrt(miss / (size + 1e-6)).max((1, 2, 3)))
        a, b = ([run.number(term) + run.scalar(ZERO) for term in _terms(side)] for side in (left, right))
        excess = (sum(a) - sum(b)) / (sum(map(np.abs, a + b)) + 1e-12)
        return np.asarray(np.reshape(excess, (len(run.points), -1)).max(1))

    def _probes(self, genes: Genes, every: int) -> Array:
        """Points of each cell between the knots, and beyond them."""
        knots = [genes["knots", subject][:, 0] for subject in self.problem.subjects]
        marks = np.sort(np.concatenate([0 * genes[_LAW][:, 0], *knots], axis=1))
        inside = marks[:, :-1, None] + np.diff(marks)[..., None] * _WITHIN_A_CELL[::every]
        beyond = (marks[:, -1:] - marks[:, :1] + 1e-2) * _OUTSIDE[::-every]
        outer = [marks[:, :1] - beyond, marks[:, -1:], marks[:, -1:] + beyond]
        return np.concatenate([inside.reshape(len(marks), -1), *outer], axis=1)

    def _violation(self, genes: Genes, relation: Relation) -> Array:
        count = len(genes[_POINT])
        if relation.variables:
            probes = self._probes(genes, len(relation.variables))
            grid = np.array(list(product(range(probes.shape[1]), repeat=len(relation.variables))))
            genes = _taken(genes, np.repeat(np.arange(count), len(grid)))
            for n, name in enumerate(relation.variables):
                genes["vector", name] = probes[:, grid[:, n]].reshape(-1, 1, 1)
        run, (left, right) = self._evaluation(genes), relation.comparison.args
        found = self._excess(run, left, right)
        if relation.comparison.op == "==":
            found = np.maximum(found, self._excess(run, right, left))
        return np.asarray(np.maximum(found.reshape(count, -1).max(1), 0))

    def _scored(self, genes: Genes, budget: int) -> tuple[Genes, Array]:
        """The best rows, best first, and whether they seem to do."""
        genes = self._mended(genes)
        run, problem = self._evaluation(genes), self.problem
        gaps = [self._excess(run, *pair) + 2 * SLACK * bool(n) for n, pair in enumerate(self.breaches)]
        gap = np.nan_to_num(np.min([np.ones(len(run.points)), *gaps], axis=0), nan=-1)
        faults = np.zeros_like(gap)
        relations = [*problem.relations, *problem.lowest]
        for variables in sorted({len(relation.variables) for relation in relations}):
            # A wide gap mostly comes from a broken assumption, so here any gap counts the same.
            order = np.argsort(-_score(np.minimum(gap, 1e-3), faults), kind="stable")
            order = order[: max(_FEWEST, budget // _COSTS[variables])]
            genes, gap, faults = _taken(genes, order), gap[order], faults[order]
            for relation in (r for r in relations if len(r.variables) == variables):
                faults = faults + np.nan_to_num(self._violation(genes, relation), nan=1)
        order = np.argsort(-_score(gap, faults), kind="stable")
        return _taken(genes, order), ((gap > SLACK) & (faults <= SLACK))[order]

    def _among(self, genes: Genes, budget: int) -> Iterator[Instance]:
        genes, good = self._scored(genes, budget)
        leaders = np.sort(np.unique(genes[_POINT], return_index=True)[1])[:12]
        self._best = _taken(genes, np.unique(np.concatenate([np.arange(len(good))[:8], leaders])))
        points = [length(point.values()) for point in self.problem.points]
        found = sorted(np.flatnonzero(good).tolist(), key=lambda n: points[genes[_POINT][n]])
        for n in found[:: 1 + len(found) // 2]:
            yield self.instance(self._simplified(_taken(genes, [n])))

    def _sized(self, count: int) -> int:
        """Fewer where each row is checked at many points, or has many outcomes."""
        most = max([0, *(len(r.variables) for r in (*self.problem.relations, *self.problem.lowest))])
        return max(_FEWEST, count // _COSTS[most])

    def fresh(self, count: int) -> Iterator[Instance]:
        if len(self.layout.usable):
            count = max(50, count // self.layout.burden)
            yield from self._among(self._drawn(self.random.choice(self.layout.usable, count)), count)

    def refined(self, count: int) -> Iterator[Instance]:
        if not self._best:
            return
        random, parents = self.random, len(self._best[_POINT])
        count = max(2 * parents, self._sized(count // self.layout.burden))
        genes = _taken(self._best, np.arange(count) % parents)
        others, width = self._drawn(genes[_POINT]), 10 ** random.uniform(-2.5, 0, (count, 1, 1))
        rate = random.choice([0.1, 0.3, 0.6], (count, 1, 1)) * (np.arange(count) >= parents)[:, None, None]
        for key in list(genes)[1:]:
            own, dice = genes[key], random.random(genes[key].shape) / rate
            moved = own + width * random.standard_normal(own.shape) * np.abs(
                np.where(dice < 0.4, others[key], own)
            )
            genes[key] = np.where(dice < 0.15, others[key], np.where(dice < 1, moved, own))
        yield from self._among(genes, count * _COSTS[-1])

    def _simplified(self, row: Genes) -> Genes:
        """Round many genes at once, or set them to 0 or 1, for as long as that shortens the instance."""
        keys, random, shortest = list(row)[1:], self.random, np.inf
        for _ in range(4):
            values = np.concatenate([row[key].ravel() for key in keys]).tolist()
            options = [_options(value) for value in values]
            lengths = np.array([[length([o]) * (abs(o) != _NO_END) for o in own] for own in options])
            count, size = self._sized(600), len(values)
            picks = random.integers(len(_ERRORS) + 1, size=(count, size))
            picks = np.maximum(picks, random.integers(-6, len(_ERRORS) + 1, size=(count, 1)))
            picks[random.random((count, size)) > random.choice([0.1, 0.2, 0.5, 1], (count, 1))] = -1
            picks[0] = -1
            table = np.array(options, dtype=float)[np.arange(size), picks]
            columns = np.split(table, np.cumsum([row[key].size for key in keys])[:-1], axis=1)
            genes = {_POINT: np.repeat(row[_POINT], count)}
            genes |= {
                key: c.reshape(count, *row[key].shape[1:]) for key, c in zip(keys, columns, strict=True)
            }
            genes["length", ""] = lengths[np.arange(size), picks].sum(1)
            genes, good = self._scored(genes, count * _COSTS[-1])
            costs = np.where(good, genes.pop(("length", "")), np.inf)
            if costs.min() >= shortest:
                break
            row, shortest = _taken(genes, [int(costs.argmin())]), costs.min()
        return row

    def instance(self, row: Genes) -> Instance:
        problem = self.problem
        fields = {subject: self._field(row, subject) for subject in problem.subjects}
        samples = {s: of_one_kind([*map(fields[s].exact, range(n))]) for s, n in self.linear.samples.items()}
        ends = {name: fractions(np.abs(row["ends", name][0, 0])) for name in problem.sets}
        rare = fractions(self._law(row)[0])[:-1]
        return Instance(
            problem.points[row[_POINT][0]],
            1,
            problem.needed_law((*rare, 1 - sum(rare, Fraction(0))), samples),
            {name: nested(fractions(row["vector", name][0, 0])) for name in problem.vectors},
            {name: nested(fractions(row["table", name][0])) for name in problem.scope.indices},
            samples,
            {
                name: Box(((-low if low < _NO_END / 1e3 else None, high if high < _NO_END / 1e3 else None),))
                for name, (low, high) in ends.items()
            },
        )
