import math
from dataclasses import replace
from functools import partial

import pytest

from benchmarks import coverage
from stepcert_numerics.experiments.settings import PAPER

pytestmark = pytest.mark.filterwarnings("ignore::stepcert.inference.IntervalWarning")


def test_the_defaults_keep_their_level_on_a_run_of_sgd():
    setting, runs = replace(PAPER[4], etas=(0.01,), ns=(10_000,)), 800
    at_the_mean, beside_it = (
        coverage.percentages(partial(coverage.outcomes, setting, [target]), runs)[0, 0, :3]
        for target in (0.2, 0.23)
    )
    error = 100 * math.sqrt(0.95 * 0.05 / runs)
    assert at_the_mean == pytest.approx(95, abs=4.5 * error)
    assert (beside_it < 95 - 9 * error).all()


@pytest.mark.slow
@pytest.mark.parametrize("table", PAPER)
def test_coverage_in_the_papers_settings(table):
    assert coverage.print_coverage(PAPER[table], 4000)


@pytest.mark.slow
def test_extrapolation_cancels_the_bias_of_logistic_regression():
    alone, shared, apart = coverage.percentages(partial(coverage.extrapolated, PAPER[7], 0.05), 4000)
    assert alone < 90
    assert min(shared, apart) >= coverage.EXTRAPOLATED_GOAL
