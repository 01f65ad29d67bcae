"""What follows from a contraction of coupled runs, for SGD and Q-learning alike."""

from collections.abc import Iterator
from typing import Any

from sympy import symbols

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.induction import induction
from stepcert_proofs.ledger.provers import Provers, at_most, equal, less
from stepcert_theory.catalogue import initial
from stepcert_theory.symbols import t

OPTIMAL_COUPLING = "proposition-2.1/optimal-coupling"


def to_laws(provers: Provers, rate: Any) -> Iterator[Evidence]:
    """From coupled runs to the Wasserstein distance of their laws."""
    before, after, cost, next_cost = symbols("V W x y")
    yield provers.inequality(
        "an optimal coupling costs x = V; a step later it costs y, at least the new distance W",
        after <= rate * before,
        equal(cost, before),
        next_cost <= rate * cost,
        after <= next_cost,
    )


def repeated(provers: Provers, rate: Any, *step_range: Any) -> Iterator[Evidence]:
    """From one step to t steps."""
    yield provers.inequality("the rate lies in [0, 1)", at_most(0, rate) & less(rate, 1), *step_range)
    yield from induction(provers, rate**t * initial, lambda distance: rate * distance, at_most(0, rate))
