"""From a claim about vectors of any dimension to conditions on its parameters.

The slack of a claim (its right side minus its left) is linear in a few inner products. Subtracting
multiples of the assumed inequalities leaves Σ Dᵢⱼ·Xᵢⱼ + Σ D′ᵢⱼ·Yᵢⱼ with X and Y positive semidefinite,
so the claim holds if the multipliers are ≥ 0 and D and D′ are positive semidefinite. Nothing is lost:
where one of the two is not, a quadratic loss or a one-state MDP breaks the claim.
The facts used are `stepcert_theory.assumptions.TRUSTED_BASE`, and docs/reduction.md has the mathematics.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations

from stepcert_proofs.kernel.linear import Linear, bilinear, combination
from stepcert_proofs.kernel.vectors import as_quadratic, as_vector, gradient_point
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, symbol, total
from stepcert_proofs.language.statement import ETA, Statement
from stepcert_theory import assumptions, updates

type Matrix = Sequence[Sequence[Expr]]

_m, _L, _C, _S, _d, _gamma = map(symbol, ("m", "L", "C", "S", "d", "gamma"))
# No state can have these names.
_MEAN, _NOISE, _BATCH_NOISE, _UNIT = "mean gradient", "sample noise", "batch noise", "unit vector"


@dataclass(frozen=True)
class Reduction:
    multipliers: dict[str, Expr]  # by the name of the inequality
    blocks: tuple[Matrix, Matrix]  # D and D′
    metric: Matrix  # of the distance
    strict: bool

    @property
    def definite_distance(self) -> list[Expr]:
        return _definite(self.metric)

    @property
    def block_conditions(self) -> list[Expr]:
        return [c for block in self.blocks for c in (_definite if self.strict else _semidefinite)(block)]

    @property
    def obligations(self) -> list[Expr]:
        signs = [Expr("<=", ZERO, multiplier) for multiplier in self.multipliers.values()]
        return [*self.definite_distance, *signs, *self.block_conditions]


def determinant(matrix: Matrix, rows: Sequence[int], columns: Sequence[int]) -> Expr:
    if not rows:
        return ONE
    terms = [
        matrix[rows[0]][column] * determinant(matrix, rows[1:], [c for c in columns if c != column])
        for column in columns
    ]
    return total(-term if i % 2 else term for i, term in enumerate(terms))


def _definite(matrix: Matrix) -> list[Expr]:
    return [Expr("<", ZERO, determinant(matrix, range(n), range(n))) for n in range(1, len(matrix) + 1)]


def _semidefinite(matrix: Matrix) -> list[Expr]:
    subsets = (s for n in range(len(matrix)) for s in combinations(range(len(matrix)), n + 1))
    return [Expr("<=", ZERO, determinant(matrix, subset, subset)) for subset in subsets]


def reduce_claim(statement: Statement) -> Reduction:
    reducers = {
        "sgd-contraction": _sgd_contraction,
        "sgd-moment": _sgd_moment,
        "q-contraction": _q_contraction,
    }
    return reducers[statement.family](statement)


@dataclass(frozen=True)
class _Space:
    """Expected inner products of the states, the mean gradient over `point`, and the noise."""

    point: Linear
    batch: Expr

    def dot(self, a: Linear, b: Linear) -> Linear:
        return bilinear(a, b, self._product)

    def _product(self, i: Hashable, j: Hashable) -> Linear:
        if {i, j} & {_NOISE, _BATCH_NOISE}:
            return Linear() if i != j else Linear.of(_NOISE) / (self.batch if i == _BATCH_NOISE else ONE)
        if i == j == _MEAN:
            return Linear.of(_MEAN)
        if _MEAN in (i, j):
            other = Linear.of(j if i == _MEAN else i)
            return bilinear(self.point, other, lambda k, n: _m * _entry("X", k, n) + _L * _entry("Y", k, n))
        return _entry("X", i, j) + _entry("Y", i, j)

    def interpolation(self) -> Linear:
        slack: Linear = assumptions.curvature_slack(self.dot, Linear.of(_MEAN), self.point, _m, _L)
        return slack


def _entry(form: str, i: Hashable, j: Hashable) -> Linear:
    return Linear.of((form, frozenset((i, j))))


def _matrix(quadratic: Linear, form: str, basis: Sequence[str]) -> Matrix:
    coefficients = [[quadratic[form, frozenset((i, j))] for j in basis] for i in basis]
    return [
        [c if i == j or c == ZERO else c / 2 for j, c in enumerate(row)] for i, row in enumerate(coefficients)
    ]


def _subtract(slack: Linear, facts: dict[str, tuple[Linear, str]]) -> tuple[dict[str, Expr], Linear]:
    """Use each fact, in turn, to remove the quantity that it bounds."""
    multipliers = {}
    for name, (fact, quantity) in facts.items():
        multipliers[name] = -slack[quantity] if fact[quantity] == -ONE else slack[quantity] / fact[quantity]
        rest = slack - multipliers[name] * fact
        slack = Linear({k: coefficient for k, coefficient in rest.terms.items() if k != quantity})
    return multipliers, slack


def _sgd_contraction(statement: Statement) -> Reduction:
    space, basis = _Space(gradient_point(statement.update), statement.batch), list(statement.update)
    old = {name: Linear.of(name) for name in basis}
    gradient = Linear.of(_MEAN) + Linear.of(_BATCH_NOISE)
    new = {name: as_vector(rule, old, gradient) for name, rule in statement.update.items()}
    before, after = (as_quadratic(statement.distance, states, space.dot) for states in (old, new))
    lowest = assumptions.SAMPLE_CLASSES[statement.assume].lowest(_m, _L)
    samples = assumptions.curvature_slack(
        space.dot, Linear.of(_MEAN) + Linear.of(_NOISE), space.point, lowest, _L
    )
    facts = {"samples": (samples, _NOISE), "interpolation": (space.interpolation(), _MEAN)}
    multipliers, rest = _subtract(statement.rate * before - after, facts)
    blocks = _matrix(rest, "X", basis), _matrix(rest, "Y", basis)
    return Reduction(multipliers, blocks, _matrix(before, "X", basis), statement.contracts)


def _sgd_moment(statement: Statement) -> Reduction:
    error, unit = Linear.of("x"), Linear.of(_UNIT)
    space = _Space(error, ONE)
    # With the unit vector along the error, r and 1 are inner products too.
    r_squared, r, one = space.dot(error, error), space.dot(error, unit), space.dot(unit, unit)
    new = updates.sgd_step(error, Linear.of(_MEAN) + Linear.of(_NOISE), ETA)
    noise = _d * assumptions.noise_bound(_S, _C, r, r_squared, one) - Linear.of(_NOISE)
    facts = {"noise": (noise, _NOISE), "interpolation": (space.interpolation(), _MEAN)}
    slack = statement.rate * r_squared + statement.offset * one - space.dot(new, new)
    multipliers, rest = _subtract(slack, facts)
    # Once r² has a positive coefficient, a large enough offset covers the terms in r and 1.
    basis = ["x"] if statement.contracts else ["x", _UNIT]
    return Reduction(
        multipliers, (_matrix(rest, "X", basis), _matrix(rest, "Y", basis)), [[ONE]], statement.contracts
    )


def _q_contraction(statement: Statement) -> Reduction:
    # An entry of Q − Q′ is X − Y and the sup norm is X + Y, with X, Y ≥ 0.
    # Swapping the runs bounds the other sign.
    X, Y, best = Linear.of("X"), Linear.of("Y"), Linear.of("best")
    new = updates.q_step(X - Y, Linear(), best, ETA, _gamma)  # the shared reward cancels
    facts = {"maximum": (combination([X, Y, -best]), "best")}
    multipliers, rest = _subtract(statement.rate * (X + Y) - new, facts)
    return Reduction(multipliers, ([[rest["X"]]], [[rest["Y"]]]), [[ONE]], statement.contracts)
