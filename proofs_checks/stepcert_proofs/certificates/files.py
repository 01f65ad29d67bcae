"""Certificates as JSON, in a versioned format."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stepcert_numerics.file_kinds import CERTIFICATE
from stepcert_numerics.saving import save
from stepcert_proofs.certificates import codec
from stepcert_proofs.kernel.checker import InvalidCertificateError, implication_of
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import evaluate, tidy
from stepcert_proofs.language.parsing import parse_value
from stepcert_proofs.language.statement import parse_claim
from stepcert_theory.errors import InputError

FORMAT, VERSION = "stepcert-certificate", 1
MAX_BYTES = 100_000_000


def to_entry(certificate: Certificate) -> dict[str, Any]:
    return {
        "claim": certificate.claim.to_keys(),
        "witness": {name: str(tidy(value)) for name, value in certificate.witness.items()},
        "arguments": [codec.written_argument(argument) for argument in certificate.arguments],
    }


def save_certificates(certificates: Sequence[Certificate], path: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, "certificates": [to_entry(c) for c in certificates]}
    save(path, CERTIFICATE, json.dumps(document, indent=1))


def read_entries(path: Path) -> list[Any]:
    """The file's certificates, not yet looked into."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_BYTES // 10**6} MB; save fewer certificates in one file"
        )
    mend = "make one with `stepcert verify ... --certificate FILE`"
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a certificate ({error}); {mend}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a certificate; {mend}")
    if document.get("version") != VERSION:
        raise InputError(
            f"{path} has format version {document.get('version')!r}, not {VERSION}; upgrade stepcert"
        )
    if not (isinstance(entries := document.get("certificates"), list) and entries):
        raise InputError(f"{path} holds no certificates; {mend}")
    return entries


def from_entry(entry: Any) -> Certificate:
    try:
        claim = Claim.from_keys(entry["claim"])
        ring = implication_of(parse_claim(claim)).ratios().ring
        witness = {
            name: evaluate(parse_value(text, (), "witness"), {}) for name, text in entry["witness"].items()
        }
        return Certificate(claim, witness, codec.Reader(ring).arguments(entry["arguments"]))
    except (ArithmeticError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InvalidCertificateError(f"the entry is damaged ({error})") from None
