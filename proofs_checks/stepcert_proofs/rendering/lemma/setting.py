"""What a lemma speaks of, and what it assumes, with each symbol defined."""

from collections.abc import Iterator, Sequence

from stepcert_proofs.language.expressions import ONE, Expr, conjuncts, names, parts, symbol, total
from stepcert_proofs.language.lemma.assumptions import Assumption, InClass, InSet, Minimum, Relation
from stepcert_proofs.language.lemma.premises import Premise
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.rendering.lemma.wording import Names, comparison, tidied
from stepcert_proofs.rendering.lines import EQUAL, Display, Line, Math, Piece, listed

GRADIENT = Math("@'", r"\nabla @")
SAMPLE = Math("@(., @)", r"@(\cdot, @)")
_MEMBER = Math("@ in @", r"@ \in @")
_MEAN, _MEAN_OVER = Math("E", r"\mathbb{E}"), Math("E(., @)", r"\mathbb{E}_{@}")


def _of_kind(items: Sequence[Piece], one: str, several: str) -> list[Piece]:
    return [*listed(items), f" be {several if items[1:] else one}"]


def _named(lemma: Lemma, role: Role) -> list[Expr]:
    return [symbol(name) for name in lemma.scope.named(role) if name not in lemma.scope.indices]


def parameter_lines(lemma: Lemma) -> Iterator[Line]:
    step, *others = map(symbol, lemma.variables)
    positive, *implied = conjuncts(lemma.domain)
    stated = dict.fromkeys([positive, *conjuncts(lemma.given), *conjuncts(lemma.when)])
    more = [" and let ", *_of_kind(others, "a real number", "real numbers")] if others else []
    yield Line("Let ", step, " be the step size", *more, ", with ", *listed([*map(comparison, stated)]), ".")
    for size in (size for size in lemma.whole if names(size)):
        yield Line("The batch size ", size, " is a whole number of at least 1.")
    implied = [c for c in implied if Expr("<", *c.args) not in stated and c.args[0] != c.args[1] and names(c)]
    if curvatures := [c for c in implied if c.args[1] not in lemma.whole or c.args[0] != ONE]:
        why = ", since a lower bound on a curvature cannot exceed an upper one."
        yield Line("It is understood that ", *listed(curvatures), why)


def _sampled(lemma: Lemma, own: Names) -> list[str]:
    """The functions and operators whose samples are spoken of."""
    found = parts(*lemma.parts, *(p.relation for p in own.premises.values()))
    draws = _named(lemma, Role.DRAW)
    kinds = ("value", "gradient", "map", "prox", "resolvent")
    return list(dict.fromkeys(p.args[0].name for p in found if p.op in kinds and p.args[-1] in draws))


def object_lines(lemma: Lemma, own: Names) -> Iterator[Line]:
    kinds = [
        _of_kind(items, one, several)
        for role, one, several in (
            (Role.VECTOR, "a vector", "vectors"),
            (Role.FUNCTION, "a real function", "real functions"),
            (Role.OPERATOR, "a map of the space to itself", "maps of the space to itself"),
            (Role.SET, "a closed convex set", "closed convex sets"),
        )
        if (items := _named(lemma, role))
    ]
    if kinds:
        links = [", and let " if n == len(kinds) - 1 > 0 else ", let " for n in range(len(kinds))]
        clauses = [piece for link, kind in zip(links, kinds, strict=True) for piece in (link, *kind)]
        yield Line("In a Euclidean space of any dimension", *clauses, ".")
    for f in _named(lemma, Role.FUNCTION):
        if any(a.entry.name == "smooth" for a in lemma.classes(f.name, samples=False)):
            yield Line("Write ", GRADIENT(f), " for the gradient of ", f, ".")
        else:
            choice = ", or for one chosen subgradient at each point where it has none."
            yield Line("Write ", GRADIENT(f), " for the gradient of ", f, choice)
    yield from _chance_lines(lemma, own)


def _chance_lines(lemma: Lemma, own: Names) -> Iterator[Line]:
    scope, draws = lemma.scope, _named(lemma, Role.DRAW)
    if draws:
        drawn = _of_kind(draws, "a random draw from any law", "independent random draws from one law")
        yield Line("Let ", *drawn, "; the objects named earlier are not random.")
    for name in _sampled(lemma, own):
        f, i = symbol(name), draws[0]
        gradients: list[Piece] = [", and ", SAMPLE(GRADIENT(f), i), " has the mean ", GRADIENT(f)]
        also = gradients if scope.roles[name] == Role.FUNCTION else []
        yield Line("The sample ", SAMPLE(f, i), " has the mean ", f, *also, ".")
    for name, indices in scope.indices.items():
        entry = Expr("entry", symbol(name), *map(symbol, indices))
        yield Line("Let ", entry, " be any vector that depends on ", *listed([*map(symbol, indices)]), ".")
    if draws or scope.coins:
        sources = " and ".join(["draws"] * bool(draws) + ["coins"] * bool(scope.coins))
        partial = [p.args[1] for p in lemma.parts if p.op == "E" and scope.sources(p)]
        alone: list[Piece] = (
            [", and ", _MEAN_OVER(partial[0]), " that over ", partial[0], " alone"] if partial else []
        )
        yield Line("Write ", _MEAN, f" for the mean over all {sources}", *alone, "; all means are finite.")


