"""A certificate shows that its claim is defined, and files of version 1 get that proof on reading."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import stepcert

HERE = Path(__file__).parent
CONVEX = {"assume": "convex-samples", "rate": "1 - eta*m"}


@pytest.mark.parametrize(
    ("name", "fault"), [("negative-root", "negative under a root"), ("cancelled-divisor", "divides by L - m")]
)
def test_an_undefined_claim_is_not_valid_in_either_version(name, fault, tmp_path):
    path = HERE / f"{name}.certificate.json"
    outcome = stepcert.recheck(path)
    assert not outcome and fault in str(outcome)
    document = json.loads(path.read_text()) | {"version": 2}
    one = {"rule": "constant", "poly": "1"}
    for defined in ([], [[{"rule": "conclusions", "proofs": [one]}]] * (1 + ("L" in fault))):
        document["certificates"][0] |= {"kind": "one-step", "defined": defined}
        (tmp_path / "forged.json").write_text(json.dumps(document))
        assert "not valid: a divisor or a root is not shown" in str(
            stepcert.recheck(tmp_path / "forged.json")
        )


def test_what_rate_and_sharpest_saved_in_version_1_stays_valid(tmp_path):
    stored = HERE / "version-1-derived.json"
    assert stepcert.recheck(stored)
    document = json.loads(stored.read_text())
    del document["certificates"][2]  # only the rates get by with no solver
    (tmp_path / "rates.json").write_text(json.dumps(document))
    script = "import sys; sys.modules['z3'] = None; import stepcert; assert stepcert.recheck(sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, tmp_path / "rates.json"], check=True)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"kind": "other"}, "upgrade stepcert"),
        ({"defined": [[]] * 9}, "damaged"),
        ({"defined": []}, "not shown"),
    ],
)
def test_damaged_entries_of_version_2(changes, fault, tmp_path):
    path = tmp_path / "c.json"
    stepcert.save_certificates([stepcert.verify("sgd-contraction", when="eta <= 1/L", **CONVEX)], path)
    assert stepcert.recheck(path)
    document = json.loads(path.read_text())
    document["certificates"][0] |= changes
    path.write_text(json.dumps(document))
    assert fault in stepcert.recheck(path).entries[0].fault


def test_a_condition_may_rely_on_an_earlier_one_but_not_on_itself():
    keys = CONVEX | {"parameters": "a"}
    assert stepcert.verify("sgd-contraction", given="a >= 1/L", when="eta <= min(1/a, 1/L)", **keys)
    for when in ("eta <= 1/L and 1/a > 0", "eta <= 1/L and (a > 0 or 1/a > 0)"):
        with pytest.raises(stepcert.InputError, match="when is undefined at a = 0"):
            stepcert.verify("sgd-contraction", when=when, **keys)


@pytest.mark.parametrize("update", ["x/x", "x - eta*grad(x)/sqrt(grad(x))"])
def test_a_vector_is_no_divisor(update):
    with pytest.raises(stepcert.InputError, match="not supported in a divisor or under a root"):
        stepcert.verify("sgd-contraction", update=update, rate="1")
