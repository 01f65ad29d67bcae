"""The largest step for a lemma: a formula or a constant that is proved, and an instance just past it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor, log10

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.refutation import Refutation
from stepcert_proofs.language.exact import Point, describe, evaluate, holds
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, all_of, names, symbol
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import parse_scalar, sketch
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.search.constants import largest_constant, written
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, find_point
from stepcert_proofs.search.lemma.attempts import growing, try_to_prove, try_to_refute
from stepcert_proofs.search.lemma.formulas import below, envelope, fits
from stepcert_proofs.search.lemma.potentials import forms_for, prover_for
from stepcert_proofs.search.lemma.region import Floats, rational
from stepcert_proofs.search.lemma.thresholds import Tester
from stepcert_proofs.search.lemma.validation import prove_meaning, require_parameters, require_rate
from stepcert_theory.errors import InputError

_SAMPLES = 16
_SHORTEST, _LONGEST = 1e-7, 1e4  # steps that are tried, in units of 1/L
_LONGEST_FORMULA = 120
_PAST = (
    Fraction(1001, 1000),
    Fraction(101, 100),
    Fraction(11, 10),
    Fraction(3, 2),
    Fraction(3),
    Fraction(10),
)


@dataclass(frozen=True)
class Limit:
    certificate: LemmaCertificate  # its `when` is the step size <= or < the limit, or None for every step
    constant: Fraction | None = None  # of the shape
    loss: float = 1  # by floats: the most by which the facts allow longer steps, at the samples
    beyond: Refutation | None = None


def scaled_shape(constant: Fraction, shape: Expr) -> Expr:
    factor = written(constant)
    if factor.op == "/":
        return simplified(factor * shape)
    return factor * shape.args[0] / shape.args[1] if shape.op == "/" else factor * shape


def checked_shape(shape: Expr, variables: Sequence[str], hypotheses: Expr, deadline: Deadline) -> Expr:
    if variables[0] in names(shape):
        raise InputError(f"shape holds the step size {variables[0]}; write one such as 1/L")
    if (point := find_point(variables, all_of([hypotheses, Expr("<=", shape, ZERO)]), deadline)) is not None:
        place = describe({name: point[name] for name in names(shape)})
        raise InputError(f"shape is not positive{f' at {place}' if place else ''}; exclude that in given")
    return shape


class _Finder:
    def __init__(self, claim: LemmaClaim, deadline: Deadline) -> None:
        self.claim, self.deadline = replace(claim, when=None, shape=None), deadline
        self.lemma = lemma = sketch(self.claim)
        self.step, self.is_open = lemma.variables[0], claim.potential == AUTO
        require_parameters(lemma, deadline)
        prove_meaning(stated := sketch(claim), deadline)
        is_bound = stated.when.op in ("<", "<=") and stated.when.args[0] == symbol(self.step)
        self.own = [stated.when.args[1]] if is_bound and self.step not in names(stated.when.args[1]) else []
        self.shape = claim.shape and checked_shape(
            parse_scalar(claim.shape, lemma, "shape"), lemma.variables, lemma.hypotheses, deadline
        )
        found = {"rate": "1"} if claim.contracts else {}
        closed = replace(self.claim, contracts=False, **found)  # type: ignore[arg-type]
        self.tester = Tester(prover_for(closed, forms_for(closed)[-1], deadline))
        others = {
            tuple(v for name, v in p.items() if name != self.step): p
            for p in reversed(self.tester.inner_points())
        }
        self.points = list(reversed(others.values()))

    def at(self, expr: Expr, points: Sequence[Point]) -> Floats:
        return np.array([float(evaluate(expr, point)) for point in points])

    def stepped(self, points: Sequence[Point], steps: Floats) -> list[Point]:
        return [{**point, self.step: Fraction(step)} for point, step in zip(points, steps, strict=True)]

    def limits(self, points: Sequence[Point], bits: int) -> Floats:
        """Infinite where the longest step passes."""
        highest = self.tester.prover.constants("highest")
        unit = self.at(
            self.shape or (ONE / (highest[0] + Expr("number", value=Fraction(1, 10**9))) if highest else ONE),
            points,
        )
        good, bad = self.tester.crossings(
            points, self.step, unit * _SHORTEST, unit * _LONGEST, bits, geometric=True
        )
        for n in np.flatnonzero(good < unit * _SHORTEST * 10)[:1]:
            place = describe({name: value for name, value in points[n].items() if name != self.step})
            where = f" at {place}" if place else ""
            raise UndecidedError(
                f"by a numerical test the facts give no range of short steps{where}; run verify with a "
                "condition there to see why, and ask for less or exclude it in given"
            )
        return np.where(bad >= unit * _LONGEST * 0.999, np.inf, good)

    def bounded(self, limit: Expr | None, strict: bool = False) -> LemmaClaim:
        return replace(
            self.claim, when=text(Expr("<" if strict else "<=", symbol(self.step), limit)) if limit else None
        )

    def proved(self, limit: Expr | None, efforts: int = 1) -> LemmaCertificate | None:
        """A step that only just contracts may have to be left out."""
        tries = (
            self.bounded(limit, strict)
            for strict in (False, True)[: 1 + bool(self.claim.contracts and limit)]
        )
        return next(
            filter(None, (try_to_prove(claim, self.deadline, 0.25, efforts) for claim in tries)), None
        )

    def of_shape(self, shape: Expr) -> Limit:
        points = self.points[: _SAMPLES // 2]
        ratios = self.limits(points, 18) / self.at(shape, points)
        if np.isfinite(ratios.min()):
            passing = self.tester.passing(
                self.stepped(self.points, ratios.min() * 0.9999 * self.at(shape, self.points))
            )
            if worse := [point for point, passes in zip(self.points, passing, strict=True) if not passes][
                :_SAMPLES
            ]:
                points, ratios = (
                    points + worse,
                    np.append(ratios, self.limits(worse, 18) / self.at(shape, worse)),
                )
        elif certificate := self.proved(None, efforts=2):
            return Limit(certificate)
        cap = min(float(ratios.min()), _LONGEST)
        found = largest_constant(
            lambda c: self.proved(scaled_shape(c, shape), 1 + (c > 0.995 * cap)),
            self.deadline,
            cap,
            bold=not self.is_open,
        )
        if not found:
            raise UndecidedError(
                f"the constant seems to be about {cap:.3g}, but none was proved; raise the time limit, or "
                "fix a parameter"
            )
        worst = [points[n] for n in np.argsort(ratios, kind="stable")[:4]]
        return self.finished(found[1], worst, cap / float(found[0]), found[0])

    def _formulas(self, points: list[Point], limits: Floats) -> Iterator[Expr]:
        setting = self.tester.prover.setting
        guesser = self.tester.guesser(self.tester.at(points), self.step)
        unit = guesser.units.of_variables[0]
        if not self.is_open:
            order = np.argsort(
                limits * self.at(next(iter(self.tester.prover.constants("highest")), ONE), points),
                kind="stable",
            ).tolist()
            exact = envelope(
                "min",
                limits,
                3e-5 * limits,
                order,
                fits(guesser, unit, setting.space.one),
                guesser,
                setting.namer.scalar,
            )
            if exact and len(text(exact)) <= _LONGEST_FORMULA:
                yield exact
        share, losses = (0.5, (4, 50)) if self.is_open else (1.00003, (1.4, 2.8, 8, 50))
        short = [*self.own, *below(limits * share, guesser, unit, losses, setting.namer.scalar)]
        yield from sorted(
            dict.fromkeys(short), key=lambda formula: np.log(limits / self.at(formula, points)).mean()
        )
        yield from below(limits / 10, guesser, unit, (8, 300), setting.namer.scalar)

    def in_closed_form(self) -> Limit:
        limits = self.limits(points := self.points[:_SAMPLES], 24)
        if np.isinf(limits).all() and (certificate := self.proved(None, efforts=2)):
            return Limit(certificate)
        finite = [point for point, limit in zip(points, limits, strict=True) if np.isfinite(limit)]
        limits = limits[np.isfinite(limits)]
        for n, formula in enumerate(self._formulas(list(finite), limits) if finite else ()):
            if all(
                self.tester.passing(self.stepped(self.points, 0.9999 * self.at(formula, self.points)))
            ) and (certificate := self.proved(formula, efforts=1 + (n == 0))):
                ratios = limits / self.at(formula, finite)
                order = sorted(
                    range(len(finite)), key=lambda k: (round(float(ratios[k]), 2), len(describe(finite[k])))
                )
                loss = float(ratios.max()) if len(finite) == len(points) else np.inf
                return self.finished(certificate, [finite[k] for k in order[:4]], loss)
        raise UndecidedError('no formula for the limit was proved; give a shape, such as shape = "1/L"')

    def finished(
        self,
        certificate: LemmaCertificate,
        points: list[Point],
        loss: float,
        constant: Fraction | None = None,
    ) -> Limit:
        """With the instance nearest past the limit. A run that grows says more than a step that fails."""
        limit, beyond = certificate.lemma.when.args[1], None
        with suppress(*NO_DECISION):
            for factor in _PAST:
                moved = ({**p, self.step: _rounded_up(rational(evaluate(limit, p)), factor)} for p in points)
                past = [p for p in moved if self.lemma.admits(p) and not holds(certificate.lemma.when, p)]
                if past and not all(self.tester.passing(past)):
                    run = growing(self.claim, past, self.deadline) if self.claim.update else None
                    if beyond := run or (
                        None if self.is_open else try_to_refute(self.claim, past, self.deadline)
                    ):
                        break
        return Limit(certificate, constant, loss, beyond)


def _rounded_up(limit: Fraction, factor: Fraction) -> Fraction:
    """A short decimal that is about this factor past the limit."""
    unit = Fraction(10) ** floor(log10(limit * (factor - 1) / 2))
    return ceil(limit * factor / unit) * unit


def find_limit(claim: LemmaClaim, deadline: Deadline) -> Limit:
    require_rate(claim)
    finder = _Finder(claim, deadline)
    return finder.of_shape(finder.shape) if finder.shape else finder.in_closed_form()
