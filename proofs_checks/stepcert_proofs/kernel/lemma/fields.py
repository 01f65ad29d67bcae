"""The functions and operators of an instance.

Each is a field of vectors: the operator itself, or the gradient of the function. Its curvature is at least
`low` if ⟨ΔF, Δu⟩ ≥ low·‖Δu‖², and lies between `low` and `high` if ⟨ΔF − low·Δu, high·Δu − ΔF⟩ ≥ 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise, permutations
from typing import NamedTuple, Self

from stepcert_proofs.kernel.checker import InvalidCertificateError, require
from stepcert_proofs.kernel.lemma.algebra import (
    Matrix,
    Vector,
    applied,
    dot,
    is_semidefinite,
    minus,
    plus,
    same,
    scaled,
    shifted,
    solved,
    transposed,
    weighted,
)
from stepcert_proofs.language.exact import Number, sign

MAX_KNOTS = 8
MAX_POINTS = 200


def _compared(a: Number, b: Number) -> int:
    return sign(a - b)


def in_order(numbers: Sequence[Number]) -> list[Number]:
    """Rising, and each once."""
    rising = sorted(numbers, key=cmp_to_key(_compared))
    return rising[:1] + [b for a, b in pairwise(rising) if sign(b - a)]


def between(low: Number | None, value: Number, high: Number | None) -> bool:
    return (low is None or sign(value - low) >= 0) and (high is None or sign(high - value) >= 0)


@dataclass(frozen=True)
class Affine:
    """u ↦ matrix·u + offset, which is the gradient of a quadratic that is `constant` at 0."""

    matrix: Matrix
    offset: Vector
    constant: Number = Fraction(0)

    def check(self, dimension: int, is_function: bool) -> None:
        sizes = {len(self.matrix), len(self.offset), *map(len, self.matrix)}
        require(sizes == {dimension}, "a matrix has the wrong size")
        symmetric = all(map(same, self.matrix, transposed(self.matrix), strict=True))
        require(symmetric or not is_function, "the matrix of a function is not symmetric")

    def at(self, u: Vector) -> Vector:
        return plus(applied(self.matrix, u), self.offset)

    def value(self, u: Vector) -> Number:
        return dot(u, applied(self.matrix, u)) / 2 + dot(u, self.offset) + self.constant

    def resolved(self, step: Number, v: Vector) -> Vector:
        matrix = shifted(tuple(scaled(step, row) for row in self.matrix), 1)
        if found := solved(matrix, minus(v, scaled(step, self.offset))):
            return found
        raise InvalidCertificateError("an implicit step has no single value")

    def has_curvature(self, low: Number, high: Number | None) -> bool:
        above = shifted(self.matrix, -low)
        if high is None:
            return is_semidefinite(above)
        beyond = transposed(shifted(self.matrix, -high))
        return is_semidefinite(tuple(tuple(-dot(a, b) for b in beyond) for a in transposed(above)))

    @classmethod
    def mean(cls, law: Vector, samples: Sequence[Self]) -> Self:
        matrix = tuple(weighted(law, rows) for rows in zip(*(s.matrix for s in samples), strict=True))
        return cls(
            matrix, weighted(law, (s.offset for s in samples)), dot(law, [s.constant for s in samples])
        )


@dataclass(frozen=True)
class Piecewise:
    """On the line: slope·u + offset between the knots. Its integral is `constant` at 0."""

    knots: Vector
    slopes: Vector
    offsets: Vector
    chosen: Vector  # at each knot
    constant: Number = Fraction(0)

    def check(self, dimension: int, is_function: bool) -> None:
        require(dimension == 1, "pieces are for the line alone")
        sizes = {len(self.knots), len(self.chosen), len(self.slopes) - 1, len(self.offsets) - 1}
        require(len(sizes) == 1 and len(self.knots) <= MAX_KNOTS, "there are too few or too many pieces")
        require(all(sign(b - a) > 0 for a, b in pairwise(self.knots)), "the knots are not in order")
        for (left, right), chosen in zip(self.limits(), self.chosen, strict=True):
            require(between(left, chosen, right), "the value at a knot is no subgradient")

    def limits(self) -> list[tuple[Number, Number]]:
        """From the left and from the right of each knot."""
        sides = pairwise(zip(self.slopes, self.offsets, strict=True))
        return [(a * u + b, c * u + d) for u, ((a, b), (c, d)) in zip(self.knots, sides, strict=True)]

    def piece(self, u: Number) -> int:
        """At a knot, the one to its right."""
        return sum(sign(u - knot) >= 0 for knot in self.knots)

    def at(self, u: Vector) -> Vector:
        n = self.piece(u[0])
        if n and same(u, (self.knots[n - 1],)):
            return (self.chosen[n - 1],)
        return (self.slopes[n] * u[0] + self.offsets[n],)

    def _integral(self, u: Number) -> Number:
        def on(n: int, end: Number) -> Number:
            return (self.slopes[n] * end / 2 + self.offsets[n]) * end

        last = self.piece(u)
        return on(last, u) + sum(on(n, knot) - on(n + 1, knot) for n, knot in enumerate(self.knots[:last]))

    def value(self, u: Vector) -> Number:
        return self.constant + self._integral(u[0]) - self._integral(Fraction(0))

    def resolved(self, step: Number, v: Vector) -> Vector:
        require(all(sign(1 + step * a) > 0 for a in self.slopes), "an implicit step has no single value")
        n = 0
        for knot, (left, right) in zip(self.knots, self.limits(), strict=True):
            if between(step * left, v[0] - knot, step * right):
                return (knot,)
            n += sign(v[0] - knot - step * right) > 0
        return ((v[0] - step * self.offsets[n]) / (1 + step * self.slopes[n]),)

    def has_curvature(self, low: Number, high: Number | None) -> bool:
        jumps = any(sign(right - left) for left, right in self.limits())
        return all(between(low, slope, high) for slope in self.slopes) and (high is None or not jumps)

    @classmethod
    def mean(cls, law: Vector, samples: Sequence[Self]) -> Self:
        knots = in_order([knot for sample in samples for knot in sample.knots])
        pieces = [(sample, [0, *map(sample.piece, knots)]) for sample in samples]
        return cls(
            tuple(knots),
            weighted(law, (tuple(sample.slopes[n] for n in used) for sample, used in pieces)),
            weighted(law, (tuple(sample.offsets[n] for n in used) for sample, used in pieces)),
            weighted(law, (tuple(sample.at((knot,))[0] for knot in knots) for sample in samples)),
            dot(law, [sample.constant for sample in samples]),
        )


class Known(NamedTuple):
    point: Vector
    slope: Vector
    value: Number = Fraction(0)


@dataclass(frozen=True)
class Interpolated:
    """Some field with these curvatures through these points. Of two slopes at a point the first is chosen.

    That there is one is a theorem: of Taylor, Hendrickx and Glineur (2017) for functions, of Kirszbraun for
    operators with both bounds, and of Debrunner and Flor for those with the lower one alone.
    """

    low: Number
    high: Number | None
    known: tuple[Known, ...]

    def check(self, dimension: int, is_function: bool) -> None:
        require(len(self.known) <= MAX_POINTS, "there are too many points")
        require(
            all(len(k.point) == len(k.slope) == dimension for k in self.known), "a point has another size"
        )
        require(between(None, self.low, self.high), "the least curvature exceeds the greatest")
        for a, b in permutations(self.known, 2):
            move = minus(a.point, b.point)
            turn = minus(minus(a.slope, b.slope), scaled(self.low, move))
            if is_function:
                gap = 2 * (a.value - b.value - dot(b.slope, move)) - self.low * dot(move, move)
            else:
                require(not same(a.point, b.point), "an operator has two values at a point")
                gap = dot(turn, move)
            fits = self.high is None or sign((self.high - self.low) * gap - dot(turn, turn)) >= 0
            require(sign(gap) >= 0 and fits, "nothing with these curvatures passes through the points")

    def _found(self, u: Vector, step: Number = 0) -> Known:
        for known in self.known:
            if same(plus(known.point, scaled(step, known.slope)) if step else known.point, u):
                return known
        raise InvalidCertificateError("a function or operator is used at a point where it is not given")

    def at(self, u: Vector) -> Vector:
        return self._found(u).slope

    def value(self, u: Vector) -> Number:
        return self._found(u).value

    def resolved(self, step: Number, v: Vector) -> Vector:
        return self._found(v, step).point

    def has_curvature(self, low: Number, high: Number | None) -> bool:
        return between(low, self.low, None) and (
            high is None or (self.high is not None and between(None, self.high, high))
        )

    @classmethod
    def mean(cls, law: Vector, samples: Sequence[Self]) -> Self:
        shared = [
            Known(u, weighted(law, (s.at(u) for s in samples)), dot(law, [s.value(u) for s in samples]))
            for u in (known.point for known in samples[0].known)
            if all(any(same(u, known.point) for known in s.known) for s in samples)
        ]
        highs = [sample.high for sample in samples]
        high = None if None in highs else dot(law, highs)
        return cls(dot(law, [sample.low for sample in samples]), high, tuple(shared))


type Field = Affine | Piecewise | Interpolated
