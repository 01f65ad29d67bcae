"""The paper's results in Lean. Every formula in their statements is read from `theory`."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.rendering.lean import statements
from stepcert_proofs.rendering.lean.formulas import claim_text, in_a_ring, scalar
from stepcert_proofs.rendering.lean.proving import theorem_of
from stepcert_proofs.rendering.lean.running import TIME_LIMIT, LeanResult, Theorem, check_theorem
from stepcert_proofs.rendering.lean.sources import template
from stepcert_proofs.rendering.lean.syntax import mathematics
from stepcert_proofs.rendering.lean.toolchain import find_lean
from stepcert_proofs.results.verify import verify_claim
from stepcert_theory.derivation import next_second_moment
from stepcert_theory.errors import InputError
from stepcert_theory.formulas import formula


class _NoCertificateError(Exception):
    """The prover has nothing to hand to Lean."""


def _formula(name: str) -> Any:
    return formula(name).expression


def _claim(family: str, lemma: str, step: str | None = None, **bounds: str) -> Claim:
    """`step` is a comparison and the name of a limit on η; `bounds` name the rate and the offset."""
    keys = {key: claim_text(_formula(f"{lemma}/{name}")) for key, name in bounds.items()}
    if step:
        comparison, limit = step.split()
        keys["when"] = f"eta {comparison} {claim_text(_formula(f'{lemma}/{limit}'))}"
    return Claim.from_keys({"family": family, **keys})


def _proved(claim: Claim) -> Theorem:
    result = verify_claim(claim)
    if result.certificate is None:
        raise _NoCertificateError(f"its one-step bound is {result.verdict}, so there is no proof to check")
    return theorem_of(result.certificate)


def _written(name: str, **blanks: str) -> Theorem:
    statement, proof = template(name, field=statements.FIELD, **blanks).split("\n\n")
    return Theorem(statement, proof)


def _corollary(claim: Claim, name: str, **blanks: str) -> Theorem:
    return replace(_written(name, **blanks), preparation=_proved(claim).declared("one_step"))


def _scalars(lemma: str, *names: str) -> dict[str, str]:
    return {name.replace("-", "_"): scalar(_formula(f"{lemma}/{name}")) for name in names}


def _domain(statement: Statement) -> str:
    return mathematics(statement.domain)


def _moment_step() -> Claim:
    return _claim("sgd-moment", "lemma-B.1", "< max-step", rate="rate", offset="offset")


def _moment() -> Theorem:
    claim = _moment_step()
    hypotheses, _ = statements.hypotheses_and_conclusion(parse_claim(claim))
    update = statements.sgd_update("sample ξ x")
    return _corollary(
        claim, "lemma-B.1", hypotheses=hypotheses, update=update, **_scalars("lemma-B.1", "bound")
    )


def _sharp_contraction() -> Theorem:
    statement = parse_claim(claim := _claim("sgd-contraction", "lemma-B.2", rate="sharp-rate"))
    return _corollary(
        claim,
        "lemma-B.2-sharp",
        domain=_domain(statement),
        update=statements.sgd_update("grad x"),
        samples=statements.samples(statement),
        **_scalars("lemma-B.2", "sharp-rate", "rate", "sharp-max-step"),
    )


def _printed_q_learning() -> Theorem:
    claim = _claim("q-contraction", "lemma-B.3", "< printed-max-step", rate="rate")
    hypotheses, conclusion = statements.hypotheses_and_conclusion(parse_claim(claim))
    return _written("lemma-B.3", hypotheses=hypotheses, conclusion=conclusion)


def _sharp_q_learning() -> Theorem:
    claim = _claim("q-contraction", "lemma-B.3", rate="sharp-rate")
    return _corollary(
        claim,
        "lemma-B.3-sharp",
        domain=_domain(parse_claim(claim)),
        update=statements.q_update("reward", "next"),
        **_scalars("lemma-B.3", "sharp-rate", "rate", "max-step", "stable-step"),
    )


def _stationary_covariance() -> Theorem:
    equation = in_a_ring(_formula("equation-18"))
    return _written("equation-18", next_second_moment=in_a_ring(next_second_moment()), equation=equation)


def _long_run_covariance() -> Theorem:
    return _written(
        "long-run-covariance",
        equation=in_a_ring(_formula("equation-18")),
        summed_lags=in_a_ring(_formula("long-run-covariance/summed-lags")),
        long_run=in_a_ring(_formula("long-run-covariance")),
    )


# For lemma-B.3, which is false as printed, the theorem is its negation.
THEOREMS: dict[str, Callable[[], Theorem]] = {
    "equation-18": _stationary_covariance,
    "long-run-covariance": _long_run_covariance,
    "lemma-B.1": _moment,
    "lemma-B.1/one-step": lambda: _proved(_moment_step()),
    "lemma-B.2": lambda: _proved(_claim("sgd-contraction", "lemma-B.2", "< max-step", rate="rate")),
    "lemma-B.2/sharp": _sharp_contraction,
    "lemma-B.3": _printed_q_learning,
    "lemma-B.3/repaired": lambda: _proved(_claim("q-contraction", "lemma-B.3", "<= max-step", rate="rate")),
    "lemma-B.3/sharp": _sharp_q_learning,
}


def check_paper(labels: Iterable[str] | None = None, time_limit: float = TIME_LIMIT) -> dict[str, LeanResult]:
    """Lean's verdict on each of these labels that has a theorem; by default, on all that have one."""
    find_lean()
    labels = set(THEOREMS if labels is None else labels)
    results: dict[str, Future[LeanResult]] = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # z3 stays in this thread
        for label in (label for label in THEOREMS if label in labels):
            try:
                results[label] = pool.submit(check_theorem, THEOREMS[label](), time_limit)
            except (_NoCertificateError, InputError) as error:
                results[label] = pool.submit(LeanResult, "", str(error))
    return {label: result.result() for label, result in results.items()}
