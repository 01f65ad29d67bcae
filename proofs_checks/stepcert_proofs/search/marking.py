"""The cells of a plot that no certificate covers. Only the kernel's replay at a cell marks it refuted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.grids import Mark
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.growth import Growth, Trajectory, grown, trajectory
from stepcert_proofs.kernel.lemma.refutation import Refutation
from stepcert_proofs.kernel.lemma.replay import replay
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, holds
from stepcert_proofs.language.expressions import all_of
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma, sketch
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.lemma.attempts import try_to_refute
from stepcert_proofs.search.lemma.instances.plans import forgiving
from stepcert_proofs.search.lemma.potentials import forms_for, prover_for
from stepcert_proofs.search.lemma.thresholds import Tester
from stepcert_proofs.search.refutation import counterexample_at

_NEARLY_1 = "1 - 1/10^5"


class FamilyMarker:
    def __init__(self, claim: Claim) -> None:
        self.statement, self.is_open = parse_claim(claim), claim.distance == AUTO
        reduction = reduce_claim(self.statement)
        self.definite, self.obligations = all_of(reduction.definite_distance), all_of(reduction.obligations)

    def suffices(self, point: Point) -> bool:
        return holds(self.obligations, point)

    def marks(self, line: Sequence[Point]) -> list[Mark]:
        return list(map(self._mark, line))

    def _mark(self, point: Point) -> Mark:
        # A step that fails in one distance says nothing of the others.
        with suppress(ArithmeticError):
            if not self.is_open and holds(self.definite, point) and counterexample_at(self.statement, point):
                return Mark.REFUTED
        return Mark.SUFFICES if self.suffices(point) else Mark.UNDECIDED


class LemmaMarker:
    def __init__(self, claim: LemmaClaim, deadline: Deadline) -> None:
        self.claim, self.lemma, self.deadline = claim, sketch(claim), deadline
        closed = replace(claim, contracts=False, rate=_NEARLY_1) if claim.contracts else claim
        self.tester: Tester | None = None
        with suppress(*NO_DECISION):
            self.tester = Tester(prover_for(closed, forms_for(closed)[-1], deadline))
        self.latest: Refutation | None = None

    def suffices(self, point: Point) -> bool:
        return self._passing([point])[0]

    def _passing(self, points: Sequence[Point]) -> list[bool]:
        with forgiving():
            if self.tester and points:
                return self.tester.passing(points)
        return [False] * len(points)

    def marks(self, line: Sequence[Point]) -> list[Mark]:
        """An instance that only just breaks the claim mostly breaks it at all longer steps too."""
        marks = [Mark.UNDECIDED] * len(line)
        problem, next_search, pause = None, 0, 1
        with forgiving():
            problem = self.tester.problem(line) if self.tester and line else None
        for n, point in enumerate(line):
            self.deadline.remaining()
            if n and marks[n - 1] == Mark.REFUTED and self._replays(point):
                marks[n] = Mark.REFUTED
            elif self.tester and problem and self.tester.holds(problem, n):
                marks[n] = Mark.SUFFICES
            elif self._replays(point) or ((n >= next_search or n == len(line) - 1) and self._finds(point)):
                marks[n], pause, next_search = Mark.REFUTED, 1, 0
                for earlier in reversed(range(n)):
                    if marks[earlier] != Mark.UNDECIDED or not self._replays(line[earlier]):
                        break
                    marks[earlier] = Mark.REFUTED
            elif n >= next_search:  # a failed search is costly, and its neighbours fail too
                next_search, pause = n + pause, 3 * pause
        return marks

    def _finds(self, point: Point) -> bool:
        found = try_to_refute(self.claim, [point], self.deadline)
        if found and found.instance.parameters == point:
            self.latest = found
            return True
        return False

    @cached_property
    def _ends(self) -> list[Lemma]:
        """The bound is linear in the rate, so what breaks it at 0 and at 1 breaks it in between."""
        rates = [{"rate": rate} for rate in "01"] if self.claim.contracts else [{}]
        return [parse_lemma(self.claim, rate) for rate in rates]

    def _replays(self, point: Point) -> bool:
        """The latest instance at other parameters, with the claim parsed once for all cells."""
        if not self.latest:
            return False
        instance = replace(self.latest.instance, parameters=point)
        with suppress(InvalidCertificateError), forgiving():
            if self.latest.factor is not None:
                return any(
                    run.rules_out_contraction if self.claim.contracts else run.breaks_the_claim
                    for run in _growths(trajectory(self.lemma, instance))
                )
            found = [replay(lemma, instance) for lemma in self._ends]
            return all(each.breaks_the_claim and each.goal == found[0].goal for each in found)
        return False


def _growths(path: Trajectory) -> Iterator[Growth]:
    """Floats suggest the factor. They blur a double root, so the second try leaves more room."""
    largest = float(np.abs(np.roots([float(c) for c in path.polynomial])).max(initial=0))
    factors = (Fraction(largest * (1 - loss)) for loss in (1e-9, 1e-4))
    return (grown(path, factor) for factor in factors if path.reaches(factor))
