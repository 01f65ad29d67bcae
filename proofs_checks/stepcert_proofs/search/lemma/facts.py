"""The facts that a proof might use: each premise at the points where the lemma looks at its subject."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from stepcert_proofs.kernel.lemma import facts
from stepcert_proofs.kernel.lemma.atoms import SAMPLED, Atom, sources_of
from stepcert_proofs.kernel.lemma.proofs import Fact
from stepcert_proofs.kernel.lemma.space import Number, Space
from stepcert_proofs.language.expressions import Expr, names, parts, symbol
from stepcert_proofs.language.lemma.premises import Premise, members
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.search.lemma.naming import Namer
from stepcert_theory.errors import InputError

MAX_POINTS = 16
TOP_RANK = 2
_IMPLICIT = ("prox", "resolvent", "project")


@dataclass(eq=False)
class Candidate:
    fact: Fact
    premise: Premise
    rank: int
    space: Space

    @cached_property
    def relation(self) -> Expr:
        return facts.stated(self.fact, self.premise)

    @cached_property
    def slack(self) -> Number:
        return self.space.slack(self.relation)


class Sites:
    """Where each function, operator and set is used."""

    def __init__(self, lemma: Lemma, premises: Mapping[str, Premise], space: Space, namer: Namer) -> None:
        self.lemma, self.space, self.namer = lemma, space, namer
        self.points: dict[str, dict[Expr, set[str]]] = defaultdict(dict)  # with the draws of samples there
        self.steps: list[Atom] = []
        self._seen: set[Atom] = set()
        for goal in lemma.goals:
            self._read(goal, ())
        for premise in premises.values():
            if premise.rule in ("assumption", "minimum", "optimality") or premise.rank == 0:
                self._read(premise.relation, premise.variables)
        for subject, points in self.points.items():
            if len(points) > MAX_POINTS:
                raise InputError(
                    f"{subject} is used at {len(points)} points, counting each outcome of the coins, "
                    f"and at most {MAX_POINTS} are supported; prove the steps as separate lemmas"
                )

    def _read(self, relation: Expr, variables: tuple[str, ...]) -> None:
        scope = self.space.scope
        for part in parts(relation):
            is_term = part.op in (*SAMPLED, *_IMPLICIT) or part.name in scope.steps
            if is_term and not set(variables) & set(names(part)):
                for _, toss in self.space.tosses(part):
                    value = part.op == "value"
                    for atom in [self.space.atom(part, toss)] if value else self.space.vector(part, toss):
                        self._visit(atom)

    def _visit(self, atom: Atom) -> None:
        if atom in self._seen:
            return
        self._seen.add(atom)
        for inner in (*atom.point, *atom.parts):
            self._visit(inner)
        if atom.op in (*SAMPLED, *_IMPLICIT):
            place = {atom: self.space.one} if atom.op in _IMPLICIT else atom.point
            self.points[str(atom.name)].setdefault(self.namer.vector(place), set()).update(
                map(str, atom.draws)
            )
            self.steps += [atom] * (atom.op in _IMPLICIT)

    def places(self, premise: Premise, variable: str) -> list[Expr]:
        uses = [part for part in parts(premise.relation) if symbol(variable) in part.args]
        if step := next(
            (part for part in uses if part.op in _IMPLICIT and premise.rule != "assumption"), None
        ):
            size = None if step.op == "project" else self.space.scalar(step.args[1])
            alike = (a for a in self.steps if (a.op, a.name, a.step) == (step.op, step.args[0].name, size))
            return list(dict.fromkeys(self.namer.vector(atom.point) for atom in alike))
        if premise.within and premise.within[0] == variable:
            return list(
                dict.fromkeys([*members(self.lemma, premise.within[1]), *self.points[premise.within[1]]])
            )
        subjects = [part.args[0].name for part in uses if part.op in SAMPLED] or list(self.points)
        return list(dict.fromkeys(point for subject in subjects for point in self.points[subject]))

    def renamings(self, premise: Premise, points: tuple[Expr, ...]) -> Iterator[tuple[dict[str, str], int]]:
        """The ways to choose the premise's draws at these points, each with a rank."""
        random = frozenset().union(*(sources_of(self.space.vector(point)) for point in points))
        averaged, draws = facts.averaged_draws(premise), self.space.atoms.draws
        own = [draw for draw in draws if draw in names(premise.relation)]
        if averaged is None or not own or not facts.can_rename(premise, self.space.scope):
            if not (random if averaged is None else random & averaged):
                yield {}, 0
            return
        subjects = {
            part.args[0].name for part in parts(premise.relation) if part.op in (*SAMPLED, *_IMPLICIT)
        }
        moving = [point for point in points if sources_of(self.space.vector(point))]
        used = [{d for subject in subjects for d in self.points[subject].get(p, ())} for p in moving]
        fresh = sorted((d for d in draws if d not in random), key=lambda d: -sum(d in ds for ds in used))
        options = [fresh[: len(own)]] * (len(fresh) >= len(own))
        if not (averaged or own[1:]):
            reused = {d for subject in subjects for ds in self.points[subject].values() for d in ds}
            options += [[d] for d in draws if d in random and d in reused]
        for taken in options:
            stepped = any(part.op in _IMPLICIT for part in parts(premise.relation))
            needed = stepped or all(set(taken) & ds for ds in used)
            yield (
                {old: new for old, new in zip(own, taken, strict=True) if old != new},
                0 if needed else TOP_RANK,
            )


def bounds_a_square(premise: Premise) -> bool:
    """Whether it has the form ‖v‖² ≤ ..., and so can make v vanish."""
    small = premise.relation.args[0]
    return (small.args[0] if small.op == "E" else small).op == "norm2"


def _is_symmetric(premise: Premise) -> bool:
    """The catalogue's inequalities between two points are symmetric, unless they hold a value or a step."""
    plain = all(part.op not in ("value", *_IMPLICIT) for part in parts(premise.relation))
    return plain and premise.rule != "assumption"


def candidates(lemma: Lemma, premises: Mapping[str, Premise], space: Space, namer: Namer) -> list[Candidate]:
    sites, found = Sites(lemma, premises, space, namer), []
    renamings: dict[object, list[tuple[dict[str, str], int]]] = {}
    for premise in premises.values():
        places, symmetric = [sites.places(premise, v) for v in premise.variables], _is_symmetric(premise)
        terms = {
            (part.op in _IMPLICIT, part.args[0].name, part.args[-1].name)
            for part in parts(premise.relation)
            if part.op in (*SAMPLED, *_IMPLICIT)
        }
        manner = (
            premise.name
            if premise.rule == "assumption"
            else (frozenset(terms), str(facts.averaged_draws(premise)))
        )
        stepped = any(implicit for implicit, _, _ in terms)
        for points in product(*places):
            if points[1:] and not stepped:
                order = places[0].index(points[0]) > places[0].index(points[1]) if symmetric else False
                if order or len(set(points)) == 1:
                    continue
            if (manner, points) not in renamings:
                renamings[manner, points] = list(sites.renamings(premise, points))
            for draws, rank in renamings[manner, points]:
                found.append(
                    Candidate(Fact(premise.name, points, draws), premise, max(rank, premise.rank), space)
                )
    return found
