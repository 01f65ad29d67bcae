"""The deeper search for a proof: it splits into cases, and lets z3 say which subgoals are worth trying."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, islice

from flint import fmpq

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.context import Fact
from stepcert_proofs.kernel.polynomials import Poly, key
from stepcert_proofs.search import proved, solver
from stepcert_proofs.search.elimination import Bound, Elimination, Prove, is_irreducible
from stepcert_proofs.search.proved import Proved
from stepcert_proofs.search.region import Region
from stepcert_proofs.search.univariate import coefficients, degree, in_basis, pseudo_divide

_SECONDS_A_SUBGOAL = 0.25
_SPLITS_TRIED = 4
_DETOUR_COST = 3  # of any split but the most promising one


class Search(Elimination):
    def __init__(self, deadline: Deadline, hints: Sequence[Poly] = ()) -> None:
        super().__init__(deadline)
        self.hints = hints
        self._answers: dict[frozenset[tuple[str, bool]], tuple[solver.Answer, float]] = {}

    def ask(self, facts: Sequence[Fact], region: Region, seconds: float) -> solver.Answer:
        """z3's answer, whose model joins the samples."""
        name = frozenset((key(fact.poly), fact.strict) for fact in facts)
        answer, patience = self._answers.get(name, (solver.Answer(), 0.0))
        if answer == solver.Answer() and seconds > patience:
            answer = solver.solve(
                facts, facts[0].poly.context().nvars(), min(seconds, self.deadline.remaining())
            )
            self._answers[name] = answer, seconds
            if answer.model and all(hasattr(value, "limit_denominator") for value in answer.model):
                region.pool.append(tuple(fmpq(str(value)) for value in answer.model))
        return answer

    def prove_within(self, depth: int, goal: Fact, region: Region) -> Proved | None:
        """A proof with at most `depth` nested case splits."""
        if (found := self.prove(goal, region)) or depth < 0:
            return found
        name = "deep", str(goal.poly), goal.strict
        remembered: tuple[Proved | None, int] = region.memo.get(name, (None, -1))
        found, searched = remembered
        if found or searched >= depth:
            return found
        region.memo[name] = None, depth
        if not (
            region.counter_sample(goal)
            or self.ask([*region.plain, goal.negated], region, _SECONDS_A_SUBGOAL).model
        ):
            found = next(filter(None, self._moves(depth, goal, region)), None)
            region.memo[name] = found, depth
        return found

    def _moves(self, depth: int, goal: Fact, region: Region) -> Iterator[Proved | None]:
        same, less = partial(self.prove_within, depth), partial(self.prove_within, depth - 1)
        if (
            not (goal.is_false or region.samples)
            and self.ask(region.plain, region, _SECONDS_A_SUBGOAL).impossible
        ):
            falsehood = same(Fact(goal.poly * 0, True), region)
            yield falsehood and proved.absurd(goal.poly, falsehood)
        yield self.by_factors(goal, region, same)
        yield self.by_equation(goal, region, same)
        variables = list(self.variables(goal.poly, region))
        for x in variables:
            yield self.by_bounds(goal, region, x, same if x == variables[0] else less)
        lost = {key(fact.poly): fact for x in variables for fact in self.bounds(region, x).unused}
        for fact in lost.values():
            yield self._by_exchange(goal, region, fact, less)
        for fact in region.facts:
            for x in variables:
                yield self._by_division(goal, region, fact, x, self.prove if depth < 2 else less)
        for rank, on in enumerate(
            islice(self._open_splits(goal, region, variables), _SPLITS_TRIED if depth else 0)
        ):
            if (left := depth - (_DETOUR_COST if rank else 1)) >= -1:
                yield self.by_split(goal, region, on, partial(self.prove_within, left))

    def _by_exchange(self, goal: Fact, region: Region, fact: Proved, prove: Prove) -> Proved | None:
        """Assume that the goal fails and contradict a fact that could not serve as a bound."""
        others = region.having(other for other in region.facts if other is not fact)
        if goal.is_false:
            opposite = prove(fact.fact.negated, others)
            return opposite and proved.absurd(goal.poly, proved.summed(fact, opposite))
        opposite = prove(fact.fact.negated, self.assuming(others, goal.negated))
        return opposite and proved.by_contradiction(goal, proved.summed(fact, opposite))

    def _by_division(self, goal: Fact, region: Region, fact: Proved, x: int, prove: Prove) -> Proved | None:
        """The goal as a multiple of a fact, plus a rest of lower degree."""
        if not 0 < degree(fact.poly, x) <= degree(goal.poly, x) or len(fact.poly) == 1:
            return None
        if not (lead := self.signed(coefficients(fact.poly, x)[-1], True, region)):
            return None
        k, q, r = pseudo_divide(goal.poly, fact.poly, x, lead.poly)
        if region.counter_sample(Fact(r, False)) or not (multiple := prove(Fact(q, False), region)):
            return None
        if goal.strict and fact.strict and not multiple.strict:
            multiple = prove(Fact(q, True), region) or multiple
        term = proved.product(multiple, fact)
        rest = prove(Fact(r, goal.strict and not term.strict), region)
        return rest and proved.quotient(proved.summed(term, rest), *[lead] * k)

    def _open_splits(self, goal: Fact, region: Region, variables: list[int]) -> Iterator[Poly]:
        """Factors of the candidates whose sign is open, or open at zero alone."""
        seen = set()
        for candidate in self._candidates(goal.poly, region, variables):
            for factor, _ in sorted(candidate.factor()[1], key=lambda pair: len(pair[0])):
                if key(factor) in seen or self.signed(factor, True, region):
                    continue
                seen.add(key(factor))
                if not (weak := self.signed(factor, False, region)):
                    yield factor
                elif not region.lookup(-weak.poly):
                    yield -weak.poly

    def _candidates(self, poly: Poly, region: Region, variables: list[int]) -> Iterator[Poly]:
        yield from (p for p in (*(fact.poly for fact in region.facts), poly) if not is_irreducible(p))
        yield from self.hints
        for x in variables:
            bounds, variable = self.bounds(region, x), poly.context().gen(x)
            yield from (fact.poly.derivative(x) for fact in bounds.unused if degree(fact.poly, x) == 1)
            if not (degree(poly, x) or bounds.unused):
                continue
            for side in (bounds.upper, bounds.lower):
                for a, b in combinations(side, 2):
                    tighter = a.fact.poly * b.steepness.poly - b.fact.poly * a.steepness.poly
                    if not self.signed(tighter, False, self.shadow(region, x)):
                        yield tighter
            if degree(poly, x) == 1:
                yield poly.derivative(x)
            low, high = (self._tightest(side, region) for side in (bounds.lower, bounds.upper))
            if degree(poly, x) == 2 and (ends := [end.fact.poly for end in (low, high) if end]):
                _, q = in_basis(poly, x, ends[0], ends[1] if ends[1:] else variable**0)
                if not self.signed(q[1], False, self.shadow(region, x)):
                    yield q[1]
            elif degree(poly, x) > 2:
                yield from (f for f, _ in poly.derivative(x).factor()[1] if degree(f, x) == 1 and len(f) > 1)
            if low and high:
                yield low.fact.poly * high.steepness.poly - high.fact.poly * low.steepness.poly
            elif end := low or high:
                # Twice as far from 0, which keeps a homogeneous claim homogeneous.
                offset = self.signed(coefficients(end.fact.poly, x)[0], True, region)
                yield end.fact.poly - (offset or end.steepness).poly
            else:
                yield variable

    def _tightest(self, side: list[Bound], region: Region) -> Bound | None:
        best = side[0] if side else None
        for bound in side[1:]:
            assert best
            if self.prove(
                Fact(best.fact.poly * bound.steepness.poly - bound.fact.poly * best.steepness.poly, False),
                region,
            ):
                best = bound
        return best
