"""What a report says of one of the user's claims."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcert.claims import sharpest, verify
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.expressions import conjuncts, names
from stepcert_proofs.language.lemma.claim import AnyClaim
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.lines import Aside, Display, Line
from stepcert_proofs.results.sharpest import SharpestStep
from stepcert_proofs.results.verify import Result
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError, located

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SECONDS_FOR_A_REPAIR = 5.0
_CELLS = 24  # along each axis of a plot


@dataclass(frozen=True)
class _Plot:
    figure: Figure | None
    note: str | None  # why there is no figure


@dataclass(frozen=True)
class Finding:
    result: Result
    summary: list[Line]
    statement: list[Line]
    reasons: list[Line]
    found: Mapping[str, str]  # what the claim left open, as text for a claim
    repair: Line | None
    no_repair: str | None  # why a refuted claim has none
    plot: _Plot | None
    file: str
    source: str  # the claim as a file of its own
    commands: list[str]


def finding(path: Path, claim: AnyClaim, lean: bool, plots: bool, time_limit: float) -> Finding:
    with located(f"{path}: claim {claim.label!r}"):
        result = verify(claim, lean=lean, time_limit=time_limit)
    repair = no_repair = None
    if result.verdict == Verdict.REFUTED:
        repair, no_repair = _repair(claim, min(time_limit, _SECONDS_FOR_A_REPAIR))
    statement = [line for line in result.statement() if not isinstance(line, Aside)]
    return Finding(
        result=result,
        summary=_summary(claim, statement),
        statement=statement,
        reasons=result.reasons(),
        found=_found(result),
        repair=repair,
        no_repair=no_repair,
        plot=_plot(claim, time_limit) if plots and not isinstance(claim, Claim) else None,
        file=path.name,
        source=_as_toml(claim),
        commands=_commands(path, result, lean),
    )


def _plot(claim: AnyClaim, time_limit: float) -> _Plot:
    from stepcert.regions import region

    try:
        drawn = region(claim, cells=_CELLS, time_limit=time_limit)
    except (InputError, *NO_DECISION) as error:
        return _Plot(None, str(error))
    return _Plot(drawn.plot(), None)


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


def _summary(claim: AnyClaim, statement: list[Line]) -> list[Line]:
    """Of a lemma, its parameters, steps and conclusion. The other families' statements are short."""
    if isinstance(claim, Claim):
        return statement
    from stepcert_proofs.rendering.lemma.statements import claim_lines

    first, *rest = claim_lines(claim)
    return [first, *(line for line in rest if isinstance(line, Display))]


def _without_step_condition(claim: AnyClaim) -> AnyClaim:
    """`sharpest` ignores `when`, so what it says of the other parameters moves to `given`."""
    from stepcert_proofs.language.lemma.statement import sketch

    parsed = parse_claim(claim) if isinstance(claim, Claim) else sketch(claim)
    step = getattr(claim, "step_size", None) or "eta"
    kept = [f"({text(part)})" for part in conjuncts(parsed.when) if step not in names(part)]
    return replace(claim, given=" and ".join([f"({claim.given})"] * bool(claim.given) + kept) or None)


def _repair(claim: AnyClaim, time_limit: float) -> tuple[Line | None, str | None]:
    """The steps for which a refuted claim does hold, or else why none were found."""
    try:
        found = sharpest(_without_step_condition(claim), time_limit=time_limit)
    except InputError as error:  # say, the rate is undefined outside the user's condition
        return None, str(error)
    if isinstance(found, SharpestStep):
        if found.steps:
            return Line("It holds for ", found.steps.condition, ", and in general for no longer step."), None
    elif found.condition:
        return Line("It is proved for ", found.condition, "."), None
    return None, found.note
