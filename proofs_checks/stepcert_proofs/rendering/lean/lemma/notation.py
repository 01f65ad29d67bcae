"""A lemma's expressions as Lean's mathematics, and the names that its theorem gives to things."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from stepcert_proofs.language.expressions import Expr, parts
from stepcert_proofs.language.lemma.premises import Premise, definitions
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.rendering.lean.syntax import ATOM, CALL, Mathematics, identifier, listed, numbered

FIELDS = ("value", "gradient", "map")
IMPLICIT = ("prox", "resolvent")

type Implicit = tuple[str, str, Expr, bool]  # prox or resolvent, of what, its step, and whether of a sample


def implicit(step: Expr) -> Implicit:
    return step.op, step.args[0].name, step.args[1], len(step.args) > 3


def field_name(op: str, subject: str, sample: bool) -> str:
    """f, f', fₛ or f'ₛ."""
    return identifier(subject) + "'" * (op == "gradient") + "ₛ" * sample


def coins_in(scope: Scope, *expressions: Expr) -> list[int]:
    sources = {source for expr in expressions for source in scope.sources(expr)}
    return sorted(int(source.removeprefix("coin ")) for source in sources if source.startswith("coin "))


def is_drawn(scope: Scope, expr: Expr) -> bool:
    """Whether it depends on a draw or a batch."""
    return len(scope.sources(expr)) > len(coins_in(scope, expr))


@dataclass(frozen=True)
class Signature:
    """What the theorem quantifies over."""

    lemma: Lemma

    @cached_property
    def assumed(self) -> dict[tuple[object, Expr], Premise]:
        """The definitions that it takes as hypotheses, by their assumption and relation."""
        return {(a, p.relation): p for a in self.lemma.assumptions for p in definitions(self.lemma, a)}

    @cached_property
    def sampled(self) -> set[str]:
        """The functions and operators whose samples are spoken of."""
        written = (*self.lemma.parts, *parts(*(relation for _, relation in self.assumed)))
        return {
            p.args[0].name
            for p in written
            if (p.op in FIELDS and p.args[2:]) or (p.op in IMPLICIT and p.args[3:])
        }

    @cached_property
    def implicit_steps(self) -> dict[Implicit, str]:
        steps = dict.fromkeys(implicit(part) for part in self.lemma.parts if part.op in IMPLICIT)
        return {step: numbered(step[0], n) for n, step in enumerate(steps, start=1)}

    @cached_property
    def chances(self) -> dict[int, Expr]:
        return {int(part.args[3].value): part.args[0] for part in self.lemma.parts if part.op == "choice"}

    @cached_property
    def vectors(self) -> list[str]:
        return [name for name in self.lemma.scope.named(Role.VECTOR) if name not in self.lemma.scope.indices]

    @property
    def draws(self) -> list[str]:
        return self.lemma.scope.named(Role.DRAW)

    def size(self, batch: Expr) -> str:
        return numbered("size", self.lemma.whole.index(batch) + 1)


class LemmaMathematics(Mathematics):
    """What is random is written at the outcome ω and the coins. `outcomes` has other text for some draws."""

    def __init__(self, signature: Signature, outcomes: Mapping[str, str] = {}) -> None:
        super().__init__()
        self.signature, self.scope, self.outcomes = signature, signature.lemma.scope, outcomes

    def arguments(self, expr: Expr) -> list[str]:
        """Those that a step with this rule takes."""
        return [*(numbered("coin", n) for n in coins_in(self.scope, expr)), *"ω" * is_drawn(self.scope, expr)]

    def vector(self, expr: Expr) -> str:
        return self._vector(expr, ATOM)

    def _is_vector(self, expr: Expr) -> bool:
        return self.scope.kind(expr) == "vector"

    def _call(self, head: str, *operands: str, draws: tuple[Expr, ...] = ()) -> tuple[str, int]:
        drawn = (self.outcomes.get(draw.name, f"(ω {identifier(draw.name)})") for draw in draws)
        words = [head, *operands, *drawn]
        return " ".join(words), CALL if words[1:] else ATOM

    def _bare(self, expr: Expr) -> tuple[str, int]:
        op, args = expr.op, expr.args
        match op:
            case "symbol" if expr.name in self.scope.steps:
                return self._call(identifier(expr.name), *self.arguments(expr))
            case "value" | "gradient" | "map":
                return self._call(
                    field_name(op, args[0].name, len(args) > 2), self.vector(args[1]), draws=args[2:]
                )
            case "entry":
                return self._call(identifier(args[0].name), draws=args[1:])
            case "prox" | "resolvent":
                name = self.signature.implicit_steps[implicit(expr)]
                return self._call(name, self.vector(args[2]), draws=args[3:])
            case "project":
                return self._call(f"project_{args[0].name}", self.vector(args[1]))
            case "choice":
                coin = numbered("coin", int(args[3].value))
                return f"bif {coin} then {self._vector(args[1])} else {self._vector(args[2])}", 0
            case "average":
                draws = listed(identifier(draw.name) for draw in args[2:])
                return self._call(
                    "batchMean", self.signature.size(args[0]), draws, f"(fun ω => {self(args[1])})", "ω"
                )
            case "E":
                return self._mean(expr)
        return super()._bare(expr)

    def _mean(self, expr: Expr) -> tuple[str, int]:
        (body, *draws), of_vectors = expr.args, self._is_vector(expr)
        sign, text = "Eᵥ" if of_vectors else "E", self(body)
        if is_drawn(self.scope, expr):
            chosen = listed(identifier(draw.name) for draw in draws)
            return f"{sign}[ω' ∼ law, let ω := redraw (only {chosen}) ω ω'; {text}]", ATOM
        drawn = bool(draws) or is_drawn(self.scope, body)
        text, tightness = (f"{sign}[ω ∼ law, {text}]", ATOM) if drawn else (text, 0)
        for coin in reversed([] if draws else coins_in(self.scope, body)):
            chance = self.operand(self.signature.chances[coin])
            text = (
                f"{'tossVector' if of_vectors else 'toss'} {chance} (fun {numbered('coin', coin)} => {text})"
            )
            tightness = CALL
        return text, tightness
