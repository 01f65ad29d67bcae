"""The checker of a lemma's proof. It builds each fact from the claim, expands, and compares coefficients."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from operator import mul

from stepcert_proofs.kernel.checker import check_defined, check_implication, require
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.defined import Named, requirements
from stepcert_proofs.kernel.lemma import facts
from stepcert_proofs.kernel.lemma.proofs import Case, Fact, Identity, Proof, Split
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.kernel.polynomials import Poly, Ratios, key
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.expressions import ZERO, Expr, all_of, number, parts, total
from stepcert_proofs.language.lemma.premises import Premise, premises
from stepcert_proofs.language.lemma.statement import Lemma


def terms_of(lemma: Lemma) -> tuple[Named, Named]:
    """The conditions and the values that must be defined."""
    return [("given", lemma.given), ("when", lemma.when), ("assume", lemma.domain)], lemma.terms


def meaning_of(lemma: Lemma) -> Implication:
    """Probabilities, steps of a prox and constants of classes are in range, and so is what was found."""
    return Implication(lemma.variables, lemma.hypotheses, [*lemma.side_conditions, *lemma.signs])


def check_meaning(lemma: Lemma, defined: Sequence[Arguments], meaning: Arguments) -> None:
    require(not lemma.unknowns, "an unknown has no value")
    check_defined(lemma.variables, *terms_of(lemma), defined)
    check_implication(meaning_of(lemma), meaning)


def cases(proof: Proof, conditions: tuple[Expr, ...] = ()) -> Iterator[tuple[tuple[Expr, ...], Case]]:
    """Each case, with the conditions under which it is taken."""
    if isinstance(proof, Split):
        yield from cases(proof.nonnegative, (*conditions, Expr("<=", ZERO, proof.on)))
        yield from cases(proof.negative, (*conditions, Expr("<", proof.on, ZERO)))
    else:
        yield conditions, proof


def check_proof(lemma: Lemma, proof: Proof) -> None:
    """Return only if the goals hold wherever the hypotheses do. `check_meaning` must have passed."""
    known = premises(lemma)
    for conditions, case in cases(proof):
        check_implication(case_implication(lemma, known, conditions, case), case.signs)


def _expressions(identity: Identity) -> Iterator[Expr]:
    used = [fact for _, fact in identity.facts] + [
        zero for zero, _ in identity.zeros if isinstance(zero, Fact)
    ]
    yield from (point for fact in used for point in fact.points)
    yield from (multiplier for multiplier, _ in identity.facts)
    yield from (expr for square in identity.squares for expr in square)
    yield from (identity.constant, *(partner for _, partner in identity.zeros))


def case_implication(
    lemma: Lemma, known: Mapping[str, Premise], conditions: Sequence[Expr], case: Case
) -> Implication:
    """What is left to show of the parameters: signs, that all is defined, and that the two sides agree."""
    require(len(case.identities) == len(lemma.goals), "each goal needs one identity")
    vanishing = [vector for vector, _ in case.vanishing]
    identities = [*(identity for _, identity in case.vanishing), *case.identities]
    written = [*conditions, *vanishing, *(expr for identity in identities for expr in _expressions(identity))]
    for part in parts(*written):
        require(part.op != "choice", "a proof tosses a coin of its own")
        require(part.op != "average" or part.args[0] in lemma.whole, "a proof has a batch of its own size")
    space, goals = Space(lemma, written), requirements(*written)
    targets = [*(Expr("<=", Expr("norm2", vector), ZERO) for vector in vanishing), *lemma.goals]
    left_over: dict[str, Poly] = {}
    for n, (target, identity) in enumerate(zip(targets, identities, strict=True)):
        terms = []
        for multiplier, fact in identity.facts:
            relation = facts.checked(fact, known, lemma, space)
            require(relation.op == "<=", "an equation between vectors has a multiplier")
            terms.append((multiplier, relation.args[1] - relation.args[0]))
        terms += [(weight, Expr("norm2", vector)) for weight, vector in identity.squares]
        weights = [identity.constant, *(weight for weight, _ in terms)]
        require(all(space.scope.kind(weight) == "scalar" for weight in weights), "a multiplier is no scalar")
        goals += [Expr("<=", ZERO, weight) for weight in weights if weight != ZERO]
        zeros = [
            Expr("dot", _zero(zero, vanishing[:n], known, lemma, space), u) for zero, u in identity.zeros
        ]
        right = total([identity.constant, *(weight * term for weight, term in terms), *zeros])
        for coefficient in space.expanded(space.number(target.args[1] - target.args[0] - right)).values():
            left_over[key(coefficient.top)] = coefficient.top
    # What does not cancel must be 0 by the hypotheses, as L − m is in the case that m ≥ L.
    for rest in (_written(poly, space.ratios) for _, poly in sorted(left_over.items())):
        goals += [Expr("<=", ZERO, rest), Expr("<=", rest, ZERO)]
    return Implication(lemma.variables, all_of([lemma.hypotheses, *conditions]), list(dict.fromkeys(goals)))


def _zero(
    zero: Fact | int, shown: Sequence[Expr], known: Mapping[str, Premise], lemma: Lemma, space: Space
) -> Expr:
    if isinstance(zero, int):
        require(0 <= zero < len(shown), "a vector is taken for 0 before that is shown")
        return shown[zero]
    relation = facts.checked(zero, known, lemma, space)
    require(relation.op == "==", "an inequality is taken for an equation")
    return relation.args[0] - relation.args[1]


def _written(poly: Poly, ratios: Ratios) -> Expr:
    def term(exponents: Sequence[int], coefficient: object) -> Expr:
        powers = (base ** int(n) for base, n in zip(ratios.meanings.values(), exponents, strict=True) if n)
        return reduce(mul, powers, number(Fraction(str(coefficient))))

    return total(term(*pair) for pair in poly.terms())
