"""Dividing the parameters into cases until every hypothesis and goal is a polynomial inequality."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.context import Context, Fact, Implication, UnknownSignError
from stepcert_proofs.kernel.polynomials import key
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.search import proved
from stepcert_proofs.search.proved import Proved
from stepcert_proofs.search.region import Region
from stepcert_proofs.search.samples import spread
from stepcert_proofs.search.search import Search

type Builder = Callable[[], proofs.Argument]


@dataclass(eq=False)
class Case:
    context: Context
    region: Region
    goals: list[Fact] | None  # None where only a contradiction can close the case
    shown: dict[int, Proved] = field(default_factory=dict)

    @property
    def wanted(self) -> list[Fact]:
        return [Fact(self.context.ratios.one * 0, True)] if self.goals is None else self.goals

    def argument(self) -> proofs.Argument:
        found = [self.shown[i].proof for i in range(len(self.wanted))]
        if self.goals is None:
            return proofs.Contradiction(found[0])
        empty = [proof.falsehood for proof in found if isinstance(proof, proofs.Absurd)]
        return proofs.Contradiction(empty[0]) if empty else proofs.Conclusions(tuple(found))


class CaseTree:
    """`cases` are the leaves; once their goals are proved, `arguments` puts the tree together."""

    def __init__(self, implication: Implication, search: Search, exact_roots: bool = True) -> None:
        self.search, self.goals, self.exact_roots = search, implication.goals, exact_roots
        self.cases: list[Case] = []
        contexts = implication.contexts()
        empty = Region([], list(spread(contexts[0].ratios.ring.nvars())))
        self._builders = [self._grown(context, self._region(empty, None, context)) for context in contexts]

    def arguments(self) -> tuple[proofs.Argument, ...]:
        return tuple(build() for build in self._builders)

    def _region(self, region: Region, before: Context | None, context: Context) -> Region:
        new = [fact for name, fact in context.facts.items() if not before or before.facts.get(name) != fact]
        return self.search.learnt(region, [proved.known(fact) for fact in new])

    def _child(self, context: Context, region: Region, fact: Fact) -> Builder:
        child = context.assuming(fact)
        return self._grown(child, self._region(region, context, child))

    def _needs(self, context: Context) -> Iterator[Fact]:
        waiting: Sequence[Expr] = [h for h in context.pending if self.exact_roots or h.op != "sqrt"]
        for comparison in (*waiting, *self.goals):
            try:
                context.fact(comparison)
            except UnknownSignError as error:
                yield error.wanted

    def _grown(self, context: Context, region: Region) -> Builder:
        self.search.deadline.remaining()
        impossible = Fact(context.ratios.one * 0, True)
        if falsehood := self.search.prove(impossible, region):
            return lambda: proofs.Contradiction(falsehood.proof)
        goals: list[Fact] | None = None
        needs = list(self._needs(context))
        for need in needs:
            if not need.poly.is_zero() and (sign := self.search.signed(need.poly, need.strict, region)):
                then = self._child(context, region, sign.fact)
                return lambda: proofs.Lemma(sign.proof, then())
        for need in needs:
            if (on := _open_side(need, context)) is not None:
                sides = [self._child(context, region, side) for side in (on, on.negated)]
                return lambda: proofs.Split(on.poly, sides[0](), sides[1]())
        if not needs:
            goals = [context.fact(goal) for goal in self.goals]
        case = Case(context, region, None if goals and any(goal.is_false for goal in goals) else goals)
        self.cases.append(case)
        return case.argument


def _open_side(need: Fact, context: Context) -> Fact | None:
    """A weak inequality on which to split, unless the polynomial is known to be zero here."""
    for poly in () if need.poly.is_zero() else (need.poly, -need.poly):
        if key(poly) not in context.facts:
            return Fact(poly, False)
    return None
