"""The paper's tables, at its own numbers of replications."""

import csv
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import stepcert
from stepcert_numerics.experiments import published
from stepcert_numerics.experiments.predictions import mean_bridge_norm
from stepcert_numerics.experiments.settings import PAPER


@pytest.fixture(scope="module")
def results():
    return stepcert.reproduce()


def table(results, number):
    return results.tables[number - 4]


def test_every_printed_cell_is_recomputed_once(results):
    keys = Counter((c.table, c.eta, c.n, c.method, c.quantity) for c in results.cells)
    assert keys == Counter(published.printed_cells().keys())
    assert len(keys) == 498


def require_the_known_findings(results):
    assert len(results.agreements) >= 485
    flagged = {(c.table, c.eta, c.method, c.quantity) for c in results.disagreements if c.n >= 80_000}
    assert flagged >= {(7, eta, "random-scaling", "coverage_optimum") for eta in (0.01, 0.1)}


def test_nearly_all_cells_agree_and_the_swapped_rows_do_not(results):
    require_the_known_findings(results)
    assert any("η = 0.01 and η = 0.1 look swapped" in note for note in table(results, 7).notes)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 6))
def test_the_findings_hold_for_other_seeds(seed):
    require_the_known_findings(stepcert.reproduce(seed=seed))


def test_one_rule_decides_every_cell(results):
    for cell in results.cells:
        assert cell.agrees == (abs(cell.value - cell.published) <= cell.tolerance)
    assert published.coverage_tolerance(94, 1000, 96, 1000, 0) == pytest.approx(3 * math.sqrt(95 * 5 / 500))
    assert published.length_tolerance(0.01, 200, 0.01, 200) == pytest.approx(0.004)


def test_the_rule_catches_a_wrong_setting(monkeypatch):
    monkeypatch.setitem(PAPER, 8, replace(PAPER[8], model=stepcert.grid_world(2.5)))
    lengths = [cell for cell in stepcert.reproduce(8).disagreements if cell.quantity == "length"]
    assert len(lengths) > 15


@pytest.mark.parametrize(
    ("number", "means", "their_error"),
    [
        (6, [0.2013, 0.2058, 0.2118], 0.0003),
        (7, [0.0509, 0.0550, 0.0613], 0.0003),
        (8, [3.127, 3.197, 3.385], 0.001),
        (9, [3.488, 4.972, 7.541], 0.003),
    ],
)
def test_stationary_means_match_an_independent_simulation(results, number, means, their_error):
    for ours, theirs in zip(table(results, number).stationary_means, means, strict=True):
        assert abs(ours.value - theirs) < 5 * math.hypot(ours.standard_error, their_error)
        # The length of an interval implies the long-run variance, and so the error of 32 longer runs.
        length = [cell for cell in table(results, number).cells if cell.eta == ours.eta][-1]
        deviation = length.value * math.sqrt(length.n) / (2 * 6.75 * mean_bridge_norm())
        implied = deviation / math.sqrt(32 * 2 * max(length.n, 25_000))
        assert abs(ours.standard_error / implied - 1) < 5 / math.sqrt(2 * 31)


def test_linear_regression_has_an_exact_mean_and_the_length_that_theory_predicts(results):
    for number, d in ((4, 5), (5, 20)):
        linear = table(results, number)
        assert {(mean.value, mean.standard_error) for mean in linear.stationary_means} == {(1 / d, 0)}
        for row in linear.rows():
            if row.quantity == "length":
                cell, variance = row.cells[-1], 1 + row.eta * (d + 1) / (2 - row.eta * (d + 2))
                if row.method == "random-scaling":  # the only one without a bias of smoothing
                    assert abs(cell.value - cell.predicted) < 5 * cell.standard_error
                else:
                    assert cell.predicted == pytest.approx(2 * 1.96 * math.sqrt(variance / cell.n))


def test_the_mean_norm_of_a_brownian_bridge():
    terms = np.random.default_rng(0).normal(size=(100_000, 30)) ** 2 / (np.pi * np.arange(1, 31)) ** 2
    norms = np.sqrt(terms.sum(axis=1) + 1 / (np.pi**2 * 30.5))
    assert abs(mean_bridge_norm() - norms.mean()) < 5 * norms.std() / math.sqrt(len(norms))


def test_table_5_explains_its_missing_step_size_and_its_misprint(results):
    notes = " ".join(table(results, 5).notes)
    assert "omits η = 0.1: second moments diverge, as they do from η = 0.09091 on" in notes
    assert "printed with 94.8 is 0.007, but that rate has 0.702" in notes


def test_the_text_shows_each_disagreement_twice(results):
    text, count = str(results), len(results.disagreements)
    assert f"{498 - count} of 498 cells agree" in text
    assert text.count(" ✗") == count + 1  # and once in the legend
    assert text.count(": printed ") == count


def test_the_files(results, tmp_path):
    written = results.save(tmp_path / "new" / "folder")
    folder = written[0].parent
    assert set(written) == set(folder.iterdir())
    with (folder / "cells.csv").open(encoding="utf-8") as file:
        assert [float(row["value"]) for row in csv.DictReader(file)] == [c.value for c in results.cells]
    for number in (1, 2, 3):
        assert (folder / f"figure-{number}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / f"figure-{number}.pdf").read_bytes().startswith(b"%PDF")
    for each in results.tables:
        latex = (folder / f"table-{each.setting.table}.tex").read_text(encoding="utf-8")
        assert latex.startswith(each.latex()) and latex.isascii()
        assert latex.count(r"^\dagger") == sum(not cell.agrees for cell in each.cells)


def test_a_figure_plots_the_cells(results):
    lengths = [row for row in table(results, 8).rows() if row.quantity == "length"]
    drawn = [list(line.get_ydata()) for line in table(results, 8).figure().axes[2].lines]
    assert drawn[::2] == [[cell.value for cell in row.cells] for row in lengths]
    assert drawn[1::2] == [[cell.published for cell in row.cells] for row in lengths]


def test_the_bias_of_logistic_regression_predicts_the_coverage_of_the_optimum(results):
    """To first order in η, which is allowed 3 points beside the Monte Carlo error."""
    for number in (6, 7):
        cells = [cell for cell in table(results, number).cells if cell.quantity == "coverage_optimum"]
        assert all(abs(cell.value - cell.predicted) < 3 + 4 * cell.standard_error for cell in cells)
        longest = {cell.eta: cell.predicted for cell in cells if cell.method == "random-scaling"}
        assert longest[0.1] < 90 < 92 < longest[0.01]
