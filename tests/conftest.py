import os

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from stepcert.cli import app
from stepcert_theory.errors import InputError

# Parallel workers fill the cores already, and BLAS threads that wait for one spin.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest_plugins = ["pytester"]

# No deadline: the first example may wait for Numba to compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("lean"):
        from stepcert_proofs.rendering.lean import find_lean

        try:
            find_lean()
        except InputError as error:
            pytest.skip(str(error))


@pytest.fixture
def cli():
    """Run a command in this process; the result has exit_code, stdout and stderr."""

    def run(*arguments, input=None):
        return CliRunner().invoke(app, [str(a) for a in arguments], input=input, catch_exceptions=False)

    return run
