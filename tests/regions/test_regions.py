"""Each colour is set beside a limit that is known in closed form."""

import json
import os
import pickle
import pty
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import stepcert
from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.grids import Mark
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.results.lemma_rate import ProvedRate
from stepcert_proofs.results.regions import parsed, rate_region
from stepcert_proofs.search import marking
from stepcert_proofs.search.planes import plane_of
from stepcert_proofs.verdicts import Verdict

DESCENT = {
    "parameters": "m, L",
    "given": "0 < m <= L",
    "functions": "f",
    "vectors": "x, xs",
    "assume": ["f is strongly_convex(m), smooth(L)", "xs minimizes f"],
    "update": {"x": "x - eta*f'(x)"},
    "potential": "norm2(x - xs)",
}
OPEN = DESCENT | {"potential": "auto", "measure": "norm2(x - xs)"}
Q = ("q-contraction", "--rate", "1 - eta + eta*gamma")


def cells(region):
    across, up = region.axes
    for i, j in region.marks:
        yield (i, j), {across.name: across.values[i], up.name: up.values[j]}


def marked(region, *marks):
    return {cell for cell, mark in region.marks.items() if mark in marks}


def where(region, condition):
    return {cell for cell, point in cells(region) if condition(**point)}


def legend(figure):
    return [" ".join(text.get_text().split()) for text in figure.legends[0].get_texts()]


def test_a_family_is_proved_up_to_its_limit_and_refuted_past_it():
    found = stepcert.region("sgd-contraction", rate="1 - eta*m", when="eta <= 1/(2*L)", cells=8)
    assert [axis.name for axis in found.axes] == ["m", "eta"]
    assert found.at == {"L": "1"}
    assert marked(found, Mark.PROVED) == where(found, lambda m, eta: eta <= m)
    assert marked(found, Mark.REFUTED) == where(found, lambda m, eta: eta > m)
    assert found.within == where(found, lambda m, eta: eta <= Fraction(1, 2))
    assert found.within & marked(found, Mark.REFUTED)
    assert pickle.loads(pickle.dumps(found)).marks == found.marks
    assert legend(found.plot()) == [
        "proved by a certificate",
        "refuted by an exact instance",
        "your condition: eta <= 1/(2*L)",
    ]


def test_the_axes_their_ranges_and_the_other_values_are_the_users():
    axes = {"η": (0, 0.5), "L": ("1/2", 4)}
    found = stepcert.region("sgd-contraction", rate="1 - eta*m", axes=axes, at={"m": "2*L - 2"}, cells=7)
    assert found.axes[1].values[:2] == (Fraction(3, 4), Fraction(5, 4))
    assert marked(found, Mark.OUTSIDE) == where(found, lambda eta, L: not 1 < L <= 2)
    assert marked(found, Mark.PROVED) == where(found, lambda eta, L: L <= 2 and eta * L**2 <= 2 * L - 2)


def test_a_batch_takes_whole_values():
    keys = {"parameters": "B", "batch": "B", "assume": "convex-samples", "contracts": True}
    found = stepcert.region("sgd-contraction", axes=("B", "eta"), cells=5, **keys)
    assert found.axes[0].values == (1, 5, 9, 13, 17)
    assert found.at == {"m": "0.1", "L": "1"}
    assert set(found.marks.values()) == {Mark.PROVED, Mark.REFUTED}


def test_an_equation_in_given_sets_a_parameter():
    found = stepcert.region("sgd-contraction", given="L == 4*m", rate="1 - eta*m", cells=5)
    assert found.at == {"L": "4*m"}
    assert marked(found, Mark.PROVED) == where(found, lambda m, eta: 16 * m * eta <= 1) != set()


def test_a_failure_in_one_distance_refutes_no_other():
    marker = marking.FamilyMarker(Claim("sgd-contraction", contracts=True, distance="auto"))
    line = [{"eta": Fraction(eta), "m": Fraction(1), "L": Fraction(1)} for eta in (1, 3)]
    assert marker.marks(line) == [Mark.SUFFICES, Mark.UNDECIDED]


