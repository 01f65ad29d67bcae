"""The steps that the proofs of Lemmas B.1 and B.2 have in common."""

from collections.abc import Iterator
from typing import Any

from sympy import MatrixSymbol

from stepcert_proofs.kernel.matrices.identity import MatrixIdentity
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.provers import Provers, at_most, equal
from stepcert_proofs.ledger.steps import expression
from stepcert_theory import updates
from stepcert_theory.matrices import Delta
from stepcert_theory.symbols import L, d, eta, m

gradient, noise = (MatrixSymbol(name, d, 1) for name in ("g", "epsilon"))


def expansion(provers: Provers) -> Iterator[Evidence]:
    """Δ is the distance to θ* or to the other run, and g + ε is the matching sample gradient."""
    after, drift = (updates.sgd_step(Delta, direction, eta) for direction in (gradient + noise, gradient))
    cross_term = -eta * (drift.T @ noise + noise.T @ drift)
    goal = after.T @ after, drift.T @ drift + eta**2 * noise.T @ noise + cross_term
    yield provers.identity("from the update", MatrixIdentity(goal))


def gradient_step(provers: Provers) -> Iterator[Evidence]:
    """A loss without noise is its own only sample."""
    rate = expression("lemma-B.2/gradient-rate")
    yield provers.one_step("sgd-contraction", eta <= 2 / (m + L), rate, assume="strongly-convex-samples")
    yield provers.inequality("the paper's range lies inside", at_most(1 / L, 2 / (m + L)), m > 0, m <= L)
    yield provers.inequality("mx²/2 attains it", equal(scalar_factor(m), rate), eta > 0)


def scalar_factor(curvature: Any) -> Any:
    """What one step on the loss curvature·x²/2 does to x²."""
    return updates.sgd_step(1, curvature, eta) ** 2
