"""A lemma's expressions as data for `Language.lean`, and the model that gives the data their meaning."""

from collections.abc import Iterator, Mapping
from itertools import permutations

from stepcert_proofs.kernel.lemma.space import Space, proof_scope
from stepcert_proofs.kernel.polynomials import vanishes
from stepcert_proofs.language.expressions import BRANCHING, ONE, ZERO, Expr, parts, replaced, symbol
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.rendering.lean.lemma.notation import FIELDS, coins_in, field_name, implicit, is_drawn
from stepcert_proofs.rendering.lean.lemma.statement import LemmaTheorem
from stepcert_proofs.rendering.lean.syntax import (
    binary,
    data,
    identifier,
    listed,
    mathematics,
    numbered,
    projections,
)

type Toss = frozenset[int]  # the coins that show heads

_LINEAR = {"+": "add", "-": "sub", "neg": "neg"}


def _place(table: dict[str, None], entry: str) -> int:
    table[entry] = None
    return list(table).index(entry)


class Encoder:
    """It takes plain expressions, with no step and no coin, and notes what they need of the model."""

    def __init__(self, theorem: LemmaTheorem) -> None:
        self.theorem, self.signature, self.scope = theorem, theorem.signature, proof_scope(theorem.lemma)
        self.draws = self.scope.named(Role.DRAW)
        self.variables = {symbol(name): n for n, name in enumerate(theorem.lemma.variables)}
        self.divisors: dict[Expr, None] = {}
        self.definitions: list[str] = []
        self._tables: dict[str, dict[str, None]] = {"maps": {}, "functions": {}, "randoms": {}}
        self._points: dict[Expr, str] = {}
        self._plain: dict[tuple[Expr, Toss], Expr] = {}
        self._shared: dict[Expr, Expr] = {}

    def plain(self, expr: Expr, toss: Toss = frozenset()) -> Expr:
        """With the steps written out, and each mean over coins as a weighted sum."""
        if (expr, toss) not in self._plain:
            found = self._made_plain(expr, toss)
            self._plain[expr, toss] = self._shared.setdefault(found, found)
        return self._plain[expr, toss]

    def _made_plain(self, expr: Expr, toss: Toss) -> Expr:
        match expr.op, expr.args:
            case "symbol", _ if expr.name in self.scope.steps:
                return self.plain(self.scope.steps[expr.name], toss)
            case "choice", (_, heads, tails, coin):
                return self.plain(heads if int(coin.value) in toss else tails, toss)
            case "E", (body,):
                return self.mean(body, coins_in(self.scope, body), is_drawn(self.scope, body))
        return Expr(expr.op, *(self.plain(arg, toss) for arg in expr.args)) if expr.args else expr

    def mean(self, body: Expr, coins: list[int], drawn: bool, toss: Toss = frozenset()) -> Expr:
        if not coins:
            return Expr("E", self.plain(body, toss)) if drawn else self.plain(body, toss)
        chance = self.signature.chances[coins[0]]
        heads, tails = (self.mean(body, coins[1:], drawn, side) for side in (toss | {coins[0]}, toss))
        return Expr("+", Expr("*", chance, heads), Expr("*", complement(chance), tails))

    def term(self, expr: Expr) -> str:
        self._note(expr)
        return data(expr, self.variables)

    def _note(self, expr: Expr) -> None:
        """As in the kernel, each root, min, max and abs is a variable."""
        if (expr := binary(expr)).op in (*BRANCHING, "sqrt"):
            self.variables.setdefault(expr, len(self.variables))
            return
        for arg in expr.args:
            self._note(arg)
        if expr.op == "/":
            self.divisors[expr.args[1]] = None

    def _over(self, draws: tuple[Expr, ...]) -> str:
        return listed(f"draw {n}" for n in self._numbers(draws))

    def _numbers(self, draws: tuple[Expr, ...]) -> list[int]:
        return [self.draws.index(draw.name) for draw in draws]

    def point(self, expr: Expr) -> str:
        """Points recur, so each is a definition."""
        if expr not in self._points:
            text = self.vector(expr)
            self._points[expr] = numbered("certificate.point", len(self._points) + 1)
            self.definitions.append(f"noncomputable def {self._points[expr]} : Vec := {text}")
        return self._points[expr]

    def vector(self, expr: Expr) -> str:
        if expr in self._points:
            return self._points[expr]
        op, args = (expr := binary(expr)).op, expr.args
        match op:
            case "number":
                return ".zero"
            case "symbol":
                return f"(.named {self.signature.vectors.index(expr.name)})"
            case "+" | "-" | "neg":
                return f"(.{_LINEAR[op]} {' '.join(map(self.vector, args))})"
            case "*" | "/":
                scalar, vector = (
                    args if self.scope.kind(args[1]) == "vector" or args[1] == ZERO else args[::-1]
                )
                factor = scalar if op == "*" else Expr("/", ONE, scalar)
                return f"(.scale {self.term(factor)} {self.vector(vector)})"
            case "E":
                return self._mean(args, self.vector(args[0]))
            case "average":
                size = self.theorem.lemma.whole.index(args[0])
                return f"(.batch {size} {listed(self._numbers(args[2:]))} {self.vector(args[1])})"
        return self._applied(expr)

    def _mean(self, args: tuple[Expr, ...], body: str) -> str:
        return f"(.mean {self._over(args[1:])} {body})" if args[1:] else f"(.expected {body})"

    def number(self, expr: Expr) -> str:
        if self.scope.kind(expr) == "scalar":
            return f"(.const {self.term(expr)})"
        op, args = (expr := binary(expr)).op, expr.args
        match op:
            case "+" | "-" | "neg":
                return f"(.{_LINEAR[op]} {' '.join(map(self.number, args))})"
            case "*" if self.scope.kind(args[0]) == "scalar":
                return f"(.scale {self.term(args[0])} {self.number(args[1])})"
            case "*":
                return f"(.mul {self.number(args[0])} {self.term(args[1])})"
            case "/":
                self._note(Expr("/", ONE, args[1]))
                return f"(.div {self.number(args[0])} {self.term(args[1])})"
            case "norm2" | "dot":
                return f"(.{op} {' '.join(map(self.vector, args))})"
            case "E":
                return self._mean(args, self.number(args[0]))
        return self._applied(expr)

    def _finite(self, name: str, of_values: bool = False) -> str:
        if not self.signature.draws:
            return f"(fun _ _{' _ _' * of_values} => trivial)"
        return projections("finite", len(self.theorem.finite))[list(self.theorem.finite).index(name)]

    def _applied(self, expr: Expr) -> str:
        """A function, an operator, an implicit step or an entry of a table."""
        op, subject = expr.op, expr.args[0].name
        if op == "entry":
            name, draws = identifier(subject), self._numbers(expr.args[1:])
            values, chosen = (" ".join(f"({of} {n})" for n in range(len(draws))) for of in "ξι")
            entry = f"⟨fun _ ξ => {name} {values}, fun ι _ _ => {self._finite(name)} {chosen}⟩"
            return f"(.random {_place(self._tables['randoms'], entry)} .zero {draws[0]} {listed(draws)})"
        first = 1 if op in (*FIELDS, "project") else 2
        point, draws = self.point(expr.args[first]), self._numbers(expr.args[first + 1 :])
        name = self._name(expr)
        if draws and op not in FIELDS:
            entry = f"⟨fun ν ξ => {name} ν (ξ 0), fun ι => {self._finite(name)} (ι 0)⟩"
            return f"(.random {_place(self._tables['randoms'], entry)} {point} {draws[0]} [])"
        entry = f".plain independent {name} {self._finite(name, op == 'value')}"
        if op in FIELDS and subject in self.signature.sampled:
            sample = field_name(op, subject, True)
            entry = f"⟨{name}, {sample}, {name}_unbiased, {self._finite(name)}, {self._finite(sample)}⟩"
        place = _place(self._tables["functions" if op == "value" else "maps"], entry)
        return (
            f"(.sample {place} {point} {draws[0]})"
            if draws
            else f"(.{'value' if op == 'value' else 'map'} {place} {point})"
        )

    def _name(self, expr: Expr) -> str:
        if expr.op in FIELDS:
            return field_name(expr.op, expr.args[0].name, False)
        if expr.op == "project":
            return f"project_{expr.args[0].name}"
        steps, (op, subject, size, sample) = self.signature.implicit_steps, implicit(expr)
        alike = (key for key in steps if key == (op, subject, key[2], sample) and vanishes(key[2] - size))
        return steps.get(implicit(expr)) or next((steps[key] for key in alike), f"{op}_of_another_step")

    def respelt_points(self) -> list[str]:
        """One way to write each point that is written in several. Lean numbers a product's draws from 0."""
        space = Space(self.theorem.lemma, self.variables)
        spellings: dict[object, dict[Expr, None]] = {}
        for point in (point for written in list(self._points) for point in self._renamings(written)):
            spellings.setdefault(frozenset(space.vector(point).items()), {})[point] = None
        return [self.point(next(iter(ways))) for ways in spellings.values() if len(ways) > 1]

    def _renamings(self, point: Expr) -> Iterator[Expr]:
        own = [name for name in self.draws if symbol(name) in parts(point)]
        yield point
        for new in permutations(self.draws[: len(own)]):
            yield renamed(point, dict(zip(own, new, strict=True)))

    def model(self, sizes: str) -> str:
        """Call it last."""
        tables = [listed(map(identifier, self.signature.vectors)), *map(listed, self._tables.values())]
        return f"⟨independent, .of {listed(map(mathematics, self.variables))}, {sizes}, {', '.join(tables)}⟩"


def complement(chance: Expr) -> Expr:
    return Expr("+", ONE, Expr("neg", chance))


def renamed(expr: Expr, draws: Mapping[str, str]) -> Expr:
    return replaced(expr, {symbol(old): symbol(new) for old, new in draws.items() if old != new})
