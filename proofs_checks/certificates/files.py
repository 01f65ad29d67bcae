"""Certificates as JSON, in a versioned format."""

import json
import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from flint import fmpq, fmpq_mpoly_ctx

from numerics.saving import replacing
from proofs_checks.certificates.checker import InvalidCertificateError, implication_of
from proofs_checks.certificates.proofs import Argument, Certificate, Proof
from proofs_checks.claims.claim import Claim
from proofs_checks.claims.exact import evaluate, tidy
from proofs_checks.claims.parsing import parse_value
from proofs_checks.claims.polynomials import Poly
from proofs_checks.claims.statement import parse_claim
from theory.errors import InputError

FORMAT, VERSION = "stepcert-certificate", 1
MAX_BYTES = 100_000_000

_RULES = {
    kind: {rule.__name__.lower(): rule for rule in get_args(union)}
    for kind, union in (("Proof", Proof), ("Argument", Argument))
}
_NUMBER = re.compile(r"[0-9]+(/[1-9][0-9]*)?")
_POWER = re.compile(r"(\w+)(?:\^([0-9]{1,3}))?")


def _encoded(node: Any) -> Any:
    if isinstance(node, tuple):
        return [_encoded(item) for item in node]
    if isinstance(node, Poly):
        return str(node)
    return {"rule": type(node).__name__.lower()} | {
        f.name: _encoded(getattr(node, f.name)) for f in fields(node)
    }


def to_entry(certificate: Certificate) -> dict[str, Any]:
    return {
        "claim": certificate.claim.to_keys(),
        "witness": {name: str(tidy(value)) for name, value in certificate.witness.items()},
        "arguments": _encoded(certificate.arguments),
    }


def save_certificates(certificates: Sequence[Certificate], path: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, "certificates": [to_entry(c) for c in certificates]}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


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


def _poly(written: str, ring: fmpq_mpoly_ctx) -> Poly:
    """A sum of monomials, as FLINT prints it."""
    terms: dict[tuple[int, ...], fmpq] = {}
    for term in written.replace(" - ", " + -").split(" + "):
        coefficient, exponents = fmpq(-1 if term.startswith("-") else 1), [0] * ring.nvars()
        for factor in term.removeprefix("-").split("*"):
            if _NUMBER.fullmatch(factor):
                coefficient *= fmpq(factor)
            elif power := _POWER.fullmatch(factor):
                exponents[ring.names().index(power[1])] += int(power[2] or 1)
            else:
                raise ValueError(f"{factor!r} is not a number or a power")
        terms[tuple(exponents)] = terms.get(tuple(exponents), fmpq(0)) + coefficient
    return ring.from_dict(terms)


def _decoded(data: Any, kind: str, ring: fmpq_mpoly_ctx) -> Any:
    """`kind` is the annotation of the field that is being read."""
    if kind == "Poly":
        return _poly(data, ring)
    if kind.startswith("tuple["):
        if not data:
            raise ValueError("an empty list")
        return tuple(
            _decoded(item, kind.removeprefix("tuple[").removesuffix(", ...]"), ring) for item in data
        )
    rule = _RULES[kind][data["rule"]]
    return rule(*(_decoded(data[field.name], str(field.type), ring) for field in fields(rule)))


def from_entry(entry: Any) -> Certificate:
    try:
        claim = Claim.from_keys(entry["claim"])
        ring = implication_of(parse_claim(claim)).ratios().ring
        witness = {
            name: evaluate(parse_value(text, (), "witness"), {}) for name, text in entry["witness"].items()
        }
        return Certificate(claim, witness, _decoded(entry["arguments"], "tuple[Argument, ...]", ring))
    except (ArithmeticError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InvalidCertificateError(f"the entry is damaged ({error})") from None
