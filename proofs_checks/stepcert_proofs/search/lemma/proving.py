"""The search for a lemma's proof: in one piece if it can be, and else in cases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.lemma.checker import case_implication
from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.kernel.lemma.proofs import Case, Identity, Proof, Split
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.kernel.polynomials import Poly, TooLargeError, key
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.expressions import BRANCHING, ZERO, Expr, parts
from stepcert_proofs.language.lemma.assumptions import InClass
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.statement import Lemma, curvature, parse_lemma, parse_scalar
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import shortest
from stepcert_proofs.search.decide import Decision, UndecidedError, decide, find_point
from stepcert_proofs.search.lemma.facts import bounds_a_square, candidates
from stepcert_proofs.search.lemma.goals import Goals
from stepcert_proofs.search.lemma.identities import NeedsSplitError
from stepcert_proofs.search.lemma.naming import Namer
from stepcert_proofs.search.lemma.region import Region
from stepcert_proofs.search.lemma.selection import InfeasibleError
from stepcert_proofs.search.lemma.stage import Setting, Solution, Stage

type Conditions = tuple[Expr, ...]
type Fill = Callable[[Mapping[str, Expr]], Lemma]  # the lemma with these values for its unknowns

_SECONDS_FOR_SIGNS = (1.0, 2.0, 6.0)  # by effort
_DEEPEST = 5


@dataclass(frozen=True)
class Proved:
    lemma: Lemma  # with no unknown left
    proof: Proof


class NoMultipliersError(Exception):
    """At the sample, and perhaps at others of the stage, the facts do not give the goal."""

    def __init__(self, stage: Stage, sample: int) -> None:
        self.stage, self.sample = stage, sample


class Prover:
    def __init__(
        self, lemma: Lemma, deadline: Deadline, hints: Sequence[Expr] = (), fill: Fill | None = None
    ) -> None:
        self.lemma, self.deadline, self.hints, self.fill = lemma, deadline, hints, fill
        self.premises, space = premises(lemma), Space(lemma, hints)
        namer, offered = Namer(space), [space.scalar(hint) for hint in hints]
        facts = candidates(lemma, self.premises, space, namer)
        self.setting = Setting(space, namer, Goals(lemma, space), facts, offered, deadline)
        self.progress = "no facts were chosen"  # how far the search came, for an undecided verdict
        self.doubts: list[Point] = []  # where multipliers that fit all samples failed
        self._regions: dict[Conditions, Region] = {}
        self._stages: dict[Conditions, Stage] = {}
        self._proved: dict[Conditions, Proved] = {}

    @classmethod
    def of(cls, lemma: Lemma, deadline: Deadline) -> Prover:
        """With the claim's own hints, and its own unknowns to find."""

        def fill(values: Mapping[str, Expr]) -> Lemma:
            return parse_lemma(lemma.claim, {**lemma.found, **{name: text(e) for name, e in values.items()}})

        hints = [parse_scalar(hint, lemma, "hints") for hint in lemma.claim.hints]
        return cls(lemma, deadline, hints, fill if lemma.unknowns else None)

    def hard_samples(self) -> list[int]:
        """Of the whole region, those that the search last stumbled on first."""
        return self._stages[()].samples if () in self._stages else list(range(len(self.region())))

    def region(self, conditions: Conditions = ()) -> Region:
        if conditions not in self._regions:
            region = self._regions[conditions] = Region(self.lemma, self.setting.space.ratios, conditions)
            if not region and (point := find_point(self.lemma.variables, region.hypotheses, self.deadline)):
                region.add(point)
        return self._regions[conditions]

    def stage(self, conditions: Conditions = ()) -> Stage:
        if conditions not in self._stages:
            self._stages[conditions] = Stage(self.setting, self.region(conditions))
        return self._stages[conditions]

    def proof(self, effort: int, conditions: Conditions = ()) -> Proved | None:
        """Raises NoMultipliersError where no effort can help."""
        if conditions not in self._proved and (found := self._attempt(effort, conditions)):
            self._proved[conditions] = found
        return self._proved.get(conditions)

    def at_one_point(self) -> Proved | None:
        """Where the parameters are fixed: by rounding with all facts, and else as any other."""
        stage = self.stage()
        for solution in stage.rounded(stage.selector.complete()):
            lemma = self.fill(stage.found(solution)) if self.fill else self.lemma
            if proof := self._certified(lemma, stage, solution, (), 0):
                return Proved(lemma, proof)
        return self.proof(0)

    def _attempt(self, effort: int, conditions: Conditions) -> Proved | None:
        if not (region := self.region(conditions)):
            empty = Case((), (Identity(),) * len(self.lemma.goals))
            signs = self._signs(
                case_implication(self.lemma, self.premises, conditions, empty), effort
            ).arguments
            return Proved(self.lemma, replace(empty, signs=signs)) if signs else None
        if not self.fill and (branch := next(self._changing_sign(self._branches(), region), None)):
            return self._split(branch, effort, conditions)
        stage = self.stage(conditions)
        try:
            for solution in stage.solutions(effort):
                lemma = self.fill(stage.found(solution)) if self.fill else self.lemma
                if proof := self._certified(lemma, stage, solution, conditions, effort):
                    return Proved(lemma, proof)
            if self.progress == "no facts were chosen":
                self.progress = (
                    "multipliers exist at each sample of the parameters, but no formula for them was found"
                )
        except InfeasibleError as error:
            edges = (poly for poly in self.degenerate(region) if not region.of_poly(poly)[error.sample])
            if (edge := next(edges, None)) is None:
                raise NoMultipliersError(stage, error.sample) from None
            return self._split(-edge, effort, conditions)
        return self._in_cases(effort, conditions, region)

    def _in_cases(self, effort: int, conditions: Conditions, region: Region) -> Proved | None:
        edges = [-poly for poly in self.degenerate(region)]
        if effort > len(conditions):
            edges += [-poly for poly in self._edges(region.sampler.boundaries, region)]
            edges += self._changing_sign(self._turning_points(), region)
        tried = {key(poly): poly for poly in edges}.values()
        return next(filter(None, (self._split(on, max(effort - 1, 0), conditions) for on in tried)), None)

    def _split(self, on: Poly, effort: int, conditions: Conditions) -> Proved | None:
        """The negative side goes first, and settles the unknowns: the other is often just an edge."""
        if len(conditions) >= _DEEPEST:
            return None
        written, sides = self._sides(on, conditions)
        if not (negative := self.proof(effort, sides[1])):
            return None
        rest = Prover(negative.lemma, self.deadline, self.hints) if self.fill else self
        try:
            nonnegative = rest.proof(effort, sides[0]) or rest.proof(max(effort, 1), sides[0])
        except NoMultipliersError:
            if rest is self:
                raise
            return None
        return nonnegative and Proved(negative.lemma, Split(written, nonnegative.proof, negative.proof))

    def _sides(self, on: Poly, conditions: Conditions) -> tuple[Expr, tuple[Conditions, Conditions]]:
        written = shortest(self.setting.space.ratios, on)
        return written, ((*conditions, Expr("<=", ZERO, written)), (*conditions, Expr("<", written, ZERO)))

    def _branches(self) -> Iterator[Coefficient]:
        for part in (part for part in self.lemma.parts if part.op in BRANCHING):
            yield self.setting.space.scalar(part.args[0] - part.args[1] if part.args[1:] else part.args[0])

    def constants(self, end: str) -> list[Expr]:
        members = (a for a in self.lemma.assumptions if isinstance(a, InClass))
        return list(dict.fromkeys(bound for a in members if (bound := curvature(a, end)) and bound != ZERO))

    def _turning_points(self) -> Iterator[Coefficient]:
        """Where the worst curvature changes, as at the steps 1/L and 2/(m + L); and the user's hints."""
        step, highest = (
            self.setting.space.scalar(Expr("symbol", name=self.lemma.variables[0])),
            self.constants("highest"),
        )
        one, scalar = self.setting.space.one, self.setting.space.scalar
        yield from self.setting.hints
        yield from self._branches()
        yield from (
            step * scalar(low + high) - one * 2 for low in self.constants("lowest") for high in highest
        )
        yield from (step * scalar(high) - one for high in highest)
        yield from (
            step * step * scalar(low * high) - one for low in self.constants("lowest") for high in highest
        )

    def _changing_sign(self, options: Iterator[Coefficient], region: Region) -> Iterator[Poly]:
        for option in options:
            for factor, _ in (option.top * option.bottom).factor()[1]:
                if (values := region.of_poly(factor)).min() < 0 < values.max():
                    yield factor

    def _edges(self, polys: Sequence[Poly], region: Region) -> Iterator[Poly]:
        """Factors that are 0 at some samples and positive at the others."""
        for factor in (f for poly in polys for f, _ in poly.factor()[1]):
            values = region.of_poly(factor)
            if values.any() and not values.all() and (values.min() >= 0 or values.max() <= 0):
                yield factor * int(np.sign(values.sum()))

    def degenerate(self, region: Region) -> list[Poly]:
        """Edges on which a fact leaves no room, so that multipliers may have no bound near them."""
        space, polys = self.setting.space, []
        for premise in self.premises.values():
            if premise.relation.op == "<=" and (premise.rule == "assumption" or bounds_a_square(premise)):
                polys += [weight.top for weight in space.slack(premise.relation).weights]
            elif premise.rule == "the prox inequality":
                polys += [
                    space.scalar(part.args[1]).top for part in parts(premise.relation) if part.op == "prox"
                ]
        return list({key(poly): poly for poly in self._edges(polys, region)}.values())

    def _signs(self, implication: Implication, effort: int) -> Decision:
        brief = Deadline(min(_SECONDS_FOR_SIGNS[effort], self.deadline.remaining()))
        with suppress(UndecidedError, OutOfTimeError, TooLargeError), brief.watching():
            return decide(implication, brief, checked=False)
        self.deadline.remaining()
        self.progress = (
            "multipliers were found that fit each sample of the parameters, but their signs were not proved"
        )
        return Decision()

    def _certified(
        self, lemma: Lemma, stage: Stage, solution: Solution, conditions: Conditions, effort: int
    ) -> Proof | None:
        region = self.region(conditions)
        for _ in range(4):
            try:
                case = stage.case(solution, region) if region else Case((), (Identity(),) * len(lemma.goals))
            except NeedsSplitError as error:
                if len(conditions) >= _DEEPEST + 2:
                    return None
                written, sides = self._sides(-error.poly, conditions)
                first = self._certified(lemma, stage, solution, sides[0], effort)
                second = first and self._certified(lemma, stage, solution, sides[1], effort)
                return Split(written, first, second) if first and second else None
            decision = self._signs(case_implication(lemma, self.premises, conditions, case), effort)
            if decision.arguments is not None:
                return replace(case, signs=decision.arguments)
            if decision.point is None:
                return None
            self.doubts.append(decision.point)
            known = len(region)
            if region.add(decision.point) < known:
                return None
            sample = stage.region.add(decision.point)
            if solution.fails_at(sample):
                stage.use(sample)
                return None
        return None
