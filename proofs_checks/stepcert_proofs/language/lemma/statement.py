"""A lemma with its expressions parsed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

from stepcert_proofs.language.exact import Point, evaluate, holds, is_whole
from stepcert_proofs.language.expressions import (
    ONE,
    ZERO,
    Expr,
    all_of,
    conjuncts,
    names,
    parts,
    replaced,
    symbol,
)
from stepcert_proofs.language.lemma.assumptions import (
    Assumption,
    InClass,
    InSet,
    Minimum,
    Relation,
    read_assumption,
)
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.parsing import parse_relation
from stepcert_proofs.language.lemma.potentials import Recursion, read_recursion, read_update
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.lemma.steps import declarations, read_steps
from stepcert_proofs.language.parsing import parse_condition, parse_value
from stepcert_proofs.language.statement import MAX_HINTS
from stepcert_theory.errors import InputError

MAX_ASSUMPTIONS = 40

# What the tool found, as text: each of `find`, and "potential" or "rate" where the claim leaves them open.
type Found = Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Lemma:
    claim: LemmaClaim
    found: Found
    scope: Scope
    variables: tuple[str, ...]  # the parameters, with the step size first
    unknowns: tuple[str, ...]  # those of `find` that are still open
    given: Expr
    when: Expr
    assumptions: tuple[Assumption, ...]
    goals: tuple[Expr, ...]  # each says that one number is <= another
    recursion: Recursion | None
    signs: tuple[Expr, ...]  # what found values must meet

    def classes(self, subject: str, samples: bool) -> list[InClass]:
        """What is assumed of each sample, or of the mean, which inherits from them."""
        own = [a for a in self.assumptions if isinstance(a, InClass) and a.subject == subject]
        return sorted((a for a in own if a.samples or not samples), key=lambda a: a.samples)

    @cached_property
    def domain(self) -> Expr:
        """The step is positive, a batch is not empty, and no least curvature exceeds a greatest one."""
        found = [
            Expr("<", ZERO, symbol(self.variables[0])),
            *(Expr("<=", ONE, b) for b in self.whole if names(b)),
        ]
        for subject in self.scope.roles:
            for low, high in product(self.classes(subject, samples=False), repeat=2):
                if low.entry.lowest == "c" and low.constant and (top := curvature(high, "highest")):
                    found.append(Expr("<=", low.constant, top))
        stated = conjuncts(all_of([self.given, self.when]))
        return all_of(part for n, part in enumerate(dict.fromkeys(found)) if not n or part not in stated)

    @cached_property
    def hypotheses(self) -> Expr:
        return all_of([self.domain, self.given, self.when])

    @cached_property
    def terms(self) -> list[tuple[str, Expr]]:
        """All expressions but the conditions, each with the key that holds it."""
        assumed = [("assume", term) for assumption in self.assumptions for term in _terms(assumption)]
        steps = [(f"the step {name}", rule) for name, rule in self.scope.steps.items()]
        return [
            *assumed,
            *steps,
            *(("show" if self.claim.show else "the bound", e) for e in (*self.goals, *self.signs)),
        ]

    @cached_property
    def parts(self) -> list[Expr]:
        return list(parts(*(term for _, term in self.terms)))

    @cached_property
    def whole(self) -> tuple[Expr, ...]:
        """The sizes of batches. Proofs let them be real; instances do not."""
        return tuple(dict.fromkeys(part.args[0] for part in self.parts if part.op == "average"))

    @cached_property
    def side_conditions(self) -> dict[Expr, str]:
        """What the hypotheses must imply for the lemma to mean something, and why."""
        found = {}
        for a in self.assumptions:
            if isinstance(a, InClass) and a.constant is not None:
                found[Expr("<=", ZERO, a.constant)] = f"the constant of {a.entry.name} must not be negative"
        for part in self.parts:
            if part.op == "choice":
                bounds = Expr("<=", ZERO, part.args[0]), Expr("<=", part.args[0], ONE)
                found |= dict.fromkeys(bounds, "a probability must lie between 0 and 1")
            elif part.op in ("prox", "resolvent"):
                found[Expr("<=", ZERO, part.args[1])] = f"the step of {part.op} must not be negative"
                if (low := self.least_curvature(part)).op == "neg":
                    found[Expr("<", part.args[1] * -low, ONE)] = "this prox must have one value"
        return found

    def least_curvature(self, step: Expr) -> Expr:
        """Of the function or operator of a prox or resolvent; negative only for weak convexity."""
        subject, samples = step.args[0].name, len(step.args) > 3
        known = {a.entry.name: a for a in self.classes(subject, samples)}
        for name in (
            "strongly_convex",
            "convex",
            "weakly_convex",
            "strongly_monotone",
            "monotone",
            "cocoercive",
        ):
            if name in known and (low := curvature(known[name], "lowest")):
                return low
        mend = f"{'each sample of ' * samples}{subject} is {'convex' if step.op == 'prox' else 'monotone'}"
        raise InputError(f'{step.op} of {subject} need not have one value; add "{mend}" to assume')

    def admits(self, point: Point) -> bool:
        return holds(self.hypotheses, point) and all(is_whole(evaluate(size, point)) for size in self.whole)


@cache
def _bound(text: str) -> Expr:
    return parse_value(text, ["c"], "a class")


def curvature(member: InClass, end: str) -> Expr | None:
    """The "lowest" or "highest" curvature that a class allows, if it sets one."""
    text = getattr(member.entry, end)
    return replaced(_bound(text), {symbol("c"): member.constant or ZERO}) if text else None


def _terms(assumption: Assumption) -> list[Expr]:
    match assumption:
        case InClass(constant=constant):
            return [constant] if constant else []
        case Minimum(point, terms):
            return [point, *(weight for weight, _ in terms)]
        case InSet(point):
            return [point]
        case Relation(_, comparison):
            return [comparison]


def _goals(text: str, scope: Scope) -> Iterator[Expr]:
    for comparison in conjuncts(parse_relation(text, scope, "show")):
        if comparison.op in ("or", "<"):
            raise InputError("show: a lemma's conclusion cannot hold `or`, < or >; write it with <=, >= or =")
        if random := scope.sources(comparison):
            raise InputError(f"show: {min(random)} stands outside E, so it is random; put E(...) around it")
        left, right = comparison.args
        if "vector" in map(scope.kind, comparison.args):
            yield Expr("<=", Expr("norm2", left - right), ZERO)
        else:
            yield from (
                Expr("<=", left, right),
                *([Expr("<=", right, left)] if comparison.op == "==" else []),
            )


def _check_batches(lemma: Lemma) -> None:
    batches = dict.fromkeys((p.args[0], p.args[2:]) for p in lemma.parts if p.op == "average")
    draws = [draw.name for _, copied in batches for draw in copied]
    for draw in (draw for draw in draws if draws.count(draw) > 1):
        raise InputError(f"two different batches use the draw {draw}; give each batch draws of its own")
    for size in (size for size in lemma.whole if not names(size)):
        if not (holds(Expr("<=", ONE, size), {}) and is_whole(evaluate(size, {}))):
            raise InputError("the size of a batch must be a whole number of at least 1")


def _left_open(claim: LemmaClaim) -> list[str]:
    return ["potential"] * (claim.potential == AUTO) + ["rate"] * claim.contracts


def _filled(claim: LemmaClaim, found: Found) -> LemmaClaim:
    wanted = _left_open(claim)
    if missing := [key for key in wanted if key not in found]:
        raise InputError(f"the {missing[0]} is still to be found")
    return replace(claim, contracts=False, **{key: found[key] for key in wanted})  # type: ignore[arg-type]


def parse_lemma(claim: LemmaClaim, found: Mapping[str, str] = {}, free: Sequence[str] = ()) -> Lemma:
    """`free` are further unknowns of either sign, with which a search writes a potential or a rate."""
    stated, scope = _filled(claim, found), declarations(claim)
    variables = scope.named(Role.PARAMETER)[: -len(claim.find) or None]
    unknowns = scope.named(Role.PARAMETER)[len(variables) :]
    if max(len(claim.assume) - MAX_ASSUMPTIONS, len(claim.hints) - MAX_HINTS) > 0:
        raise InputError(f"at most {MAX_ASSUMPTIONS} assumptions and {MAX_HINTS} hints are supported")
    given, when = (
        parse_condition(text, variables, key) if text else all_of([])
        for key, text in (("given", claim.given), ("when", claim.when))
    )
    read_steps(claim.steps, scope)
    following = read_update(claim, scope)
    lines = enumerate(claim.assume, start=1)
    assumptions = [a for n, text in lines for a in read_assumption(text, scope, f"assumption {n}")]
    if early := set(unknowns) & set(
        names(*scope.steps.values(), *(t for a in assumptions for t in _terms(a)))
    ):
        raise InputError(
            f"the unknown {min(early)} stands in a step or an assumption; use it in the bound alone"
        )
    scope.roles |= dict.fromkeys(free, Role.PARAMETER)
    values = {symbol(name): parse_value(found[name], variables, name) for name in unknowns if name in found}
    signs = [Expr("<=", ZERO, value) for value in values.values()]
    if claim.show:
        shown = list(_goals(claim.show, scope))
        # That a batch has at least one sample is a hypothesis, which a found value must not narrow.
        if sizes := set(unknowns) & set(names(*(p.args[0] for p in parts(*shown) if p.op == "average"))):
            raise InputError(f"the unknown {min(sizes)} is the size of a batch; list it under parameters")
        recursion, goals = None, tuple(replaced(goal, values) for goal in shown)
    else:
        recursion = read_recursion(stated, scope, following)
        filled = {k: replaced(v, values) for k, v in vars(recursion).items() if isinstance(v, Expr)}
        goals = (recursion := replace(recursion, **filled)).goals  # type: ignore[arg-type]
        signs += [Expr("<=", ZERO, recursion.rate), Expr("<", recursion.rate, ONE)] * claim.contracts
    still_open = tuple(name for name in (*unknowns, *free) if symbol(name) not in values)
    lemma = Lemma(
        claim,
        {key: value for key, value in found.items() if key in (*unknowns, *_left_open(claim))},
        scope,
        tuple(variables),
        still_open,
        given,
        when,
        tuple(assumptions),
        goals,
        recursion,
        tuple(signs),
    )
    _check_batches(lemma)
    return lemma


def parse_scalar(text: str, lemma: Lemma, where: str) -> Expr:
    return parse_value(text, lemma.variables, where)


def sketch(claim: LemmaClaim) -> Lemma:
    """The lemma as far as the claim states it: a potential that is left open is its measure, a rate is 1."""
    open_rate = replace(claim, contracts=False, rate=claim.rate or "1") if claim.update else claim
    return parse_lemma(open_rate, {"potential": claim.measure or ""})
