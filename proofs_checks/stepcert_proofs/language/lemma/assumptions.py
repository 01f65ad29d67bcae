"""Reading the lines of `assume`."""

from dataclasses import dataclass

from stepcert_proofs.language import suggestions
from stepcert_proofs.language.expressions import ONE, Expr, conjuncts, parts, replaced, symbol
from stepcert_proofs.language.lemma.parsing import LemmaParser
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.tokens import Token
from stepcert_theory.classes import CLASSES, Class

MAX_QUANTIFIED = 3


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


type Assumption = InClass | Minimum | InSet | Relation


def read_assumption(text: str, scope: Scope, where: str) -> list[Assumption]:
    parser = LemmaParser(text, scope, where)
    signs = {token.text for token in parser.tokens if token.kind == "sign"}
    found: list[Assumption]
    if signs & {"is", "has", "satisfies"}:
        found = [*_classes(parser)]
    elif signs & {"minimizes", "minimises"}:
        found = [_minimum(parser)]
    elif "in" in signs and not _words(parser, "for"):
        found = [*_members(parser)]
    else:
        parser.position = 0
        found = [*_relations(parser)]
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
    samples = _each_sample(parser)
    if parser.scope.roles.get(parser.next.text) == Role.SET:
        parser.fail(parser.next, "every set is closed and convex already", "remove this line")
    subject = parser.declared(Role.FUNCTION, Role.OPERATOR).name
    if not parser.take("is", "has", "satisfies"):
        mend = f"write {subject} is convex, or each sample of {subject} is convex"
        parser.fail(parser.next, "the word `is` is missing", mend)
    found = [_class(parser, subject, samples)]
    while parser.take(",", "and"):
        parser.take("and")
        parser.take("is", "has", "satisfies")
        found.append(_class(parser, subject, samples))
    return found


def _class(parser: LemmaParser, subject: str, samples: bool) -> InClass:
    role, first, words = parser.scope.roles[subject], parser.next, []
    catalogue = CLASSES["function" if role == Role.FUNCTION else "operator"]
    while parser.next.kind in ("name", "number") or parser.next.text == "-":
        words.append(parser.next.text.lower())
        parser.position += 1
    name = "_".join(word for word in words if word != "-")
    if name not in catalogue:
        forms = {key: entry.name + "(c)" * entry.has_constant for key, entry in catalogue.items()}
        near = suggestions.nearest(name, forms)
        mend = f"write {subject} is {forms[near]}" if near else f"choose from {', '.join(forms.values())}"
        parser.fail(first, f"no class of {role}s is called {name or parser.next.text!r}", mend)
    entry, constant = catalogue[name], None
    if samples and not entry.averages:
        parser.fail(first, f"{entry.name} is no property of one sample", f"write {subject} has {entry.name}")
    if entry.has_constant:
        parser.expect("(", f"{entry.name}(c)")
        constant = parser.of_kind("scalar")
        parser.expect(")", f"{entry.name}(c)")
    elif parser.next.text == "(":
        parser.fail(parser.next, f"{entry.name} has no constant", "remove it")
    return InClass(subject, samples, entry, constant)


def _fixed_point(parser: LemmaParser) -> Expr:
    token, point = parser.next, parser.of_kind("vector")
    if parser.scope.sources(point):
        parser.fail(token, "this point is random", "use a vector that is known before the step")
    return point


def _minimum(parser: LemmaParser) -> Minimum:
    point = _fixed_point(parser)
    if not parser.take("minimizes", "minimises"):
        parser.unexpected()
    samples, terms = _each_sample(parser), [_term(parser)]
    while parser.take("+"):
        terms.append(_term(parser))
    over = parser.declared(Role.SET).name if parser.take("over") else None
    return Minimum(point, tuple(terms), over, samples)


def _term(parser: LemmaParser) -> tuple[Expr, str]:
    weight, token = ONE, parser.next
    while parser.scope.roles.get(parser.next.text) != Role.FUNCTION and parser.next.kind != "end":
        if parser.next.kind == "name" and parser.next.text not in parser.scope.roles:
            break
        weight *= parser.checked(parser.signed(), "scalar", token)
        parser.expect("*", "xs minimizes f + lam*h")
    return weight, parser.declared(Role.FUNCTION).name


def _members(parser: LemmaParser) -> list[InSet]:
    points = [_fixed_point(parser)]
    while parser.take(","):
        points.append(_fixed_point(parser))
    parser.expect("in", "x in K")
    subset = parser.declared(Role.SET).name
    return [InSet(point, subset) for point in points]


def _variables(parser: LemmaParser) -> list[Token]:
    if not (_words(parser, "for", "all") or _words(parser, "forall") or parser.take("∀")):
        return []
    example = "for all u, v: norm2(F(u) - F(v)) <= norm2(u - v)"
    found = [parser.name(example)]
    while parser.take(","):
        found.append(parser.name(example))
    parser.expect(":", example)
    if len(found) > MAX_QUANTIFIED:
        parser.fail(found[-1], "too many points", f"state it for at most {MAX_QUANTIFIED}")
    return found


def _relations(parser: LemmaParser) -> list[Relation]:
    """A variable that has the name of a vector or step is renamed, so that it hides nothing."""
    scope, bound = parser.scope, dict[str, Role]()
    for token in _variables(parser):
        role = scope.roles.get(token.text, Role.VECTOR)
        if role == Role.DRAW:  # a draw outside E stands for each of its outcomes anyway
            continue
        if role != Role.VECTOR or token.text in (*bound, *scope.indices, "E"):
            parser.fail(token, f"{token.text} cannot stand for any point", "use a new name, such as u")
        bound[token.text] = Role.VECTOR
    steps = {name: rule for name, rule in scope.steps.items() if name not in bound}
    parser.scope = inner = Scope(scope.roles | bound, scope.indices, steps, scope.coins)
    first = parser.next
    condition = parser.condition(parser.disjunction(), first)
    scope.coins = inner.coins
    fresh = inner.unused("u", "v", "w", "z")
    names = {name: next(fresh) if name in scope.roles else name for name in bound}
    found = []
    for comparison in conjuncts(replaced(condition, {symbol(a): symbol(b) for a, b in names.items()})):
        if comparison.op == "or":
            parser.fail(first, "`or` cannot join assumptions", "make a claim for each case")
        if all(inner.kind(side) == "scalar" for side in comparison.args):
            parser.fail(first, "this is a condition on the parameters alone", "move it to given")
        if any(source.startswith("coin") for source in scope.sources(comparison)):
            parser.fail(first, "a coin stands outside E", "put E(...) around it")
        used = tuple(name for name in names.values() if symbol(name) in parts(comparison))
        found.append(Relation(used, comparison))
    return found
