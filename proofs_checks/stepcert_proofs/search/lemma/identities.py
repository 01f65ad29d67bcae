"""From multipliers to the kernel's identity: what the facts leave over is written as squares."""

from collections.abc import Iterator, Sequence

from flint import fmpq

from stepcert_proofs.kernel.lemma.atoms import Atom, Vector
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, Combination, combined
from stepcert_proofs.kernel.lemma.proofs import Fact, Identity
from stepcert_proofs.kernel.lemma.space import Number
from stepcert_proofs.kernel.polynomials import Poly
from stepcert_proofs.language.expressions import ZERO, Expr
from stepcert_proofs.search.lemma.facts import Candidate
from stepcert_proofs.search.lemma.gram import Entry, Gram, entry
from stepcert_proofs.search.lemma.naming import Namer
from stepcert_proofs.search.lemma.region import Region

type Form = Combination[Entry]


class NeedsSplitError(Exception):
    """The proof would divide by this polynomial, which is ≥ 0 and somewhere 0."""

    def __init__(self, poly: Poly) -> None:
        self.poly = poly


def _row(form: Form, key: Atom) -> Vector:
    """The row of the symmetric matrix."""
    return {
        (b if a is key else a): weight if a is b else weight * fmpq(1, 2)
        for (a, b), weight in form.items()
        if key in (a, b)
    }


def _less(form: Form, weight: Coefficient, u: Vector, v: Vector) -> Form:
    terms = ((-weight * x, {entry(a, b): y for b, y in v.items()}) for a, x in u.items())
    return combined([(None, form), *terms])


def _size(coefficient: Coefficient) -> int:
    return sum(len(poly) * (1 + int(poly.total_degree())) for poly in (coefficient.top, coefficient.bottom))


def squares(form: Form, region: Region) -> Iterator[tuple[Coefficient, Vector]]:
    """Complete one square after another. Terms that are 0 in this region are left to the proof of signs."""
    while form := {place: weight for place, weight in form.items() if not region.vanishes(weight)}:
        options = []
        for key, pivot in ((a, weight) for (a, b), weight in form.items() if a is b):
            vector = {other: weight / pivot for other, weight in _row(form, key).items()}
            unsafe = [f for c in vector.values() for f, _ in c.bottom.factor()[1] if not region.never_zero(f)]
            divisors = sum(len(c.bottom) - 1 for c in vector.values())
            options.append(
                (
                    (bool(unsafe), divisors, sum(map(_size, vector.values())) + _size(pivot)),
                    pivot,
                    vector,
                    unsafe,
                )
            )
        if not options:
            return
        _, pivot, vector, unsafe = min(options, key=lambda option: option[0])
        if unsafe:
            raise NeedsSplitError(unsafe[0] if region.of_poly(unsafe[0]).max() > 0 else -unsafe[0])
        yield pivot, vector
        form = _less(form, pivot, vector, vector)


def _merged(
    found: list[tuple[Coefficient, Vector]], blocks: list[int], one: Coefficient
) -> list[tuple[Coefficient, Vector]]:
    """‖E v‖² and E‖v − E v‖² with one weight are E‖v‖²."""
    for n, (weight, vector) in enumerate(found):
        for k in range(n):
            if found[k][0] == weight and blocks[k] != blocks[n] and min(blocks[k], blocks[n]) == 0:
                both = min((combined([(None, found[k][1]), (sign, vector)]) for sign in (one, -one)), key=len)
                if len(both) < max(len(vector), len(found[k][1])):
                    rest = [i for i in range(len(found)) if i not in (k, n)]
                    return [
                        (weight, both),
                        *_merged([found[i] for i in rest], [blocks[i] for i in rest], one),
                    ]
    return found


def identity_for(
    goal: Sequence[tuple[Coefficient, Number]],
    used: Sequence[tuple[Coefficient, Candidate]],
    gram: Gram,
    region: Region,
    namer: Namer,
) -> Identity:
    one, used = gram.space.one, [(multiplier, c) for multiplier, c in used if not region.vanishes(multiplier)]
    terms = [*goal, *((-multiplier, candidate.slack) for multiplier, candidate in used)]
    form: Form = combined((weight, gram.entries(number, reduced=False)) for weight, number in terms)
    constant = combined((weight, gram.values(number)) for weight, number in terms).get(gram.space.constant)
    partners: dict[int, list[tuple[Coefficient, Vector]]] = {}
    for relation in gram.relations:
        if row := _row(form, relation.pivot):
            other = combined([(one * 2, row), (-row.get(relation.pivot, one * 0), relation.vector)])
            form = _less(form, one, relation.vector, other)
            for (zero, layer), weight in relation.origins.items() if other else ():
                share, partner = gram.realised(other, layer)
                partners.setdefault(zero, []).append((weight / share, partner))
    found, blocks = [], []
    for weight, coordinates in squares(form, region):
        share, vector = gram.realised(coordinates)
        found.append((weight / share, vector))
        blocks.append(gram.block[next(iter(coordinates))])
    zeros: list[tuple[Fact | int, Expr]] = [
        (gram.zeros[n][0], namer.vector(combined(parts))) for n, parts in partners.items()
    ]
    return Identity(
        tuple((namer.scalar(multiplier), candidate.fact) for multiplier, candidate in used),
        tuple((namer.scalar(weight), namer.vector(vector)) for weight, vector in _merged(found, blocks, one)),
        namer.scalar(constant) if constant and not region.vanishes(constant) else ZERO,
        tuple(zeros),
    )
