"""Choosing few facts, and those that a textbook would use, with which each sample's program is feasible."""

from collections.abc import Sequence

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.atoms import Vector
from stepcert_proofs.kernel.lemma.space import Number
from stepcert_proofs.language.lemma.assumptions import InClass
from stepcert_proofs.language.lemma.premises import Premise
from stepcert_proofs.search.lemma.facts import TOP_RANK, Candidate
from stepcert_proofs.search.lemma.goals import Column, Goals
from stepcert_proofs.search.lemma.gram import Gram, Layer
from stepcert_proofs.search.lemma.program import FEASIBLE, Balanced, Forms, Program, balanced
from stepcert_proofs.search.lemma.region import Floats, Region

_PRICE = 1e-5  # of a multiplier, beside the relaxation
_UNUSED = 1e-5


class InfeasibleError(Exception):
    """No multipliers exist at this sample, with all facts."""

    def __init__(self, sample: int) -> None:
        self.sample = sample


def numeric_forms(
    gram: Gram, region: Region, goals: Goals, columns: Sequence[Column], samples: Sequence[int]
) -> Forms:
    """The goals minus the columns' facts, in floats."""
    count = len(samples)
    terms = [
        *goals.terms,
        *((1 + len(goals.unknowns) + k, c.goal, c.candidate.slack, -1) for k, c in enumerate(columns)),
    ]
    numbers = {id(number): number for _, _, number, _ in terms}
    coordinates = {id(w): gram.reduced(w) for n in numbers.values() for _, *pair in n.products for w in pair}
    keys = sorted(
        {key for layers in coordinates.values() for part in layers.values() for key in part},
        key=lambda a: a.number,
    )
    blocks = {
        size: [key for key in keys if gram.block[key] == size]
        for size in sorted({gram.block[key] for key in keys})
    }
    index = {key: n for members in blocks.values() for n, key in enumerate(members)}
    values = {identity: gram.values(number) for identity, number in numbers.items()}
    rows = {
        atom: n
        for n, atom in enumerate(
            dict.fromkeys([gram.space.constant, *(a for v in values.values() for a in v)])
        )
    }
    width, places = 1 + len(goals.unknowns) + len(columns), np.array(samples)

    def dense(layer: Layer, part: Vector) -> Floats:
        found = np.zeros((count, len(blocks[len(layer.draws)])))
        for key, weight in part.items():
            found[:, index[key]] = region(weight)[places]
        return found

    vectors = {
        identity: {layer: dense(layer, part) for layer, part in layers.items() if part}
        for identity, layers in coordinates.items()
    }
    linear = np.zeros((count, width, goals.count, len(rows)))
    shapes = {
        (goal, size): (2, count, width, len(members), len(members))
        for goal in range(goals.count)
        for size, members in blocks.items()
    }
    matrices = {name: np.zeros(shape) for name, shape in shapes.items()}
    for column, goal, number, sign in terms:
        for atom, weight in values[id(number)].items():
            linear[:, column, goal, rows[atom]] += sign * region(weight)[places]
        for weight, u, v in number.products:
            left, right = vectors[id(u)], vectors[id(v)]
            for layer in (layer for layer in left if layer in right):
                scale = sign * region(weight * gram.share(layer) if layer.batches else weight)[places]
                outer = (scale[:, None] * left[layer])[:, :, None] * right[layer][:, None, :]
                total, magnitude = matrices[goal, len(layer.draws)][:, :, column]
                total += outer
                magnitude += np.abs(outer)
    symmetric = [(m + m.swapaxes(-1, -2)) / 2 for m in matrices.values()]
    cleaned = [np.where(np.abs(total) > 1e-13 * magnitude, total, 0) for total, magnitude in symmetric]
    constants = [linear[:, :, goal, :1, None] for goal in range(goals.count)]
    signed = np.array([*goals.signed, *[True] * len(columns)], dtype=bool)
    return Forms(linear[..., 1:].reshape(count, width, -1), [*cleaned, *constants], signed)


