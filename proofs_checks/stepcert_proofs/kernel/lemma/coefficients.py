"""Rational functions of the parameters, and linear combinations with them as coefficients."""

from collections.abc import Iterable, Mapping

from flint import fmpq

from stepcert_proofs.kernel.polynomials import Poly, added, lowest, times


class Coefficient:
    """In lowest terms, so that equal functions are equal here."""

    __slots__ = ("_hash", "bottom", "top")

    def __init__(self, top: Poly, bottom: Poly) -> None:
        self.top, self.bottom, self._hash = top, bottom, 0

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Coefficient) and self.top == other.top and self.bottom == other.bottom

    def __hash__(self) -> int:
        self._hash = self._hash or hash(repr(self))
        return self._hash

    def __repr__(self) -> str:
        return f"({self.top})/({self.bottom})"

    def __add__(self, other: Coefficient) -> Coefficient:
        return Coefficient(*added((self.top, self.bottom), (other.top, other.bottom)))

    def __neg__(self) -> Coefficient:
        return Coefficient(-self.top, self.bottom)

    def __sub__(self, other: Coefficient) -> Coefficient:
        return self + -other

    def __mul__(self, other: Coefficient | fmpq | int) -> Coefficient:
        if not isinstance(other, Coefficient):
            return Coefficient(*lowest(self.top * other, self.bottom))
        return Coefficient(*lowest(times(self.top, other.top), self.bottom * other.bottom))

    def __truediv__(self, other: Coefficient) -> Coefficient:
        if not other:
            raise ZeroDivisionError("a division by zero")
        return self * Coefficient(other.bottom, other.top)


type Combination[Key] = Mapping[Key, Coefficient]  # no coefficient is 0


def combined[Key](terms: Iterable[tuple[Coefficient | None, Combination[Key]]]) -> dict[Key, Coefficient]:
    """Σ weight·combination, where None stands for the weight 1."""
    found: dict[Key, Coefficient] = {}
    for weight, combination in terms:
        for name, coefficient in combination.items():
            term = coefficient if weight is None else weight * coefficient
            found[name] = found[name] + term if name in found else term
    return {name: coefficient for name, coefficient in found.items() if coefficient}
