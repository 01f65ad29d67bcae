import time
from pathlib import Path

import pytest

import stepcert
from stepcert_proofs.search import solver
from stepcert_proofs.search.inequality import decide_inequality
from tests.prover.oracle import assert_replays

EXAMPLES = [
    claim
    for path in sorted((Path(__file__).parents[2] / "examples").glob("*.claims.toml"))
    for claim in stepcert.read_claims(path)
]
CONVEX, STRONG = {"assume": "convex-samples"}, {"assume": "strongly-convex-samples"}
BATCH = {"parameters": "B", "batch": "B", "rate": "1 - eta*m"}
MOMENT, Q = {"family": "sgd-moment", "rate": "1 - eta*m"}, {"family": "q-contraction"}
HEAVY_BALL = CONVEX | {
    "parameters": "b",
    "given": "0 <= b < 1",
    "update": {"x": "x + b*w - eta*grad(x)", "w": "b*w - eta*grad(x)"},
    "distance": "norm2(x + b/(1 - b)*w) + norm2(w)/(1 - b)^2",
    "rate": "1 - eta*m/(2*(1 - b))",
}
AVERAGED = CONVEX | {
    "update": {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)", "a": "a/2 + x/2"},
    "distance": "norm2(x + w) + 4*norm2(w) + norm2(a - x)/10",
    "rate": "1 - eta*m/2",
}
# Each has a condition under which it holds, and a neighbour under which it does not.
NEIGHBOURS = [
    ({"rate": "1 - eta*m"}, "eta <= m/L^2", "eta <= 1.000001*m/L^2"),
    ({"rate": "1 - eta*m"}, "eta^2 <= m^2/L^4", "eta^3 <= 2*m^3/L^6"),
    ({"rate": "1 - eta*m"}, "eta*L^2 + eta^2*L^3 <= m", "eta*L^2 - eta^2*L^3 <= m"),
    ({"rate": "1 - eta*m"}, "eta == m/(sqrt(2)*L^2)", "eta == sqrt(2)*m/L^2"),
    ({"rate": "sqrt(1 - eta*m)"}, "eta <= m/L^2", "eta <= 1/L"),
    (STRONG | {"rate": "sqrt(abs(1 - eta*m))"}, "eta <= 1/L", "eta <= 2/L"),
    ({"contracts": True}, "m == L and eta < 2/L", "m == L and eta <= 2/L"),
    (CONVEX | {"rate": "1 - eta*m"}, "eta <= 1/sqrt(L^2 + m^2)", "eta <= 1/sqrt(L*m)"),
    (CONVEX | {"rate": "1 - eta*m"}, "eta <= 1/L or m == L and eta <= 1/m", "eta <= 1/L or eta <= 1/m"),
    (CONVEX | {"rate": "0.925", "given": "m == 1000 and L == 10000"}, "eta == 1/20000", "eta == 1/20001"),
    (CONVEX | {"rate": "(1 - eta*m/4)^4", "hints": ["1 - eta*L", "x"]}, "eta <= 1/L", "eta <= 2/L"),
    (CONVEX | {"contracts": True}, "eta <= 2/(sqrt(L) + sqrt(m))^2", "eta <= 4/(sqrt(L) + sqrt(m))^2"),
    (STRONG | {"rate": "((L - m)/(L + m))^2"}, "eta == 2/(m + L)", "eta == 1/L"),
    (STRONG | {"rate": "(1 - eta*m)^2"}, "abs(1 - eta*L) <= 1 - eta*m", "abs(1 - eta*L) <= 1"),
    (BATCH, "eta <= min(1/L, sqrt(B)*m/L^2)/2", "eta <= min(1/L, sqrt(B)*m/L^2)"),
    (BATCH | {"given": "B >= 1000"}, "eta <= min(1/L, B*m/L^2)/2", "eta <= min(1/L, 2*B*m/L^2)"),
    (HEAVY_BALL, "eta <= (1 - b)^2/(8*L)", "eta <= (1 - b)/(8*L)"),
    (AVERAGED, "eta <= 1/(20*L)", "eta <= 1/(2*L)"),
    (
        MOMENT | {"offset": "eta^2*d*(S + C/2)"},
        "eta <= 1/(L + 3*C*d/(2*m))",
        "eta <= 1/(L + 3*C*sqrt(d)/(2*m))",
    ),
    (MOMENT | {"offset": "eta^2*d*S"}, "C == 0 and eta <= 1/L", "eta <= min(1/L, m/(m^2 + C*d))"),
    (MOMENT | {"offset": "eta^2*d*(S + 10^6*C)"}, "eta <= m/(L^2 + 2*C*d)", "eta <= m/(L^2 + C*d/2)"),
    (MOMENT | {"rate": None, "contracts": True}, "eta < 2*m/(L^2 + C*d)", "eta <= 2*m/(L^2 + C*d)"),
    (Q | {"rate": "1 - eta*(1 - gamma)"}, "eta <= 1", "eta <= 1.000000000001"),
    (Q | {"contracts": True}, "eta <= sqrt(2/(1 + gamma^2))", "eta <= sqrt(3/(1 + gamma^2))"),
]


@pytest.mark.parametrize("claim", EXAMPLES, ids=lambda claim: claim.label)
def test_examples_get_their_verdicts(claim):
    result = stepcert.verify(claim)
    assert result.verdict == claim.expect
    if result:
        assert result.checked_by == ("certificate",) and result.rests_on
    else:
        assert_replays(claim.to_keys(), result.counterexample.to_json())


