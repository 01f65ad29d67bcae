"""Section A.3: the functional CLT for linear stochastic approximation."""

from collections.abc import Iterator

from sympy import ImmutableMatrix, MatrixSymbol, Rational, symbols, zeros

from stepcert_proofs.kernel.matrices.identity import MatrixIdentity
from stepcert_proofs.ledger.chains import shown, texts
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.paper.setting import LIMIT_READING, LSA
from stepcert_proofs.ledger.provers import Provers, equal, less, replayed
from stepcert_proofs.ledger.steps import Section
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.verdicts import Verdict
from stepcert_theory import derivation, updates
from stepcert_theory.expectation import expectation
from stepcert_theory.matrices import A, Delta, Xi, identity
from stepcert_theory.symbols import d, eta

_HURWITZ = "the eigenvalues of A have positive real parts"
_SHEAR, _START = ImmutableMatrix([[1, 2], [0, 1]]), ImmutableMatrix([1, -1])

section = Section("theorem-3.1")
section.simulated(
    "",
    "FCLT for linear SA",
    "The scaled partial sums of θₜ − θ* tend to a Brownian motion with covariance [[long-run-covariance]].",
    ["fclt-lsa"],
    latex=r"n^{-1/2} \sum_{k \le nt} (\theta_k - \theta^*) \Rightarrow \Sigma^{1/2} B(t)",
    assumptions=(LSA, _HURWITZ, "η is small enough for second moments to stay bounded"),
    reading=LIMIT_READING,
    depends_on=[
        "theorem-2.1",
        "proposition-2.1",
        "long-run-covariance",
        "/existence",
        "/contraction",
        "/conclusion",
    ],
)
section.add(
    "/existence",
    "The stationary law",
    "For small η there is exactly one stationary law, and it has a second moment.",
    note="This is Lemma 11 of the paper's reference [20].",
    expected=Verdict.CITED,
)
section.add(
    "/independent-entries",
    "What is independent",
    "Equation (18) is stated for Aₜ and bₜ with independent, identically distributed entries.",
    note="Read literally, all entries of A would be equal, and A would be singular for d ≥ 2. "
    "It is a slip of wording.",
    expected=Verdict.GAP,
    repair="Read it as independent over t. The proof of equation-18 needs no more.",
)


@section.checked(
    "/hurwitz-sign",
    "The sign of “Hurwitz”",
    "A is called Hurwitz.",
    reading="The main text may define the word with positive real parts. Then nothing is missing.",
    note="In its usual sense the word allows A = −1, for which each step multiplies the error by 1 + η.",
    expected=Verdict.GAP,
    repair="Read it as: −A is Hurwitz.",
)
def _hurwitz_sign(provers: Provers) -> Iterator[Evidence]:
    after = updates.lsa_step(ImmutableMatrix([1]), ImmutableMatrix([-1]), zeros(1, 1), eta)[0]
    yield provers.inequality("the error grows for A = −1", less(1, after), eta > 0)


@section.checked(
    "/contraction",
    "Euclidean contraction of linear SA",
    "For small η, a step contracts the distance W₂ that is built on the Euclidean norm.",
    assumptions=(LSA, _HURWITZ),
    reading="This takes W₂,₂ to use the Euclidean norm, as it does in A.4. "
    "If the main text assumes that A + Aᵀ is positive definite, the statement is right.",
    expected=Verdict.REFUTED,
    repair="Use the norm of P, where AᵀP + PA = I.",
    repaired_by="/contraction/repaired",
)
def _contraction(provers: Provers) -> Iterator[Evidence]:
    # One step size would not refute a claim about all small ones.
    moved = updates.lsa_step(_START, _SHEAR, zeros(2, 1), eta)
    grows = equal(moved.dot(moved), (1 + eta**2) * _START.dot(_START))
    always = provers.inequality(
        "in the example, every η multiplies the squared distance by 1 + η²", grows, eta > 0
    )
    yield always
    step = Rational(1, 10)
    after = updates.lsa_step(_START, _SHEAR, zeros(2, 1), step)
    story = (
        f"Let Aₜ = {_SHEAR.tolist()} and bₜ = 0, with no noise. Both eigenvalues are 1.",
        f"One run stays at 0. The other moves from {shown(_START)} to {shown(after)}.",
    )
    instance = {
        "A": [texts(row) for row in _SHEAR.tolist()],
        "b": ["0", "0"],
        "starts": [texts(_START), ["0", "0"]],
    }
    example = Counterexample(
        {"eta": step}, instance, story, "the squared distance", after.dot(after), _START.dot(_START), True
    )
    hurwitz = all(value > 0 for value in _SHEAR.eigenvals())
    yield replayed(example, admissible=hurwitz and always.verdict == Verdict.PROVED)


