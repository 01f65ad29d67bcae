"""The long-run behaviour of a finite Markov chain, in floats or in fractions.

The state reduction of Grassmann, Taksar and Heyman (1985) never subtracts, so it keeps its digits on a chain
that is sticky or nearly reducible.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stepcert_theory.errors import InputError, listed

Array = NDArray[Any]
SAMPLINGS = ("independent", "markov")


def closed_classes(P: Array) -> list[Array]:
    """The sets of states that lead to each other and to no other state."""
    from scipy.sparse.csgraph import connected_components

    moves = np.asarray(P > 0)
    count, labels = connected_components(moves, connection="strong")
    leaky = labels[(moves & (labels[:, None] != labels)).any(axis=1)]
    classes = [np.flatnonzero(labels == label) for label in np.setdiff1d(range(count), leaky)]
    return sorted(classes, key=min)


def stationary_law(P: Array, mend: str) -> Array:
    """It is 0 at the states that the chain leaves for good. `mend` is offered if there are several laws."""
    recurrent, *others = closed_classes(P)
    if others:
        one, other = (listed([str(s) for s in states], 5) for states in (recurrent, others[0]))
        raise InputError(
            f"the chain has several closed classes, {1 + len(others)} in all: it never leaves the states "
            f"{{{one}}}, nor {{{other}}}, so it has no single stationary law; {mend}"
        )
    reduced = reduce_states(P[np.ix_(recurrent, recurrent)])
    mass = reduced[0] * 0 + 1
    for k in range(1, len(mass)):
        mass[k] = mass[:k] @ reduced[:k, k]
        if mass[k] > 1e100:
            mass[: k + 1] /= mass[k]
    law: Array = P[0] * 0
    law[recurrent] = mass / mass.sum()
    if P.dtype != object:  # a state too rare for floating point is still visited
        law[recurrent] = law[recurrent].clip(min=np.finfo(float).tiny)
    return law


def reduce_states(P: Array) -> Array:
    """Row k, left of the diagonal, holds the moves out of k in the chain that is watched on 0 … k only.

    Column k, above the diagonal, holds the moves into k, over the chance of leaving k.
    """
    R = P.copy()
    for k in reversed(range(1, len(R))):
        R[k, :k] += R[k, k + 1 :] @ R[k + 1 :, :k]
        R[:k, k] = (R[:k, k] + R[:k, k + 1 :] @ R[k + 1 :, k]) / R[k, :k].sum()
    return R


def solve_poisson(reduced: Array, values: Array) -> Array:
    """The h with h − Ph = `values` and h[0] = 0, given `reduce_states(P)`. The values must have mean 0."""
    h = values.copy()
    for k in reversed(range(1, len(h))):
        h[:k] += np.multiply.outer(reduced[:k, k], h[k])
    h[0] *= 0
    for k in range(1, len(h)):
        h[k] = (h[k] + reduced[k, :k] @ h[:k]) / reduced[k, :k].sum()
    return h


def restarted(P: Array, ends: Array, restart: Array) -> Array:
    """The chain in which a move into one of the states `ends` goes to a state drawn from `restart`."""
    return np.asarray(P * ~ends + np.outer(P[:, ends].sum(axis=1), restart))
