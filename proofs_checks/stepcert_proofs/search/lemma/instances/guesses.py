"""A few plain instances on the line, one of which meets most assumptions. They need no floats."""

from collections.abc import Iterator
from fractions import Fraction

from stepcert_proofs.kernel.lemma.fields import Affine
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box
from stepcert_proofs.language.exact import Number, Point, sign
from stepcert_proofs.search.lemma.instances.problem import Problem

_ONE = Fraction(1)


def _curvature(problem: Problem, subject: str, point: Point, wish: Number) -> Number:
    low, high = problem.bounds(subject, False, point)
    if high is not None and sign(wish - high) > 0:
        return high
    return low if low is not None and sign(low - wish) > 0 else wish


def _guess(problem: Problem, point: Point, wish: Number, noise: int, distance: int) -> Instance:
    law = (_ONE / 2, _ONE / 2) if noise else (_ONE,)
    offsets = {s: (noise, -noise) if noise and s in problem.sampled else (0,) for s in problem.subjects}
    return Instance(
        point,
        1,
        law,
        {name: (_ONE * distance * (name not in problem.solutions),) for name in problem.vectors},
        {
            name: tuple((_ONE * noise * (-1) ** n.bit_count(),) for n in range(len(law) ** len(draws)))
            for name, draws in problem.scope.indices.items()
        },
        {
            subject: tuple(Affine(((_curvature(problem, subject, point, wish),),), (_ONE * b,)) for b in own)
            for subject, own in offsets.items()
        },
        dict.fromkeys(problem.sets, Box(((-_ONE, _ONE),))),
    )


def guesses(problem: Problem, point: Point) -> Iterator[Instance]:
    """Those with noise, with curvature and away from the solution come first."""
    if problem.is_random:
        yield _guess(problem, point, _ONE, 1, 1)
    constants = [value for name, value in list(point.items())[1:]] if problem.stated else []
    for wish in list(dict.fromkeys([_ONE, *constants]))[:4]:
        yield _guess(problem, point, wish, 0, 1)
    yield _guess(problem, point, _ONE, 0, 0)
    yield _guess(problem, point, 0 * _ONE, 0, 1)
