"""Where the parameters are fixed: all unknowns at once, by rounding a solution that has room to spare."""

import numpy as np
from flint import fmpq

from stepcert_proofs.search.lemma.multipliers import Node
from stepcert_proofs.search.lemma.system import System


def rounded(node: Node) -> System | None:
    system = node.system
    if not system.free or any(system.equations):
        return None
    program = node.program(0)
    relaxation, found = program.least_relaxation(np.zeros(len(system.free)), floor=-0.01)
    if not relaxation < 0:
        return None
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
