"""Reading the lines of `assume`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from stepcert_proofs.language.expressions import ONE, Expr, conjuncts, parts, replaced, symbol
from stepcert_proofs.language.lemma.class_names import read_class
from stepcert_proofs.language.lemma.parsing import RESERVED, LemmaParser
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.tokens import Token
from stepcert_theory.classes import Class

MAX_QUANTIFIED = 3
_VERBS = ("is", "has", "satisfies")
_MINIMISERS = ("minimizer", "minimiser", "minimum")


@dataclass(frozen=True)
class InClass:
    subject: str
    samples: bool  # whether each sample is in the class, and so the mean too
    entry: Class
    constant: Expr | None


@dataclass(frozen=True)
class Minimum:
    """The point is a global minimum, and the chosen (sub)gradients there meet the optimality condition."""

    point: Expr
    terms: tuple[tuple[Expr, str], ...]  # the objective, as functions with their weights
    over: str | None = None
    samples: bool = False  # whether it minimises each sample


@dataclass(frozen=True)
class InSet:
    point: Expr
    subset: str


@dataclass(frozen=True)
class Relation:
    """A comparison at all values of the variables, and at each outcome of a draw that stands outside E."""

    variables: tuple[str, ...]
    comparison: Expr
    within: str | None = None  # a set over which its one variable ranges


type Assumption = InClass | Minimum | InSet | Relation


def read_assumption(text: str, scope: Scope, where: str) -> list[Assumption]:
    if after := re.search(r"(?<=\s)(for all|∀)[^:]{1,99}$", text):
        text = f"{after[0]}: {text[: after.start()].rstrip(', ')}"
    parser = LemmaParser(text, scope, where)
    found: list[Assumption]
    words = {token.text.lower() for token in parser.tokens if token.text not in scope.roles}
    if any(_words(parser, *start) for start in (("for", "all"), ("for", "every"), ("forall",), ("∀",))):
        found = [*_relations(parser, *_variables(parser))]
    elif words & {"minimizes", "minimises", *_MINIMISERS}:
        found = [_minimum(parser)]
    elif "in" in words and not words & {"for", "expectation", "mean"}:
        found = [*_members(parser)]
    elif words & {*_VERBS, "are"}:
        found = [*_classes(parser)]
    else:
        found = [*_relations(parser, [], None)]
    if parser.next.text in ("and", ","):
        parser.fail(parser.next, "a second assumption follows", "give each its own line")
    parser.end()
    return found


def _words(parser: LemmaParser, *words: str) -> bool:
    ahead = parser.tokens[parser.position : parser.position + len(words)]
    if found := [token.text.lower() for token in ahead] == list(words):
        parser.position += len(words)
    return found


def _each_sample(parser: LemmaParser) -> bool:
    token = parser.next
    if not any(_words(parser, word, "sample", "of") for word in ("each", "every")):
        return False
    if not parser.scope.named(Role.DRAW):
        parser.fail(token, "samples need a draw", 'add draws = ["i"]')
    return True


def _classes(parser: LemmaParser) -> list[InClass]:
    if parser.scope.roles.get(parser.next.text) == Role.SET:
        parser.fail(parser.next, "every set is closed and convex already", "remove this line")
    subjects = _subjects(parser)
    found = [_class(parser, subjects)]
    while parser.take(",", "and"):
        parser.take("and")
        if not parser.take(*_VERBS) and _starts_a_subject(parser):
            subjects = _subjects(parser)
        found.append(_class(parser, subjects))
    return [member for members in found for member in members]


def _starts_a_subject(parser: LemmaParser) -> bool:
    role = parser.scope.roles.get(parser.next.text)
    return role in (Role.FUNCTION, Role.OPERATOR) or parser.next.text.lower() in ("each", "every")


class _Subjects(NamedTuple):
    names: list[str]
    samples: bool
    gradient: bool  # as in f' is L-Lipschitz


def _subjects(parser: LemmaParser) -> _Subjects:
    samples, gradient = _each_sample(parser), parser.take("∇")
    names = [parser.declared(Role.FUNCTION, Role.OPERATOR).name]
    gradient = gradient or parser.take("'")
    while not (samples or gradient) and parser.take(",", "and"):
        names.append(parser.declared(parser.scope.roles[names[0]]).name)
    if not (parser.take(*_VERBS) or _words(parser, "are")):
        mend = f"write {names[0]} is convex, or each sample of {names[0]} is convex"
        parser.fail(parser.next, "the word `is` is missing", mend)
    return _Subjects(names, samples, bool(gradient))


def _class(parser: LemmaParser, subjects: _Subjects) -> list[InClass]:
    subject, first = subjects.names[0], parser.next
    entry, constant = read_class(parser, subject, subjects.gradient)
    if subjects.samples and not entry.averages:
        parser.fail(first, f"{entry.name} is no property of one sample", f"write {subject} has {entry.name}")
    return [InClass(name, subjects.samples, entry, constant) for name in subjects.names]


def _fixed_point(parser: LemmaParser) -> Expr:
    token, point = parser.next, parser.of_kind("vector")
    if parser.scope.sources(point):
        parser.fail(token, "this point is random", "use a vector that is known before the step")
    return point


def _minimum(parser: LemmaParser) -> Minimum:
    point = _fixed_point(parser)
    phrases = (("is", article, noun, "of") for article in ("a", "the") for noun in _MINIMISERS)
    if not (parser.take("minimizes", "minimises") or any(_words(parser, *words) for words in phrases)):
        parser.fail(parser.next, "the word `minimizes` is missing", "write it as in xs minimizes f + h")
    samples, terms = _each_sample(parser), [_term(parser)]
    while parser.take("+"):
        terms.append(_term(parser))
    over = parser.declared(Role.SET).name if parser.take("over", "in") or _words(parser, "on") else None
    return Minimum(point, tuple(terms), over, samples)


def _factor(parser: LemmaParser) -> Expr:
    token = parser.next
    return parser.checked(parser.value(parser.signed(), token), "scalar", token)


def _term(parser: LemmaParser) -> tuple[Expr, str]:
    weight = ONE
    while parser.scope.roles.get(parser.next.text) != Role.FUNCTION and parser.next.kind != "end":
        if parser.next.kind == "name" and parser.next.text not in parser.scope.roles:
            break
        weight *= _factor(parser)
        while parser.take("/"):
            weight /= _factor(parser)
        parser.expect("*", "xs minimizes f + lam*h")
    return weight, parser.declared(Role.FUNCTION).name


def _members(parser: LemmaParser) -> list[InSet]:
    if parser.next.text == "0" and any(token.text == "(" for token in parser.tokens):
        parser.fail(parser.next, "`in` is for sets", "write an equation, as in F(xs) = 0")
    points = [_fixed_point(parser)]
    while parser.take(","):
        points.append(_fixed_point(parser))
    parser.take("is")
    parser.expect("in", "x in K")
    subset = parser.declared(Role.SET).name
    return [InSet(point, subset) for point in points]


def _variables(parser: LemmaParser) -> tuple[list[Token], str | None]:
    example = "for all u, v: norm2(F(u) - F(v)) <= norm2(u - v)"
    found = [parser.name(example)]
    while parser.take(",", "and"):
        found.append(parser.name(example))
    within = parser.declared(Role.SET).name if parser.take("in") else None
    parser.expect(":", example)
    if within and (found[1:] or parser.scope.roles.get(found[0].text) == Role.DRAW):
        mend = f"put a named point of {within} for the others, or state it on the whole space"
        parser.fail(found[-1], "only one point can range over a set", mend)
    if len(found) > MAX_QUANTIFIED:
        parser.fail(found[-1], "too many points", f"state it for at most {MAX_QUANTIFIED}")
    return found, within


def _relations(parser: LemmaParser, variables: list[Token], within: str | None) -> list[Relation]:
    """A variable that has the name of a vector or step is renamed, so that it hides nothing."""
    scope, bound = parser.scope, dict[str, Role]()
    for token in variables:
        role = scope.roles.get(token.text, Role.VECTOR)
        if role == Role.DRAW:  # a draw outside E stands for each of its outcomes anyway
            continue
        if role != Role.VECTOR or token.text in (*bound, *scope.indices, "E", *RESERVED):
            parser.fail(token, f"{token.text} cannot stand for any point", "use a new name, such as u")
        bound[token.text] = Role.VECTOR
    steps = {name: rule for name, rule in scope.steps.items() if name not in bound}
    parser.scope = inner = Scope(scope.roles | bound, scope.indices, steps, scope.coins, scope.bound)
    first = parser.next
    condition = parser.condition(parser.disjunction(), first)
    scope.coins = inner.coins
    for step in (part for part in parts(condition) if part.name in steps):
        if hidden := [part.name for part in scope.reached(step) if part.name in bound]:
            parser.fail(
                next(token for token in parser.tokens if token.text == step.name),
                f"the step {step.name} is taken from the named {hidden[0]}, and does not vary with this one",
                f"write its formula out here, or drop `for all {hidden[0]}` to mean the named point",
            )
    fresh = Scope(inner.roles).unused("u", "v", "w", "z")
    names = {name: next(fresh) if name in scope.roles else name for name in bound}
    scope.bound.update(names.values())
    found = []
    for comparison in conjuncts(replaced(condition, {symbol(a): symbol(b) for a, b in names.items()})):
        if comparison.op == "or":
            parser.fail(first, "`or` cannot join assumptions", "make a claim for each case")
        if all(inner.kind(side) == "scalar" for side in comparison.args):
            parser.fail(first, "this is a condition on the parameters alone", "move it to given")
        if any(source.startswith("coin") for source in scope.sources(comparison)):
            parser.fail(first, "a coin stands outside E", "put E(...) around it")
        used = tuple(name for name in names.values() if symbol(name) in parts(comparison))
        found.append(Relation(used, comparison, within if used else None))
    return found
