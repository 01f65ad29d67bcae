"""Linear combinations of vectors, or of inner products, with expressions as coefficients."""

from collections.abc import Callable, Hashable, Iterable, Mapping

from stepcert_proofs.language.expressions import ONE, ZERO, Expr, total


class Linear:
    def __init__(self, terms: Mapping[Hashable, Expr] = {}) -> None:
        self.terms = {name: coefficient for name, coefficient in terms.items() if coefficient != ZERO}

    @classmethod
    def of(cls, name: Hashable) -> Linear:
        return cls({name: ONE})

    def __getitem__(self, name: Hashable) -> Expr:
        return self.terms.get(name, ZERO)

    def __add__(self, other: Linear) -> Linear:
        return combination([self, other])

    def __neg__(self) -> Linear:
        return Linear({name: -coefficient for name, coefficient in self.terms.items()})

    def __sub__(self, other: Linear) -> Linear:
        return self + -other

    def __rmul__(self, scalar: Expr) -> Linear:
        if scalar is ONE:
            return self
        return Linear({name: scalar * coefficient for name, coefficient in self.terms.items()})

    def __truediv__(self, scalar: Expr) -> Linear:
        return Linear({name: coefficient / scalar for name, coefficient in self.terms.items()})


def combination(summands: Iterable[Linear]) -> Linear:
    summands = [summand for summand in summands if summand.terms]
    if len(summands) == 1:
        return summands[0]
    gathered: dict[Hashable, list[Expr]] = {}
    for summand in summands:
        for name, coefficient in summand.terms.items():
            gathered.setdefault(name, []).append(coefficient)
    return Linear({name: total(coefficients) for name, coefficients in gathered.items()})


def bilinear(a: Linear, b: Linear, product: Callable[[Hashable, Hashable], Linear]) -> Linear:
    """⟨a, b⟩, from the products of the named vectors."""
    return combination(x * y * product(i, j) for i, x in a.terms.items() for j, y in b.terms.items())
