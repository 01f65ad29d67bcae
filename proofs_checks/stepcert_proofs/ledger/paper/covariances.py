"""Section A.3: equation (18) and the long-run covariance."""

from collections.abc import Iterator
from typing import Any

from sympy import ImmutableMatrix, MatPow, MatrixSymbol, Rational, Symbol, Trace, ZeroMatrix

from stepcert_proofs.kernel.matrices.identity import MatrixIdentity
from stepcert_proofs.ledger import mixtures
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.paper.setting import LSA, STATIONARY
from stepcert_proofs.ledger.provers import Provers, less, replayed
from stepcert_proofs.ledger.steps import Section, expression
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.verdicts import Verdict
from stepcert_theory import derivation
from stepcert_theory.catalogue import k
from stepcert_theory.expectation import expectation
from stepcert_theory.matrices import A, Lambda, N, Sigma_star, Xi, identity, theta_star, xi
from stepcert_theory.symbols import d, eta

_STABLE = "the spectral radius of I − ηA is below 1, so the lag covariances have a sum"
_MEANS = ("expectation", "unbiased noise")
_SYMMETRIC = (Lambda, Lambda.T)
_REGRESSION = "x ~ N(0, I), y = xᵀθ* + N(0, 1), and the loss is half the squared error"


def _equation_18() -> tuple[Any, Any]:
    return expression("equation-18").lhs, expression("equation-18").rhs


def _if_broken(comparison: Counterexample) -> Iterator[Evidence]:
    """An exact instance cannot prove a formula. It can show that one is wrong, in numbers."""
    if comparison.breaks_the_claim:
        yield replayed(comparison)


stationary = Section("equation-18")


@stationary.checked(
    "",
    "Stationary covariance",
    "The stationary covariance Λ of θ ← θ − η(Aₜθ − bₜ) solves [[equation-18]], "
    "where Ξ = Aₜ − A and Σ* is the covariance of Aₜθ* − bₜ.",
    latex="[[equation-18]]",
    assumptions=(LSA, STATIONARY),
    reading="The update is in the main text. We read it from the lag covariances in A.3.",
    note="The entries of Aₜ may depend on each other, and on bₜ.",
    depends_on=["/mean", "/noise"],
    trusts=_MEANS,
)
def _stationary(provers: Provers) -> Iterator[Evidence]:
    stationarity = (Lambda, derivation.next_second_moment())
    statement = MatrixIdentity(_equation_18(), (stationarity,), nonzero=(eta,))
    yield provers.identity("from one step of the update, which leaves Λ as it is", statement)
    model = mixtures.lopsided()
    left, right = map(model.value, _equation_18())
    yield from _if_broken(model.compared("a left side", left, right))


@stationary.checked(
    "/mean", "The stationary mean", "The stationary mean is θ*.", assumptions=(LSA, STATIONARY), trusts=_MEANS
)
def _mean(provers: Provers) -> Iterator[Evidence]:
    stationarity = (derivation.mean, derivation.next_mean())
    statement = MatrixIdentity((derivation.mean, ZeroMatrix(d, 1)), (stationarity,), (A,), (eta,))
    yield provers.identity("one step leaves μ = E(θ − θ*) as it is", statement)


@stationary.checked(
    "/printed-noise",
    "Σ* from independent copies",
    "Equation (18) holds with Σ* = cov([[equation-18/printed-noise]]), "
    "where Ξ and ξ are independent copies of the noises.",
    assumptions=(LSA, STATIONARY),
    reading="This lets Aₜ and bₜ depend on each other, as they do in regression. "
    "If the main text assumes that they do not, the printed Σ* is right.",
    expected=Verdict.REFUTED,
    repair="Take Σ* = cov(Aₜθ* − bₜ) under the joint law.",
    repaired_by="",
)
def _printed_noise(_: Provers) -> Iterator[Evidence]:
    values = [ImmutableMatrix([Rational(n, 2)]) for n in (1, 3)]
    model = mixtures.Mixture(tuple((value, value) for value in values), Rational(1, 2))

    def squared_noise(A_t: Any, b_t: Any) -> Any:
        sample = {Xi: A_t - model.A, xi: b_t - model.A * model.solution, theta_star: model.solution}
        return ImmutableMatrix(expression("equation-18/printed-noise").xreplace(sample).doit()) ** 2

    printed = model.mean(lambda A_t, _: model.mean(lambda _, b_t: squared_noise(A_t, b_t)))
    left, right = _equation_18()
    try:
        claimed = mixtures.solved(lambda guess: model.value(left - right, covariance=guess, noise=printed), 1)
    except ArithmeticError as error:
        yield Evidence("replay", Verdict.UNDECIDED, str(error))
        return
    remark = f"No sample moves θ* = {model.solution[0]}. Yet independent copies give Σ* = {printed[0]}."
    yield replayed(model.compared("Λ", model.stationary_covariance, claimed, remark))


