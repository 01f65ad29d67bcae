"""Where an older family refuses a claim, the message has a lemma that can be pasted."""

import json

import pytest

import stepcert

CONVEX = {"family": "sgd-contraction", "assume": "convex-samples", "when": "eta <= 1/L", "rate": "1 - eta*m"}
MOMENT = {"family": "sgd-moment", "given": "C == 0", "when": "eta <= 1/L", "rate": "1 - eta*m"}
MOMENTUM = {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"}
BEYOND = {
    "m = 0": (CONVEX | {"given": "m = 0", "rate": "1"}, "proved"),
    "m = 0, not convex": (CONVEX | {"given": "m = 0", "assume": "smooth-samples", "rate": "1"}, "refuted"),
    "offset": (CONVEX | {"offset": "eta^2"}, "proved"),
    "offset, momentum": (
        CONVEX | {"offset": "1", "update": MOMENTUM, "distance": "norm2(x) + norm2(w)"},
        "refuted",
    ),
    "two points": (CONVEX | {"update": "x - eta*grad(x + eta*grad(x))"}, "refuted"),
    "two points, a batch": (
        CONVEX | {"update": "x - eta/4*(grad(x) + grad(2*x))", "batch": "2", "rate": "1/2"},
        "refuted",
    ),
    "noise": (CONVEX | {"update": "x - eta*grad(x) + s*noise", "parameters": "s"}, "proved"),
    "projection": (CONVEX | {"update": "proj(x - eta*grad(x))"}, "proved"),
    "projection on a set": (
        CONVEX | {"update": "project(C, x - eta*grad(x))", "when": "eta <= 3/L"},
        "refuted",
    ),
    "prox": (CONVEX | {"update": "prox(r, eta, x - eta*grad(x))"}, "proved"),
    "projected moment": (MOMENT | {"update": "proj(x - eta*grad(x))", "offset": "eta^2*d*S"}, "proved"),
    "noisy moment": (MOMENT | {"update": "x - eta*grad(x) + xi", "offset": "eta^2*d*S"}, "refuted"),
}


def offered(message):
    return message.partition("Put in a claim file:")[2]


def refusal(keys):
    with pytest.raises(stepcert.InputError) as caught:
        stepcert.verify(keys["family"], **{key: value for key, value in keys.items() if key != "family"})
    return str(caught.value)


@pytest.mark.parametrize(("keys", "verdict"), BEYOND.values(), ids=BEYOND)
def test_the_lemma_runs(keys, verdict, tmp_path):
    (path := tmp_path / "pasted.toml").write_text(offered(refusal(keys)))
    (claim,) = stepcert.read_claims(path)
    assert stepcert.verify(claim).verdict == verdict


@pytest.mark.parametrize("name", ["m = 0", "offset", "projection"])
@pytest.mark.parametrize("command", ["verify", "sharpest"])
def test_files_and_options_get_it_once(name, command, cli, tmp_path):
    keys = BEYOND[name][0]
    (path := tmp_path / "old.toml").write_text(
        "[[claim]]\n" + "\n".join(f"{k} = {json.dumps(v)}" for k, v in keys.items())
    )
    options = [
        word for key, value in keys.items() if key not in ("family", "when") for word in (f"--{key}", value)
    ]
    for arguments in ([path], [keys["family"], *options]):
        run = cli(command, *arguments)
        assert run.exit_code == 2 and offered(run.stderr).count("[[claim]]") == 1


@pytest.mark.parametrize(
    "keys",
    [
        CONVEX | {"rate": "1 - eta*mu"},
        CONVEX | {"update": "x*x + noise"},
        CONVEX | {"offset": "1", "assume": "concave-samples"},
        CONVEX | {"given": "m = 0", "when": "eta <= m/L^2"},
        MOMENT | {"update": MOMENTUM},
        {"family": "q-contraction", "rate": "1", "offset": "1"},
    ],
)
def test_none_is_offered_that_would_not_run(keys):
    assert not offered(refusal(keys))
