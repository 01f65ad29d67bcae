"""A set of parameters as the search sees it: by the values of each coefficient at its samples."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.kernel.polynomials import Poly, Ratios
from stepcert_proofs.language.exact import Number, Point
from stepcert_proofs.language.expressions import Expr, all_of
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.language.statement import Statement
from stepcert_proofs.search.lemma.sampling import Sampler, Values

type Floats = NDArray[np.float64]

SAMPLES = 60
_TINY = Fraction(1, 100)
_CANCELLED = 1e-13  # a sum this small beside its terms is 0


def rational(value: Number) -> Fraction:
    """To 30 digits, if it is a root."""
    return value if isinstance(value, Fraction) else Fraction(str(value.evalf(30)))


class Region:
    def __init__(
        self,
        lemma: Lemma | Statement,
        ratios: Ratios,
        conditions: Sequence[Expr] = (),
        points: Sequence[Point] = (),
    ) -> None:
        """With `points`, those are its samples, whether or not they meet the conditions."""
        self.lemma, self.ratios, self.conditions = lemma, ratios, tuple(conditions)
        self.hypotheses = all_of([lemma.hypotheses, *conditions])
        self.sampler = Sampler(ratios, lemma.variables, self.hypotheses, lemma.whole)
        self.samples: list[Values] = []
        self._take(map(self._sample, points) if points else self.sampler.drawn(SAMPLES))

    def __len__(self) -> int:
        return len(self.samples)

    def _take(self, samples: Iterable[Values]) -> None:
        self.samples += samples
        self.floats = np.array([[float(v) for v in sample] for sample in self.samples])
        self._monomials: dict[tuple[int, ...], Floats] = {}
        self._values: dict[Coefficient, Floats] = {}

    def _sample(self, point: Point) -> Values:
        values = [fmpq(0)] * self.ratios.ring.nvars()
        for x, name in enumerate(self.lemma.variables):
            values[x] = fmpq(*rational(point[name]).as_integer_ratio())
        return self.sampler.completed(values)

    def add(self, point: Point) -> int:
        """The number of the point as a sample."""
        if (values := self._sample(point)) not in self.samples:
            self._take([values])
        return self.samples.index(values)

    def deepen(self) -> list[int]:
        """Add samples far nearer to where a parameter is 0, with a long step and with a short one."""
        step, added = self.lemma.variables[0], []
        for point in map(self.point, range(min(len(self), 2 + 2 * len(self.lemma.variables)))):
            for name in (name for name, value in point.items() if 0 < value < _TINY and name != step):
                deeper = point | {name: point[name] / 100}
                is_limit = point[step] > _TINY / 100 and not self.lemma.admits(point | {name: Fraction(0)})
                options = (deeper, deeper | {step: point[step] / 100}) if is_limit else ()
                added += [self.add(option) for option in options if self.lemma.admits(option)]
        return added

    def spread(self, count: int) -> list[int]:
        """Two inner samples, then each the farthest from those before in its gaps to the boundary."""
        places = np.log(np.abs([self.of_poly(poly) for poly in self.sampler.boundaries]).T + 1e-3)
        chosen = list(range(min(2, len(self))))
        while len(chosen) < min(count, len(self)):
            distances = np.abs(places[:, None] - places[chosen]).sum(axis=2).min(axis=1)
            distances[chosen] = -1
            chosen.append(int(distances.argmax()))
        return chosen

    def point(self, sample: int) -> dict[str, Fraction]:
        pairs = zip(self.lemma.variables, self.samples[sample], strict=False)
        return {name: Fraction(int(value.p), int(value.q)) for name, value in pairs}

    def exact_points(self, samples: Iterable[int]) -> list[Point]:
        """A sample at an irrational end may lie just outside, and is then moved to a near one inside."""
        found: list[Point] = []
        for point in map(self.point, samples):
            step = self.lemma.variables[0]
            inner = (Fraction(int(point[step] * 10**k), 10**k) for k in (2, 4, 8))
            options = [point] if point[step].denominator < 10**9 else [point | {step: s} for s in inner]
            found += [option for option in options if self.lemma.admits(option)]
        return found

    def of_poly(self, poly: Poly) -> Floats:
        if poly.is_constant():
            return np.full(len(self), float(poly.leading_coefficient()) if poly else 0.0)
        terms = np.array([self._monomial(exponents) for exponents in poly.monoms()])
        weights = np.array([float(c) for c in poly.coeffs()])
        found: Floats = weights @ terms
        found[np.abs(found) < _CANCELLED * (np.abs(weights) @ np.abs(terms))] = 0
        return found

    def _monomial(self, exponents: tuple[int, ...]) -> Floats:
        if exponents not in self._monomials:
            self._monomials[exponents] = (self.floats ** np.array(exponents, dtype=float)).prod(axis=1)
        return self._monomials[exponents]

    def __call__(self, coefficient: Coefficient) -> Floats:
        """Its value at each sample; not finite where it divides by 0."""
        if (found := self._values.get(coefficient)) is None:
            found = self.of_poly(coefficient.top)
            if not coefficient.bottom.is_one():
                with np.errstate(all="ignore"):
                    found = found / self.of_poly(coefficient.bottom)
            self._values[coefficient] = found
        return found

    def vanishes(self, coefficient: Coefficient) -> bool:
        return not self(coefficient).any()

    def never_zero(self, poly: Poly) -> bool:
        values = self.of_poly(poly)
        return bool((values > 0).all() or (values < 0).all())
