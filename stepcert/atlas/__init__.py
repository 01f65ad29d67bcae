"""Lemmas of the literature, as claim files by topic. A file's first line is its title.

Each lemma is followed by its false neighbours, which are named "the lemma: what is wrong". The lemmas are
restated, some with other constants, so none is a quotation, and no false one is a paper's error.
"""

import re
import tomllib
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path

from stepcert_proofs.language.suggestions import nearest
from stepcert_theory.errors import InputError, listed

FOLDER = Path(__file__).parent
_PREFACE = """\
# A lemma from stepcert's atlas, then a false neighbour. Edit them, and run: stepcert verify THIS-FILE
# The lemma is restated, not quoted, and the false neighbour is no error of its source.

"""


@dataclass(frozen=True)
class Method:
    name: str
    topic: str
    text: str  # its claims, as in a claim file


def short_name(words: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", words.lower().replace("'", "")))


def methods() -> list[Method]:
    found = []
    for file in sorted(FOLDER.glob("*.claims.toml")):
        title, *tables = re.split(r"(?m)^(?=\[\[claim\]\])", file.read_text("utf-8"))
        for name, group in groupby(tables, _method_of):
            found.append(Method(name, title.strip("# \n"), "".join(group).rstrip() + "\n"))
    return found


def _method_of(table: str) -> str:
    return short_name(tomllib.loads(table)["claim"][0]["name"].partition(":")[0])


def method_named(words: str) -> Method:
    """By its name, or by words that only its name has."""
    known, wanted = {method.name: method for method in methods()}, short_name(words)
    matching = [name for name in known if wanted and {*wanted.split("-")} <= {*name.split("-")}]
    if wanted in known or len(matching) == 1:
        return known.get(wanted) or known[matching[0]]
    if matching:
        raise InputError(f"several methods match {words!r}; choose from {listed(matching, 12)}")
    guess = f"did you mean {near}? " if (near := nearest(wanted, known)) else ""
    raise InputError(f"the atlas has no method {words!r}; {guess}`stepcert new` lists them")


def new(method: str, path: str | PathLike[str] | None = None) -> Path:
    """Write a lemma of the atlas and its false neighbour to a new file, by default METHOD.claims.toml."""
    found = method_named(method)
    target = Path(f"{found.name}.claims.toml" if path is None else path)
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(_PREFACE + found.text)
    except FileExistsError:
        raise InputError(f"{target} exists, and is never replaced; move it, or name another file") from None
    return target
