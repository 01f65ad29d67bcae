"""Checking a lemma's assumptions on an instance, and running its steps there.

Nothing here uses the atoms or the facts of a proof: a refutation stands on the replay alone.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

from stepcert_proofs.kernel.checker import InvalidCertificateError, require
from stepcert_proofs.kernel.lemma.algebra import Vector, dot, minus, same, weighted
from stepcert_proofs.kernel.lemma.everywhere import holds_everywhere
from stepcert_proofs.kernel.lemma.fields import Interpolated
from stepcert_proofs.kernel.lemma.instance import Instance, check_shape
from stepcert_proofs.kernel.lemma.running import Outcome, Run
from stepcert_proofs.language.exact import Number, Point, holds, sign, tidy
from stepcert_proofs.language.expressions import Expr, parts, symbol, total
from stepcert_proofs.language.lemma.assumptions import Assumption, InClass, InSet, Minimum, Relation
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma, curvature

type Values = tuple[tuple[Outcome, Number, Vector], ...]  # at each outcome, with its probability


@dataclass(frozen=True)
class Replay:
    """The goal with this number says that actual ≤ claimed. Both are taken with each unknown at 0."""

    instance: Instance
    goal: int
    actual: Number
    claimed: Number
    unknowns: Mapping[str, tuple[Number, Number]]  # its coefficient in each of the two sides
    steps: Mapping[str, Values]

    @property
    def parameters(self) -> Point:
        return self.instance.parameters

    @property
    def breaks_the_claim(self) -> bool:
        no_help = all(sign(left - right) >= 0 for left, right in self.unknowns.values())
        return no_help and sign(self.actual - self.claimed) > 0


def named_relations(lemma: Lemma) -> list[tuple[InClass, Relation]]:
    """The definition of each assumed class that is no bound on the curvature."""
    named = [a for a in lemma.assumptions if isinstance(a, InClass) and not a.entry.lowest]
    found = premises(lemma).values() if named else ()
    return [(a, Relation(p.variables, p.relation)) for a in named for p in found if p.origins == (a,)]


def curvatures(run: Run, member: InClass) -> tuple[Number, Number | None]:
    low, high = (curvature(member, end) for end in ("lowest", "highest"))
    return low and run.scalar(low), high and run.scalar(high)


def _has_curvature(run: Run, member: InClass) -> bool:
    low, high = curvatures(run, member)
    fields = run.instance.samples[member.subject] if member.samples else [run.field(member.subject)]
    return all(field.has_curvature(low, high) for field in fields)


def _extends_with_bounded_gradients(run: Run, member: InClass) -> bool:
    """A convex function through points needs no gradient longer than theirs (Taylor et al. 2017)."""
    return member.entry.name == "bounded_gradients" and all(
        isinstance(sample, Interpolated)
        and sign(sample.low) == 0
        and all(sign(run.scalar(member.constant) ** 2 - dot(k.slope, k.slope)) >= 0 for k in sample.known)  # type: ignore[arg-type]
        for sample in run.instance.samples[member.subject]
    )


def _extends_with_minimum(run: Run, minimum: Minimum) -> bool:
    """An L-smooth one need not go below a step of 1/L from its points (Drori and Shamir 2020, Theorem 7)."""
    (weight, subject), *others = minimum.terms
    field, *samples = run.instance.samples[subject]
    if others or samples or not isinstance(field, Interpolated) or field.high is None:
        return False
    least = field.value(run.vector(minimum.point))
    deep = any(sign(2 * field.high * (k.value - least) - dot(k.slope, k.slope)) < 0 for k in field.known)
    return sign(run.scalar(weight)) > 0 and sign(field.low + field.high) == 0 and not deep


def _is_minimum(run: Run, minimum: Minimum, sample: int | None) -> bool:
    xs, subset = run.vector(minimum.point), run.instance.sets.get(minimum.over or "")
    weights = [run.scalar(weight) for weight, _ in minimum.terms]
    fields = [run.field(subject, sample) for _, subject in minimum.terms]
    downhill = minus(xs, weighted(weights, (field.at(xs) for field in fields)))
    if not same(xs, subset.projected(downhill) if subset else downhill):
        return False
    convex = all(sign(w) >= 0 for w in weights) and all(f.has_curvature(Fraction(0), None) for f in fields)
    if convex or _extends_with_minimum(run, minimum):
        return True
    u = symbol(next(run.scope.unused("u")))
    draw = [symbol(name) for name in run.scope.named(Role.DRAW)[:1] if minimum.samples]
    sides = (
        total(w * Expr("value", symbol(f), p, *draw) for w, f in minimum.terms) for p in (minimum.point, u)
    )
    return holds_everywhere(run, Expr("<=", *sides), [u.name], subset)


def _meets(run: Run, assumption: Assumption, named: list[tuple[InClass, Relation]]) -> bool:
    match assumption:
        case InClass(entry=entry) if entry.lowest:
            return _has_curvature(run, assumption)
        case InClass():
            own = (relation for member, relation in named if member == assumption)
            return _extends_with_bounded_gradients(run, assumption) or all(_meets(run, r, []) for r in own)
        case Minimum(samples=each):
            samples = range(len(run.instance.law)) if each else [None]
            return all(_is_minimum(run, assumption, sample) for sample in samples)
        case InSet(point, subset):
            return same(run.vector(point), run.instance.sets[subset].projected(run.vector(point)))
        case Relation(variables, comparison):
            return holds_everywhere(run, comparison, variables)


@contextmanager
def defined() -> Iterator[None]:
    try:
        yield
    except ArithmeticError:
        raise InvalidCertificateError("a term is undefined at the instance's parameters") from None


def checked_run(lemma: Lemma, instance: Instance) -> Run:
    check_shape(lemma.scope, instance)
    require(set(instance.parameters) == set(lemma.variables), "the instance has other parameters")
    require(lemma.admits(instance.parameters), "the parameters do not meet the hypotheses")
    for condition, reason in lemma.side_conditions.items():
        require(holds(condition, instance.parameters), reason)
    run, named = Run(lemma, instance), named_relations(lemma)
    with defined():
        for n, assumption in enumerate(lemma.assumptions, start=1):
            require(_meets(run, assumption, named), f"the instance does not meet part {n} of the assumptions")
    return run


def check_instance(lemma: Lemma, instance: Instance) -> None:
    """Return only if the parameters are admitted and each assumption holds."""
    checked_run(lemma, instance)


def is_linear_in_unknowns(lemma: Lemma, goal: Expr) -> bool:
    degrees: dict[Expr, int] = {}
    for part in parts(goal):
        inner = [degrees[arg] for arg in part.args]
        if part.op in ("+", "neg", "E", "<="):
            degrees[part] = max(inner)
        elif part.op in ("*", "dot") or (part.op == "/" and not inner[1]):
            degrees[part] = sum(inner)
        else:
            degrees[part] = 2 * sum(inner) + (part.name in lemma.unknowns)
    return degrees[goal] <= 1


def values_of_steps(run: Run, *expressions: Expr) -> dict[str, Values]:
    """Those that the expressions use."""
    used = {part.name for part in run.scope.reached(*expressions)}
    return {
        name: tuple((case, p, run.vector(rule, case)) for p, case in run.cases(run.scope.sources(rule)))
        for name, rule in run.scope.steps.items()
        if name in used
    }


def _replayed(run: Run, number: int) -> Replay:
    lemma, goal = run.lemma, run.lemma.goals[number]

    def sides(unit: str | None) -> Vector:
        values = {name: Fraction(name == unit) for name in lemma.unknowns}
        return tuple(map((Run(lemma, run.instance, values) if values else run).number, goal.args))

    actual, claimed = base = sides(None)
    unknowns = {name: (left, right) for name in lemma.unknowns for left, right in [minus(sides(name), base)]}
    return Replay(run.instance, number, tidy(actual), tidy(claimed), unknowns, values_of_steps(run, goal))


def replay(lemma: Lemma, instance: Instance) -> Replay:
    """Of the first goal that the instance breaks, or else of the first."""
    run = checked_run(lemma, instance)
    linear = not lemma.unknowns or all(is_linear_in_unknowns(lemma, goal) for goal in lemma.goals)
    require(linear, "the unknowns do not enter linearly")
    with defined():
        found = [_replayed(run, number) for number in range(len(lemma.goals))]
    return next((each for each in found if each.breaks_the_claim), found[0])
