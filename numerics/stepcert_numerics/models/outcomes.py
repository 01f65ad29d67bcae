"""What may follow each state and action of an MDP, from the forms in which users hold it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.arrays import checked_array, choice, finite_array, require_laws
from stepcert_numerics.models.base import Array
from stepcert_theory.errors import InputError, checked_count

LAYOUTS = ("state-first", "action-first")
_LAW = "it is the law of the state that follows"


class Outcomes(NamedTuple):
    """State × action × outcome, the likeliest first. The successor S, which is no state, ends an episode."""

    chances: Array
    successors: NDArray[np.int64]
    rewards: Array
    """With one outcome only, if the reward does not depend on it."""

    @classmethod
    def likeliest_first(cls, chances: Array, successors: NDArray[np.int64], rewards: Array) -> Outcomes:
        chances = chances / chances.sum(axis=2, keepdims=True)
        order = np.argsort(-chances, kind="stable")[..., : np.count_nonzero(chances, axis=2).max()]

        def sort(values: NDArray[Any]) -> NDArray[Any]:
            return np.take_along_axis(np.broadcast_to(values, chances.shape), order, axis=2)

        return cls(sort(chances), sort(successors), rewards if rewards.shape[2] == 1 else sort(rewards))


def from_arrays(transitions: Any, rewards: Any, layout: str) -> Outcomes:
    if rewards is None:
        raise InputError("rewards is missing; give state × action, or one for each entry of transitions")
    is_swapped = choice("layout", layout, LAYOUTS) == "action-first"
    laws, given = finite_array("transitions", transitions), finite_array("rewards", rewards)
    if laws.ndim != 3 or laws.shape[is_swapped] != laws.shape[2] or not laws.size:
        other = (
            f'; say layout = "{LAYOUTS[not is_swapped]}"'
            if laws.ndim == 3 and laws.shape[not is_swapped] == laws.shape[2]
            else ""
        )
        axes = "action × state" if is_swapped else "state × action"
        raise InputError(f"transitions has the shape {laws.shape}, but must be {axes} × next state{other}")
    require_laws("transitions", laws, _LAW)
    S, A = laws.shape[2], laws.shape[not is_swapped]
    if given.shape not in ((S, A), laws.shape):
        raise InputError(
            f"rewards has the shape {given.shape}; it must be state × action, {S} × {A}, "
            "or have the shape of transitions"
        )
    if is_swapped:
        laws, given = laws.swapaxes(0, 1), given.swapaxes(0, 1) if given.ndim == 3 else given
    return Outcomes.likeliest_first(laws, np.arange(S), given.reshape(S, A, -1))


def from_lists(P: Mapping[Any, Any]) -> Outcomes:
    """Gymnasium's form: P[state][action] is a list of (probability, next state, reward, terminated)."""
    rows = [_numbered(f"the actions of state {s}", row) for s, row in enumerate(_numbered("the states", P))]
    S, A = len(rows), len(rows[0])
    lists = {}
    for s, row in enumerate(rows):
        if len(row) != A:
            raise InputError(f"state {s} has {len(row)} actions, but state 0 has {A}; give each the same")
        for a, entries in enumerate(row):
            name = f"P[{s}][{a}], a list of (probability, next state, reward, terminated),"
            lists[s, a] = outcomes = checked_array(name, entries, None, 4)
            for state in outcomes[:, 1]:
                checked_count(f"a next state in P[{s}][{a}]", float(state), 0, S - 1)
    table = np.zeros((4, S, A, max(map(len, lists.values()))))
    for (s, a), outcomes in lists.items():
        table[:, s, a, : len(outcomes)] = outcomes.T
    chances, successors, rewards, terminated = table
    require_laws("P", chances, _LAW)
    return Outcomes.likeliest_first(chances, np.where(terminated, S, successors).astype(np.int64), rewards)


def _numbered(what: str, entries: Any) -> list[Any]:
    """The keys of a file are text."""
    by_key = {str(key): value for key, value in entries.items()} if isinstance(entries, Mapping) else {}
    if not by_key or by_key.keys() != set(map(str, range(len(by_key)))):
        raise InputError(f"{what} must be a dictionary whose keys are 0, 1, 2 and so on")
    return [by_key[str(k)] for k in range(len(by_key))]
