"""Where, as one parameter moves, the facts start or stop to suffice. These are floats, and prove nothing."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product

import numpy as np

from stepcert_proofs.kernel.polynomials import Poly
from stepcert_proofs.language.exact import Point
from stepcert_proofs.search.lemma.guessing import Guesser
from stepcert_proofs.search.lemma.program import Balanced, balanced
from stepcert_proofs.search.lemma.proving import Prover
from stepcert_proofs.search.lemma.region import Floats, Region
from stepcert_proofs.search.lemma.selection import numeric_forms
from stepcert_proofs.search.lemma.system import System
from stepcert_proofs.search.lemma.units import Units


class Tester:
    """Whether multipliers exist at any points, which need not meet the lemma's conditions."""

    def __init__(self, prover: Prover) -> None:
        self._shallow = len(prover.region())
        self.prover, self.stage = prover, prover.stage()
        self.columns = self.stage.selector.complete()
        self._edges = prover.degenerate(self.stage.region)

    def inner_points(self, region: Region | None = None) -> list[dict[str, Fraction]]:
        """The samples, spread out first, but for the edges on which the programs are ill-posed."""
        region = region or self.stage.region
        inner = np.all([region.of_poly(edge) != 0 for edge in self._edges] or [np.ones(len(region))], axis=0)
        return [region.point(n) for n in region.spread(len(region)) if inner[n] and n < self._shallow]

    def at(self, points: Sequence[Point]) -> Region:
        return Region(self.prover.lemma, self.stage.region.ratios, points=points)

    def problem(self, points: Sequence[Point]) -> Balanced:
        forms = numeric_forms(
            self.stage.gram, self.at(points), self.prover.setting.goals, self.columns, range(len(points))
        )
        return balanced(forms)

    def holds(self, problem: Balanced, sample: int) -> bool:
        return self.stage.selector.program(problem, sample, range(len(self.columns))).is_feasible()

    def passing(self, points: Sequence[Point]) -> list[bool]:
        problem = self.problem(points)
        return [self.holds(problem, n) for n in range(len(points))]

    def crossings(
        self,
        points: Sequence[Point],
        name: str,
        good: Floats,
        bad: Floats,
        bits: int,
        geometric: bool = False,
    ) -> tuple[Floats, Floats]:
        """Each pair of values, one that passes and one that does not, after so many bisections."""
        good, bad, depth = good.copy(), bad.copy(), 4 if len(points) < 4 else 2
        for _ in range(0, bits, depth):  # the programs of one round are built together
            grids = (np.geomspace if geometric else np.linspace)(good, bad, 2**depth + 1, axis=1)
            moved = [
                {**point, name: Fraction(v)}
                for point, grid in zip(points, grids, strict=True)
                for v in grid[1:-1]
            ]
            problem = self.problem(moved)
            for n, grid in enumerate(grids):
                low, high = 0, 2**depth
                while high - low > 1:
                    middle = (low + high) // 2
                    passes = self.holds(problem, n * (2**depth - 1) + middle - 1)
                    low, high = (middle, high) if passes else (low, middle)
                good[n], bad[n] = grid[low], grid[high]
        return good, bad

    def guesser(self, region: Region, without: str) -> Guesser:
        """For formulas in the other parameters, with the factors that the lemma and its classes suggest."""
        prover, space = self.prover, self.prover.setting.space
        system = System.of(self.stage.gram, prover.setting.goals, self.columns)
        step, one = space.ratios.ring.gen(0), space.ratios.one
        lows, highs = ([space.scalar(c).top for c in prover.constants(end)] for end in ("lowest", "highest"))
        polys: list[Poly] = [
            k * one + sign * step * c for c in (*lows, *highs) for k, sign in ((1, -1), (1, 1), (2, -1))
        ]
        polys += [
            high * k + low * sign
            for low, high in product(lows, highs)
            for k, sign in ((1, 1), (1, -1), (2, -1))
        ]
        polys += [poly for form in system.entries for c in form.values() for poly in (c.top, c.bottom)]
        place = prover.lemma.variables.index(without)
        factors = [
            f for poly in (*region.sampler.boundaries, *polys) if len(poly) > 1 for f, _ in poly.factor()[1]
        ]
        # A factor that changes sign may still stand squared.
        free = [f if region.of_poly(f).min() * region.of_poly(f).max() >= 0 else f * f for f in factors]
        return Guesser(region, Units(system), free, prover.deadline, without=place)
