"""Concrete losses and MDPs, run through the real update in exact arithmetic.

Nothing here uses the reduction: a refutation stands on the replay alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb

from stepcert_proofs.language.exact import Number, Point, evaluate, sign, tidy
from stepcert_proofs.language.statement import Statement
from stepcert_theory import assumptions, updates

_LARGEST_BATCH_ENUMERATED = 100


type Law = list[tuple[Number, Number]]  # values with their probabilities


def breaks(actual: Number, claimed: Number, strictly_below: bool) -> bool:
    return sign(actual - claimed) >= (0 if strictly_below else 1)


@dataclass(frozen=True)
class Replay:
    parameters: Point
    actual: Number
    claimed: Number
    strictly_below: bool  # whether the claim wants actual < claimed, and not just ≤

    @property
    def breaks_the_claim(self) -> bool:
        return breaks(self.actual, self.claimed, self.strictly_below)


@dataclass(frozen=True)
class ContractionReplay(Replay):
    curvatures: Law
    batch: int
    start: Point  # of the first run; the other starts at 0
    distance: Number  # before the step
    moves: list[Point]  # where a step with each curvature takes the first run


@dataclass(frozen=True)
class GrowthReplay(Replay):
    """`actual` is the coefficient of r² in the second moment after a step."""

    curvature: Number


@dataclass(frozen=True)
class MomentReplay(Replay):
    curvature: Number
    r: Number
    noise: Law


@dataclass(frozen=True)
class QReplay(Replay):
    starts: Sequence[Sequence[Number]]
    distance: Number  # before the step
    ends: Sequence[Sequence[Number]]


def _two_point_law(low: Number, high: Number, mean: Number) -> Law:
    if sign(mean - low) == 0 or sign(high - mean) == 0:
        return [(mean, Fraction(1))]
    return [(low, (high - mean) / (high - low)), (high, (mean - low) / (high - low))]


def _law_of_mean(law: Law, batch: int) -> Law:
    if not law[1:]:
        return law
    (low, p), (high, q) = law
    if batch <= _LARGEST_BATCH_ENUMERATED:
        return [
            (low + (high - low) * k / batch, comb(batch, k) * q**k * p ** (batch - k))
            for k in range(batch + 1)
        ]
    # The distance after a step is quadratic in the mean, so only its first two moments matter.
    mean = p * low + q * high
    return _two_point_law(low, mean + (high - mean) / batch, mean)


def replay_contraction(
    statement: Statement, point: Point, mean: Number, start: Mapping[str, Number]
) -> Replay:
    """One step on losses h·x²/2 from `start` and from 0, with h at the ends of its range and E h = `mean`."""
    lowest = assumptions.SAMPLE_CLASSES[statement.assume].lowest(point["m"], point["L"])
    if sign(mean - point["m"]) < 0 or sign(point["L"] - mean) < 0:
        raise ValueError("the mean curvature must lie between m and L")
    law, batch = _two_point_law(lowest, point["L"], mean), int(tidy(evaluate(statement.batch, point)))
    other = dict.fromkeys(start, Fraction(0))

    def stepped(state: Mapping[str, Number], h: Number) -> dict[str, Number]:
        gradient = {"grad": lambda at: h * at}
        return {name: evaluate(rule, {**point, **state}, gradient) for name, rule in statement.update.items()}

    def distance(first: Mapping[str, Number], second: Mapping[str, Number]) -> Number:
        differences = {name: first[name] - second[name] for name in first}
        return evaluate(
            statement.distance,
            {**point, **differences},
            {"norm2": lambda a: a * a, "dot": lambda a, b: a * b},
        )

    actual = sum(p * distance(stepped(start, h), stepped(other, h)) for h, p in _law_of_mean(law, batch))
    before = distance(start, other)
    claimed = evaluate(statement.rate, point) * before
    moves: list[Point] = [stepped(start, h) for h, _ in law]
    return ContractionReplay(
        point, tidy(actual), tidy(claimed), statement.contracts, law, batch, start, before, moves
    )


def replay_moment(statement: Statement, point: Point, curvature: Number, r: Number) -> Replay:
    """One step on curvature·|θ|²/2 from r·e₁, with the largest noise that the assumption allows."""
    if sign(curvature - point["m"]) < 0 or sign(point["L"] - curvature) < 0 or sign(r) < 0:
        raise ValueError("the curvature must lie between m and L, and r must not be negative")

    def noise(radius: Number) -> Law:
        variance = assumptions.noise_bound(point["S"], point["C"], radius, radius**2)
        return _two_point_law(Fraction(-1), variance, Fraction(0))

    def second_moment(radius: Number) -> Number:
        first, other = (
            sum(p * updates.sgd_step(x, curvature * x + e, point["eta"]) ** 2 for e, p in noise(radius))
            for x in (radius, 0)
        )
        return first + (point["d"] - 1) * other

    if statement.contracts:
        at_0, at_1, at_2 = (second_moment(Fraction(radius)) for radius in range(3))
        return GrowthReplay(point, tidy((at_2 - 2 * at_1 + at_0) / 2), Fraction(1), True, curvature)
    claimed = evaluate(statement.rate, point) * r**2 + evaluate(statement.offset, point)
    return MomentReplay(point, tidy(second_moment(r)), tidy(claimed), False, curvature, r, noise(r))


def replay_q(statement: Statement, point: Point, first: Sequence[Number], second: Sequence[Number]) -> Replay:
    """One step in an MDP with one state, an action for each entry, and no reward."""
    after = [[updates.q_step(q, 0, max(Q), point["eta"], point["gamma"]) for q in Q] for Q in (first, second)]

    def distance(a: Sequence[Number], b: Sequence[Number]) -> Number:
        return max(tidy(sign(x - y) * (x - y)) for x, y in zip(a, b, strict=True))

    before = distance(first, second)
    claimed = tidy(evaluate(statement.rate, point) * before)
    return QReplay(point, distance(*after), claimed, statement.contracts, [first, second], before, after)
