"""What a report says of one of the user's claims."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcert.claims import sharpest, verify
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import all_of, conjuncts, names
from stepcert_proofs.language.lemma.claim import AnyClaim
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.lines import Aside, Line
from stepcert_proofs.results.verify import Result
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError, located

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SECONDS_FOR_THE_STEPS = 5.0


@dataclass(frozen=True)
class Finding:
    result: Result
    statement: list[Line]
    reasons: list[Line]
    found: Mapping[str, str]  # what the claim left open, as text for a claim
    repair: Line | None
    no_repair: str | None  # why a refuted claim has none
    region: Figure | None
    file: str
    source: str  # the claim as a file of its own
    commands: list[str]


def finding(path: Path, claim: AnyClaim, lean: bool, time_limit: float) -> Finding:
    with located(f"{path}: claim {claim.label!r}"):
        result = verify(claim, lean=lean, time_limit=time_limit)
    repair = no_repair = None
    if result.verdict == Verdict.REFUTED and isinstance(claim, Claim):
        repair, no_repair = _repair(claim, min(time_limit, _SECONDS_FOR_THE_STEPS))
    return Finding(
        result,
        [line for line in result.statement() if not isinstance(line, Aside)],
        result.reasons(),
        _found(result),
        repair,
        no_repair,
        None,
        path.name,
        _as_toml(claim),
        _commands(path, result, lean),
    )


def _found(result: Result) -> dict[str, str]:
    found = dict(getattr(result, "found", {}))
    return found | {"potential": potential} if (potential := getattr(result, "potential", None)) else found


def _commands(path: Path, result: Result, lean: bool) -> list[str]:
    # The file's name alone, since a report is passed on and its author's folders are private.
    name = f"./{path.name}" if path.name.startswith("-") else path.name
    command = shlex.join(["stepcert", "verify", name, f"--only={result.label}", *["--lean"] * lean])
    if not result.certificate:
        return [command]
    return [f"{command} --certificate proof.json", "stepcert recheck proof.json"]


def _as_toml(claim: AnyClaim) -> str:
    keys = claim.to_keys() | {"hints": getattr(claim, "hints", ()), "expect": claim.expect.value}
    return "\n".join(
        ["[[claim]]", *(f"{key} = {_toml_value(value)}" for key, value in keys.items() if value)]
    )


def _toml_value(value: Any) -> str:
    """TOML writes texts, lists and truth values as JSON does."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml_value(k)} = {_toml_value(v)}" for k, v in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _repair(claim: Claim, time_limit: float) -> tuple[Line | None, str | None]:
    """The steps for which a refuted claim does hold, under its conditions on the other parameters."""
    statement = parse_claim(claim)
    kept = [statement.given, *(part for part in conjuncts(statement.when) if "eta" not in names(part))]
    try:
        largest = sharpest(replace(claim, given=text(all_of(kept)) or None), time_limit=time_limit)
    except InputError as error:  # the rate is undefined outside the user's condition
        return None, str(error)
    if not largest.steps:
        return None, largest.note
    return Line("It holds for ", largest.steps.condition, ", and in general for no longer step."), None
