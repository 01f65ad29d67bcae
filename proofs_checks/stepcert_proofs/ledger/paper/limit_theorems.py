"""Sections A.1 and A.2: the functional CLT for Markov chains, and the condition that yields it."""

from collections.abc import Iterator

from sympy import Symbol, symbols

from stepcert_proofs.ledger import chains
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.induction import induction
from stepcert_proofs.ledger.provers import Provers, at_most, equal
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.catalogue import initial, lipschitz, spread
from stepcert_theory.symbols import gamma, t

_GROWTH = "‖f + Pf + … + Pⁿ⁻¹f‖ = O(n^α) in L²(π) for some α < 1/2"
_BROWNIAN = r"n^{-1/2} \sum_{k \le nt} f(X_k) \Rightarrow \Sigma^{1/2} B(t)"
_CONTRACTION = "P contracts a Wasserstein distance W of order q ≥ 1 by a factor γ < 1"
_FACTOR = (gamma >= 0, gamma < 1)

scalar = Section("theorem-A.1")
scalar.add(
    "",
    "Scalar FCLT",
    "From π-almost every start, the scaled partial sums of f along the chain tend to a Brownian motion.",
    latex=r"n^{-1/2} \sum_{k \le nt} f(X_k) \Rightarrow \sigma_f B(t)",
    assumptions=("the chain is ergodic, with stationary law π", "f is real, centred and in L²(π)", _GROWTH),
    note="This is reference [8] of the paper, with ergodicity spelled out. "
    "A chain with only one stationary law is ergodic.",
    expected=Verdict.CITED,
)
scalar.add(
    "/printed",
    "Theorem A.1 without ergodicity",
    "The same limit holds for any stationary law π of the chain, with the variance taken under π.",
    lambda _: [chains.two_closed_classes()],
    assumptions=("f is real, centred and in L²(π)", _GROWTH),
    reading="This takes the theorem as the appendix restates it. "
    "The main text may assume ergodicity throughout.",
    expected=Verdict.REFUTED,
    repair="Assume ergodicity.",
    repaired_by="",
)

vector = Section("theorem-2.1")
vector.simulated(
    "",
    "Multivariate FCLT",
    "For a vector-valued f, the scaled partial sums tend to a Brownian motion with the long-run covariance.",
    ["fclt-lsa", "fclt-sgd", "fclt-q"],
    latex=_BROWNIAN,
    assumptions=("the chain is ergodic, with stationary law π", "f is centred and in L²(π)", _GROWTH),
    reading="The theorem is in the main text. We state what its proof in A.1 sets out to show.",
    note="The simulations cover one chain of each of the three algorithms.",
    depends_on=["theorem-A.1", "/projection", "/projected-growth", "/cramer-wold", "/fixed-start"],
)
vector.add(
    "/projection",
    "Projections stay centred",
    "For each vector v, the function vᵀf is centred and in L²(π).",
    note="By linearity and the Cauchy–Schwarz inequality.",
    expected=Verdict.UNCHECKED,
)
vector.add(
    "/projected-growth",
    "Projections keep the growth bound",
    "‖Σ Pᵏ(vᵀf)‖ ≤ ‖v‖·‖Σ Pᵏf‖, so each projection meets the condition of Theorem A.1.",
    note="By linearity of P and the Cauchy–Schwarz inequality.",
    expected=Verdict.UNCHECKED,
)
vector.add(
    "/cramer-wold",
    "From projections to the vector process",
    "The limits of all projections give the limit of the vector process.",
    note="They do not fix the joint law over time. "
    "Let Z be standard normal in the plane and J a quarter turn: "
    "every projection of the increments (Z, JZ) is a pair of independent normals, yet JZ is a function of Z. "
    "Also, the null set of bad starts depends on the direction.",
    expected=Verdict.GAP,
    repair="Approximate each coordinate by a martingale, and apply the multivariate martingale CLT.",
)
vector.add(
    "/fixed-start",
    "Starting from a given point",
    "The limit holds from the start that one really uses, such as 0.",
    reading="This matters only if the main text claims every start, and not just π-almost every one.",
    note="Theorem A.1 covers π-almost every start, and π can be singular.",
    expected=Verdict.GAP,
    repair="Couple the run with a stationary one. By contraction their distances have a finite sum.",
)

