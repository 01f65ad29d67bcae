"""The Lean text that ships with the package: the chapters of the library, and the templates of theorems.

The chapters are not modules. Put end to end in this order they make one file, and so does each selection.
"""

from collections.abc import Iterable
from importlib.resources import files
from string import Template

from stepcert_proofs.language.families import LEMMA

_CHECKER = ("Signs", "Terms", "Checker")
_GEOMETRY = ("Arithmetic", "Products", "Matrices", "Forms", "Losses")

# What the theorem of a family speaks of, and what its proof needs.
DEFINITIONS = {
    "sgd-contraction": ("Numbers", "Vectors", "Batch"),
    "sgd-moment": ("Numbers", "Vectors", "Dimension"),
    "q-contraction": ("Numbers", "Tables"),
    LEMMA: ("Numbers", "Vectors", "Chance"),
}
LEMMAS = {
    "sgd-contraction": (*_GEOMETRY, "Margin", "Samples", "Contraction", *_CHECKER, "Reflection"),
    "sgd-moment": (*_GEOMETRY, "Moment", *_CHECKER),
    "q-contraction": ("Arithmetic", "QLearning", *_CHECKER),
    LEMMA: ("Arithmetic", "Products", *_CHECKER, "Means", "Classes", "Language", "Normal", "Identities"),
}

type Library = tuple[str, ...]


def _library(*families: str) -> Library:
    named = (name for part in (DEFINITIONS, LEMMAS) for family in families for name in part[family])
    return "Notation", "Settings", *dict.fromkeys(named)


# Each is compiled when it is first needed.
FOR_FAMILIES = (*_library(*(family for family in LEMMAS if family != LEMMA)), "Quadratics", "Paper")
FOR_LEMMAS = _library(LEMMA)
WITH_EXAMPLES = (*FOR_LEMMAS, "Examples")


def _read(folder: str, name: str) -> str:
    return (files(__package__) / folder / f"{name}.lean").read_text(encoding="utf-8")


def chapters(names: Iterable[str]) -> str:
    return "\n".join(_read("library", name) for name in names)


def template(name: str, /, **blanks: object) -> str:
    """A line with nothing but an empty blank is left out."""
    lines = ((line, Template(line).substitute(blanks)) for line in _read("templates", name).splitlines())
    return "".join(f"{filled}\n" for line, filled in lines if filled.strip() or not line)
