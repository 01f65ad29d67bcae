"""The entry for a one-step bound, as `verify` proves it."""

from collections.abc import Callable
from typing import Any

from stepcert_proofs.certificates import codec
from stepcert_proofs.certificates.kind import Kind
from stepcert_proofs.kernel.checker import check_certificate, implication_of, terms_of
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.defined import definedness
from stepcert_proofs.kernel.proofs import Arguments, Certificate
from stepcert_proofs.kernel.steps import FailureCertificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.rendering import Line, statement_lines


def write(certificate: Certificate | FailureCertificate) -> dict[str, Any]:
    return {
        "claim": certificate.claim.to_keys(),
        "witness": codec.written_point(certificate.witness),
        "arguments": codec.written_arguments(certificate.arguments),
        "defined": codec.written_defined(certificate.defined),
    }


def read_fields(
    entry: Any, shown: Callable[[Statement], Implication]
) -> tuple[Claim, Point, Arguments, tuple[Arguments, ...]]:
    statement = parse_claim(claim := Claim.from_keys(entry["claim"]))
    return (
        claim,
        codec.read_point(entry["witness"]),
        codec.read_arguments(shown(statement), entry["arguments"]),
        codec.read_defined(definedness(statement.variables, *terms_of(statement)), entry["defined"]),
    )


def read(entry: Any) -> Certificate:
    return Certificate(*read_fields(entry, implication_of))


def restated(certificate: Certificate) -> list[Line]:
    return statement_lines(parse_claim(certificate.claim))


ONE_STEP = Kind("one-step", Certificate, write, read, check_certificate, restated)
