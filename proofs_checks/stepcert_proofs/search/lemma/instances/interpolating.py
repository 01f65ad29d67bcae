"""The search among points that an interpolation theorem extends to functions and operators of the classes.

For one law, and one class for each sample, the worst case is a semidefinite program in the Gram matrix of
all vectors (Taylor, Hendrickx and Glineur 2017). A solution with room to spare stays one when rounded.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations

import clarabel
import numpy as np
from scipy.sparse import csc_array

from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.algebra import Vector, minus
from stepcert_proofs.kernel.lemma.fields import Field, Interpolated, Known
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.replay import named_relations, values_of_steps
from stepcert_proofs.kernel.lemma.sets import Hull
from stepcert_proofs.language.exact import Number, Point, sign, tidy
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.lemma.assumptions import InClass, InSet
from stepcert_proofs.search.lemma.instances.arrays import Array
from stepcert_proofs.search.lemma.instances.problem import Problem
from stepcert_proofs.search.lemma.instances.recording import Form, Recording, direction
from stepcert_proofs.search.lemma.instances.rounding import fractions, nested, solved_for

_LEAST_ROOM = 3e-9
_SECONDS = 1.0
_NEARLY = Fraction(9, 10)
_FAR = 100  # times 1/eta: the curvature that is tried where no bound is assumed
_SIZES = np.unique(np.round([*range(1, 31), *np.geomspace(30, 1e9, 80)]))


def _gradient_bounds(problem: Problem) -> list[InClass]:
    classes = (a for a in problem.lemma.assumptions if isinstance(a, InClass))
    return [a for a in classes if a.entry.name == "bounded_gradients"]


def can_interpolate(problem: Problem) -> bool:
    """No theorem extends points under other statements about all points."""
    bounds = _gradient_bounds(problem)
    covered = [relation for member, relation in named_relations(problem.lemma) if member in bounds]
    return all(relation in covered for relation in problem.stated if relation.variables)


class _Program:
    """Forms that are to be at least 0, and vectors that are to be 0."""

    def __init__(self, problem: Problem, point: Point, law: tuple[Fraction, ...], lopsided: bool) -> None:
        self.problem, self.run = problem, Recording(problem, point, law)
        self.forms: list[Form] = []
        self.zeros: list[Vector] = []
        self.classes = {subject: self._classes(subject, lopsided) for subject in problem.subjects}

    def _classes(self, subject: str, lopsided: bool) -> list[tuple[Number, Number | None]]:
        """Each sample has the class of the mean; or the first is nearly as steep as it may be."""
        point, law, count = self.run.parameters, self.run.instance.law, len(self.run.samples[subject])
        (low, high), (least, most) = (self.problem.bounds(subject, each, point) for each in (False, True))
        far = _FAR / next(iter(point.values()))
        if any(a.subject == subject for a in _gradient_bounds(self.problem)):
            low = least = Fraction(0)
        low, least = (-far if end is None else end for end in (low, least))
        if not lopsided or count != 2:
            return [(low, high)] * count
        highs: list[Number | None] = [None, None]
        if high is not None:
            tilt = min(law[0] * (far if most is None else most - high), law[1] * (high - low) * _NEARLY)
            highs = [tidy(high + tilt / law[0]), tidy(high - tilt / law[1])]
        tilt = min(law[1] * (low - least), law[0] * (far if high is None else highs[0] - low) * _NEARLY)
        return [(tidy(low + tilt / law[0]), highs[0]), (tidy(low - tilt / law[1]), highs[1])]

    def _assume(self) -> None:
        run, problem = self.run, self.problem
        for a in problem.lemma.assumptions:
            if isinstance(a, InSet):
                run.sets[a.subset].projections[run.vector(a.point)] = run.vector(a.point)
        for a in (a for a in problem.minima if a.over):
            xs, slope = run.vector(a.point), problem.objective(a, "gradient", a.point)
            for _, case in run.cases(run.scope.sources(slope)):
                run.sets[a.over or ""].projections |= {xs: xs, minus(xs, run.vector(slope, case)): xs}
        for relation in (r for r in problem.relations if not r.variables):
            left, right = relation.comparison.args
            if problem.is_vector_equation(relation.comparison):
                cases = run.cases(run.scope.sources(relation.comparison))
                self.zeros += [run.vector(left - right, case) for _, case in cases]
                continue
            for form in run.forms(right - left):
                if form.constant or form.weights.any() or np.linalg.eigvalsh(form.products)[-1] > 1e-12:
                    self.forms.append(form)
                else:
                    self.zeros += map(tuple, form.products)

    def _pairs(self, subject: str, sample: dict[Vector, int], low: float, high: float | None) -> None:
        unit = np.eye(len(direction(0)))
        points = [(np.array(u, dtype=float), n) for u, n in sample.items()]
        for (u, m), (v, n) in permutations(points, 2):
            form, turn = Form(), unit[m] - unit[n] - low * (u - v)
            if subject in self.problem.functions:
                form.add(-2, unit[n], u - v).add(-low, u - v, u - v).weights += 2 * (unit[m] - unit[n])
            elif m < n:
                form.add(1, turn, u - v)
            else:
                continue
            self.forms.append(form if high is None else form.add(-1 / (high - low), turn, turn))

    def _bounds(self, subject: str, sample: dict[Vector, int], low: float, high: float | None) -> None:
        """Bounded gradients, and a minimum of a smooth function that need not be convex."""
        run = self.run
        for a in (a for a in _gradient_bounds(self.problem) if a.subject == subject and a.constant):
            bound = float(run.scalar(a.constant)) ** 2  # type: ignore[arg-type]
            self.forms += [Form(constant=bound).add(-1, direction(n), direction(n)) for n in sample.values()]
        for minimum in self.problem.minima:
            if low < 0 and high and subject in (name for _, name in minimum.terms):
                lowest = sample[run.vector(minimum.point)]
                for n in set(sample.values()) - {lowest}:
                    self.forms.append(form := Form().add(-1, direction(n), direction(n)))
                    form.weights[[n, lowest]] = 2 * high, -2 * high

    def record(self, breaches: Sequence[tuple[Expr, Expr]]) -> None:
        run = self.run
        self._assume()
        for left, right in breaches:
            self.forms += run.forms(left - right)
        for goal in run.lemma.goals:  # a replay evaluates them all
            values_of_steps(run, goal)
            list(run.forms(self.problem.breaches(goal)[0][0] - self.problem.breaches(goal)[0][1]))
        for subject, samples in run.samples.items():
            for sample, (low, high) in zip(samples, self.classes[subject], strict=True):
                ends = float(low), None if high is None else float(high)
                self._pairs(subject, sample, *ends)
                self._bounds(subject, sample, *ends)
        for subset in run.sets.values():
            for v, p in subset.projections.items():
                others = (q for q in dict.fromkeys(subset.projections.values()) if p not in (q, v))
                self.forms += [Form().add(-1, minus(v, p), minus(q, p)) for q in others]

    def instance(self, coordinates: Array, values: Array) -> Instance:
        run = self.run

        def placed(u: Vector) -> Vector:
            return tuple(map(tidy, np.array(u[: len(coordinates)]) @ coordinates))

        def through(sample: dict[Vector, int], low: Number, high: Number | None) -> Field:
            known = (Known(placed(u), nested(coordinates[n]), values[n]) for u, n in sample.items())
            return Interpolated(low, high, tuple(dict.fromkeys(known)))

        origin = (Fraction(0),) * coordinates.shape[1]
        return Instance(
            run.instance.parameters,
            len(origin),
            run.instance.law,
            {name: placed(u) for name, u in run.vectors.items()},
            {name: tuple(map(placed, table)) for name, table in run.instance.tables.items()},
            {
                subject: tuple(through(s, *ends) for s, ends in zip(own, self.classes[subject], strict=True))
                for subject, own in run.samples.items()
            },
            {
                name: Hull(tuple(dict.fromkeys(map(placed, subset.projections.values()))) or (origin,))
                for name, subset in run.sets.items()
            },
        )


class _Gram:
    """The program with its equations solved. An unknown is (Gram matrix, values, the constant's factor)."""

    def __init__(self, program: _Program, more_zeros: Sequence[Vector] = ()) -> None:
        self.count = count = program.run.directions.count
        zeros = np.array([*program.zeros, *more_zeros, [0] * len(direction(0))], dtype=float)[:, :count]
        self.basis = solved_for(zeros.T @ zeros, range(count - 1, -1, -1))[1]
        products = self.basis.T @ np.array([f.products[:count, :count] for f in program.forms]) @ self.basis
        rest = np.array([[*f.weights[:count], f.constant] for f in program.forms])
        kept = np.maximum(np.abs(products).max((1, 2), initial=0), np.abs(rest).max(1)) > 1e-13
        kept[0] = True
        self.products, self.rest = products[kept], rest[kept]
        self.units, self.worth, self.rows = (
            np.ones(self.basis.shape[1]),
            np.ones(count + 1),
            np.ones(kept.sum()),
        )
        for _ in range(6):
            products, rest = map(np.abs, self._scaled())
            self.rows /= np.maximum(products.max((1, 2), initial=1e-100), rest.max(1))
            products, rest = map(np.abs, self._scaled())
            self.units /= np.where(products.any((0, 1)), products.max((0, 1)), 1) ** 0.5
            self.worth /= np.where(rest.any(0), rest.max(0), 1)

    def _scaled(self) -> tuple[Array, Array]:
        rows = self.rows[:, None]
        return self.products * np.outer(self.units, self.units) * rows[
            ..., None
        ], self.rest * self.worth * rows

    def solved(self, room: float | None = None, price: Array | None = None) -> tuple[float, Array, Array]:
        """The most room that all forms can have; or, with this much, the cheapest Gram matrix."""
        (products, rest), size = self._scaled(), len(self.units)
        i, j = np.tril_indices(size)
        twice, entries, others = np.where(i == j, 1, 2**0.5), len(i), rest.shape[1]
        unit = np.eye(entries + others + 1)
        forms = np.hstack([products[:, i, j] * twice, rest, -np.ones((len(rest), 1))])
        budget = -np.concatenate([i == j, np.arange(others) == others - 1, [0]]).astype(float)
        values = unit[entries:-2]
        rows = [budget, *values, *-values, unit[-1], unit[-2] - unit[-1], *forms, *unit[:entries]]
        constants = np.zeros(len(rows))
        constants[: 2 * others] = [1, *[100] * (2 * others - 2), 1 if room is None else -room]
        cost = -unit[-1] if price is None else np.concatenate([price[i, j] * twice, np.zeros(others + 1)])
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.time_limit = False, _SECONDS
        settings.tol_gap_abs = settings.tol_feas = 1e-10
        cones = [clarabel.NonnegativeConeT(len(rows) - entries), clarabel.PSDTriangleConeT(size)]
        problem = csc_array(unit.shape), cost, csc_array(-np.array(rows)), constants, cones
        x = np.array(clarabel.DefaultSolver(*problem, settings).solve().x)
        gram = np.zeros((size, size))
        gram[i, j] = gram[j, i] = x[:entries] / twice
        return float((forms[:, :-1] @ x[:-1]).min()), gram, x[entries:-1]

    def rounded(self, gram: Array, others: Array) -> Iterator[tuple[Array, Array]]:
        """Coordinates and values that meet all forms, in the least dimension and with the fewest digits."""
        spectrum, vectors = np.linalg.eigh(gram)
        roots = (self.units[:, None] * vectors * np.sqrt(np.maximum(spectrum, 0)))[:, ::-1]
        *values, constant = others * self.worth
        is_homogeneous = not self.rest[:, -1].any()
        for rank in range(1, len(roots) + 1):
            flat = np.linalg.qr(roots[:, :rank].T, mode="r").T
            unit = np.abs(flat).max() if is_homogeneous else np.sqrt(constant)
            for size in _SIZES:
                whole, heights = (
                    np.round(flat * size / unit),
                    np.round(4 * np.array(values) * (size / unit) ** 2),
                )
                met = (self.products * (whole @ whole.T)).sum((1, 2)) + self.rest @ [*heights / 4, size**2]
                if met.min() > 0:
                    share = Fraction(1, 1 if is_homogeneous else int(size))
                    exact = np.frompyfunc(lambda a: Fraction(int(a)), 1, 1)
                    yield fractions(self.basis) @ exact(whole) * share, exact(heights) * share**2 / 4
                    break

    def points(self) -> Iterator[tuple[Array, Array]]:
        room, *widest = self.solved()
        if room > _LEAST_ROOM:
            gram, others = widest
            for _ in range(3):  # each price is high where the last matrix was small, which lowers the rank
                price = np.linalg.inv(gram + 1e-2 * np.trace(gram) * np.eye(len(gram)))
                _, gram, others = self.solved(room / 3, price / np.abs(price).max())
            yield from self.rounded(gram, others)
            yield from self.rounded(*widest)


def interpolated(
    problem: Problem,
    point: Point,
    law: tuple[Fraction, ...],
    lopsided: bool,
    breaches: Sequence[tuple[Expr, Expr]],
) -> Iterator[Instance]:
    try:
        program = _Program(problem, point, law, lopsided)
        if any(
            high is not None and sign(high - low) <= 0
            for own in program.classes.values()
            for low, high in own
        ):
            return
        program.record(breaches)
    except InvalidCertificateError:
        return
    if not program.forms or (gram := _Gram(program)).solved()[0] <= _LEAST_ROOM:
        return
    origin = [program.run.vectors[name] for name in (problem.solutions or problem.vectors[::-1])[:1]]
    for each in (_Gram(program, origin), gram):
        for coordinates, values in each.points():
            lowered = values.copy()
            for sample in (sample for own in program.run.samples.values() for sample in own if sample):
                lowered[[*sample.values()]] -= values[next(iter(sample.values()))]
            yield from (program.instance(coordinates, heights) for heights in (lowered, values))
