"""A saved refutation must not pass for that of a claim which holds."""

from dataclasses import replace

import pytest

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.refutation import check_refutation
from stepcert_proofs.language.lemma.claim import claim_from_keys
from stepcert_proofs.search.lemma.deciding import decide_lemma

# The only curvature is 1, so each step multiplies the squared distance by exactly 1/4.
HALVING = {
    "family": "lemma",
    "given": "eta == 1/2",
    "functions": "f",
    "vectors": "x xs",
    "assume": ["f is strongly_convex(1), smooth(1)", "xs minimizes f"],
    "update": "x - eta*f'(x)",
    "potential": "norm2(x - xs)",
    "rate": "1/5",
}
AUTO = {"potential": "auto", "measure": "norm2(x - xs)"}
CONTRACTS = {"rate": None, "contracts": True}


@pytest.mark.parametrize(
    ("found_with", "changes", "message"),
    [
        ({}, {"rate": "1/4"}, "does not break the lemma"),
        ({}, CONTRACTS, "some rate below 1 holds"),
        ({}, AUTO, "cannot rule out every potential"),
        (AUTO, {"rate": "1/4"}, "does not grow faster"),
        (AUTO, CONTRACTS, "does not grow faster"),
        (AUTO, {"find": "c", "offset": "c"}, "does not grow faster"),
    ],
)
def test_a_refutation_serves_no_other_claim(found_with, changes, message):
    refutation = decide_lemma(claim_from_keys(HALVING | found_with), Deadline(120))
    assert check_refutation(refutation).breaks_the_claim
    with pytest.raises(InvalidCertificateError, match=message):
        check_refutation(replace(refutation, claim=claim_from_keys(HALVING | found_with | changes)))
