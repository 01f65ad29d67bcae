"""A counterexample as stepcert writes it in JSON, run again in fractions."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, permutations

import numpy as np

from tests.lemmas.oracle import assumed
from tests.lemmas.oracle.text import Reader, total
from tests.lemmas.oracle.worlds import Mean, World


def numbers(data):
    return np.frompyfunc(Fraction, 1, 1)(np.array(data, dtype=object))


def solve(matrix, right):
    """Cramer's rule."""

    def determinant(rows):
        minors = (np.delete(rows[1:], n, axis=1) for n in range(len(rows)))
        return sum((-1) ** n * rows[0, n] * determinant(m) for n, m in enumerate(minors)) if len(rows) else 1

    columns = np.arange(len(right))
    return np.array(
        [determinant(np.where(columns == n, right[:, None], matrix)) for n in columns]
    ) / determinant(matrix)


class Affine:
    def __init__(self, data):
        self.matrix, self.offset, self.constant = (numbers(data[k]) for k in ("matrix", "offset", "constant"))
        self.marks = []

    def value(self, u):
        return u @ self.matrix @ u / 2 + self.offset @ u + self.constant

    def slope(self, u):
        return self.matrix @ u + self.offset

    def candidates(self, step, v):
        return [solve(np.eye(len(v), dtype=int) + step * self.matrix, v - step * self.offset)]


class Piecewise:
    def __init__(self, data):
        self.knots, self.slopes, self.offsets = (numbers(data[k]) for k in ("knots", "slopes", "offsets"))
        self.chosen, self.constant = (
            dict(zip(self.knots, numbers(data["chosen"]), strict=True)),
            Fraction(data["constant"]),
        )
        self.marks = [np.array([knot + Fraction(shift, 16)]) for knot in self.knots for shift in (-1, 0, 1)]

    def slope(self, u):
        n = (self.knots < u[0]).sum()
        return np.array([self.chosen.get(u[0], self.slopes[n] * u[0] + self.offsets[n])])

    def value(self, u):
        """The midpoint rule is exact on each piece."""
        low, high = sorted([Fraction(0), u[0]])
        cuts = [low, *(knot for knot in self.knots if low < knot < high), high]
        area = sum((b - a) * self.slope(np.array([(a + b) / 2]))[0] for a, b in pairwise(cuts))
        return self.constant + (area if u[0] > 0 else -area)

    def candidates(self, step, v):
        return [
            np.array([p]) for p in (*self.knots, *((v[0] - step * self.offsets) / (1 + step * self.slopes)))
        ]


class Interpolated:
    """It is known at its points alone, so the trial of its class runs over all pairs of those."""

    def __init__(self, data):
        self.low, self.high = Fraction(data["low"]), data["high"] and Fraction(data["high"])
        self.known = [(numbers(k["point"]), numbers(k["slope"]), Fraction(k["value"])) for k in data["known"]]
        self.marks = [point for point, *_ in self.known]

    def at(self, u):
        return [known for known in self.known if (known[0] == u).all()][0]  # noqa: RUF015

    def slope(self, u):
        return self.at(u)[1]

    def value(self, u):
        return self.at(u)[2]

    def candidates(self, step, v):
        return [point for point, slope, _ in self.known if (point + step * slope == v).all()]

    def extends(self, is_function):
        """The conditions for convex functions and monotone operators, after a shift by `low`."""
        shifted = [(x, g - self.low * x, f - self.low * (x @ x) / 2) for x, g, f in self.known]
        for (x, g, f), (y, h, e) in permutations(shifted, 2):
            needed = 0 if self.high is None else (g - h) @ (g - h) / (self.high - self.low)
            if (2 * (f - e - h @ (x - y)) if is_function else (g - h) @ (x - y)) < needed:
                return False
        return True


