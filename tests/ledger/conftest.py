import pytest

import stepcert


@pytest.fixture(scope="session")
def ledger():
    return stepcert.check()
