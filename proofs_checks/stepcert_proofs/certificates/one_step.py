"""The entry for a one-step bound, as `verify` proves it."""

from typing import Any

from stepcert_proofs.certificates import codec
from stepcert_proofs.certificates.kind import Kind
from stepcert_proofs.kernel.checker import check_certificate, implication_of, terms_of
from stepcert_proofs.kernel.defined import definedness
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.rendering import Line, statement_lines


def write(certificate: Certificate) -> dict[str, Any]:
    return {
        "claim": certificate.claim.to_keys(),
        "witness": codec.written_point(certificate.witness),
        "arguments": codec.written_arguments(certificate.arguments),
        "defined": codec.written_defined(certificate.defined),
    }


def read(entry: Any) -> Certificate:
    statement = parse_claim(claim := Claim.from_keys(entry["claim"]))
    return Certificate(
        claim,
        codec.read_point(entry["witness"]),
        codec.read_arguments(implication_of(statement), entry["arguments"]),
        codec.read_defined(definedness(statement.variables, *terms_of(statement)), entry["defined"]),
    )


def restated(certificate: Certificate) -> list[Line]:
    return statement_lines(parse_claim(certificate.claim))


ONE_STEP = Kind("one-step", Certificate, write, read, check_certificate, restated)