@dataclass
class Implicit:
    """A sample or a mean, with the prox that is best among some candidates."""

    field: object
    is_function: bool

    def __getattr__(self, name):
        return getattr(self.field, name)

    def prox(self, step, v):
        candidates = self.field.candidates(step, v)
        if self.is_function:
            return min(candidates, key=lambda p: step * self.value(p) + (p - v) @ (p - v) / 2)
        return next(p for p in candidates if (p + step * self.slope(p) == v).all())


class ExactMean(Mean):
    def candidates(self, step, v):
        """On each piece, or everywhere, the mean is affine."""
        if isinstance(self.samples[0].field, Interpolated):
            return [p for p in self.samples[0].marks if (p + step * self.slope(p) == v).all()]
        knots = sorted(knot for sample in self.samples for knot in getattr(sample, "knots", []))
        found, eye = [np.array([knot]) for knot in knots], np.eye(len(v), dtype=int)
        for a, b in pairwise([knots[0] - 1, *knots, knots[-1] + 1] if knots else [Fraction(0), Fraction(1)]):
            if a < b:
                u, h = 0 * v + (a + b) / 2, (b - a) / 4
                matrix = np.stack([(self.slope(u + h * e) - self.slope(u)) / h for e in eye], axis=1)
                found.append(solve(eye + step * matrix, v - step * (self.slope(u) - matrix @ u)))
        return found


class ExactWorld(World):
    def mean(self, name):
        samples = self.samples[name]
        return Implicit(ExactMean(self.law, samples), samples[0].is_function) if samples[1:] else samples[0]


def clipped(a, low, high):
    a = a if low is None else max(a, low)
    return a if high is None else min(a, high)


def projection(data):
    if data["kind"] == "box":
        ends = [[end and Fraction(end) for end in pair] for pair in data["ends"]]
        return lambda v: np.array([clipped(a, *pair) for a, pair in zip(v, ends, strict=True)])
    points = numbers(data["points"])
    return lambda v: [p for p in points if ((points - p) @ (v - p) <= 0).all()][0]  # noqa: RUF015


def check_replay(claim, counterexample, random):
    """The parameters are admitted, no trial breaks an assumption, and the two sides are as stated."""
    data, kinds = (
        counterexample["instance"],
        {"affine": Affine, "piecewise": Piecewise, "interpolated": Interpolated},
    )
    world = ExactWorld(
        {name: Fraction(value) for name, value in counterexample["parameters"].items()},
        list(numbers(data["law"])),
        {name: numbers(vector) for name, vector in data["vectors"].items()},
        {name: numbers(table) for name, table in data["tables"].items()},
        {
            name: [Implicit(kinds[s["kind"]](s), name in claim.get("functions", [])) for s in samples]
            for name, samples in data["samples"].items()
        },
        {name: projection(subset) for name, subset in data["sets"].items()},
    )
    reader = Reader(claim, world, exact=True)
    assert assumed.admits(reader)
    assert world.parameters["eta"] > 0
    assert min(world.law) > 0
    assert total(world.law) == 1
    points = list(world.vectors.values())
    for name, samples in world.samples.items():
        points += [mark for sample in samples for mark in sample.marks]
        if isinstance(samples[0].field, Interpolated):
            check_classes(reader, name, samples)
    if not any(isinstance(s[0].field, Interpolated) for s in world.samples.values()):
        points += list(numbers(random.integers(-40, 41, (12, data["dimension"])).tolist()) / 4)
    assert assumed.broken(reader, points, 12, random) is None
    stated = Fraction(counterexample["actual"]), Fraction(counterexample["claimed"])
    assert stated[0] > stated[1]
    assert stated in list(reader.sides(claim["show"]))


def check_classes(reader, name, samples):
    law = reader.world.law if samples[1:] else [1]
    ends = np.array([(s.low, np.inf if s.high is None else s.high) for s in samples], dtype=object)
    assert all(sample.extends(sample.is_function) for sample in samples)
    for each, own in ((True, ends), (False, [np.array(law) @ ends])):
        least, most = assumed.curvatures(reader, name, each)
        assert all(least <= low and high <= most for low, high in own)
