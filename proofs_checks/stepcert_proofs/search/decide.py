"""Deciding an implication between scalar conditions: by a checked argument, or by a point that breaks it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from flint import fmpq

from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.checker import InvalidCertificateError, check_implication
from stepcert_proofs.kernel.context import FALSE, Fact, Implication
from stepcert_proofs.kernel.polynomials import TooLargeError
from stepcert_proofs.kernel.proofs import Argument, Arguments
from stepcert_proofs.language.exact import Number, Point, evaluate, holds, is_whole
from stepcert_proofs.language.expressions import Expr, parts
from stepcert_proofs.search.cases import Case, CaseTree
from stepcert_proofs.search.points import small_point
from stepcert_proofs.search.samples import spread
from stepcert_proofs.search.search import Search
from stepcert_proofs.search.squares import Squares

# Each round allows more nested case splits, and gives z3 more seconds on what it has not answered.
_ROUNDS = [(-1, 0.5), (0, 0.5), (1, 1), (2, 1), (3, 2), (4, 2), (6, 4), (8, 8), (12, 16), (20, 64), (40, 1e6)]
_PINNED = [("1", "4"), ("1", "1"), ("1/4", "9/16"), ("1", "100"), ("1/100", "1/4")]


class UndecidedError(Exception):
    """Neither a proof nor a counterexample was found. The message says why, and what to try."""


# A search that goes wrong, for whatever reason, must end as undecided.
NO_DECISION = (UndecidedError, OutOfTimeError, TooLargeError, InvalidCertificateError, RecursionError)


@dataclass(frozen=True)
class Decision:
    """One of the two is set."""

    arguments: tuple[Argument, ...] | None = None
    point: Point | None = None


def _open_goals(tree: CaseTree) -> Iterator[tuple[Case, int, Fact]]:
    return (
        (case, i, goal) for case in tree.cases for i, goal in enumerate(case.wanted) if i not in case.shown
    )


class _Decider:
    def __init__(
        self, implication: Implication, deadline: Deadline, whole: Sequence[Expr], exact_roots: bool = True
    ) -> None:
        self.implication, self.whole, self.exact_roots = implication, whole, exact_roots
        self.search = Search(deadline)
        self.tree = CaseTree(implication, self.search, exact_roots)
        self.squares: Sequence[Squares] = ()
        self.unanswered = False  # whether z3 failed to rule out a counter-model in the last round
        self.unusable: set[tuple[Case, int]] = set()
        self.irrational = False  # whether a counter-model needed more than square roots

    def prove(self, depth: int) -> bool:
        prove = partial(self.search.prove_within, depth)
        for case, i, goal in _open_goals(self.tree):
            offered = filter(None, (squares.show(goal, case, prove) for squares in self.squares))
            if (case, i) not in self.unusable and (found := next(offered, None) or prove(goal, case.region)):
                case.shown[i] = found
        return not any(_open_goals(self.tree))

    def refute(self, seconds: float) -> Point | None:
        self.unanswered = False
        for case, i, goal in _open_goals(self.tree):
            if (case, i) in self.unusable:
                continue
            answer = self.search.ask([*case.region.plain, goal.negated], case.region, seconds)
            if model := answer.model or (None if answer.impossible else self._guess(case, goal, seconds)):
                point = small_point(case, goal.negated, model, self.whole, self.search)
                if point is not None and self._breaks(point):
                    return point
                self.unusable.add((case, i))
                self.irrational |= None in model
            self.unanswered |= not (model or answer.impossible)
        return None

    def _guess(self, case: Case, goal: Fact, seconds: float) -> tuple[Number | None, ...] | None:
        """Where z3 is lost: a sample, or its answer with two parameters pinned to squares, as m and L."""
        if sample := case.region.counter_sample(goal):
            return tuple(Fraction(str(value)) for value in sample)
        for values in _PINNED:
            gaps = [x - fmpq(value) for x, value in zip(goal.poly.context().gens()[1:], values, strict=False)]
            pins = [Fact(sign * gap, False) for gap in gaps for sign in (1, -1)]
            facts = [*pins, *case.region.plain, goal.negated]
            if model := self.search.ask(facts, case.region, seconds / len(_PINNED)).model:
                return model
        return None

    def _breaks(self, point: Point) -> bool:
        admitted = holds(self.implication.hypotheses, point) and all(
            is_whole(evaluate(e, point)) for e in self.whole
        )
        return admitted and not all(holds(goal, point) for goal in self.implication.goals)


def decide(
    implication: Implication,
    deadline: Deadline,
    whole: Sequence[Expr] = (),
    hints: Sequence[Expr] = (),
    exact_roots: bool = True,
    squares: Sequence[Squares] = (),
    checked: bool = True,
) -> Decision:
    """Without `exact_roots`, a square root is only bounded from below, and no counterexample is sought.

    Turn `checked` off only for arguments that go into a certificate which the kernel checks as a whole.
    """
    decider = _Decider(implication, deadline, whole, exact_roots)
    decider.squares, ratios = squares, implication.ratios()
    decider.search.hints = [ratios.ratio(h)[0] for h in hints if not h.branches and _within(h, ratios.known)]
    silent = False
    try:
        for depth, seconds in _ROUNDS:
            if decider.prove(depth):
                arguments = decider.tree.arguments()
                if checked:
                    check_implication(implication, arguments)
                return Decision(arguments=arguments)
            if exact_roots and (point := decider.refute(seconds)) is not None:
                return Decision(point=point)
            if decider.unusable and not decider.unanswered:
                raise UndecidedError(
                    "it fails for some real parameters, but none were found that give an instance "
                    "(dimension and batch must be whole); treat the small whole values as claims of their own"
                )
            silent = exact_roots and not decider.unanswered
    except OutOfTimeError as error:
        raise UndecidedError(f"{_SOLVER_ALONE}, and {error}" if silent else str(error)) from None
    raise UndecidedError(f"{_SOLVER_ALONE}; offer hints, or split the range of a parameter into two claims")


_SOLVER_ALONE = "z3 sees no counterexample, but no certificate was found to confirm that"


def _within(hint: Expr, known: Mapping[Expr, object]) -> bool:
    return all(part in known for part in parts(hint) if part.op == "sqrt")


def find_point(
    variables: Sequence[str], condition: Expr, deadline: Deadline, whole: Sequence[Expr] = ()
) -> Point | None:
    """A point with small numbers that satisfies the condition, or None if z3 says that there is none."""
    decider = _Decider(Implication(variables, condition, [FALSE]), deadline, whole)
    for _, seconds in _ROUNDS:
        if (point := decider.refute(seconds)) is not None:
            return point
        if not (decider.unanswered or decider.irrational) and (whole or not decider.unusable):
            return None
    raise UndecidedError(
        "z3 could not find parameters in square roots, nor rule them out; simplify the claim"
    )


def sampled_points(variables: Sequence[str], condition: Expr, whole: Sequence[Expr] = ()) -> Iterator[Point]:
    """Those of a fixed spread of points that satisfy the condition; it needs no solver."""
    for sample in spread(len(variables)):
        point = {name: Fraction(int(v.p), int(v.q)) for name, v in zip(variables, sample, strict=True)}
        if holds(condition, point) and all(is_whole(evaluate(expr, point)) for expr in whole):
            yield point


def follows_directly(implication: Implication, deadline: Deadline) -> bool:
    """Whether the direct search proves it: a quick test for choosing among forms, not a verdict."""
    return _Decider(implication, deadline, (), exact_roots=False).prove(-1)


def prove(implication: Implication, deadline: Deadline, fault: str, exact_roots: bool = True) -> Arguments:
    """Arguments, not yet checked, for what should be true; `fault` says what it means if it is not."""
    if (arguments := decide(implication, deadline, exact_roots=exact_roots, checked=False).arguments) is None:
        raise UndecidedError(fault)
    return arguments
