"""Lemma B.3: two runs of Q-learning on the same samples draw together."""

from collections.abc import Iterator
from typing import Any

from sympy import Abs, Max, Rational, symbols

from stepcert_proofs.ledger import chains
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.paper import contractions
from stepcert_proofs.ledger.paper.setting import DISCOUNT, MDP, SHARED, SHORT_Q_STEP
from stepcert_proofs.ledger.provers import Provers, equal, less, replayed
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_proofs.verdicts import Verdict
from stepcert_theory import updates
from stepcert_theory.symbols import eta, gamma
from stepcert_theory.typesetting import text

LONG_STEP = {eta: Rational(3, 2), gamma: Rational(1, 2)}
PRINTED_RANGE = "0 < η < [[lemma-B.3/printed-max-step]]"
_APART = (1, -1), (0, 0)
_CONTRACTS = (
    r"\mathbb{E}\|Q_{t+1} - Q'_{t+1}\|_\infty \le "
    r"([[lemma-B.3/rate]]) \, \mathbb{E}\|Q_t - Q'_t\|_\infty"
)
_x, _y, _D = symbols("x y D")


def _of(name: str) -> Any:
    return expression(f"lemma-B.3/{name}")


def in_printed_range(point: dict[Any, Any]) -> bool:
    return bool(point[eta] < _of("printed-max-step").subs(point))


def _printed(_: Provers) -> Iterator[Evidence]:
    rate, limit = _of("rate"), _of("printed-max-step")
    remark = (
        f"The step is allowed, as {text(limit)} = {limit.subs(LONG_STEP)}. "
        f"The claimed factor is {text(rate)} = {rate.subs(LONG_STEP)}."
    )
    example = chains.two_runs(LONG_STEP, *_APART, rate * chains.sup_norm(chains.gaps(*_APART)), remark)
    yield replayed(example, admissible=in_printed_range(LONG_STEP))


def _factor_reached() -> Any:
    return chains.sup_norm(chains.gaps(*map(chains.one_state_step, _APART)))


section = Section("lemma-B.3")
section.add(
    "",
    "Q-learning contraction",
    "For η < [[lemma-B.3/printed-max-step]], one step multiplies E‖Q − Q′‖∞ by at most [[lemma-B.3/rate]]. "
    "This is (22).",
    _printed,
    latex=_CONTRACTS,
    assumptions=(MDP, SHARED, PRINTED_RANGE),
    note="The update is the one that the proof writes out. "
    "The paper's experiments use η ≤ 0.3, where the bound holds.",
    expected=Verdict.REFUTED,
    repair="It holds for η ≤ [[lemma-B.3/max-step]], and for no longer step.",
    repaired_by="/repaired",
    breaks_at="/pull-out",
)


@section.checked(
    "/difference",
    "The rewards cancel",
    "If an entry of two tables differs by x and their best next values by y, "
    "then the new entries differ by (1 − η)x + ηγy.",
)
def _difference(provers: Provers) -> Iterator[Evidence]:
    value, reward, best = symbols("q r v")
    first, second = (updates.q_step(value + x, reward, best + y, eta, gamma) for x, y in ((_x, _y), (0, 0)))
    yield provers.inequality(
        "from the update", equal(first - second, (1 - eta) * _x + eta * gamma * _y), *DISCOUNT
    )


@section.checked(
    "/pull-out",
    "Taking 1 − η out of the norm",
    "The new distance is at most (1 − η)·max|x| + ηγ·max|y|, "
    "where x is the difference of an entry and y that of the best next values.",
    assumptions=(PRINTED_RANGE,),
    note="This is the step that breaks Lemma B.3: for η > 1 the factor 1 − η is negative.",
    expected=Verdict.REFUTED,
    repair="Write |1 − η|.",
    repaired_by="/pull-out/repaired",
)
def _pull_out(_: Provers) -> Iterator[Evidence]:
    first, second = (0, -1), (0, 0)
    claimed = (1 - eta) * chains.sup_norm(chains.gaps(first, second)) + eta * gamma * abs(
        max(first) - max(second)
    )
    remark = f"Here x = {chains.shown(chains.gaps(first, second))} and y = {max(first) - max(second)}."
    example = chains.two_runs(LONG_STEP, first, second, claimed, remark)
    yield replayed(example, admissible=in_printed_range(LONG_STEP))


@section.checked(
    "/pull-out/repaired",
    "The same with |1 − η|",
    "If |x| and |y| are at most D, then |(1 − η)x + ηγy| ≤ ([[lemma-B.3/sharp-rate]])D.",
)
def _pull_out_repaired(provers: Provers) -> Iterator[Evidence]:
    goal = Abs((1 - eta) * _x + eta * gamma * _y) <= _of("sharp-rate") * _D
    yield provers.inequality("for every η", goal, _x >= -_D, _x <= _D, _y >= -_D, _y <= _D, *DISCOUNT)


