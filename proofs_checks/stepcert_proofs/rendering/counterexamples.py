"""A replayed instance in words, and as JSON."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from typing import Any

from stepcert_proofs.kernel.replay import (
    ContractionReplay,
    GrowthReplay,
    Law,
    MomentReplay,
    QReplay,
    Replay,
    breaks,
)
from stepcert_proofs.language.exact import Number, Point, describe, tidy
from stepcert_proofs.rendering.letters import Letters

_LARGEST_BATCH_LISTED = 8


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
        return breaks(self.actual, self.claimed, self.strictly_below)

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


type _Telling = tuple[dict[str, Any], list[str], str]  # the instance, its story, and what is measured


def told(replay: Replay) -> Counterexample:
    instance, story, quantity = _TELLERS[type(replay)](replay)
    return Counterexample(
        replay.parameters,
        instance,
        tuple(story),
        quantity,
        replay.actual,
        replay.claimed,
        replay.strictly_below,
    )


def _texts(values: Iterable[Number]) -> list[str]:
    return [str(tidy(value)) for value in values]


def _in_words(law: Law) -> str:
    return (
        " and ".join(f"{tidy(value)} with probability {tidy(p)}" for value, p in law)
        if law[1:]
        else str(tidy(law[0][0]))
    )


def _contraction(replay: ContractionReplay) -> _Telling:
    law, start = replay.curvatures, replay.start
    letters, x = Letters([*replay.parameters, *start]), Letters(replay.parameters)["x"].name
    h, V = letters["h"].name, letters["V"].name
    instance = {
        "loss": "h*x^2/2",
        "curvatures": _texts(value for value, _ in law),
        "probabilities": _texts(p for _, p in law),
        "batch": str(replay.batch),
        "starts": [dict(zip(start, _texts(start.values()), strict=True)), dict.fromkeys(start, "0")],
    }
    story = [
        f"In one dimension, let the sample loss be {h}*{x}^2/2, where {h} is {_in_words(law)}.",
        f"Start one run at {describe(start)} and the other at 0, "
        f"so that the claim's distance is {V} = {tidy(replay.distance)}.",
    ]
    moves = zip(law, replay.moves, strict=True)
    story += [f"With {h} = {tidy(at)} the first moves to {describe(end)}." for (at, _), end in moves]
    if replay.batch > 1 and law[1:]:
        story += _minibatch(replay, h)
    return instance, story, f"the mean of {V} after the step"


def _minibatch(replay: ContractionReplay, h: str) -> list[str]:
    """A step is affine in the curvature, so a mixed batch lands between the two pure ones."""
    (low, p), (high, q) = replay.curvatures
    size, (from_low, from_high) = replay.batch, replay.moves
    opening = f"The step uses the mean of {size} independent draws of {h}"
    if size > _LARGEST_BATCH_LISTED:
        mean, variance = tidy(p * low + q * high), tidy(p * q * (high - low) ** 2 / size)
        return [f"{opening}, and is affine in it. It has the mean {mean} and the variance {variance}."]
    lines = [f"{opening}:"]
    for count in range(size + 1):
        share, chance = Fraction(count, size), comb(size, count) * q**count * p ** (size - count)
        end = {name: at + (from_high[name] - at) * share for name, at in from_low.items()}
        lines.append(
            f"With probability {tidy(chance)} that mean is {tidy(low + (high - low) * share)}, "
            f"and the first moves to {describe(end)}."
        )
    return lines


def _loss(replay: GrowthReplay | MomentReplay) -> tuple[dict[str, Any], str]:
    curvature = tidy(replay.curvature)
    loss = Letters(replay.parameters).text("$h*|$theta|^2/2 with $h")
    sentence = f"Let the loss be {loss} = {curvature}, in dimension {replay.parameters['d']}."
    return {"loss": "h*|theta|^2/2", "curvature": str(curvature)}, sentence


def _growth(replay: GrowthReplay) -> _Telling:
    instance, loss = _loss(replay)
    text = Letters(replay.parameters).text
    noise = text("in each coordinate $v with probability 1/(1 + $v), else -1, where $v = S + C*$r + C*$r^2")
    story = [
        loss,
        f"Let the noise be, {noise}.",
        text("The second moment after a step is a quadratic in $r."),
    ]
    return instance | {"noise": noise}, story, text("its coefficient of $r^2")


def _moment(replay: MomentReplay) -> _Telling:
    instance, loss = _loss(replay)
    text = Letters(replay.parameters).text
    values, probabilities = zip(*replay.noise, strict=True)
    instance |= {"r": str(tidy(replay.r)), "noise": _texts(values), "probabilities": _texts(probabilities)}
    story = [
        loss,
        text(f"Start at $r = {tidy(replay.r)} from the optimum, on the first axis."),
        f"In each coordinate, independently, let the gradient noise be {_in_words(replay.noise)}.",
    ]
    return instance, story, text("$E $r^2 after the step")


def _q_learning(replay: QReplay) -> _Telling:
    def shown(tables: Sequence[Sequence[Number]]) -> str:
        return " and ".join(f"({', '.join(_texts(Q))})" for Q in tables)

    actions = len(replay.starts[0])
    instance = {"states": 1, "actions": actions, "reward": "0", "starts": list(map(_texts, replay.starts))}
    story = [
        f"Let the MDP have one state, {actions} actions and reward 0.",
        f"Start the runs at {shown(replay.starts)}, at a distance of {replay.distance}.",
        "The update is Q+ = (1 - eta)*Q + eta*gamma*max(Q), in each entry.",
        f"One step takes them to {shown(replay.ends)}.",
    ]
    return instance, story, "the sup distance after the step"


_TELLERS: dict[type, Callable[[Any], _Telling]] = {
    ContractionReplay: _contraction,
    GrowthReplay: _growth,
    MomentReplay: _moment,
    QReplay: _q_learning,
}
