"""From parameters at which a claim's conditions fail to an instance that shows it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product

from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.kernel.replay import Replay, replay_contraction, replay_moment, replay_q
from stepcert_proofs.language.exact import Number, Point, evaluate, sign, tidy
from stepcert_proofs.language.statement import Statement

Numbers = Sequence[Sequence[Number]]


def _form(matrix: Numbers, a: Sequence[Number], b: Sequence[Number]) -> Number:
    return tidy(
        sum(x * entry * y for x, row in zip(a, matrix, strict=True) for entry, y in zip(row, b, strict=True))
    )


def _directions(matrix: Numbers) -> Iterator[Sequence[Number]]:
    """Small whole vectors; then, by Gram–Schmidt, one on which the form is as bad as it gets in sign."""
    size = len(matrix)
    small = product(map(Fraction, (0, 1, -1, 2, -2, 3)), repeat=size)
    yield from sorted(filter(any, small), key=lambda vector: (sum(map(abs, vector)), -vector[0]))[:40]
    basis = [[Fraction(i == j) for j in range(size)] for i in range(size)]
    while basis:
        pivot, *rest = basis
        yield pivot
        weight, basis = _form(matrix, pivot, pivot), []
        for vector in rest:
            cross = _form(matrix, pivot, vector)
            if sign(weight) == 0 and sign(cross) != 0:
                step = (_form(matrix, vector, vector) + 1) / (2 * cross)
            else:
                step = cross / weight if sign(weight) else 0
            basis.append([tidy(v - step * p) for v, p in zip(vector, pivot, strict=True)])


def _candidates(statement: Statement, point: Point) -> Iterator[Replay]:
    if statement.family == "q-contraction":
        yield replay_q(statement, point, [Fraction(1), Fraction(-1)], [Fraction(0), Fraction(0)])
        return
    for block, curvature in zip(reduce_claim(statement).blocks, (point["m"], point["L"]), strict=True):
        matrix = [[evaluate(entry, point) for entry in row] for row in block]
        for vector in _directions(matrix):
            if sign(_form(matrix, vector, vector)) >= (1 if statement.contracts else 0):
                continue
            if statement.family == "sgd-contraction":
                yield replay_contraction(
                    statement, point, curvature, dict(zip(statement.update, vector, strict=True))
                )
            elif statement.contracts or sign(vector[1]):
                ratio = vector[0] / vector[-1]
                yield replay_moment(statement, point, curvature, sign(ratio) * ratio)
            else:  # the term in r² wins from some r on
                r = Fraction(1)
                while sign(_form(matrix, [r, 1], [r, 1])) >= 0:
                    r *= 10
                yield replay_moment(statement, point, curvature, r)


def counterexample_at(statement: Statement, point: Point) -> Replay | None:
    """A replayed instance that meets the claim's hypotheses and breaks its bound."""
    if not statement.admits(point):
        return None
    return next((example for example in _candidates(statement, point) if example.breaks_the_claim), None)
