"""What the manual lists about lemmas is what the code has."""

import re
import tomllib
from dataclasses import fields
from pathlib import Path

from stepcert.atlas import method_named, methods
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_theory.classes import CLASSES

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs" / "lemmas.md").read_text("utf-8")


def test_the_reference_lists_each_class_and_key():
    for entry in (entry for catalogue in CLASSES.values() for entry in catalogue.values()):
        assert f"| `{entry.name}{'(c)' * entry.has_constant}`{' †' * entry.averages} |" in REFERENCE
    assert {field.name for field in fields(LemmaClaim)} - set(re.findall(r"`(\w+)`", REFERENCE)) == {"family"}


def test_the_readme_shows_the_lemma_that_new_writes():
    block = re.findall(r"```toml\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0]
    (shown,), written = (
        tomllib.loads(block)["claim"],
        tomllib.loads(method_named("descent-lemma").text)["claim"][0],
    )
    assert shown | {"source": written["source"]} == written


def test_the_page_of_the_atlas_has_each_lemma_with_its_condition():
    rows = dict(re.findall(r"(?m)^\| `([\w-]+)` \|(.*)$", (ROOT / "docs" / "atlas.md").read_text("utf-8")))
    assert list(rows) == [method.name for method in methods()]
    for method in methods():
        assert tomllib.loads(method.text)["claim"][0].get("when", "") in rows[method.name]
