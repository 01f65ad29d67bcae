"""Runs on which the method itself is slower than a rate."""

from fractions import Fraction

import numpy as np
import pytest

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.growth import check_growth
from stepcert_proofs.kernel.lemma.sets import Box
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.rendering.lemma.instances import told_growth
from stepcert_proofs.search.lemma.instances import find_growth
from tests.lemmas.building import HALVES, HUBER, NAMES, exact, instance, lemma, line

AUTO = {"family": "lemma", "potential": "auto", "measure": "norm2(x - xs)", "rate": "1/10"}
SMOOTH = {
    "functions": "f",
    "vectors": "x w xs",
    "assume": "f is strongly_convex(1/10), smooth(1); xs minimizes f",
}
MONOTONE = {
    "operators": "F",
    "vectors": "x w xs",
    "assume": "F is strongly_monotone(1/10), lipschitz(1); F(xs) = 0",
}


def recursion(**keys):
    return sketch(LemmaClaim.from_keys(AUTO | keys))


def descent(**keys):
    return recursion(**NAMES | {"update": {"x": "x - eta*f'(x, i)"}} | keys)


def heavy_ball(momentum, curvature, eta):
    return max(abs(np.roots([1, eta * curvature - 1 - momentum, momentum]))) ** 2


FACTORS = {
    "an exact factor": (SMOOTH, {"x": "x + (x - w)/5 - eta*f'(x)", "w": "x"}, "3/2", 0.64),
    "an irrational one": (
        SMOOTH,
        {"x": "x + (x - w)/10 - eta*f'(x)", "w": "x"},
        "1",
        heavy_ball(0.1, 0.1, 1),
    ),
    "complex roots": (SMOOTH, {"x": "x + (x - w)/2 - eta*f'(x)", "w": "x"}, "1", 0.5),
    "a triple root": (
        SMOOTH | {"steps": "y = x + (1 - sqrt(1/10))/(1 + sqrt(1/10))*(x - w)"},
        {"x": "y - eta*f'(y)", "w": "x"},
        "1",
        (1 - 0.1**0.5) ** 2,
    ),
    "a state that is not measured": (SMOOTH, {"x": "x - eta*f'(x)", "w": "2*w"}, "1", 0.81),
    "a rotation": (MONOTONE, {"x": "x - eta*F(x)"}, "1/2", 1 - 0.1 + 0.25),
    "a coin": (SMOOTH, {"x": "choice(1/2, x - eta*f'(x), x)"}, "1", 0.905),
    "samples": (
        SMOOTH
        | {"draws": "i", "assume": "f is strongly_convex(1/10); each sample of f is convex, smooth(1)"},
        {"x": "x - eta*f'(x, i)"},
        "1",
        0.9,
    ),
}


@pytest.mark.parametrize(("keys", "update", "eta", "known"), FACTORS.values(), ids=FACTORS)
def test_the_factor_is_the_known_one_and_never_above_it(keys, update, eta, known):
    stated = recursion(**keys, update=update)
    found = find_growth(stated, [{"eta": Fraction(eta)}], Deadline(30))
    assert known - 1e-7 <= found.factor <= known + 1e-15
    assert found.breaks_the_claim
    assert check_growth(stated, found.instance, found.factor) == found
    assert (
        "So no potential that is at least norm2(x - xs) has the rate 1/10."
        in told_growth(stated, found).lines()
    )


def test_of_several_points_one_that_breaks_the_claim_is_taken():
    stated = recursion(**SMOOTH, update={"x": "x - eta*f'(x)"}, rate="1")
    found = find_growth(stated, [{"eta": Fraction(n)} for n in (1, 2, 3)], Deadline(30))
    assert (found.parameters, found.rules_out_contraction) == ({"eta": 3}, True)
    assert told_growth(stated, found, contracts=True).lines()[-1].endswith("contracts.")


def test_a_true_rate_gets_a_lower_bound_and_no_refutation():
    stated = recursion(**SMOOTH, update={"x": "x - eta*f'(x)"}, rate="0.81")
    story = told_growth(stated, found := find_growth(stated, [{"eta": Fraction(1)}], Deadline(30)))
    assert not found.breaks_the_claim
    assert not story.breaks_the_claim
    assert story.lines()[-2:] == [
        "Each step multiplies it by exactly 81/100.",
        "So no potential that is at least norm2(x - xs) has a smaller rate.",
    ]


@pytest.mark.parametrize(
    "stated",
    [lemma(), descent(find="c", rate="c"), descent(assume="x minimizes f"), descent(measure="-norm2(x)")],
)
def test_nothing_is_found_where_no_run_can_speak(stated):
    assert find_growth(stated, [{"eta": Fraction(3)}], Deadline(30)) is None


@pytest.mark.parametrize(("eta", "factor", "breaks"), [("1/2", "1/4", False), (2, 1, False), (3, 4, True)])
def test_an_offset_makes_room_for_all_that_does_not_grow(eta, factor, breaks):
    assert check_growth(descent(), instance(eta), Fraction(factor)).breaks_the_claim
    found = check_growth(descent(offset="1"), instance(eta), Fraction(factor))
    assert (found.breaks_the_claim, found.rules_out_contraction) == (breaks, breaks)


def test_the_factor_is_that_of_the_mean_square():
    samples = instance(law=HALVES, f=(line(0), line(3)))
    assert check_growth(descent(), samples, Fraction(5, 2)).trajectory.polynomial == (1, Fraction(-5, 2))


@pytest.mark.parametrize(
    ("stated", "forged", "factor", "fault"),
    [
        (descent(), {}, "4001/1000", "does not grow"),
        (descent(), {"x": 0}, 4, "does not grow"),
        (descent(), {}, -9, "does not grow"),
        (descent(assume="f is smooth(1/2)"), {}, 4, "does not meet"),
        (descent(assume="norm2(x) <= 1"), {}, 4, "may not last"),
        (descent(assume="x in K"), {"K": Box((exact((1, 1)),))}, 4, "may not last"),
        (descent(assume="x minimizes h"), {"h": line(1, -1)}, 4, "assumed to be a minimum"),
        (descent(), {"f": HUBER}, 4, "not linear"),
        (descent(), {"K": Box((exact((-1, 1)),))}, 4, "not linear"),
        (descent(), {"f": line(1, 1)}, 4, "does not stay"),
        (descent(), {"xs": 2}, 4, "no sum of squares"),
        (descent(measure="-norm2(x)"), {}, 4, "no sum of squares"),
        (descent(find="c", offset="c"), {}, 4, "states no update"),
        (lemma(), {}, 4, "states no update"),
    ],
)
def test_a_forged_growth_is_refused(stated, forged, factor, fault):
    assert check_growth(descent(), instance(3), Fraction(4)).breaks_the_claim
    with pytest.raises(InvalidCertificateError, match=fault):
        check_growth(stated, instance(3, **forged), Fraction(factor))
