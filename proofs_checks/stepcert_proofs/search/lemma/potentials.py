"""Proofs of claims that leave the potential or the rate open."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.exact import Point, evaluate
from stepcert_proofs.language.expressions import Expr, symbol
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma, parse_scalar, sketch
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.lemma.formulas import below
from stepcert_proofs.search.lemma.proving import NoMultipliersError, Proved, Prover
from stepcert_proofs.search.lemma.region import Floats, Region, rational
from stepcert_proofs.search.lemma.templates import Template, templates
from stepcert_proofs.search.lemma.thresholds import Tester

_RATE_SAMPLES = 16
_SHARE = 0.3  # of the best gain: the rest is room for simple coefficients
_LEAST_GAIN = 1e-9


def forms_for(claim: LemmaClaim) -> list[Template | None]:
    """None stands for the claim's own potential, or for none at all."""
    return [*templates(sketch(claim))] if claim.potential == AUTO else [None]


def prover_for(
    claim: LemmaClaim, form: Template | None, deadline: Deadline, found: Mapping[str, str] = {}
) -> Prover:
    """It finds the claim's unknowns, and the coefficients of the form."""
    if form is None:
        return Prover.of(parse_lemma(claim, found), deadline)
    names = list(islice(sketch(claim).scope.unused("weight"), len(form.terms)))
    lemma = parse_lemma(claim, {**found, "potential": text(form.written(list(map(symbol, names))))}, names)

    def fill(values: Mapping[str, Expr]) -> Lemma:
        space, namer = prover.setting.space, prover.setting.namer
        potential = form.completed(
            [space.scalar(values[name]) for name in names], space, namer, prover.region()
        )
        asked = {name: text(value) for name, value in values.items() if name not in names}
        return parse_lemma(claim, {**found, **asked, "potential": text(potential)})

    prover = Prover(lemma, deadline, [parse_scalar(hint, lemma, "hints") for hint in claim.hints], fill)
    return prover


class Rates:
    """The least rate that the facts allow, at samples of the parameters."""

    def __init__(self, claim: LemmaClaim, form: Template | None, deadline: Deadline) -> None:
        self.name = next(sketch(claim).scope.unused("rho"))
        given = " and ".join(f"({part})" for part in (claim.given, f"1 <= {self.name} <= 1") if part)
        moving = replace(
            claim, parameters=(*claim.parameters, self.name), given=given, rate=self.name, contracts=False
        )
        self.tester = Tester(prover_for(moving, form, deadline))

    @cached_property
    def points(self) -> list[dict[str, Fraction]]:
        return self.tester.inner_points()

    def failing(self, points: list[dict[str, Fraction]], rate: float) -> list[Point]:
        passing = self.tester.passing([point | {self.name: Fraction(rate)} for point in points])
        return [self.plain(point) for point, holds in zip(points, passing, strict=True) if not holds]

    def plain(self, point: Point) -> Point:
        return {name: value for name, value in point.items() if name != self.name}

    def gains(self, points: list[dict[str, Fraction]]) -> Floats:
        """1 minus the least rate, to a few percent."""
        gains, size = np.zeros(len(points)), 1.0
        while (small := np.flatnonzero(gains < size * 0.9)).size and size > 1e-7:
            ones = np.ones(len(small))
            rates, _ = self.tester.crossings([points[n] for n in small], self.name, ones, ones - size, 8)
            gains[small], size = 1 - rates, size / 32
        return gains

    def short_gains(self, share: float, losses: Sequence[float] = (8, 40, 300)) -> Iterator[Expr]:
        """Formulas for 1 minus the rate that take at most this share of what the samples allow."""
        lemma, points = self.tester.prover.lemma, self.points[:_RATE_SAMPLES]
        # A formula that leaves out the step size must not pass for one that holds at all short steps.
        shorter = (
            point | {step: point[step] / 20_000} for point in points[:2] for step in lemma.variables[:1]
        )
        points += filter(lemma.admits, shorter)
        gains = self.gains(points)
        usable = [point for point, gain in zip(points, gains, strict=True) if gain > _LEAST_GAIN]
        if not usable:
            return
        guesser, setting = self.tester.guesser(self.tester.at(usable), self.name), self.tester.prover.setting
        unit = np.zeros(guesser.units.of_variables.shape[1])
        for gain in below(share * gains[gains > _LEAST_GAIN], guesser, unit, losses, setting.namer.scalar):
            if all(
                self.tester.passing([p | {self.name: 1 - rational(evaluate(gain, p))} for p in self.points])
            ):
                yield gain


class Finder:
    """Tries each form of potential, and each rate if that is open, with growing effort."""

    def __init__(self, claim: LemmaClaim, deadline: Deadline) -> None:
        self.claim, self.deadline, self.forms = claim, deadline, forms_for(claim)
        self.failing: list[Point] = []  # where even the richest form allows no multipliers
        self.progress = "no potential was tried"
        self._provers: dict[Template | None, list[Prover]] = {}

    def _provers_for(self, form: Template | None) -> list[Prover]:
        if not self.claim.contracts:
            return [prover_for(self.claim, form, self.deadline)]
        rates = Rates(self.claim, form, self.deadline)
        self.failing = rates.failing(rates.points[:4], 1) or rates.failing(rates.points, 1)
        gain = None if self.failing else next(rates.short_gains(_SHARE), None)
        if not (gain or self.failing):
            self.progress = (
                "no short formula was found for a rate below 1; state a rate in place of contracts"
            )
        found = [text(1 - gain)] if gain else []
        return [prover_for(self.claim, form, self.deadline, {"rate": rate}) for rate in found]

    def proof(self, effort: int) -> tuple[Prover, Proved] | None:
        for form in self.forms:
            if form not in self._provers:
                self._provers[form] = self._provers_for(form)
            for prover in list(self._provers[form]):
                self.progress = (
                    "a potential exists at each sample of the parameters, but no formula was proved"
                )
                try:
                    if proved := prover.proof(effort):
                        return prover, proved
                    self.progress, self.failing = prover.progress, []
                except NoMultipliersError as error:
                    self._provers[form].remove(prover)
                    samples = list(dict.fromkeys([error.sample, *error.stage.samples]))
                    self.failing = [] if self.claim.contracts else error.stage.region.exact_points(samples)
        return None

    def edge_points(self) -> list[Point]:
        """Where a claim that only just fails is likely to."""
        lemma = sketch(self.claim)
        region = Region(lemma, Space(lemma).ratios)
        return region.exact_points(region.spread(len(region)))
