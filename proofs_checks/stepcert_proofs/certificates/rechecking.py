"""Checking a saved file of certificates."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepcert_proofs.certificates.files import from_entry, kind_of, migrated, read_entries
from stepcert_proofs.certificates.kind import Certified
from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.polynomials import TooLargeError
from stepcert_proofs.notation.printing import worded
from stepcert_proofs.search.decide import UndecidedError
from stepcert_theory.errors import InputError


@dataclass(frozen=True)
class Entry:
    certificate: Certified | None  # None if it cannot even be read
    fault: str | None
    out_of_time: bool = False

    @property
    def valid(self) -> bool:
        return self.fault is None  # an error with an empty message is a fault too

    def __str__(self) -> str:
        if self.certificate is None:
            return f"not valid: {self.fault}"
        claim = self.certificate.claim
        failure = f"{'not checked' if self.out_of_time else 'not valid'}: {self.fault}. It claims:"
        outcome = "valid. It proves:" if self.valid else failure
        lines = (f"  {line.text}" for line in kind_of(self.certificate).statement(self.certificate))
        return "\n".join([f"{claim.label}: {outcome}", *lines])


@dataclass(frozen=True)
class Recheck:
    entries: tuple[Entry, ...]

    @property
    def valid(self) -> bool:
        return all(entry.valid for entry in self.entries)

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.entries))

    def to_json(self) -> dict[str, Any]:
        entries = [
            {"claim": e.certificate and e.certificate.claim.to_keys(), "valid": e.valid, "fault": e.fault}
            for e in self.entries
        ]
        return {"valid": self.valid, "certificates": entries}


def _rechecked(data: Any, version: int, deadline: Deadline) -> Entry:
    certificate = None
    try:
        with deadline.watching(), worded():
            certificate = from_entry(data, version)
            certificate = migrated(certificate, version, deadline)
            kind_of(certificate).check(certificate)
    except (InvalidCertificateError, InputError, TooLargeError, ArithmeticError, RecursionError) as error:
        return Entry(certificate, str(error))
    except (OutOfTimeError, UndecidedError) as error:
        return Entry(certificate, str(error), out_of_time=True)
    return Entry(certificate, None)


def recheck_file(path: Path, time_limit: float) -> Recheck:
    version, entries = read_entries(path)
    return Recheck(tuple(_rechecked(data, version, Deadline(time_limit)) for data in entries))
