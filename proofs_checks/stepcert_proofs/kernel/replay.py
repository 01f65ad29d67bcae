"""Concrete losses and MDPs, run through the real update in exact arithmetic.

Nothing here uses the reduction: a refutation stands on the replay alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from typing import Any

from stepcert_proofs.language.exact import Number, Point, describe, evaluate, sign, tidy
from stepcert_proofs.language.statement import Statement
from stepcert_theory import assumptions, updates

_LARGEST_BATCH_ENUMERATED = 100


@dataclass(frozen=True)
class Counterexample:
    parameters: Point
    instance: dict[str, Any]  # ready for JSON
    story: tuple[str, ...]  # the instance and its step, in words
    quantity: str
    actual: Number
    claimed: Number
    strictly_below: bool  # whether the claim wants actual < claimed, and not just ≤

    @property
    def breaks_the_claim(self) -> bool:
        return sign(self.actual - self.claimed) >= (0 if self.strictly_below else 1)

    def lines(self) -> list[str]:
        limit = "less than" if self.strictly_below else "at most"
        return [
            f"Take {describe(self.parameters)}.",
            *self.story,
            f"Then {self.quantity} is {tidy(self.actual)}, "
            f"but the claim allows {limit} {tidy(self.claimed)}.",
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "parameters": {name: str(tidy(value)) for name, value in self.parameters.items()},
            "instance": self.instance,
            "actual": str(tidy(self.actual)),
            "claimed": str(tidy(self.claimed)),
        }


def _texts(values: Sequence[Number]) -> list[str]:
    return [str(tidy(value)) for value in values]


def _two_point_law(low: Number, high: Number, mean: Number) -> list[tuple[Number, Number]]:
    """Values with their probabilities."""
    if sign(mean - low) == 0 or sign(high - mean) == 0:
        return [(mean, Fraction(1))]
    return [(low, (high - mean) / (high - low)), (high, (mean - low) / (high - low))]


def _in_words(law: Sequence[tuple[Number, Number]]) -> str:
    return (
        " and ".join(f"{tidy(value)} with probability {tidy(p)}" for value, p in law)
        if law[1:]
        else str(tidy(law[0][0]))
    )


def _law_of_mean(law: list[tuple[Number, Number]], batch: int) -> list[tuple[Number, Number]]:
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
) -> Counterexample:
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
    instance = {
        "loss": "h*x^2/2",
        "curvatures": _texts([h for h, _ in law]),
        "probabilities": _texts([p for _, p in law]),
        "batch": str(batch),
        "starts": [dict(zip(state, _texts(list(state.values())), strict=True)) for state in (start, other)],
    }
    story = [
        f"In one dimension, let the sample loss be h*x^2/2, where h is {_in_words(law)}.",
        f"Start one run at {describe(start)} and the other at 0, at a squared distance of {tidy(before)}.",
    ]
    if batch == 1:
        story += [f"With h = {tidy(h)} the first moves to {describe(stepped(start, h))}." for h, _ in law]
    else:
        story.append(f"The step uses the mean of {batch} independent draws of h.")
    claimed = evaluate(statement.rate, point) * before
    quantity = "the expected squared distance after the step"
    return Counterexample(
        point, instance, tuple(story), quantity, tidy(actual), tidy(claimed), statement.contracts
    )


def replay_moment(statement: Statement, point: Point, curvature: Number, r: Number) -> Counterexample:
    """One step on curvature·|θ|²/2 from r·e₁, with the largest noise that the assumption allows."""
    if sign(curvature - point["m"]) < 0 or sign(point["L"] - curvature) < 0 or sign(r) < 0:
        raise ValueError("the curvature must lie between m and L, and r must not be negative")

    def noise(radius: Number) -> list[tuple[Number, Number]]:
        variance = assumptions.noise_bound(point["S"], point["C"], radius, radius**2)
        return _two_point_law(Fraction(-1), variance, Fraction(0))

    def second_moment(radius: Number) -> Number:
        first, other = (
            sum(p * updates.sgd_step(x, curvature * x + e, point["eta"]) ** 2 for e, p in noise(radius))
            for x in (radius, 0)
        )
        return first + (point["d"] - 1) * other

    instance: dict[str, Any] = {"loss": "h*|theta|^2/2", "curvature": str(tidy(curvature))}
    loss = f"Let the loss be h*|theta|^2/2 with h = {tidy(curvature)}, in dimension {point['d']}."
    if statement.contracts:
        instance["noise"] = (
            "in each coordinate v with probability 1/(1 + v), else -1, where v = S + C*r + C*r^2"
        )
        story = (
            loss,
            f"Let the noise be, {instance['noise']}.",
            "The second moment after a step is a quadratic in r.",
        )
        growth = (
            second_moment(Fraction(2)) - 2 * second_moment(Fraction(1)) + second_moment(Fraction(0))
        ) / 2
        return Counterexample(
            point, instance, story, "its coefficient of r^2", tidy(growth), Fraction(1), True
        )
    values, probabilities = zip(*noise(r), strict=True)
    instance |= {"r": str(tidy(r)), "noise": _texts(values), "probabilities": _texts(probabilities)}
    story = (
        loss,
        f"Start at r = {tidy(r)} from the optimum, on the first axis.",
        f"In each coordinate, independently, let the gradient noise be {_in_words(noise(r))}.",
    )
    claimed = evaluate(statement.rate, point) * r**2 + evaluate(statement.offset, point)
    return Counterexample(
        point, instance, story, "E r^2 after the step", tidy(second_moment(r)), tidy(claimed), False
    )


def replay_q(
    statement: Statement, point: Point, first: Sequence[Number], second: Sequence[Number]
) -> Counterexample:
    """One step in an MDP with one state, an action for each entry, and no reward."""
    after = [[updates.q_step(q, 0, max(Q), point["eta"], point["gamma"]) for q in Q] for Q in (first, second)]

    def distance(a: Sequence[Number], b: Sequence[Number]) -> Number:
        return max(tidy(sign(x - y) * (x - y)) for x, y in zip(a, b, strict=True))

    def shown(tables: Sequence[Sequence[Number]]) -> str:
        return " and ".join(f"({', '.join(_texts(Q))})" for Q in tables)

    instance = {"states": 1, "actions": len(first), "reward": "0", "starts": [_texts(first), _texts(second)]}
    story = (
        f"Let the MDP have one state, {len(first)} actions and reward 0.",
        f"Start the runs at {shown([first, second])}, at a distance of {distance(first, second)}.",
        f"One step takes them to {shown(after)}.",
    )
    claimed = tidy(evaluate(statement.rate, point) * distance(first, second))
    quantity = "the sup distance after the step"
    return Counterexample(point, instance, story, quantity, distance(*after), claimed, statement.contracts)
