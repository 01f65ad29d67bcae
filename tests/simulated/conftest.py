import pytest

from proofs_checks import simulated


@pytest.fixture(scope="session")
def simulations():
    return {name: simulated.run(name) for name in simulated.NAMES}
