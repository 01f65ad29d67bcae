"""Drawing matrices that meet the assumptions, most of them on the edge of what those allow."""

from dataclasses import replace

import numpy as np

from stepcert_proofs.language.expressions import ONE, symbol
from stepcert_proofs.search.lemma.instances.arrays import Array
from stepcert_proofs.search.lemma.instances.forms import largest
from stepcert_proofs.search.lemma.instances.linear import BOUNDARY, Linear, Rows

_TURN = np.array([[0.0, -1.0], [1.0, 0.0]])
_FACTORS = [1, 1, 1, 1, 1, 2, 2, 0.5, 0.5, 3, 4, 10, 100, 0.1, 0, 0]
_CHANCES = [1 / 2] * 6 + [1 / 3, 1 / 3, 1 / 4, 1 / 4, 1 / 5, 1 / 10, 1 / 10, 1 / 20, 1 / 100, 1 / 1000]
_TANGENTS = [0, 0, 0, 1, 1, -1, 2, 1 / 2, 1 / 3, 1 / 10]


def _reach(start: Array, middle: Array, end: Array, size: Array) -> Array:
    """How far on from 0 towards 1 a matrix that is quadratic in t stays semidefinite."""
    second = 2 * (start + end) - 4 * middle
    first = end - start - second
    t = np.ones(start.shape[:2])
    for _ in range(1 if start.shape[-1] == 1 else 4):
        at = t[..., None, None]
        values, vectors = np.linalg.eigh(start + at * first + at**2 * second)
        if not (beyond := values[..., 0] < -1e-3 * BOUNDARY * size).any():
            break
        v = vectors[..., :1]
        c, b, a = ((v.mT @ part @ v)[..., 0, 0] for part in (start, first, second))
        c = np.where(c > 1e-3 * BOUNDARY * size, c, 0)
        root = np.sqrt(np.maximum(b * b - 4 * a * c, 0))
        crossing = np.where(
            b > 0, (b + root) / np.maximum(-2 * a, 1e-300), 2 * c / np.maximum(root - b, 1e-300)
        )
        t = np.where(beyond, np.minimum(crossing, t), t)
    return np.asarray(t.min(1))


