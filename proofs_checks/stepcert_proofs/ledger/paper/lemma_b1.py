"""Lemma B.1: the second moment of SGD stays bounded."""

from collections.abc import Iterator
from typing import Any

from sympy import Rational

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.induction import induction, without_power
from stepcert_proofs.ledger.paper import gradient_steps, sgd_lemmas
from stepcert_proofs.ledger.paper.setting import CURVATURES, LOSS, NOISE, NOISE_CONSTANTS, SGD_READING
from stepcert_proofs.ledger.provers import Provers, at_most, equal, less
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_theory import updates
from stepcert_theory.catalogue import r
from stepcert_theory.symbols import C, L, S, d, eta, m, t

_DOMAIN = (*CURVATURES, *NOISE_CONSTANTS)
_RANGE = "0 < η < [[lemma-B.1/max-step]]"


def _of(name: str) -> Any:
    return expression(f"lemma-B.1/{name}")


def _worst_step(curvature: Any) -> Any:
    """E r² after a step on curvature·|θ|²/2, with the largest noise allowed in every coordinate."""
    return gradient_steps.scalar_factor(curvature) * r**2 + eta**2 * d * _of("noise")


section = Section("lemma-B.1")


@section.checked(
    "",
    "SGD second moment",
    "For every t, E‖θₜ − θ*‖² ≤ [[lemma-B.1/bound]], where x₀ = E‖θ₀ − θ*‖². This is (19).",
    latex=r"\mathbb{E}\|\theta_t - \theta^*\|^2 \le [[lemma-B.1/bound]]",
    assumptions=(LOSS, NOISE, _RANGE),
    reading=SGD_READING,
    depends_on=["/one-step", "/induction"],
    trusts=("expectation",),
)
def _lemma(provers: Provers) -> Iterator[Evidence]:
    yield from _one_step(provers)
    yield from _induction(provers)


section.add(
    "/expansion",
    "Three terms",
    "With Δ = θ − θ*, gradient g and noise ε, the next ‖θ − θ*‖² is ‖Δ − ηg‖² + η²‖ε‖² − 2η⟨Δ − ηg, ε⟩.",
    gradient_steps.expansion,
)
section.add(
    "/gradient-step",
    "The first term",
    "‖Δ − ηg‖² ≤ [[lemma-B.2/gradient-rate]]·‖Δ‖² for η ≤ 2/(m + L), and so for η ≤ 1/L.",
    gradient_steps.gradient_step,
    assumptions=(LOSS,),
    note="The paper's proof prints one line twice, and uses a Hessian. The certificate needs none.",
)


@section.checked(
    "/noise-trace",
    "The second term",
    "E‖ε‖² is the sum of d variances, each at most ‖Cov ε‖. So it is at most d([[lemma-B.1/noise]]).",
    assumptions=(NOISE,),
    note="Only isotropic noise attains this.",
    trusts=("expectation", "eigenvalues"),
    typed_in="E‖ε‖² is the sum of the variances of the coordinates, and each is at most ‖Cov ε‖",
)
def _noise_trace(provers: Provers) -> Iterator[Evidence]:
    yield from induction(provers, t * _of("noise"), lambda total: total + _of("noise"), start=0)


@section.checked(
    "/noise-split",
    "Removing the term in r",
    "η²d([[lemma-B.1/noise]]) ≤ [[lemma-B.1/offset]] + ([[lemma-B.1/noise-term]])r², with equality at r = 1.",
    note="The constant C/2 stays even where r is near 0.",
)
def _noise_split(provers: Provers) -> Iterator[Evidence]:
    noise, split = eta**2 * d * _of("noise"), _of("offset") + _of("noise-term") * r**2
    yield provers.inequality("since 2r ≤ 1 + r²", at_most(noise, split), eta > 0, *NOISE_CONSTANTS)
    yield provers.inequality("at r = 1", equal(noise.subs(r, 1), split.subs(r, 1)), eta > 0)


section.add(
    "/cross-term",
    "The third term",
    "The cross term has mean 0.",
    lambda provers: [sgd_lemmas.cross_term(provers, coupled=False)],
    assumptions=(NOISE,),
    trusts=("expectation",),
)


@section.checked(
    "/absorption",
    "Absorbing the noise",
    "For η ≤ 1/L, [[lemma-B.2/gradient-rate]] + [[lemma-B.1/noise-term]] ≤ [[lemma-B.1/rate]] "
    "exactly when η ≤ [[lemma-B.1/max-step]].",
)
def _absorption(provers: Provers) -> Iterator[Evidence]:
    absorbed = at_most(expression("lemma-B.2/gradient-rate") + _of("noise-term"), _of("rate"))
    yield provers.inequality("the condition is enough", absorbed, eta <= _of("max-step"), *_DOMAIN)
    yield provers.inequality("and needed", eta <= _of("max-step"), absorbed, eta <= 1 / L, *_DOMAIN)


