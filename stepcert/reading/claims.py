"""Reading a claim file."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from stepcert.reading.documents import read_toml
from stepcert_proofs.language.lemma.claim import AnyClaim, LemmaClaim, claim_from_keys
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.results.restating import offering_a_lemma
from stepcert_theory.errors import InputError, located

MOST_MEGABYTES = 4


def read_claims(path: str | PathLike[str]) -> list[AnyClaim]:
    """The `[[claim]]` tables of a TOML file. One without a name is called claim-N, by its place."""
    with located(path):
        document = read_toml(
            Path(path),
            MOST_MEGABYTES,
            "split it into several files",
            'start each claim with [[claim]], and put text in straight quotes, as in when = "eta <= 1/L"',
            parse_float=str,  # 0.1 stays exactly 1/10
        )
        return [_claim(table, number) for number, table in enumerate(_tables(document), start=1)]


def _tables(document: dict[str, Any]) -> list[dict[str, Any]]:
    tables = []
    for key, value in document.items():
        found = value if isinstance(value, list) else [value]
        if key.lower() != "claim" or not all(isinstance(table, dict) for table in found):
            raise InputError(f"{key!r} stands outside a claim; start each claim with a line [[claim]]")
        tables += found
    if not tables:
        raise InputError("it holds no claims; start each one with a line [[claim]]")
    return tables


def _claim(table: dict[str, Any], number: int) -> AnyClaim:
    name = f" ({table['name']!r})" if "name" in table else ""
    with located(f"claim {number}{name}"), offering_a_lemma(table):
        claim = claim_from_keys(table)
        (sketch if isinstance(claim, LemmaClaim) else parse_claim)(claim)  # type: ignore[arg-type]
    return replace(claim, name=claim.name or f"claim-{number}")
