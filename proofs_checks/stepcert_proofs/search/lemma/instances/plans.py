"""Which kinds of instance are tried, in which order and how hard.

The work is counted and the random numbers are seeded, so each run finds the same instance.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.search.lemma.instances.problem import Problem
from stepcert_proofs.search.lemma.instances.quadratics import Quadratics

type Plan = Iterator[Iterable[Instance]]  # short attempts, each with its candidates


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


def witnesses(problem: Problem) -> Plan:
    for size in _sizes(problem, (1, 1), (1, 2), (2, 1), (2, 2), (1, 3)):
        yield Quadratics(problem, *size, []).fresh(128, 20)


def quick(problem: Problem) -> Plan:
    for search in _searches(problem, (1, 1), (1, 2), (2, 1), (2, 2)):
        yield search.fresh(128, 10)


def slow(problem: Problem) -> Plan:
    searches = list(_searches(problem, (1, 2), (2, 1), (2, 2), (1, 3)))
    for _ in range(3):
        for search in searches:
            yield search.fresh(500, 25)
            for _ in range(5):
                yield search.refined(150, 25)
