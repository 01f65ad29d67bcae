"""The ways of getting evidence. Each turns a question into an `Evidence`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import sympy

from stepcert_proofs import simulated
from stepcert_proofs.kernel.matrices import checker
from stepcert_proofs.kernel.matrices.identity import MatrixCertificate, MatrixIdentity
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import describe
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.rendering import Line, Math
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.matrices import sum_of_terms
from stepcert_proofs.rendering.signs import sign_lines
from stepcert_proofs.results.verify import verify_claim
from stepcert_proofs.search.inequality import InequalityResult, decide_inequality
from stepcert_proofs.search.matrices import find_certificate
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError
from stepcert_theory.typesetting import latex, text


def equal(left: Any, right: Any) -> Any:
    """An equation that SymPy leaves for the prover to decide."""
    return sympy.Eq(left, right, evaluate=False)


def at_most(left: Any, right: Any) -> Any:
    return sympy.Le(left, right, evaluate=False)


def less(left: Any, right: Any) -> Any:
    return sympy.Lt(left, right, evaluate=False)


@dataclass
class Provers:
    seed: int
    time_limit: float
    _answers: dict[Any, Any] = field(default_factory=dict)  # several entries share a question

    def inequality(self, what: str, goal: Any, *assuming: Any) -> Evidence:
        """A fact about real numbers. If it fails, the argument fails, but no run of an update does."""
        details = _stated(text(goal), [text(condition) for condition in assuming])
        try:
            decision = self._once(
                (goal, assuming),
                lambda: decide_inequality(goal, assuming=assuming, time_limit=self.time_limit),
            )
        except InputError as error:
            return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {error}", details)
        if decision.verdict == Verdict.PROVED:
            return _proved(what, details, decision.arguments, decision, partial(_inequality_proof, decision))
        reason = f"it fails at {describe(decision.point)}" if decision.point is not None else decision.reason
        return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {reason}", details, source=decision)

    def one_step(self, family: str, when: Any, rate: Any = None, **keys: Any) -> Evidence:
        """A bound on one step of the update, from the assumptions on the loss, in any dimension."""
        shown = {"when": when, "rate": rate, "offset": keys.get("offset")}
        details = ("; ".join(f"{key} {text(value)}" for key, value in shown.items() if value is not None),)
        what = "one step in any dimension" + (f", {keys['assume']}" if "assume" in keys else "")
        try:
            claim = Claim.from_keys(
                {"family": family, "when": when, "rate": rate, "contracts": rate is None} | keys
            )
            result = self._once(repr(claim), lambda: verify_claim(claim, time_limit=self.time_limit))
        except InputError as error:
            return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {error}", details)
        if result.verdict == Verdict.REFUTED:
            return replayed(result.counterexample)
        if result.verdict == Verdict.PROVED:
            return _proved(what, details, result.certificate, result, result.reasons, result.rests_on)
        return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {result.reason}", details, source=result)

    def identity(self, what: str, identity: MatrixIdentity) -> Evidence:
        """A matrix identity in any dimension."""
        goal, *given = (f"{text(a)} = {text(b)}" for a, b in (identity.goal, *identity.given))
        given += [f"{text(matrix)} is invertible" for matrix in identity.invertible]
        details = _stated(goal, [*given, *(f"{text(scalar)} ≠ 0" for scalar in identity.nonzero)])
        reason = "no combination of the hypotheses was found that gives it"
        try:
            certificate = find_certificate(identity, self.time_limit)
        except TimeoutError:
            certificate, reason = None, "the search ran out of time; try a longer time limit"
        except checker.NotExpandable as error:
            certificate, reason = None, str(error)
        if certificate is None or not checker.accepts(identity, certificate):
            return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {reason}", details, source=identity)
        return _proved(what, details, certificate, identity, partial(_identity_proof, identity, certificate))

    def simulation(self, name: str) -> Evidence:
        run = self._once(name, lambda: simulated.run(name, self.seed))
        if run.agrees:
            return Evidence("simulation", Verdict.SUPPORTED, run.summary, source=run)
        return Evidence(
            "simulation", Verdict.UNDECIDED, f"the simulation disagrees: {run.summary}", source=run
        )

    def _once(self, question: Any, answer: Callable[[], Any]) -> Any:
        if question not in self._answers:
            self._answers[question] = answer()
        return self._answers[question]


def _stated(goal: str, given: list[str]) -> tuple[str, ...]:
    return (goal, f"given {', '.join(given)}") if given else (goal,)


def _proved(
    what: str,
    details: tuple[str, ...],
    certificate: Any,
    source: Any,
    proof: Callable[[], list[Line]],
    trusts: tuple[str, ...] = (),
) -> Evidence:
    return Evidence("certificate", Verdict.PROVED, what, details, certificate, None, source, trusts, proof)


def _inequality_proof(decision: InequalityResult) -> list[Line]:
    lines = list(sign_lines(decision.arguments or (), decision.implication.contexts()))
    return lines or [Line("With everything on one side, it is 0 or a hypothesis.")]


def _identity_proof(identity: MatrixIdentity, certificate: MatrixCertificate) -> list[Line]:
    if not certificate.terms:
        return [Line("Both sides expand to the same sum.")]
    used = sorted({term.hypothesis for term in certificate.terms})
    zeros = [(number + 1, *identity.hypotheses[number]) for number in used]
    names = [Line("Let ", _difference(*zero), ", which is 0.") for zero in zeros]
    return [*names, Line("The left side minus the right is ", sum_of_terms(certificate), ".")]


def _difference(number: int, left: Any, right: Any) -> Math:
    taken = "({})" if right.is_MatAdd else "{}"
    return Math(
        f"H{number} = {text(left)} − {taken.format(text(right))}",
        f"H_{number} = {latex(left)} - {taken.format(latex(right))}",
    )


def replayed(instance: Counterexample, *, admissible: Any = True) -> Evidence:
    """An exact replay refutes only if its instance meets the statement's conditions and breaks its bound."""
    if not (admissible and instance.breaks_the_claim):
        return Evidence("replay", Verdict.UNDECIDED, "the known counterexample does not break this statement")
    return Evidence(
        "replay", Verdict.REFUTED, "run in exact arithmetic", tuple(instance.lines()), None, instance
    )
