"""Where on a plane of parameters a claim is proved, and where it is refuted."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from math import inf
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcert_numerics.saving import save_figure
from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.grids import Axis, Cell, Grid, Mark
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.rates import RateCertificate
from stepcert_proofs.kernel.steps import StepCertificate
from stepcert_proofs.language.exact import Number, Point, evaluate, holds, sign, tidy
from stepcert_proofs.language.lemma.claim import AUTO, AnyClaim, LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, sketch
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation.printing import text, worded
from stepcert_proofs.results.lemma_rate import lemma_rate
from stepcert_proofs.search.lemma.attempts import growing
from stepcert_proofs.search.marking import FamilyMarker, LemmaMarker
from stepcert_proofs.search.planes import Plane
from stepcert_theory.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Progress = Callable[[float], None]

_SPOTS = 5  # along each axis
_NO_GAP = 1e-3


@dataclass(frozen=True)
class Region(Grid):
    outcome: Any = field(default=None, repr=False)  # of sharpest or rate

    def __str__(self) -> str:
        counts = Counter(self.marks.values())
        spans = " and ".join(f"{len(axis.values)} values of {axis.name}" for axis in self.axes)
        found = "; ".join(f"{mark}: {counts[mark]}" for mark in Mark if counts[mark])
        return f"{self.label}, at {spans}\n  {found}" + (f"\n  Note: {self.note}." if self.note else "")

    def plot(self, path: str | PathLike[str] | None = None) -> Figure:
        """A Matplotlib figure, which is also saved if there is a path."""
        from stepcert_proofs.rendering.regions import region_figure

        figure = region_figure(self)
        if path:
            save_figure(figure, Path(path))
        return figure

    def to_json(self) -> dict[str, Any]:
        def table(entry: Callable[[Cell], object]) -> list[list[object]]:
            columns, rows = (range(len(axis.values)) for axis in self.axes)
            return [[entry((i, j)) for j in rows] for i in columns]

        def exact(numbers: Mapping[Cell, Number]) -> list[list[object]] | None:
            return table(lambda cell: str(numbers[cell]) if cell in numbers else None) if numbers else None

        return {
            "axes": [{"name": axis.name, "values": list(map(str, axis.values))} for axis in self.axes],
            "at": dict(self.at),
            "marks": table(self.marks.__getitem__),
            "when": table(self.within.__contains__) if self.when else None,
            "rates": exact(self.rates),
            "lower": exact(self.lower),
            "note": self.note,
        }


def parsed(claim: AnyClaim) -> Lemma | Statement:
    return sketch(claim) if isinstance(claim, LemmaClaim) else parse_claim(claim)


def _covers(certificates: Iterable[object]) -> list[Lemma | Statement]:
    """What is proved wherever it admits the parameters. Certificates of failure cover nothing."""
    return [
        each.lemma if isinstance(each, LemmaCertificate) else parse_claim(each.claim)
        for each in certificates
        if isinstance(each, LemmaCertificate | Certificate | StepCertificate | RateCertificate)
    ]


def _least_rate(covers: Sequence[Lemma | Statement], point: Point) -> Number | None:
    bounds = (
        cover.recursion if isinstance(cover, Lemma) else cover for cover in covers if cover.admits(point)
    )
    rates = [evaluate(bound.rate, point) for bound in bounds if bound]
    return min(rates, key=float) if rates[1:] else next(iter(rates), None)


def _contracts(rate: Number | None) -> bool:
    return rate is not None and sign(rate) >= 0 and sign(1 - rate) > 0


class _Survey:
    """One claim on one plane."""

    def __init__(
        self, claim: AnyClaim, plane: Plane, is_proved: Callable[[Point], bool], time_limit: float
    ) -> None:
        self.claim, self.plane, self.deadline = claim, plane, Deadline(time_limit)
        free, when = replace(claim, when=None, shape=None), parsed(claim).when
        self.marker = LemmaMarker(free, self.deadline) if isinstance(free, LemmaClaim) else FamilyMarker(free)
        self.note: str | None = None

        def is_within(point: Point) -> bool:
            return bool(claim.when) and holds(when, point)

        def is_wanted(point: Point) -> bool:
            with suppress(OutOfTimeError):
                return is_proved(point) or is_within(point) or self.marker.suffices(point)
            return False

        self.axes = across, up = plane.axes(is_wanted)
        self.marks = dict.fromkeys(product(range(len(across.values)), range(len(up.values))), Mark.OUTSIDE)
        self.points = {
            (i, j): point
            for i, j in self.marks
            if (point := plane.point({across.name: across.values[i], up.name: up.values[j]}))
        }
        if not self.points:
            raise InputError(
                "no cell of the plot meets the claim's hypotheses; change the axes, their ranges, or the "
                "values of the other parameters"
            )
        self.within = frozenset(cell for cell, point in self.points.items() if is_within(point))
        self.marks |= {c: Mark.PROVED if is_proved(p) else Mark.UNDECIDED for c, p in self.points.items()}

    def mark_the_rest(self, progress: Progress) -> None:
        """In lines along the step."""
        fixed = int(self.axes[0].name == self.plane.step)
        count = len(self.axes[fixed].values)
        open_cells = [cell for cell, mark in self.marks.items() if mark == Mark.UNDECIDED]
        try:
            for n in range(count):
                self.deadline.remaining()
                line = [cell for cell in open_cells if cell[fixed] == n]
                self.marks.update(zip(line, self.marker.marks([self.points[c] for c in line]), strict=True))
                progress((n + 1) / count)
        except OutOfTimeError:
            self.note = "the time limit ran out, which left cells undecided; raise it, or take fewer cells"

    def region(self, question: str, outcome: object, **rates: Any) -> Region:
        at = {name: text(rule) for name, rule in self.plane.others.items()}
        return Region(
            *(self.claim.label, question, self.axes, at, self.marks, self.claim.when, self.within),
            **rates,
            note=self.note,
            outcome=outcome,
        )


def _contraction(claim: AnyClaim) -> str:
    if not isinstance(claim, LemmaClaim):
        return "Does one step contract?"
    return f"Does {'some' if claim.potential == AUTO else 'the given'} potential contract?"


@worded()
def step_region(
    claim: AnyClaim, plane: Plane, outcomes: Sequence[Any], time_limit: float, progress: Progress
) -> Region:
    """The outcomes, of `sharpest` first, hold certificates of this claim that the kernel has checked."""
    covers = _covers(certificate for outcome in outcomes for certificate in outcome.certificates)
    survey = _Survey(claim, plane, lambda point: any(cover.admits(point) for cover in covers), time_limit)
    survey.mark_the_rest(progress)
    question = f"Does the rate {claim.rate} hold?" if claim.rate else "Does the inequality hold?"
    return survey.region(_contraction(claim) if claim.contracts else question, outcomes[0])


def _spots(axes: Sequence[Axis]) -> list[Cell]:
    across, up = ({(2 * n + 1) * len(a.values) // (2 * _SPOTS) for n in range(_SPOTS)} for a in axes)
    return sorted(product(across, up))


def _rate_at(claim: LemmaClaim, point: Point, deadline: Deadline) -> Number | None:
    """By a certificate for this one point."""
    pins = [f"({claim.given})"] * bool(claim.given) + [f"{name} == {value}" for name, value in point.items()]
    seconds = min(deadline.remaining(), deadline.seconds / 5)
    return _least_rate(
        _covers(lemma_rate(replace(claim, given=" and ".join(pins)), seconds).certificates), point
    )


@worded()
def rate_region(
    claim: AnyClaim, plane: Plane, outcomes: Sequence[Any], time_limit: float, progress: Progress
) -> Region:
    """The outcomes, of `rate` first, hold certificates of rates that the kernel has checked."""
    covers = _covers(certificate for outcome in outcomes for certificate in outcome.certificates)
    asked = replace(
        claim, rate=None, offset=claim.offset if isinstance(claim, LemmaClaim) else None, contracts=True
    )

    @cache  # a rate with roots is slow to evaluate
    def least(**point: Number) -> Number | None:
        return _least_rate(covers, point)

    survey = _Survey(asked, plane, lambda point: _contracts(least(**point)), time_limit)
    rates = {c: rate for c, p in survey.points.items() if (rate := least(**p)) is not None}
    if not isinstance(claim, LemmaClaim):
        survey.mark_the_rest(progress)
        name = "the tight rate" + " (each rate above it holds)" * (claim.family == "sgd-moment")
        return survey.region(_contraction(claim), outcomes[0], rates=rates, rate_name=name)
    survey.mark_the_rest(lambda share: progress(share / 2))
    lower: dict[Cell, Number] = {}
    free = replace(claim, when=None, shape=None, contracts=False, rate="0")
    spots, deadline = tuple(c for c in _spots(survey.axes) if c in survey.points), Deadline(time_limit)
    try:
        for cell in spots:  # these come first, since they are quick
            run = growing(free, [survey.points[cell]], deadline)
            if run and run.instance.parameters == survey.points[cell]:
                lower[cell] = tidy(run.factor)
        for n, cell in enumerate(spots, start=1):
            known = float(rates.get(cell, inf))
            has_room = float(lower.get(cell, 0)) < min(known - _NO_GAP, 1)
            found = _rate_at(free, survey.points[cell], deadline) if has_room else None
            if found is not None and float(found) < known:
                rates[cell] = found
            if _contracts(rates.get(cell)):
                survey.marks[cell] = Mark.PROVED
            progress((1 + n / len(spots)) / 2)
    except OutOfTimeError:
        survey.note = survey.note or "the time limit ran out before all rates were bounded; raise it"
    return survey.region(
        _contraction(claim), outcomes[0], rates=rates, rate_name="the proved rate", lower=lower, spots=spots
    )
