"""Certificates as JSON, in a versioned format."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from stepcert_numerics.file_kinds import CERTIFICATE
from stepcert_numerics.saving import save
from stepcert_proofs.certificates.kind import Certified, Kind
from stepcert_proofs.certificates.lemmas import LEMMA, REFUTATION
from stepcert_proofs.certificates.one_step import ONE_STEP
from stepcert_proofs.certificates.tightness import FAILURE, LARGEST_STEP, TIGHT_RATE
from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.printing import worded
from stepcert_proofs.search.validation import prove_claim_defined
from stepcert_theory.errors import InputError

FORMAT, VERSION = "stepcert-certificate", 2
KINDS: tuple[Kind[Any], ...] = (ONE_STEP, TIGHT_RATE, LARGEST_STEP, FAILURE, LEMMA, REFUTATION)
MAX_BYTES = 100_000_000


def kind_of(certificate: Certified) -> Kind[Any]:
    return next(kind for kind in KINDS if type(certificate) is kind.holder)


def to_entry(certificate: Certified) -> dict[str, Any]:
    kind = kind_of(certificate)
    return {"kind": kind.name, **kind.write(certificate)}


def save_certificates(certificates: Sequence[Certified], path: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, "certificates": [to_entry(c) for c in certificates]}
    save(path, CERTIFICATE, json.dumps(document, indent=1))


def read_entries(path: Path) -> tuple[int, list[Any]]:
    """The file's version and its certificates, not yet looked into."""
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
    if document.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} has format version {document.get('version')!r}, not {VERSION}; upgrade stepcert"
        )
    if not (isinstance(entries := document.get("certificates"), list) and entries):
        raise InputError(f"{path} holds no certificates; {mend}")
    return document["version"], entries


def from_entry(entry: Any, version: int = VERSION) -> Certified:
    """An entry of version 1 comes back without `defined`, which `migrated` supplies."""
    try:
        if version == 1:
            entry = entry | {"kind": ONE_STEP.name, "defined": []}
        kinds = {kind.name: kind for kind in KINDS}
        if entry["kind"] not in kinds:
            raise InvalidCertificateError(f"its kind {entry['kind']!r} is unknown; upgrade stepcert")
        with worded():
            certificate: Certified = kinds[entry["kind"]].read(entry)
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InvalidCertificateError(f"the entry is damaged ({error})") from None
    return certificate


def migrated(certificate: Certified, version: int, deadline: Deadline) -> Certified:
    """Version 1 did not show that a claim is defined. The search does so now, for the kernel to check."""
    if version > 1:
        return certificate
    assert isinstance(certificate, Certificate)
    return replace(certificate, defined=prove_claim_defined(parse_claim(certificate.claim), deadline))
