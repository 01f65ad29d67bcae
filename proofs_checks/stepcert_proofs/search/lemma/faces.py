"""Equations that a tight lemma forces on its multipliers.

Where an instance attains the bound, every valid matrix sends that instance's coordinates to 0. They are
simple expressions even where the multipliers are not, so they are guessed, and the multipliers solved for.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from stepcert_proofs.kernel.lemma.coefficients import Coefficient, combined
from stepcert_proofs.search.lemma.fitting import Bounds
from stepcert_proofs.search.lemma.guessing import Guesser
from stepcert_proofs.search.lemma.program import Program
from stepcert_proofs.search.lemma.region import Floats
from stepcert_proofs.search.lemma.system import Affine, System

_SAMPLES = 12
_ERROR = 5e-4  # of an entry of a null vector


def on_its_face(system: System, program: Callable[[int], Program], guesser: Guesser) -> System | None:
    """With the equations that were recognised, if there are any."""
    region = system.region
    inner = np.all(
        [region.of_poly(poly) != 0 for poly in region.sampler.boundaries if region.of_poly(poly).any()],
        axis=0,
    )
    # The samples at extremes come first, and are the least accurate.
    samples = np.flatnonzero(inner)[::-1][:_SAMPLES].tolist()
    spaces = {sample: list(program(sample).null_spaces()) for sample in samples}
    equations = [
        e
        for n in range(len(system.all_blocks) * bool(samples))
        for e in _of_block(system, n, spaces, guesser)
    ]
    return replace(system, equations=[*system.equations, *equations]).settled() if equations else None


def _of_block(
    system: System, n: int, spaces: dict[int, list[tuple[Floats, Floats]]], guesser: Guesser
) -> Iterator[Affine]:
    least = min(blocks[n][0].shape[1] for blocks in spaces.values())
    found = {sample: blocks[n] for sample, blocks in spaces.items() if blocks[n][0].shape[1] == least}
    if not least:
        return
    rest, pivots = next(iter(found.values()))[0], []
    for _ in range(least):
        pivots.append(int(np.linalg.norm(rest, axis=1).argmax()))
        rest = rest - np.outer(rest @ rest[pivots[-1]], rest[pivots[-1]]) / (
            rest[pivots[-1]] @ rest[pivots[-1]]
        )
    bases = np.array([space @ np.linalg.pinv(space[pivots]) for space, _ in found.values()])
    scales, block = np.array([scale for _, scale in found.values()]), system.all_blocks[n]
    for column, pivot in enumerate(pivots):
        vector: dict[int, Coefficient] = {}
        for row in np.flatnonzero(np.abs(bases[:, :, column]).max(axis=0) > _ERROR).tolist():
            values, ratio = bases[:, row, column], scales[:, row] / scales[:, pivot]
            error = _ERROR * (0.2 + np.abs(values))
            bounds = Bounds(list(found), (values - error) * ratio, (values + error) * ratio)
            unit = guesser.units.of_unknown((n, pivot)) - guesser.units.of_unknown((n, row))
            if not (
                entry := next(chain(guesser.products(unit, bounds), guesser.sums(unit, bounds, 12)), None)
            ):
                break
            vector[row] = entry
        else:
            for i in range(scales.shape[1]):
                yield combined(
                    (weight, block.get((min(i, j), max(i, j)), {})) for j, weight in vector.items()
                )
