"""A distance in which a claim of the family sgd-contraction holds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement, count, islice

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.kernel.linear import Linear
from stepcert_proofs.kernel.polynomials import Ratios
from stepcert_proofs.kernel.reduction import determinant, reduce_claim
from stepcert_proofs.kernel.vectors import as_vector
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import BRANCHING, ONE, ZERO, Expr, parts, symbol, total
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import multiple, shortest, simplified
from stepcert_proofs.search.lemma.goals import part_of
from stepcert_proofs.search.lemma.multipliers import Assigner, NewSampleError
from stepcert_proofs.search.lemma.region import Region
from stepcert_proofs.search.lemma.system import Affine, System

_FIRST_SAMPLES, _MOST_SAMPLES = 10, 30


def _coordinates(statement: Statement) -> list[Expr]:
    """The states, the first replaced by a combination that only the gradient moves, if there is one."""
    names = list(statement.update)
    old, states = {name: Linear.of(name) for name in names}, list(map(symbol, names))
    moves = [as_vector(rule, old, Linear()) - old[name] for name, rule in statement.update.items()]
    drift, everything = [[move[name] for name in names] for move in moves], range(len(names))
    minors = [
        simplified(determinant(drift, [i for i in everything if i != n], everything[1:])) for n in everything
    ]
    if simplified(determinant(drift, everything, everything)) != ZERO or minors[0] == ZERO:
        return states
    weights = [simplified((-1) ** n * minor / minors[0]) for n, minor in enumerate(minors)]
    steady = total(multiple(weight, state) for weight, state in zip(weights, states, strict=True))
    differences = [
        state if weights[0] != ONE or simplified(drift[n][0]) == ZERO else states[0] - state
        for n, state in enumerate(states)
    ]
    return [steady, *differences[1:]]


class Distances:
    """The reduction's two matrices are linear in the distance, whose coefficients are thus unknowns."""

    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self.deadline, plain = deadline, parse_claim(replace(claim, distance=None))
        pairs = list(combinations_with_replacement(_coordinates(plain), 2))
        self.first, *self.terms = [Expr("norm2", a) if a == b else Expr("dot", a, b) for a, b in pairs]
        fresh = (name for n in count(1) if (name := f"weight{n}") not in (*plain.variables, *plain.update))
        names = list(islice(fresh, len(self.terms)))
        reduction = reduce_claim(replace(plain, distance=self.written(list(map(symbol, names)))))
        entries = [
            entry for matrix in (*reduction.blocks, reduction.metric) for row in matrix for entry in row
        ]
        opaque = (part for part in parts(plain.hypotheses, *entries) if part.op in (*BRANCHING, "sqrt"))
        self.ratios = ratios = Ratios((*plain.variables, *names), opaque)
        places = range(len(plain.variables), len(plain.variables) + len(names))

        def affine(entry: Expr) -> Affine:
            whole = Coefficient(*ratios.ratio(entry))
            return {k: part for k in range(1 + len(names)) if (part := part_of(whole, k, places))}

        blocks = [
            {(i, j): affine(matrix[i][j]) for j in range(len(matrix)) for i in range(j + 1)}
            for matrix in (*reduction.blocks, reduction.metric)
        ]
        one, self.region = Coefficient(ratios.one, ratios.one), Region(plain, ratios)
        self.system = System(
            self.region, one, [], blocks, frozenset(), {k + 1: {k + 1: one} for k in range(len(names))}
        )
        self.crossed = [k for k, term in enumerate(self.terms, start=1) if term.op == "dot"]

    def written(self, weights: list[Expr]) -> Expr:
        return total([self.first, *map(multiple, weights, self.terms, strict=True)])

    def __iter__(self) -> Iterator[str]:
        """Distances that fit all samples: first a sum of squares of the coordinates."""
        if not (self.terms and self.region):
            yield text(self.first)
            return
        diagonal = self.system
        for unknown in self.crossed:
            diagonal = diagonal.having(unknown, {})
        samples = self.region.spread(_FIRST_SAMPLES)
        for system, breadth in ((diagonal, 5), (self.system, 5), (self.system, 15), (self.system, 0)):
            assigner = Assigner(system, samples, (), self.deadline)
            while len(samples) <= _MOST_SAMPLES:
                try:
                    for solved in islice(
                        assigner.by("joint", breadth) if breadth else assigner.by("central", 1), 2
                    ):
                        values = (value.get(0) for value in solved.values.values())
                        yield text(
                            self.written(
                                [shortest(self.ratios, v.top, v.bottom) if v else ZERO for v in values]
                            )
                        )
                    break
                except NewSampleError as error:
                    samples.insert(0, error.sample)