@pytest.mark.parametrize(("keys", "true", "false"), NEIGHBOURS, ids=[row[1] for row in NEIGHBOURS])
def test_a_condition_and_its_false_neighbour(keys, true, false):
    keys = dict(keys)
    family = keys.pop("family", "sgd-contraction")
    proved, refuted = (stepcert.verify(family, when=when, **keys) for when in (true, false))
    assert (proved.verdict, refuted.verdict) == ("proved", "refuted")
    assert "after t steps" in str(proved) and "need not mean that the runs diverge" in str(refuted)
    assert proved.latex().count("$") % 2 == 0


def test_a_proof_names_its_inequalities_and_multipliers():
    result = stepcert.verify("sgd-contraction", when="eta <= 1/L", rate="1 - eta*m", **CONVEX)
    assert "T1 = E<G, L*z - G> >= 0" in result.explanation and "Delta = eta^2*T1" in result.explanation
    assert "c(m) = eta*m*(1 - eta*L)" in result.explanation
    assert r"\mathbb{E}\,V_t \le (1 - \eta m)^t" in result.latex()


def test_a_name_stays_text_in_latex():
    result = stepcert.verify("q-contraction", when="eta <= 1", rate="1", name=r"}\input{x} 5%")
    assert r"\}\textbackslash{}input\{x\} 5\%" in result.latex()


def test_a_counterexample_has_a_positive_rate_where_one_exists():
    example = stepcert.verify("sgd-contraction", when="eta <= B*m/L^2", **BATCH).counterexample
    assert example.actual > example.claimed > 0


def test_a_failure_between_whole_batch_sizes_is_no_refutation():
    result = stepcert.verify("sgd-contraction", when="eta <= m/L^2*(1 + (B - 1)*(2 - B)) and B <= 2", **BATCH)
    assert result.verdict == "undecided" and "must be whole" in result.explanation


@pytest.mark.parametrize(
    "answer", [solver.Answer(impossible=True), solver.Answer()], ids=["lies", "times out"]
)
def test_the_solver_is_not_trusted(monkeypatch, answer):
    monkeypatch.setattr(solver, "solve", lambda *_: answer)
    when = "m/L^2 < eta <= 1.000001*m/L^2 or eta <= m/L^2"
    result = stepcert.verify("sgd-contraction", when=when, rate="1 - eta*m", time_limit=0.5)
    assert result.verdict == "undecided" and not result.checked_by and not result


def test_huge_conditions_keep_to_the_time_limit():
    start = time.process_time()
    when = " and ".join(f"(eta + m + L + {i})^40 > 0" for i in range(1, 300))
    assert stepcert.verify("sgd-contraction", when=when, rate="1", time_limit=0.3).verdict == "undecided"
    assert time.process_time() - start < 5


def test_conditions_that_only_a_cube_root_meets_are_not_called_empty():
    result = stepcert.verify("sgd-moment", when="eta^3 == 1/1000/d and d == 2", contracts=True)
    assert result.verdict == "undecided"


@pytest.mark.slow
def test_nested_roots_are_refuted_at_a_square_condition_number():
    result = stepcert.verify(
        "sgd-contraction",
        parameters="b",
        given="b == (sqrt(L) - sqrt(m))/(sqrt(L) + sqrt(m))",
        update={"x": "x + b*v - eta*grad(x + b*v)", "v": "b*v - eta*grad(x + b*v)"},
        distance="L*norm2(x) + m*norm2(x + (sqrt(L/m) - 1)*v) + L*norm2(v)",
        when="eta == 1/L",
        rate="1 - sqrt(m/L)",
        time_limit=120,
        **STRONG,
    )
    assert result.verdict == "refuted"


def test_a_hard_claim_ends_undecided_soon_after_its_time_limit(hard_claim):
    start = time.process_time()
    result = stepcert.verify("sgd-contraction", time_limit=0.5, **hard_claim)
    assert result.verdict == "undecided" and "time limit" in result.reason
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("goal", "assuming", "verdict"),
    [
        ("r <= (1 + r^2)/2", [], "proved"),
        ("r < (1 + r^2)/2", [], "refuted"),
        ("x^2 - x + 0.25 >= 0", ["0 <= x <= 1"], "proved"),
        ("x^2 - x + 0.3 > 0", ["0 < x < 1"], "proved"),
        ("x^3 - 3*x + 2 >= 0", ["x >= -2"], "proved"),
        ("x^3 - 3*x + 1.99 >= 0", ["x >= -2"], "refuted"),
        ("x^4 - 4*x + 3.1 > 0", [], "proved"),
        ("x*y <= 1", ["x^2 + y^2 <= 2"], "proved"),
        ("x + y <= 2", ["x^2 + y^2 <= 2"], "proved"),
        ("x + y <= 1.99", ["x^2 + y^2 <= 2"], "refuted"),
        ("2*sqrt(x*y) <= x + y", ["x >= 0", "y >= 0"], "proved"),
        ("abs(x + y) <= abs(x) + abs(y)", [], "proved"),
        ("x == 0", ["x^2 <= 0"], "proved"),
        ("x > 0", ["x*y > 0", "y >= 0"], "proved"),
        ("x >= 1", ["x^3 >= 1"], "proved"),
    ],
)
def test_scalar_inequalities(goal, assuming, verdict):
    assert decide_inequality(goal, assuming).verdict == verdict
