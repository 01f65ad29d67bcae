from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stepcert
from tests.prover.oracle import assert_replays, random_slack, value, worst_slack
from tests.prover.random_claims import random_claim

ROUNDING = 1e-11


def checked_verdict(claim, time_limit):
    result = stepcert.verify(
        claim.keys["family"], time_limit=time_limit, **{k: v for k, v in claim.keys.items() if k != "family"}
    )
    if result.verdict == "refuted":
        assert_replays(claim.keys, result.counterexample.to_json())
    if result.verdict == "proved":
        rng = np.random.default_rng(0)
        for point in claim.points:
            for share in (1 - 1e-12, rng.random()):
                p = point | {"eta": share * value(claim.limit, point)}
                assert worst_slack(claim.keys, p) > -ROUNDING, (claim.keys, p)
                assert random_slack(claim.keys, p, rng) > -ROUNDING, (claim.keys, p)
    return result.verdict


def test_no_instance_breaks_a_proved_claim_and_refutations_replay():
    verdicts = Counter()

    @given(st.integers(10**6, 2 * 10**6))
    def check(seed):
        verdicts[checked_verdict(random_claim(seed), time_limit=5)] += 1

    check()
    # An undecided claim tests nothing.
    assert verdicts["proved"] and verdicts["refuted"] and verdicts["undecided"] <= 0.1 * verdicts.total()


def test_the_oracle_sees_a_claim_that_is_false_by_one_in_a_million():
    keys = {"family": "sgd-contraction", "assume": "convex-samples", "rate": "1 - eta*m"}
    assert worst_slack(keys, {"m": 0.5, "L": 1.0, "eta": 1 + 1e-6}) < -ROUNDING
    assert worst_slack(keys, {"m": 0.5, "L": 1.0, "eta": 1.0}) > -ROUNDING


@pytest.mark.slow
def test_two_thousand_claims():
    claims = [random_claim(seed) for seed in range(2000)]
    verdicts = Counter(checked_verdict(claim, time_limit=5) for claim in claims)
    near = sum(abs(claim.margin) <= 0.01 for claim in claims)
    print(dict(verdicts), f"{near} within 1% of their threshold")
    assert min(verdicts["proved"], near) >= len(claims) / 3
    assert verdicts["undecided"] <= 0.05 * len(claims)
