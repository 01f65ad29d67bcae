"""The closed convex sets of an instance, with their true projections."""

from dataclasses import dataclass

from stepcert_proofs.kernel.checker import InvalidCertificateError, require
from stepcert_proofs.kernel.lemma.algebra import Vector, dot, minus, scaled
from stepcert_proofs.kernel.lemma.fields import MAX_POINTS, between
from stepcert_proofs.language.exact import Number, sign


@dataclass(frozen=True)
class Box:
    """Each coordinate lies between its two ends. None stands for no end."""

    ends: tuple[tuple[Number | None, Number | None], ...]

    @property
    def corners(self) -> list[Number]:
        return [end for pair in self.ends for end in pair if end is not None]

    def check(self, dimension: int) -> None:
        require(len(self.ends) == dimension, "a box has the wrong size")
        require(all(low is None or between(None, low, high) for low, high in self.ends), "a box is empty")

    def projected(self, v: Vector) -> Vector:
        return tuple(
            a if between(low, a, high) else high if between(low, a, None) else low
            for a, (low, high) in zip(v, self.ends, strict=True)
        )


@dataclass(frozen=True)
class HalfSpace:
    """The u with ⟨normal, u⟩ ≤ bound."""

    normal: Vector
    bound: Number

    def check(self, dimension: int) -> None:
        require(len(self.normal) == dimension and any(map(sign, self.normal)), "a half-space has no normal")

    def projected(self, v: Vector) -> Vector:
        excess = (dot(self.normal, v) - self.bound) / dot(self.normal, self.normal)
        return minus(v, scaled(excess, self.normal)) if sign(excess) > 0 else v


@dataclass(frozen=True)
class Hull:
    """The convex hull of points, among which is each projection that is needed."""

    points: tuple[Vector, ...]

    def check(self, dimension: int) -> None:
        require(set(map(len, self.points)) == {dimension}, "a hull has no points of the right size")
        require(len(self.points) <= MAX_POINTS, "there are too many points")

    def projected(self, v: Vector) -> Vector:
        for p in self.points:
            if all(sign(dot(minus(v, p), minus(u, p))) <= 0 for u in self.points):
                return p
        raise InvalidCertificateError("a projection is none of the points of its hull")


type ConvexSet = Box | HalfSpace | Hull
