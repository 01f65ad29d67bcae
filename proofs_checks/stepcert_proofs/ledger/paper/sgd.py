"""Section A.4: the stationary law and the functional CLT of SGD."""

from collections.abc import Iterator
from typing import Any

from sympy import symbols

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.induction import power, without_power
from stepcert_proofs.ledger.paper import experiments, lemma_b2, sgd_lemmas
from stepcert_proofs.ledger.paper.gradient_steps import scalar_factor
from stepcert_proofs.ledger.paper.setting import (
    CURVATURES,
    LIMIT_READING,
    LOSS,
    NOISE,
    NOISE_CONSTANTS,
    SAMPLES,
    STATIONARY,
)
from stepcert_proofs.ledger.provers import Provers, at_most, equal
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.catalogue import initial, noise, r
from stepcert_theory.symbols import C, L, d, eta, m

_RANGE = "η meets the conditions of Lemmas B.1 and B.2"
_ASSUMED = (LOSS, SAMPLES, NOISE, _RANGE)


def _of(name: str) -> Any:
    return expression(f"theorem-3.2/{name}")


section = Section("theorem-3.2")
section.simulated(
    "",
    "FCLT for SGD",
    "SGD has one stationary law, with E‖θ − θ*‖² ≤ [[theorem-3.2/moment]]. "
    "The scaled partial sums of the iterates, less their stationary mean, tend to a Brownian motion.",
    ["fclt-sgd"],
    latex=r"n^{-1/2} \sum_{k \le nt} (\theta_k - \mathbb{E}_{\pi_\eta} \theta) \Rightarrow \Sigma^{1/2} B(t)",
    assumptions=_ASSUMED,
    reading=LIMIT_READING,
    note="The centre is the stationary mean, which need not be θ*.",
    depends_on=[
        "theorem-2.1",
        "proposition-2.1",
        "/completeness",
        "/cauchy",
        "/stationarity",
        "/uniqueness",
        "/moment",
    ],
)
section.add(
    "/completeness",
    "A complete space of laws",
    "The laws on Euclidean space with a second moment are complete under W₂.",
    note="This is the paper's reference [27]. Its “L²(ℝᵈ)” means ℝᵈ with the Euclidean norm.",
    expected=Verdict.CITED,
)
section.add(
    "/coupling",
    "Coupling with a later copy",
    "The squared W₂ between the laws at times k and k + l is at most ([[lemma-B.2/rate]])ᵏ "
    "times that between times 0 and l.",
    lemma_b2.repeated,
    assumptions=(*_ASSUMED, "θ₀ has a second moment"),
    note="This is the repeated Lemma B.2, for the laws of θ₀ and θₗ. "
    "The paper does not state the condition on θ₀.",
    depends_on=["lemma-B.2/induction"],
    typed_in="the laws at times k and k + l are those of two runs whose W₂² shrinks by the rate in each step",
)


@section.checked(
    "/cauchy",
    "The laws form a Cauchy sequence",
    "The squared W₂ between the laws at time t and at any later time is at most "
    "[[theorem-3.2/cauchy-bound]].",
    latex=r"W_2^2 \le [[theorem-3.2/cauchy-bound]]",
    assumptions=(*_ASSUMED, "x₀ = E‖θ₀ − θ*‖² is finite"),
    note="Lemma B.1 could be spared: a contraction whose first step has a finite length is already Cauchy.",
    depends_on=["/coupling", "lemma-B.1"],
    trusts=("expectation",),
    typed_in="W₂² is at most the t-th power of the rate times E‖θₗ − θ₀‖², and (19) bounds the moments at "
    "times 0 and l",
)
def _cauchy(provers: Provers) -> Iterator[Evidence]:
    q, most = symbols("q M")
    ceiling = without_power(expression("lemma-B.1/bound"), 1)[0]
    at_q, base = without_power(expression("lemma-B.1/bound"), q)
    in_range = (eta < expression("lemma-B.1/max-step"), *CURVATURES, *NOISE_CONSTANTS)
    yield provers.inequality(
        "the powers q in (19) lie in [0, 1]", at_most(0, base) & at_most(base, 1), *in_range
    )
    known = (q >= 0, q <= 1, initial >= 0, eta > 0, m > 0, *NOISE_CONSTANTS)
    highest = at_most(at_q, ceiling) & at_most(initial, ceiling)
    yield provers.inequality("so (19) is largest at t = 0; call that M", highest, *known)
    yield sgd_lemmas.two_distances(provers)
    bound, base = without_power(_of("cauchy-bound"))
    reached = equal(bound, (power * (2 * most + 2 * most)).subs(most, ceiling)) & equal(
        base, expression("lemma-B.2/rate")
    )
    yield provers.inequality("2M + 2M, times the power p of the rate", reached, m > 0)


section.add(
    "/stationarity",
    "The limit is stationary",
    "The limit of that sequence is a stationary law.",
    note="The paper does not argue this.",
    expected=Verdict.GAP,
    repair="By Lemma B.2 a step is continuous in W₂, so it maps the limit to itself.",
)
section.add(
    "/uniqueness",
    "No other stationary law",
    "There is only one stationary law.",
    note="The paper's argument needs a finite distance, so it covers only laws with a second moment.",
    expected=Verdict.GAP,
    repair="The chain tends to the limit from every point. "
    "Integrate over any stationary law, by dominated convergence.",
)