@section.checked(
    "/one-step",
    "One step",
    "From any θ, E‖θ₊ − θ*‖² ≤ ([[lemma-B.1/rate]])‖θ − θ*‖² + [[lemma-B.1/offset]].",
    latex=r"\mathbb{E}\|\theta_+ - \theta^*\|^2 \le "
    r"([[lemma-B.1/rate]]) \|\theta - \theta^*\|^2 + [[lemma-B.1/offset]]",
    assumptions=(LOSS, NOISE, _RANGE),
    depends_on=["/expansion", "/gradient-step", "/noise-trace", "/noise-split", "/cross-term", "/absorption"],
)
def _one_step(provers: Provers) -> Iterator[Evidence]:
    yield provers.one_step("sgd-moment", eta < _of("max-step"), _of("rate"), offset=_of("offset"))


@section.checked(
    "/induction",
    "Induction over t",
    "A sequence with xₜ₊₁ ≤ ([[lemma-B.1/rate]])xₜ + [[lemma-B.1/offset]] stays below [[lemma-B.1/bound]].",
    assumptions=(_RANGE,),
    note="The second term could carry the factor 1 − (1 − ηm)ᵗ.",
)
def _induction(provers: Provers) -> Iterator[Evidence]:
    rate = _of("rate")
    yield provers.inequality("the rate is not negative", at_most(0, rate), eta < _of("max-step"), *_DOMAIN)
    known = (eta > 0, m > 0, *NOISE_CONSTANTS, at_most(0, rate))
    yield from induction(provers, _of("bound"), lambda moment: rate * moment + _of("offset"), *known)


@section.checked(
    "/sharp",
    "The longest step for this rate and offset",
    "The one-step bound holds exactly when η ≤ [[lemma-B.1/sharp-max-step]]. "
    "Past that, a quadratic of curvature m or L with isotropic noise breaks it at r = 1.",
    note="So the paper's 1/L can be relaxed.",
    latex=r"\eta \le [[lemma-B.1/sharp-max-step]]",
    assumptions=(LOSS, NOISE),
)
def _sharp(provers: Provers) -> Iterator[Evidence]:
    inside = eta <= _of("sharp-max-step")
    yield provers.one_step("sgd-moment", inside, _of("rate"), offset=_of("offset"))
    obeyed = [at_most(_worst_step(h).subs(r, 1), _of("rate") + _of("offset")) for h in (m, L)]
    yield provers.inequality("the two quadratics allow no more", inside, *obeyed, *_DOMAIN)


@section.checked(
    "/stability",
    "The longest step with any rate",
    "Some rate below 1 holds, with some offset, exactly when η < [[lemma-B.1/stable-step]].",
    latex=r"\eta < [[lemma-B.1/stable-step]]",
    assumptions=(LOSS, NOISE),
)
def _stability(provers: Provers) -> Iterator[Evidence]:
    inside = eta < _of("stable-step")
    yield provers.one_step("sgd-moment", inside)
    shrinking = [less(_worst_step(h).expand().coeff(r, 2), 1) for h in (m, L)]
    yield provers.inequality("the two quadratics allow no more", inside, *shrinking, *_DOMAIN)


@section.checked(
    "/threshold",
    "The paper's threshold is sharp for (19) itself",
    "Let m = L = C = d = 1 and S = 2/η − 3. On x²/2, an allowed noise flips θ = ±1 with chance η/2 "
    "and else keeps it, so E θ² = 1 for ever. For each η ≤ 2/3 past the paper's limit, "
    "the bound (19) falls below 1.",
    assumptions=(LOSS, NOISE),
    note="Whether the threshold stays sharp when the sample losses are L-smooth as well is open.",
)
def _threshold(provers: Provers) -> Iterator[Evidence]:
    point = {m: 1, L: 1, C: 1, d: 1, S: 2 / eta - 3, r: 1}
    chance, flip, stay = eta / 2, 2 / eta - 1, -1
    past = (eta > _of("max-step").subs(point), eta <= Rational(2, 3))
    moves = equal(updates.sgd_step(1, 1 + flip, eta), -1) & equal(updates.sgd_step(1, 1 + stay, eta), 1)
    yield provers.inequality("the noise flips θ or keeps it", moves, *past)
    variance = at_most(chance * flip**2 + (1 - chance) * stay**2, _of("noise").subs(point))
    allowed = equal(chance * flip + (1 - chance) * stay, 0) & variance & at_most(0, point[S])
    yield provers.inequality("it meets the assumption", allowed, *past)
    limit, base = without_power(_of("bound"), 0)
    falls = less(limit.subs(point), 1) & less(abs(base).subs(point), 1)
    yield provers.inequality("the bound tends to less than 1", falls, *past)
