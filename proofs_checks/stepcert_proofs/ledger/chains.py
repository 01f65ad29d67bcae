"""Small Markov chains and Q-tables that break printed statements, in exact arithmetic."""

from collections.abc import Sequence
from typing import Any

from sympy import Abs, Matrix, Max, Rational, diag, ones

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.provers import replayed
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_theory import updates
from stepcert_theory.symbols import eta, gamma

Table = Sequence[Any]


def two_closed_classes() -> Evidence:
    """A chain whose variance from one start is not the variance under π."""
    P = diag(ones(2, 2), ones(2, 2)) / 2
    f, pi = Matrix([-1, 1, -2, 2]), ones(1, 4) / 4
    squares = f.multiply_elementwise(f)
    # With Pf = 0 the terms of the sum are uncorrelated, and with Pf² = f² each has the same variance.
    premises = pi * P == pi and (pi * f).is_zero_matrix and (P * f).is_zero_matrix and P * squares == squares
    under_pi, from_two = (pi * squares)[0], (P * squares)[3]
    story = (
        "Let the chain draw uniformly from {−1, 1} if it is there, and from {−2, 2} if it is there.",
        "Let π be uniform on all four states, and f(x) = x. Then Pf = 0, so the growth condition holds.",
        f"The variance under π is {under_pi}. But a run from 2, which has mass {pi[3]}, "
        "adds up independent ±2.",
    )
    instance = {"states": texts(f), "transitions": [texts(row) for row in P.tolist()], "law": texts(pi)}
    example = Counterexample(
        {"start": f[3]}, instance, story, "the limit variance from 2", from_two, under_pi, False
    )
    return replayed(example, admissible=premises)


def texts(values: Any) -> list[str]:
    return [str(value) for value in values]


def shown(table: Table) -> str:
    return f"({', '.join(texts(table))})"


def sup_norm(table: Table) -> Any:
    return Max(*map(Abs, table))


def gaps(first: Table, second: Table) -> list[Any]:
    return [a - b for a, b in zip(first, second, strict=True)]


def one_state_step(table: Table, step: Any = eta, discount: Any = gamma) -> list[Any]:
    """The update where there is one state, an action for each entry, and no reward."""
    return [updates.q_step(value, 0, Max(*table), step, discount) for value in table]


def two_runs(
    point: dict[Any, Any], first: Table, second: Table, claimed: Any, remark: str = ""
) -> Counterexample:
    """Two Q-tables of that MDP, and their distance after one step."""
    after = [one_state_step(table, point[eta], point[gamma]) for table in (first, second)]
    story = (
        f"Let the MDP have one state, {len(first)} actions and reward 0.",
        f"Start at Q = {shown(first)} and Q′ = {shown(second)}, "
        f"at a distance of {sup_norm(gaps(first, second))}.",
        f"One step, Q ← (1 − η)Q + ηγ·max Q, gives Q = {shown(after[0])} and Q′ = {shown(after[1])}.",
        *filter(None, [remark]),
    )
    instance = {"states": 1, "actions": len(first), "reward": "0", "starts": [texts(first), texts(second)]}
    return Counterexample(
        _by_name(point), instance, story, "the distance", sup_norm(gaps(*after)), claimed.subs(point), False
    )


def swapping_states(point: dict[Any, Any], admissible: bool) -> Evidence:
    """With one action and no reward the update is linear, so an eigenvector shows its growth for ever."""
    start = [Rational(1), Rational(-1)]
    after = [updates.q_step(start[s], 0, start[1 - s], point[eta], point[gamma]) for s in (0, 1)]
    factor = after[0]
    story = (
        "Let the MDP have two states that swap places, one action and reward 0.",
        f"One step takes Q = {shown(start)} to {shown(after)}, "
        f"so t steps take it to ({factor})ᵗ·{shown(start)}.",
    )
    instance = {"states": 2, "actions": 1, "reward": "0", "next_states": [1, 0], "start": texts(start)}
    example = Counterexample(
        _by_name(point), instance, story, "the growth in each step", abs(factor), Rational(1), False
    )
    return replayed(example, admissible=admissible and after == [factor * value for value in start])


def _by_name(point: dict[Any, Any]) -> dict[str, Any]:
    return {symbol.name: value for symbol, value in point.items()}
