"""One choice of all that a lemma speaks of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, is_dataclass
from fractions import Fraction

from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.algebra import Vector
from stepcert_proofs.kernel.lemma.fields import Field
from stepcert_proofs.kernel.lemma.sets import ConvexSet
from stepcert_proofs.language.exact import Number, Point, sign
from stepcert_proofs.language.lemma.scope import Role, Scope

MAX_DIMENSION = 40
MAX_OUTCOMES = 8


@dataclass(frozen=True)
class Instance:
    parameters: Point
    dimension: int
    law: Vector  # the probability of each outcome of a draw
    vectors: Mapping[str, Vector]
    tables: Mapping[str, tuple[Vector, ...]] = field(default_factory=dict)  # a[i, j] with j running fastest
    samples: Mapping[str, tuple[Field, ...]] = field(default_factory=dict)  # one if all are the same
    sets: Mapping[str, ConvexSet] = field(default_factory=dict)

    def mean(self, subject: str) -> Field:
        first, *others = samples = self.samples[subject]
        return type(first).mean(self.law, samples) if others else first  # type: ignore[arg-type]


def _leaves(data: object) -> Iterator[object]:
    if is_dataclass(data):
        data = vars(data)
    if isinstance(data, Mapping | tuple | list):
        for part in data.values() if isinstance(data, Mapping) else data:
            yield from _leaves(part)
    elif data is not None:
        yield data


def numbers_of(instance: Instance) -> Iterator[Number]:
    return _leaves(tuple(part for name, part in vars(instance).items() if name != "dimension"))


def _is_exact(number: object) -> bool:
    """A fraction of NumPy's whole numbers would overflow, and a quotient of Python's would be a float."""
    if isinstance(number, Fraction):
        return type(number.numerator) is type(number.denominator) is int
    return bool(getattr(number, "is_algebraic", False) and getattr(number, "is_real", False))


def check_shape(scope: Scope, instance: Instance) -> None:
    """It gives each name a meaning of the right kind, in exact numbers."""
    size, outcomes = instance.dimension, len(instance.law)
    require(all(map(_is_exact, numbers_of(instance))), "a number is not exact")
    require(1 <= size <= MAX_DIMENSION and outcomes <= MAX_OUTCOMES, "the instance has no supported size")
    positive = all(sign(p) > 0 for p in instance.law)
    require(positive and sign(sum(instance.law) - 1) == 0, "the probabilities are no law")
    functions = scope.named(Role.FUNCTION)
    declared = (
        set(scope.named(Role.VECTOR)) - set(scope.indices),
        set(scope.indices),
        {*functions, *scope.named(Role.OPERATOR)},
        set(scope.named(Role.SET)),
    )
    given = instance.vectors, instance.tables, instance.samples, instance.sets
    require(declared == tuple(map(set, given)), "the instance has other names than the lemma")
    for name, table in instance.tables.items():
        require(len(table) == outcomes ** len(scope.indices[name]), f"{name} needs a value at each outcome")
    vectors = [*instance.vectors.values(), *(v for table in instance.tables.values() for v in table)]
    require(all(len(vector) == size for vector in vectors), "a vector has the wrong size")
    for name, samples in instance.samples.items():
        require(len(samples) in (1, outcomes), f"{name} needs a sample at each outcome")
        require(len(set(map(type, samples))) == 1, f"the samples of {name} are of different kinds")
        for sample in samples:
            sample.check(size, name in functions)
    for subset in instance.sets.values():
        subset.check(size)
