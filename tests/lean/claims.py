"""The claims that these tests hand to Lean."""

import tomllib
from functools import cache
from pathlib import Path

from stepcert_proofs.language.claim import Claim
from stepcert_proofs.results.verify import verify_claim

HERE = Path(__file__).parent


def true_claims(*paths):
    tables = (table for path in paths for table in tomllib.loads(path.read_text(encoding="utf-8"))["claim"])
    return {table["name"]: table for table in tables if table.get("expect", "proved") == "proved"}


EXAMPLES = true_claims(*sorted((HERE.parents[1] / "examples").glob("*.claims.toml")))
UNUSUAL = true_claims(HERE / "unusual.claims.toml")


def certify(**keys):
    result = verify_claim(Claim.from_keys(keys))
    assert result.certificate, result
    return result.certificate


@cache
def certificate(name):
    return certify(**(EXAMPLES | UNUSUAL)[name])
