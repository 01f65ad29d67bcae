"""The search for the linear instance on which the method's measure grows fastest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.growth import Growth, Trajectory, grown, lasting, measure_of, trajectory
from stepcert_proofs.language.exact import Number, Point
from stepcert_proofs.language.expressions import ZERO
from stepcert_proofs.language.lemma.potentials import Recursion
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.search.lemma.instances.arrays import Array
from stepcert_proofs.search.lemma.instances.forms import largest
from stepcert_proofs.search.lemma.instances.linear import Rows
from stepcert_proofs.search.lemma.instances.problem import Problem
from stepcert_proofs.search.lemma.instances.quadratics import Exact, Quadratics
from stepcert_proofs.search.lemma.instances.rounding import UNWIELDY, length, recognised, simplest

_CLOSE = 3e-8  # what rounding the matrices, and then the factor, may each lose
_ROUNDS = 12


class _Running(Problem):
    def __init__(self, lemma: Lemma, recursion: Recursion, points: Sequence[Point]) -> None:
        super().__init__(lemma, points)
        self.recursion, self.states = recursion, list(recursion.following)
        self.relations += lasting(lemma, self.states)
        self.parts += self.scope.reached(*recursion.following.values())


@dataclass
class _Best:
    search: _Search
    row: Rows
    margin: float


class _Search:
    def __init__(self, problem: _Running, dimension: int, outcomes: int) -> None:
        self.problem, self.quadratics = problem, Quadratics(problem, dimension, outcomes, [])

    def moves(self, rows: Rows) -> tuple[Array, Array, Array]:
        """The matrix of the step at each outcome, the probabilities, and the form of the measure."""
        recursion = self.problem.recursion
        run = self.quadratics.linear.evaluation(rows, self.problem.states, alone=True)
        rules = recursion.following.values()
        sources = frozenset().union(*map(run.scope.sources, rules))
        chances = run.weighted(run.scalar(ZERO) + 1, sources)[0]
        parts = [np.broadcast_to(a, (*chances.shape[:-2], *a.shape[-2:])) for a in map(run.vector, rules)]
        moves = np.concatenate(parts, axis=-2)
        measure = run.sides(measure_of(recursion), ZERO)[0][:, 0]
        return moves.reshape(len(rows), -1, *moves.shape[-2:]), chances.reshape(len(rows), -1, 1, 1), measure

    def factors(self, rows: Rows) -> Array:
        """The spectral radius of the second moments, without the part of the state that is never measured."""
        moves, chances, seen = self.moves(rows)
        size, valid = seen.shape[-1], np.linalg.eigvalsh(seen)[:, 0] >= -1e-12 * largest(seen)[:, 0, 0]
        for _ in range(size - 1):
            seen = seen / largest(seen)
            seen = seen + (chances * moves.mT @ seen[:, None] @ moves).sum(1)
        values, vectors = np.linalg.eigh(seen / largest(seen))
        kept = (vectors * (values > 1e-13)[:, None])[:, None]
        moves = kept.mT @ moves @ kept
        if moves.shape[1] == 1:
            return np.asarray(valid * np.abs(np.linalg.eigvals(moves[:, 0])).max(1) ** 2)
        second = np.einsum("roab,rocd->racbd", chances * moves, moves).reshape(len(rows), size**2, -1)
        return np.asarray(valid * np.abs(np.linalg.eigvals(second)).max(1))

    def margins(self, rows: Rows) -> Array:
        """By how much each factor exceeds all that the claim allows."""
        run, recursion = self.quadratics.linear.evaluation(rows), self.problem.recursion
        offset, rate = run.sides(recursion.offset, recursion.rate)
        allowed = np.where(offset[:, 0, 0, 0] > 0, np.maximum(rate[:, 0, 0, 0], 1), rate[:, 0, 0, 0])
        return np.asarray(self.factors(rows) - allowed)

    def best(self, deadline: Deadline) -> _Best | None:
        """Of several points, one with a short instance that breaks the claim is good enough."""
        sampler, found, idle = self.quadratics.sampler, None, 0
        layout = self.quadratics.linear.layout
        is_plain = layout.dimension == layout.outcomes == len(self.problem.points) == 1
        rows = sampler.drawn(48 if is_plain else 160) if len(layout.usable) else None
        for _ in range(_ROUNDS):
            deadline.remaining()
            if not rows:
                break
            margins = self.margins(rows)
            order = np.argsort(-margins, kind="stable")
            if not found and self.problem.points[1:] and margins[order[0]] > 1e-6:
                n = min(np.flatnonzero(margins > 1e-6)[:30].tolist(), key=self.quadratics.lengths(rows))
                return _Best(self, rows[[n]], margins[n])
            if found and margins[order[0]] <= found.margin + 1e-6:
                idle += 1
            if not found or margins[order[0]] > found.margin + _CLOSE:
                ties = np.flatnonzero(margins > margins[order[0]] - _CLOSE / 3)[:4].tolist()
                found = _Best(self, rows[[min(ties, key=self.quadratics.lengths(rows))]], margins[order[0]])
            if idle > (0 if is_plain else 1):
                break
            leaders = found.row.joined(rows[order[:3]])
            rows = sampler.varied(leaders[np.arange(32 if is_plain else 96) % 5 % len(leaders)])
        return found

    def _starts(self, row: Rows) -> Iterator[list[Number]]:
        """An eigenvector gives the plainest story, and a start with no pattern misses no mode."""
        moves, chances, _ = self.moves(row)
        values, vectors = np.linalg.eig((chances * moves).sum(1)[0])
        leading = vectors[:, np.abs(values).argmax()]
        start = [recognised(float(a.real)) for a in leading / leading[np.abs(leading).argmax()]]
        if not leading.imag.any() and length(start) < min(UNWIELDY, 8 * len(start)):
            yield start
        yield [Fraction(n == 0) for n in range(len(start))]
        yield [Fraction((-2) ** n + n) for n in range(len(start))]

    def _growths(self, row: Rows, exact: Exact) -> Iterator[Growth]:
        problem, factor = self.problem, float(self.factors(row)[0])
        still = self.quadratics.instance(row, exact, np.full(self.quadratics.linear.width, Fraction(0)))
        for start in self._starts(row):
            states = dict(zip(problem.states, batched(start, still.dimension, strict=True), strict=True))
            with suppress(InvalidCertificateError):
                path = trajectory(problem.lemma, replace(still, vectors={**still.vectors, **states}))
                if (root := _root_near(path, factor)) is not None:
                    yield grown(path, root)

    def made_exact(self, row: Rows, margin: float) -> Growth | None:
        """Rounding may spend half of a margin by which one of several points breaks the claim."""
        loss = max(_CLOSE, margin / 2 if self.problem.points[1:] else 0)
        for errors in (np.zeros(0), np.geomspace(0.3, 1e-10, 80)):
            exact, rows = self.quadratics.nearby(row, errors)
            if exact:
                margins = self.margins(rows)
                for n in np.flatnonzero(margins >= min(margin - loss, margins.max()))[:2].tolist():
                    if found := next(self._growths(rows[[n]], exact[n]), None):
                        return found
        return None


def _root_near(path: Trajectory, estimate: float) -> Number | None:
    """A short number that is at most a root, and within _CLOSE of it. A double root blurs the estimate."""
    if len(path.polynomial) == 2 and abs(float(path.polynomial[1]) + estimate) <= 1e-4 * estimate:
        return -path.polynomial[1]
    close = _CLOSE * min(estimate, 1)
    for width in (1e-12 * estimate, close / 2, 1e-6 * estimate, 1e-4 * estimate):
        low, high = Fraction(estimate - width), Fraction(estimate + width)
        short = simplest(float(low), float(high))
        is_root = path.reaches(short) and not path.reaches(short + Fraction(close))
        if is_root and short.denominator**2 * width < 1e-2:
            return short
        if width >= close / 2 and path.reaches(low):
            while high - low > close:
                middle = (low + high) / 2
                low, high = (middle, high) if path.reaches(middle) else (low, middle)
            unit = 10 ** int(2 - np.log10(close))
            return next(filter(path.reaches, [Fraction(int(low * unit), unit), low]))
    return None


def fastest(lemma: Lemma, recursion: Recursion, points: Sequence[Point], deadline: Deadline) -> Growth | None:
    problem, found = _Running(lemma, recursion, points), list[_Best]()
    outcomes = 2 if problem.is_random else 1
    in_the_plane = len(problem.subjects) + len(problem.sets) > 1 or not problem.functions
    for dimension in (1, 2)[: 1 + in_the_plane]:
        best = _Search(problem, dimension, outcomes).best(deadline)
        if best and all(best.margin > other.margin + _CLOSE for other in found):
            found.insert(0, best)
            if points[1:] and best.margin > 1e-6:
                break
    return next(filter(None, (best.search.made_exact(best.row, best.margin) for best in found)), None)
