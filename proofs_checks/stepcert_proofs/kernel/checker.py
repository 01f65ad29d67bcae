"""The exact checker. It derives what must be shown from the claim itself, and only does arithmetic."""

from collections.abc import Mapping, Sequence
from functools import reduce

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.context import Context, Fact, Implication, UnknownSignError, with_fact
from stepcert_proofs.kernel.defined import Named, definedness
from stepcert_proofs.kernel.polynomials import key, times
from stepcert_proofs.kernel.proofs import Argument, Arguments, Certificate, Proof
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.statement import Statement, parse_claim


class InvalidCertificateError(Exception):
    """The certificate does not prove its statement."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise InvalidCertificateError(fault)


def implication_of(statement: Statement) -> Implication:
    return Implication(statement.variables, statement.hypotheses, reduce_claim(statement).obligations)


def terms_of(statement: Statement) -> tuple[Named, Named]:
    """The conditions and the values that must be defined. Of the domain, only the batch is the user's."""
    conditions = [("batch", statement.domain), ("given", statement.given), ("when", statement.when)]
    values = [("rate", statement.rate), ("offset", statement.offset), ("distance", statement.distance)]
    return conditions, [*values, *(("update", rule) for rule in statement.update.values())]


def check_certificate(certificate: Certificate) -> None:
    """Return only if the certificate proves its claim."""
    statement = meaningful(certificate.claim, certificate.witness, certificate.defined)
    check_implication(implication_of(statement), certificate.arguments)


def meaningful(claim: Claim, witness: Point, defined: Sequence[Arguments]) -> Statement:
    """The statement, once it is known to have a bound, and to be defined and not empty."""
    statement = parse_claim(claim)
    require(claim.rate or claim.contracts, "the claim states no rate")
    check_witness(statement, witness)
    check_defined(statement.variables, *terms_of(statement), defined)
    return statement


def check_witness(statement: Statement, witness: Point) -> None:
    require(set(witness) == set(statement.variables), "the witness has other parameters")
    require(statement.admits(witness), "the witness does not meet the hypotheses")


def check_defined(
    variables: Sequence[str], conditions: Named, values: Named, defined: Sequence[Arguments]
) -> None:
    implications = definedness(variables, conditions, values)
    require(len(defined) == len(implications), "a divisor or a root is not shown to be defined")
    for implication, arguments in zip(implications, defined, strict=True):
        try:
            check_implication(implication, arguments)
        except InvalidCertificateError as error:
            raise InvalidCertificateError(
                f"a divisor or a root is not shown to be defined: {error}"
            ) from None


def check_implication(implication: Implication, arguments: Sequence[Argument]) -> None:
    contexts = implication.contexts()
    require(len(arguments) == len(contexts), "each alternative of the hypotheses needs one argument")
    try:
        for argument, context in zip(arguments, contexts, strict=True):
            _check_argument(argument, context, implication.goals)
    except UnknownSignError as error:
        raise InvalidCertificateError(f"the sign of {error.wanted.poly} is never settled") from None


def _check_argument(argument: Argument, context: Context, goals: Sequence[Expr]) -> None:
    match argument:
        case proofs.Lemma(proof, then):
            _check_argument(then, context.assuming(conclusion(proof, context.facts)), goals)
        case proofs.Split(on, nonnegative, negative):
            _check_argument(nonnegative, context.assuming(Fact(on, False)), goals)
            _check_argument(negative, context.assuming(Fact(-on, True)), goals)
        case proofs.Contradiction(falsehood):
            require(conclusion(falsehood, context.facts).is_false, "a case is not shown to be empty")
        case _:
            require(len(argument.proofs) == len(goals), "each goal needs one proof")
            for proof, goal in zip(argument.proofs, goals, strict=True):
                shown, wanted = conclusion(proof, context.facts), context.fact(goal)
                require(shown.poly == wanted.poly, "a proof shows something other than its goal")
                require(shown.strict >= wanted.strict, "a proof shows ≥ 0 where > 0 is needed")


def conclusion(proof: Proof, facts: Mapping[str, Fact]) -> Fact:
    """What a proof shows from the facts."""
    match proof:
        case proofs.Known(poly):
            require(key(poly) in facts, "a proof uses something that is not a hypothesis")
            return Fact(poly, facts[key(poly)].strict)
        case proofs.Constant(poly):
            require(poly.is_constant() and not Fact(poly, False).is_false, "a multiplier is not a number ≥ 0")
            return Fact(poly, not poly.is_zero())
        case proofs.Square(base):
            return Fact(times(base, base), False)
        case proofs.Sum(terms):
            polys, strict = zip(*(conclusion(term, facts) for term in terms), strict=True)
            return Fact(sum(polys[1:], polys[0]), any(strict))
        case proofs.Product(factors):
            polys, strict = zip(*(conclusion(factor, facts) for factor in factors), strict=True)
            return Fact(reduce(times, polys), all(strict))
        case proofs.Quotient(poly, multiplier, multiple):
            positive, shown = conclusion(multiplier, facts), conclusion(multiple, facts)
            require(positive.strict, "a multiplier is not shown to be > 0")
            require(times(poly, positive.poly) == shown.poly, "the two sides of an identity differ")
            return Fact(poly, shown.strict)
        case proofs.Cases(on, nonnegative, negative):
            first = conclusion(nonnegative, with_fact(facts, Fact(on, False)))
            second = conclusion(negative, with_fact(facts, Fact(-on, True)))
            require(first.poly == second.poly, "two cases show different things")
            return Fact(first.poly, first.strict and second.strict)
        case _:
            require(conclusion(proof.falsehood, facts).is_false, "a case is not shown to be empty")
            return Fact(proof.poly, True)
