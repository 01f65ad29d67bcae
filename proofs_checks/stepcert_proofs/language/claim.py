"""A claim as the user states it, and the checks on its keys."""

import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from stepcert_proofs.language import suggestions
from stepcert_proofs.language.families import FAMILIES, FAMILY_NAMES
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.assumptions import SAMPLE_CLASSES
from stepcert_theory.errors import InputError

_EXPECTABLE = (Verdict.PROVED, Verdict.REFUTED, Verdict.UNDECIDED)


@dataclass(frozen=True)
class Claim:
    """For all parameters in the family's domain that satisfy `given` and `when`, one step obeys the bound."""

    family: str
    name: str | None = None
    assume: str | None = None
    parameters: tuple[str, ...] = ()
    update: Mapping[str, str] = field(default_factory=dict)
    batch: str | None = None
    distance: str | None = None
    given: str | None = None
    when: str | None = None
    rate: str | None = None
    offset: str | None = None
    contracts: bool = False
    shape: str | None = None
    hints: tuple[str, ...] = ()
    expect: Verdict = Verdict.PROVED

    def __post_init__(self) -> None:
        _choice("family", self.family, FAMILY_NAMES)
        if self.assume is not None:
            _choice("assume", self.assume, list(SAMPLE_CLASSES))
        for owner, family in FAMILIES.items():
            for key in family.keys:
                if getattr(self, key) and owner != self.family:
                    raise InputError(
                        f"{key} belongs to {owner} claims only; remove it from this {self.family} claim"
                    )
        if self.contracts and (self.rate or self.offset):
            raise InputError("contracts stands in place of rate and offset; give one or the other")

    @property
    def label(self) -> str:
        return self.name or self.family

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> Claim:
        """From a table of a claim file, or from keyword arguments. None stands for a key left out."""
        return cls(**read_keys(keys, [item.name for item in fields(cls)], READERS))

    def to_keys(self) -> dict[str, Any]:
        """The keys that say what is claimed."""
        return {key: value for key, value in asdict(self).items() if value and key not in ("hints", "expect")}


def read_keys(keys: Mapping[str, Any], known: list[str], readers: Mapping[str, Any]) -> dict[str, Any]:
    read: dict[str, Any] = {}
    families = [
        _word("family", v) for k, v in keys.items() if k.strip().lower() == "family" and v is not None
    ]
    if not families and "show" in keys:
        raise InputError('family is missing; add family = "lemma"')
    for family in families:  # first, since it says which keys there are
        _choice("family", family, FAMILY_NAMES)
    for key, value in keys.items():
        if (name := key.strip().lower()) not in known:
            mend = suggestions.not_supported(name) or suggestions.for_choice(name, known)
            raise InputError(f"unknown key {key!r}; {mend}")
        if name in read:
            raise InputError(f"the key {name} is given twice; keep one")
        if value is not None:
            read[name] = readers.get(name, _text)(name, value)
    if "family" not in read:
        raise InputError(f"family is missing; choose from {', '.join(FAMILY_NAMES)}")
    for key in ("name", "source"):
        if any(unicodedata.category(character) == "Cc" for character in read.get(key, "")):
            raise InputError(f"the {key} {read[key]!r} has control characters; keep it to one line of text")
    return read


def _choice(key: str, value: str, known: list[str]) -> str:
    if value not in known:
        raise InputError(f"unknown {key} {value!r}; {suggestions.for_choice(value, known)}")
    return value


def _text(key: str, value: Any) -> str:
    if isinstance(value, bool | list | tuple | Mapping) or not (written := from_sympy(value).strip()):
        raise InputError(f"{key} must be text in quotes, not {value!r}")
    return written


def _word(key: str, value: Any) -> str:
    return "-".join(_text(key, value).lower().replace("_", " ").split())


def texts(key: str, value: Any) -> tuple[str, ...]:
    return tuple(_text(key, item) for item in (value if isinstance(value, list | tuple) else [value]))


def _flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, without quotes, not {value!r}")
    return value


def _update(key: str, value: Any) -> dict[str, str]:
    states = value if isinstance(value, Mapping) else {"x": value}
    return {str(state): _text(f"{key} of {state}", rule) for state, rule in states.items()}


READERS: dict[str, Any] = {
    "family": _word,
    "assume": _word,
    "parameters": lambda key, value: tuple(" ".join(texts(key, value)).replace(",", " ").split()),
    "hints": texts,
    "update": _update,
    "contracts": _flag,
    "expect": lambda key, value: Verdict(_choice(key, _word(key, value), list(_EXPECTABLE))),
}


def from_sympy(formula: Any) -> str:
    """Claim text for a SymPy expression or condition. Text and numbers pass through."""
    if joiner := {"And": " and ", "Or": " or "}.get(type(formula).__name__):
        return joiner.join(f"({from_sympy(arg)})" for arg in formula.args)
    if hasattr(formula, "rel_op"):
        return f"{formula.lhs} {formula.rel_op} {formula.rhs}"
    return str(formula)