@section.checked(
    "/max-inequality",
    "The difference of two maxima",
    "|max Q − max Q′| ≤ |max(Q − Q′)|, so the new distance is at most (1 − η)‖Q − Q′‖∞ + ηγ|max(Q − Q′)|.",
    assumptions=(SHORT_Q_STEP,),
    note="This fails for short steps too. The conclusion of the lemma survives it.",
    expected=Verdict.REFUTED,
    repair="Write max|Q − Q′| for |max(Q − Q′)|.",
    repaired_by="/max-inequality/repaired",
)
def _max_inequality(_: Provers) -> Iterator[Evidence]:
    point, first, second = {eta: Rational(1, 2), gamma: Rational(1, 2)}, (0, 0), (0, 1)
    gaps = chains.gaps(first, second)
    claimed = (1 - eta) * chains.sup_norm(gaps) + eta * gamma * abs(max(gaps))
    left, right = abs(max(first) - max(second)), abs(max(gaps))
    remark = f"At the start, |max Q − max Q′| is {left} and |max(Q − Q′)| is {right}."
    is_short = point[eta] <= _of("max-step").subs(point)
    yield replayed(chains.two_runs(point, first, second, claimed, remark), admissible=is_short)


@section.checked(
    "/max-inequality/repaired",
    "The same with max|Q − Q′|",
    "|max Q − max Q′| ≤ max|Q − Q′|, for any number of actions.",
    latex=r"|\max_a Q(s, a) - \max_a Q'(s, a)| \le \max_a |Q(s, a) - Q'(s, a)|",
)
def _max_repaired(provers: Provers) -> Iterator[Evidence]:
    a, b = symbols("a b")
    yield provers.inequality(
        "one more action, worth x and y, beside the maxima a and b so far",
        Abs(Max(a, _x) - Max(b, _y)) <= _D,
        Abs(a - b) <= _D,
        Abs(_x - _y) <= _D,
    )


@section.checked(
    "/last-inequality",
    "Collecting the terms",
    "[[lemma-B.3/sharp-rate]] equals [[lemma-B.3/rate]] for η ≤ [[lemma-B.3/max-step]], "
    "and is larger for every longer step.",
)
def _last_inequality(provers: Provers) -> Iterator[Evidence]:
    sharp, rate, limit = _of("sharp-rate"), _of("rate"), _of("max-step")
    yield provers.inequality("short steps", equal(sharp, rate), eta <= limit, *DISCOUNT)
    yield provers.inequality("long steps", less(rate, sharp), eta > limit, *DISCOUNT)


@section.checked(
    "/repaired",
    "The lemma for η ≤ 1",
    "For η ≤ [[lemma-B.3/max-step]], one step multiplies ‖Q − Q′‖∞ by at most [[lemma-B.3/rate]], "
    "on every path.",
    latex=_CONTRACTS,
    assumptions=(MDP, SHARED, SHORT_Q_STEP),
    depends_on=["/difference", "/pull-out", "/max-inequality", "/last-inequality"],
)
def _repaired(provers: Provers) -> Iterator[Evidence]:
    yield provers.one_step("q-contraction", eta <= _of("max-step"), _of("rate"))


section.add(
    "/wasserstein",
    "Contraction of the laws",
    "In the printed range, the distance W₁ between the laws of two runs shrinks by the same factor. "
    "This is (23).",
    _printed,
    assumptions=(MDP, PRINTED_RANGE),
    note="The laws in the counterexample are point masses, so W₁ is their distance. "
    "The paper writes “process (14)” for (12) here, and sₜ for sₜ(s, a).",
    expected=Verdict.REFUTED,
    repair="It holds for η ≤ [[lemma-B.3/max-step]].",
    repaired_by="/wasserstein/repaired",
    caused_by="",
)
section.add(
    "/wasserstein/repaired",
    "The same for η ≤ 1",
    "For η ≤ [[lemma-B.3/max-step]], one step multiplies that W₁ by at most [[lemma-B.3/rate]].",
    lambda provers: [*_repaired(provers), *contractions.to_laws(provers, _of("rate"))],
    assumptions=(MDP, SHORT_Q_STEP),
    depends_on=["", contractions.OPTIMAL_COUPLING],
    typed_in="the bound on each path passes to the mean cost of a coupling, and W₁ is the least such cost",
)


@section.checked(
    "/induction",
    "Induction over t",
    "After t steps, the distance of the runs and the W₁ of their laws have shrunk by ([[lemma-B.3/rate]])ᵗ.",
    assumptions=(MDP, SHARED, SHORT_Q_STEP),
    depends_on=["", "/wasserstein"],
    typed_in="the distance and W₁ each obey xₜ₊₁ ≤ ([[lemma-B.3/rate]])xₜ at every t",
)
def repeated(provers: Provers) -> Iterator[Evidence]:
    yield from contractions.repeated(provers, _of("rate"), eta <= _of("max-step"), *DISCOUNT)


@section.checked(
    "/sharp",
    "The sharp form",
    "For every η the least factor is [[lemma-B.3/sharp-rate]]. The tables (1, −1) and (0, 0) attain it. "
    "So the printed lemma fails for every η > [[lemma-B.3/max-step]], "
    "and a step contracts exactly when η < [[lemma-B.3/stable-step]].",
    latex=r"\rho = [[lemma-B.3/sharp-rate]]",
    assumptions=(MDP, SHARED),
    depends_on=["/last-inequality"],
)
def _sharp(provers: Provers) -> Iterator[Evidence]:
    rate = _of("sharp-rate")
    yield provers.one_step("q-contraction", eta > 0, rate)
    yield provers.inequality("the two tables attain it", equal(_factor_reached(), rate), *DISCOUNT)
    inside, shrinks = eta < _of("stable-step"), less(rate, 1)
    yield provers.inequality("it is below 1 up to the limit", shrinks, inside, *DISCOUNT)
    yield provers.inequality("and only there", inside, shrinks, *DISCOUNT)
