"""Checking a saved file of certificates, with no solver."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from proofs_checks.certificates.checker import InvalidCertificateError, check_certificate
from proofs_checks.certificates.files import from_entry, read_entries
from proofs_checks.certificates.proofs import Certificate
from proofs_checks.claims.polynomials import TooLargeError


@dataclass(frozen=True)
class Entry:
    certificate: Certificate | None  # None if it cannot even be read
    fault: str | None


@dataclass(frozen=True)
class Recheck:
    entries: tuple[Entry, ...]

    @property
    def valid(self) -> bool:
        return not any(entry.fault for entry in self.entries)

    def __bool__(self) -> bool:
        return self.valid


def _rechecked(data: Any) -> Entry:
    certificate = None
    try:
        check_certificate(certificate := from_entry(data))
    except (InvalidCertificateError, TooLargeError, RecursionError) as error:
        return Entry(certificate, str(error))
    return Entry(certificate, None)


def recheck_file(path: Path) -> Recheck:
    return Recheck(tuple(map(_rechecked, read_entries(path))))
