"""The step sizes of the paper's experiments, against the conditions of its lemmas."""

from collections.abc import Iterator
from typing import Any

from sympy import And, Rational, sqrt

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.provers import Provers, at_most, equal, less
from stepcert_proofs.ledger.steps import expression
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.symbols import C, L, d, m

_SGD_STEPS = Rational(1, 100), Rational(1, 20), Rational(1, 10)
_OMITTED = 20, Rational(1, 10)  # Table 5 leaves it out, because it diverges
_REPORTED = [(size, step) for size in (5, 20) for step in _SGD_STEPS if (size, step) != _OMITTED]
_Q_STEPS = Rational(1, 10), Rational(1, 5), Rational(3, 10)


def _limit(name: str, size: int) -> Any:
    """Gaussian regression has m = 1 and C = 2, and is smooth in mean square with L² = d + 2."""
    return expression(name).subs({m: 1, C: 2, L: sqrt(size + 2), d: size})


def regression_against_lemmas(_: Provers) -> Iterator[Evidence]:
    lines, covered = [], 0
    for size, step in _REPORTED:
        limits = {lemma: _limit(f"lemma-{lemma}/max-step", size) for lemma in ("B.1", "B.2")}
        covered += all(step < limit for limit in limits.values())
        sides = (
            f"{'inside' if step < limit else 'outside'} {lemma} (η < {limit})"
            for lemma, limit in limits.items()
        )
        lines.append(f"d = {size}, η = {float(step)}: {', '.join(sides)}")
    summary = f"{covered} of the {len(_REPORTED)} reported settings meet both step-size conditions"
    yield Evidence("arithmetic", Verdict.GAP, summary, tuple(lines))


def regression_against_stability(provers: Provers) -> Iterator[Evidence]:
    limit = expression("lemma-B.2/stable-step").subs({m: 1, L: sqrt(d + 2)})
    yield provers.inequality(
        "the sharp limit of B.2", equal(limit, expression("regression/max-step")), d >= 1
    )
    inside = And(
        *(less(step, _limit("regression/max-step", size)) for size, step in _REPORTED), evaluate=False
    )
    yield provers.inequality("the reported settings", inside)
    yield provers.inequality("the omitted one", less(_limit("regression/max-step", _OMITTED[0]), _OMITTED[1]))


def grid_world_steps(provers: Provers) -> Iterator[Evidence]:
    yield provers.inequality(
        "the longest of the three", at_most(max(_Q_STEPS), expression("lemma-B.3/max-step"))
    )
