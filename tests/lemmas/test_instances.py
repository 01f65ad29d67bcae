"""The search for witnesses and counterexamples, and how it tells them."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import stepcert
from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.lemma.replay import check_instance, replay
from stepcert_proofs.kernel.lemma.sets import Box, HalfSpace, Hull
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import parse_lemma
from stepcert_proofs.rendering.lemma.instances import told
from stepcert_proofs.rendering.lines import typeset
from stepcert_proofs.search.lemma.instances import find_counterexample, find_witness, plainer
from stepcert_proofs.search.lemma.instances.interpolating import interpolated
from stepcert_proofs.search.lemma.instances.parameters import plain_points
from stepcert_proofs.search.lemma.instances.problem import Problem
from tests.lemmas.building import ABSOLUTE, HALVES, HUBER, exact, instance, lemma, line, matrix, through
from tests.lemmas.oracle import replays, trials

CLAIMS = {c["name"]: c for name in ("known.toml", "false.toml") for c in trials.claims_of(name)}
FAMILY = {"family": "lemma"}
ONE = [{"eta": Fraction(1)}]


def named(name):
    return parse_lemma(LemmaClaim.from_keys(CLAIMS[name] | FAMILY))


@pytest.mark.parametrize("claim", trials.claims_of("false.toml"), ids=lambda claim: claim["name"])
def test_false_lemmas_are_refuted_and_replay_in_the_oracle(claim):
    result = stepcert.verify("lemma", **claim)
    assert result.verdict == "refuted"
    if "find" not in claim:
        replays.check_replay(claim, result.counterexample.to_json(), np.random.default_rng(0))


@pytest.mark.parametrize("name", ["proximal sgd", "extragradient"])
def test_a_true_lemma_has_no_counterexample(name):
    points = plain_points(stated := named(name), 2)
    assert find_counterexample(stated, points, Deadline(60)) is None
    assert find_counterexample(stated, points, Deadline(60), thorough=True) is None


def test_the_search_is_repeatable_and_stops_at_the_deadline():
    points = plain_points(stated := named("half the tangent (not quadratic)"), 3)
    first, second = (find_counterexample(stated, points, Deadline(60), thorough=True) for _ in range(2))
    assert first == second
    with pytest.raises(OutOfTimeError):
        find_counterexample(stated, points, Deadline(1e-9), thorough=True)


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("descent lemma: step too long", {"eta": "11/1000", "L": 100, "s": 3}),
        ("half the tangent (not quadratic)", {"eta": "2/3", "L": 30}),
    ],
)
def test_a_refutation_moves_to_plainer_parameters(name, point):
    stated, points = named(name), [{key: exact(value) for key, value in point.items()}]
    found = find_counterexample(stated, points, Deadline(60), thorough=True)
    better = plainer(stated, found, Deadline(60))
    assert better.breaks_the_claim
    assert better.parameters["L"] < 10
    assert plainer(stated, found, Deadline(1e-9)) == found


@pytest.mark.parametrize(
    ("name", "point", "law"),
    [
        ("projected sgd contracts: samples not convex", {"eta": 1, "m": "1/10", "L": 1}, HALVES),
        ("a smooth mean does not make the samples smooth", {"eta": 1, "L": 1}, ("1/10", "9/10")),
        ("proximal sgd: step too long", {"eta": 1, "m": "1/10", "L": 1}, ("1/10", "9/10")),
        ("subgradients, too much progress (not quadratic)", {"eta": 1, "G": 2}, (1,)),
        ("a projection is orthogonal (not quadratic)", {"eta": 1}, (1,)),
        ("douglas-rachford, too fast", None, (1,)),
    ],
)
def test_points_of_a_program_become_an_instance(name, point, law):
    claim = CLAIMS[name] if point else CLAIMS[name] | {"show": "norm2(x1 - y1) <= norm2(x - y)/3"}
    problem = Problem(
        parse_lemma(LemmaClaim.from_keys(claim | FAMILY)),
        [{k: exact(v) for k, v in (point or ONE[0]).items()}],
    )
    breaches = problem.breaches(problem.lemma.goals[0])
    attempts = (
        each
        for way in (False, True)
        for each in interpolated(problem, problem.points[0], exact(law), way, breaches)
    )
    found = next(filter(None, map(problem.refutation, attempts)))
    replays.check_replay(claim, told(problem.lemma, found).to_json(), np.random.default_rng(0))


def test_a_witness_has_noise_and_curvature_where_it_may():
    found = find_witness(stated := named("proximal sgd"), plain_points(stated, 1), Deadline(60))
    first, second = found.samples["f"]
    assert first.offset != second.offset
    assert first.matrix[0][0] > 0
    assert found.vectors["x"] != found.vectors["xs"]


@pytest.mark.parametrize(
    "assume",
    [
        "norm2(x - xs) >= 5; F(x) = 0",
        "E(norm2(f'(x, i) - f'(x))) >= 7",
        "for all u: dot(F(u), u) = 0; for all u: norm2(F(u)) >= norm2(u)",
        "f is convex, bounded_gradients(1); xs minimizes f; f(x) >= f(xs) + 2",
    ],
)
def test_a_witness_is_found_where_no_plain_guess_will_do(assume):
    check_instance(stated := lemma(assume=assume), find_witness(stated, ONE, Deadline(60)))


def test_assumptions_that_nothing_meets_have_no_witness():
    assert (
        find_witness(lemma(assume="f is strongly_convex(1), bounded_gradients(1)"), ONE, Deadline(60)) is None
    )


def story(parts, **keys):
    return told(stated := lemma(**keys), replay(stated, instance(**parts))).lines()


def test_a_story_has_all_that_is_needed_to_check_it():
    stated = lemma(
        assume="f is convex, smooth(1)", steps="x1 = x - eta*f'(x, i)", show="E(norm2(x1)) <= norm2(x)"
    )
    found = told(stated, replay(stated, instance(law=HALVES, f=(line(3), line(-1)))))
    assert pickle.loads(pickle.dumps(found)).lines() == [
        "Take eta = 1.",
        "Work on the line. Let a draw be 1 with probability 1/2, and 2 with probability 1/2.",
        "Let f(u, 1) = 3*u^2/2 and f(u, 2) = -u^2/2, whose mean is f(u) = u^2/2.",
        "Let h(u) = u^2/2.",
        "Let F(u) = u.",
        "Let K be the whole space.",
        "Let x = 1, xs = 0, a[1] = 0 and a[2] = 0.",
        "All assumptions hold, and the steps give:",
        "  x1 = -2 if i = 1 (probability 1/2)",
        "  x1 = 2 if i = 2 (probability 1/2)",
        "Then E(norm2(x1)) is 4, but the claim allows at most norm2(x) = 1.",
        'Here sample 2 of f is not convex, so "each sample of f is convex" would rule this out.',
    ]
    assert r"\frac{3 u^{2}}{2}" in typeset(pickle.loads(pickle.dumps(found)).lines()[2]).pieces[1].latex


PLANE = {"dimension": 2, "x": (1, 0), "xs": (0, 0)}
PARABOLA = (0, 0, 0), (1, 1, "1/2")
NOISY = {"law": HALVES, "f": (line(1, 1), line(1, -1))}


@pytest.mark.parametrize(
    ("parts", "keys", "words"),
    [
        ({"f": HUBER}, {}, "f(u) be -u - 1/2 for u <= -1, u^2/2 for -1 <= u <= 1, and u - 1/2 for u >= 1."),
        ({"f": ABSOLUTE}, {}, "with f'(0) = 0"),
        ({"f": ABSOLUTE}, {}, "f has a kink"),
        ({"F": ABSOLUTE}, {}, "F(u) be -1 for u < 0, and 1 for u > 0, with F(0) = 0"),
        ({"law": HALVES, "f": (HUBER, ABSOLUTE)}, {}, "Let f(u, 2) be -u for u <= 0"),
        (PLANE | {"f": matrix((2, 1), (1, 0))}, {}, "f(u) = u1^2 + u1*u2."),
        (
            PLANE | {"F": matrix((0, -1), (1, 0))},
            {"assume": "F is monotone, lipschitz(1)"},
            "F is not cocoercive(1)",
        ),
        (PLANE | {"K": HalfSpace(*exact(((1, -2), 3)))}, {}, "where u1 - 2*u2 <= 3"),
        (PLANE | {"K": Box((exact((1, 1)), (None, Fraction(2))))}, {}, "where u1 = 1 and u2 <= 2"),
        ({"K": Hull(exact(((0,), (2,))))}, {}, "the convex hull of 0 and 2"),
        ({"f": through(0, None, (0, 0, 0), (0, 1, 0))}, {}, "another subgradient at 0 is 1"),
        ({"f": through(-2, 2, *PARABOLA)}, {"assume": "xs minimizes f"}, "Drori and Shamir"),
        ({"F": through(0, 2, *PARABOLA)}, {}, "let F(u) - u be Lipschitz with 1"),
        ({"F": through(0, None, *PARABOLA)}, {}, "let F(u) be monotone"),
        (
            NOISY,
            {"steps": "y = choice(1/4, x, xs)", "show": "E(f(y)) <= 0"},
            "picks the first (probability 1/4)",
        ),
        (
            NOISY,
            {"steps": "y = average(2, f'(x, i))", "show": "E(f(y)) <= 0"},
            "outcome 2 in all of its draws",
        ),
        (NOISY, {"steps": "y = average(20, f'(x, i))", "show": "E(f(y)) <= 0"}, "9 more outcomes"),
        ({}, {"show": "-f(x) >= 0"}, "-f(x) is -1/2, but the claim needs at least 0"),
        ({}, {"show": "(sqrt(2) - 1)*f(x) <= 0"}, "is -1/2 + sqrt(2)/2"),
        ({}, {"find": "c", "show": "f(x) <= -c*f(x)"}, "= -c/2, which fails for all c >= 0"),
    ],
)
def test_each_kind_of_part_is_told(parts, keys, words):
    assert words in "\n".join(story(parts, **keys))


def test_points_are_not_said_to_miss_a_class_that_they_may_be_in():
    assert "not convex" not in story({"f": through(-2, 2, *PARABOLA)}, assume="f is smooth(2)")[-1]
    assert (
        "not convex" in story({"f": through(-2, 2, (0, 0, 0), (1, -1, "-1/2"))}, assume="f is smooth(2)")[-1]
    )


def test_noise_that_must_stay_bounded_can_still_vary_with_the_point():
    """STORM's error bound, with samples a tenth rougher than it allows. No quadratic breaks it."""
    stated = lemma(
        assume="f has mean_square_smooth(1.1), bounded_variance(1)",
        steps="y = x - eta*xs; g = f'(y, i) + (xs - f'(x, i))/2",
        show="E(norm2(g - f'(y))) <= norm2(xs - f'(x))/4 + eta^2*norm2(xs)/2 + 1/2",
    )
    found = find_counterexample(stated, ONE, Deadline(60), thorough=True)
    assert found.instance.samples["f"][0].knots
