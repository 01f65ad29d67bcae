from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import stepcert
from stepcert_proofs.language.exact import evaluate, holds, sign, square_root
from stepcert_proofs.language.parsing import parse_condition, parse_value
from stepcert_proofs.notation.printing import latex, text
from stepcert_proofs.notation.simplifying import simplified

POINT = {"eta": Fraction(1, 4), "m": Fraction(1), "L": Fraction(2), "gamma": Fraction(1, 2)}


def read(written):
    return parse_value(written, POINT, "rate")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("m^2 + 4*L^2", 17),
        ("m**2 + 4*L**2", 17),
        ("m² + 4·L²", 17),
        ("-L^2", -4),
        ("L^-2", Fraction(1, 4)),
        ("L⁻¹", Fraction(1, 2)),
        ("L^3^2", 512),
        ("1/2*L", 1),
        ("1 − η×γ", Fraction(7, 8)),
        ("0.1 + .2 + 1e-1", Fraction(2, 5)),
        ("Min(L, 3, m) + max(m, L) + abs(m - L)", 4),
        ("sqrt(eta) + eta^(1/2) + √(eta)", Fraction(3, 2)),
        ("+m", 1),
    ],
)
def test_values(written, expected):
    assert evaluate(read(written), POINT) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("0 < η ≤ 1/L", True),
        ("0 < eta < m < eta", False),
        ("L ≥ m AND m > L", False),
        ("m > L and m > L or m = 1", True),
        ("m > L and (m > L or m == 1)", False),
        ("m != L", True),
        ("1/(m - 1) > 0", False),
        ("sqrt(m - L) >= 0", False),
    ],
)
def test_conditions(written, expected):
    assert holds(parse_condition(written, POINT, "when"), POINT) is expected


def _compound(inner):
    return st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds(str.format, st.sampled_from(["(-{})", "({})^2", "abs({})"]), inner),
    )


@given(st.recursive(st.sampled_from([*POINT, "3", "0.7"]), _compound, max_leaves=12))
def test_printing_and_simplifying_keep_the_value(written):
    expr = read(written)
    try:
        expected = evaluate(expr, POINT)
    except ZeroDivisionError:
        return
    assert evaluate(read(text(expr)), POINT) == evaluate(read(text(simplified(expr))), POINT) == expected


def test_latex():
    expr = parse_value("2*3*beta1/lam_max + sqrt(eta)^2 - abs(m)", ["beta1", "lam_max", "eta", "m"], "rate")
    assert latex(expr) == r"\frac{2 \cdot 3 \beta_{1}}{\mathrm{lam}_{max}} + \sqrt{\eta}^{2} - \left|m\right|"


def test_the_sign_of_an_irrational_number_is_exact():
    two, three = square_root(Fraction(2)), square_root(Fraction(3))
    assert sign(two + three - square_root(5 + 2 * two * three)) == 0
    assert sign(two - Fraction(14142135623730950488, 10**19)) == 1


@pytest.mark.parametrize("name", ["E", "I", "N", "lambda", "λ", "S", "gamma", "w1"])
def test_names_are_plain_symbols(name):
    claim = {"parameters": name, "assume": "convex-samples", "when": f"0 < {name} <= 1 and eta <= {name}/L"}
    assert stepcert.verify("sgd-contraction", rate="1 - eta*m", **claim).verdict == "proved"
    assert stepcert.verify("sgd-contraction", rate=f"1 - eta*m/{name}", **claim).verdict == "refuted"


def test_sympy_expressions_are_accepted():
    eta, m, L = sympy.symbols("eta m L")
    when = sympy.And(eta <= sympy.Min(1 / L, m / L**2), sympy.Or(m < L, sympy.Eq(m, L)))
    assert stepcert.verify("sgd-contraction", when=when, rate=1 - eta * m)


