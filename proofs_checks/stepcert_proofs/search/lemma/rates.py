"""The best rate for a lemma: a formula or a number that is proved, and a run that bounds it from below."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.refutation import Refutation
from stepcert_proofs.language.exact import Point, describe, evaluate
from stepcert_proofs.language.expressions import ONE, symbol
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.constants import written
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError
from stepcert_proofs.search.lemma.attempts import certified, growing, try_to_prove
from stepcert_proofs.search.lemma.formulas import envelope, fits
from stepcert_proofs.search.lemma.potentials import Rates, forms_for, prover_for
from stepcert_proofs.search.lemma.proving import NoMultipliersError
from stepcert_proofs.search.lemma.region import Floats
from stepcert_proofs.search.lemma.templates import Template
from stepcert_proofs.search.lemma.validation import prove_meaning, require_parameters
from stepcert_theory.errors import InputError

_SAMPLES = 24
_LARGEST = 256  # of a rate that helps to fit a formula
_MARGINS = (3e-6, 8e-6, 4e-5, 3e-4, 3e-3, 3e-2)  # above the estimate, for a proof with room to round


@dataclass(frozen=True)
class BestRate:
    certificate: LemmaCertificate  # its claim states the rate
    excess: float  # by floats: the most by which the facts allow a smaller rate, at the samples
    lower: Refutation | None = None  # a run that grows by its `factor`


def _least(rates: Rates, points: list[dict[str, Fraction]], bits: int) -> Floats:
    """Infinite where no rate passes."""
    tops = np.full(len(points), np.inf)
    for top in (1, 16, _LARGEST) if points[1:] else (1, 16, 1e6):
        if (left := np.flatnonzero(np.isinf(tops))).size:
            tops[left[rates.tester.passing([points[n] | {rates.name: Fraction(top)} for n in left])]] = top
    if (found := np.flatnonzero(np.isfinite(tops))).size:
        bits += int(np.log2(tops[found].max()))
        tops[found] = rates.tester.crossings(
            [points[n] for n in found], rates.name, tops[found], np.zeros(len(found)), bits
        )[0]
    return tops


def _at_one_point(
    claim: LemmaClaim, form: Template | None, estimate: float, deadline: Deadline
) -> BestRate | None:
    simple = Fraction(estimate).limit_denominator(100)
    options = [simple] * bool(abs(simple - estimate) < 2e-6)
    options += [Fraction(ceil((estimate + margin) * 10**6), 10**6) for margin in _MARGINS]
    for rate in options:
        stated = replace(claim, rate=text(written(rate)))
        prover = prover_for(stated, form, deadline)
        with suppress(NoMultipliersError):
            if proved := prover.at_one_point():
                return BestRate(
                    certified(stated, proved, prover.region(), deadline), max(float(rate) - estimate, 0)
                )
    return None


def _formulas(
    claim: LemmaClaim,
    rates: Rates,
    points: list[dict[str, Fraction]],
    least: Floats,
) -> Iterator[str]:
    tester, setting = rates.tester, rates.tester.prover.setting
    guesser = tester.guesser(tester.at(points), rates.name)
    step = symbol(tester.prover.lemma.variables[0]) * next(iter(tester.prover.constants("highest")), ONE)
    order = np.argsort([float(evaluate(step, point)) for point in points], kind="stable").tolist()
    fit = fits(guesser, np.zeros(guesser.units.of_variables.shape[1]), setting.space.one)
    if exact := envelope(
        "max", least, 2e-5 * np.maximum(least, 1), order, fit, guesser, setting.namer.scalar
    ):
        yield text(exact)
    if (least < 1).all():
        for share, losses in ((1.0, (1.4, 2.8)), (0.6, (8, 40, 300)))[claim.potential == AUTO :]:
            yield from (text(1 - gain) for gain in rates.short_gains(share, losses))


def _for(claim: LemmaClaim, deadline: Deadline) -> tuple[BestRate | None, list[Point]]:
    form = forms_for(claim)[-1]
    rates = Rates(claim, form, deadline)
    points = rates.points[:_SAMPLES]
    least, plain = _least(rates, points, 20), [rates.plain(point) for point in points]
    if np.isinf(least).mean() > 0.6:
        return None, plain
    points, least = [p for p, rate in zip(points, least, strict=True) if rate < np.inf], least[least < np.inf]
    if len(rates.points) == 1:
        return _at_one_point(claim, form, float(least[0]), deadline), plain
    for formula in _formulas(claim, rates, points, least):
        if certificate := try_to_prove(replace(claim, rate=formula), deadline, 0.25, efforts=2):
            assert certificate.lemma.recursion
            values = np.array([float(evaluate(certificate.lemma.recursion.rate, point)) for point in points])
            return BestRate(certificate, float((values - least).max())), plain
    return None, plain


def find_rate(claim: LemmaClaim, deadline: Deadline) -> BestRate:
    """For every step that `given` allows; if no formula fits them all, for those that `when` allows too."""
    if not claim.update:
        raise InputError("rate needs the form with update and potential in place of show")
    asked = replace(claim, rate="1", contracts=False, shape=None)
    lemma = sketch(asked)
    prove_meaning(lemma, deadline)
    require_parameters(lemma, deadline)
    for when in dict.fromkeys((None, claim.when)):
        with suppress(*(NO_DECISION if when != claim.when else ())):
            found, points = _for(replace(asked, when=when), deadline)
            if found:
                near = min(
                    filter(found.certificate.lemma.admits, points),
                    key=lambda p: len(describe(p)),
                    default=None,
                )
                lower = (
                    growing(replace(found.certificate.claim, rate="0"), [near], deadline) if near else None
                )
                return replace(found, lower=lower)
    raise UndecidedError(
        "no formula for the rate was proved; bound the step with when, or fix the parameters in given, as in "
        "eta == 1/L and L == 10*m and m == 1"
    )
