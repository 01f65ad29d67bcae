"""Text to expression trees, by recursive descent. Nothing is executed."""

from collections.abc import Callable, Collection
from fractions import Fraction
from functools import reduce
from typing import NoReturn

from stepcert_proofs.language import suggestions
from stepcert_proofs.language.exact import evaluate
from stepcert_proofs.language.expressions import CONDITIONS, ONE, Expr, number, parts, symbol
from stepcert_proofs.language.tokens import Token, tokens
from stepcert_theory.errors import InputError

MAX_LENGTH = 10_000
MAX_BRACKETS = 40
MAX_DEPTH = 100
MAX_DEGREE = 200
MAX_DIGITS = 100

SCALAR_FUNCTIONS = ("min", "max", "abs", "sqrt")
FUNCTIONS = (*SCALAR_FUNCTIONS, "grad", "norm2", "dot")


def parse_value(
    text: str, known: Collection[str], where: str, functions: Collection[str] = SCALAR_FUNCTIONS
) -> Expr:
    """Read a number-valued expression in the `known` names. `where` names it in errors."""
    parser = Parser(text, known, where, functions)
    return parser.value(parser.whole(), parser.tokens[0])


def parse_condition(text: str, known: Collection[str], where: str) -> Expr:
    parser = Parser(text, known, where, SCALAR_FUNCTIONS)
    return parser.condition(parser.whole(), parser.tokens[0])


