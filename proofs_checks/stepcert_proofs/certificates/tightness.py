"""The entries for what `rate` and `sharpest` prove beyond a one-step bound."""

from operator import index
from typing import Any

from stepcert_proofs.certificates import codec, one_step
from stepcert_proofs.certificates.kind import Kind
from stepcert_proofs.kernel import rates, steps
from stepcert_proofs.kernel.defined import definedness
from stepcert_proofs.kernel.rates import RateCertificate
from stepcert_proofs.kernel.steps import FailureCertificate, StepCertificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.rendering.tightness import failure_lines, rate_lines, step_lines


def _write_rate(certificate: RateCertificate) -> dict[str, Any]:
    return {
        "claim": certificate.claim.to_keys(),
        "bound": one_step.write(certificate.bound),
        "attained": codec.written_arguments(certificate.attained),
    }


def _read_rate(entry: Any) -> RateCertificate:
    claim = Claim.from_keys(entry["claim"])
    attained = codec.read_arguments(rates.attainment(parse_claim(claim)), entry["attained"])
    return RateCertificate(claim, one_step.read(entry["bound"]), attained)


def _write_step(certificate: StepCertificate) -> dict[str, Any]:
    return one_step.write(certificate.bound) | {
        "defined_at_any_step": codec.written_defined(certificate.defined),
        "edges": list(certificate.edges),
        "exception": codec.written_point(certificate.exception or {}),
        "necessary": codec.written_arguments(certificate.necessary),
        "finite": certificate.finite,
        "positive": codec.written_arguments(certificate.positive),
    }


def _read_step(entry: Any) -> StepCertificate:
    bound = one_step.read(entry)
    statement, edges, finite = (
        parse_claim(bound.claim),
        tuple(map(index, entry["edges"])),
        bool(entry["finite"]),
    )
    anywhere = definedness(statement.variables, *steps.terms_at_any_step(statement))
    positive, necessary = (
        codec.read_arguments(implication, entry[key]) if entry[key] else ()
        for key, implication in (
            ("positive", steps.positivity(statement, finite)),
            ("necessary", steps.necessity(statement, edges)),
        )
    )
    defined = codec.read_defined(anywhere, entry["defined_at_any_step"])
    return StepCertificate(
        bound, defined, edges, codec.read_point(entry["exception"]), necessary, finite, positive
    )


def _read_failure(entry: Any) -> FailureCertificate:
    return FailureCertificate(*one_step.read_fields(entry, steps.failure))


TIGHT_RATE = Kind("tight-rate", RateCertificate, _write_rate, _read_rate, rates.check_rate, rate_lines)
LARGEST_STEP = Kind("largest-step", StepCertificate, _write_step, _read_step, steps.check_step, step_lines)
FAILURE = Kind(
    "failure", FailureCertificate, one_step.write, _read_failure, steps.check_failure, failure_lines
)