def test_a_certificate_of_failure_covers_no_cell():
    found = stepcert.region("q-contraction", rate="1 - 2*eta", cells=4)
    assert found.outcome.certificates
    assert set(found.marks.values()) == {Mark.REFUTED}


def test_the_tight_rate_of_a_family():
    found = stepcert.region("q-contraction", of="rate", cells=6)
    assert found.rates == {cell: abs(1 - p["eta"]) + p["eta"] * p["gamma"] for cell, p in cells(found)}
    assert marked(found, Mark.PROVED) == where(found, lambda gamma, eta: eta * (1 + gamma) < 2)
    assert marked(found, Mark.REFUTED) == where(found, lambda gamma, eta: eta * (1 + gamma) >= 2) != set()


def test_a_lemma_keeps_what_is_proved_apart_from_what_floats_suggest():
    shares = []
    keys = DESCENT | {"rate": "1 - eta*m", "shape": "1/L"}
    found = stepcert.region("lemma", cells=6, progress=shares.append, **keys)
    true = where(found, lambda m, eta: eta <= 2 - m)
    assert marked(found, Mark.PROVED) == where(found, lambda m, eta: eta <= found.outcome.constant)
    assert marked(found, Mark.SUFFICES) == true - marked(found, Mark.PROVED) != set()
    assert marked(found, Mark.REFUTED) == set(found.marks) - true != set()
    assert shares == sorted(shares)
    assert shares[-1] == 1


def lemma_marks(keys, steps):
    claim = LemmaClaim.from_keys({"family": "lemma", **keys})
    line = [{"eta": Fraction(eta), "m": Fraction(1, 2), "L": Fraction(1)} for eta in steps]
    return marking.LemmaMarker(claim, Deadline(300)).marks(line)


@pytest.mark.parametrize("keys", [DESCENT, OPEN], ids=["a step", "a run"])
def test_an_instance_counts_only_where_it_is_replayed(keys):
    marks = lemma_marks(keys | {"contracts": True}, ["3", "5/2", "19/10", "21/10", "1/10"])
    assert marks == [Mark.REFUTED, Mark.REFUTED, Mark.SUFFICES, Mark.REFUTED, Mark.SUFFICES]


def test_a_failed_test_refutes_nothing(monkeypatch):
    monkeypatch.setattr(marking, "try_to_refute", lambda *_: None)
    assert lemma_marks(DESCENT | {"contracts": True}, [1, 3, 4]) == [Mark.SUFFICES, *[Mark.UNDECIDED] * 2]


def test_a_late_instance_is_replayed_at_the_cells_that_were_passed_over(monkeypatch):
    search = marking.try_to_refute
    monkeypatch.setattr(marking, "try_to_refute", lambda c, p, d: p[0]["eta"] == 6 and search(c, p, d))
    assert lemma_marks(DESCENT | {"contracts": True}, [1, 3, 4, 5, 6]) == [Mark.SUFFICES, *[Mark.REFUTED] * 4]


def test_the_rates_of_a_lemma_lie_on_both_sides_of_the_truth():
    axes = {"m": (0, 1), "eta": (0, 3)}
    found = stepcert.region(
        "lemma", of="rate", when="eta <= 1/L", axes=axes, cells=2, time_limit=300, **DESCENT
    )
    for cell, p in cells(found):
        truth = max((1 - p["eta"] * p["m"]) ** 2, (1 - p["eta"]) ** 2)
        assert truth - 1e-3 < found.lower[cell] <= truth
        assert truth >= 1 or truth <= found.rates[cell] < truth + 1e-3
        assert found.marks[cell] == (Mark.PROVED if truth < 1 else Mark.REFUTED)
    written = [text.get_text() for text in found.plot().axes[1].texts]
    assert written[0] == "≤ 0.661\n≥ 0.66"  # 169/256, rounded outwards


def test_a_point_that_no_formula_covers_gets_a_certificate_of_its_own():
    claim = LemmaClaim.from_keys({"family": "lemma", **DESCENT})
    plane = plane_of(parsed(claim), {"m": (0, 1), "eta": (0, 3)}, {}, 2, Deadline(300))
    found = rate_region(claim, plane, [ProvedRate("none", Verdict.UNDECIDED)], 300, lambda share: None)
    assert set(found.rates) == marked(found, Mark.PROVED) == {(0, 0), (1, 0)}
    assert Fraction(169, 256) <= found.rates[0, 0] < 0.661


