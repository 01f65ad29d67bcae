"""Piecewise linear slopes on the line, for many instances at once, and the exact field of one."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from stepcert_proofs.kernel.lemma.fields import Affine, Field, Piecewise
from stepcert_proofs.search.lemma.instances.arrays import Array, Placing
from stepcert_proofs.search.lemma.instances.rounding import fractions

SLACK = 1e-10  # floats this near, relative to their size, are taken to be equal


@dataclass
class Bent:
    """The slope is `level` at 0. Each array has the axes (row, sample, 1, knot or piece)."""

    knots: Array
    slopes: Array
    jumps: Array
    share: Array  # of a jump that is taken at its knot
    level: Array
    constant: Array

    def _rise(self, place: Placing, u: Array, share: Array | float) -> Array:
        past, slopes = u - place(self.knots), place(self.slopes)
        taken = np.where(np.abs(past) <= SLACK * np.abs(u), share, past > 0)
        bends = np.diff(slopes) * np.maximum(past, 0) + place(self.jumps) * taken
        return np.asarray(slopes[..., :1] * u + bends.sum(-1, keepdims=True))

    def _base(self, place: Placing) -> Array:
        return place(self.level) - self._rise(place, np.zeros(1), place(self.share))

    def at(self, place: Placing, u: Array) -> Array:
        return self._base(place) + self._rise(place, u, place(self.share))

    def value(self, place: Placing, u: Array) -> list[tuple[Array, Array]]:
        knots, slopes = place(self.knots), place(self.slopes)
        past, before = np.maximum(u - knots, 0), np.maximum(-knots, 0)
        bends = (np.diff(slopes) * (past + before) / 2 + place(self.jumps)) * (past - before)
        found = (slopes[..., :1] * u / 2 + self._base(place)) * u + bends.sum(-1, keepdims=True)
        return [(found + place(self.constant), np.ones(1))]

    def resolved(self, place: Placing, step: Array, v: Array) -> Array:
        knots, gains = place(self.knots), 1 + step * place(self.slopes)
        moves = step * place(self.jumps)
        first = knots[..., :1] + step * (self._base(place) + place(self.slopes)[..., :1] * knots[..., :1])
        widths = np.diff(knots, append=np.inf)
        spans = widths[..., :-1] * gains[..., 1:-1]
        leaving = first + np.cumsum(moves, -1) + np.cumulative_sum(spans, axis=-1, include_initial=True)
        beyond = np.clip((v - leaving) / gains[..., 1:], 0, widths).sum(-1, keepdims=True)
        return np.asarray(knots[..., :1] + np.minimum(v - first, 0) / gains[..., :1] + beyond)

    def exact(self, sample: int) -> Field:
        """Of the first row, with no knot at which nothing happens."""
        knots, every, jumps, share, level, constant = (
            fractions(a[0, sample % a.shape[1], 0]) for a in vars(self).values()
        )
        places = sorted(set(knots))
        leaps = [sum(jumps[knots == place], Fraction(0)) for place in places]
        slopes = [every[0], *(every[(knots <= place).sum()] for place in places)]
        kept = [n for n, leap in enumerate(leaps) if leap or slopes[n] != slopes[n + 1]]
        if not kept:
            return Affine(((slopes[0],),), (level[0],), constant[0])
        offsets, chosen = [Fraction(0)], []
        for n in kept:
            chosen.append(slopes[n] * places[n] + offsets[-1] + share[0] * leaps[n])
            offsets.append(offsets[-1] + (slopes[n] - slopes[n + 1]) * places[n] + leaps[n])
        shape = tuple(places[n] for n in kept), (slopes[0], *(slopes[n + 1] for n in kept))
        lift = level[0] - Piecewise(*shape, tuple(offsets), tuple(chosen)).at((Fraction(0),))[0]
        return Piecewise(
            *shape, tuple(a + lift for a in offsets), tuple(a + lift for a in chosen), constant[0]
        )


def of_one_kind(samples: list[Field]) -> tuple[Field, ...]:
    if len(set(samples)) == 1 or all(isinstance(sample, Affine) for sample in samples):
        return tuple(samples if len(set(samples)) > 1 else samples[:1])
    return tuple(
        Piecewise((), s.matrix[0], s.offset, (), s.constant) if isinstance(s, Affine) else s for s in samples
    )
