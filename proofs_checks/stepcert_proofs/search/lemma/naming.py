"""The search's vectors and coefficients, written in the language of the lemma."""

from stepcert_proofs.kernel.lemma.atoms import Atom, Batch, Vector
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, combined
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import Expr, symbol, total
from stepcert_proofs.notation.simplifying import shortest
from stepcert_proofs.search.decide import UndecidedError


class Namer:
    def __init__(self, space: Space) -> None:
        self.space, scope = space, space.scope
        plain = [
            name
            for name in scope.steps
            if not any(s.startswith("coin ") for s in scope.sources(symbol(name)))
        ]
        self.steps = {symbol(name): space.vector(symbol(name)) for name in plain}
        self._named = {
            frozenset(v.items()): name for name, v in reversed(self.steps.items()) if not _is_given(v)
        }
        self._scalars: dict[Coefficient, Expr] = {}

    def scalar(self, coefficient: Coefficient) -> Expr:
        if coefficient not in self._scalars:
            self._scalars[coefficient] = shortest(self.space.ratios, coefficient.top, coefficient.bottom)
        return self._scalars[coefficient]

    def vector(self, vector: Vector) -> Expr:
        identity = frozenset(vector.items())
        if identity not in self._named:
            self._named[identity] = self._sum(vector)
        return self._named[identity]

    def _sum(self, vector: Vector) -> Expr:
        """A step stands for its terms where that is shorter, and terms with one factor share it."""
        terms: list[tuple[Coefficient, Expr]] = []
        for name, step in reversed(self.steps.items()):
            if len(step) > 1 and step.keys() <= vector.keys():
                last = max(step, key=lambda atom: atom.number)
                share = vector[last] / step[last]
                rest = combined([(None, vector), (-share, step)])
                if len(rest) + 1 < len(vector) and divmod(vector[last].bottom, share.bottom)[1].is_zero():
                    vector, terms = rest, [*terms, (share, name)]
        terms += [(vector[atom], self.atom(atom)) for atom in vector]
        groups: dict[Coefficient, list[Expr]] = {}
        for weight, term in sorted(terms, key=lambda pair: self.scalar(pair[0]).op == "neg"):
            if -weight in groups:
                groups[-weight].append(-term)
            else:
                groups.setdefault(weight, []).append(term)
        return total(_multiple(self.scalar(weight), total(members)) for weight, members in groups.items())

    def atom(self, atom: Atom) -> Expr:
        name, draws = symbol(str(atom.name)), [symbol(d) for d in atom.draws if isinstance(d, str)]
        one, atoms = self.space.one, self.space.atoms
        if atom.op == "vector":
            return Expr("entry", name, *draws) if draws else name
        if isinstance(atom.name, Batch):
            body = atoms.renamed(atom.parts[0], atoms.moving(atom.draws, atom.name.draws))
            size = self.scalar(atom.name.size)
            sizes = (whole for whole in self.space.sizes if self.space.scalar(whole) == atom.name.size)
            return Expr("average", next(sizes, size), self.vector({body: one}), *map(symbol, atom.name.draws))
        if atom.op == "mean":
            if atom.sources and len(draws) < len(atom.draws):
                raise UndecidedError(
                    "the proof needs a mean over a batch alone, which the language cannot write"
                )
            return Expr("E", self.vector({atom.parts[0]: one}), *(draws if atom.sources else ()))
        step = [] if atom.step is None else [self.scalar(atom.step)]
        written = Expr(atom.op, name, *step, self.vector(atom.point), *draws)
        return self._named.get(frozenset([(atom, one)]), written)


def _is_given(vector: Vector) -> bool:
    return len(vector) == 1 and next(iter(vector)).op in ("vector", "gradient", "map")


def _multiple(scalar: Expr, vector: Expr) -> Expr:
    if scalar.op == "neg":
        return -_multiple(scalar.args[0], vector)
    return scalar.args[0] * vector / scalar.args[1] if scalar.op == "/" else scalar * vector
