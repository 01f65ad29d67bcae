"""How fast the method itself can make its measure grow, on an instance where its step is linear.

The means m(0), m(1), ... of the measure along a run obey a linear recurrence. If the polynomial of the
shortest one has a root r, then m(t) is not at most C·s^t for any s < r. So no potential above the measure
contracts at a rate below r, whatever its form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import batched, islice

from stepcert_proofs.kernel.checker import InvalidCertificateError, require
from stepcert_proofs.kernel.lemma.algebra import (
    Matrix,
    Vector,
    congruent,
    dot,
    is_semidefinite,
    transposed,
    weighted,
)
from stepcert_proofs.kernel.lemma.everywhere import holds_everywhere, quadratic_form
from stepcert_proofs.kernel.lemma.fields import Affine
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.replay import checked_run, defined, named_relations
from stepcert_proofs.kernel.lemma.running import Run
from stepcert_proofs.kernel.lemma.sets import Box
from stepcert_proofs.language.exact import Number, Point, sign, tidy
from stepcert_proofs.language.expressions import Expr, names, symbol
from stepcert_proofs.language.lemma.assumptions import InSet, Minimum, Relation
from stepcert_proofs.language.lemma.potentials import Recursion
from stepcert_proofs.language.lemma.statement import Lemma

MAX_COORDINATES = 12


@dataclass(frozen=True)
class Trajectory:
    """The run that starts at the instance's vectors."""

    instance: Instance
    means: Vector  # of the measure after 0, 1, 2, ... steps
    polynomial: Vector  # of their shortest recurrence, from the leading 1 down
    rate: Number  # as the lemma claims them
    offset: Number

    def reaches(self, factor: Number) -> bool:
        """True only if the polynomial has a real root of at least this."""
        return sign(reduce(lambda value, c: value * factor + c, self.polynomial)) <= 0


@dataclass(frozen=True)
class Growth:
    """In the long run, each step multiplies the mean of the measure by `factor` or more."""

    trajectory: Trajectory
    factor: Number

    @property
    def instance(self) -> Instance:
        return self.trajectory.instance

    @property
    def parameters(self) -> Point:
        return self.instance.parameters

    @property
    def bounds_the_rate(self) -> bool:
        """Whether no rate below the factor can hold. An offset makes room for all that does not grow."""
        return sign(self.trajectory.offset) <= 0 or sign(self.factor - 1) > 0

    @property
    def breaks_the_claim(self) -> bool:
        return self.bounds_the_rate and sign(self.factor - self.trajectory.rate) > 0

    @property
    def rules_out_contraction(self) -> bool:
        return self.bounds_the_rate and sign(self.factor - 1) >= 0


def measure_of(recursion: Recursion) -> Expr:
    return recursion.potential if recursion.measure is None else recursion.measure


def lasting(lemma: Lemma, states: Sequence[str]) -> Iterator[Relation]:
    """Each assumption about a state, for all its values, so that it holds at each step of a run."""
    for a in (*lemma.assumptions, *(relation for _, relation in named_relations(lemma))):
        if isinstance(a, InSet):
            a = Relation((), Expr("==", Expr("project", symbol(a.subset), a.point), a.point))
        if isinstance(a, Relation | Minimum):
            used = names(*lemma.scope.reached(a.point if isinstance(a, Minimum) else a.comparison))
            if moving := tuple(state for state in states if state in used):
                if isinstance(a, Minimum):
                    raise InvalidCertificateError("a state is assumed to be a minimum")
                yield Relation(a.variables + moving, a.comparison)


def _shortest_recurrence(terms: Sequence[Number]) -> Vector:
    """By Berlekamp and Massey. It is that of the whole sequence, if that has one half as long as `terms`."""
    current, earlier, order, gap, last = [Fraction(1)], [Fraction(1)], 0, 1, Fraction(1)
    for n in range(len(terms)):
        miss = tidy(dot(current[: order + 1], terms[n - order : n + 1][::-1]))
        if sign(miss):
            mended = current + [Fraction(0)] * len(terms)
            for k, coefficient in enumerate(earlier):
                mended[k + gap] = tidy(mended[k + gap] - miss / last * coefficient)
            if 2 * order <= n:
                earlier, order, gap, last = current, n + 1 - order, 0, miss
            current = mended[: order + 1]
        gap += 1
    return tuple(current)


def _means(moves: list[tuple[Number, Matrix]], measure: Matrix, start: Vector) -> Iterator[Number]:
    moments = tuple(tuple(a * b for b in start) for a in start)
    while True:
        yield tidy(sum(map(dot, measure, moments, strict=True)))
        chances, images = zip(*((p, congruent(moments, move)) for p, move in moves), strict=True)
        moments = tuple(tuple(map(tidy, weighted(chances, rows))) for rows in zip(*images, strict=True))


def _is_affine(instance: Instance) -> bool:
    flat = (isinstance(s, Box) and all(a == b for a, b in s.ends) for s in instance.sets.values())
    return all(flat) and all(isinstance(samples[0], Affine) for samples in instance.samples.values())


def _trajectory(run: Run, recursion: Recursion) -> Trajectory:
    states, dimension = list(recursion.following), run.instance.dimension
    size = len(states) * dimension
    require(size <= MAX_COORDINATES, "the state has too many coordinates")
    for relation in lasting(run.lemma, states):
        require(holds_everywhere(run, relation.comparison, relation.variables), "an assumption may not last")

    def at(state: Sequence[int]) -> Run:
        return run.having(
            dict(zip(states, batched(map(Fraction, state), dimension, strict=True), strict=True))
        )

    *rows, rest = quadratic_form(lambda state: at(state).number(measure_of(recursion)), size)
    measure = tuple(row[:-1] for row in rows)
    require(is_semidefinite(measure) and not any(map(sign, rest)), "the measure is no sum of squares")
    units, moves = [at([int(k == n) for k in range(size)]) for n in range(size + 1)], []
    rules = recursion.following.values()
    for chance, case in run.cases(frozenset().union(*map(run.scope.sources, rules))):
        *columns, drift = (tuple(a for rule in rules for a in unit.vector(rule, case)) for unit in units)
        require(not any(map(sign, drift)), "the state 0 does not stay where it is")
        moves.append((chance, transposed(tuple(columns))))
    start = tuple(a for state in states for a in run.instance.vectors[state])
    # The second moments have size·(size + 1)/2 entries, so no recurrence is longer than that.
    means = tuple(islice(_means(moves, measure, start), size * (size + 1)))
    rate, offset = run.number(recursion.rate), run.number(recursion.offset)
    return Trajectory(run.instance, means, _shortest_recurrence(means), tidy(rate), tidy(offset))


def is_stated(lemma: Lemma) -> bool:
    """Whether it has an update, and a measure, a rate and an offset with no unknown."""
    r = lemma.recursion
    return r is not None and not set(lemma.unknowns) & set(names(measure_of(r), r.rate, r.offset))


def trajectory(lemma: Lemma, instance: Instance) -> Trajectory:
    if lemma.recursion is None or not is_stated(lemma):
        raise InvalidCertificateError("the lemma states no update with a measure, a rate and an offset")
    run = checked_run(lemma, instance)
    require(_is_affine(instance), "the step is not linear")
    with defined():
        return _trajectory(run, lemma.recursion)


def grown(path: Trajectory, factor: Number) -> Growth:
    require(sign(factor) > 0 and path.reaches(factor), "the measure does not grow by that factor")
    return Growth(path, factor)


def check_growth(lemma: Lemma, instance: Instance, factor: Number) -> Growth:
    return grown(trajectory(lemma, instance), factor)