class Sampler:
    def __init__(self, linear: Linear, random: np.random.Generator) -> None:
        self.linear, self.random, self.layout = linear, random, linear.layout
        problem, scalar = linear.problem, linear.layout.scalar
        step = symbol(problem.lemma.variables[0])
        scales = [ONE, ONE, ONE, ONE / step, *map(symbol, problem.lemma.variables[1:]), *problem.constants]
        self.scales = np.abs(np.stack([scalar(scale) for scale in scales], axis=1))
        self.bounds: dict[tuple[str, bool], tuple[Array, Array]] = {}
        for subject in problem.subjects:
            for samples in (False, True):
                own = [c for c in problem.curvatures if c.subject == subject and (c.samples or not samples)]
                far = np.full(len(problem.points), np.inf)
                low = np.max([-far, *(scalar(c.low) for c in own)], axis=0)
                self.bounds[subject, samples] = (
                    low,
                    np.min([far, *(scalar(c.high) for c in own if c.high)], axis=0),
                )

    def _chance(self, p: float, count: int) -> Array:
        return self.random.random(count) < p

    def _pick(self, choices: list[float], count: int) -> Array:
        return np.asarray(choices)[self.random.integers(len(choices), size=count)]

    def size(self, points: Array) -> Array:
        count = len(points)
        scale = self.scales[points, self.random.integers(self.scales.shape[1], size=count)]
        return np.asarray(scale * self._pick(_FACTORS, count))

    def constant(self, points: Array) -> Array:
        """One that stands in the assumptions, if they have any."""
        last = self.scales[:, -max(1, len(self.linear.problem.constants)) :]
        return np.asarray(last[points, self.random.integers(last.shape[1], size=len(points))])

    def curvatures(self, subject: str, points: Array) -> Array:
        low, high = (end[points] for end in self.bounds[subject, False])
        found = self.size(points) * self._pick([1, 1, 1, 1, -1], len(points))
        bounded = np.isfinite(high) & self._chance(0.3, len(points))
        share = self._pick([0, 1, 1, 1 / 2, 1 / 4, 3 / 4], len(points))[bounded]
        found[bounded] = low[bounded] + share * (high[bounded] - low[bounded])
        return np.asarray(np.clip(found, low, high))

    def _symmetric(self, subject: str, first: Array, second: Array) -> Array:
        """With these eigenvalues; for an operator mostly with the first twice."""
        if self.layout.dimension == 1:
            return first[:, None, None, None]
        count = len(first)
        if subject not in self.linear.problem.functions:
            second = np.where(self._chance(0.7, count), first, second)
        axis = np.stack([np.ones(count), self._pick(_TANGENTS, count)], axis=1)[..., None]
        onto = axis @ axis.mT / (axis.mT @ axis)
        return np.asarray(second[:, None, None] * np.eye(2) + (first - second)[:, None, None] * onto)[:, None]

    def _turns(self, subject: str) -> bool:
        return self.layout.dimension == 2 and subject not in self.linear.problem.functions

    def _move(self, points: Array) -> Array:
        """Mostly so far that it is cut short at the edge."""
        count = len(points)
        far = self.scales[points].max(1) * 8
        return np.where(self._chance(0.5, count), far, self.size(points)) * self._pick([1, -1], count)

    def _moved(self, rows: Rows, subject: str, move: Array, short: float = 0.15) -> Rows:
        """As far along the move as the assumptions allow, and for some rows only a part of that."""

        def at(t: Array | float) -> Rows:
            return replace(rows, matrices=rows.matrices | {subject: rows.matrices[subject] + t * move})

        reach = np.ones(len(rows))
        for three in zip(*(self.linear.limits(at(t), subject) for t in (0, 0.5, 1)), strict=True):
            size = sum(largest(side)[..., 0, 0] for _, *sides in three[::2] for side in sides)
            reach = np.minimum(reach, _reach(*(right - left for _, left, right in three), size))  # type: ignore[call-arg]
        reach *= np.where(
            self._chance(short, len(rows)), self._pick([1 / 2, 1 / 2, 3 / 4, 9 / 10], len(rows)), 1
        )
        return at(reach[:, None, None, None])

    def _anchors(self, count: int) -> Rows:
        """Multiples of the identity, or failing that of a rotation, the same for all samples."""
        layout, problem, random = self.layout, self.linear.problem, self.random
        d, usable = layout.dimension, layout.usable
        points = usable[(len(usable) * random.random(count) ** 1.5).astype(int)]
        rows = Rows(
            points,
            np.full((count, layout.outcomes), 1 / layout.outcomes),
            {subject: np.zeros((count, n, d, d)) for subject, n in self.linear.samples.items()},
            {subject: random.choice([1, 1, -1], (count, n)) for subject, n in self.linear.samples.items()},
            {name: random.random((count, d)) < 0.7 for name in problem.sets},
        )
        wrong = [(problem.subjects, np.ones(count, bool))]
        for attempt in range(8):
            for subjects, bad in wrong:
                shared = self._chance(0.3, count)
                values = [self.curvatures(subject, points) for subject in subjects]
                for subject, own in zip(subjects, values, strict=True):
                    chosen = np.where(shared, values[0], own)
                    rows.matrices[subject][bad] = chosen[bad, None, None, None] * np.eye(d)
                    if attempt > 3 and self._turns(subject):
                        rows.matrices[subject][bad] += self.size(points)[bad, None, None, None] * _TURN
            wrong = [(subjects, bad) for subjects, bad in self.linear.broken(rows) if bad.any()]
            good = np.flatnonzero(~np.any([np.zeros(count, bool), *(bad for _, bad in wrong)], axis=0))
            if len(good) > count // 3:
                break
        return rows[np.resize(good, count if len(good) else 0)]

    def _law(self, rows: Rows) -> Array:
        count, outcomes = rows.law.shape
        rare = self._pick(_CHANCES, count)
        for subject in self.linear.problem.sampled:  # the law that puts a sample at each end of its class
            low, high = (end[rows.points] for end in self.bounds[subject, True])
            above, width = rows.mean(subject)[:, 0, 0, 0] - low, high - low
            fits = np.isfinite(width) & (above > 1e-6 * width) & (above < width * (1 - 1e-6))
            fits &= self._chance(0.4, count)
            rare[fits] = above[fits] / width[fits]
        if outcomes < 3:
            return np.stack([rare, 1 - rare], axis=1) if outcomes == 2 else rows.law
        second = (1 - rare) * self._pick(_CHANCES, count)
        return np.stack([rare, second, 1 - rare - second], axis=1)

    def _spread(self, rows: Rows, subject: str, moves: Array, short: float = 0.15) -> Rows:
        centred = moves - (moves * rows.law[..., None, None]).sum(1, keepdims=True)
        return self._moved(rows, subject, centred, short)

    def drawn(self, count: int) -> Rows:
        rows = self._anchors(count)
        if not len(rows):
            return rows
        points, problem = rows.points, self.linear.problem
        for subject in problem.subjects:
            if self.layout.dimension > 1 or self.linear.is_quantified(subject):
                target = self._symmetric(subject, *(self.curvatures(subject, points) for _ in range(2)))
                rows = self._moved(rows, subject, target - rows.mean(subject))
            if self._turns(subject):
                turn = self._move(points) * self._chance(0.8, count)
                rows = self._moved(rows, subject, turn[:, None, None, None] * _TURN)
        rows.law = self._law(rows)
        for subject in (s for s in problem.sampled if self.layout.outcomes > 1):
            moves = np.zeros_like(rows.matrices[subject])
            for n in range(self.layout.outcomes - 1):
                move = self._symmetric(subject, self._move(points), self._move(points))[:, 0]
                if self._turns(subject):
                    turn = (self._move(points) * self._chance(0.6, count))[:, None, None] * _TURN
                    move = move * self._chance(0.6, count)[:, None, None] + turn
                moves[:, n] = move * self._chance(0.85, count)[:, None, None]
            rows = self._spread(rows, subject, moves)
        return rows[np.flatnonzero(self.linear.allowed(rows))]

    def varied(self, rows: Rows) -> Rows:
        """Each row moved a little or much."""
        count, random = len(rows), self.random
        width = 10 ** random.uniform(-3, 0, count)

        def jolt(subject: str, like: Array) -> Array:
            noise: Array = np.asarray(random.standard_normal(like.shape))
            if self._turns(subject):
                plain = noise[..., :1, :1] * np.eye(2) + noise[..., 1:, :1] * _TURN
                noise = np.where(self._chance(0.6, count)[:, None, None, None], plain, noise)
            else:
                noise = noise + noise.mT
            size = largest(like).max(1, keepdims=True)
            return np.asarray(noise * size * (width * self._chance(0.6, count))[:, None, None, None])

        means = {subject: rows.mean(subject) for subject in rows.matrices}
        spreads = {subject: rows.matrices[subject] - mean for subject, mean in means.items()}
        law = rows.law * np.exp(
            random.standard_normal(rows.law.shape) * (width * self._chance(0.5, count))[:, None]
        )
        level = {subject: means[subject] + 0 * spread for subject, spread in spreads.items()}
        rows = replace(rows, law=law / law.sum(1, keepdims=True), matrices=level)
        for subject, mean in means.items():
            if self._turns(subject):  # to slide along the edge, step back from it and turn again
                turn = (mean - mean.mT) / 2
                rows = self._moved(rows, subject, -turn, 0)
            rows = self._moved(rows, subject, jolt(subject, mean), 0)
            if self._turns(subject):
                rows = self._moved(rows, subject, turn * self._pick([1, 2], count)[:, None, None, None], 0)
        for subject in (s for s, spread in spreads.items() if spread.shape[1] > 1):
            stretch = self._pick([1, 2], count)[:, None, None, None]
            rows = self._spread(
                rows, subject, stretch * (spreads[subject] + jolt(subject, spreads[subject])), 0
            )
        return rows[np.flatnonzero(self.linear.allowed(rows))]
