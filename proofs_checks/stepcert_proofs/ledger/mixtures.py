"""Linear stochastic approximation with a few equally likely samples, in exact arithmetic."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sympy import ImmutableMatrix as Matrix
from sympy import Rational, eye, linsolve, symarray, zeros

from stepcert_proofs.ledger.chains import shown, texts
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_theory import matrices, updates
from stepcert_theory.catalogue import k
from stepcert_theory.symbols import eta


@dataclass(frozen=True)
class Mixture:
    samples: tuple[tuple[Any, Any], ...]  # (Aₜ, bₜ)
    step: Any

    def mean(self, function: Any) -> Any:
        first, *others = (function(*sample) for sample in self.samples)
        return sum(others, first) / len(self.samples)

    @cached_property
    def A(self) -> Any:
        return self.mean(lambda A_t, _: A_t)

    @cached_property
    def solution(self) -> Any:
        return self.A.LUsolve(self.mean(lambda _, b_t: b_t))

    def error_after(self, error: Any, A_t: Any, b_t: Any) -> Any:
        return updates.lsa_step(self.solution + error, A_t, b_t, self.step) - self.solution

    def linear_part(self, A_t: Any, b_t: Any) -> Any:
        moved = [self.error_after(e, A_t, b_t) - self.kick(A_t, b_t) for e in eye(self.A.rows).columnspace()]
        return Matrix.hstack(*moved)

    def kick(self, A_t: Any, b_t: Any) -> Any:
        return self.error_after(zeros(self.A.rows, 1), A_t, b_t)

    @cached_property
    def stationary_covariance(self) -> Any:
        """The covariance that one step of the update leaves as it is."""
        parts = {sample: (self.linear_part(*sample), self.kick(*sample)) for sample in self.samples}

        def after(covariance: Any, linear: Any, kick: Any) -> Any:
            return linear * covariance * linear.T + kick * kick.T

        return solved(lambda guess: self.mean(lambda *s: after(guess, *parts[s])) - guess, self.A.rows)

    def lag_covariance(self, lag: int) -> Any:
        return self.stationary_covariance * self.mean(self.linear_part).T ** lag

    @property
    def long_run_covariance(self) -> Any:
        forward = self.stationary_covariance * (eye(self.A.rows) - self.mean(self.linear_part).T).inv()
        return forward + forward.T - self.stationary_covariance

    def value(self, formula: Any, *, covariance: Any = None, noise: Any = None, lag: int = 0) -> Any:
        """A matrix formula at this instance. Λ and Σ* are the true ones unless they are given."""
        covariance = self.stationary_covariance if covariance is None else covariance
        if noise is None:
            noise = self.mean(lambda *s: self.kick(*s) * self.kick(*s).T) / self.step**2
        values = {
            matrices.A: self.A,
            matrices.Lambda: covariance,
            matrices.Sigma_star: noise,
            matrices.N: self.mean(lambda A_t, _: (A_t - self.A) * covariance * (A_t - self.A).T),
            matrices.identity: Matrix(eye(self.A.rows)),
        }
        return Matrix(formula.xreplace(values | {eta: self.step, k: Rational(lag)}).doit())

    def compared(self, quantity: str, true: Any, claimed: Any, *remarks: str) -> Counterexample:
        """How far a matrix is from what a formula says. The formula allows no difference."""
        instance = {
            "A": [[texts(row) for row in A_t.tolist()] for A_t, _ in self.samples],
            "b": [texts(b_t) for _, b_t in self.samples],
        }
        samples = " or ".join(f"({_written(A_t)}, {_written(b_t)})" for A_t, b_t in self.samples)
        story = (
            f"Let (Aₜ, bₜ) be {samples}, with equal chances.",
            *remarks,
            f"The update gives {quantity} = {_written(true)}; the formula gives {_written(claimed)}.",
        )
        gap = max(map(abs, true - claimed))
        return Counterexample({"eta": self.step}, instance, story, "the difference", gap, Rational(0), False)


def solved(residual: Any, size: int) -> Any:
    """The one matrix at which a linear `residual` vanishes."""
    unknown = Matrix(symarray("x", (size, size)))
    solutions = linsolve(list(residual(unknown)), list(unknown))
    if not solutions or solutions.free_symbols:
        raise ArithmeticError("the equation does not have exactly one solution")
    return Matrix(size, size, list(*solutions))


def _written(matrix: Any) -> str:
    if len(matrix) == 1:
        return str(matrix[0])
    return shown(matrix) if matrix.cols == 1 else str(matrix.tolist())


def lopsided() -> Mixture:
    """No symmetry, and Aₜ and bₜ depend on each other, so a misplaced transpose or term shows."""
    first = Matrix([[1, 1], [0, 2]]), Matrix([1, 0])
    second = Matrix([[2, 1], [-1, 1]]), Matrix([0, 2])
    third = Matrix([[0, 1], [1, 3]]), Matrix([2, 4])
    return Mixture((first, second, third), Rational(1, 4))
