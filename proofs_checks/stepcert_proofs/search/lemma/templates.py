"""The terms from which a potential is made: those that are 0 once the method has converged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

from stepcert_proofs.kernel.lemma.atoms import SAMPLED, Atom, Vector, sources_of
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, combined
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import ZERO, Expr, symbol, total
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.notation.simplifying import multiple
from stepcert_proofs.search.lemma.facts import candidates
from stepcert_proofs.search.lemma.identities import NeedsSplitError, squares
from stepcert_proofs.search.lemma.naming import Namer
from stepcert_proofs.search.lemma.region import Region


@dataclass(frozen=True)
class Template:
    """A quadratic form in some vectors, plus multiples of some numbers."""

    vectors: tuple[Expr, ...]
    numbers: tuple[Expr, ...] = ()
    diagonal: bool = False

    @property
    def pairs(self) -> list[tuple[int, int]]:
        pairs = combinations_with_replacement(range(len(self.vectors)), 2)
        return [(i, j) for i, j in pairs if i == j or not self.diagonal]

    @property
    def terms(self) -> list[Expr]:
        v = self.vectors
        return [
            *(Expr("norm2", v[i]) if i == j else Expr("dot", v[i], v[j]) for i, j in self.pairs),
            *self.numbers,
        ]

    def written(self, weights: Sequence[Expr]) -> Expr:
        return total(multiple(weight, term) for weight, term in zip(weights, self.terms, strict=True))

    def completed(self, weights: Sequence[Coefficient], space: Space, namer: Namer, region: Region) -> Expr:
        """With its squares completed, if that divides by no 0 and is not much longer."""
        plain = self.written(list(map(namer.scalar, weights)))
        slots = [space.atoms.made("slot", str(n)) for n in range(len(self.vectors))]
        form = {
            (slots[i], slots[j]): weight
            for (i, j), weight in zip(self.pairs, weights, strict=False)
            if weight
        }
        try:
            found = list(squares(form, region))
        except NeedsSplitError:
            return plain
        terms = []
        for weight, vector in found:
            inside = total(
                multiple(namer.scalar(vector[slot]), v)
                for slot, v in zip(slots, self.vectors, strict=True)
                if slot in vector
            )
            terms.append(multiple(namer.scalar(weight), Expr("norm2", inside)))
        rest = (
            multiple(namer.scalar(w), n)
            for w, n in zip(weights[len(self.pairs) :], self.numbers, strict=True)
        )
        squared = total([*terms, *rest])
        same = not space.expanded(space.number(squared - plain))
        signs = all((region(weight) >= 0).all() for weight, _ in found)
        return squared if same and signs and len(repr(squared)) < 1.3 * len(repr(plain)) else plain


class _Span:
    """Vectors in echelon form. The pivot of each is its last atom in the given order."""

    def __init__(self, rank: dict[Atom, tuple[int, int]]) -> None:
        self.rank, self.rows = rank, dict[Atom, Vector]()

    def reduced(self, vector: Vector) -> Vector:
        while vector and (pivot := max(vector, key=self.rank.__getitem__)) in self.rows:
            vector = combined([(None, vector), (-vector[pivot] / self.rows[pivot][pivot], self.rows[pivot])])
        return vector

    def add(self, vector: Vector) -> bool:
        if rest := self.reduced(vector):
            self.rows[max(rest, key=self.rank.__getitem__)] = rest
        return bool(rest)


class _Builder:
    def __init__(self, lemma: Lemma) -> None:
        assert lemma.recursion and lemma.recursion.measure
        self.lemma, self.space = lemma, Space(lemma)
        space, self.namer = self.space, Namer(self.space)
        self.states = {
            space.atom(symbol(x), frozenset()): new for x, new in lemma.recursion.following.items()
        }
        self.moves = {x: list(self._means(new)) for x, new in self.states.items()}
        self.measure = space.number(lemma.recursion.measure)
        equations = (
            c.relation
            for c in candidates(lemma, premises(lemma), space, self.namer)
            if c.premise.relation.op == "=="
        )
        zeros = [v for e in equations if not sources_of(v := space.vector(e.args[0] - e.args[1]))]
        measured = [self._mean(v) for _, *pair in self.measure.products for v in pair]
        values = [atom for _, atom in self.measure.values if not atom.sources]
        self.sampled: list[Atom] = []
        self.atoms: dict[Atom, bool] = {}  # those that are not random, and whether each depends on the state
        steps = (space.vector(new, toss) for new in self.states.values() for _, toss in space.tosses(new))
        self._collect(a for v in (self.states, *measured, *zeros, *steps, values) for a in v)
        self._collect(a for moves in self.moves.values() for v in moves for a in v)
        self.rank = {
            atom: (moving * (1 + (atom.op != "vector")), atom.number) for atom, moving in self.atoms.items()
        }
        self.zeros = [v for v in zeros if v.keys() <= self.atoms.keys()]
        self.seeds = [*measured, *(self._gap(a.point, b.point) for a, b in combinations(values, 2))]

    def _mean(self, vector: Vector) -> Vector:
        return self.space.atoms.mean(vector, sources_of(vector))

    def _means(self, expr: Expr) -> Iterator[Vector]:
        return (self._mean(self.space.vector(expr, toss)) for _, toss in self.space.tosses(expr))

    def _gap(self, u: Vector, v: Vector) -> Vector:
        return combined([(None, u), (-self.space.one, v)])

    def _collect(self, atoms: Iterable[Atom]) -> None:
        for atom in atoms:
            if atom not in self.atoms:
                self._collect(atom.point)
                if atom.op == "batch":
                    self._collect(atom.parts)
                elif atom.sources:
                    self.sampled += [atom] * (atom.op in SAMPLED and not sources_of(atom.point))
                else:
                    inner = any(self.atoms[a] for a in atom.point)
                    self.atoms[atom] = atom in self.states or atom.op == "mean" or inner

    def _state_part(self, vector: Vector) -> Vector:
        return {atom: weight for atom, weight in vector.items() if atom.op == "vector"}

    def converged(self) -> tuple[_Span, list[Vector]]:
        """All that is 0 in the end, and the vectors that showed it, the plainest first."""
        span, found, one = _Span(self.rank), list(self.seeds), self.space.one
        coupled = len(self.states) == len(self.lemma.scope.named(Role.VECTOR)) and any(
            len(v.keys() & self.states.keys()) > 1 for v in found
        )
        if not coupled:
            gaps = [self._gap({x: one}, move) for x, moves in self.moves.items() for move in moves]
            found += sorted(gaps, key=len)
        fields = [atom for atom in self.atoms if atom.point and atom.op != "value"]
        size = -1
        while size < len(span.rows):
            size = len(span.rows)
            for vector in (*self.zeros, *found):
                span.add(vector)
            for a, b in combinations(sorted(fields, key=self.rank.__getitem__), 2):
                if (a.op, a.name, a.step) == (b.op, b.name, b.step) and not span.reduced(
                    self._gap(a.point, b.point)
                ):
                    found.append(self._gap({b: one}, {a: one}))
            for row in [row for row in span.rows.values() if coupled and row.keys() <= self.states.keys()]:
                moved = combined((weight, self.moves[x][0]) for x, weight in row.items())
                found += [self._state_part(moved)]
        return span, found

    def basis(self, span: _Span, found: list[Vector], level: int) -> tuple[Expr, ...]:
        chosen, basis = _Span(self.rank), []
        for zero in self.zeros:
            chosen.add(zero)
        alone = [
            {a: self.space.one}
            for a in self.atoms
            if a.op != "value" and not span.reduced({a: self.space.one})
        ]
        gaps = [self._gap({a: self.space.one}, {b: self.space.one}) for a, b in combinations(self.states, 2)]
        plain = [*self.seeds, *alone, *(gap for gap in gaps if not span.reduced(gap))]
        for vector in (*plain, *sorted((*found, *span.rows.values()), key=len)):
            usable = vector and all(self.rank[atom][0] <= level and atom.op != "mean" for atom in vector)
            if usable and chosen.add(vector):
                basis.append(self.namer.vector(vector))
        return tuple(basis)

    def steadied(self, basis: tuple[Expr, ...]) -> tuple[Expr, ...]:
        """With the first vector replaced by one that only the gradients move, as x + b/(1 − b)·(x − w) is."""
        space, span, found = self.space, _Span(self.rank), []
        vectors = [space.vector(vector) for vector in basis]
        for n, vector in enumerate(vectors):
            moved = combined(
                (w, self.moves[x][0] if x in self.states else {x: space.one}) for x, w in vector.items()
            )
            # A tag of the lowest rank records how often each vector is used.
            self.rank[tag := space.atoms.made("slot", str(n))] = (-1, n)
            found.append(({**self._state_part(self._gap(moved, vector)), tag: space.one}, tag))
        for drift, _ in found[1:]:
            span.add(drift)
        weights = span.reduced(found[0][0]) if found else {}
        if (
            len(weights) < 2
            or any(atom.op != "slot" for atom in weights)
            or any(m[1:] for m in self.moves.values())
        ):
            return basis
        terms = (
            multiple(self.namer.scalar(weights[tag]), v)
            for (_, tag), v in zip(found, basis, strict=True)
            if tag in weights
        )
        return (total(terms), *basis[1:])

    def numbers(self, span: _Span) -> tuple[Expr, ...]:
        """Each function's excess over its tangent at a reference point."""
        zeros, found, namer = _Span(self.rank), [], self.namer
        for zero in self.zeros:
            zeros.add(zero)
        for name in self.lemma.scope.named(Role.FUNCTION):
            own = sorted((a for a in self.atoms if a.name == name), key=self.rank.__getitem__)
            points = list(
                {
                    frozenset(p.items()): p
                    for p in ({a: self.space.one} if a.op == "prox" else a.point for a in own)
                }.values()
            )
            for point in (p for p in points[1:] if not span.reduced(self._gap(p, points[0]))):
                at, reference, f = namer.vector(point), namer.vector(points[0]), symbol(name)
                slope = self.space.atoms.made("gradient", name, points[0])
                flat = slope not in self.rank or not zeros.reduced({slope: self.space.one})
                tangent = ZERO if flat else Expr("dot", namer.atom(slope), at - reference)
                found.append(Expr("value", f, at) - Expr("value", f, reference) - tangent)
        return tuple(found)

    def sample_gaps(self, span: _Span) -> tuple[Expr, ...]:
        found = []
        for atom in dict.fromkeys(self.sampled):
            fixed = (a.point for a, moving in self.atoms.items() if a.name == atom.name and not moving)
            for point in (
                p for p in fixed if self._gap(atom.point, p) and not span.reduced(self._gap(atom.point, p))
            ):
                reference = self.space.atoms.made(atom.op, atom.name, point, draws=atom.draws)
                found.append(Expr("E", Expr("norm2", self.namer.atom(atom) - self.namer.atom(reference))))
        return tuple(dict.fromkeys(found))


def templates(lemma: Lemma) -> list[Template]:
    """From the plainest to the richest. `lemma` is the claim's sketch."""
    builder = _Builder(lemma)
    span, found = builder.converged()
    states, everything = (builder.basis(span, found, level) for level in (1, 2))
    steady = builder.steadied(states)
    states, everything = steady, (*steady, *(v for v in everything if v not in states))
    values, samples = builder.numbers(span), builder.sample_gaps(span)
    options = [
        Template(states[:1]),
        Template(states, diagonal=True),
        Template(states[:1], values),
        Template(states[:1], samples),
        Template(states, values, diagonal=True),
        Template(states),
        Template(everything, values),
        Template(everything, (*values, *samples)),
    ]
    distinct = {tuple(template.terms): template for template in options if template.terms}
    return list(distinct.values())