@section.checked(
    "/stationary-step",
    "One step in the stationary state",
    "The stationary v = E‖θ − θ*‖² obeys v ≤ [[lemma-B.2/gradient-rate]]v + η²E‖ε‖².",
    assumptions=(LOSS, NOISE, STATIONARY, "0 < η ≤ 2/(m + L)"),
    note="These are the three terms of Lemma B.1, with the same law on both sides.",
    depends_on=["lemma-B.1/expansion", "lemma-B.1/gradient-step", "lemma-B.1/cross-term"],
    trusts=("expectation",),
)
def _stationary_step(provers: Provers) -> Iterator[Evidence]:
    bound = expression("lemma-B.2/gradient-rate") * sgd_lemmas.stationary_moment + eta**2 * noise
    yield sgd_lemmas.stationary_bound(provers, eta <= 2 / (m + L), bound)


@section.checked(
    "/moment",
    "The stationary second moment",
    "v ≤ [[theorem-3.2/tight-moment]] ≤ [[theorem-3.2/moment]]. The loss mx²/2 attains the first bound, "
    "and the second is 2 − ηm times as large.",
    latex=r"\mathbb{E}\|\theta - \theta^*\|^2 \le [[theorem-3.2/tight-moment]] \le [[theorem-3.2/moment]]",
    assumptions=(LOSS, NOISE, STATIONARY, "0 < η ≤ 1/L"),
    note="E‖ε‖² is itself taken under the stationary law.",
    depends_on=["/stationary-step"],
)
def _moment(provers: Provers) -> Iterator[Evidence]:
    tight, loose = _of("tight-moment"), _of("moment")
    short = (eta > 0, m > 0, eta * m <= 1)
    yield sgd_lemmas.stationary_bound(provers, eta <= 1 / L, tight)
    yield provers.inequality(
        "the second bound", at_most(tight, loose) & equal(loose, (2 - eta * m) * tight), noise >= 0, *short
    )
    yield provers.inequality(
        "equality for mx²/2", equal(tight, scalar_factor(m) * tight + eta**2 * noise), *short
    )


@section.checked(
    "/explicit-moment",
    "The same in the constants of the assumptions",
    "v ≤ [[theorem-3.2/explicit-moment]].",
    note="As η tends to 0 this is about ηdS/(2m).",
    trusts=("expectation", "Jensen"),
    latex=r"\mathbb{E}\|\theta - \theta^*\|^2 \le [[theorem-3.2/explicit-moment]]",
    assumptions=(LOSS, NOISE, STATIONARY, "0 < η ≤ 2/(m + L) and η(m² + Cd) < 2m"),
    depends_on=["/stationary-step", "lemma-B.1/noise-trace"],
    typed_in="the stationary E‖ε‖² is at most d([[lemma-B.1/noise]]) at r = √v, by Jensen's inequality",
)
def _explicit_moment(provers: Provers) -> Iterator[Evidence]:
    # With r = √v, Jensen's inequality bounds the mean of the noise bound by its value at r.
    after = expression("lemma-B.2/gradient-rate") * r**2 + eta**2 * d * expression("lemma-B.1/noise")
    known = (r >= 0, eta > 0, m > 0, eta * (m**2 + C * d) < 2 * m, *NOISE_CONSTANTS)
    yield provers.inequality("with r = √v", r**2 <= _of("explicit-moment"), r**2 <= after, *known)


section.add(
    "/linear-experiments",
    "Do the linear regressions meet the assumptions?",
    "Theorem 3.2 covers the experiments of Tables 4 and 5.",
    experiments.regression_against_lemmas,
    reading="This takes Assumption 3.3 to ask that each sample loss is L-smooth, "
    "as the proof of Lemma B.2 does.",
    note="A sample's smoothness is ‖x‖², which has no bound. In mean square it is L² = d + 2, "
    "with m = 1 and C = 2.",
    expected=Verdict.GAP,
    repair="Assume smoothness in mean square, and use the sharp form of Lemma B.2.",
    repaired_by="/linear-experiments/repaired",
)
section.add(
    "/linear-experiments/repaired",
    "The sharp form covers them",
    "With m = 1 and L² = d + 2, the sharp form of Lemma B.2 contracts for η < [[regression/max-step]]. "
    "That holds in all five reported settings, and fails in the one that the paper omits as divergent.",
    experiments.regression_against_stability,
    depends_on=["lemma-B.2/sharp-mean-square", "lemma-B.2/stability"],
    typed_in="Gaussian regression has m = 1, and is smooth in mean square with L² = d + 2",
)
section.add(
    "/logistic-experiments",
    "Do the logistic regressions meet the assumptions?",
    "Theorem 3.2 covers the experiments of Tables 6 and 7.",
    reading="This takes the strong convexity in Assumption 3.3 to be global, as the proofs use it.",
    note="The logistic loss has a bounded gradient, so no m > 0 holds everywhere. No setting is covered.",
    expected=Verdict.GAP,
    repair="Add a ridge penalty, or prove the theorem from strong convexity near θ*.",
)
section.simulated(
    "/simulated-B.1", "Lemma B.1 by simulation", "Simulated runs stay below the bound (19).", ["lemma-B.1"]
)
section.simulated(
    "/simulated-B.2", "Lemma B.2 by simulation", "Coupled runs contract at the stated rates.", ["lemma-B.2"]
)
section.simulated(
    "/simulated-moment",
    "The moment by simulation",
    "Stationary runs obey the bounds on v.",
    ["sgd-stationary-moment"],
)
