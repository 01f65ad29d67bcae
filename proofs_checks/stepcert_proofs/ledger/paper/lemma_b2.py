"""Lemma B.2: two runs of SGD on the same samples draw together."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sympy import Max, cancel

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.paper import contractions, gradient_steps, sgd_lemmas
from stepcert_proofs.ledger.paper.gradient_steps import scalar_factor
from stepcert_proofs.ledger.paper.setting import CURVATURES, LOSS, SAMPLES, SGD_READING, SHARED
from stepcert_proofs.ledger.provers import Provers, at_most, equal, less
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_theory.assumptions import SAMPLE_CLASSES
from stepcert_theory.catalogue import mu
from stepcert_theory.symbols import L, eta, m

_RANGE = "0 < η < [[lemma-B.2/max-step]]"
_ASSUMED = (LOSS, SAMPLES, SHARED)


def _of(name: str) -> Any:
    return expression(f"lemma-B.2/{name}")


section = Section("lemma-B.2")


@section.checked(
    "",
    "SGD contraction",
    "One step multiplies the mean squared distance of two runs by at most [[lemma-B.2/rate]]. This is (20).",
    latex=r"\mathbb{E}\|\theta_{t+1} - \theta'_{t+1}\|^2 \le "
    r"([[lemma-B.2/rate]]) \, \mathbb{E}\|\theta_t - \theta'_t\|^2",
    assumptions=(*_ASSUMED, _RANGE),
    reading=SGD_READING,
    note="The bound on the noise in Assumption 3.4 is not needed.",
    trusts=("expectation",),
    depends_on=["/expansion", "/gradient-step", "/noise", "/cross-term", "/threshold"],
)
def _lemma(provers: Provers) -> Iterator[Evidence]:
    yield provers.one_step("sgd-contraction", eta < _of("max-step"), _of("rate"), assume="smooth-samples")


section.add(
    "/expansion",
    "Three terms",
    "Let Δ, g and ε be the differences of the runs, of their gradients and of their noises. "
    "The next squared distance is ‖Δ − ηg‖² + η²‖ε‖² − 2η⟨Δ − ηg, ε⟩.",
    gradient_steps.expansion,
)
section.add(
    "/gradient-step",
    "The first term",
    "‖Δ − ηg‖² ≤ [[lemma-B.2/gradient-rate]]·‖Δ‖² for η ≤ 2/(m + L), and so for η ≤ 1/L.",
    gradient_steps.gradient_step,
    assumptions=(LOSS,),
)


@section.checked(
    "/noise",
    "The second term",
    "η²E‖ε‖² ≤ [[lemma-B.2/noise-term]]‖Δ‖².",
    assumptions=_ASSUMED,
    note="A variance is at most the second moment, so η²(L² − m²) would do.",
    trusts=("expectation",),
)
def _noise(provers: Provers) -> Iterator[Evidence]:
    yield sgd_lemmas.noise_term(provers, _of("noise-term"))


section.add(
    "/cross-term",
    "The third term",
    "The cross term has mean 0.",
    lambda provers: [sgd_lemmas.cross_term(provers, coupled=True)],
    trusts=("expectation",),
)


@section.checked(
    "/threshold",
    "The threshold",
    "[[lemma-B.2/gradient-rate]] + [[lemma-B.2/noise-term]] ≤ [[lemma-B.2/rate]] "
    "exactly when η ≤ [[lemma-B.2/max-step]].",
    note="So the condition η < 1/L adds nothing.",
)
def _threshold(provers: Provers) -> Iterator[Evidence]:
    absorbed = at_most(_of("gradient-rate") + _of("noise-term"), _of("rate"))
    yield provers.inequality("the condition is enough", absorbed, eta <= _of("max-step"), *CURVATURES)
    yield provers.inequality("and needed", eta <= _of("max-step"), absorbed, *CURVATURES)


section.add(
    "/wasserstein",
    "Contraction of the laws",
    "One step multiplies the cost E‖θ − θ′‖² of any coupling of two laws by at most [[lemma-B.2/rate]]. "
    "For an optimal coupling, whose cost is W₂², this gives (21).",
    lambda provers: [sgd_lemmas.coupling_cost(provers, eta < _of("max-step"), _of("rate"))],
    assumptions=(LOSS, SAMPLES, _RANGE),
    depends_on=["", contractions.OPTIMAL_COUPLING],
)


@section.checked(
    "/induction",
    "Induction over t",
    "After t steps, the mean squared distance of the runs and the squared W₂ of their laws "
    "have shrunk by ([[lemma-B.2/rate]])ᵗ.",
    assumptions=(*_ASSUMED, _RANGE),
    depends_on=["", "/wasserstein"],
    typed_in="the mean squared distance and W₂² each obey xₜ₊₁ ≤ ([[lemma-B.2/rate]])xₜ at every t",
)
def repeated(provers: Provers) -> Iterator[Evidence]:
    yield from contractions.repeated(provers, _of("rate"), eta < _of("max-step"), *CURVATURES)


def _attained(provers: Provers, assume: str, rate: Any) -> Iterator[Evidence]:
    """The rate holds for every step, and scalar losses h·x²/2 reach it."""
    yield provers.one_step("sgd-contraction", eta > 0, rate, assume=assume)
    yield from _reached(provers, SAMPLE_CLASSES[assume].lowest(m, L), rate, *CURVATURES)


def _reached(provers: Provers, lowest: Any, rate: Any, *given: Any) -> Iterator[Evidence]:
    chance = cancel((m - lowest) / (L - lowest))
    law = at_most(0, chance) & at_most(chance, 1) & equal(chance * L + (1 - chance) * lowest, m)
    yield provers.inequality("a law of h on the two ends of its range has mean m", law, *given)
    mixed = chance * scalar_factor(L) + (1 - chance) * scalar_factor(lowest)
    if rate.has(Max):
        worse = Max(mixed, scalar_factor(L), evaluate=False)
        yield provers.inequality("that law, or h = L, attains the rate", equal(worse, rate), *given)
    else:
        yield provers.inequality("that law attains the rate", equal(mixed, rate), *given)


def _sharp(assume: str, rate_name: str, limit_name: str, provers: Provers) -> Iterator[Evidence]:
    rate = _of(rate_name).subs(mu, SAMPLE_CLASSES[assume].lowest(m, L))
    yield from _attained(provers, assume, rate)
    inside, enough = eta <= _of(limit_name), at_most(rate, _of("rate"))
    yield provers.inequality("up to the limit it is at most the paper's rate", enough, inside, *CURVATURES)
    yield provers.inequality("and only there", inside, enough, *CURVATURES)


@section.checked(
    "/sharp",
    "The sharp form",
    "For every η the least factor is [[lemma-B.2/sharp-rate]]. "
    "The losses hx²/2 with h = ±L and E h = m attain it. So the paper's rate holds exactly when "
    "η ≤ [[lemma-B.2/sharp-max-step]], which is 4 to 5 times the paper's limit.",
    latex=r"\rho = [[lemma-B.2/sharp-rate]]",
    assumptions=_ASSUMED,
)
def _sharp_smooth(provers: Provers) -> Iterator[Evidence]:
    yield from _sharp("smooth-samples", "sharp-rate", "sharp-max-step", provers)
    sharp, printed = _of("sharp-max-step"), _of("max-step")
    between = at_most(4 * printed, sharp) & at_most(sharp, 5 * printed)
    yield provers.inequality("the ratio of the limits", between, m > 0, m <= L)


@section.checked(
    "/stability",
    "The longest step with any rate",
    "Some factor below 1 holds exactly when η < [[lemma-B.2/stable-step]].",
    assumptions=_ASSUMED,
    depends_on=["/sharp"],
)
def _stability(provers: Provers) -> Iterator[Evidence]:
    inside, shrinks = eta < _of("stable-step"), less(_of("sharp-rate"), 1)
    yield provers.inequality("the condition is enough", shrinks, inside, *CURVATURES)
    yield provers.inequality("and needed", inside, shrinks, *CURVATURES)


section.add(
    "/sharp-mean-square",
    "Samples that are smooth in mean square",
    "If the samples are only smooth in mean square, the least factor is still [[lemma-B.2/sharp-rate]], "
    "and the paper's rate holds exactly when η ≤ [[lemma-B.2/sharp-max-step]].",
    partial(_sharp, "mean-square-smooth", "sharp-rate", "sharp-max-step"),
    assumptions=(LOSS, SAMPLE_CLASSES["mean-square-smooth"].meaning, SHARED),
)
for _kind, _lowest in (("convex", "0"), ("strongly-convex", "m")):
    section.add(
        f"/sharp-{_kind}",
        f"{_kind.replace('-', ' ').capitalize()} samples",
        f"The least factor is [[lemma-B.2/curvature-rate]] with μ = {_lowest}. "
        "The losses hx²/2 attain it, with h = μ or L and E h = m, or with h = L. "
        f"The paper's rate holds exactly when η ≤ [[lemma-B.2/{_kind}-max-step]].",
        partial(_sharp, f"{_kind}-samples", "curvature-rate", f"{_kind}-max-step"),
        latex=rf"\rho = [[lemma-B.2/curvature-rate]], \quad \mu = {_lowest}",
        assumptions=(LOSS, SAMPLE_CLASSES[f"{_kind}-samples"].meaning, SHARED),
    )


@section.checked(
    "/sharp-curvature",
    "Samples with any least curvature",
    "If the curvatures of the sample losses lie in [μ, L] with μ ≤ m, the least factor is "
    "[[lemma-B.2/curvature-rate]]. For μ < m, write each sample loss as μ‖x‖²/2 plus a convex loss, whose "
    "constants are m − μ and L − μ: SGD is then SGD on that loss with the weight decay μ. "
    "The case μ = m is that of strongly convex samples.",
    latex=r"\rho = [[lemma-B.2/curvature-rate]]",
    assumptions=(LOSS, "the curvatures of each sample loss lie in [μ, L], and μ ≤ m", SHARED),
    depends_on=["/sharp-strongly-convex"],
)
def _sharp_curvature(provers: Provers) -> Iterator[Evidence]:
    rate = _of("curvature-rate")
    decaying = {"parameters": ["mu"], "update": "x - eta*(grad(x) + mu*x)", "assume": "convex-samples"}
    yield provers.one_step("sgd-contraction", eta > 0, rate.xreplace({m: m + mu, L: L + mu}), **decaying)
    yield from _reached(provers, mu, rate, *CURVATURES, mu < m)