@stationary.checked(
    "/noise",
    "Σ* under the joint law",
    "With bₜ = b + ξ, the vector Aₜθ* − bₜ is [[equation-18/noise]]. Σ* is its covariance.",
    latex=r"\Sigma^* = \operatorname{cov}([[equation-18/noise]])",
)
def _noise(provers: Provers) -> Iterator[Evidence]:
    goal = derivation.drift_at_solution(), expression("equation-18/noise")
    yield provers.identity("one step from θ*", MatrixIdentity(goal))


@stationary.checked(
    "/independent-noise",
    "When the printed Σ* is right",
    "If Ξ and ξ are independent, the printed Σ* equals the true one.",
    depends_on=["/noise"],
    trusts=_MEANS,
)
def _independent_noise(provers: Provers) -> Iterator[Evidence]:
    moments = {
        (Xi, theta_star, theta_star.T, Xi.T): MatrixSymbol("U", d, d),
        (xi, xi.T): MatrixSymbol("V", d, d),
    }
    printed, true = (
        expectation(vector @ vector.T, moments, centred=[(Xi,), (xi,)])
        for vector in (expression("equation-18/printed-noise"), expression("equation-18/noise"))
    )
    yield provers.identity(
        "both expand to U + V, with U = cov(Ξθ*) and V = cov(ξ)", MatrixIdentity((printed, true))
    )


@stationary.checked(
    "/uniqueness",
    "At most one solution",
    "The difference of two solutions is a fixed point of T(M) = E[(I − ηAₜ)M(I − ηAₜ)ᵀ]. "
    "So it is 0 if the spectral radius of T is below 1.",
    note="A solution alone does not show stability: regression with d = 20 and η = 1/10 diverges, "
    "and has Λ = −I/2.",
    trusts=(*_MEANS, "spectral radius"),
)
def _uniqueness(provers: Provers) -> Iterator[Evidence]:
    other = {Lambda: MatrixSymbol("M", d, d), N: MatrixSymbol("K", d, d)}
    left, right = _equation_18()
    step = derivation.next_second_moment()
    goal = Lambda - other[Lambda], step - step.xreplace(other)
    statement = MatrixIdentity(goal, ((left, right), (left.xreplace(other), right.xreplace(other))))
    yield provers.identity("for a second solution M, with K = E[ΞMΞᵀ]", statement)


long_run = Section("long-run-covariance")


@long_run.checked(
    "",
    "Long-run covariance",
    "The lag covariances of the stationary chain add up to Σ = [[long-run-covariance]].",
    latex=r"\Sigma = [[long-run-covariance]]",
    assumptions=(LSA, STATIONARY, _STABLE),
    note="In the paper's last line, Λ stands for the stationary covariance. "
    "We did not compare the formula with its reference [20].",
    depends_on=["equation-18", "/lags", "/series"],
)
def _long_run(provers: Provers) -> Iterator[Evidence]:
    goal = expression("long-run-covariance/summed-lags"), expression("long-run-covariance")
    yield provers.identity("the summed lags, by (18)", MatrixIdentity(goal, (_equation_18(),), (A,), (eta,)))
    model = mixtures.lopsided()
    yield from _if_broken(model.compared("Σ", model.long_run_covariance, model.value(goal[1])))


@long_run.checked(
    "/lags",
    "Lag covariances",
    "Under the stationary law, cov(θ₀, θₖ) = [[lag-covariance]] for every k ≥ 0.",
    latex=r"\operatorname{cov}(\theta_0, \theta_k) = [[lag-covariance]]",
    assumptions=(LSA, STATIONARY),
    depends_on=["equation-18/mean"],
    trusts=_MEANS,
)
def _lags(provers: Provers) -> Iterator[Evidence]:
    lag, P = expression("lag-covariance"), MatrixSymbol("P", d, d)
    yield provers.identity("base case", MatrixIdentity((lag.subs(k, 0), Lambda)))
    power = min((part for part in lag.atoms(MatPow) if part.exp == k), key=str, default=MatPow(identity, k))
    present, following = lag.xreplace({power: P}), lag.xreplace({power: P @ power.base, k: k + 1})
    goal = derivation.next_lag_covariance().xreplace({derivation.earlier_lag: present}), following
    yield provers.identity("induction step from the update, with P for the k-th power", MatrixIdentity(goal))
    model = mixtures.lopsided()
    yield from _if_broken(model.compared("cov(θ₀, θ₂)", model.lag_covariance(2), model.value(lag, lag=2)))


