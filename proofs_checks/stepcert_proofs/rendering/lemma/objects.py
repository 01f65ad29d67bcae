"""The law, the functions, the operators and the sets of an instance, in words."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations_with_replacement, product

from stepcert_proofs.kernel.lemma.algebra import Vector
from stepcert_proofs.kernel.lemma.fields import Affine, Field, Interpolated, Piecewise
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box, ConvexSet, HalfSpace, Hull
from stepcert_proofs.language.exact import Number, sign
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, number, symbol
from stepcert_proofs.language.lemma.assumptions import Minimum
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.rendering.lemma.numbers import coordinates, polynomial, term, vector
from stepcert_proofs.rendering.lines import EQUAL, Line, Math, Piece, listed, math

type Pieces = list[Piece]

_AT_MOST = Math("@ <= @", r"@ \le @")
_AT_LEAST = Math("@ >= @", r"@ \ge @")
_BELOW, _ABOVE = Math("@ < @", "@ < @"), Math("@ > @", "@ > @")


def joined(items: list[Pieces]) -> Pieces:
    """a, b, and c, of items that have words in them."""
    signs = [", "] * (len(items) - 2) + [", and "]
    return [*items[0], *(p for mark, item in zip(signs, items[1:], strict=False) for p in (mark, *item))]


def _interval(u: Expr, low: Number | None, high: Number | None, closed: bool = True) -> Math:
    below, above = (_AT_MOST, _AT_LEAST) if closed else (_BELOW, _ABOVE)
    if low is None or high is None:
        return above(u, term(low)) if high is None else below(u, term(high))
    return below(below(term(low), u), term(high)) if sign(high - low) else EQUAL(u, term(low))


class Objects:
    def __init__(self, lemma: Lemma, instance: Instance) -> None:
        self.lemma, self.scope, self.instance, size = lemma, lemma.scope, instance, instance.dimension
        fresh = self.scope.unused("u", "v", "z", "w")
        name = next(u for u in fresh if all(f"{u}{n + 1}" not in self.scope.roles for n in range(size)))
        self.u = symbol(name)
        self.entries = [symbol(f"{name}{n + 1}") for n in range(size)] if size > 1 else [self.u]

    def _named(self, op: str, subject: str, sample: int | None, point: Math | None = None) -> Math:
        arguments = "@" if sample is None else f"@, {sample + 1}"
        prime = "'" * (op == "gradient")
        form = Math(f"@{prime}({arguments})", rf"@{prime}\left({arguments}\right)")
        return form(symbol(subject), point or self.u)

    def _affine(self, field: Affine, is_function: bool) -> Math:
        u, rows = self.entries, list(zip(field.matrix, field.offset, strict=True))
        if not is_function:
            return coordinates([polynomial([*zip(row, u, strict=True), (b, ONE)]) for row, b in rows])
        pairs = combinations_with_replacement(range(len(u)), 2)
        second = [
            (field.matrix[m][n] / (1 + (m == n)), u[m] ** 2 if m == n else u[m] * u[n]) for m, n in pairs
        ]
        return math(polynomial([*second, *zip(field.offset, u, strict=True), (field.constant, ONE)]))

    def _pieces(self, field: Piecewise, is_function: bool) -> Iterator[Pieces]:
        ends = [None, *field.knots, None]
        for n, (a, b) in enumerate(zip(field.slopes, field.offsets, strict=True)):
            inside = field.knots[max(n - 1, 0)] if field.knots else Fraction(0)
            constant = field.value((inside,)) - (a * inside / 2 + b) * inside
            formula = self._affine(Affine(((a,),), (b,), constant), is_function)
            yield (
                [formula, " for ", _interval(self.u, ends[n], ends[n + 1], is_function)]
                if field.knots
                else [formula]
            )

    def _piecewise(self, field: Piecewise, subject: str, sample: int | None, is_function: bool) -> Pieces:
        (first, *rest), *others = self._pieces(field, is_function)
        name = self._named("value", subject, sample)
        found = joined([[name, " be ", first, *rest], *others])
        chosen: list[Math | Expr] = [
            EQUAL(self._named("gradient" if is_function else "map", subject, sample, vector([knot])), term(c))
            for knot, c, (left, right) in zip(field.knots, field.chosen, field.limits(), strict=True)
            if sign(right - left) or not is_function
        ]
        return [*found, ", with ", *listed(chosen)] if chosen else found

    def _class(self, field: Interpolated, subject: str, name: Math) -> Pieces:
        """What is wanted of it beside its values, and who showed that it can be had."""
        low, high = field.low, field.high
        if self.scope.roles[subject] == Role.OPERATOR:
            shift = polynomial([(-low if high is None else -(low + high) / 2, self.u)])
            shifted = Math("@ + @", "@ + @")(name, shift) if shift != ZERO else name
            shifted = Math(*(form.replace("+ -", "- ") for form in (shifted.text, shifted.latex)))
            if high is None:
                return ["and let ", shifted, " be monotone, as the theorem of Debrunner and Flor allows"]
            constant = term((high - low) / 2)
            return ["and let ", shifted, " be Lipschitz with ", constant, ", as Kirszbraun's theorem allows"]
        bounds: Pieces = (
            ["of at least ", term(low)] if high is None else ["from ", term(low), " to ", term(high)]
        )
        found = ["with curvatures ", *bounds, ", as a theorem of Taylor, Hendrickx and Glineur (2017) allows"]
        if any(a.entry.name == "bounded_gradients" for a in self.lemma.classes(subject, samples=False)):
            found.append("; it needs no longer gradient than these")
        minima = (a for a in self.lemma.assumptions if isinstance(a, Minimum))
        if sign(low) < 0 and any(subject == f for a in minima for _, f in a.terms):
            found.append("; by one of Drori and Shamir (2020) it need not go below the least of them")
        return found

    def _interpolated(self, field: Interpolated, subject: str, sample: int | None) -> Iterator[Line]:
        is_function, name = self.scope.roles[subject] == Role.FUNCTION, self._named("value", subject, sample)
        yield Line("Let ", name, " take the values below, ", *self._class(field, subject, name), ":")
        for n, known in enumerate(field.known):
            at = vector(known.point)
            slope = self._named("gradient" if is_function else "map", subject, sample, at)
            if any(known.point == earlier.point for earlier in field.known[:n]):
                yield Line("another subgradient at ", at, " is ", vector(known.slope), indent=1)
            else:
                value: Pieces = [
                    EQUAL(self._named("value", subject, sample, at), term(known.value)),
                    " and ",
                ]
                yield Line(*value * is_function, EQUAL(slope, vector(known.slope)), indent=1)

    def _field(self, field: Field, subject: str, sample: int | None) -> Iterator[Line]:
        is_function = self.scope.roles[subject] == Role.FUNCTION
        match field:
            case Affine():
                formula = self._affine(field, is_function)
                yield Line("Let ", EQUAL(self._named("value", subject, sample), formula), ".")
            case Piecewise():
                yield Line("Let ", *self._piecewise(field, subject, sample, is_function), ".")
            case Interpolated():
                yield from self._interpolated(field, subject, sample)

    def _subject(self, subject: str) -> Iterator[Line]:
        samples, mean = self.instance.samples[subject], self.instance.mean(subject)
        if not samples[1:]:
            yield from self._field(samples[0], subject, None)
        elif isinstance(mean, Affine):
            is_function = self.scope.roles[subject] == Role.FUNCTION
            *own, overall = (
                EQUAL(self._named("value", subject, n), self._affine(field, is_function))  # type: ignore[arg-type]
                for n, field in [*enumerate(samples), (None, mean)]
            )
            yield Line("Let ", *listed([*own]), ", whose mean is ", overall, ".")
        else:
            for n, sample in enumerate(samples):
                yield from self._field(sample, subject, n)

    def _set(self, subset: ConvexSet) -> Pieces:
        match subset:
            case Box(ends):
                sides = zip(self.entries, ends, strict=True)
                limits: list[Math | Expr] = [_interval(u, *pair) for u, pair in sides if pair != (None, None)]
                return ["the set where ", *listed(limits)] if limits else ["the whole space"]
            case HalfSpace(normal, bound):
                return [
                    "the set where ",
                    _AT_MOST(polynomial(zip(normal, self.entries, strict=True)), term(bound)),
                ]
            case Hull(points):
                return ["the convex hull of ", *listed([vector(point) for point in points])]

    def _space(self) -> Line:
        size, law = self.instance.dimension, self.instance.law
        where = {1: "on the line", 2: "in the plane"}.get(size, f"in dimension {size}")
        named: Pieces = [", with ", EQUAL(self.u, coordinates(self.entries))] if size > 1 else []
        draws: Pieces = []
        if law[1:]:
            draws = joined([[f"{n + 1} with probability ", term(p)] for n, p in enumerate(law)])
            draws = [" Let a draw be ", *draws, "."]
        elif self.instance.tables:
            draws = [" Let a draw have the one outcome 1."]
        if (law[1:] or self.scope.named(Role.DRAW)) and not any(
            s[1:] for s in self.instance.samples.values()
        ):
            draws += [" Each sample equals its mean."] * bool(self.instance.samples)
        return Line(f"Work {where}", *named, ".", *draws)

    def _values(self) -> Iterator[tuple[Expr, Vector]]:
        yield from ((symbol(name), value) for name, value in self.instance.vectors.items())
        for name, table in self.instance.tables.items():
            places = product(range(len(self.instance.law)), repeat=len(self.scope.indices[name]))
            for place, value in zip(places, table, strict=True):
                yield Expr("entry", symbol(name), *(number(n + 1) for n in place)), value

    def lines(self) -> Iterator[Line]:
        parameters = [EQUAL(symbol(name), term(value)) for name, value in self.instance.parameters.items()]
        yield Line("Take ", *[piece for each in parameters for piece in (", ", each)][1:], ".")
        yield self._space()
        for subject in self.instance.samples:
            yield from self._subject(subject)
        for name, subset in self.instance.sets.items():
            yield Line("Let ", symbol(name), " be ", *self._set(subset), ".")
        if values := [EQUAL(name, vector(value)) for name, value in self._values()]:
            yield Line("Let ", *listed([*values]), ".")
