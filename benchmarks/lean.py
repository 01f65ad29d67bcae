"""Lean's time for a claim and for the paper. It has no peer."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import stepcert
from benchmarks.timing import Row, seconds
from stepcert_proofs.ledger.lean_theorems import check_paper
from stepcert_proofs.rendering.lean import check_certificate

EXAMPLES = Path(__file__).parents[1] / "examples"


def accepted(*results):
    assert all(results), [result.reason for result in results]


def run():
    claims = [
        claim for path in sorted(EXAMPLES.glob("*.claims.toml")) for claim in stepcert.read_claims(path)
    ]
    certificates = [result.certificate for result in map(stepcert.verify, claims) if result.certificate]
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, XDG_CACHE_HOME=empty):
        for job in ("Lean: the paper, compiling the library first", "Lean: the paper"):
            yield Row(job, seconds(lambda: accepted(*check_paper().values()), repeats=1))
    times = [seconds(lambda c=c: accepted(check_certificate(c)), repeats=1) for c in certificates]
    yield Row(f"Lean: one of the {len(times)} true example claims, on average", sum(times) / len(times))
    yield Row("Lean: the slowest of them", max(times))
