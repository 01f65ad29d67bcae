"""No output replaces the user's work."""

import csv
import json
import os
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import stepcert
from stepcert import claims, inference
from stepcert_numerics import saving
from stepcert_numerics.file_kinds import CERTIFICATE, LEAN

CLAIM = ("verify", "sgd-contraction", "--when", "eta <= m/L^2", "--rate", "1 - eta*m")
CLAIM_FILE = '[[claim]]\nfamily = "sgd-contraction"\nwhen = "eta <= m/L^2"\nrate = "1 - eta*m"\n'
RUN = "\n".join(map(str, np.random.default_rng(0).normal(size=200)))


@pytest.fixture
def writers(cli, tmp_path_factory):
    claim_file = tmp_path_factory.mktemp("input") / "own.claims.toml"
    claim_file.write_text(CLAIM_FILE)

    def command(*arguments, input=None):
        result = cli(*arguments, input=input)
        if result.exit_code:
            raise stepcert.InputError(result.stderr)

    def plot(path):
        command("infer", "-", "--plot", path, input=RUN)

    return {
        "proof.json": lambda path: command(*CLAIM, "--certificate", path),
        "proof.lean": lambda path: command(*CLAIM, "--export-lean", path),
        "tracker.npz": stepcert.RandomScaling().save,
        "report.html": lambda path: command("report", claim_file, "--out", path.parent),
        **dict.fromkeys(["plot.png", "plot.svg", "plot.pdf"], plot),
    }


@pytest.mark.parametrize(
    "name", ["proof.json", "proof.lean", "tracker.npz", "report.html", "plot.png", "plot.svg", "plot.pdf"]
)
def test_only_our_own_untouched_output_is_replaced(writers, tmp_path, name):
    path, write = tmp_path / name, writers[name]
    write(path)
    first = path.stat().st_ino
    write(path)
    assert path.stat().st_ino != first
    ours, middle = path.read_bytes(), path.stat().st_size // 2
    changed = ours[:middle] + bytes([ours[middle] ^ 1]) + ours[middle + 1 :]
    for theirs, reason in [(changed, "edited"), (ours + b"\nmine", "edited"), (b"mine", "lacks the seal")]:
        path.write_bytes(theirs)
        with pytest.raises(stepcert.InputError, match=reason):
            write(path)
        assert path.read_bytes() == theirs
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("plot.png", lambda path: Image.open(path).verify()),
        ("plot.svg", ElementTree.parse),
        ("proof.json", stepcert.recheck),
        ("tracker.npz", stepcert.RandomScaling.load),
    ],
)
def test_a_sealed_file_is_still_of_its_format(writers, tmp_path, name, read):
    writers[name](tmp_path / name)
    assert b" sealed " in (tmp_path / name).read_bytes()
    read(tmp_path / name)


def test_a_file_of_another_kind_is_not_replaced(writers, tmp_path):
    writers["proof.json"](tmp_path / "out")
    with pytest.raises(stepcert.InputError, match="it is a certificate, not a tracker"):
        writers["tracker.npz"](tmp_path / "out")
    np.savez(tmp_path / "mine.npz", stepcert_tracker=1, weights=[1, 2])
    with pytest.raises(stepcert.InputError, match="lacks the seal"):
        writers["tracker.npz"](tmp_path / "mine.npz")


def test_commands_refuse_before_they_work(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(claims, "verify", lambda *_, **__: pytest.fail("the claim was tried"))
    monkeypatch.setattr(inference, "infer", lambda *_, **__: pytest.fail("the run was read"))
    first, second, picture = (tmp_path / name for name in ("a.claims.toml", "b.claims.toml", "mine.png"))
    for path in (first, second, picture):
        path.write_text(CLAIM_FILE)
    for arguments, reason in [
        (("verify", "--certificate", first, second), "lacks the seal of a certificate"),
        ((*CLAIM, "--certificate", tmp_path / "x", "--export-lean", tmp_path / "x"), "the same file"),
        ((*CLAIM, "--certificate", tmp_path / "absent" / "x"), "does not exist"),
        ((*CLAIM, "--export-lean", tmp_path), "is a folder"),
        (("infer", "-", "--plot", picture), "lacks the seal of a PNG plot"),
        (("report", first, "--out", second / "below"), "is a file"),
    ]:
        result = cli(*arguments)
        assert result.exit_code == 2 and reason in result.stderr
    assert {path.read_text() for path in tmp_path.iterdir()} == {CLAIM_FILE}


def test_a_link_and_the_permissions_outlive_a_save(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)  # empty, as `tempfile` leaves it
    link.symlink_to(target)
    saving.save(link, LEAN, "proof\n")
    assert link.is_symlink() and target.read_text().startswith("proof\n")
    assert target.stat().st_mode & 0o777 == 0o600


def test_what_is_special_or_read_only_is_left_alone(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    assert "not an ordinary file" in saving.obstacle(tmp_path / "pipe", LEAN)
    saving.save(tmp_path / "proof", LEAN, "proof\n")
    monkeypatch.setattr(os, "access", lambda *_: False)  # the superuser may write whatever the mode
    assert "it is read-only" in saving.obstacle(tmp_path / "proof", LEAN)
    assert "is read-only; give another" in saving.obstacle(tmp_path / "new", LEAN)
    with pytest.raises(stepcert.InputError, match="read-only"):
        saving.require_folder(tmp_path / "new")


def test_a_certificate_from_before_seals_is_replaced_unless_it_shows_an_edit(tmp_path):
    entry = {"claim": {}, "witness": {}, "arguments": []}
    document = {"format": "stepcert-certificate", "version": 1, "certificates": [entry]}
    as_saved = json.dumps(document, indent=1) + "\n"
    noted = json.dumps(document | {"note": "mine"}, indent=1) + "\n"
    for text in (as_saved, noted, as_saved + "\n", as_saved + "mine"):
        (tmp_path / "old").write_text(text)
        assert (saving.obstacle(tmp_path / "old", CERTIFICATE) is None) == (text == as_saved)


def test_a_repeated_study_keeps_an_edited_file_and_writes_the_others(cli, tmp_path):
    job = ("reproduce", "--d", "1", "--eta", "0.1", "--n", "50", "--replications", "8", "--out", tmp_path)
    assert cli(*job).stderr == ""
    table, cells = tmp_path / "study.tex", tmp_path / "cells.csv"
    table.write_text(edited := table.read_text().replace("Study", "My study"))
    cells.unlink()
    again = cli(*job)
    assert again.exit_code == 0 and "kept study.tex in" in again.stderr
    assert table.read_text() == edited
    assert {len(row) for row in csv.reader(cells.read_text().splitlines())} == {17}

    before = cells.read_bytes()
    other = stepcert.study(d=1, eta=0.1, n=50, replications=8, seed=1)
    with pytest.raises(stepcert.InputError, match=r"study\.tex: it was edited"):
        other.save(tmp_path)
    assert cells.read_bytes() == before
    table.unlink()
    other.save(tmp_path)
    assert cells.read_bytes() != before