@long_run.checked(
    "/series",
    "The sum over all lags",
    "The sum of the lag covariances in both directions is [[long-run-covariance/summed-lags]].",
    latex=r"\Sigma = [[long-run-covariance/summed-lags]]",
    assumptions=(LSA, STATIONARY, _STABLE),
    depends_on=["/lags"],
    trusts=("spectral radius",),
    typed_in="the lag covariances over k ≥ 0 have a sum K, which obeys K = Λ + K(I − ηA)ᵀ",
)
def _series(provers: Provers) -> Iterator[Evidence]:
    K = MatrixSymbol("K", d, d)
    shifted = (K, Lambda + derivation.next_lag_covariance().xreplace({derivation.earlier_lag: K}))
    goal = K + K.T - Lambda, expression("long-run-covariance/summed-lags")
    statement = MatrixIdentity(goal, (shifted, _SYMMETRIC), (A,), (eta,))
    yield provers.identity("with K for the sum over k ≥ 0", statement)


@long_run.checked(
    "/regression-noise",
    "The noise of Gaussian regression",
    "Here Ξ = xxᵀ − I, and E[ΞΛΞᵀ] = [[regression/multiplicative-noise]]. With e = y − xᵀθ*, "
    "the vector Aₜθ* − bₜ is −xe, so Σ* = E xxᵀ = I.",
    assumptions=(_REGRESSION,),
    trusts=("expectation", "Gaussian moments"),
)
def _regression_noise(provers: Provers) -> Iterator[Evidence]:
    x, e, trace = MatrixSymbol("x", d, 1), MatrixSymbol("e", 1, 1), Symbol("tau")
    gaussian = {(x, x.T): identity, (x, x.T, Lambda, x, x.T): Lambda + Lambda.T + trace * identity}
    deviation = x @ x.T - identity
    claimed = expression("regression/multiplicative-noise").xreplace({Trace(Lambda): trace})
    goal = expectation(deviation @ Lambda @ deviation.T, gaussian), claimed
    yield provers.identity("from Gaussian fourth moments, with τ = tr Λ", MatrixIdentity(goal, (_SYMMETRIC,)))
    drift = derivation.drift_at_solution().xreplace({Xi: deviation, xi: deviation @ theta_star + x @ e})
    yield provers.identity("with e = y − xᵀθ*, Aₜθ* − bₜ is −xe", MatrixIdentity((drift, -x @ e)))


@long_run.checked(
    "/regression",
    "Gaussian regression",
    "Λ = [[regression/stationary-covariance]] and Σ = [[regression/long-run-covariance]]. "
    "One step multiplies a covariance cI by [[regression/rate]] and adds η²I. "
    "That factor is below 1 exactly when η < [[regression/max-step]].",
    latex=r"\Lambda = [[regression/stationary-covariance]], "
    r"\quad \Sigma = [[regression/long-run-covariance]]",
    assumptions=(_REGRESSION, "for Λ and Σ, 0 < η < [[regression/max-step]]"),
    depends_on=["", "/regression-noise", "equation-18/uniqueness"],
)
def _regression(provers: Provers) -> Iterator[Evidence]:
    def at(formula: Any, covariance: Any) -> Any:
        noise = expression("regression/multiplicative-noise").xreplace({Lambda: covariance}).doit()
        return formula.xreplace({A: identity, Sigma_star: identity, Lambda: covariance, N: noise}).doit()

    covariance, rate, limit = (
        expression(f"regression/{n}") for n in ("stationary-covariance", "rate", "max-step")
    )
    c, nonzero = Symbol("c"), (eta, (limit - eta).together())
    left, right = _equation_18()
    goals = {
        "Λ solves (18)": (at(left, covariance), at(right, covariance)),
        "Σ": (
            at(expression("long-run-covariance"), covariance),
            expression("regression/long-run-covariance"),
        ),
        "one step": (at(derivation.next_second_moment(), c * identity), (rate * c + eta**2) * identity),
    }
    for what, goal in goals.items():
        yield provers.identity(what, MatrixIdentity(goal, nonzero=nonzero))
    yield provers.inequality("stable below the limit", less(abs(rate), 1), d >= 1, eta > 0, eta < limit)
    yield provers.inequality("and only there", less(eta, limit), d >= 1, eta > 0, rate < 1)
