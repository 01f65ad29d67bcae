"""Simple expressions in the parameters that run between given bounds at the samples."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from math import ceil, floor, log2
from operator import add

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.kernel.polynomials import Poly, content, key
from stepcert_proofs.language.expressions import BRANCHING
from stepcert_proofs.search.lemma.fitting import Bounds, between, through
from stepcert_proofs.search.lemma.region import Floats, Region
from stepcert_proofs.search.lemma.units import Units

_MOST_FACTORS = 12
_MOST_PRODUCTS = 30_000
_MOST_MONOMIALS = 120
_LOG_OF_ZERO = -200.0


def simplest_between(low: float, high: float) -> Fraction:
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest_between(-high, -low)
    if ceil(low) <= high:
        return Fraction(ceil(low))
    whole = floor(low)
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))


def _bits(number: Fraction) -> float:
    return log2(max(abs(number.numerator), 1) * number.denominator)


@cache
def _exponents(signed: int, unsigned: int, most: int) -> Floats:
    """All whole vectors up to the greatest length that keeps their number within `most`."""
    found = np.zeros((1, signed + unsigned))
    for length in range(1, 9):
        longer = np.zeros((1, 0), dtype=np.int8)
        for n in range(signed + unsigned):
            used = np.abs(longer).sum(axis=1)
            options = range(-length if n < signed else 0, length + 1)
            kept = [longer[used + abs(e) <= length] for e in options]
            longer = np.column_stack(
                [np.vstack(kept), np.repeat(np.array(options, dtype=np.int8), [len(k) for k in kept])]
            )
        if len(longer) > most:
            break
        found = longer.astype(float)
    return found


def _factors(poly: Poly) -> list[Poly]:
    """With squares, which have one sign where their base has not, and with 1 − a beside each 1 + a."""
    factors = poly.factor()[1] if len(poly) > 1 else []
    mirrored = [
        f - 2 * f.context().term(f.coeffs()[0], f.monomial(0))
        for f, _ in factors
        if len(f) == 2 and min(f.coeffs()) > 0
    ]
    return [*(f for f, _ in factors), *(f * f for f, exponent in factors if exponent > 1), *mirrored]


class Guesser:
    """Its factors are the variables and the short polynomials of one sign that the conditions hold."""

    def __init__(
        self, region: Region, units: Units, polys: Iterable[Poly], deadline: Deadline, without: int = -1
    ) -> None:
        self.region, self.units, self.deadline = region, units, deadline
        ring, turns = region.ratios.ring, region.sampler.order
        found = {key(f): f for poly in polys for f in _factors(poly) if 1 < len(f) <= 4}
        branching = [
            x for x, meaning in enumerate(region.ratios.meanings.values()) if meaning.op in BRANCHING
        ]
        found = {
            name: f
            for name, f in found.items()
            if all(f.degrees()[x] <= 0 for x in (*branching, *[without] * (without >= 0)))
        }
        sums = sorted(found.values(), key=lambda f: (len(f), f.total_degree()))
        opaque = [x for x, meaning in enumerate(region.ratios.meanings.values()) if meaning.op == "sqrt"]
        order = [x for x in (*turns, *opaque) if x != without]
        replaced = [region.ratios.ratio(meaning)[0] for meaning in region.ratios.meanings.values()]
        variables = [ring.gen(x) for x in order if replaced[x] == ring.gen(x)]
        self.factors: list[Poly] = []
        for factor in (*variables, *filter(units.is_homogeneous, sums)):
            values = region.of_poly(factor)
            varies = np.ptp(values) > 0 or any(factor == ring.gen(x) for x in opaque)
            if varies and (len(factor) == 1 or values.min() >= 0 or values.max() <= 0):
                self.factors.append(factor / content(factor) * (-1 if values.max() <= 0 else 1))
        self.variables = sum(len(factor) == 1 for factor in self.factors)
        del self.factors[self.variables + _MOST_FACTORS :]
        self.values = np.array([region.of_poly(factor) for factor in self.factors]).reshape(-1, len(region))
        self.positive = (self.values > 0).all(axis=1)
        self.weights = np.array([units.of_poly(f) for f in self.factors]).reshape(
            len(self.factors), units.of_variables.shape[1]
        )
        # With fewer factors, higher powers are within reach.
        self._tiers = sorted(
            {min(self.variables + more, len(self.factors)) for more in (0, 3, _MOST_FACTORS)}
        )
        self.pivots: list[int] = []  # variables whose exponents follow from the units
        for n in sorted(range(self.variables), key=lambda n: not self.positive[n]):
            if np.linalg.matrix_rank(self.weights[[*self.pivots, n]], tol=1e-6) > len(self.pivots):
                self.pivots.append(n)
        self.costs = np.array(
            [1 if len(f) == 1 else len(f) / 2 + int(f.total_degree()) / 4 + 0.6 for f in self.factors]
        )

    def _powers(self, unit: Floats, among: Sequence[int], most: int, start: Floats | None = None) -> Floats:
        """Exponents of the factors whose products have these units, and never divide by 0."""
        others = sorted((n for n in among if n not in self.pivots), key=lambda n: not self.positive[n])
        signed = int(self.positive[others].sum())
        table = _exponents(signed, len(others) - signed, most)
        found = np.zeros((len(table), len(self.factors))) + (0 if start is None else start)
        found[:, others] += table
        solved = (unit - found @ self.weights) @ np.linalg.pinv(self.weights[self.pivots])
        found[:, self.pivots] = np.round(solved)
        whole = (np.abs(solved - np.round(solved)) < 1e-6).all(axis=1)
        return np.compress(whole & (found[:, ~self.positive] >= 0).all(axis=1), found, axis=0)

    def at(self, powers: Floats, samples: list[int]) -> Floats:
        values = self.values[:, samples]
        logs = np.log(np.abs(values), out=np.full(values.shape, _LOG_OF_ZERO), where=values != 0)
        found: Floats = np.exp(np.maximum(powers @ logs, -600))
        return found * (-1) ** (powers @ (values < 0)) if (values < 0).any() else found

    def product(self, powers: Floats, scale: Fraction) -> Coefficient:
        top = bottom = self.region.ratios.one
        for factor, exponent in zip(self.factors, powers.astype(int).tolist(), strict=True):
            top, bottom = top * factor ** max(exponent, 0), bottom * factor ** max(-exponent, 0)
        return Coefficient(top, bottom) * fmpq(*scale.as_integer_ratio())

    def products(self, unit: Floats, bounds: Bounds) -> Iterator[Coefficient]:
        """A number times powers of the factors, the simplest first."""
        for tier in self._tiers:
            powers = self._powers(unit, range(tier), _MOST_PRODUCTS if tier == len(self.factors) else 3000)
            values = self.at(powers, bounds.samples)
            ends = bounds.low / values, bounds.high / values
            low, high = np.minimum(*ends).max(axis=1), np.maximum(*ends).min(axis=1)
            costs = np.abs(powers) @ self.costs
            fitting = np.flatnonzero(
                (low <= high) & ((low > 0) | (high < 0)) & (np.minimum(abs(low), abs(high)) < 1e9)
            )
            scales = {
                n: simplest_between(low[n], high[n])
                for n in fitting[np.argsort(costs[fitting], kind="stable")[:30]]
            }
            for n in sorted(scales, key=lambda n: costs[n] + _bits(scales[n]) / 2)[:3]:
                if _bits(scales[n]) < 20:
                    yield self.product(powers[n], scales[n])

    def least_of(self, unit: Floats, values: Floats, loss: float) -> list[Coefficient]:
        """Up to three products whose least lies between the values and the values over the loss."""
        powers = np.vstack([self._powers(unit, range(n), 8000) for n in self._tiers])
        with np.errstate(all="ignore"):
            room = values / self.at(powers, list(range(len(values))))  # the most that each number may be
        least, costs = room.max(axis=1) / loss, np.abs(powers) @ self.costs
        covers, left, found = (
            (room >= 1.3 * least[:, None]) & (room > 0).all(axis=1)[:, None],
            np.ones(len(values), dtype=bool),
            [],
        )
        for _ in range(3):
            counts = covers[:, left].sum(axis=1)
            if not counts.any():
                break
            n = int(
                np.argmax(counts / left.sum() + (counts == left.sum()) / 2 - costs / 20 - 10 * (counts == 0))
            )
            most = room[n, covers[n] & left].min()
            found.append(self.product(powers[n], simplest_between(max(least[n], most / 2), most)))
            if not (left := left & ~covers[n]).any():
                return found
        return []

    def likely(
        self, unit: Floats, samples: list[int], profile: Floats, telling: NDArray[np.bool_], count: int
    ) -> Floats:
        """The powers of the simplest products, and of simple ones that vary as the profile does."""
        powers = np.unique(
            np.vstack([self._powers(unit, range(n), 2000) for n in self._tiers]),
            axis=0,
        )
        powers = powers[np.abs(self.at(powers, samples)).max(axis=1) > 1e-50]
        costs, misfit = np.abs(powers) @ self.costs, np.zeros(len(powers))
        if telling.sum() > 2:
            misfit = np.log(np.abs(self.at(powers, samples)[:, telling] / profile[telling])).std(axis=1)
        plain = costs + 2 * np.abs(powers[:, self.variables :]).sum(axis=1)
        return powers[
            np.union1d(*(np.argsort(score, kind="stable")[:count] for score in (plain, costs + 5 * misfit)))
        ]

    def sums(self, unit: Floats, bounds: Bounds, most: int = 25) -> Iterator[Coefficient]:
        """A few monomials with small coefficients, times or over some of the factors."""
        sums = sorted(range(self.variables, len(self.factors)), key=lambda n: not self.positive[n])
        signed = int(self.positive[sums].sum())
        table = _exponents(signed, len(sums) - signed, 250)
        starts = np.zeros((len(table), len(self.factors)))
        starts[:, sums] = table
        starts = starts[np.argsort((np.abs(starts) + (starts > 0) / 2) @ self.costs, kind="stable")]
        for start in starts[:most]:
            powers = self._powers(unit, range(self.variables), 8 * _MOST_MONOMIALS, start)
            powers = powers[np.argsort(np.abs(powers) @ self.costs, kind="stable")[:_MOST_MONOMIALS]]
            if len(powers) < 2:
                continue
            values, costs = self.at(powers, bounds.samples), np.abs(powers) @ self.costs
            one_value = bounds.tight.mean() > 0.6 or bounds.tight.sum() > 9
            terms = (
                through(values, costs, bounds) if one_value else between(values, costs, bounds, self.deadline)
            )
            if terms:
                yield reduce(add, (self.product(powers[n], weight) for n, weight in terms))
