"""All that a proof may use: each assumption, and each kind of implicit step, as statements about points."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from stepcert_proofs.language.expressions import ONE, ZERO, Expr, names, parts, replaced, symbol, total
from stepcert_proofs.language.lemma.assumptions import Assumption, InClass, InSet, Minimum, Relation
from stepcert_proofs.language.lemma.parsing import parse_relation
from stepcert_proofs.language.lemma.potentials import scoped_means
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.lemma.statement import Lemma, curvature
from stepcert_theory import classes
from stepcert_theory.classes import Inequality
from stepcert_theory.errors import InputError

_SLOTS = Scope(
    dict.fromkeys(("b", "c", "t"), Role.PARAMETER)
    | dict.fromkeys(("u", "v", "p", "xs"), Role.VECTOR)
    | {"f": Role.FUNCTION, "F": Role.OPERATOR, "i": Role.DRAW}
)


@dataclass(frozen=True)
class Premise:
    """`relation` holds at all values of the variables, and at each outcome of a draw outside E."""

    name: str  # different for each premise of a lemma; certificates use it
    rule: str  # the inequality of the catalogue, or "assumption", "minimum" or "optimality"
    subject: str | None  # the function, operator or set that it is about
    variables: tuple[str, ...]
    relation: Expr  # <= between numbers, or == between vectors
    rank: int = 0
    within: tuple[str, str] | None = None  # a variable that must lie in a set, and the set
    origins: tuple[object, ...] = ()  # the assumptions, or the prox or projection, that it comes from


@cache
def template(text: str) -> Expr:
    return parse_relation(text, _SLOTS, "a class")


@cache
def _with_draws(text: str, of_a_sample: bool) -> tuple[Expr, set[str]]:
    """The inequality with the draw of each sample and mean written in, and the slots that it has."""
    relation, new = template(text), dict[Expr, Expr]()
    for part in parts(relation):
        sample = [symbol("i")] if of_a_sample and part.op in ("value", "gradient", "map") else []
        new[part] = Expr(part.op, *(new[arg] for arg in part.args), *sample) if part.args else part
    return scoped_means(new[relation], _SLOTS), set(names(new[relation]))


def members(lemma: Lemma, subset: str) -> list[Expr]:
    """The points that are assumed to lie in a set."""
    stated = [a.point for a in lemma.assumptions if isinstance(a, InSet) and a.subset == subset]
    return stated + [a.point for a in lemma.assumptions if isinstance(a, Minimum) and a.over == subset]


class _Builder:
    def __init__(self, lemma: Lemma) -> None:
        self.lemma = lemma
        fresh = Scope(lemma.scope.roles).unused("u", "v", "w", "z", "a", "b")
        self.u, self.v = symbol(next(fresh)), symbol(next(fresh))
        points = self.u.name, self.v.name, *lemma.scope.bound
        self.scope = lemma.scope.having(dict.fromkeys(points, Role.VECTOR))
        self.draws = [symbol(name) for name in lemma.scope.named(Role.DRAW)]

    def made(
        self, entry: Inequality, subject: str, draw: Expr | None, origins: tuple[object, ...], **slots: Expr
    ) -> Premise:
        relation, used = _with_draws(entry.text, bool(draw))
        slots = {"u": self.u, "v": self.v, "f": symbol(subject), "F": symbol(subject), **slots}
        if "i" in used:
            if not self.draws:
                raise InputError(f'{entry.name} is about samples, which need a draw; add draws = ["i"]')
            slots["i"] = self.draws[0]
        if "xs" in used and "xs" not in slots:
            slots["xs"] = self.solution(subject, entry.name)
        relation = replaced(relation, {symbol(slot): value for slot, value in slots.items()})
        name = f"{entry.name} of {'a sample of ' if draw else ''}{subject}"
        variables = tuple(slots[slot].name for slot in "uv" if slot in used)
        return Premise(name, entry.name, subject, variables, relation, entry.rank, None, origins)

    def minimisers(self, subject: str, samples: bool) -> list[Minimum]:
        minima = [a for a in self.lemma.assumptions if isinstance(a, Minimum) and not a.over]
        own = [a for a in minima if a.terms == ((ONE, subject),)]
        return [a for a in own if a.samples or not samples]

    def solution(self, subject: str, wanted_by: str) -> Expr:
        found = [a.point for a in self.minimisers(subject, samples=False)]
        for a in self.lemma.assumptions:
            if isinstance(a, Relation) and not a.variables and a.comparison.op == "==":
                value, zero = sorted(a.comparison.args, key=lambda side: side == ZERO)
                if (
                    zero == ZERO
                    and value.op == "map"
                    and value.args[0].name == subject
                    and not self.scope.sources(value)
                ):
                    found.append(value.args[1])
        if len(set(found)) != 1:
            is_function = self.scope.roles[subject] == Role.FUNCTION
            line = f"xs minimizes {subject}" if is_function else f"{subject}(xs) = 0"
            raise InputError(
                f'{wanted_by} needs one solution to refer to; assume exactly one line like "{line}"'
            )
        return found[0]

    def of_classes(self, subject: str, samples: bool) -> Iterator[Premise]:
        known, draw = self.lemma.classes(subject, samples), self.draws[0] if samples else None
        for a in known:
            for entry in (*a.entry.definition, *a.entry.consequences):
                yield self.made(entry, subject, draw, (a,), c=a.constant or ZERO)
        lows = [(a, low) for a in known if (low := curvature(a, "lowest"))]
        for a, low in lows:
            # What is known with a constant is known without it, and often gives the simpler proof.
            if a.entry.lowest == "c" and all(other.entry.lowest != "0" for other in known):
                plain = "convex" if self.scope.roles[subject] == Role.FUNCTION else "monotone"
                entry = (classes.CLASSES["function"] | classes.CLASSES["operator"])[plain].definition[0]
                yield self.made(entry, subject, draw, (a,))
            for b in (b for b in known if b.entry.name == "smooth" and b.constant):
                slots = {"b": low, "c": b.constant or ZERO}
                convex = classes.CONVEX_AND_SMOOTH if a.entry.lowest != "-c" else ()
                sharpest = a.entry.lowest == "c" or all(other.entry.lowest == "-c" for other, _ in lows)
                between = classes.BETWEEN_CURVATURES if sharpest else ()
                for entry in (*convex, *between):
                    yield self.made(entry, subject, draw, (a, b), **slots)
        for b, minimum in product(known, self.minimisers(subject, samples)):
            if b.entry.name == "smooth" and b.constant:
                yield self.made(
                    classes.SMOOTH_WITH_MINIMUM, subject, draw, (b, minimum), c=b.constant, xs=minimum.point
                )

    def of_minimum(self, minimum: Minimum) -> Iterator[Premise]:
        def objective(op: str, point: Expr) -> Expr:
            draw = self.draws[:1] if minimum.samples else []
            return total(weight * Expr(op, symbol(f), point, *draw) for weight, f in minimum.terms)

        u, xs, subject = self.u, minimum.point, minimum.terms[0][1]
        within, slope = (u.name, minimum.over) if minimum.over else None, objective("gradient", xs)
        lowest = Expr("<=", objective("value", xs), objective("value", u))
        yield Premise("the minimum", "minimum", subject, (u.name,), lowest, 0, within, (minimum,))
        first_order = Expr("<=", ZERO, Expr("dot", slope, u - xs)) if within else Expr("==", slope, ZERO)
        yield Premise(
            "optimality", "optimality", subject, (u.name,) * bool(within), first_order, 0, within, (minimum,)
        )

    def of_relation(self, relation: Relation, number: int) -> Iterator[Premise]:
        left, right = scoped_means(relation.comparison, self.scope).args
        if "vector" in map(self.scope.kind, (left, right)):
            forms = [Expr("==", left, right)]
        else:
            forms = [
                Expr("<=", left, right),
                *([Expr("<=", right, left)] if relation.comparison.op == "==" else []),
            ]
        within = (relation.variables[0], relation.within) if relation.within else None
        for form in forms:
            yield Premise(
                f"assumption {number}", "assumption", None, relation.variables, form, 0, within, (relation,)
            )

    def of_implicit_step(self, step: Expr) -> Iterator[Premise]:
        """`step` is the prox, resolvent or projection of the variable v."""
        subject = step.args[0].name
        if step.op == "project":
            found = self.made(classes.PROJECTION, subject, None, (step,), p=step)
            yield replace(found, within=(self.u.name, subject))
            return
        draw, low = step.args[3] if step.args[3:] else None, self.lemma.least_curvature(step)
        smooth = [a for a in self.lemma.classes(subject, bool(draw)) if a.entry.name == "smooth"]
        entry = (
            classes.RESOLVENT if step.op == "resolvent" else classes.SMOOTH_PROX if smooth else classes.PROX
        )
        yield self.made(entry, subject, draw, (step, *smooth[:1]), p=step, t=step.args[1], b=low)

    def all(self) -> Iterator[Premise]:
        lemma = self.lemma
        for subject in dict.fromkeys(a.subject for a in lemma.assumptions if isinstance(a, InClass)):
            for samples in (False, True) if self.draws else (False,):
                yield from self.of_classes(subject, samples)
        for n, relation in enumerate((a for a in lemma.assumptions if isinstance(a, Relation)), start=1):
            yield from self.of_relation(relation, n)
        for minimum in (a for a in lemma.assumptions if isinstance(a, Minimum)):
            yield from self.of_minimum(minimum)
        for step in dict.fromkeys(
            self.generic(p) for p in lemma.parts if p.op in ("prox", "resolvent", "project")
        ):
            yield from self.of_implicit_step(step)

    def generic(self, step: Expr) -> Expr:
        if step.op == "project":
            return Expr("project", step.args[0], self.v)
        return Expr(step.op, *step.args[:2], self.v, *self.draws[: len(step.args) - 3])


def definitions(lemma: Lemma, assumption: Assumption) -> list[Premise]:
    """What the assumption says in so many words. All its other premises follow from these."""
    builder = _Builder(lemma)
    match assumption:
        case InClass(subject, samples, entry, constant):
            draw = builder.draws[0] if samples else None
            return [
                builder.made(e, subject, draw, (assumption,), c=constant or ZERO) for e in entry.definition
            ]
        case Minimum():
            return list(builder.of_minimum(assumption))
        case Relation():
            return list(builder.of_relation(assumption, 1))
    return []


def premises(lemma: Lemma) -> Mapping[str, Premise]:
    """By name. Where several would have one name, the later ones are numbered."""
    found: dict[str, Premise] = {}
    seen: set[tuple[Expr, object]] = set()
    for premise in _Builder(lemma).all():
        if (premise.relation, premise.within) not in seen:
            seen.add((premise.relation, premise.within))
            titles = (premise.name + f" ({n})" * (n > 1) for n in range(1, len(found) + 2))
            name = next(name for name in titles if name not in found)
            found[name] = replace(premise, name=name)
    return found
