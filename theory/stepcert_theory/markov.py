"""Moments of linear stochastic approximation along a Markov chain, derived from the update itself.

Sample i is (Aᵢ, bᵢ), the chain P is in its stationary law π, and Δ = θ − θ*. Write mᵢ, Sᵢ, Γᵢ and hᵢ for
the means of Δ, ΔΔᵀ, Δ₀Δᵀ and Δ₀ on the event that the next sample is i. Given i, the sample after it is
independent of the past, so each moment at j is the sum over i of Pᵢⱼ times a share that is derived here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Expr, MatAdd, MatrixExpr, MatrixSymbol, Symbol, ZeroMatrix

from stepcert_theory import updates
from stepcert_theory.derivation import first_error
from stepcert_theory.expectation import expectation
from stepcert_theory.matrices import Delta, theta_star
from stepcert_theory.symbols import d, eta

pi_i = Symbol("pi_i", positive=True)
A_i = MatrixSymbol("A_i", d, d)
w_i = MatrixSymbol("w_i", d, 1)  # Aᵢθ* − bᵢ


class Moments(NamedTuple):
    m: MatrixExpr
    S: MatrixExpr
    Gamma: MatrixExpr
    h: MatrixExpr


BEFORE = Moments(
    *(MatrixSymbol(f"{name}_i", d, width) for name, width in (("m", 1), ("S", d), ("Gamma", d), ("h", 1)))
)


def shares() -> Moments:
    """What sample i hands on, in terms of `BEFORE`."""
    error = (updates.lsa_step(theta_star + Delta, A_i, A_i @ theta_star - w_i, eta) - theta_star).expand()
    m, S, Gamma, h = (moment / pi_i for moment in BEFORE)  # given i
    known = {
        (Delta,): m,
        (Delta.T,): m.T,
        (Delta, Delta.T): S,
        (first_error, Delta.T): Gamma,
        (first_error,): h,
    }
    products = error, error @ error.T, first_error @ error.T, first_error
    return Moments(*((pi_i * expectation(product, known)).doit().expand() for product in products))


def step(
    P: Sequence[Sequence[Expr]],
    pi: Sequence[Expr],
    A: Sequence[MatrixExpr],
    w: Sequence[MatrixExpr],
    before: Sequence[Moments],
) -> list[Moments]:
    """The moments at each state after one step. The matrices are all symbols or all explicit."""
    general, handed = shares(), []
    for chance, A_here, w_here, moments in zip(pi, A, w, before, strict=True):
        values = {pi_i: chance, A_i: A_here, w_i: w_here, **dict(zip(BEFORE, moments, strict=True))}
        handed.append([share.xreplace(values).doit() for share in general])

    def mixed(j: int, kind: int) -> MatrixExpr:
        terms = (row[j] * own[kind] for row, own in zip(P, handed, strict=True))
        return MatAdd(ZeroMatrix(*handed[0][kind].shape), *terms).doit().expand()

    return [Moments(*(mixed(j, kind) for kind in range(len(BEFORE)))) for j in range(len(P))]
