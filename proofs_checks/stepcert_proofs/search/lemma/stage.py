"""The search within one region of the parameters, with no split into cases."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.atoms import Vector
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, combined
from stepcert_proofs.kernel.lemma.proofs import Case, Fact, Identity
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.search.lemma.facts import Candidate, bounds_a_square
from stepcert_proofs.search.lemma.goals import Column, Goals
from stepcert_proofs.search.lemma.gram import Gram
from stepcert_proofs.search.lemma.identities import identity_for
from stepcert_proofs.search.lemma.multipliers import Assigner, Manner, NewSampleError, Node
from stepcert_proofs.search.lemma.naming import Namer
from stepcert_proofs.search.lemma.region import Region
from stepcert_proofs.search.lemma.rounding import rounded
from stepcert_proofs.search.lemma.selection import Selector, vanishing_square
from stepcert_proofs.search.lemma.system import System

_FIRST_SAMPLES = 8
_MOST_SAMPLES = 36


# A manner, the least rank of the facts to choose from, and a budget of second guesses or of products.
type _Tries = Sequence[tuple[Manner, int, int]]

# By effort. A potential with no room to spare would force long coefficients on all that follows it.
_FOR_LEMMAS: Sequence[_Tries] = (
    [("simplest", 0, 0), ("face", 0, 1), ("simplest", 0, 1), ("face", 1, 0), ("joint", 0, 5)],
    [
        ("central", 0, 1),
        ("simplest", 0, 2),
        ("face", 2, 1),
        ("simplest", 1, 1),
        ("simplest", 2, 1),
        ("joint", 0, 12),
        ("joint", 2, 12),
    ],
    [
        ("simplest", 0, 4),
        ("central", 0, 3),
        ("simplest", 1, 2),
        ("simplest", 2, 2),
        ("central", 1, 2),
        ("central", 2, 2),
        ("joint", 1, 25),
    ],
)
_FOR_POTENTIALS: Sequence[_Tries] = (
    [("joint", 0, 6), ("central", 0, 0)],
    [("joint", 0, 14), ("simplest", 0, 1), ("joint", 2, 12)],
    [("central", 0, 1), ("joint", 0, 25), ("joint", 2, 25), ("simplest", 0, 2)],
)
EFFORTS = range(len(_FOR_LEMMAS))


@dataclass(frozen=True)
class Setting:
    """What all regions of one lemma share."""

    space: Space
    namer: Namer
    goals: Goals
    candidates: Sequence[Candidate]
    hints: Sequence[Coefficient]
    deadline: Deadline


@dataclass(frozen=True)
class Solution:
    columns: Sequence[Column]
    values: Mapping[int, Coefficient]  # by the number of the unknown
    system: System

    def fails_at(self, sample: int) -> bool:
        return self.system.worst_sample() == sample


class Stage:
    def __init__(self, setting: Setting, region: Region) -> None:
        self.setting, self.region, space = setting, region, setting.space
        zeros: list[tuple[Fact | int, Vector]] = [
            (c.fact, space.vector(c.relation.args[0] - c.relation.args[1]))
            for c in setting.candidates
            if c.premise.relation.op == "=="
        ]
        inequalities = [c for c in setting.candidates if c.premise.relation.op == "<="]
        self.vanishing = self._vanishing(inequalities)
        self.gram = Gram(space, region, [*zeros, *enumerate(vector for _, vector in self.vanishing)])
        self.gram.prefer(setting.goals.basis)
        self.selector = Selector(self.gram, setting.goals, inequalities, setting.deadline)
        self.samples = region.spread(_FIRST_SAMPLES + 4 * setting.goals.has_potential)
        if setting.goals.has_potential:  # its large coefficients reach their limits late
            self.samples += [sample for sample in region.deepen() if sample not in self.samples]
        self._choices: dict[int, tuple[list[Column], Assigner]] = {}
        self._seen: set[object] = set()

    def _vanishing(self, inequalities: Sequence[Candidate]) -> list[tuple[Candidate, Vector]]:
        """Facts that leave no room, as interpolation does at m = L, make a vector 0."""
        region, space, found = self.region, self.setting.space, {}
        for premise in {c.premise.name: c.premise for c in inequalities}.values():
            possible = premise.rule == "assumption" or bounds_a_square(premise)
            if possible and vanishing_square(space.slack(premise.relation), region) is not None:
                for candidate in (c for c in inequalities if c.premise is premise):
                    vector = vanishing_square(candidate.slack, region)
                    if vector and frozenset(combined([(-space.one, vector)]).items()) not in found:
                        found[frozenset(vector.items())] = candidate, vector
        return list(found.values())

    def use(self, sample: int) -> None:
        """Fit this sample too from now on."""
        if sample in self.samples or len(self.samples) >= _MOST_SAMPLES:
            return
        self.samples.insert(0, sample)
        for rank, (_, assigner) in list(self._choices.items()):
            if not (assigner.root and assigner.root.is_feasible(sample)):
                del self._choices[rank]

    def _choice(self, rank: int) -> tuple[list[Column], Assigner]:
        if rank not in self._choices:
            setting, columns = self.setting, self.selector.selected(self.samples, rank)
            same = (c for c in self._choices.values() if c[0] == columns)
            self._choices[rank] = next(same, None) or (
                columns,
                Assigner(
                    System.of(self.gram, setting.goals, columns),
                    self.samples,
                    setting.hints,
                    setting.deadline,
                    sum(setting.goals.signed),
                ),
            )
        return self._choices[rank]

    def solutions(self, effort: int) -> Iterator[Solution]:
        """Multipliers that fit all samples. Raises InfeasibleError at a sample where none exist."""
        tries = _FOR_POTENTIALS if self.setting.goals.has_potential else _FOR_LEMMAS
        for manner, rank, budget in tries[effort]:
            for _ in range(4 + 8 * effort if manner == "joint" else _MOST_SAMPLES):
                size, (columns, assigner) = len(self.samples), self._choice(rank)
                try:
                    if len(self.region) == 1 and assigner.root and (point := rounded(assigner.root)):
                        yield from self._new(columns, point)
                    found = assigner.by(manner, budget)
                    for system in islice(found, 2 + 2 * effort):
                        yield from self._new(columns, system)
                        if len(self.samples) > size:
                            break
                except NewSampleError as error:
                    self.use(error.sample)
                if len(self.samples) == size:
                    break

    def rounded(self, columns: Sequence[Column]) -> Iterator[Solution]:
        system = System.of(self.gram, self.setting.goals, columns).settled()
        if system and (point := rounded(Node(system, self.setting.deadline))):
            yield from self._new(columns, point)

    def _new(self, columns: Sequence[Column], system: System) -> Iterator[Solution]:
        values = {k: value.get(0, system.one * 0) for k, value in system.values.items()}
        if (name := (tuple(columns), tuple(values.values()))) not in self._seen:
            self._seen.add(name)
            yield Solution(columns, values, system)

    def found(self, solution: Solution) -> dict[str, Expr]:
        unknowns = enumerate(self.setting.goals.unknowns, start=1)
        return {name: self.setting.namer.scalar(solution.values[k]) for k, name in unknowns}

    def case(self, solution: Solution, region: Region) -> Case:
        """For this region or a part of it, with no proof of its signs yet."""
        goals, namer, one = self.setting.goals, self.setting.namer, self.setting.space.one
        values, identities = {0: one, **solution.values}, []
        for goal in range(goals.count):
            slack = [(values[column], number) for column, n, number, _ in goals.terms if n == goal]
            columns = enumerate(solution.columns, start=1 + len(goals.unknowns))
            used = [(values[k], column.candidate) for k, column in columns if column.goal == goal]
            identities.append(identity_for(slack, used, self.gram, region, namer))
        needed = sorted(
            {zero for identity in identities for zero, _ in identity.zeros if isinstance(zero, int)}
        )
        vanishing = []
        for candidate, vector in map(self.vanishing.__getitem__, needed):
            weight = next(w for w, _, _ in candidate.slack.products if not self.region.vanishes(w))
            vanishing.append(
                (namer.vector(vector), Identity(((namer.scalar(-one / weight), candidate.fact),)))
            )
        renumbered = (
            Identity(
                i.facts,
                i.squares,
                i.constant,
                tuple((needed.index(z) if isinstance(z, int) else z, u) for z, u in i.zeros),
            )
            for i in identities
        )
        return Case(tuple(vanishing), tuple(renumbered))
