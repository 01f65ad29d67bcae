"""A lemma's goals as affine functions of its unknowns."""

from dataclasses import dataclass

from stepcert_proofs.kernel.lemma.coefficients import Coefficient
from stepcert_proofs.kernel.lemma.space import Number, Space
from stepcert_proofs.kernel.polynomials import lowest
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.search.lemma.facts import Candidate
from stepcert_theory.errors import InputError


@dataclass(frozen=True)
class Column:
    """A fact that is used for one goal."""

    goal: int
    candidate: Candidate


def part_of(weight: Coefficient, column: int, places: range) -> Coefficient:
    """The constant term, or the coefficient of an unknown. `places` are the unknowns' places in the ring."""
    top = weight.top.derivative(places[column - 1]) if column else weight.top.subs(dict.fromkeys(places, 0))
    return Coefficient(*lowest(top, weight.bottom))


class Goals:
    def __init__(self, lemma: Lemma, space: Space) -> None:
        self.unknowns, self.count = lemma.unknowns, len(lemma.goals)
        self.signed = [n < len(lemma.claim.find) for n in range(len(self.unknowns))]
        larger = space.number(lemma.goals[0].args[1]).products
        self.basis = [u for _, u, v in larger if u is v]
        self.has_potential = not all(self.signed)
        self._places = range(len(lemma.variables), len(lemma.variables) + len(self.unknowns))
        # Each is a column (0 for the constant, then the unknowns), a goal, its part there, and a sign.
        self.terms: list[tuple[int, int, Number, int]] = []
        for goal, comparison in enumerate(lemma.goals):
            slack = space.slack(comparison)
            self._require_linear(slack)
            for column in range(1 + len(self.unknowns)):
                part = Number(
                    [
                        (c, u, v)
                        for weight, u, v in slack.products
                        if (c := part_of(weight, column, self._places))
                    ],
                    [
                        (c, atom)
                        for weight, atom in slack.values
                        if (c := part_of(weight, column, self._places))
                    ],
                    [c for weight in slack.constants if (c := part_of(weight, column, self._places))],
                )
                self.terms.append((column, goal, part, 1))

    def _require_linear(self, slack: Number) -> None:
        if not self.unknowns:
            return
        weights = slack.weights
        inner = [c for _, *pair in slack.products for vector in pair for c in vector.values()]
        limits = [
            *((w.top, 1) for w in weights),
            *((c.top, 0) for c in inner),
            *((c.bottom, 0) for c in (*weights, *inner)),
        ]
        if any(
            sum(powers[x] for x in self._places) > most for poly, most in limits for powers in poly.monoms()
        ):
            raise InputError(
                "an unknown must enter linearly, as a factor of a term such as c*norm2(x - w), and not in a "
                "product with another unknown or with a potential that is still to be found"
            )
