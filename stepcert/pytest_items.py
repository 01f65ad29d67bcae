"""A claim file as pytest sees it: one test a claim."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from stepcert.claims import verify
from stepcert.reading.claims import read_claims
from stepcert_proofs.language.lemma.claim import AnyClaim
from stepcert_theory.errors import InputError


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[ClaimItem]:
        try:
            claims = read_claims(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for claim in claims:
            yield ClaimItem.from_parent(self, name=claim.label, claim=claim)


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: AnyClaim, **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim

    def runtest(self) -> None:
        seconds = self.config.getoption("stepcert_time_limit")
        limit = {} if seconds is None else {"time_limit": seconds}
        try:
            result = verify(self.claim, lean=self.config.getoption("stepcert_lean"), **limit)
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if result.verdict != self.claim.expect:
            pytest.fail(
                f"expected {self.claim.expect}, but {result.verdict}\n\n{result.explanation}", pytrace=False
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
