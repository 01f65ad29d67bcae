"""The expressions of a lemma, with the kind of each part checked where it is read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

from stepcert_proofs.language import suggestions
from stepcert_proofs.language.expressions import COMPARISONS, CONDITIONS, ZERO, Expr, number, parts, symbol
from stepcert_proofs.language.lemma.habits import mend_at
from stepcert_proofs.language.lemma.scope import Kind, Role, Scope, batch_of
from stepcert_proofs.language.parsing import SCALAR_FUNCTIONS, Parser
from stepcert_proofs.language.tokens import Token

MAX_COINS = 6
# Each letter is an argument: a vector, a scalar, a function, an operator, a set, or any number of draws.
_CALLS = {
    "norm2": ("v", "norm2(x - xs)"),
    "dot": ("vv", "dot(f'(x), x - xs)"),
    "prox": ("fsv*", "prox(h, eta, x), or prox(f, eta, x, i) for a sample"),
    "resolvent": ("osv*", "resolvent(F, eta, x)"),
    "project": ("kv", "project(K, x)"),
    "choice": ("svv", "choice(p, x, w)"),
    "average": ("sv*", "average(B, f'(x, i))"),
}
_ROLES = {"f": Role.FUNCTION, "o": Role.OPERATOR, "k": Role.SET}
WORDS = ("is", "has", "satisfies", "minimizes", "minimises", "in", "over")
RESERVED = (*_CALLS, *SCALAR_FUNCTIONS, *WORDS, "for", "each")
_OTHER_NAMES = {
    "grad": "write f'(x) for a gradient, and f'(x, i) for that of a sample",
    "norm": "write norm2(v) for the squared norm; a lemma has no plain norms",
    "proj": "write project(K, v)",
    "inner": "write dot(u, v)",
    "mean": "write E(...) for a mean",
    "var": "write E(norm2(v - E(v))) for a variance",
}
_NEEDS = {
    "vector": ("a vector", "write one such as x - eta*f'(x)"),
    "number": ("a number", "take norm2(...) or dot(..., ...) of vectors"),
    "scalar": ("an expression in the parameters", "write one such as 1 - eta*m"),
}
_PASTED = {
    "𝔼": ("name", "E"),
    "′": ("sign", "'"),
    "’": ("sign", "'"),
    "∈": ("sign", "in"),
    "∥": ("sign", "‖"),
}


def _plain(tokens: list[Token]) -> list[Token]:
    found: list[Token] = []
    for token in tokens:
        if token.text == "|" and found and found[-1] == Token("sign", "|", token.place - 1):
            found[-1] = replace(found[-1], text="‖")
        elif token.text.lower() in WORDS:
            found.append(Token("sign", token.text.lower(), token.place))
        else:
            found.append(Token(*_PASTED.get(token.text, (token.kind, token.text)), token.place))
    return found


def _terms(vector: Expr) -> Iterator[Expr]:
    if vector.op in ("+", "neg", "*", "/"):
        for arg in vector.args:
            yield from _terms(arg)
    else:
        yield vector


class LemmaParser(Parser):
    def __init__(self, text: str, scope: Scope, where: str) -> None:
        super().__init__(text, scope.roles, where, SCALAR_FUNCTIONS)
        self.tokens, self.scope = _plain(self.tokens), scope

    def fail(self, token: Token, problem: str, mend: str) -> NoReturn:
        super().fail(token, problem, mend_at(self.text, token.place, self.scope) or mend)

    def end(self) -> None:
        if self.next.kind != "end":
            self.unexpected()

    def expect(self, sign: str, example: str) -> None:
        if not self.take(sign):
            self.fail(self.next, f"{sign.replace('==', '=')} is missing", f"write it as in {example}")

    def name(self, example: str) -> Token:
        if self.next.kind != "name":
            self.fail(self.next, "a name is missing", f"write it as in {example}")
        self.position += 1
        return self.tokens[self.position - 1]

    def declared(self, *roles: Role) -> Expr:
        token, wanted = self.next, " or ".join(roles)
        if self.scope.roles.get(token.text) not in roles:
            known = [name for role in roles for name in self.scope.named(role)]
            mend = f"use one of {', '.join(known)}, or " if known else ""
            self.fail(token, f"a {wanted} is needed here", f"{mend}declare one under {roles[0]}s")
        self.position += 1
        return symbol(token.text)

    def of_kind(self, kind: Kind) -> Expr:
        token = self.next
        return self.checked(self.value(self.sum(), token), kind, token)

    def checked(self, expr: Expr, kind: Kind, token: Token) -> Expr:
        found = self.scope.kind(expr)
        if found != kind and (found, kind) != ("scalar", "number") and expr != ZERO:
            this, (needed, mend) = "a vector" if found == "vector" else "a number", _NEEDS[kind]
            self.fail(token, f"this is {this}, where {needed} is needed", mend)
        return expr

    def node(self, op: str, *args: Expr) -> Expr:
        expr, last = super().node(op, *args), self.tokens[self.position - 1]
        kinds = [self.scope.kind(arg) for arg in args if arg != ZERO and arg.op not in CONDITIONS]
        if op in ("+", *COMPARISONS) and "vector" in kinds and set(kinds) != {"vector"}:
            self.fail(last, "a vector and a number are added or compared", "take norm2 or dot of the vector")
        if op in ("<", "<=") and "vector" in kinds:
            self.fail(last, "vectors have no order", "compare numbers, as in norm2(u) <= norm2(v)")
        if op == "*" and len(kinds) == 2 and "scalar" not in kinds:
            mend = "write dot(u, v)" if "number" not in kinds else "only parameters may multiply a term"
            self.fail(last, "neither factor is made of parameters alone", mend)
        linear = args[1:] if op == "/" else args if op in ("^", *SCALAR_FUNCTIONS) else ()
        if any(self.scope.kind(arg) != "scalar" for arg in linear):
            self.fail(
                last,
                f"only parameters may stand {'in a divisor' if op == '/' else f'under {op}'}",
                "a lemma is linear in function values, norm2(...) and dot(..., ...)",
            )
        return expr

    def atom(self) -> Expr:
        token = self.next
        if self.take("‖"):
            return self.squared_norm("‖", "‖x‖^2")
        if self.take("⟨"):
            first = self.of_kind("vector")
            self.expect(",", "⟨u, v⟩")
            second = self.of_kind("vector")
            self.expect("⟩", "⟨u, v⟩")
            return self.node("dot", first, second)
        if self.take("∇"):
            return self.field("gradient", self.declared(Role.FUNCTION))
        if token.kind != "name":
            return super().atom()
        self.position += 1
        match self.scope.roles.get(token.text):
            case Role.PARAMETER:
                return symbol(token.text)
            case Role.VECTOR:
                return self.vector(token)
            case Role.FUNCTION:
                return self.field("gradient" if self.take("'") else "value", symbol(token.text))
            case Role.OPERATOR:
                return self.field("map", symbol(token.text))
            case Role.SET | Role.DRAW as role:
                example = "project(K, x)" if role == Role.SET else "f'(x, i) or a[i]"
                self.fail(token, f"{token.text} is a {role}, not a value", f"use it as in {example}")
        return self.call(token)

    def squared_norm(self, closing: str, example: str) -> Expr:
        inside = self.of_kind("vector")
        self.expect(closing, example)
        kind = "number" if self.take("^") else "raised"
        if (self.next.kind, self.next.text) != (kind, "2"):
            self.fail(self.next, "a norm must be squared", "write ‖v‖^2 or norm2(v)")
        self.position += 1
        return self.node("norm2", inside)

    def vector(self, token: Token) -> Expr:
        if not (indices := self.scope.indices.get(token.text)):
            if self.next.text == "[":
                self.fail(
                    token, f"{token.text} takes no draw", f"declare it as {token.text}[i] under vectors"
                )
            return symbol(token.text)
        example = f"{token.text}[{', '.join(indices)}]"
        self.expect("[", example)
        draws = [self.declared(Role.DRAW), *self.draws()]
        if len(draws) != len(indices):
            self.fail(token, f"{token.text} takes {len(indices)} draw(s)", f"write {example}")
        self.expect("]", example)
        return self.node("entry", symbol(token.text), *draws)

    def draws(self) -> list[Expr]:
        found: list[Expr] = []
        while self.take(",", ";"):
            if self.next.text in (draw.name for draw in found):
                self.fail(self.next, f"{self.next.text} stands twice", "name each draw once")
            found.append(self.declared(Role.DRAW))
        return found

    def one_sample(self, draws: list[Expr]) -> list[Expr]:
        if draws[1:]:
            self.fail(self.tokens[self.position - 1], "a sample has one draw", "write it as in f'(x, i)")
        return draws

    def field(self, op: str, subject: Expr) -> Expr:
        example = f"{subject.name}{"'" * (op == 'gradient')}(x)"
        opening = self.next
        self.expect("(", example)
        point = self.of_kind("vector")
        return self.closed(self.node(op, subject, point, *self.one_sample(self.draws())), opening)

    def call(self, token: Token) -> Expr:
        name = token.text.lower()
        if token.text == "E":
            return self.mean(token)
        if name == "norm" and self.take("("):
            return self.squared_norm(")", "norm(x)^2")
        if name in SCALAR_FUNCTIONS:
            return super().call(token)
        if name not in _CALLS:
            self.fail(token, f"unknown name {token.text}", self.mend_for(token))
        letters, example = _CALLS[name]
        self.expect("(", example)
        args = []
        for n, letter in enumerate(letters.removesuffix("*")):
            if n:
                self.expect(",", example)
            role = _ROLES.get(letter)
            args.append(
                self.declared(role) if role else self.of_kind("vector" if letter == "v" else "scalar")
            )
        draws = self.draws() if letters.endswith("*") else []
        self.expect(")", example)
        if name == "average":
            return self.average(token, *args, draws=draws)
        return self.node(name, *args, *([self.coin(token)] if name == "choice" else self.one_sample(draws)))

    def mend_for(self, token: Token) -> str:
        if mend := next(
            (m for start, m in _OTHER_NAMES.items() if token.text.lower().startswith(start)), None
        ):
            return mend
        called = self.next.text in ("(", "'")
        near = suggestions.nearest(token.text, [*self.scope.roles, *_CALLS])
        declare = f"declare it under {'functions or operators' if called else 'parameters or vectors'}"
        later = "" if called else ", or define it in an earlier step"
        if not called and self.where.startswith("assumption"):
            later = f", or begin the line with for all {token.text}:"
        return f"did you mean {near}? Otherwise {declare}{later}" if near else f"{declare}{later}"

    def mean(self, token: Token) -> Expr:
        if self.next.text in ("‖", "⟨"):
            return self.node("E", self.atom())
        closing = "]" if self.take("[") else ")"
        if closing == ")":
            self.expect("(", "E(norm2(x1 - xs))")
        body, draws = self.value(self.sum(), token), self.draws()
        self.expect(closing, "E(norm2(x1 - xs))")
        return body if self.scope.kind(body) == "scalar" else self.node("E", body, *draws)

    def coin(self, token: Token) -> Expr:
        self.scope.coins += 1
        if self.scope.coins > MAX_COINS:
            self.fail(
                token, f"more than {MAX_COINS} coins", "share one, as in x1, w1 = choice(p, (a, b), (c, d))"
            )
        return number(self.scope.coins)

    def average(self, token: Token, size: Expr, body: Expr, *, draws: list[Expr]) -> Expr:
        """The draws that are copied are those named, or else those written in it, or else its only one."""
        inside = [name for name in self.scope.named(Role.DRAW) if name in self.scope.sources(body)]
        written = [name for name in inside if symbol(name) in parts(body)]
        copied = [name for name in inside if symbol(name) in draws] if draws else written or inside
        if not copied or len(copied) < len(draws):
            self.fail(token, "there is no such draw to average over", "write it as in average(B, f'(x, i))")
        terms = [term for term in _terms(body) if term.name in self.scope.steps]
        unwritten = any(name in self.scope.sources(term) for term in terms for name in {*inside} - {*written})
        if not draws and inside[1:] and (unwritten or not written):
            mend = f"name them, as in average(B, v, {', '.join(inside)})"
            self.fail(token, "it is not clear which draws the batch takes anew", mend)
        if any(part.op == "choice" for part in parts(body)):
            self.fail(token, "a batch copies draws, not coins", "move choice(...) to a step of its own")
        if any(batch_of(name) in self.scope.sources(body) for name in copied):
            self.fail(
                token,
                "this batch is used at a point that depends on the same batch",
                "use a second draw for a new batch, or let one draw stand for the whole batch",
            )
        return self.node("average", size, body, *map(symbol, copied))


def parse(text: str, scope: Scope, where: str, kind: Kind) -> Expr:
    parser = LemmaParser(text, scope, where)
    found = parser.of_kind(kind)
    parser.end()
    return found


def parse_relation(text: str, scope: Scope, where: str) -> Expr:
    parser = LemmaParser(text, scope, where)
    return parser.condition(parser.whole(), parser.tokens[0])