@section.checked(
    "/contraction/repaired",
    "Contraction in an adapted norm",
    "Let V = ΔᵀPΔ for the difference Δ of two coupled runs. "
    "Let p and h be the largest eigenvalues of P and of "
    "E[AₜᵀPAₜ]. If ηh < 1, one step multiplies E V by at most 1 − η(1 − ηh)/p, which is below 1.",
    latex=r"\mathbb{E} \|\Delta_+\|_P^2 \le \left(1 - \frac{\eta (1 - \eta h)}{p}\right) \|\Delta\|_P^2",
    assumptions=(LSA, "P is positive definite, with AᵀP + PA = I"),
    depends_on=["/lyapunov"],
    trusts=("expectation", "unbiased noise", "eigenvalues"),
    typed_in="V ≤ p‖Δ‖², and the quadratic form of E[AₜᵀPAₜ] at Δ is at most h‖Δ‖²",
)
def _contraction_repaired(provers: Provers) -> Iterator[Evidence]:
    P, M = MatrixSymbol("P", d, d), MatrixSymbol("M", d, d)
    error = derivation.next_error()
    difference = error - error.xreplace({Delta: 0 * Delta})
    after = expectation(difference.T @ P @ difference, {(Xi.T, P, Xi): M - A.T @ P @ A}, centred=[(Xi,)])
    goal = after, Delta.T @ P @ Delta - eta * Delta.T @ Delta + eta**2 * Delta.T @ M @ Delta
    lyapunov = (A.T @ P + P @ A, identity)
    yield provers.identity("one step of the update, with M = E[AₜᵀPAₜ]", MatrixIdentity(goal, (lyapunov,)))
    V, z, y, p, h = symbols("V z y p h")
    rate, short = 1 - eta * (1 - eta * h) / p, (eta > 0, p > 0, eta * h < 1)
    bound = V - eta * z + eta**2 * y <= rate * V
    yield provers.inequality("with z = ΔᵀΔ and y = ΔᵀMΔ", bound, p * z >= V, y <= h * z, *short)
    yield provers.inequality("the factor is below 1", rate < 1, *short)


section.add(
    "/lyapunov",
    "Lyapunov's theorem",
    "If the eigenvalues of A have positive real parts, a positive definite P solves AᵀP + PA = I.",
    expected=Verdict.CITED,
)
section.add(
    "/conclusion",
    "From contraction to the limit",
    "Proposition 2.1 and Theorem 2.1 then give the functional CLT.",
    note="The paper's route goes through the Euclidean contraction.",
    expected=Verdict.GAP,
    repair="Use the adapted norm, which is equivalent to the Euclidean one. "
    "Or sum Pᵏf = (I − ηA)ᵏ(θ − θ*) directly.",
    depends_on=["/contraction"],
)
section.simulated(
    "/simulated-covariance",
    "Λ by simulation",
    "Simulated runs have the covariance that (18) gives.",
    ["stationary-covariance"],
)
section.simulated(
    "/simulated-lags",
    "Lags by simulation",
    "They have the lag covariances [[lag-covariance]].",
    ["lag-covariances"],
)
section.simulated(
    "/simulated-long-run",
    "Σ by simulation",
    "They have the long-run covariance [[long-run-covariance]].",
    ["long-run-covariance"],
)
section.simulated(
    "/simulated-regression",
    "Regression by simulation",
    "Gaussian regression has the stated Λ and Σ.",
    ["regression"],
)
