"""What a certificate is made of.

A `Proof` shows that one polynomial is ≥ 0, or > 0. An `Argument` divides the parameters into cases, until
the signs known in each turn every condition into a polynomial, and then proves those.
"""

from dataclasses import dataclass

from stepcert_proofs.kernel.polynomials import Poly
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point


@dataclass(frozen=True, eq=False)
class Known:
    """A positive multiple of a hypothesis, a lemma or the condition of the present case."""

    poly: Poly


@dataclass(frozen=True, eq=False)
class Constant:
    poly: Poly


@dataclass(frozen=True, eq=False)
class Square:
    base: Poly


@dataclass(frozen=True, eq=False)
class Sum:
    terms: tuple[Proof, ...]


@dataclass(frozen=True, eq=False)
class Product:
    factors: tuple[Proof, ...]


@dataclass(frozen=True, eq=False)
class Quotient:
    """`poly` times the positive `multiplier` equals `multiple`."""

    poly: Poly
    multiplier: Proof
    multiple: Proof


@dataclass(frozen=True, eq=False)
class Cases:
    """The same conclusion where `on` ≥ 0 and where `on` < 0."""

    on: Poly
    nonnegative: Proof
    negative: Proof


@dataclass(frozen=True, eq=False)
class Absurd:
    """`poly` > 0, like everything else, since `falsehood` shows 0 > 0 or a negative number ≥ 0."""

    poly: Poly
    falsehood: Proof


type Proof = Known | Constant | Square | Sum | Product | Quotient | Cases | Absurd


@dataclass(frozen=True, eq=False)
class Lemma:
    proof: Proof
    then: Argument


@dataclass(frozen=True, eq=False)
class Split:
    on: Poly
    nonnegative: Argument
    negative: Argument


@dataclass(frozen=True, eq=False)
class Contradiction:
    """This case is empty."""

    falsehood: Proof


@dataclass(frozen=True, eq=False)
class Conclusions:
    """One proof for each goal, in order."""

    proofs: tuple[Proof, ...]


type Argument = Lemma | Split | Contradiction | Conclusions
type Arguments = tuple[Argument, ...]  # for an implication: one for each alternative that `or` leaves


@dataclass(frozen=True, eq=False)
class Certificate:
    claim: Claim
    witness: Point  # parameters that meet the hypotheses, so the claim is not vacuous
    arguments: Arguments
    defined: tuple[Arguments, ...]  # for each implication of `definedness`
