"""What the proof of a lemma is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.expressions import ZERO, Expr


@dataclass(frozen=True)
class Fact:
    """A premise of the lemma at some points, which toss no coin."""

    premise: str
    points: tuple[Expr, ...] = ()  # one for each of its variables
    draws: Mapping[str, str] = field(default_factory=dict)  # other names for its draws


@dataclass(frozen=True)
class Identity:
    """A slack equals Σ multiplier·E(slack of a fact) + Σ weight·E‖vector‖² + constant + Σ E⟨zero, partner⟩.

    A zero is a fact that is an equation, as its left side minus its right, or the number of a vector that
    was shown to vanish.
    """

    facts: tuple[tuple[Expr, Fact], ...] = ()
    squares: tuple[tuple[Expr, Expr], ...] = ()
    constant: Expr = ZERO
    zeros: tuple[tuple[Fact | int, Expr], ...] = ()


@dataclass(frozen=True)
class Case:
    """The proof for some of the parameters."""

    vanishing: tuple[tuple[Expr, Identity], ...]  # a vector v, and an identity for −E‖v‖²
    identities: tuple[Identity, ...]  # one for each goal
    signs: Arguments = ()  # for the implication that `case_implication` builds


@dataclass(frozen=True)
class Split:
    on: Expr
    nonnegative: Proof
    negative: Proof


type Proof = Case | Split
