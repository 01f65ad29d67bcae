"""Section A.5: the stationary law and the functional CLT of synchronous Q-learning."""

from collections.abc import Iterator
from typing import Any

from sympy import Abs, symbols

from stepcert_proofs.ledger import chains
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.induction import induction, power, without_power
from stepcert_proofs.ledger.paper import experiments, lemma_b3
from stepcert_proofs.ledger.paper.lemma_b3 import LONG_STEP, PRINTED_RANGE, in_printed_range
from stepcert_proofs.ledger.paper.setting import (
    DISCOUNT,
    LIMIT_READING,
    MDP,
    Q_RANGE_READING,
    REWARDS,
    SHORT_Q_STEP,
)
from stepcert_proofs.ledger.provers import Provers, at_most, equal, replayed
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_proofs.verdicts import Verdict
from stepcert_theory import updates
from stepcert_theory.catalogue import initial
from stepcert_theory.symbols import eta, gamma

_ASSUMED = (MDP, REWARDS, SHORT_Q_STEP)
_value, _reward, _best = symbols("q r v")


def _growth(norm: Any) -> Any:
    return expression("theorem-3.3/growth").subs(initial, norm)


def _short_step() -> tuple[Any, ...]:
    return (eta <= expression("lemma-B.3/max-step"), *DISCOUNT)


def _entry_within(low: Any, high: Any) -> tuple[Any, ...]:
    ranges = ((_value, low, high), (_best, low, high), (_reward, 0, 1))
    return tuple(bound for x, least, most in ranges for bound in (at_most(least, x), at_most(x, most)))


section = Section("theorem-3.3")
section.simulated(
    "",
    "FCLT for Q-learning",
    "Synchronous Q-learning has one stationary law. The scaled partial sums of the tables, "
    "less their stationary mean, tend to a Brownian motion.",
    ["fclt-q"],
    latex=r"n^{-1/2} \sum_{k \le nt} (Q_k - \mathbb{E}_{\mathcal{Q}_\eta} Q) \Rightarrow \Sigma^{1/2} B(t)",
    assumptions=_ASSUMED,
    reading=LIMIT_READING,
    note="The centre is the stationary mean, which need not be Q*.",
    depends_on=[
        *("theorem-2.1", "proposition-2.1", "/completeness", "/cauchy"),
        *("/stationarity", "/error-order", "/second-moment"),
    ],
)
section.add(
    "/completeness",
    "A complete space of laws",
    "The laws of Q-tables with a first moment are complete under W₁.",
    expected=Verdict.CITED,
)
section.add(
    "/coupling",
    "Coupling with a later copy",
    "The W₁ between the laws at times k and k + l is at most ([[lemma-B.3/rate]])ᵏ "
    "times that between times 0 and l.",
    lemma_b3.repeated,
    assumptions=(MDP, SHORT_Q_STEP, "E‖Q₀‖∞ is finite"),
    note="This is the repeated Lemma B.3, for the laws of Q₀ and Qₗ.",
    depends_on=["lemma-B.3/induction"],
    typed_in="the laws at times k and k + l are those of two runs whose W₁ shrinks by the rate in each step",
)


@section.checked(
    "/growth",
    "Growth in one step",
    "In the range of Lemma B.3, a table of norm x₀ has norm at most [[theorem-3.3/growth]] after one step.",
    assumptions=(MDP, REWARDS, PRINTED_RANGE),
    reading=Q_RANGE_READING,
    expected=Verdict.REFUTED,
    repair="It holds for η ≤ [[lemma-B.3/max-step]].",
    repaired_by="/growth/repaired",
    caused_by="lemma-B.3",
)
def _printed_growth(_: Provers) -> Iterator[Evidence]:
    table = (4, -4)
    remark = "Q′ stays at 0, so the distance is the norm of Q."
    example = chains.two_runs(LONG_STEP, table, (0, 0), _growth(chains.sup_norm(table)), remark)
    yield replayed(example, admissible=in_printed_range(LONG_STEP))


@section.checked(
    "/growth/repaired",
    "The same for η ≤ 1",
    "For η ≤ [[lemma-B.3/max-step]], "
    "a table of norm x₀ has norm at most [[theorem-3.3/growth]] after one step.",
    latex=r"\|Q_+\|_\infty \le [[theorem-3.3/growth]]",
    assumptions=_ASSUMED,
)
def _repaired_growth(provers: Provers) -> Iterator[Evidence]:
    after = updates.q_step(_value, _reward, _best, eta, gamma)
    known = (*_entry_within(-initial, initial), *_short_step())
    yield provers.inequality(
        "an entry q, with reward r and best next value v", Abs(after) <= _growth(initial), *known
    )
    largest = updates.q_step(initial, 1, initial, eta, gamma)
    yield provers.inequality(
        "a constant table with reward 1 attains it", equal(largest, _growth(initial)), *DISCOUNT
    )


