"""Where the parameters are fixed: all unknowns at once, by rounding a solution that has room to spare."""

from dataclasses import replace

import numpy as np
from flint import fmpq

from stepcert_proofs.search.lemma.multipliers import Node
from stepcert_proofs.search.lemma.program import FEASIBLE
from stepcert_proofs.search.lemma.region import Floats
from stepcert_proofs.search.lemma.system import System


def rounded(node: Node) -> System | None:
    system = node.system
    if not system.free or any(system.equations):
        return None
    program = node.program(0)
    relaxation, found = program.least_relaxation(np.zeros(len(system.free)), floor=-0.01)
    if not relaxation < -1e-10:
        return (
            _without_idle_facts(node, np.append(1, found * program.units)) if relaxation < FEASIBLE else None
        )
    found = np.maximum(found, np.where(program.signed, 0, -np.inf)) * program.units
    for digits in range(1, 13):
        places = np.minimum(digits - 1 - np.floor(np.log10(np.maximum(np.abs(found), program.units))), 30)
        whole = np.round(found * 10.0**places)
        if program.holds_at(whole / 10.0**places):
            for unknown, top, place in zip(list(system.free), whole, places, strict=True):
                value = system.one * (int(top) * fmpq(10) ** -int(place))
                system = system.having(unknown, {0: value} if value else {})
            return system
    return None


def _without_idle_facts(node: Node, point: Floats) -> System | None:
    """A multiplier that must be 0 leaves no room, so it is set to 0."""
    system, place = node.system, {k: n for n, k in enumerate([0, *node.system.free])}
    sizes = {
        k: sum(system.region(w)[0] * point[place[j]] for j, w in system.values[k].items())
        for k in system.signed
    }
    idle = [
        system.values[k]
        for k, size in sorted(sizes.items())
        if system.values[k] and abs(size) < 1e-9 * max(sizes.values())
    ]
    fewer = replace(system, equations=idle).settled() if idle else None
    return rounded(Node(fewer, node.deadline)) if fewer else None
