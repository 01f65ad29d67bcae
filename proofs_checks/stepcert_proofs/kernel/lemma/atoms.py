"""Random vectors as combinations of atoms, and the rules of expectation.

These four rules are all that the kernel knows of probability.

1. The mean of a sample f'(y, i) over i is f'(y), if y does not depend on i. So for f(y, i) and F(y, i).
2. If only one side of an expected inner product depends on a draw, that side may be averaged over it.
3. The draws are independent and have one law, so permuting their names changes no expectation.
4. For two means over one batch of B copies, E⟨ā, b̄⟩ = E⟨a, b⟩/B + (1 − 1/B)·E⟨Ea, Eb⟩.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

from stepcert_proofs.kernel.lemma.coefficients import Coefficient, Combination, combined

SAMPLED = ("value", "gradient", "map")


@dataclass(frozen=True)
class Batch:
    """Copies of some draws, independent of those draws themselves and of every other batch."""

    draws: tuple[str, ...]
    size: Coefficient


type Source = str | Batch
type Vector = Combination[Atom]


@dataclass(frozen=True, eq=False)
class Atom:
    """A vector or number that is not a combination of others. Equal atoms are one object.

    `op` is vector, one of SAMPLED, prox, resolvent or project, with a `name`, and maybe a `point` and `step`;
    or dot of its two `parts`; or mean or batch of its one part, in which the `draws` are bound.
    """

    op: str
    name: str | Batch
    point: Vector
    step: Coefficient | None
    parts: tuple[Atom, ...]
    draws: tuple[Source, ...]
    sources: frozenset[Source]  # the randomness that it depends on
    number: int  # in the order of creation


def sources_of(vector: Vector) -> frozenset[Source]:
    return frozenset().union(*(atom.sources for atom in vector))


class Atoms:
    def __init__(self, draws: Sequence[str], one: Coefficient) -> None:
        self.draws, self.one = draws, one
        self._made: dict[object, Atom] = {}
        self._means: dict[tuple[Atom, Source], Vector] = {}
        self._products: dict[tuple[Atom, Atom], Combination[Atom]] = {}

    def made(
        self,
        op: str,
        name: str | Batch = "",
        point: Mapping[Atom, Coefficient] = {},
        step: Coefficient | None = None,
        parts: tuple[Atom, ...] = (),
        draws: tuple[Source, ...] = (),
    ) -> Atom:
        if op == "dot":
            parts = tuple(sorted(parts, key=lambda atom: atom.number))
        identity = op, name, frozenset(point.items()), step, parts, draws
        if identity not in self._made:
            sources = sources_of(point).union(*(part.sources for part in parts))
            sources = sources - set(draws) if op in ("mean", "batch") else sources | set(draws)
            sources |= {name} if isinstance(name, Batch) else set()
            self._made[identity] = Atom(op, name, point, step, parts, draws, sources, len(self._made))
        return self._made[identity]

    def moving(self, old: Sequence[Source], new: Sequence[str]) -> dict[Source, Source]:
        """A permutation of the draws that takes each old one to its new one."""
        others = [d for d in self.draws if d not in old], [d for d in self.draws if d not in new]
        return dict(zip([*old, *others[0]], [*new, *others[1]], strict=True))

    def renamed(self, atom: Atom, permutation: Mapping[Source, Source]) -> Atom:
        """Bound draws are permuted along with the others, so none is captured."""
        if all(permutation.get(source, source) == source for source in atom.sources):
            return atom
        parts = tuple(self.renamed(part, permutation) for part in atom.parts)
        draws = tuple(permutation.get(draw, draw) for draw in atom.draws)
        if atom.op in ("mean", "batch"):
            return self._binding(atom.op, atom.name, parts[0], draws)
        point = combined(
            (weight, {self.renamed(a, permutation): self.one}) for a, weight in atom.point.items()
        )
        return self.made(atom.op, atom.name, point, atom.step, parts, draws)

    def _binding(self, op: str, name: str | Batch, body: Atom, bound: Sequence[Source]) -> Atom:
        """By rule 3 the bound draws take the first names that are free, and in a mean any order."""
        plain = [draw for draw in bound if isinstance(draw, str)]
        batches = sorted((batch for batch in bound if isinstance(batch, Batch)), key=repr)
        free = [draw for draw in self.draws if draw in body.sources and draw not in plain]
        names = [draw for draw in self.draws if draw not in free][: len(plain)]
        orders = permutations(plain) if op == "mean" else [tuple(plain)]
        bodies = [self.renamed(body, self.moving([*free, *order], [*free, *names])) for order in orders]
        return self.made(
            op, name, parts=(min(bodies, key=lambda atom: atom.number),), draws=(*names, *batches)
        )

    def batched(self, vector: Vector, batch: Batch, copied: Sequence[Source]) -> Vector:
        if batch in sources_of(vector):
            raise ValueError("a batch is used at a point that depends on it")
        return combined(
            (
                weight,
                {self._binding("batch", batch, atom, copied) if atom.sources & {*copied} else atom: self.one},
            )
            for atom, weight in vector.items()
        )

    def mean(self, vector: Vector, over: Collection[Source]) -> Vector:
        for source in sorted(over, key=repr):
            vector = combined((weight, self._mean(atom, source)) for atom, weight in vector.items())
        return vector

    def _mean(self, atom: Atom, source: Source) -> Vector:
        if source not in atom.sources:
            return {atom: self.one}
        if (atom, source) not in self._means:
            body, bound = (atom.parts[0], atom.draws) if atom.op == "mean" else (atom, ())
            simpler = self._unbiased(body, source)
            self._means[atom, source] = (
                {self._binding("mean", "", body, (*bound, source)): self.one}
                if simpler is None
                else self.mean(simpler, bound)
            )
        return self._means[atom, source]

    def _unbiased(self, atom: Atom, source: Source) -> Vector | None:
        """The mean over one source, where it has a simpler form."""
        if atom.op in SAMPLED and atom.draws == (source,) and source not in sources_of(atom.point):
            return {self.made(atom.op, atom.name, atom.point): self.one}
        if not isinstance(atom.name, Batch):
            return None
        body = {atom.parts[0]: self.one}
        if source == atom.name:
            return self.mean(body, atom.draws)
        return self.batched(self.mean(body, [source]), atom.name, atom.draws)

    def expected(self, atom: Atom) -> Combination[Atom]:
        return self.mean({atom: self.one}, atom.sources)

    def expected_dot(self, u: Vector, v: Vector) -> Combination[Atom]:
        """E⟨u, v⟩, as a combination of numbers that are not random."""
        pairs: Iterable[tuple[Coefficient, Combination[Atom]]] = (
            (x * y, self._product(a, b)) for a, x in u.items() for b, y in v.items()
        )
        return combined(pairs)

    def _product(self, a: Atom, b: Atom) -> Combination[Atom]:
        if (a, b) not in self._products:
            self._products[a, b] = self._products[b, a] = self._new_product(a, b)
        return self._products[a, b]

    def _new_product(self, a: Atom, b: Atom) -> Combination[Atom]:
        if a.sources != b.sources:
            u, v = {a: self.one}, {b: self.one}
            return self.expected_dot(self.mean(u, a.sources - b.sources), self.mean(v, b.sources - a.sources))
        if isinstance(a.name, Batch) and a.name == b.name:
            # With equal sources, the two have the same names for their bound draws.
            share, means = self.one / a.name.size, [self._mean(atom, a.name) for atom in (a, b)]
            single = self._product(a.parts[0], b.parts[0])
            return combined([(share, single), (self.one - share, self.expected_dot(*means))])
        return self.expected(self.made("dot", parts=(a, b)))
