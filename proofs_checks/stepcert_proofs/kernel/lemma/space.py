"""What a lemma's expressions come to: vectors in atoms, and numbers in inner products and function values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

from stepcert_proofs.kernel.lemma.atoms import SAMPLED, Atom, Atoms, Batch, Vector, sources_of
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, Combination, combined
from stepcert_proofs.kernel.polynomials import Ratios
from stepcert_proofs.language.expressions import BRANCHING, ONE, ZERO, Expr, conjuncts, parts
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.lemma.statement import Lemma

type Toss = frozenset[str]  # the coins that show heads


@dataclass
class Number:
    """The expectation of Σ weight·⟨u, v⟩ + Σ weight·value + Σ constant, not yet multiplied out."""

    products: list[tuple[Coefficient, Vector, Vector]] = field(default_factory=list)
    values: list[tuple[Coefficient, Atom]] = field(default_factory=list)
    constants: list[Coefficient] = field(default_factory=list)

    @property
    def weights(self) -> list[Coefficient]:
        return [*(term[0] for term in self.products), *(term[0] for term in self.values), *self.constants]


def proof_scope(lemma: Lemma) -> Scope:
    """The lemma's names and one more draw, at which an assumption holds where the points use all others."""
    spare = next(lemma.scope.unused("j", "k", "l", "i"))
    return lemma.scope.having({spare: Role.DRAW} if lemma.scope.named(Role.DRAW) else {})


class Space:
    def __init__(self, lemma: Lemma, more: Iterable[Expr] = ()) -> None:
        """Each root, min, max and abs of the lemma, and of `more`, is taken for a variable.

        A parameter that the hypotheses fix, as in eta == 1/L, is replaced by its value.
        """
        self.scope, self.sizes = proof_scope(lemma), lemma.whole
        opaque = [p for p in (*lemma.parts, *parts(lemma.hypotheses, *more)) if p.op in (*BRANCHING, "sqrt")]
        self.ratios = Ratios((*lemma.variables, *lemma.unknowns), dict.fromkeys(opaque))
        for name, value in (part.args for part in conjuncts(lemma.hypotheses) if part.op == "=="):
            if name.op == "symbol" and name not in parts(value):
                self.ratios.known[name] = self.ratios.ratio(value)
        self.one = self.scalar(ONE)
        self.atoms = Atoms(self.scope.named(Role.DRAW), self.one)
        self.constant = self.atoms.made("one")
        self._chances = {f"coin {p.args[3].value}": p.args[0] for p in lemma.parts if p.op == "choice"}
        self._vectors: dict[tuple[Expr, Toss], Vector] = {}

    def scalar(self, expr: Expr) -> Coefficient:
        return Coefficient(*self.ratios.ratio(expr))

    def tosses(self, expr: Expr) -> Iterator[tuple[Coefficient, Toss]]:
        """Each outcome of the coins that the expression depends on, with its probability."""
        coins = sorted(self.scope.sources(expr) & self._chances.keys())
        for sides in product((True, False), repeat=len(coins)):
            chance = self.one
            for coin, heads in zip(coins, sides, strict=True):
                chance *= self.scalar(self._chances[coin] if heads else 1 - self._chances[coin])
            yield chance, frozenset(coin for coin, heads in zip(coins, sides, strict=True) if heads)

    def _scaled(self, expr: Expr) -> list[tuple[Coefficient | None, Expr]] | None:
        """A sum, multiple or quotient as its weighted terms."""
        match expr.op, expr.args:
            case "+", terms:
                return [(None, term) for term in terms]
            case "neg", (term,):
                return [(-self.one, term)]
            case "*", (a, b):
                return [(self.scalar(a), b) if self.scope.kind(a) == "scalar" else (self.scalar(b), a)]
            case "/", (a, b):
                return [(self.one / self.scalar(b), a)]
        return None

    def vector(self, expr: Expr, toss: Toss = frozenset()) -> Vector:
        name = expr, toss and toss & self.scope.sources(expr)
        if name not in self._vectors:
            self._vectors[name] = self._vector(expr, toss)
        return self._vectors[name]

    def _vector(self, expr: Expr, toss: Toss) -> Vector:
        if expr == ZERO:
            return {}
        if self.scope.kind(expr) != "vector":
            raise ValueError("a number stands where a vector is needed")
        if terms := self._scaled(expr):
            return combined((weight, self.vector(term, toss)) for weight, term in terms)
        match expr.op, expr.args:
            case "symbol", _ if expr.name in self.scope.steps:
                return self.vector(self.scope.steps[expr.name], toss)
            case "choice", (_, heads, tails, coin):
                return self.vector(heads if f"coin {coin.value}" in toss else tails, toss)
            case "E", (body,):
                mixed = combined(
                    (chance, self.vector(body, outcome)) for chance, outcome in self.tosses(body)
                )
                return self.atoms.mean(mixed, sources_of(mixed))
            case "E", (body, *draws):
                return self.atoms.mean(self.vector(body, toss), _names(draws))
            case "average", (size, body, *draws):
                batch = Batch(_names(draws), self.scalar(size))
                return self.atoms.batched(self.vector(body, toss), batch, batch.draws)
        return {self.atom(expr, toss): self.one}

    def atom(self, expr: Expr, toss: Toss) -> Atom:
        match expr.op, expr.args:
            case "symbol", _:
                return self.atoms.made("vector", expr.name)
            case "entry", (name, *draws):
                return self.atoms.made("vector", name.name, draws=_names(draws))
            case op, (name, point, *draw) if op in (*SAMPLED, "project"):
                return self.atoms.made(op, name.name, self.vector(point, toss), draws=_names(draw))
            case ("prox" | "resolvent") as op, (name, step, point, *draw):
                return self.atoms.made(
                    op, name.name, self.vector(point, toss), self.scalar(step), (), _names(draw)
                )
        raise ValueError(f"{expr.op} is no vector")

    def number(self, expr: Expr) -> Number:
        """Its expectation. A number is linear in its terms, so each E in it can be left out."""
        found = Number()
        self._add(found, self.one, expr)
        return found

    def slack(self, comparison: Expr) -> Number:
        return self.number(comparison.args[1] - comparison.args[0])

    def _add(self, found: Number, weight: Coefficient, expr: Expr) -> None:
        if self.scope.kind(expr) == "scalar":
            found.constants.append(weight * self.scalar(expr))
        elif terms := self._scaled(expr):
            for factor, term in terms:
                self._add(found, weight if factor is None else weight * factor, term)
        elif expr.op == "E":
            self._add(found, weight, expr.args[0])
        elif expr.op == "value":
            found.values += [(weight * chance, self.atom(expr, toss)) for chance, toss in self.tosses(expr)]
        elif expr.op in ("norm2", "dot"):
            for chance, toss in self.tosses(expr):
                sides = self.vector(expr.args[0], toss), self.vector(expr.args[-1], toss)
                found.products.append((weight * chance, *sides))
        else:
            raise ValueError("a vector stands where a number is needed")

    def expanded(self, number: Number) -> Combination[Atom]:
        return combined(
            [
                *((weight, self.atoms.expected_dot(u, v)) for weight, u, v in number.products),
                *((weight, self.atoms.expected(value)) for weight, value in number.values),
                *((None, {self.constant: constant}) for constant in number.constants),
            ]
        )


def _names(draws: Iterable[Expr]) -> tuple[str, ...]:
    return tuple(draw.name for draw in draws)
