"""The user's names and ours keep apart."""

import re

import pytest

import stepcert

MOMENTUM = {
    "update": {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"},
    "distance": "norm2(x + w) + 4*norm2(w)",
    "assume": "convex-samples",
}
CLAIMS = [
    ("sgd-contraction", {"when": "eta <= m/L^2", "rate": "1 - eta*m"}, "z g G h c V t E"),
    ("sgd-contraction", {"when": "eta < 1/(4*L)", "contracts": True, **MOMENTUM}, "z g G H X Y V t rho"),
    ("sgd-contraction", {"rate": "1"}, "h V"),
    ("sgd-moment", {"when": "eta < m/(L^2 + C*d)", "contracts": True}, "z g h c r K rho t E"),
    ("sgd-moment", {"when": "C == 0 and eta <= 1/L", "rate": "1", "offset": "eta^2*d*S"}, "z xi h c r rho"),
    ("sgd-moment", {"contracts": True}, "h theta v r"),
    ("sgd-moment", {"rate": "1"}, "h theta r E"),
    ("q-contraction", {"when": "eta <= 1", "contracts": True}, "Q y N b t rho E"),
]


@pytest.mark.parametrize(("family", "keys", "letters"), CLAIMS)
def test_a_printed_proof_leaves_the_users_letters_alone(family, keys, letters):
    plain, crowded = (stepcert.verify(family, parameters=own, **keys) for own in (None, letters))
    assert plain.verdict == crowded.verdict != "undecided"
    # These parameters do nothing, so only the values of a counterexample may name them.
    text = re.sub(r"Take eta = .*|Q-learning", "", crowded.explanation)
    for letter in letters.split():
        alone = rf"(?<![A-Za-z]){letter}(?![A-Za-z0-9])"
        assert re.search(alone, plain.explanation) and not re.search(alone, text)
        assert f"{letter}1" in text
    assert not re.search(r"_\{1\}_", crowded.latex())


def test_a_state_or_an_indexed_name_is_avoided_too():
    keys = {"when": "eta <= m/L^2", "rate": "1 - eta*m", "update": {"z": "z - eta*grad(z)"}}
    result = stepcert.verify("sgd-contraction", parameters="z_1 f", **keys)
    assert "differ by z2 = z." in result.explanation and r"\nabla f" not in result.latex()


GAMMA = {"assume": "strongly-convex-samples", "when": "0 < gamma <= 1/L", "rate": "(1 - gamma*m)^2"}


@pytest.mark.parametrize(
    ("job", "family", "keys"),
    [
        (stepcert.verify, "sgd-contraction", GAMMA | {"parameters": "gamma"}),
        (stepcert.sharpest, "sgd-contraction", GAMMA | {"parameters": "gamma"}),
        (stepcert.verify, "q-contraction", {"parameters": "a", "when": "0 < a <= 1", "contracts": True}),
        (stepcert.verify, "sgd-moment", {"parameters": "s", "given": "s > 0", "rate": "1 - s*m"}),
    ],
)
def test_another_name_for_the_step_is_no_refutation(job, family, keys):
    with pytest.raises(stepcert.InputError, match=r"the step size is eta.*call it eta, or set step_size"):
        job(family, **keys)


def test_the_advice_on_an_unknown_gamma_points_to_eta():
    with pytest.raises(stepcert.InputError, match="did you mean eta"):
        stepcert.verify("sgd-contraction", **GAMMA)


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        (GAMMA | {"update": "x - gamma*grad(x)"}, "proved"),
        (GAMMA | {"update": "x - 2*gamma*grad(x)"}, "refuted"),
        (GAMMA | {"given": "eta == gamma"}, "proved"),
        ({"when": "0 < gamma < 1", "rate": "gamma"}, "refuted"),
        ({"when": "gamma > 0", "rate": "1 + gamma", "update": "x/(1 + eta)"}, "proved"),
    ],
)
def test_claims_that_mean_what_they_say_keep_their_verdict(keys, verdict):
    assert stepcert.verify("sgd-contraction", parameters="gamma", **keys).verdict == verdict
