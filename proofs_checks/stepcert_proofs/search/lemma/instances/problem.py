"""What an instance of a lemma has to meet, as the searches need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.algebra import Vector
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.replay import Replay, check_instance, named_relations, replay
from stepcert_proofs.language.exact import Number, Point, evaluate, tidy
from stepcert_proofs.language.expressions import ZERO, Expr, names, replaced, symbol, total
from stepcert_proofs.language.lemma.assumptions import InSet, Minimum, Relation
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma, curvature

_ARITY = {"value": 2, "gradient": 2, "map": 2, "prox": 3, "resolvent": 3}  # without a draw

type Bounds = tuple[Number | None, Number | None]


@dataclass(frozen=True)
class Curvature:
    subject: str
    samples: bool
    low: Expr
    high: Expr | None


class Problem:
    def __init__(self, lemma: Lemma, points: Sequence[Point]) -> None:
        self.lemma, self.scope = lemma, lemma.scope
        self.points = [{name: tidy(point[name]) for name in lemma.variables} for point in points]
        self.functions = self.scope.named(Role.FUNCTION)
        self.subjects = self.functions + self.scope.named(Role.OPERATOR)
        self.sets = self.scope.named(Role.SET)
        self.vectors = [name for name in self.scope.named(Role.VECTOR) if name not in self.scope.indices]
        self.minima = [a for a in lemma.assumptions if isinstance(a, Minimum)]
        self.curvatures = [
            Curvature(subject, a.samples, low, curvature(a, "highest"))
            for subject in self.subjects
            for a in lemma.classes(subject, samples=False)
            if (low := curvature(a, "lowest"))
        ]

    def objective(self, minimum: Minimum, op: str, point: Expr) -> Expr:
        draw = [symbol(name) for name in self.scope.named(Role.DRAW)[:1] if minimum.samples]
        return total(weight * Expr(op, symbol(f), point, *draw) for weight, f in minimum.terms)

    def optimality(self, minimum: Minimum) -> Expr:
        slope, xs = self.objective(minimum, "gradient", minimum.point), minimum.point
        if minimum.over:
            return Expr("==", Expr("project", symbol(minimum.over), xs - slope), xs)
        return Expr("==", slope, ZERO)

    def needed_law(self, law: Vector, samples: Mapping[str, Sequence[object]]) -> Vector:
        """One outcome, where nothing depends on which."""
        return law if self.scope.indices or any(own[1:] for own in samples.values()) else (Fraction(1),)

    @cached_property
    def stated(self) -> list[Relation]:
        """The user's own relations, and the definitions of named classes."""
        own = [a for a in self.lemma.assumptions if isinstance(a, Relation)]
        return own + [relation for _, relation in named_relations(self.lemma)]

    @cached_property
    def relations(self) -> list[Relation]:
        """With optimality and membership as equations. Curvatures and `lowest` are all that is left."""
        found = list(self.stated)
        for a in self.lemma.assumptions:
            if isinstance(a, InSet):
                found.append(Relation((), Expr("==", Expr("project", symbol(a.subset), a.point), a.point)))
            elif isinstance(a, Minimum):
                found.append(Relation((), self.optimality(a)))
        return found

    @cached_property
    def lowest(self) -> list[Relation]:
        """That a minimum is global, where the classes do not make its objective convex."""
        u = symbol(next(self.scope.unused("u")))
        convex = {(c.subject, s) for c in self.curvatures if c.low.op != "neg" for s in (False, c.samples)}
        return [
            Relation((u.name,), Expr("<=", *(self.objective(a, "value", p) for p in (a.point, u))))
            for a in self.minima
            if not all((subject, a.samples) in convex for _, subject in a.terms)
        ]

    @cached_property
    def parts(self) -> list[Expr]:
        return self.scope.reached(*self.lemma.goals, *(r.comparison for r in self.relations))

    @cached_property
    def sampled(self) -> list[str]:
        """The subjects of which the lemma takes samples."""
        used = {p.args[0].name for p in self.parts if len(p.args) > _ARITY.get(p.op, len(p.args))}
        return [subject for subject in self.subjects if subject in used]

    @cached_property
    def is_random(self) -> bool:
        return bool(self.sampled or self.scope.indices)

    @cached_property
    def solutions(self) -> list[str]:
        """The vectors that stand in an equation. An instance reads best with them at 0."""
        equations = [r.comparison for r in self.stated if r.comparison.op == "=="]
        used = names(*equations, *(a.point for a in self.minima))
        return [name for name in self.vectors if name in used]

    @cached_property
    def constants(self) -> list[Expr]:
        """The factors and bounds that the assumptions have."""
        inner = (arg for p in self.scope.reached(*(r.comparison for r in self.stated)) for arg in p.args)
        found = [arg for arg in inner if self.scope.kind(arg) == "scalar" and arg != ZERO]
        return list(dict.fromkeys([*found, *(e for c in self.curvatures for e in (c.low, c.high) if e)]))

    def subjects_of(self, expr: Expr) -> list[str]:
        used = {part.name for part in self.scope.reached(expr)}
        return [subject for subject in self.subjects if subject in used]

    def is_vector_equation(self, comparison: Expr) -> bool:
        return "vector" in map(self.scope.kind, comparison.args)

    def bounds(self, subject: str, samples: bool, point: Point) -> Bounds:
        """The least and the greatest curvature that the classes allow."""
        own = [c for c in self.curvatures if c.subject == subject and (c.samples or not samples)]
        lows, highs = (
            [tidy(evaluate(e, point)) for c in own if (e := getattr(c, end))] for end in ("low", "high")
        )
        return max(lows, key=float, default=None), min(highs, key=float, default=None)

    def breaches(self, goal: Expr) -> list[tuple[Expr, Expr]]:
        """Pairs whose left side must exceed the right: the goal, and then its part in each unknown."""

        def at(unit: str | None) -> tuple[Expr, ...]:
            values = {symbol(u): Expr("number", value=Fraction(u == unit)) for u in self.lemma.unknowns}
            return replaced(goal, values).args

        left, right = at(None)
        return [(left, right), *((at(u)[0] + right, at(u)[1] + left) for u in self.lemma.unknowns)]

    def is_witness(self, instance: Instance) -> bool:
        try:
            check_instance(self.lemma, instance)
        except InvalidCertificateError:
            return False
        return True

    def refutation(self, instance: Instance) -> Replay | None:
        try:
            found = replay(self.lemma, instance)
        except InvalidCertificateError:
            return None
        return found if found.breaks_the_claim else None
