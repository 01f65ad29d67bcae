"""Computing what a report shows."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stepcert.claims import verify
from stepcert.reading.claims import read_claims
from stepcert.reporting.graph import draw
from stepcert_proofs.language.expressions import all_of, conjuncts, names
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering import Line
from stepcert_proofs.results.sharpest import sharpest_step
from stepcert_proofs.results.verify import Result
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError, located

_SECONDS_FOR_A_REPAIR = 5.0


@dataclass(frozen=True)
class Page:
    template: str
    values: dict[str, Any]
    verdicts: tuple[tuple[Verdict, Verdict], ...]


def of_paper(seed: int, replications: int | None, lean: bool, time_limit: float) -> Page:
    from stepcert_numerics.experiments import reproduce
    from stepcert_proofs.ledger import check
    from stepcert_proofs.simulated import plots

    tables = reproduce(replications=replications, seed=seed)
    ledger = check(seed=seed, time_limit=time_limit, lean=lean)
    runs = [item.source for entry in ledger for item in entry.evidence if item.method == "simulation"]
    seeded = f" --seed {seed}" if seed else ""
    values = {
        "ledger": ledger,
        "graph": draw(ledger),
        "tables": tables,
        "figures": {
            "contraction": plots.contraction_figure(runs),
            "covariance": plots.covariance_figure(runs),
            "brownian": plots.brownian_figure(runs),
            "steps": plots.step_size_figure(seed),
        },
        "check_options": seeded + " --lean" * lean,
        "table_options": seeded + (f" --replications {replications}" if replications else ""),
    }
    return Page("paper.html", values, tuple((entry.verdict, entry.expected) for entry in ledger))


@dataclass(frozen=True)
class _Shown:
    result: Result
    statement: list[Line]
    reasons: list[Line]
    repair: Line | None
    command: str


def of_claims(paths: Sequence[Path], lean: bool, time_limit: float) -> Page:
    shown = []
    for path, claim in [(file, claim) for file in paths for claim in read_claims(file)]:
        with located(f"{path}: claim {claim.label!r}"):
            result = verify(claim, lean=lean, time_limit=time_limit)
        # The file's name alone, since a report is passed on and its author's folders are private.
        command = shlex.join(["stepcert", "verify", path.name, f"--only={claim.label}", *["--lean"] * lean])
        repair = _repair(result, time_limit) if result.verdict == Verdict.REFUTED else None
        shown.append(_Shown(result, result.statement(), result.reasons(), repair, command))
    values = {"claims": shown, "files": [path.name for path in paths]}
    return Page("claims.html", values, tuple((s.result.verdict, s.result.claim.expect) for s in shown))


def _repair(result: Result, time_limit: float) -> Line | None:
    """The steps for which a refuted claim does hold, under its conditions on the other parameters."""
    statement = parse_claim(result.claim)
    kept = [statement.given, *(part for part in conjuncts(statement.when) if "eta" not in names(part))]
    claim = replace(result.claim, given=text(all_of(kept)) or None)
    try:
        steps = sharpest_step(claim, min(time_limit, _SECONDS_FOR_A_REPAIR)).steps
    except InputError:  # the rate is undefined outside the user's condition
        return None
    return Line("It holds for ", steps.condition, ", and in general for no longer step.") if steps else None