class Selector:
    def __init__(self, gram: Gram, goals: Goals, candidates: Sequence[Candidate], deadline: Deadline) -> None:
        self.gram, self.goals, self.deadline = gram, goals, deadline
        self.columns = [Column(goal, c) for c in candidates for goal in range(goals.count)]
        self.unknowns = list(range(len(goals.unknowns)))

    def problem(self, columns: Sequence[Column], samples: Sequence[int]) -> Balanced:
        return balanced(numeric_forms(self.gram, self.gram.region, self.goals, columns, samples))

    def program(self, problem: Balanced, sample: int, chosen: Sequence[int]) -> Program:
        return Program(
            problem, sample, [*self.unknowns, *(len(self.unknowns) + k for k in chosen)], self.deadline
        )

    def of_rank(self, rank: int) -> list[Column]:
        return [column for column in self.columns if column.candidate.rank <= rank]

    def complete(self) -> list[Column]:
        """Without the inequalities of a class that its interpolation inequality implies."""

        def kind(premise: Premise) -> tuple[str | None, str]:
            return premise.subject, premise.name.removeprefix(premise.rule).partition(" (")[0]

        known = {column.candidate.premise.name: column.candidate.premise for column in self.columns}.values()
        if self.gram.has_vanishing:
            return self.columns
        implied = set()
        for strongest in ("interpolation", "smooth convexity"):
            covered = {kind(p) for p in known if p.rule == strongest and p.name not in implied}
            of_curvature = (
                p for p in known if all(isinstance(a, InClass) and a.entry.lowest for a in p.origins)
            )
            implied |= {
                p.name
                for p in of_curvature
                if kind(p) in covered and p.rule not in (strongest, "interpolation")
            }
        return [column for column in self.columns if column.candidate.premise.name not in implied]

    def selected(self, samples: list[int], least_rank: int = 0) -> list[Column]:
        """Above the rank 0, tight facts are preferred, since their multipliers are often the simpler ones.

        A sample that makes a choice hard is moved to the front, where later tests meet it first.
        """
        for rank in range(least_rank, TOP_RANK + 1):
            columns = self.of_rank(rank)
            if rank < TOP_RANK and len(columns) == len(self.of_rank(rank + 1)):
                continue
            problem, order = self.problem(columns, samples), list(range(len(samples)))
            ranks = np.array([column.candidate.rank for column in columns], dtype=float)
            prices = 1 + (TOP_RANK - ranks if least_rank else ranks)
            chosen = self._covering(problem, prices, order)
            if chosen is not None:
                chosen = self._pruned(problem, prices, chosen, order)
            samples[:] = [samples[n] for n in order]
            if chosen is not None:
                return [columns[k] for k in chosen]
        raise InfeasibleError(samples[0])

    def _covering(self, problem: Balanced, listed: Floats, order: list[int]) -> list[int] | None:
        chosen: list[int] = []
        kept = len(self.unknowns)
        everything = range(len(listed))
        for n, sample in enumerate(list(order)):
            if n and self.program(problem, sample, chosen).is_feasible():
                continue
            order.insert(0, order.pop(order.index(sample)))
            program, prices = self.program(problem, sample, everything), listed.copy()
            prices[chosen] = 0.02
            for price in (_PRICE, _PRICE * 1e-4):
                relaxation, found = program.least_relaxation(price * np.append(np.zeros(kept), prices))
                if relaxation < FEASIBLE or relaxation == np.inf:
                    break
            if relaxation >= FEASIBLE:
                return None
            sizes = found[kept:]
            for threshold in (1e-3, _UNUSED, 1e-8, -1):
                wider = sorted({*chosen, *np.flatnonzero(sizes > threshold).tolist()})
                if threshold < 0 or self.program(problem, sample, wider).is_feasible():
                    chosen = wider
                    break
        return chosen

    def _fails(self, problem: Balanced, chosen: list[int], order: list[int]) -> bool:
        failing = next((s for s in order if not self.program(problem, s, chosen).is_feasible()), None)
        if failing is not None:
            order.insert(0, order.pop(order.index(failing)))
        return failing is not None

    def _pruned(self, problem: Balanced, prices: Floats, chosen: list[int], order: list[int]) -> list[int]:
        for k in sorted(chosen, key=lambda k: (-prices[k], -k)):
            fewer = [other for other in chosen if other != k]
            chosen = chosen if self._fails(problem, fewer, order) else fewer
        return chosen

    def infeasible(self, samples: Sequence[int], rank: int = TOP_RANK) -> list[int]:
        """Those at which no multipliers exist, the worst first."""
        columns = self.of_rank(rank)
        problem, costs = (
            self.problem(columns, samples),
            np.append(np.zeros(len(self.unknowns)), np.full(len(columns), 1e-10)),
        )
        needs = [
            self.program(problem, n, range(len(columns))).least_relaxation(costs)[0]
            for n in range(len(samples))
        ]
        return [
            sample
            for need, sample in sorted(zip(needs, samples, strict=True), reverse=True)
            if need >= FEASIBLE
        ]


def vanishing_square(number: Number, region: Region) -> Vector | None:
    """The vector v, if in this region the fact says no more than that a multiple of E‖v‖² is at most 0."""
    if not all(
        region.vanishes(weight) for weight in (*number.constants, *(weight for weight, _ in number.values))
    ):
        return None
    match [term for term in number.products if not region.vanishes(term[0])]:
        case [(weight, u, v)] if u is v and u and (region(weight) < 0).all():
            return u
    return None
