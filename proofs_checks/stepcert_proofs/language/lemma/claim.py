"""A lemma as the user states it, and the checks on its keys."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from stepcert_proofs.language.claim import READERS, Claim, read_keys, texts
from stepcert_proofs.language.families import LEMMA
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

AUTO = "auto"


@dataclass(frozen=True)
class LemmaClaim:
    """For all parameters that meet `given` and `when`, and all that meets `assume`, `show` holds."""

    family: str = LEMMA
    name: str | None = None
    source: str | None = None
    step_size: str | None = None
    parameters: tuple[str, ...] = ()
    find: tuple[str, ...] = ()
    given: str | None = None
    functions: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    vectors: tuple[str, ...] = ()
    draws: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    when: str | None = None
    show: str | None = None
    update: Mapping[str, str] = field(default_factory=dict)
    potential: str | None = None
    measure: str | None = None
    rate: str | None = None
    offset: str | None = None
    contracts: bool = False
    shape: str | None = None
    hints: tuple[str, ...] = ()
    expect: Verdict = Verdict.PROVED

    def __post_init__(self) -> None:
        stateful = [
            k for k in ("update", "potential", "measure", "rate", "offset", "contracts") if getattr(self, k)
        ]
        if self.show and stateful:
            raise InputError(
                f"show and {stateful[0]} are two ways to state the bound; give either show, "
                "or update, potential and rate"
            )
        if not (self.show or (self.update and self.potential)):
            raise InputError(
                'the lemma states no bound; give show, such as "norm2(x1 - xs) <= norm2(x - xs)", '
                "or else update, potential and rate"
            )
        if self.contracts and self.rate:
            raise InputError("contracts stands in place of rate; give one or the other")
        if self.potential == AUTO and not self.measure:
            raise InputError(
                'a potential that is found needs a measure to bound, as in measure = "norm2(x - xs)"'
            )

    @property
    def label(self) -> str:
        return self.name or self.family

    @classmethod
    def from_keys(cls, keys: Mapping[str, Any]) -> LemmaClaim:
        return cls(**read_keys(keys, [item.name for item in fields(cls)], _READERS))

    def to_keys(self) -> dict[str, Any]:
        """The keys that say what is claimed."""
        return {key: value for key, value in asdict(self).items() if value and key not in ("hints", "expect")}


type AnyClaim = Claim | LemmaClaim


def claim_from_keys(keys: Mapping[str, Any]) -> AnyClaim:
    """A claim of whichever family the keys name."""
    families = [
        READERS["family"]("family", v) for k, v in keys.items() if k.strip().lower() == "family" and v
    ]
    return LemmaClaim.from_keys(keys) if LEMMA in families else Claim.from_keys(keys)


def _declared(key: str, value: Any) -> tuple[str, ...]:
    """Names in a list or in one text. The commas of a[i, j] do not part them."""
    return tuple(re.findall(r"[^\s,\[]+(?:\s*\[[^\]]*\]?)?|\[", " ".join(texts(key, value))))


def _lines(key: str, value: Any) -> tuple[str, ...]:
    """The semicolon of f'(x; i) does not part them."""
    parting = r"\n|;(?!\s*\w+\s*[)\]])"
    found = (line.strip() for text in texts(key, value) for line in re.split(parting, text))
    return tuple(filter(None, found))


def _condition(key: str, value: Any) -> str | None:
    parts = texts(key, value)
    return " and ".join(f"({part})" for part in parts) if parts[1:] else next(iter(parts), None)


def _potential(key: str, value: Any) -> str:
    (written,) = texts(key, [value])
    return AUTO if written.lower() == AUTO else written


_READERS: dict[str, Any] = READERS | {
    **dict.fromkeys(("parameters", "find", "functions", "operators", "sets", "vectors", "draws"), _declared),
    **dict.fromkeys(("assume", "steps"), _lines),
    **dict.fromkeys(("given", "when"), _condition),
    "potential": _potential,
}
