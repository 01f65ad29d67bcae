"""Coordinates in which each expected inner product is an entry of a small Gram matrix.

A random vector is the sum of orthogonal parts, one for each subset of its draws (Hoeffding). Subsets of
one size share a matrix, since the draws have one law. An atom stands for its part over all of its draws.
A mean over a batch has the coordinates of one copy, in a layer whose inner product is divided by the size.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from stepcert_proofs.kernel.lemma.atoms import Atom, Batch, Source, Vector, sources_of
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, Combination, combined
from stepcert_proofs.kernel.lemma.proofs import Fact
from stepcert_proofs.kernel.lemma.space import Number, Space
from stepcert_proofs.search.lemma.region import Region


class Layer(NamedTuple):
    """One orthogonal part. With a batch, `draws` also has those of the one copy."""

    draws: tuple[str, ...]
    batches: tuple[Batch, ...] = ()


type Coordinates = dict[Layer, Vector]
type Entry = tuple[Atom, Atom]  # in the order of their numbers; a matrix has each entry once


@dataclass(frozen=True)
class Relation:
    """Coordinates that are 0, with 1 at the pivot; and of which layers of which zeros they are made."""

    pivot: Atom
    vector: Vector
    origins: Combination[tuple[int, Layer]]


def _subsets[Item](items: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
    return (subset for size in range(len(items) + 1) for subset in combinations(items, size))


class Gram:
    def __init__(self, space: Space, region: Region, zeros: Sequence[tuple[Fact | int, Vector]]) -> None:
        self.space, self.atoms, self.region, self.zeros = space, space.atoms, region, zeros
        self.block: dict[Atom, int] = {}  # the matrix to which each coordinate belongs
        self.relations: list[Relation] = []
        self._changes: list[Relation] = []  # of the basis
        self._parts: dict[Atom, Coordinates] = {}
        self._reduced: dict[int, tuple[Vector, Coordinates]] = {}
        for n, (_, zero) in enumerate(zeros):
            for layer, vector in self.coordinates(zero).items():
                self._relate(vector, {(n, layer): space.one})

    def prefer(self, vectors: Iterable[Vector]) -> None:
        """Make these coordinates of their own, so that the programs see a small difference as small."""
        for vector in vectors:
            layers = self.reduced(vector)
            part = layers.get(Layer(()), {})
            usable = [
                a for a, weight in part.items() if a.op != "slot" and self.region.never_zero(weight.top)
            ]
            if len(layers) == 1 and len(part) > 1 and usable:
                pivot = min(usable, key=lambda atom: (not part[atom].top.is_constant(), atom.number))
                slot = self.atoms.made("slot", str(len(self._changes)))
                self.block[slot], scale = 0, self.space.one / part[pivot]
                self._changes.append(
                    Relation(pivot, combined([(scale, part), (-scale, {slot: self.space.one})]), {})
                )
                self._reduced.clear()

    @property
    def has_vanishing(self) -> bool:
        return any(isinstance(origin, int) for origin, _ in self.zeros)

    def _relate(self, vector: Vector, origins: Combination[tuple[int, Layer]]) -> None:
        for relation in self.relations:
            if share := vector.get(relation.pivot):
                vector = combined([(None, vector), (-share, relation.vector)])
                origins = combined([(None, origins), (-share, relation.origins)])
        usable = [atom for atom, weight in vector.items() if self.region.never_zero(weight.top)]
        if usable:
            pivot = max(usable, key=lambda atom: (vector[atom].top.is_constant(), atom.number))
            scale = self.space.one / vector[pivot]
            self.relations.append(Relation(pivot, combined([(scale, vector)]), combined([(scale, origins)])))

    def _ordered(self, sources: frozenset[Source]) -> list[Source]:
        batches = sorted((s for s in sources if isinstance(s, Batch)), key=repr)
        return [*(draw for draw in self.atoms.draws if draw in sources), *batches]

    def _tops(self, atom: Atom) -> Iterator[Atom]:
        """The atoms whose top parts add up to this one."""
        for kept in _subsets(self._ordered(atom.sources)):
            means = self.atoms.mean({atom: self.space.one}, atom.sources - set(kept))
            yield from (mean for mean in means if mean.sources == set(kept))

    def _placed(self, atom: Atom, more: tuple[Batch, ...] = ()) -> Iterator[tuple[Layer, Atom]]:
        if isinstance(atom.name, Batch):
            needed = atom.sources - {atom.name}
            for top in self._tops(atom.parts[0]):
                if top.sources > needed:
                    yield from self._placed(top, (*more, atom.name))
            return
        draws = [draw for draw in self.atoms.draws if draw in atom.sources]
        batches = [s for s in self._ordered(atom.sources) if isinstance(s, Batch)]
        key = self.atoms.renamed(atom, self.atoms.moving(draws, self.atoms.draws[: len(draws)]))
        copies = [d for d in self.atoms.draws if d not in draws][: sum(len(batch.draws) for batch in batches)]
        layer = Layer(
            tuple(d for d in self.atoms.draws if d in (*draws, *copies)),
            tuple(sorted((*more, *batches), key=repr)),
        )
        self.block[key] = len(layer.draws)
        yield layer, key

    def coordinates(self, vector: Vector) -> Coordinates:
        terms: dict[Layer, list[tuple[Coefficient, Vector]]] = {}
        for atom, weight in vector.items():
            if atom not in self._parts:
                placed = (pair for top in self._tops(atom) for pair in self._placed(top))
                self._parts[atom] = {layer: {key: self.space.one} for layer, key in placed}
            for layer, part in self._parts[atom].items():
                terms.setdefault(layer, []).append((weight, part))
        return {layer: part for layer, parts in terms.items() if (part := combined(parts))}

    def reduced(self, vector: Vector) -> Coordinates:
        """With the pivot of each relation replaced."""
        if id(vector) not in self._reduced:
            found = self.coordinates(vector)
            for relation in (*self.relations, *self._changes):
                for layer, part in found.items():
                    if share := part.get(relation.pivot):
                        found[layer] = combined([(None, part), (-share, relation.vector)])
            self._reduced[id(vector)] = vector, found
        return self._reduced[id(vector)][1]

    def share(self, layer: Layer) -> Coefficient:
        found = self.space.one
        for batch in layer.batches:
            found /= batch.size
        return found

    def entries(self, number: Number, reduced: bool = True) -> Combination[Entry]:
        """The coefficient of each inner product. Off the diagonal that is twice the matrix's entry."""
        terms: list[tuple[Coefficient, Combination[Entry]]] = []
        for weight, u, v in number.products:
            left, right = (self.reduced(w) if reduced else self.coordinates(w) for w in (u, v))
            for layer in (layer for layer in left if layer in right):
                scale = weight * self.share(layer) if layer.batches else weight
                terms += [
                    (scale * x, {entry(a, b): y for b, y in right[layer].items()})
                    for a, x in left[layer].items()
                ]
        return combined(terms)

    def values(self, number: Number) -> Combination[Atom]:
        return self.space.expanded(Number([], number.values, number.constants))

    def realised(self, coordinates: Vector, layer: Layer | None = None) -> tuple[Coefficient, Vector]:
        """A vector with these coordinates in one layer alone, and that layer's share."""
        if layer is None:
            batches = sorted((s for s in sources_of(coordinates) if isinstance(s, Batch)), key=repr)
            layer = Layer(
                tuple(self.atoms.draws[: max(map(self.block.__getitem__, coordinates))]), tuple(batches)
            )
        terms = []
        for key, weight in coordinates.items():
            draws = [draw for draw in self.atoms.draws if draw in key.sources]
            atom = self.atoms.renamed(key, self.atoms.moving(draws, layer.draws[: len(draws)]))
            top: Vector = {atom: self.space.one}
            for source in self._ordered(atom.sources):
                top = combined([(None, top), (-self.space.one, self.atoms.mean(top, [source]))])
            for batch in (batch for batch in layer.batches if batch not in key.sources):
                top = self.atoms.batched(top, batch, layer.draws[-len(batch.draws) :])
            terms.append((weight, top))
        return self.share(layer), combined(terms)


def entry(a: Atom, b: Atom) -> Entry:
    return (a, b) if a.number <= b.number else (b, a)
