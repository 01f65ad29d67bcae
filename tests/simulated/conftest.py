import pytest

from stepcert_proofs import simulated


@pytest.fixture(scope="session")
def simulations():
    return {name: simulated.run(name) for name in simulated.NAMES}