def test_when_time_runs_out_the_rest_is_undecided(monkeypatch):
    def late(*_):
        raise OutOfTimeError

    monkeypatch.setattr(marking.FamilyMarker, "marks", late)
    found = stepcert.region("q-contraction", contracts=True, cells=4)
    assert set(found.marks.values()) == {Mark.PROVED, Mark.UNDECIDED}
    assert "the time limit ran out" in str(found)


def test_the_command_draws_and_lists_the_cells(cli, tmp_path):
    claims, picture = tmp_path / "my.claims.toml", tmp_path / "steps.svg"
    claims.write_text(
        '[[claim]]\nname = "$\\\\oops$"\nfamily = "q-contraction"\nrate = "1 - eta + eta*gamma"'
    )
    run = cli("sharpest", claims, "--plot", picture, "--axes", "eta=0:2, gamma", "--cells", 2, "--json")
    plot = json.loads(run.stdout)["plot"]
    assert (run.exit_code, run.stderr) == (0, "")
    assert plot["axes"][0] == {"name": "eta", "values": ["1/2", "3/2"]}
    assert plot["marks"] == [["proved", "proved"], ["refuted", "refuted"]]
    assert ElementTree.parse(picture).getroot().tag.endswith("svg")
    run = cli("rate", "sgd-moment", "--plot", picture, "--at", "L=2,C=1/2", "--at", "S=0", "--cells", 3)
    assert "at 3 values of m and 3 values of eta" in run.stderr
    assert run.stdout == cli("rate", "sgd-moment").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--axes", "eta"), "two different axes"),
        (("--axes", "eta,gama"), "no parameter 'gama'"),
        (("--axes", "eta=2:1,gamma"), "the smaller first"),
        (("--axes", "eta=1,gamma"), "the smaller first"),
        (("--axes", "eta=0:1/0,gamma"), "the range of eta"),
        (("--axes", "eta,gamma=2:3"), "no range of eta"),
        (("--axes", "eta=0:1,gamma=2:3"), "no cell of the plot"),
        (("--axes", "eta,gamma", "--at", "gamma=1/2"), "gamma is an axis"),
        (("--at", "gamma=1/2"), "has only eta"),
        (("--at", "gamma"), "one value"),
        (("--cells", "201"), "from 2 to 200"),
        (("--parameters", "k", "--given", "3 < k < 4"), "no usual value of k"),
        (("--certificate", "out.png"), "the same file"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    run = cli("sharpest", *Q, "--plot", "out.png", *options)
    assert run.exit_code == 2
    assert message in run.stderr
    assert not list(tmp_path.iterdir())


def test_other_bad_requests(cli, tmp_path):
    (own := tmp_path / "own.png").write_text("mine")
    (two := tmp_path / "two.toml").write_text(
        '[[claim]]\nfamily = "q-contraction"\n[[claim]]\nfamily = "sgd-moment"'
    )
    assert "lacks the seal" in cli("sharpest", *Q, "--plot", own).stderr
    assert "add --plot" in cli("sharpest", *Q, "--cells", 5).stderr
    assert "--only" in cli("rate", two, "--plot", tmp_path / "two.png").stderr
    with pytest.raises(stepcert.InputError, match="of must be"):
        stepcert.region("q-contraction", of="verify")
    with pytest.raises(stepcert.InputError, match="whole number"):
        stepcert.region("sgd-moment", of="rate", axes={"d": (1.2, 1.8), "eta": None})


@pytest.mark.parametrize("as_json", [False, True])
def test_progress_goes_to_a_terminal_and_never_to_stdout(as_json):
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "stepcert", "sharpest", *Q, *["--json"] * as_json]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # a terminal that was closed with nothing in it
        shown = os.read(reader, 2**16)
    os.close(reader)
    assert (b"q-contraction" in shown) != as_json
    assert run.stdout.startswith(b"{" if as_json else b"q-contraction: eta <= 1\n")