MOMENTUM = {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"}
BAD_CLAIMS = [
    ({"when": "eta <= 1/2L"}, r"write /\(2\*L\) or /2\*L\n    eta <= 1/2L\n {14}\^"),
    ({"family": "sgd-moment", "when": "eta <= 3*Cd"}, r"did you mean C\*d"),
    ({"rate": "eta(1-m)"}, r"write eta\*\(\.\.\.\)"),
    ({"rate": "1 - lr*m"}, "did you mean eta"),
    ({"rate": "1 - gama"}, "the names here are eta, m, L"),
    ({"rate": "print(1)"}, "unknown function print"),
    ({"rate": "eta.__class__"}, "unexpected '.'"),
    ({"rate": "9^9^9"}, "power is not supported"),
    ({"rate": "((m^100)^100)^100"}, "too large"),
    ({"rate": "(((2^0 + 2^0)^200)^200)^200"}, "too large"),
    ({"update": "x - eta*grad(x/0) - grad(x)"}, "update is undefined"),
    ({"update": "theta - eta*grad(theta)"}, "did you mean x"),
    ({"batch": "2.5"}, "must be a whole number"),
    ({"rate": "1e999999999"}, "too long"),
    ({"rate": "(" * 50 + "m" + ")" * 50}, "nested too deeply"),
    ({"rate": "m + " * 5000 + "m"}, "longer than"),
    ({"rate": "m^L"}, "plain number"),
    ({"rate": "m^(1/0)"}, "divides by zero"),
    ({"rate": "(1 - m"}, "not closed"),
    ({"rate": "1 - m)"}, r"unexpected \)"),
    ({"rate": "(1 - m]"}, "round brackets"),
    ({"rate": "1 -"}, "not finished"),
    ({"rate": "sqrt m"}, "needs round brackets"),
    ({"rate": "min(m)"}, "give 2"),
    ({"rate": r"1 - \eta"}, "in place of LaTeX"),
    ({"rate": "eta < 1"}, "a value is needed"),
    ({"rate": None}, "states no bound"),
    ({"rate": ["1"]}, "must be text"),
    ({"rate": "1/0"}, "correct it"),
    ({"rate": "sqrt(1 - eta)"}, "negative under a root; add the condition eta <= 1"),
    ({"rate": "(L - m)/(L - m)"}, "rate is undefined"),
    ({"when": "eta"}, "a condition is needed"),
    ({"when": "eta <= 1/(L - m)"}, "undefined at m = 1, L = 1.*add the condition m < L"),
    ({"when": "eta <= 1/(m - L) or eta < 1"}, "add the condition m < L"),
    ({"when": "eta < 0"}, "no parameters satisfy"),
    ({"when": "eta <= 1/(L*t)"}, "a decaying step is not supported"),
    ({"when": " and ".join(["(m < 1 or m > 2)"] * 9)}, "256 alternatives"),
    ({"when": "1 < B < 2", "batch": "B", "parameters": "B"}, "with B whole"),
    ({"update": "x - eta*grad(x) - eta*grad(x - eta*grad(x))"}, "two gradient points"),
    ({"update": "x - eta*grad(x) - eta*grad(2*x)"}, "two gradient points"),
    ({"update": "proj(x - eta*grad(x))"}, "a projection is not supported"),
    ({"update": "max(x - eta*grad(x), 0)"}, "projection or clipping is not linear"),
    ({"update": "x - eta*grad(x, x)"}, "Markov noise"),
    ({"update": "x*x"}, "must be a scalar times"),
    ({"update": {"m": "m"}}, "both a state vector and a parameter"),
    ({"update": dict.fromkeys("abcde", "a")}, "more than 4 state vectors"),
    ({"update": MOMENTUM, "distance": "norm2(x)"}, "not positive definite"),
    ({"distance": "(L - m)*norm2(x)"}, "not positive definite at"),
    ({"distance": "x"}, "norm2"),
    ({"parameters": "a a"}, "named twice"),
    ({"parameters": "min"}, "cannot name"),
    ({"parameters": "θs"}, "θ_star"),
    ({"hints": ["m"] * 51}, "more than 50 hints"),
    ({"name": "two\nlines"}, "control characters"),
    ({"asume": "convex-samples"}, "did you mean assume"),
    ({"markov": True}, "Markov noise is not supported"),
    ({"noise": "gaussian"}, "added noise is not supported"),
    ({"RATE": "1"}, "given twice"),
    ({"assume": "convex"}, "unknown assume"),
    ({"offset": "1"}, "belongs to sgd-moment"),
    ({"contracts": True}, "one or the other"),
    ({"contracts": "yes"}, "true or false"),
    ({"time_limit": 0}, "positive number of seconds"),
    ({"family": "sgd"}, "choose from"),
    ({"family": "my.claims.toml"}, "read_claims"),
]


@pytest.mark.parametrize(("keys", "message"), BAD_CLAIMS, ids=[str(keys)[:50] for keys, _ in BAD_CLAIMS])
def test_bad_claims_are_refused_with_the_mend(keys, message, capsys):
    keys = {"family": "sgd-contraction", "rate": "1 - eta*m"} | keys
    with pytest.raises(stepcert.InputError, match=message):
        stepcert.verify(keys.pop("family"), **keys)
    assert not capsys.readouterr().out


def test_a_division_is_defined_by_a_later_conjunct():
    result = stepcert.verify("sgd-contraction", when="eta <= 1/(L - m) and m < L", rate="1 - eta*m")
    assert result.verdict == "refuted"