proposition = Section("proposition-2.1")
proposition.simulated(
    "",
    "Bound on Σ Pᵏf",
    "‖f + Pf + … + Pⁿ⁻¹f‖² ≤ [[proposition-2.1/bound]] in L²(π) for every n, where W = W(δ_X, π).",
    ["proposition-2.1"],
    latex=r"\left\| \sum_{k<n} P^k f \right\|_{L^2_\pi}^2 \le [[proposition-2.1/bound]]",
    assumptions=(_CONTRACTION, "f is real, Lipschitz and centred", "x ↦ W(δₓ, π) is in L²(π)"),
    reading="The proposition is in the main text. We state the bound that its proof in A.2 reaches.",
    note="Its arithmetic is certified below. The measure theory between those steps is not.",
    depends_on=["/coordinates", "/order", "/decay", "/duality", "/geometric-sum", "/bound"],
)


@proposition.checked(
    "/coordinates",
    "One coordinate at a time",
    "If each of n coordinates has norm at most c, the vector has norm at most √n·c.",
    note="The paper uses the factor n, which is right but larger.",
    typed_in="the squared norm of the vector is the sum of those of its coordinates",
)
def _coordinates(provers: Provers) -> Iterator[Evidence]:
    c = Symbol("c")
    yield from induction(provers, t * c**2, lambda total: total + c**2, start=0)


proposition.add(
    "/optimal-coupling",
    "Optimal couplings exist",
    "A Wasserstein distance is the least cost of a coupling of the two laws, and some coupling attains it.",
    note="The paper uses this without saying so, to pass from coupled runs to their laws in (21) and (23).",
    expected=Verdict.CITED,
)
proposition.add(
    "/order",
    "Jensen's inequality",
    "The Wasserstein distance of order 1 is at most that of order q ≥ 1.",
    expected=Verdict.CITED,
)


@proposition.checked(
    "/decay",
    "Geometric approach to π",
    "W(δₓPᵏ, π) ≤ γᵏ·W(δₓ, π), since πP = π.",
    assumptions=(_CONTRACTION,),
    typed_in="the distances from δₓPᵏ to π obey xₖ₊₁ ≤ γxₖ",
)
def _decay(provers: Provers) -> Iterator[Evidence]:
    yield from induction(provers, gamma**t * initial, lambda distance: gamma * distance, *_FACTOR)


proposition.add(
    "/duality",
    "Kantorovich–Rubinstein duality",
    "For a centred Lipschitz f, |Pᵏf(x)| is at most Lip(f) times the distance of order 1 from δₓPᵏ to π.",
    expected=Verdict.CITED,
)


@proposition.checked(
    "/geometric-sum",
    "The geometric sum",
    "If |Pᵏf(x)| ≤ cγᵏ for all k, then the first n of them add up to at most c/(1 − γ).",
    depends_on=["/order", "/decay", "/duality"],
    typed_in="the partial sums of the geometric series obey xₖ₊₁ = c + γxₖ, and bound those of |Pᵏf(x)|",
)
def _geometric_sum(provers: Provers) -> Iterator[Evidence]:
    # One more term: c + cγ + … + cγⁿ = c + γ(c + … + cγⁿ⁻¹).
    c = Symbol("c")
    yield from induction(provers, c / (1 - gamma), lambda total: c + gamma * total, c >= 0, *_FACTOR, start=0)


@proposition.checked(
    "/bound",
    "Squaring the sum",
    "With c = Lip(f)·W the square of that sum is at most Lip(f)²W²/(1 − γ)², "
    "whose mean is [[proposition-2.1/bound]].",
    note="The mean is finite when π has moments of the orders 2 and q.",
    trusts=("expectation",),
    depends_on=["/geometric-sum"],
    typed_in="the bound on the sum holds at each point, and passes to the mean under π",
)
def _bound(provers: Provers) -> Iterator[Evidence]:
    total, W, most = symbols("s W b")
    yield provers.inequality(
        "squares keep their order", total**2 <= most**2, at_most(0, total), total <= most
    )
    # The right side is a multiple of W², so its mean is the same multiple of E W².
    squared = (lipschitz * W / (1 - gamma)) ** 2
    goal = equal(squared.subs(W**2, spread), expression("proposition-2.1/bound"))
    yield provers.inequality("the mean of the square", goal, *_FACTOR)
