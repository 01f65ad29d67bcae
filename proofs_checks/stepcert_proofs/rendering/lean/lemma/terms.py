"""The terms on the right side of an identity, each with the Lean proof that it is not negative."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from stepcert_proofs.kernel.lemma.proofs import Fact, Identity
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import (
    ONE,
    ZERO,
    Expr,
    names,
    replaced,
    symbol,
)
from stepcert_proofs.language.lemma.premises import Premise, members
from stepcert_proofs.rendering.lean.lemma.derivations import Derivations
from stepcert_proofs.rendering.lean.lemma.encoding import Encoder, Toss, complement, renamed
from stepcert_proofs.rendering.lean.lemma.notation import coins_in
from stepcert_proofs.rendering.lean.lemma.scalars import Known, nonnegative
from stepcert_proofs.rendering.lean.syntax import (
    numbered,
)


class Terms:
    def __init__(self, encoder: Encoder, premises: Mapping[str, Premise], known: Known) -> None:
        self.encoder, self.premises, self.known = encoder, premises, known
        self.theorem, self.lemma = encoder.theorem, encoder.theorem.lemma

    def _weighted(self, weight: Expr, term: str) -> str:
        return self._likely([(weight, nonnegative(weight, self.known))], term)

    def _tosses(self, *vectors: Expr) -> Iterator[tuple[Toss, list[tuple[Expr, str]]]]:
        """Each outcome of their coins, with the factors of its probability and the proofs of their signs."""
        coins = coins_in(self.encoder.scope, *vectors)
        for sides in product((True, False), repeat=len(coins)):
            factors = []
            for coin, heads in zip(coins, sides, strict=True):
                chance = self.theorem.signature.chances[coin]
                tails = f"(OrderedAdd.sub_nonneg_iff.2 {self.known[Expr('<=', chance, ONE)]})"
                factors.append(
                    (chance, self.known[Expr("<=", ZERO, chance)]) if heads else (complement(chance), tails)
                )
            yield frozenset(coin for coin, heads in zip(coins, sides, strict=True) if heads), factors

    def _likely(self, factors: Sequence[tuple[Expr, str]], term: str) -> str:
        for chance, sign in factors:
            term = f"model.weighted {self.encoder.term(chance)} {sign} ({term})"
        return term

    def __call__(self, identity: Identity) -> Iterator[str]:
        """For each term of its right side, the proof that it is not negative."""
        encoder = self.encoder
        yield f"model.constant {encoder.term(identity.constant)} {nonnegative(identity.constant, self.known)}"
        for multiplier, fact in identity.facts:
            relation, proof = self._fact(fact)
            sides = " ".join(map(encoder.number, relation.args))
            yield self._weighted(multiplier, f"model.fact {sides}\n    {proof}")
        for weight, vector in identity.squares:
            for toss, factors in self._tosses(vector):
                square = f"model.square {encoder.vector(encoder.plain(vector, toss))}"
                yield self._weighted(weight, self._likely(factors, square))
        for zero, partner in identity.zeros:
            for toss, factors in self._tosses(partner):
                yield self._likely(factors, self._zero(zero, encoder.plain(partner, toss)))

    def _zero(self, zero: Fact | int, partner: Expr) -> str:
        if isinstance(zero, int):
            return f"model.vanishing {numbered('shown', zero + 1)} {self.encoder.vector(partner)}"
        relation, proof = self._fact(zero)
        vectors = (*relation.args, renamed(partner, self._back(zero)))
        return f"model.equation {' '.join(map(self.encoder.vector, vectors))}\n    {proof}"

    def _back(self, fact: Fact) -> dict[str, str]:
        """Renaming changes no expectation, so the premise keeps its draws, and the points give way."""
        own = [name for name in self.encoder.draws if name in names(self.premises[fact.premise].relation)]
        taken = [fact.draws.get(name, name) for name in own]
        others = ([name for name in self.encoder.draws if name not in chosen] for chosen in (taken, own))
        return dict(zip(taken, own, strict=True)) | dict(zip(*others, strict=True))

    def _fact(self, fact: Fact) -> tuple[Expr, str]:
        """Its relation, and the proof that this holds at each outcome."""
        premise, encoder, inside = self.premises[fact.premise], self.encoder, ""
        points = dict(zip(premise.variables, map(encoder.plain, fact.points), strict=True))
        if premise.within:
            variable, subset = premise.within
            points[variable], inside = self._member(points[variable], subset)
        points = {name: renamed(point, self._back(fact)) for name, point in points.items()}
        relation = replaced(encoder.plain(premise.relation), {symbol(name): p for name, p in points.items()})
        values = [f"(Vec.eval model {encoder.point(point)} ω)" for point in points.values()]
        return relation, f"fun ω => {Derivations(self.theorem, self.known)(premise, values, inside)}"

    def _member(self, point: Expr, subset: str) -> tuple[Expr, str]:
        """The point as it is known to lie in the set, and the proof."""
        space = Space(self.lemma, [point])
        for member in members(self.lemma, subset):
            if space.vector(member) == space.vector(point):
                return self.encoder.plain(member), self.theorem.hypotheses[subset, member].name
        projected = (part for part in self.encoder.scope.reached(point) if part.op == "project")
        same = (part for part in projected if space.vector(part) == space.vector(point))
        return next(same, point), f"(project_{subset}_is.inside _)"
