"""Equation (18) for a small model without rounding: in fractions, or in decimals of hundreds of digits."""

from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cached_property

import numpy as np

from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.matrices import Array, eliminate, pack, packed_left_side, unpack
from stepcert_numerics.covariance.results import Exact
from stepcert_theory.errors import InputError

MAX_EXACT_DIMENSION = 12
MAX_EXACT_WORK = 2_000_000  # products of fractions, in building the equation
_MOST_BIT_WORK = 3e13  # about ten seconds of elimination


def is_small(d: int, numbers: int) -> bool:
    return d <= MAX_EXACT_DIMENSION and numbers * (d**2 + 20) <= MAX_EXACT_WORK


def require_few_digits(entries: Array, unknowns: int) -> None:
    bits = max(entry.numerator.bit_length() + entry.denominator.bit_length() for entry in entries.flat)
    if unknowns**5 * bits**2 > _MOST_BIT_WORK:
        raise InputError(
            "the exact solution would have tens of thousands of digits; "
            "round the entries to short decimals, or use floating point"
        )


def simple_fraction_near(number: float) -> Fraction | None:
    guesses = (Fraction(number).limit_denominator(10**k) for k in range(1, 9))
    return next((guess for guess in guesses if abs(guess - number) <= 1e-12 * number), None)


class ExactEquation:
    def __init__(self, law: Law) -> None:
        self.law = law
        self._noise = law.noise.packed()
        self._L = packed_left_side(law.A, 0, self._noise)
        self._Q = self._L - packed_left_side(law.A, 1, self._noise)

    def _matrix(self, eta: Fraction) -> Array:
        matrix: Array = self._L - eta * self._Q
        require_few_digits(matrix, len(matrix))
        return matrix

    def solve(self, eta: Fraction) -> Exact | None:
        """None if the step is unstable."""
        law = self.law
        solution = _solve_if_stable(self._matrix(eta), eta * law.sigma_star)
        if solution is None:
            return None
        Sigma = law.A_inverse @ (law.sigma_star + unpack(self._noise @ pack(solution))) @ law.A_inverse.T
        return Exact(
            eta, law.theta_star.copy(), law.sigma_star.copy(), solution, Sigma, law.theta_star.copy()
        )

    def is_singular(self, eta: Fraction) -> bool:
        try:
            eliminate(self._matrix(eta), pack(self.law.sigma_star))
        except np.linalg.LinAlgError:
            return True
        return False

    @cached_property
    def _digits(self) -> int:
        # A Jordan block of order d gives a pole of order 2d − 1 at the limit, which we near to 15 digits.
        return 40 + 30 * len(self.law.A)

    def limit(self, guess: float) -> float:
        """The limit by bisection, for a model whose leading eigenvalue is too sensitive for floats."""
        if _solve_if_stable(self._L, self.law.sigma_star) is None:
            return 0.0
        with localcontext(prec=self._digits):
            decimals = np.frompyfunc(lambda x: Decimal(x.numerator) / x.denominator, 1, 1)
            L, Q, unused = decimals(self._L), decimals(self._Q), np.zeros_like(self.law.A)

            def is_stable(eta: float) -> bool:
                return _solve_if_stable(L - Decimal(eta) * Q, unused) is not None

            low = high = guess
            while not is_stable(low):
                low, high = low / 2, low
            while low == high or is_stable(high):
                low, high = high, high * 2
            while high - low > 1e-15 * high:
                middle = (low + high) / 2
                low, high = (middle, high) if is_stable(middle) else (low, middle)
        return float(f"{high:.14g}")


def _solve_if_stable(matrix: Array, C: Array) -> Array | None:
    """The step is stable iff the solution for the right side I is positive definite."""
    try:
        witness, solution = unpack(eliminate(matrix, pack(np.stack([np.eye(len(C), dtype=object), C])).T).T)
    except np.linalg.LinAlgError:
        return None
    return np.asarray(solution) if is_exactly_positive_definite(witness) else None


def is_exactly_positive_definite(rest: Array) -> bool:
    while len(rest):
        if rest[0, 0] <= 0:
            return False
        rest = rest[1:, 1:] - np.outer(rest[1:, 0], rest[0, 1:] / rest[0, 0])
    return True
