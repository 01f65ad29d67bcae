"""For each rule of the replay, an instance that passes, and a forgery that only that rule stops."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy

from stepcert_proofs.certificates import lemma_instances
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.everywhere import holds_everywhere
from stepcert_proofs.kernel.lemma.fields import Affine, Interpolated, Known, Piecewise
from stepcert_proofs.kernel.lemma.replay import check_instance, replay
from stepcert_proofs.kernel.lemma.running import Run
from stepcert_proofs.kernel.lemma.sets import Box, HalfSpace, Hull
from stepcert_proofs.language.lemma.premises import premises
from stepcert_theory.classes import CLASSES
from tests.lemmas.building import ABSOLUTE, HALVES, HUBER, exact, instance, lemma, line, matrix, through

TURN = matrix((0, -1), (1, 0))
PLANE = {"dimension": 2, "x": (1, 0), "xs": (0, 0)}
NOISY = {"law": HALVES, "f": (line(1, 1), line(1, -1))}
HALF_LINE = Box(((Fraction(0), None),))


def pieces(knots, slopes, offsets, chosen):
    return Piecewise(*exact((knots, slopes, offsets, chosen)))


# u^2/2 up to 1, then bent down to a second valley, at 5 or at 3
DEEP = pieces((1, 3), (1, -1, 1), (0, 2, -4), (1, -1))
DEEPER = pieces((1, 4), (1, -1, 1), (0, 2, -6), (1, -2))
PARABOLA = [(0, 0, 0), (1, 1, "1/2")]

# What is assumed, what meets it, and what just does not.
ASSUMPTIONS = {
    "convex": ("f is convex", {"f": line(0)}, {"f": line("-1/100")}),
    "smooth from above": ("f is smooth(2)", {"f": line(2)}, {"f": line("201/100")}),
    "smooth from below": ("f is smooth(2)", {"f": line(-2)}, {"f": line("-201/100")}),
    "convex in the plane": (
        "f is convex",
        PLANE | {"f": matrix((1, 1), (1, 1))},
        PLANE | {"f": matrix((0, 1), (1, 9))},
    ),
    "the mean": (
        "f is strongly_convex(1)",
        {"law": HALVES, "f": (line(3), line(-1))},
        {"law": ("1/3", "2/3"), "f": (line(3), line(-1))},
    ),
    "each sample": (
        "each sample of f is convex",
        {"law": HALVES, "f": (line(3), line(0))},
        {"law": HALVES, "f": (line(3), line(-1))},
    ),
    "a rotation is not cocoercive": ("F is cocoercive(9)", PLANE, PLANE | {"F": TURN}),
    "a rotation counts towards the norm": (
        "F is lipschitz(1)",
        PLANE | {"F": TURN},
        PLANE | {"F": matrix(("1/10", -1), (1, "1/10"))},
    ),
    "each piece": ("f is convex", {"f": HUBER}, {"f": DEEP}),
    "a kink is not smooth": ("f is smooth(9)", {"f": HUBER}, {"f": ABSOLUTE}),
    "a mean has the kinks of its samples": (
        "f is smooth(9)",
        {"law": HALVES, "f": (HUBER, DEEP)},
        {"law": HALVES, "f": (HUBER, ABSOLUTE)},
    ),
    "a named class": ("f has bounded_variance(1)", NOISY, NOISY | {"f": (line(1, 2), line(1, -1))}),
    "far from the named points": (
        "f has bounded_variance(99)",
        NOISY,
        NOISY | {"f": (line(1), line("1001/1000"))},
    ),
    "beyond the last knot": ("f has bounded_gradients(1)", {"f": HUBER}, {"f": DEEP}),
    "between two knots": (
        "for all u: f(u) >= dot(x, u) - 1/2",
        {"f": pieces((-9, 9), (2, 1, 2), (9, 0, -9), (-9, 9))},
        {"f": pieces((-9, 9), (2, 1, 2), (9, 0, -9), (-9, 9)), "x": "101/100"},
    ),
    "at a knot": (
        "for all u: norm2(F(u)) >= 1",
        {"F": replace(ABSOLUTE, chosen=exact((1,)))},
        {"F": ABSOLUTE},
    ),
    "two points": ("f has mean_square_smooth(1)", {"f": HUBER}, {"f": ABSOLUTE}),
    "a prox for all points": (
        "for all u: norm2(prox(f, 1, u) - u) <= 1; f is convex",
        {"f": ABSOLUTE},
        {"f": pieces((0,), (0, 0), (-1, "11/10"), (0,))},
    ),
    "a projection for all points": (
        "for all u: norm2(project(K, u)) <= 1",
        {"K": Box((exact((-1, 1)),))},
        {"K": HALF_LINE},
    ),
    "each outcome": ("dot(f'(x, i), x) >= 0", NOISY, NOISY | {"x": "1/2"}),
    "strictly": ("norm2(x) < 4", {}, {"x": 2}),
    "strictly for all": ("for all u: f(u) > 0", {"f": line(1, 1, 1)}, {"f": line(1, 1, "1/2")}),
    "numbers equal from above": ("norm2(x) = 1", {}, {"x": 2}),
    "numbers equal from below": ("norm2(x) = 1", {}, {"x": 0}),
    "vectors equal": ("F(xs) = 0", {}, {"xs": 1}),
    "vectors equal for all": ("F is unbiased_compressor(1)", {}, {"F": line(2)}),
    "a table": ("E(a[i]) = 0", {"law": HALVES, "a": (1, -1)}, {"law": HALVES, "a": (1, 0)}),
    "in a box": ("x in K", {"K": HALF_LINE}, {"K": HALF_LINE, "x": -1}),
    "in a half-space": (
        "x in K",
        PLANE | {"K": HalfSpace(*exact(((1, 1), 1)))},
        PLANE | {"K": HalfSpace(*exact(((1, 1), 0)))},
    ),
    "in a hull": ("x in K", {"K": Hull(exact(((0,), (1,))))}, {"K": Hull(exact(((0,), (-1,))))}),
    "optimality": ("xs minimizes f", {}, {"xs": 1}),
    "the chosen subgradient": (
        "xs minimizes f",
        {"f": ABSOLUTE},
        {"f": replace(ABSOLUTE, chosen=exact((1,)))},
    ),
    "a maximum": ("xs minimizes f", {"f": line(0)}, {"f": line(-1)}),
    "a local minimum": ("xs minimizes f", {"f": DEEP}, {"f": DEEPER}),
    "a negative weight": ("xs minimizes f + (1 - eta)*h", {"eta": 2}, {"eta": 3}),
    "a minimum of each sample": ("xs minimizes each sample of f", {"law": HALVES}, NOISY),
    "a minimum over a set": (
        "xs minimizes f over K",
        {"K": HALF_LINE, "f": line(1, 1)},
        {"K": HALF_LINE, "f": line(1, -1)},
    ),
    "a local minimum over a set": (
        "xs minimizes f over K",
        {"K": Box((exact((0, 2)),)), "f": line(-1, 1)},
        {"K": Box((exact((0, 3)),)), "f": line(-1, 1)},
    ),
    "the least curvature of points": (
        "f is convex",
        {"f": through(0, 2, *PARABOLA)},
        {"f": through(-1, 2, *PARABOLA)},
    ),
    "the greatest curvature of points": (
        "f is smooth(2)",
        {"f": through(0, 2, *PARABOLA)},
        {"f": through(0, None, *PARABOLA)},
    ),
    "the mean curvature of points": (
        "f is smooth(2)",
        {"law": HALVES, "f": (through(0, 3, *PARABOLA), through(0, 1, *PARABOLA))},
        {"law": HALVES, "f": (through(0, 3, *PARABOLA), through(0, 2, *PARABOLA))},
    ),
    "a descent step from points": (
        "xs minimizes f",
        {"f": through(-1, 1, (0, 0, 0), (4, -1, "1/2"))},
        {"f": through(-1, 1, (0, 0, 0), (4, -1, "2/5"))},
    ),
    "a minimum of points needs plain smoothness": (
        "xs minimizes f",
        {"f": through(-2, 2, *PARABOLA)},
        {"f": through(-1, 2, *PARABOLA)},
    ),
    "bounded gradients at points": (
        "f has bounded_gradients(1)",
        {"f": through(0, None, *PARABOLA)},
        {"f": through(0, None, (0, 0, 0), (1, 2, 1))},
    ),
    "strong convexity leaves no bound on gradients": (
        "f has bounded_gradients(1)",
        {"f": through(0, None, *PARABOLA)},
        {"f": through(1, None, *PARABOLA)},
    ),
}


@pytest.mark.parametrize(("assume", "honest", "forged"), ASSUMPTIONS.values(), ids=ASSUMPTIONS)
def test_each_kind_of_assumption_is_checked(assume, honest, forged):
    check_instance(lemma(assume=assume), instance(**honest))
    with pytest.raises(InvalidCertificateError, match=r"does not meet|cannot be decided"):
        check_instance(lemma(assume=assume), instance(**forged))


FORGERIES = [
    ({"when": "eta <= 1/2"}, {}, "do not meet the hypotheses"),
    ({"show": "E(norm2(average(eta, f'(x, i)))) <= 0"}, {"eta": "3/2"}, "do not meet the hypotheses"),
    ({"show": "E(norm2(choice(eta, x, xs))) <= 0"}, {"eta": 2}, "a probability"),
    ({"show": "norm2(x)/(eta - 1) <= 0"}, {}, "undefined"),
    ({"parameters": "L"}, {}, "other parameters"),
    ({"vectors": "x xs y a[i]"}, {}, "other names"),
    ({}, {"law": ("1/2", "1/3")}, "no law"),
    ({}, {"law": (2, -1)}, "no law"),
    ({}, {"law": ("1/9",) * 9}, "no supported size"),
    ({}, {"dimension": 0, "x": (), "xs": ()}, "no supported size"),
    ({}, {"x": (1, 2)}, "wrong size"),
    ({}, {"law": HALVES, "a": (1,)}, "a value at each outcome"),
    ({}, {"f": (line(1), line(2))}, "a sample at each outcome"),
    ({}, {"law": HALVES, "f": (line(1), HUBER)}, "different kinds"),
    ({}, {"f": Affine(((0.5,),), exact((0,)))}, "not exact"),
    ({}, {"f": Affine(((Fraction(np.int64(1)),),), exact((0,)))}, "not exact"),
    ({}, {"f": Affine(((sympy.I,),), exact((0,)))}, "not exact"),
    ({}, {"f": TURN}, "wrong size"),
    ({}, PLANE | {"f": TURN}, "not symmetric"),
    ({}, PLANE | {"f": HUBER}, "the line alone"),
    ({}, {"f": replace(HUBER, chosen=())}, "too few or too many pieces"),
    ({}, {"f": pieces((1, -1), (0, 0, 0), (0, 0, 0), (0, 0))}, "not in order"),
    ({}, {"f": replace(ABSOLUTE, chosen=exact((2,)))}, "no subgradient"),
    ({}, {"f": replace(ABSOLUTE, offsets=exact((1, -1)))}, "no subgradient"),
    ({}, {"f": through(0, None, (0, 0, 0), (1, 1, 2))}, "passes through"),
    ({}, {"f": through(0, "99/100", *PARABOLA)}, "passes through"),
    ({}, {"f": through(1, 1, (0, 0, 0), (1, 1, 1))}, "passes through"),
    ({}, {"f": through(2, 1, (0, 0, 0))}, "exceeds the greatest"),
    ({}, {"F": through(0, None, (0, 1, 0), (1, 0, 0))}, "passes through"),
    ({}, {"F": through(0, 1, (0, 0, 0), (1, 2, 0))}, "passes through"),
    ({}, {"F": through(0, None, (0, 0, 0), (0, 1, 0))}, "two values"),
    ({}, {"f": Interpolated(Fraction(0), None, (Known(*exact(((0, 0), (0,)))),))}, "another size"),
    ({"show": "f(2*x) <= 0"}, {"f": through(0, 1, *PARABOLA)}, "not given"),
    ({"assume": "for all u: f(u) >= 0"}, {"f": through(0, 1, *PARABOLA)}, "cannot be decided"),
    ({"assume": "for all u: f(2*u) >= 0"}, {"f": HUBER}, "cannot be decided"),
    ({"assume": "for all u, v, w: f(u) + f(v) + f(w) >= 0"}, {"f": HUBER}, "cannot be decided"),
    ({"assume": "for all u: project(K, u) = u"}, {"K": HalfSpace(*exact(((1,), 9)))}, "cannot be decided"),
    ({"assume": "F is monotone", "show": "norm2(resolvent(F, 2, x)) <= 0"}, {"F": ABSOLUTE}, "has no value"),
    ({"assume": "f(prox(f, 1, x)) <= 0; f is convex"}, {"f": line(-1)}, "no single value"),
    ({"assume": "f(prox(f, 1, x)) <= 0; f is convex"}, {"f": DEEP}, "no single value"),
    ({}, {"K": Box((exact((1, 0)),))}, "empty"),
    ({}, {"K": Box(())}, "wrong size"),
    ({}, {"K": HalfSpace(*exact(((0,), -1)))}, "no normal"),
    ({}, {"K": Hull(())}, "no points"),
    ({"show": "norm2(project(K, x)) <= 0"}, {"K": Hull(exact(((0,), (2,))))}, "none of the points"),
    ({"show": "E(norm2(average(9999, f'(x, i)))) <= 0"}, NOISY, "too many outcomes"),
    ({"find": "c", "show": "norm2(x) <= c*c*norm2(x)"}, {}, "linearly"),
    ({"find": "c", "show": "norm2(x) <= norm2(c*x)"}, {}, "linearly"),
    ({"find": "c", "show": "norm2(x)/(1 + c) <= 1/4"}, {}, "linearly"),
]


@pytest.mark.parametrize(("keys", "forged", "fault"), FORGERIES)
def test_a_forged_instance_is_refused(keys, forged, fault):
    with pytest.raises(InvalidCertificateError, match=fault):
        replay(lemma(**keys), instance(**forged))


SPREAD = {"law": ("1/4", "3/4"), "f": (line(4), line(0))}
VALUES = [
    ("E(norm2(f'(x, i)))", SPREAD, 4),
    ("E(dot(f'(x, i), f'(x, j)))", SPREAD, 1),
    ("E(dot(f'(f'(x, i), i), x))", SPREAD, 4),
    ("E(dot(f'(f'(x, i), j), x))", SPREAD, 1),
    ("E(norm2(E(f'(f'(x, i), j), i)))", SPREAD, 4),
    ("E(norm2(average(3, f'(x, i))))", SPREAD, 2),
    ("E(dot(average(3, f'(x, i)), f'(x, i)))", SPREAD, 1),
    ("E(dot(average(3, f'(x, i)), average(3, f'(2*x, i))))", SPREAD, 4),
    ("E(norm2(average(2, f'(f'(x, i), j))))", SPREAD, "17/2"),
    ("E(norm2(average(1000000, f'(x, i))))", {}, 1),
    ("E(dot(choice(1/3, x, 0), choice(1/3, x, 0)))", {}, "1/9"),
    ("f(3*x) + 0*f(x)", {"f": HUBER}, "5/2"),
    ("f(-3*x)", {"law": HALVES, "f": (HUBER, ABSOLUTE)}, "11/4"),
    ("dot(prox(h, 2, 5*x), x)", {"h": ABSOLUTE}, 3),
    ("dot(prox(h, 2, x), x)", {"h": ABSOLUTE}, 0),
    ("dot(prox(h, 0, x), x)", {"h": ABSOLUTE}, 1),
    ("dot(prox(h, 1, x), x)", {"law": HALVES, "h": (line(6), line(0))}, "1/4"),
    ("dot(prox(h, 4, x), x)", {"h": through(0, None, (0, 0, 0), (0, "1/4", 0))}, 0),
    ("norm2(resolvent(F, 1, x))", PLANE | {"F": TURN}, "1/2"),
    ("norm2(project(K, x))", PLANE | {"K": HalfSpace(*exact(((1, 1), 0)))}, "1/2"),
    ("norm2(sqrt(2)*x - x)", {}, 3 - 2 * sympy.sqrt(2)),
]


@pytest.mark.parametrize(("left", "parts", "value"), VALUES)
def test_expressions_have_the_values_worked_out_by_hand(left, parts, value):
    found = replay(lemma(assume="h is convex; F is monotone", show=f"{left} <= 0"), instance(**parts))
    assert found.actual == (Fraction(value) if isinstance(value, str) else value)


@pytest.mark.parametrize(
    ("show", "goal", "breaks"),
    [
        ("norm2(x) <= 1", 0, False),
        ("norm2(x) <= 1 and norm2(x) <= 1/2", 1, True),
        ("norm2(x) <= c*norm2(xs)", 0, True),
        ("norm2(x) <= c*norm2(x)/1000", 0, False),
        ("norm2(x) + c*f(x) <= c*norm2(x)/2", 0, True),
    ],
)
def test_only_a_strict_breach_for_all_unknowns_counts(show, goal, breaks):
    found = replay(lemma(find="c", show=show), instance())
    assert (found.goal, found.breaks_the_claim) == (goal, breaks)


def bounds_on_curvature():
    for kind, subject in (("function", "f"), ("operator", "F")):
        for entry in (entry for entry in CLASSES[kind].values() if entry.lowest):
            yield subject, f"{subject} is {entry.name}{'(2)' * entry.has_constant}", entry


@pytest.mark.parametrize(("subject", "line", "entry"), list(bounds_on_curvature()))
def test_the_curvatures_of_a_class_say_what_its_definition_says(subject, line, entry):
    """The replay reads `lowest` and `highest`, where a proof reads the inequalities."""
    stated, verdicts = lemma(assume=line, draws=[], vectors="x xs"), set()
    definition = [p for p in premises(stated).values() if p.rule in {each.name for each in entry.definition}]
    for a, b, c in product((-3, 0, 1, 2), (0, 1), (-2, 2, 3)):
        field = matrix((a, b), (b if subject == "f" else -b, c))
        case = replace(instance(**PLANE, **{subject: field}), tables={})
        holds = all(holds_everywhere(Run(stated, case), p.relation, p.variables) for p in definition)
        verdicts.add(holds)
        if holds:
            check_instance(stated, case)
        else:
            with pytest.raises(InvalidCertificateError):
                check_instance(stated, case)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    "parts", [honest for _, honest, _ in ASSUMPTIONS.values()] + [{"eta": sympy.sqrt(2) / 3}]
)
def test_an_instance_survives_json_and_pickle(parts):
    given = instance(**parts)
    assert lemma_instances.read(json.loads(json.dumps(lemma_instances.written(given)))) == given
    assert pickle.loads(pickle.dumps(given)) == given


@pytest.mark.parametrize("key", ["samples", "sets"])
def test_an_unknown_kind_in_json_is_named(key):
    data = json.loads(
        json.dumps(lemma_instances.written(instance())[key]).replace("affine", "x").replace("box", "x")
    )
    with pytest.raises(ValueError, match="is called 'x'"):
        lemma_instances.read(lemma_instances.written(instance()) | {key: data})


@pytest.mark.parametrize("edit", [{"law": "1"}, {"law": [["1"]]}, {"law": [1.0]}, {"vectors": {"x": None}}])
def test_json_of_the_wrong_depth_is_refused_as_it_is_read(edit):
    with pytest.raises(ValueError, match="an instance needs"):
        lemma_instances.read(lemma_instances.written(instance()) | edit)