@section.checked(
    "/bound",
    "The tables stay bounded",
    "For every t, E‖Qₜ‖∞ ≤ [[theorem-3.3/bound]], where x₀ = E‖Q₀‖∞.",
    latex=r"\mathbb{E}\|Q_t\|_\infty \le [[theorem-3.3/bound]]",
    assumptions=_ASSUMED,
    note="The second term could carry the factor 1 − (1 − η + ηγ)ᵗ.",
    depends_on=["/growth"],
    trusts=("expectation",),
    typed_in="the bound on one step passes to the mean E‖Qₜ‖∞",
)
def _bound(provers: Provers) -> Iterator[Evidence]:
    yield from induction(provers, expression("theorem-3.3/bound"), _growth, *_short_step())


@section.checked(
    "/cauchy",
    "The laws form a Cauchy sequence",
    "The W₁ between the laws at time t and at any later time is at most [[theorem-3.3/cauchy-bound]]. "
    "So the laws have a limit.",
    latex=r"W_1 \le [[theorem-3.3/cauchy-bound]]",
    assumptions=(*_ASSUMED, "x₀ = E‖Q₀‖∞ is finite"),
    depends_on=["/coupling", "/bound", "/completeness"],
    trusts=("expectation",),
    typed_in="W₁ is at most the t-th power of the rate times E‖Qₗ‖∞ + E‖Q₀‖∞",
)
def _cauchy(provers: Provers) -> Iterator[Evidence]:
    q, W = symbols("q W")
    at_q, growth_base = without_power(expression("theorem-3.3/bound"), q)
    bound, base = without_power(expression("theorem-3.3/cauchy-bound"))
    rate = expression("lemma-B.3/rate")
    yield provers.inequality(
        "both bounds use powers of the rate", equal(base, rate) & equal(growth_base, rate), *DISCOUNT
    )
    known = (power * (at_q + initial) >= W, power >= 0, q <= 1, initial >= 0, *DISCOUNT)
    yield provers.inequality(
        "W is the distance of the laws, and p and q are the powers t and l of the rate", bound >= W, *known
    )


section.add(
    "/step-range",
    "A limit law for every step of Lemma B.3",
    "For η < [[lemma-B.3/printed-max-step]], the law of Qₜ has a limit, from any start.",
    lambda _: [chains.swapping_states(LONG_STEP, in_printed_range(LONG_STEP))],
    assumptions=(MDP, REWARDS, PRINTED_RANGE),
    reading=Q_RANGE_READING,
    expected=Verdict.REFUTED,
    repair="Ask for η ≤ [[lemma-B.3/max-step]].",
    repaired_by="/cauchy",
    caused_by="lemma-B.3",
)
section.add(
    "/stationarity",
    "The limit is the only stationary law",
    "The limit of the laws is stationary, and no other law is.",
    note="As for SGD, stationarity is not argued, "
    "and uniqueness is shown only among laws with a first moment.",
    expected=Verdict.GAP,
    repair="A step is continuous in W₁, and the chain tends to the limit from every point.",
)
section.add(
    "/error-order",
    "The stationary error",
    "The stationary E‖Q − Q*‖∞ has the order in η that the theorem states.",
    note="This is Theorem 2.1 of the paper's reference [2].",
    expected=Verdict.CITED,
)
section.add(
    "/second-moment",
    "A second moment",
    "The stationary law has a second moment, as Proposition 2.1 needs.",
    note="The paper bounds only first moments.",
    expected=Verdict.GAP,
    repair="The tables with entries from 0 to 1/(1 − γ) form an invariant set, "
    "which carries the stationary law.",
    repaired_by="/second-moment/repaired",
)


@section.checked(
    "/second-moment/repaired",
    "An invariant set of tables",
    "If all entries lie between 0 and 1/(1 − γ), they still do after a step.",
    assumptions=_ASSUMED,
)
def _invariant_set(provers: Provers) -> Iterator[Evidence]:
    after = updates.q_step(_value, _reward, _best, eta, gamma)
    top = without_power(expression("theorem-3.3/bound"), 0)[0]
    goal = at_most(0, after) & at_most(after, top)
    yield provers.inequality(
        "an entry q, with reward r and best next value v", goal, *_entry_within(0, top), *_short_step()
    )


section.add(
    "/grid-world",
    "Does the grid world meet the assumptions?",
    "Theorem 3.3 covers the experiments of Tables 8 and 9.",
    experiments.grid_world_steps,
    note="The steps 0.1, 0.2 and 0.3 lie in the repaired range. But the rewards, "
    "±10 and −1 plus Gaussian noise, "
    "do not lie in [0, 1]. Lemma B.3 does not need them to; reference [2] may.",
    expected=Verdict.GAP,
    repair="In the bound on ‖Qₜ‖∞, put E‖rₜ‖∞ for 1, and get the second moment from Minkowski's inequality.",
)
section.simulated(
    "/simulated-B.3",
    "Lemma B.3 by simulation",
    "For η ≤ 1, coupled runs contract at the stated rate.",
    ["lemma-B.3"],
)
section.simulated(
    "/simulated-bound",
    "The bound by simulation",
    "Simulated tables stay below [[theorem-3.3/bound]].",
    ["q-stationary-moment"],
)
