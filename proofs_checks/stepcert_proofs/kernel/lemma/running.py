"""The value of an expression on an instance, by the definitions: a mean is a sum over all outcomes."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Any

from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.algebra import Vector, dot, minus, plus, same, scaled, summed, weighted
from stepcert_proofs.kernel.lemma.fields import Field
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.language.exact import Number, evaluate, sign, tidy
from stepcert_proofs.language.expressions import ZERO, Expr
from stepcert_proofs.language.lemma.scope import Role, batch_of
from stepcert_proofs.language.lemma.statement import Lemma

MAX_CASES = 20_000

# For a draw, the number of its outcome; for a coin, whether it shows heads; for a batch, its `Shares`.
type Outcome = Mapping[str, Any]
type Shares = tuple[tuple[tuple[int, ...], Fraction], ...]  # each outcome of its draws, and how often it came


def batches(law: Sequence[Number], draws: int, size: int) -> list[tuple[Number, Shares]]:
    """A mean depends only on how often each outcome came, so the order is left out."""
    kinds = list(product(range(len(law)), repeat=draws))
    if len(kinds) == 1:
        return [(law[0], ((kinds[0], Fraction(1)),))]
    require(size * comb(size + len(kinds) - 1, size) <= 100 * MAX_CASES, "a batch has too many outcomes")
    found = []
    for counts in map(Counter, combinations_with_replacement(kinds, size)):
        orders = factorial(size) // prod(map(factorial, counts.values()))
        chance = orders * prod(law[k] ** n for kind, n in counts.items() for k in kind)
        found.append((chance, tuple((kind, Fraction(n, size)) for kind, n in counts.items())))
    return found


class Run:
    def __init__(self, lemma: Lemma, instance: Instance, unknowns: Mapping[str, Number] = {}) -> None:
        self.lemma, self.scope, self.instance = lemma, lemma.scope, instance
        self.parameters = {**instance.parameters, **unknowns}
        self.vectors = instance.vectors
        self._scalars: dict[Expr, Number] = {}
        self._means: dict[str, Field] = {}
        self._cases: dict[frozenset[str], list[tuple[Number, Outcome]]] = {}
        self._known: dict[object, Vector] = {}

    def having(self, vectors: Mapping[str, Vector]) -> Run:
        """With more vectors, or with other values of them."""
        other = copy(self)
        other.vectors, other._known = {**self.vectors, **vectors}, {}
        return other

    def scalar(self, expr: Expr) -> Number:
        if expr not in self._scalars:
            self._scalars[expr] = tidy(evaluate(expr, self.parameters))
        return self._scalars[expr]

    def field(self, subject: str, sample: int | None = None) -> Field:
        if sample is not None:
            samples = self.instance.samples[subject]
            return samples[sample % len(samples)]
        if subject not in self._means:
            self._means[subject] = self.instance.mean(subject)
        return self._means[subject]

    def _laws(self, sources: frozenset[str]) -> Iterator[list[tuple[Number, Outcome]]]:
        law = self.instance.law
        for name in (name for name in self.scope.named(Role.DRAW) if name in sources):
            yield [(p, {name: n}) for n, p in enumerate(law)]
        parts = self.lemma.parts
        for coin, p in {f"coin {e.args[3].value}": e.args[0] for e in parts if e.op == "choice"}.items():
            if coin in sources:
                sides = (self.scalar(p), {coin: True}), (1 - self.scalar(p), {coin: False})
                yield [side for side in sides if sign(side[0])]
        for draws, size in {e.args[2:]: e.args[0] for e in parts if e.op == "average"}.items():
            if sources & (names := {batch_of(draw.name) for draw in draws}):
                found = batches(law, len(draws), int(self.scalar(size)))
                yield [(p, dict.fromkeys(sorted(names), shares)) for p, shares in found]

    def cases(self, sources: Collection[str]) -> list[tuple[Number, Outcome]]:
        """Each outcome of these draws, coins and batches that can occur, with its probability."""
        if (wanted := frozenset(sources)) not in self._cases:
            found: list[tuple[Number, Outcome]] = [(Fraction(1), {})]
            for law in self._laws(wanted):
                require(len(found) * len(law) <= MAX_CASES, "there are too many outcomes")
                found = [(p * q, {**a, **b}) for p, a in found for q, b in law]
            self._cases[wanted] = found
        return self._cases[wanted]

    def _under(self, mean: Expr, outcome: Outcome) -> tuple[list[Number], list[Outcome]]:
        body, *draws = mean.args
        cases = self.cases([draw.name for draw in draws] or self.scope.sources(body))
        return [p for p, _ in cases], [{**outcome, **case} for _, case in cases]

    def _factors(self, expr: Expr) -> tuple[Number, Expr]:
        """A multiple, as the factor and what it multiplies."""
        first, last = expr.args[0], expr.args[-1]
        if expr.op != "*":
            return (Fraction(-1) if expr.op == "neg" else 1 / self.scalar(last)), first
        if first != ZERO and self.scope.kind(first) == "scalar":
            return self.scalar(first), last
        return (self.scalar(last), first) if self.scope.kind(last) == "scalar" else (Fraction(0), last)

    def _subject(self, expr: Expr, draws: Sequence[Expr], outcome: Outcome) -> Field:
        return self.field(expr.name, outcome[draws[0].name] if draws else None)

    def number(self, expr: Expr, outcome: Mapping[str, Any] = {}) -> Number:
        if self.scope.kind(expr) == "scalar":
            return self.scalar(expr)
        match expr.op, expr.args:
            case "+", terms:
                return summed(self.number(term, outcome) for term in terms)
            case "neg" | "*" | "/", _:
                factor, term = self._factors(expr)
                return factor * self.number(term, outcome)
            case "E", (body, *_):
                chances, outcomes = self._under(expr, outcome)
                return dot(chances, [self.number(body, each) for each in outcomes])
            case "value", (subject, point, *draw):
                return self._subject(subject, draw, outcome).value(self.vector(point, outcome))
        return dot(self.vector(expr.args[0], outcome), self.vector(expr.args[-1], outcome))

    def vector(self, expr: Expr, outcome: Mapping[str, Any] = {}) -> Vector:
        if expr.name in self.vectors:
            return self.vectors[expr.name]
        name = expr, *(outcome[source] for source in self.scope.sources(expr))
        if (found := self._known.get(name)) is None:
            found = self._known[name] = self._vector(expr, outcome)
        return found

    def _vector(self, expr: Expr, outcome: Outcome) -> Vector:
        match expr.op, expr.args:
            case "symbol", _:
                return self.vector(self.scope.steps[expr.name], outcome)
            case "+", terms:
                return plus(*(self.vector(term, outcome) for term in terms))
            case "neg" | "*" | "/", _:
                factor, term = self._factors(expr)
                return scaled(factor, self.vector(term, outcome))
            case "gradient" | "map", (subject, point, *draw):
                return self._subject(subject, draw, outcome).at(self.vector(point, outcome))
            case "entry", (table, *draws):
                place = 0
                for one in draws:
                    place = place * len(self.instance.law) + outcome[one.name]
                return self.instance.tables[table.name][place]
            case "E", (body, *_):
                chances, outcomes = self._under(expr, outcome)
                return weighted(chances, (self.vector(body, each) for each in outcomes))
            case "choice", (_, heads, tails, coin):
                return self.vector(heads if outcome[f"coin {coin.value}"] else tails, outcome)
            case "average", (_, body, *draws):
                kinds, shares = zip(*outcome[batch_of(draws[0].name)], strict=True)
                copies = ({d.name: n for d, n in zip(draws, kind, strict=True)} for kind in kinds)
                return weighted(shares, (self.vector(body, {**outcome, **each}) for each in copies))
            case "project", (subset, point):
                return self.instance.sets[subset.name].projected(self.vector(point, outcome))
            case "prox" | "resolvent", (subject, step, point, *draw):
                field, v = self._subject(subject, draw, outcome), self.vector(point, outcome)
                found = field.resolved(t := self.scalar(step), v) if sign(self.scalar(step)) else v
                if expr.op == "resolvent" and found is not v:
                    require(same(minus(v, found), scaled(t, field.at(found))), "a resolvent has no value")
                return found
        require(expr == ZERO, "a number stands where a vector is needed")
        return (Fraction(0),) * self.instance.dimension
