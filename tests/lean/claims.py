"""The claims that these tests hand to Lean."""

import tomllib
from functools import cache
from pathlib import Path

import stepcert
from stepcert_proofs.language.lemma.claim import claim_from_keys

HERE = Path(__file__).parent


def true_claims(*paths):
    tables = (table for path in paths for table in tomllib.loads(path.read_text(encoding="utf-8"))["claim"])
    return {table["name"]: table for table in tables if table.get("expect", "proved") == "proved"}


EXAMPLES = true_claims(*sorted((HERE.parents[1] / "examples").glob("*.claims.toml")))
UNUSUAL = true_claims(HERE / "unusual.claims.toml")
KNOWN = HERE.parent / "lemmas" / "known.toml"
LEMMAS = true_claims(KNOWN, HERE / "unusual-lemmas.toml")


def certify(**keys):
    result = stepcert.verify(claim_from_keys(keys))
    assert result.certificate, result
    return result.certificate


@cache
def certificate(name):
    return certify(**(EXAMPLES | UNUSUAL | LEMMAS)[name])
