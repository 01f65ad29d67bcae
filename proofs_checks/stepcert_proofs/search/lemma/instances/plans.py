"""Which kinds of instance are tried, in which order and how hard.

The work is counted and the random numbers are seeded, so each run finds the same instance.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.fields import Interpolated, Piecewise
from stepcert_proofs.kernel.lemma.instance import Instance, numbers_of
from stepcert_proofs.kernel.lemma.replay import Replay
from stepcert_proofs.kernel.lemma.sets import Hull
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.search.lemma.instances.parameters import plain_points
from stepcert_proofs.search.lemma.instances.pieces import Pieces
from stepcert_proofs.search.lemma.instances.problem import Problem
from stepcert_proofs.search.lemma.instances.quadratics import Quadratics
from stepcert_proofs.search.lemma.instances.rounding import length

type Plan = Iterator[Iterable[Instance]]  # short attempts, each with its candidates

_PLAIN = 2.0  # bits for each parameter


@contextmanager
def forgiving() -> Iterator[None]:
    """Extreme parameters overflow, and leave a matrix that NumPy refuses. That only ends one attempt."""
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, OverflowError):
        yield


def first[Found](
    plan: Plan, accepted: Callable[[Instance], Found | None], deadline: Deadline
) -> Found | None:
    with forgiving():
        for attempt in plan:
            deadline.remaining()
            with forgiving():
                for instance in attempt:
                    if found := accepted(instance):
                        return found
                    deadline.remaining()
    return None


def _sizes(problem: Problem, *sizes: tuple[int, int]) -> list[tuple[int, int]]:
    """Dimensions, each with a number of outcomes."""
    return list(dict.fromkeys((d, n if problem.is_random else 1) for d, n in sizes if problem.points))


def _searches(problem: Problem, *sizes: tuple[int, int]) -> Iterator[Quadratics]:
    for size in _sizes(problem, *sizes):
        for goal in problem.lemma.goals:
            yield Quadratics(problem, *size, problem.breaches(goal))


def _pieces(problem: Problem, knots: int, *outcomes: int) -> Iterator[Pieces]:
    for _, count in _sizes(problem, *((1, n) for n in outcomes)):
        for goal in problem.lemma.goals:
            yield Pieces(problem, count, problem.breaches(goal), knots)


def _bred(searches: Iterable[Pieces | Quadratics], count: int, generations: int) -> Plan:
    for search in searches:
        yield search.fresh(count)
        for _ in range(generations):
            yield search.refined(count // 3)


def _interpolations(problem: Problem, points: Iterable[int], *chances: Fraction) -> Plan:
    from stepcert_proofs.search.lemma.instances.interpolating import can_interpolate, interpolated

    laws = [(p, 1 - p) if p < 1 else (p,) for p in chances if p == 1 or problem.is_random]
    for n in points if can_interpolate(problem) else ():
        for law in laws:
            for goal in problem.lemma.goals:
                yield interpolated(problem, problem.points[n], law, bool(n % 2), problem.breaches(goal))


def witnesses(problem: Problem) -> Plan:
    for size in _sizes(problem, (1, 1), (1, 2), (2, 1), (2, 2), (1, 3)):
        yield Quadratics(problem, *size, []).fresh(128)
    yield from _bred((Pieces(problem, n, []) for _, n in _sizes(problem, (1, 1), (1, 2))), 1500, 10)


def quick(problem: Problem) -> Plan:
    for search in _searches(problem, (1, 1), (1, 2), (2, 1), (2, 2)):
        yield search.fresh(128, rounds=10)


def slow(problem: Problem) -> Plan:
    """The plainest kinds of instance come first."""
    points = range(len(problem.points))
    quadratics = list(_searches(problem, (1, 2), (2, 1), (2, 2), (1, 3)))
    pieces = list(_pieces(problem, 2, 1, 2))
    yield from _bred(quadratics[: len(problem.lemma.goals)], 400, 3)
    yield from _bred(pieces, 1500, 6)
    yield from _bred(quadratics, 400, 6)
    yield from _interpolations(problem, points[:12], Fraction(1))
    yield from _interpolations(problem, points[:6], Fraction(1, 2), Fraction(1, 10))
    yield from _bred([*pieces, *_pieces(problem, 3, 2)], 1500, 20)
    yield from _bred(quadratics, 600, 10)


def shortened(lemma: Lemma, found: Replay, deadline: Deadline) -> Replay:
    """Look again at plain parameters, among instances of the same kind and size."""
    old = found.instance
    kinds = {type(samples[0]) for samples in old.samples.values()}
    if length(old.parameters.values()) <= _PLAIN * len(old.parameters):
        return found
    with forgiving():
        problem = Problem(lemma, plain_points(lemma, 9))
        plan: Plan = _interpolations(problem, range(len(problem.points))[:3], old.law[0])
        if Interpolated not in kinds and not any(isinstance(subset, Hull) for subset in old.sets.values()):
            is_flat = all(a == b for box in old.sets.values() for a, b in box.ends)  # type: ignore[union-attr]
            if Piecewise in kinds or not is_flat:
                plan = _bred(_pieces(problem, 2, len(old.law)), 1500, 3)
            else:
                plan = (search.fresh(128, 10) for search in _searches(problem, (old.dimension, len(old.law))))
        if new := first(plan, problem.refutation, deadline):
            return min(
                found, new, key=lambda each: length([*numbers_of(each.instance), each.actual, each.claimed])
            )
    return found