def in_a_row(points: Sequence[Math | Expr]) -> Math:
    return Math(*[", ".join("@" * len(points))] * 2)(*points)


def _everywhere(variables: Sequence[str], within: str | None) -> list[Piece]:
    points = [_MEMBER(symbol(v), symbol(within)) if within else symbol(v) for v in variables]
    return [" for all ", in_a_row(points)] if points else []


def _meaning(premise: Premise, lemma: Lemma) -> list[Piece]:
    relation = comparison(tidied(premise.relation, lemma.scope))
    return [relation, *_everywhere(premise.variables, premise.within and premise.within[1])]


def _class(a: InClass, lemma: Lemma, own: Names) -> list[Piece]:
    before, _, after = a.entry.sentence.partition("{c}")
    constant = [Math("#", "#")(a.constant)] if a.constant else []
    subject = ["each sample of "] * a.samples + [symbol(a.subject)]
    # Lipschitz gradients say the same as the two quadratic bounds, and are what papers mean by smooth.
    rules = [
        entry.name for entry in (a.entry.consequences if a.entry.name == "smooth" else a.entry.definition)
    ]
    meanings = [
        _meaning(p, lemma)
        for p in own.premises.values()
        if p.origins == (a,) and p.rule in rules and bool(lemma.scope.sources(p.relation)) == a.samples
    ]
    said = [piece for n, meaning in enumerate(meanings) for piece in (", and " if n else ": ", *meaning)]
    return [*subject, f" {before}", *constant, after, *said]


def _minimum(a: Minimum, lemma: Lemma, own: Names) -> list[Piece]:
    objective = total(weight * symbol(f) for weight, f in a.terms)
    over: list[Piece] = [" over ", symbol(a.over)] if a.over else []
    said: list[Piece] = [a.point, " minimizes ", "each sample of " * a.samples, objective, *over]
    smooth = all(any(c.entry.name == "smooth" for c in lemma.classes(f, a.samples)) for _, f in a.terms)
    link = ", so that " if smooth else ", and the subgradients chosen there meet the optimality condition "
    for premise in own.premises.values():
        if premise.origins == (a,) and premise.rule == "optimality":
            said += [link, *_meaning(premise, lemma)]
    return said


def _assumption(a: Assumption, lemma: Lemma, own: Names) -> list[Piece]:
    match a:
        case InClass():
            return _class(a, lemma, own)
        case Minimum():
            return _minimum(a, lemma, own)
        case InSet(point, subset):
            return [_MEMBER(point, symbol(subset))]
        case Relation(variables, relation, within):
            always = ", at each outcome of the draws" if lemma.scope.sources(relation) else ""
            return [comparison(relation), *_everywhere(variables, within), always]


def assumption_lines(lemma: Lemma, own: Names) -> Iterator[Line]:
    if assumptions := list(dict.fromkeys(lemma.assumptions)):
        yield Line("Assume:")
    for a in assumptions:
        end = "." if a == assumptions[-1] else ";"
        yield Line(f"{own.label(a)} ", *_assumption(a, lemma, own), end, indent=1)


def _defined(op: str, own: Names) -> list[Piece]:
    """What an operation means, in letters that stand for anything."""
    wishes = ("y w a xi", "z b zeta", "s lambda nu", "phi g psi", "M A N", "C X Z", "q pi alpha", "N n J")
    u, v, t, g, F, K, q, n = map(own.letters.spare, wishes)
    match op:
        case "prox":
            objective = t * Expr("value", g, u) + Expr("norm2", u - v) / 2
            return [Expr(op, g, t, v), " is the ", u, " that minimizes ", objective]
        case "resolvent":
            equation = EQUAL(u + t * Expr("map", F, u), v)
            return [Expr(op, F, t, v), " is the ", u, " with ", equation, ", which is taken to exist"]
        case "project":
            return [Expr(op, K, v), " is the point of ", K, " nearest to ", v]
        case "average":
            i = _named(own.lemma, Role.DRAW)[0]
            copies = " over ", n, " new independent copies of the draw ", i
            return [Expr(op, n, v, i), " is the mean of ", v, *copies, ", the same ones wherever it is used"]
    toss = " with probability ", q, " and else ", v, ", by an independent coin"
    return [Expr(op, q, u, v, q), " is ", u, *toss]


def step_lines(lemma: Lemma, own: Names) -> Iterator[Line]:
    steps, tossed = lemma.scope.steps, dict[Expr, str]()
    if steps:
        yield Line("Take the step" + "s" * (len(steps) > 1))
    for n, (name, rule) in enumerate(steps.items(), start=1):
        shared = rule.op == "choice" and tossed.setdefault(rule.args[3], name) != name
        end = "" if shared else "." if n == len(steps) else ","
        yield Display(EQUAL(symbol(name), rule), end)
        if shared:
            yield Line(
                "with the same coin as ", symbol(tossed[rule.args[3]]), "." if n == len(steps) else ","
            )
    used = {part.op for part in lemma.parts}
    for op in (op for op in ("prox", "resolvent", "project", "average", "choice") if op in used):
        yield Line("Here ", *_defined(op, own), ".")
