"""The names of a lemma, and what kind of thing each of its expressions is.

Beside those of parameters, a lemma's expressions have these operations. Names and draws are symbols.

    value(f, u[, i]), gradient(f, u[, i]), map(F, u[, i])    f(u), f'(u) and F(u), or those of a sample
    entry(a, i, ...)                                         a[i]
    norm2(u), dot(u, v)
    E(e, i, ...)                                             the mean over these draws; with none, over all
    prox(f, t, v[, i]), resolvent(F, t, v[, i]), project(K, v)
    choice(p, u, v, n)                                       u if the coin number n shows heads
    average(B, v, i, ...)                                    the mean of B copies of v, with these drawn anew
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, count
from typing import Literal

from stepcert_proofs.language.expressions import Expr, parts


class Role(StrEnum):
    PARAMETER = "parameter"
    VECTOR = "vector"
    FUNCTION = "function"
    OPERATOR = "operator"
    SET = "set"
    DRAW = "draw"


# A scalar is made of parameters alone. A number is linear in function values and inner products.
type Kind = Literal["scalar", "number", "vector"]

_VECTOR_OPS = ("gradient", "map", "entry", "prox", "resolvent", "project", "average")


@dataclass
class Scope:
    roles: dict[str, Role] = field(default_factory=dict)
    indices: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the draws of each a[i]
    steps: dict[str, Expr] = field(default_factory=dict)
    coins: int = 0
    bound: set[str] = field(default_factory=set)  # the variables of each `for all`
    _kinds: dict[Expr, Kind] = field(default_factory=dict, repr=False, compare=False)
    _sources: dict[Expr, frozenset[str]] = field(default_factory=dict, repr=False, compare=False)

    def named(self, role: Role) -> list[str]:
        """Those that were declared, so no steps."""
        return [name for name, held in self.roles.items() if held == role and name not in self.steps]

    def having(self, roles: dict[str, Role]) -> Scope:
        """With more names, for the length of one expression."""
        return Scope(self.roles | roles, self.indices, self.steps, self.coins, self.bound)

    def unused(self, *wishes: str) -> Iterator[str]:
        """Fresh names, the wished ones first."""
        numbered = (f"{wishes[0]}{n}" for n in count(2))
        return (name for name in chain(wishes, numbered) if name not in self.roles and name not in self.bound)

    def kind(self, expr: Expr) -> Kind:
        if expr not in self._kinds:
            self._kinds[expr] = self._kind(expr)
        return self._kinds[expr]

    def _kind(self, expr: Expr) -> Kind:
        if expr.op == "symbol":
            return "scalar" if self.roles.get(expr.name) == Role.PARAMETER else "vector"
        if expr.op in (*_VECTOR_OPS, "choice"):
            return "vector"
        if expr.op in ("value", "norm2", "dot"):
            return "number"
        kinds = [self.kind(arg) for arg in (expr.args[:1] if expr.op == "E" else expr.args)]
        return "vector" if "vector" in kinds else "number" if "number" in kinds else "scalar"

    def sources(self, expr: Expr) -> frozenset[str]:
        """The randomness that is left in it: draws by name, "the batch of i", and "coin 1"."""
        if expr not in self._sources:
            self._sources[expr] = self._sources_of(expr)
        return self._sources[expr]

    def _sources_of(self, expr: Expr) -> frozenset[str]:
        match expr.op, expr.args:
            case "symbol", _ if expr.name in self.steps:
                return self.sources(self.steps[expr.name])
            case "symbol", _:
                return frozenset([expr.name] if self.roles.get(expr.name) == Role.DRAW else [])
            case "E", (body, *draws):
                return self.sources(body) - {draw.name for draw in draws} if draws else frozenset()
            case "average", (_, body, *draws):
                return self.sources(body) - {d.name for d in draws} | {batch_of(d.name) for d in draws}
            case "choice", (_, heads, tails, coin):
                return self.sources(heads) | self.sources(tails) | {f"coin {coin.value}"}
        return frozenset().union(*map(self.sources, expr.args))

    def reached(self, *expressions: Expr) -> list[Expr]:
        """All parts of the expressions and of the steps that they use, each after those that it uses."""
        wanted = {part.name for part in parts(*expressions)}
        for name in reversed(self.steps):
            if name in wanted:
                wanted |= {part.name for part in parts(self.steps[name])}
        return list(parts(*(rule for name, rule in self.steps.items() if name in wanted), *expressions))


def batch_of(draw: str) -> str:
    return f"the batch of {draw}"
