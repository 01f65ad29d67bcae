"""What `verify` says that it read, and what it draws from one step."""

import re
import tomllib

import pytest

import stepcert
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import parse_lemma
from stepcert_proofs.rendering.lemma.statements import certified_lines, claim_lines

NOISE = "E(norm2(f'(xs, i)))"
PLAIN = {
    "parameters": "m L l",
    "functions": "f h",
    "operators": "F",
    "sets": "K",
    "vectors": "x xs",
    "draws": "i",
}


def said(lines):
    return "\n".join(line.text for line in lines)


def read(**keys):
    return said(claim_lines(LemmaClaim.from_keys({"family": "lemma", **keys})))


@pytest.mark.parametrize(
    ("assumption", "words"),
    [
        ("F is cocoercive(l)", "norm2(F(u) - F(v)) <= l*dot(F(u) - F(v), u - v) for all u, v"),
        ("each sample of F is lipschitz(2*L)", "is 2*L-Lipschitz: norm2(F(u, i) - F(v, i)) <= (2*L)^2*"),
        ("f has bounded_variance(l)", "at most l: E(norm2(f'(u, i) - f'(u))) <= l for all u"),
        ("f is strongly_convex(m), smooth(L)", "It is understood that m <= L"),
        (
            "xs minimizes f + l*h",
            "subgradients chosen there meet the optimality condition f'(xs) + l*h'(xs) = 0",
        ),
        ("xs minimizes f over K", "dot(f'(xs), u - xs) >= 0 for all u in K"),
        ("for all u in K: f(u) >= f(x)", "f(x) <= f(u) for all u in K"),
        ("norm2(F(x, i)) <= l", "at each outcome of the draws"),
        ("x in K", "(A1) x in K."),
    ],
)
def test_an_assumption_is_spelt_out(assumption, words):
    assert words in read(**PLAIN, assume=[assumption], show="norm2(x) >= 0")


def test_coins_batches_and_implicit_steps_are_defined():
    steps = ["a, b = choice(l, (x, xs), (xs, x))", "c = project(K, resolvent(F, eta, average(m, F(x, i))))"]
    text = read(**PLAIN, assume=["F is monotone"], steps=steps, show="E(norm2(c)) >= 0")
    for words in (
        "with the same coin as a",
        "independent copies of the draw i",
        "nearest to",
        "m is a whole",
    ):
        assert words in text


def test_what_is_left_open_is_stated_as_open(sgd):
    text = read(**sgd, potential="auto", measure="norm2(x - xs)", contracts=True)
    assert "for some potential V and some rate 0 <= rho < 1" in text and "and V >= norm2(x - xs)." in text
    assert "E(V+) <= rho*V" in text and "V = " not in text
    assert "for some c >= 0" in read(
        **sgd, find="c", potential="norm2(x - xs)", rate="1", offset=f"c*{NOISE}"
    )


def unrolled(keys, found=(), **more):
    return said(
        certified_lines(parse_lemma(LemmaClaim.from_keys({"family": "lemma", **keys, **more}), dict(found)))
    )


def test_the_bound_after_t_steps_states_what_one_step_does_not_show(sgd):
    sgd |= {"potential": "norm2(x - xs)", "offset": f"2*eta^2*{NOISE}"}
    text = unrolled(sgd, rate="1 - eta*m")
    assert "If rho >= 0, then the potential V_t after t steps obeys" in text
    assert f"If also rho < 1, the bound tends to the noise floor 2*eta^2*{NOISE}/(eta*m)." in text
    local = unrolled(sgd, rate="1/2", assume=[*sgd["assume"], "norm2(x - xs) <= 1"])
    assert "If the assumptions hold at each state that is reached, then" in local
    assert "noise floor" not in unrolled(sgd, rate="2") + unrolled(sgd, rate="1")
    certified = unrolled(sgd, {"rate": "1 - eta*m"}, contracts=True)
    assert "If " not in certified and "Since rho < 1, the bound tends" in certified


def test_what_was_found_can_be_pasted_into_the_claim(sgd):
    sgd |= {"potential": "norm2(x - xs)", "measure": "f(x)/L - f(xs)/L", "rate": "1 - eta*m"}
    result = stepcert.verify("lemma", **sgd, find="c", offset=f"c*{NOISE}")
    pasted = tomllib.loads("\n".join(re.findall(r'^  \w+ = ".*"$', result.explanation, re.MULTILINE)))
    assert "offset" in pasted and stepcert.verify("lemma", **sgd | pasted)
    assert all(line.startswith("%") for line in result.latex().splitlines() if "drop find" in line)


def test_our_letters_avoid_the_users(sgd):
    crowded = sgd | {"parameters": "m L V rho t T_1 Delta", "potential": "norm2(x - xs)", "rate": "1"}
    result = stepcert.verify("lemma", **crowded, offset=f"2*eta^2*{NOISE}")
    later = result.explanation.partition("\n")[2]
    assert result and "Phi_k" in later and not re.search(r"\b(V|rho|t|T1|Delta)\b", later)
