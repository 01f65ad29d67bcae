"""The steps about SGD that are general lemmas. Their formulas and their update are read from `theory`."""

from typing import Any

from sympy import Symbol

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.provers import Provers
from stepcert_proofs.rendering.lean.formulas import claim_text
from stepcert_theory import updates
from stepcert_theory.catalogue import noise
from stepcert_theory.symbols import eta

_LOSS = "f is strongly_convex(m), smooth(L)"
_SAMPLES = "each sample of f is smooth(L)"
_CURVED = {"functions": "f", "parameters": "m, L", "given": "0 < m <= L"}
_NOISE_GAP = "f'(x, i) - f'(x) - (f'(y, i) - f'(y))"


def _step(point: str, draw: str = "") -> str:
    gradient = f"f'({point}, {draw})" if draw else f"f'({point})"
    return claim_text(updates.sgd_step(Symbol(point), Symbol(gradient), eta))


def cross_term(provers: Provers, *, coupled: bool) -> Evidence:
    """The third term of Lemma B.2 if `coupled`, else that of Lemma B.1."""
    other, error = (_step("y"), _NOISE_GAP) if coupled else ("y", "f'(x, i) - f'(x)")
    return provers.lemma(
        "given the past, with x for θ and y for " + ("the other run" if coupled else "θ*"),
        functions="f",
        vectors="x, y",
        draws="i",
        show=f"E(dot({_step('x')} - ({other}), {error})) == 0",
    )


def noise_term(provers: Provers, factor: Any) -> Evidence:
    return provers.lemma(
        "with x and y for the two runs",
        **_CURVED,
        vectors="x, y",
        draws="i",
        assume=[_LOSS, _SAMPLES],
        show=f"eta^2*E(norm2({_NOISE_GAP})) <= ({claim_text(factor)})*norm2(x - y)",
    )


def coupling_cost(provers: Provers, when: Any, rate: Any) -> Evidence:
    return provers.lemma(
        "the draw i picks the pair (x, y) from any coupling, and j is the shared sample",
        **_CURVED,
        vectors="x[i], y[i]",
        draws="i, j",
        assume=[_LOSS, _SAMPLES],
        steps=[f"x1 = {_step('x[i]', 'j')}", f"y1 = {_step('y[i]', 'j')}"],
        when=claim_text(when),
        show=f"E(norm2(x1 - y1)) <= ({claim_text(rate)})*E(norm2(x[i] - y[i]))",
    )


stationary_moment = Symbol("v")


def stationary_bound(provers: Provers, when: Any, bound: Any) -> Evidence:
    """The stationary second moment is at most `bound`, which may hold that moment and the noise."""
    moment = "E(norm2(x[i] - xs))"
    means = {stationary_moment: Symbol(moment), noise: Symbol("E(norm2(f'(x[i], j) - f'(x[i])))")}
    return provers.lemma(
        "the draw i picks x from a law whose second moment a step keeps, and j is the next sample",
        **_CURVED,
        vectors="x[i], xs",
        draws="i, j",
        assume=[_LOSS, "xs minimizes f", f"E(norm2(x1 - xs)) == {moment}"],
        steps=[f"x1 = {_step('x[i]', 'j')}"],
        when=claim_text(when),
        show=f"{moment} <= {claim_text(bound.xreplace(means))}",
    )


def two_distances(provers: Provers) -> Evidence:
    return provers.lemma(
        "with x for θₗ and y for θ₀",
        vectors="x[i], y[i], xs",
        draws="i",
        show="E(norm2(x[i] - y[i])) <= 2*E(norm2(x[i] - xs)) + 2*E(norm2(y[i] - xs))",
    )
