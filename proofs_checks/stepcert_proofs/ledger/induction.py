"""Induction over t, as two inequalities that the prover can certify."""

from collections.abc import Callable, Iterator
from typing import Any

from sympy import Le, Symbol

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.provers import Provers
from stepcert_theory.catalogue import initial
from stepcert_theory.symbols import t

power = Symbol("p")
_now = Symbol("x")


def without_power(bound: Any, value: Any = power) -> tuple[Any, Any]:
    """The bound with `value` in place of its t-th power, and the base of that power."""
    powers = sorted((part for part in bound.find(lambda e: e.is_Pow and e.exp == t)), key=str)
    if not powers:
        return bound, 1
    return bound.xreplace({powers[0]: value}), powers[0].base


def induction(
    provers: Provers, bound: Any, one_step: Callable[[Any], Any], *assuming: Any, start: Any = initial
) -> Iterator[Evidence]:
    """Show xₜ ≤ bound for every t, given x₀ ≤ start and xₜ₊₁ ≤ one_step(xₜ)."""
    yield provers.inequality("base case", Le(start, bound.subs(t, 0), evaluate=False), *assuming)
    present, base = without_power(bound)
    following = present.subs({power: base * power, t: t + 1}, simultaneous=True)
    what = "induction step, with x for the term at t" + (
        " and p for the t-th power" if present.has(power) else ""
    )
    yield provers.inequality(what, Le(one_step(_now), following, evaluate=False), _now <= present, *assuming)
