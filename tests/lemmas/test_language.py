"""What the language of lemmas reads, and what it refuses."""

import pytest

import stepcert
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import parse_lemma

BASE = {
    "parameters": "m, L, p",
    "given": "0 < m <= L and 0 < p <= 1",
    "functions": "f, h",
    "operators": "F",
    "sets": "K",
    "vectors": "x, xs, a[i]",
    "draws": "i, j",
    "steps": ["x1 = x - eta*f'(x, i)"],
    "show": "0 <= norm2(x)",
}
STATEFUL = {"steps": None, "show": None, "update": {"x": "x/2"}, "potential": "norm2(x)", "rate": "1/4"}


def parsed(**keys):
    return parse_lemma(LemmaClaim.from_keys({"family": "lemma", **BASE, **keys}))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("F is L-Lipschitz", "F is lipschitz(L)"),
        ("F is nonexpansive", "F is lipschitz(1)"),
        ("f is m-strongly convex and L-smooth", "f is strongly_convex(m), smooth(L)"),
        ("f is (L + m)-smooth, and is convex", "f is smooth(L + m), convex"),
        ("f is 2*L-smooth", "f is smooth(2*L)"),
        ("f is L smooth", "f is smooth(L)"),
        ("f is a convex function", "f is convex"),
        ("f' is L-Lipschitz", "f is smooth(L)"),
        ("∇f is L-Lipschitz continuous", "f is smooth(L)"),
        ("f has L-Lipschitz gradients", "f is smooth(L)"),
        ("f and h are convex", "f is convex; h is convex"),
        ("f is convex and every sample of f is L-smooth", "f is convex; each sample of f is smooth(L)"),
        ("xs is a minimizer of f + h", "xs minimizes f + h"),
        ("xs minimises f on K", "xs minimizes f over K"),
        ("F(x) is in K", "F(x) in K"),
        ("x, xs ∈ K", "x is in K; xs in K"),
        ("norm2(F(u)) <= L, for all u", "for all u: norm2(F(u)) <= L"),
        ("∀ x: ‖F(x)‖² ≤ L", "for all u: norm2(F(u)) <= L"),
        ("for all u, i: ||F(u, i)||^2 <= L", "for all u: norm2(F(u, i)) <= L"),
        ("𝔼‖∇f(x; i)‖² ≤ L", "E(norm2(f'(x, i))) <= L"),
        ("E[norm(f′(x, i))^2] <= L", "E(norm2(f'(x, i))) <= L"),
        ("⟨F(x), x⟩ ≥ 0", "dot(F(x), x) >= 0"),
    ],
)
def test_the_wording_of_papers_is_read(typed, plain):
    assert parsed(assume=typed).assumptions == parsed(assume=plain).assumptions != ()


def test_steps_may_be_written_with_other_signs():
    assert parsed(steps="y := x; z ← y").scope.steps == parsed(steps=["y = x", "z = y"]).scope.steps