class Parser:
    def __init__(self, text: str, known: Collection[str], where: str, functions: Collection[str]) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"{where}: longer than {MAX_LENGTH:,} characters; shorten it")
        self.text, self.known, self.where, self.functions = text, known, where, functions
        self.tokens = tokens(text)
        self.position = self.nesting = 0
        self.sizes: dict[Expr, tuple[int, int]] = {}

    def fail(self, token: Token, problem: str, mend: str) -> NoReturn:
        start = max(0, token.place - 60)
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : token.place + 40])
        raise InputError(f"{self.where}: {problem}; {mend}\n    {shown}\n    {' ' * (token.place - start)}^")

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self, *signs: str) -> str | None:
        if self.next.kind != "sign" or self.next.text not in signs:
            return None
        self.position += 1
        return self.tokens[self.position - 1].text

    def value(self, expr: Expr, token: Token) -> Expr:
        if expr.op in CONDITIONS:
            self.fail(token, "this is a condition, where a value is needed", "write one such as 1 - eta*m")
        return expr

    def condition(self, expr: Expr, token: Token) -> Expr:
        if expr.op not in CONDITIONS:
            self.fail(token, "this is a value, where a condition is needed", "compare it, as in eta <= 1/L")
        return expr

    def size(self, expr: Expr) -> tuple[int, int]:
        """Depth, and a degree in which long numbers count too, so that towers of powers are refused."""
        if expr not in self.sizes:
            digits = len(str(max(expr.value.numerator, expr.value.denominator)))
            depths, degrees = zip(
                *([self.size(arg) for arg in expr.args] or [(0, 1 + digits // 10)]), strict=True
            )
            degree = sum(degrees) if expr.op in ("*", "/") else max(degrees)
            self.sizes[expr] = (
                1 + max(depths),
                degrees[0] * max(int(expr.args[1].value), 1) if expr.op == "^" else degree,
            )
        return self.sizes[expr]

    def node(self, op: str, *args: Expr) -> Expr:
        last = self.tokens[self.position - 1]
        expr = Expr(op, *((self.condition if op in ("and", "or") else self.value)(arg, last) for arg in args))
        depth, degree = self.size(expr)
        if depth > MAX_DEPTH or degree > MAX_DEGREE:
            self.fail(
                last, "too large", f"keep the degree within {MAX_DEGREE} and the depth within {MAX_DEPTH}"
            )
        return expr

    def whole(self) -> Expr:
        expr = self.disjunction()
        if self.next.kind != "end":
            self.unexpected()
        return expr

    def unexpected(self) -> NoReturn:
        token = self.next
        if token.text == ")":
            self.fail(token, "unexpected )", "check the brackets, and that nothing is missing before it")
        self.fail(
            token,
            f"unexpected {token.text!r}" if token.text else "unexpected end",
            suggestions.for_sign(token.text),
        )

    def joined(self, op: str, operand: Callable[[], Expr]) -> Expr:
        operands = [operand()]
        while self.take(op):
            operands.append(operand())
        return self.node(op, *operands) if operands[1:] else operands[0]

    def disjunction(self) -> Expr:
        return self.joined("or", lambda: self.joined("and", self.comparison))

    def comparison(self) -> Expr:
        left, links = self.sum(), []
        while sign := self.take("<", "<=", ">", ">=", "==", "!="):
            right = self.sum()
            if sign == "!=":
                links.append(self.node("or", self.node("<", left, right), self.node("<", right, left)))
            else:
                links.append(
                    self.node(sign.replace(">", "<"), *((right, left) if ">" in sign else (left, right)))
                )
            left = right
        return self.node("and", *links) if links[1:] else links[0] if links else left

    def sum(self) -> Expr:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            terms.append(self.product() if sign == "+" else self.node("neg", self.product()))
        return self.node("+", *terms) if terms[1:] else terms[0]

    def product(self) -> Expr:
        expr, sign = self.signed(), "*"
        while taken := self.take("*", "/"):
            expr, sign = self.node(taken, expr, self.signed()), taken
        if self.next.kind in ("name", "number") or self.next.text == "(":
            before, after = self.tokens[self.position - 1].text, self.next.text.replace("(", "(...)")
            mend = (
                f"write /({before}*{after}) or /{before}*{after}"
                if sign == "/"
                else f"write {before}*{after}"
            )
            self.fail(self.next, "an operator is missing", mend)
        return expr

    def signed(self) -> Expr:
        self.nesting += 1
        if self.nesting > MAX_BRACKETS:
            self.fail(self.next, "nested too deeply", f"use at most {MAX_BRACKETS} levels")
        sign = self.take("-", "+")
        expr = self.node("neg", self.signed()) if sign == "-" else self.signed() if sign else self.power()
        self.nesting -= 1
        return expr

    def power(self) -> Expr:
        base, token = self.atom(), self.next
        if token.kind == "raised":
            self.position += 1
            exponent = Fraction(token.text[:MAX_DIGITS])
        elif self.take("^"):
            exponent = self.exponent(token)
        else:
            return base
        if exponent.denominator > 2 or abs(exponent) > MAX_DEGREE:
            self.fail(token, "this power is not supported", f"use a multiple of 1/2 up to {MAX_DEGREE}")
        base = self.node("sqrt", base) if exponent.denominator == 2 else base
        raised = (
            base if abs(exponent.numerator) == 1 else self.node("^", base, number(abs(exponent.numerator)))
        )
        return self.node("/", ONE, raised) if exponent < 0 else raised

    def exponent(self, token: Token) -> Fraction:
        expr = self.value(self.signed(), token)
        if any(part.op in ("symbol", *FUNCTIONS) for part in parts(expr)):
            self.fail(
                token, "an exponent must be a plain number", "a claim is about one step, so it needs no ^t"
            )
        try:
            return Fraction(evaluate(expr, {}))
        except ZeroDivisionError:
            self.fail(token, "the exponent divides by zero", "write a number such as 2 or (1/2)")

    def atom(self) -> Expr:
        token = self.next
        if self.take("("):
            return self.closed(self.disjunction(), token)
        if token.kind not in ("number", "name"):
            self.unexpected()
        self.position += 1
        if token.kind == "number":
            _, _, scale = token.text.lower().partition("e")
            if len(token.text) > MAX_DIGITS or abs(int(scale or 0)) > MAX_DIGITS:
                self.fail(token, "this number is too long", f"use at most {MAX_DIGITS} digits")
            return number(Fraction(token.text))
        if token.text in self.known:
            return symbol(token.text)
        if self.next.text != "(" and token.text.lower() not in self.functions:
            self.fail(token, f"unknown name {token.text}", suggestions.for_name(token.text, self.known))
        return self.call(token)

    def closed(self, expr: Expr, opening: Token) -> Expr:
        if self.next.kind == "end":
            self.fail(opening, "a bracket is not closed", "add )")
        return expr if self.take(")") else self.unexpected()

    def call(self, token: Token) -> Expr:
        name = token.text.lower()
        if name not in self.functions:
            mend = suggestions.not_supported(name) or f"the functions here are {', '.join(self.functions)}"
            self.fail(token, f"unknown function {token.text}", mend)
        if not self.take("("):
            self.fail(self.next, f"{name} needs round brackets", f"write {name}(...)")
        args = [self.sum()]
        while self.take(","):
            args.append(self.sum())
        if name in ("min", "max") and args[1:]:
            return self.closed(reduce(lambda a, b: self.node(name, a, b), args), token)
        if len(args) != (wanted := 2 if name in ("min", "max", "dot") else 1):
            mend = "each step draws a fresh sample; Markov noise is not supported"
            self.fail(
                token, f"{name} got {len(args)} argument(s)", mend if name == "grad" else f"give {wanted}"
            )
        return self.closed(self.node(name, *args), token)
