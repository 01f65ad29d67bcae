"""Lean's time for a claim, for a lemma and for the paper. It has no peer."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest import mock

import stepcert
from benchmarks.timing import Row, seconds
from stepcert_proofs.ledger.lean_theorems import check_paper
from stepcert_proofs.rendering.lean import check_certificate

ROOT = Path(__file__).parents[1]


def accepted(*results):
    assert all(results), [result.reason for result in results]


def certificates_of(claims):
    results = (stepcert.verify(claim) for claim in claims if claim.expect == "proved")
    return [result.certificate for result in results if result.certificate]


def time_of(certificate):
    return seconds(lambda: accepted(check_certificate(certificate)), repeats=1)


def families():
    paths = sorted((ROOT / "examples").glob("*.claims.toml"))
    claims = [claim for path in paths for claim in stepcert.read_claims(path) if claim.family != "lemma"]
    for job in ("Lean: the paper, compiling the library first", "Lean: the paper"):
        yield Row(job, seconds(lambda: accepted(*check_paper().values()), repeats=1))
    times = [time_of(certificate) for certificate in certificates_of(claims)]
    yield Row(f"Lean: one of the {len(times)} true example claims, on average", sum(times) / len(times))
    yield Row("Lean: the slowest of them", max(times))


def lemmas():
    claims = stepcert.read_claims(ROOT / "tests" / "lemmas" / "known.toml")
    certificates = {certificate.claim.name: certificate for certificate in certificates_of(claims)}
    yield Row("Lean: a lemma, compiling the library first", time_of(certificates["descent lemma"]))
    times = [time_of(certificate) for certificate in certificates.values()]
    yield Row(f"Lean: the median of the {len(times)} known lemmas", median(times))
    yield Row("Lean: the slowest of the lemmas", max(times))
    for false in (claim for claim in claims if claim.expect == "refuted"):
        true = certificates.get(false.name.partition(":")[0])
        if true and true.claim.assume == false.assume:  # else the certificate names premises that are gone
            assert not check_certificate(replace(true, claim=false)), false.name


def run():
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, XDG_CACHE_HOME=empty):
        yield from families()
        yield from lemmas()