# Each has the keys, the text at which the caret points, and a part of the message.
POINTED = [
    ({"assume": "f is convx"}, "convx", "write f is convex"),
    ({"assume": "f is a smooth function", "parameters": "a", "given": None, "vectors": "x"}, "", "smooth(c)"),
    ({"assume": "f is L-smooth in expectation"}, "L-", "expected_smoothness(c)"),
    ({"assume": "f is nice"}, "nice", "choose from convex, strongly_convex(c)"),
    ({"assume": "f is mu-strongly convex"}, "mu", "declare that under parameters"),
    ({"assume": "f is L-Lipschitz"}, "L-", "bounded_gradients(c) if its values are Lipschitz"),
    ({"assume": "F is L-cocoercive"}, "L-", "means norm2(F(u) - F(v)) <= c*dot("),
    ({"assume": "F is maximally monotone"}, "max", "write F is monotone"),
    ({"assume": "f' is monotone"}, "mono", "f is smooth(L)"),
    ({"assume": "f is convex(m)"}, "(m", "convex has no constant"),
    ({"assume": "f is smooth(x)"}, "x", "an expression in the parameters is needed"),
    ({"assume": "f convex and h is convex"}, "convex", "write f is convex"),
    ({"assume": "K is convex"}, "K", "remove this line"),
    ({"assume": "x is convex"}, "x", "use one of f, h, F"),
    ({"assume": "each f_i is convex"}, "each", "write each sample of f is"),
    ({"assume": "each sample of f is PL(m)"}, "PL", "write f has PL"),
    (
        {"assume": "each sample of f is convex", "draws": None, "vectors": "x", "steps": None},
        "each",
        "add draws",
    ),
    ({"assume": "x* minimizes f"}, "minimizes", "xs or x_star"),
    ({"assume": "xs = argmin f"}, "argmin", "xs minimizes f"),
    ({"assume": "xs is minimum of f"}, "is", "as in xs minimizes f + h"),
    ({"assume": "xs minimizes g"}, "g", "use one of f, h"),
    ({"assume": "xs minimizes f and x in K"}, "and", "give each its own line"),
    ({"assume": "x1 minimizes f"}, "x1", "this point is random"),
    ({"assume": "0 in F(xs)"}, "0", "F(xs) + A(xs) = 0"),
    ({"assume": "norm2(F(u)) <= L"}, "u", "for all u:"),
    ({"assume": "m <= 1"}, "m", "move it to given"),
    ({"assume": "norm2(x) <= 1 or norm2(xs) <= 1"}, "norm2(x)", "a claim for each case"),
    ({"assume": "norm2(choice(p, x, xs)) <= 1"}, "norm2", "put E(...) around it"),
    ({"assume": "for all L: norm2(x) <= L"}, "L:", "use a new name"),
    ({"assume": "for all u, v, w, z: 0 <= norm2(u)"}, "z", "at most 3"),
    ({"assume": "for all u, v in K: 0 <= dot(u, v)"}, "v in", "a named point of K"),
    ({"assume": "for all x: E(norm2(x1 - x)) <= L"}, "x1", "write its formula out here"),
    ({"steps": "x = x - eta*f'(x)"}, "x =", "as in x1 = ..."),
    ({"steps": "x_{k+1} = x"}, "{", "x1 after it"),
    ({"steps": "x1 = x - eta*grad(x)"}, "grad", "write f'(x) for a gradient"),
    ({"steps": "x1 = x - eta*∇f_i(x)"}, "f_i", "write f(x, i) for a sample"),
    ({"steps": "x1 = x - eta*f(x)"}, ")", "a vector and a number"),
    ({"steps": "x1 = f(x)"}, "f", "a vector is needed"),
    ({"steps": "x1 = x - f'(x)/norm2(f'(x))"}, ")", "only parameters may stand in a divisor"),
    ({"steps": "x1 = x*xs"}, "xs", "write dot(u, v)"),
    ({"steps": "x1 = f'(x, i, j)"}, "j", "a sample has one draw"),
    ({"steps": "x1 = E(a[i], i, i)"}, "i)", "name each draw once"),
    ({"steps": "x1 = a[i, j]"}, "a", "write a[i]"),
    ({"steps": "x1 = x[i]"}, "x[", "declare it as x[i]"),
    ({"steps": "g = 0"}, "g", "write 0 in its place"),
    ({"steps": "x1 = K"}, "K", "project(K, x)"),
    ({"steps": "x1 = prox(h, x)"}, "x)", "an expression in the parameters"),
    ({"steps": "y, z = (x, xs)"}, "(", "choice(p, (a, b), (c, d))"),
    ({"steps": "y, z = prox(h, eta, x)"}, "prox", "only a choice"),
    ({"steps": "y = average(2, x)"}, "average", "no such draw"),
    ({"steps": "y = average(2, choice(p, a[i], x))"}, "average", "a step of its own"),
    ({"steps": "y = average(2, a[i]); z = average(2, f'(y, i))"}, "average", "a second draw"),
    ({"steps": "g = a[i]; y = average(2, g + a[j])"}, "average", "average(B, v, i, j)"),
    ({"show": "‖x‖ <= 1"}, "<=", "a norm must be squared"),
    ({"show": "|x|^2 <= 1"}, "|", "write norm2(v)"),
    ({"show": "0 <= <x, xs>"}, "<x", "write dot(u, v)"),
    ({"show": "x <= xs"}, "xs", "vectors have no order"),
    ({"show": "f_star <= f(x)"}, "f_star", "write f(xs)"),
    ({"show": "E_i(f(x1)) <= f(x)"}, "E_i", "E(v, i)"),
    ({"show": "norm2(xss) <= 1"}, "xss", "did you mean xs?"),
]


@pytest.mark.parametrize(("keys", "place", "message"), POINTED, ids=lambda value: str(value)[:50])
def test_a_mistake_is_pointed_at_and_mended(keys, place, message):
    with pytest.raises(stepcert.InputError) as caught:
        stepcert.verify("lemma", **BASE | keys)
    problem, line, caret = str(caught.value).splitlines()
    assert message in problem
    assert line[caret.index("^") :].startswith(place)


