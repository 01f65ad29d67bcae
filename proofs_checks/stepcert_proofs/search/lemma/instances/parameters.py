"""Points of the parameters that are short to write."""

from fractions import Fraction

import numpy as np

from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.search.lemma.instances.arrays import OPERATIONS, Array
from stepcert_proofs.search.lemma.instances.rounding import length

_VALUES = [
    *map(Fraction, ["1", "1", "1", "0", "2", "2", "1/2", "1/2", "3", "4", "1/4", "10", "1/10", "9/10"])
]
_STEPS = sorted(
    {Fraction(a, b) for a in (1, 2, 3, 5, 11) for b in (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 40, 100)}
)
_CHOICES = 200


def _holds(expr: Expr, values: dict[str, Array]) -> Array:
    if not expr.args:
        return values[expr.name] if expr.name else np.asarray(True if expr.op == "and" else float(expr.value))
    args = np.broadcast_arrays(*(_holds(arg, values) for arg in expr.args))
    if expr.op in ("and", "or"):
        return np.asarray((np.all if expr.op == "and" else np.any)(args, axis=0))
    if expr.op in ("<", "<=", "=="):
        gap = args[1] - args[0]
        return np.asarray(
            np.abs(gap) < 1e-12 if expr.op == "==" else gap > (1e-12 if expr.op == "<" else -1e-12)
        )
    return OPERATIONS[expr.op](*args)


def plain_points(lemma: Lemma, count: int) -> list[Point]:
    """Lemmas fail at long steps, so each choice of the others comes with its longest, and a plain one."""
    step, *others = lemma.variables
    picks = np.random.default_rng(0).integers(len(_VALUES), size=(_CHOICES, len(others)))
    picks[0] = 0
    picks = np.array([*dict.fromkeys(tuple(_VALUES.index(_VALUES[k]) for k in row) for row in picks)], int)
    picks = picks[np.argsort(np.array([length([v]) for v in _VALUES])[picks].sum(1), kind="stable")]
    values = {name: np.array(_VALUES, dtype=float)[picks[:, n], None] for n, name in enumerate(others)}
    with np.errstate(all="ignore"):
        allowed = _holds(lemma.hypotheses, values | {step: np.array(_STEPS, dtype=float)[None]})
    allowed, found = np.broadcast_to(allowed, (len(picks), len(_STEPS))), list[Point]()
    for n in np.flatnonzero(allowed.any(1))[:count]:
        rest = {name: _VALUES[k] for name, k in zip(others, picks[n], strict=True)}
        steps = [_STEPS[k] for k in np.flatnonzero(allowed[n])]
        plain = min(steps[-16:], key=lambda value: length([value]))
        longest = Fraction(3) if steps[-1] == _STEPS[-1] else steps[-1]
        found += [{step: value} | rest for value in dict.fromkeys([plain, longest])]
    return list(filter(lemma.admits, found))
