"""Takes a far start out of V, for the part of an interval that the start has no bearing on."""

import numpy as np

from stepcert_numerics.intervals.candidates import predicted
from stepcert_numerics.intervals.diagnostics import FEWEST_STEPS
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.posterior import Fit
from stepcert_numerics.intervals.sums import Floats

_EVIDENT = 0.98  # the posterior probability of a far start


def settled_share(pool: Pool) -> Floats:
    """V of the last three quarters of the run over V of the whole, where a far start is evident; else 1."""
    shares, (family, _) = np.ones(len(pool.unit)), predicted(pool)
    starts_far = family.start + family.shared_start > 0
    for columns, part in pool.in_parts((pool.variance > 0) & (min(pool.lengths) >= FEWEST_STEPS)):
        outlines = [bridge.batch_sums() / np.sqrt(bridge.stride) for bridge in part.bridges]
        late = part.average(_v(sums[len(sums) // 4 :]) for sums in outlines)
        is_evident = (starts_far @ Fit.of(part).weights() > _EVIDENT) & (late < part.variance)
        shares[columns[is_evident]] = (late / part.variance)[is_evident]
    return shares


def _v(steps: Floats) -> Floats:
    return np.asarray(np.square((steps - steps.mean(axis=0)).cumsum(axis=0)).sum(axis=0) / len(steps) ** 2)