EMPTY = "nothing meets the assumptions"
MEANINGLESS = [
    ({"assume": "norm2(x) <= -1"}, EMPTY),
    ({"assume": "f is strongly_convex(m), bounded_gradients(L)"}, EMPTY),
    ({"assume": "f is strongly_convex(2), smooth(1)"}, "no parameters"),
    ({"when": "eta <= 0"}, "no parameters"),
    ({"steps": "y = choice(2*p, x, xs)"}, "between 0 and 1"),
    ({"steps": "y = choice(-1/2, x, xs)"}, "between 0 and 1"),
    ({"assume": "h is convex", "steps": "y = prox(h, eta - 1, x)"}, "must not be negative"),
    ({"assume": "F is monotone", "steps": "y = resolvent(F, -eta, x)"}, "must not be negative"),
    ({"assume": "h is weakly_convex(m)", "steps": "y = prox(h, eta, x)"}, "must have one value"),
    ({"steps": "y = prox(h, eta, x)"}, 'add "h is convex"'),
    ({"assume": "h is convex", "steps": "y = prox(h, eta, x, i)"}, 'add "each sample of h is convex"'),
    ({"assume": "f is smooth(m - L)"}, "must not be negative"),
    ({"assume": "F is cocoercive(-1)"}, "must not be negative"),
    ({"show": "0 <= (L - m)/(L - m)*norm2(x)"}, "divides by"),
    ({"steps": "unused = x/(1 - p)"}, "divides by"),
    ({"assume": "norm2(x) <= sqrt(m - 1)"}, "root"),
    ({"assume": "xs minimizes f + 1/(L - m)*h"}, "divides by"),
    ({"show": "norm2(x1) <= norm2(x)"}, "put E(...) around it"),
    ({"show": "E(dot(a[i], a[j]), i) <= 1"}, "j stands outside E"),
    ({"show": "0 < norm2(x)"}, "write it with <="),
    ({"steps": "y = average(1/2, a[i])"}, "whole number of at least 1"),
    ({"steps": "y = average(2, a[i]) + average(3, a[i])"}, "draws of its own"),
    ({"assume": "f is PL(m)"}, '"xs minimizes f"'),
    ({"assume": "f has bounded_variance(L)", "draws": None, "vectors": "x", "steps": None}, "add draws"),
    ({"find": "c", "steps": "y = c*x"}, "in the bound alone"),
    ({"find": "c", "show": "E(norm2(average(c, a[i]))) <= 1"}, "list it under parameters"),
    ({"vectors": "x, m"}, "is a parameter already"),
    ({"vectors": "x, E"}, "a word of the language"),
    ({"vectors": "x, a[k]"}, "needs its draws declared"),
    ({"show": None}, "states no bound"),
    ({"rate": "1"}, "two ways to state the bound"),
    (STATEFUL | {"rate": None}, "states no rate"),
    (STATEFUL | {"contracts": True}, "one or the other"),
    (STATEFUL | {"potential": "auto"}, "needs a measure"),
    (STATEFUL | {"update": {"a": "x"}}, "cannot be a state"),
    (STATEFUL | {"potential": "norm2(f'(x, i))"}, "must be known from the state"),
    (STATEFUL | {"offset": "norm2(x)"}, "move that term to the potential"),
]
TOO_LARGE = [
    ({"draws": [f"i{n}" for n in range(6)]}, "more than 5 draws"),
    ({"vectors": [f"x{n}" for n in range(25)]}, "more than 24 vectors"),
    ({"functions": [f"f{n}" for n in range(9)]}, "more than 8 functions"),
    ({"find": [f"c{n}" for n in range(13)]}, "more than 12 unknowns"),
    ({"steps": [f"y{n} = x" for n in range(41)]}, "more than 40 steps"),
    ({"steps": [f"y{n} = choice(p, x, xs)" for n in range(7)]}, "more than 6 coins"),
    ({"assume": ["f is convex"] * 41}, "at most 40 assumptions"),
    ({"steps": "y = " + "f'(" * 17 + "x" + ")" * 17, "show": "0 <= norm2(y)"}, "at most 16 are supported"),
    ({"hints": ["eta"] * 51}, "50 hints"),
    ({"show": "norm2(x) + " * 1000 + "1 >= 0"}, "10,000 characters"),
    ({"steps": "y = " + "F(" * 50 + "x" + ")" * 50}, "nested too deeply"),
    (
        {"steps": ["y0 = x", *(f"y{n + 1} = {'F(' * 20}y{n}{')' * 20}" for n in range(39))]},
        "steps are nested too deeply",
    ),
]


@pytest.mark.parametrize(("keys", "message"), MEANINGLESS + TOO_LARGE, ids=lambda value: str(value)[:50])
def test_bad_input_is_never_a_proof(keys, message):
    """But for the fault, each of these lemmas is plainly true."""
    with pytest.raises(stepcert.InputError) as caught:
        stepcert.verify("lemma", **BASE | keys)
    assert message in str(caught.value)


def test_the_lemmas_that_the_faults_were_put_into_are_proved():
    assert stepcert.verify("lemma", **BASE) and stepcert.verify("lemma", **BASE | STATEFUL)


def test_a_variable_is_not_taken_for_a_draw_that_the_potential_needs():
    keys = {"draws": "i", "assume": "for all j: norm2(F(j)) <= L", "potential": "norm2(E(F(x, i)))"}
    lemma = parsed(**STATEFUL | keys)
    assert "j" not in lemma.scope.roles and not lemma.scope.sources(lemma.recursion.after)


def test_an_assumption_on_a_set_holds_there_alone():
    keys = {"operators": "F", "sets": "K", "vectors": "x, xs", "steps": "y = project(K, x)"}
    keys["assume"] = ["xs in K", "for all u in K: dot(F(xs), u - xs) >= 0"]
    assert stepcert.verify("lemma", **keys, show="dot(F(xs), y - xs) >= 0")
    assert not stepcert.verify("lemma", **keys, show="dot(F(xs), x - xs) >= 0", time_limit=2)
