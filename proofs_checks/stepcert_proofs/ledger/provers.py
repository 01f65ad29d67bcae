"""The ways of getting evidence. Each turns a question into an `Evidence`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import sympy

from stepcert_proofs import simulated
from stepcert_proofs.kernel.matrices import checker
from stepcert_proofs.kernel.matrices.identity import MatrixIdentity
from stepcert_proofs.language.exact import describe
from stepcert_proofs.language.families import LEMMA
from stepcert_proofs.language.lemma.claim import claim_from_keys
from stepcert_proofs.ledger import writing
from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.lean.formulas import claim_text
from stepcert_proofs.results.verify import Result, verify_claim
from stepcert_proofs.search.inequality import InequalityResult, decide_inequality
from stepcert_proofs.search.matrices import find_certificate
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError
from stepcert_theory.typesetting import text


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
        details = writing.details(writing.in_words(goal), [*map(writing.in_words, assuming)])
        try:
            decision = self._once((goal, assuming), lambda: self._decided(goal, assuming))
        except InputError as error:
            return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {error}", details)
        if decision.verdict != Verdict.PROVED:
            failed = decision.point is not None and f"it fails at {describe(decision.point)}"
            summary = f"{what}: {failed or decision.reason}"
            return Evidence("certificate", Verdict.UNDECIDED, summary, details, source=decision)
        return replace(
            _proved(what, details, decision.arguments, decision),
            write_statement=partial(writing.inequality, goal, assuming),
            write_proof=partial(writing.inequality_proof, decision, (goal, *assuming)),
        )

    def _decided(self, goal: Any, assuming: tuple[Any, ...]) -> InequalityResult:
        wanted, *assumed = map(writing.in_letters, (goal, *assuming))
        return decide_inequality(wanted, assuming=assumed, time_limit=self.time_limit)

    def one_step(self, family: str, when: Any, rate: Any = None, **keys: Any) -> Evidence:
        """A bound on one step of the update, from the assumptions on the loss, in any dimension."""
        shown = {"when": when, "rate": rate, "offset": keys.get("offset")}
        shown = {key: value for key, value in shown.items() if value is not None}
        details = ("; ".join(f"{key} {text(value)}" for key, value in shown.items()),)
        what = "one step in any dimension" + (f", {keys['assume']}" if "assume" in keys else "")
        keys |= {"family": family, "contracts": rate is None}
        keys |= {key: claim_text(value) for key, value in shown.items()}
        return self._claim(what, details, keys, verify_claim)

    def lemma(self, what: str, **keys: Any) -> Evidence:
        """A general lemma about vectors, gradients and draws, in any dimension."""
        from stepcert_proofs.results.lemma import verify_lemma  # it brings in NumPy and Clarabel

        given = [line for key in ("assume", "steps") for line in keys.get(key, ())]
        given += [keys[key] for key in ("given", "when") if key in keys]
        details = writing.details(keys["show"], given)
        return self._claim(what, details, keys | {"family": LEMMA}, verify_lemma)

    def _claim(
        self, what: str, details: tuple[str, ...], keys: dict[str, Any], verify: Callable[..., Result]
    ) -> Evidence:
        try:
            claim = claim_from_keys(keys)
            result = self._once(repr(claim), lambda: verify(claim, self.time_limit))
        except InputError as error:
            return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {error}", details)
        if result.verdict == Verdict.REFUTED:
            return replayed(result.counterexample)
        if result.verdict != Verdict.PROVED:
            summary = f"{what}: {result.reason}"
            return Evidence("certificate", Verdict.UNDECIDED, summary, details, source=result)
        return replace(
            _proved(what, details, result.certificate, result),
            trusts=result.rests_on,
            write_statement=result.statement,
            write_proof=result.reasons,
        )

    def identity(self, what: str, identity: MatrixIdentity) -> Evidence:
        """A matrix identity in any dimension."""
        goal, *given = (f"{text(a)} = {text(b)}" for a, b in (identity.goal, *identity.given))
        given += [f"{text(matrix)} is invertible" for matrix in identity.invertible]
        details = writing.details(goal, [*given, *(f"{text(scalar)} ≠ 0" for scalar in identity.nonzero)])
        reason = "no combination of the hypotheses was found that gives it"
        try:
            certificate = find_certificate(identity, self.time_limit)
        except TimeoutError:
            certificate, reason = None, "the search ran out of time; try a longer time limit"
        except checker.NotExpandable as error:
            certificate, reason = None, str(error)
        if certificate is None or not checker.accepts(identity, certificate):
            return Evidence("certificate", Verdict.UNDECIDED, f"{what}: {reason}", details, source=identity)
        return replace(
            _proved(what, details, certificate, identity),
            write_statement=partial(writing.identity, identity),
            write_proof=partial(writing.identity_proof, identity, certificate),
        )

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


def _proved(what: str, details: tuple[str, ...], certificate: Any, source: Any) -> Evidence:
    return Evidence("certificate", Verdict.PROVED, what, details, certificate, source=source)


def replayed(instance: Counterexample, *, admissible: Any = True) -> Evidence:
    """An exact replay refutes only if its instance meets the statement's conditions and breaks its bound."""
    if not (admissible and instance.breaks_the_claim):
        return Evidence("replay", Verdict.UNDECIDED, "the known counterexample does not break this statement")
    return Evidence(
        "replay", Verdict.REFUTED, "run in exact arithmetic", tuple(instance.lines()), None, instance
    )
