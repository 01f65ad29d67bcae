"""The figures show the numbers of the checks."""

import io

import numpy as np
import pytest

from stepcert import InputError
from stepcert_proofs.simulated import plots, run
from stepcert_theory.formulas import replaced
from stepcert_theory.symbols import m


def drawn(figure):
    figure.savefig(io.BytesIO(), format="svg")
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)
    return {axes.get_title(): axes for axes in figure.axes}


def line(axes, label):
    return next(line for line in axes.lines if line.get_label() == label).get_data()


def points(axes):
    return axes.containers[0].lines[0].get_data()


def test_contraction(simulations):
    panels = drawn(plots.contraction_figure([*simulations.values()] * 2))
    assert len(panels) == 9
    axes = panels["Lemma B.2\nE‖θₜ − θ′ₜ‖², curvatures ±L"]
    t, paper = line(axes, "the paper's bound")
    eta = 0.99 / 17
    np.testing.assert_allclose(paper, (1 - eta) ** t)
    np.testing.assert_allclose(line(axes, "sharp bound")[1], (1 - 2 * eta + 4 * eta**2) ** t)
    assert list(points(axes)[1]) == [c.observed for c in simulations["lemma-B.2"].comparisons[: len(t)]]


def test_covariance(simulations):
    panels = list(drawn(plots.covariance_figure(simulations.values())).values())
    entries = [c for c in simulations["stationary-covariance"].comparisons if c.series == "Λ"]
    assert len(panels) == 6
    assert list(points(panels[0])[1]) == [c.observed for c in entries]
    assert [bar[0, 1] for bar in panels[0].collections[0].get_segments()] == [c.predicted for c in entries]


def test_every_statistic_of_a_limit_theorem_is_shown(simulations):
    axes = drawn(plots.brownian_figure(simulations.values()))["Theorem 3.2: SGD"]
    shown = np.concatenate([line.get_ydata() for line in axes.lines if line.get_label() == "simulated"])
    assert sorted(shown) == sorted(c.deviation for c in simulations["fclt-sgd"].comparisons)


def test_only_lemma_b3_has_steps_that_are_claimed_but_false():
    panels = list(drawn(plots.step_size_figure()).values())
    marked = ["claimed, but false" in axes.get_legend_handles_labels()[1] for axes in panels[:3]]
    assert marked == [False, False, True]
    eta, factor = (np.array(values, dtype=float) for values in points(panels[5]))
    np.testing.assert_allclose(factor, abs(1 - eta) + eta / 2)


def test_lemma_b3_is_shown_failing():
    one_state, swapping = drawn(plots.failure_figure()).values()
    for axes in (one_state, swapping):
        t, bound = line(axes, "the paper's bound")
        np.testing.assert_allclose(bound, 0.25**t)
        assert (line(axes, "the update")[1][1:] > bound[1:]).all()
    np.testing.assert_allclose(line(one_state, "the update")[1][:3], [1, 5 / 4, 13 / 16])
    np.testing.assert_allclose(line(swapping, "the update")[1], 1.25**t)


def test_nothing_to_draw(simulations):
    with replaced("lemma-B.1/max-step", -m):
        unusable = run("lemma-B.1")
    with pytest.raises(InputError, match="begins with lemma-"):
        plots.contraction_figure([simulations["regression"], unusable])
