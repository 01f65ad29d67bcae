"""A proof's expressions in the user's own names, with fresh ones for implicit steps that have none."""

from collections.abc import Iterable, Sequence

from flint.utils.flint_exceptions import DomainError

from stepcert_proofs.kernel.lemma.atoms import Atom, Vector
from stepcert_proofs.kernel.lemma.coefficients import Coefficient, combined
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, names, parts, replaced, symbol, total
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import shortest
from stepcert_proofs.rendering.lemma.wording import Names, tidied

_IMPLICIT = ("prox", "resolvent", "project")
_SUMS = ("+", "neg", "*", "/")

type _Value = frozenset[tuple[Atom, Coefficient]]
type Terms = dict[Expr, Coefficient]


class Folder:
    def __init__(self, own: Names, space: Space) -> None:
        self.space, self.scope, lemma = space, space.scope, own.lemma
        self._stem = own.letters.fresh("p q y z r")
        self._written: dict[_Value | None, Expr] = {}
        self._zeros: set[_Value | None] = set()
        self.fresh: dict[Expr, Expr] = {}  # the name of each implicit step that the user did not name
        for expr in (*map(symbol, lemma.scope.steps), *lemma.parts):
            if set(names(expr)) <= self.scope.roles.keys() and (value := self._value(expr)):
                self._written.setdefault(value, expr)

    def _value(self, expr: Expr) -> _Value | None:
        """The same for equal vectors, and None for all else."""
        is_name = expr.op == "symbol" and self.scope.roles[expr.name] != Role.VECTOR
        if is_name or expr.op in ("<", "<=", "==") or self.scope.kind(expr) != "vector":
            return None
        if any(part.op == "choice" for part in self.scope.reached(expr)):
            return None
        return frozenset(self.space.vector(expr).items())

    def forget_zeros(self) -> None:
        self._zeros.clear()

    def take_for_zero(self, vector: Expr) -> None:
        if vector.op not in _SUMS:
            self._zeros.add(self._value(vector))

    def folded(self, expr: Expr, zeros: bool = True) -> Expr:
        """Equal to it, where the vectors that were taken for 0 are 0."""
        new: dict[Expr, Expr] = {}
        for part in parts(expr):
            value = self._value(part)
            if zeros and value and value in self._zeros:
                new[part] = ZERO
                continue
            new[part] = Expr(part.op, *(new[arg] for arg in part.args)) if part.args else part
            theirs = self._written.get(value, part)
            if part.args and theirs.op == "symbol" and (len(value or ()) > 1 or part.op in _IMPLICIT):
                new[part] = theirs
            elif part.op in _IMPLICIT and not _has_bound_draws(part, expr):
                new[part] = self.fresh.setdefault(theirs, symbol(f"{self._stem.name}{len(self.fresh) + 1}"))
                self._written[value] = theirs
        return tidied(new[expr], self.named_scope())

    def named_scope(self) -> Scope:
        """With the fresh names as steps."""
        steps = {name.name: step for step, name in self.fresh.items()}
        roles = self.scope.roles | dict.fromkeys(steps, Role.VECTOR)
        return Scope(roles, self.scope.indices, self.scope.steps | steps, self.scope.coins)

    def is_zero(self, number: Expr) -> bool:
        """For a number that is folded already."""
        unnamed = replaced(number, {name: step for step, name in self.fresh.items()})
        return not self.space.expanded(self.space.number(unnamed))

    def point(self, expr: Expr) -> Expr:
        """As the user wrote it, if that is no longer."""
        theirs = self._written.get(self._value(expr), expr)
        return min(theirs, expr, key=lambda form: len(text(form))) if expr.args else expr

    def definitions(self) -> list[tuple[Expr, Expr]]:
        return [
            (name, Expr(step.op, *(replaced(arg, self.fresh) for arg in step.args)))
            for step, name in self.fresh.items()
        ]

    def _terms(self, expr: Expr) -> Terms:
        """A sum as the vectors that it is written in, with their coefficients."""
        space = self.space
        match expr.op, expr.args:
            case "+", terms:
                return combined((None, self._terms(term)) for term in terms)
            case "neg", (term,):
                return combined([(-space.one, self._terms(term))])
            case "*", (a, b):
                scalar, term = (a, b) if self.scope.kind(a) == "scalar" else (b, a)
                return combined([(space.scalar(scalar), self._terms(term))])
            case "/", (a, b):
                return combined([(space.one / space.scalar(b), self._terms(a))])
        return {} if expr == ZERO or self._value(expr) in self._zeros else {expr: space.one}

    def _size(self, coefficient: Coefficient) -> tuple[bool, Expr]:
        """Whether it is best written with a minus, and the rest."""
        forms = [shortest(self.space.ratios, c.top, c.bottom) for c in (coefficient, -coefficient)]
        minus = min((False, True), key=lambda n: (text(forms[n]).lstrip("(")[0] == "-", len(text(forms[n]))))
        return minus, forms[minus]

    def _sum(self, terms: Terms) -> Expr:
        """Terms with one factor share it. Inside a norm the sign is free, so the first is positive."""
        groups: dict[Expr, list[Expr]] = {}
        sized = [(*self._size(coefficient), vector) for vector, coefficient in terms.items()]
        for minus, size, vector in sorted(sized, key=lambda term: term[1] != ONE):
            groups.setdefault(size, []).append(vector if minus == sized[0][0] else -vector)
        found = []
        for size, members in groups.items():
            minus = all(member.op == "neg" for member in members)
            inside = total(sorted((-m if minus else m for m in members), key=lambda m: m.op == "neg"))
            found.append(-(size * inside) if minus else size * inside)
        return total(sorted(found, key=lambda term: term.op == "neg" and term is found[0]))

    def squares(self, squares: Sequence[tuple[Expr, Expr]]) -> list[tuple[Expr, Expr]]:
        """The search parts a vector's mean from its noise. Where the weights allow, they are one again."""
        found: list[tuple[Expr, Terms]] = []
        for weight, vector in squares:
            terms = self._terms(vector)
            for n, (first_weight, first) in enumerate(found):
                if joined := self._joined((first_weight, first), (weight, terms)):
                    found[n] = joined
                    break
            else:
                found.append((weight, terms))
        return [(weight, self._sum(terms)) for weight, terms in found if terms]

    def _joined(self, one: tuple[Expr, Terms], other: tuple[Expr, Terms]) -> tuple[Expr, Terms] | None:
        """w‖a‖² + wc²‖b‖² is w‖a ± cb‖² if E⟨a, b⟩ = 0. With c a polynomial, no divisor is new."""
        space = self.space
        for (weight, a), (second, b) in ((one, other), (other, one)):
            if not (a.keys() & b.keys() and space.scalar(weight)):
                return None
            if c := _root(space.scalar(second) / space.scalar(weight)):
                best = min((combined([(None, a), (sign, b)]) for sign in (c, -c)), key=len)
                if len(best) < len(a.keys() | b.keys()) and not space.atoms.expected_dot(
                    *(self._vector(terms.items()) for terms in (a, b))
                ):
                    return weight, best
        return None

    def _vector(self, terms: Iterable[tuple[Expr, Coefficient]]) -> Vector:
        return combined((coefficient, self.space.vector(vector)) for vector, coefficient in terms)


def _root(square: Coefficient) -> Coefficient | None:
    try:
        return Coefficient(square.top.sqrt(), square.bottom) if square.bottom.is_one() else None
    except DomainError, ValueError:
        return None


def _has_bound_draws(step: Expr, whole: Expr) -> bool:
    """Inside a batch a name would hide which draws are copied."""
    return any(part.op == "average" and step in parts(part) for part in parts(whole))
