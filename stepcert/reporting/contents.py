"""Computing what a report shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepcert.reading.claims import read_claims
from stepcert.reporting.findings import finding
from stepcert.reporting.graph import draw
from stepcert_proofs.verdicts import Verdict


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
            "failure": plots.failure_figure(),
            "contraction": plots.contraction_figure(runs),
            "covariance": plots.covariance_figure(runs),
            "brownian": plots.brownian_figure(runs),
            "steps": plots.step_size_figure(seed),
        },
        "check_options": seeded + " --lean" * lean,
        "table_options": seeded + (f" --replications {replications}" if replications else ""),
    }
    return Page("paper.html", values, tuple((entry.verdict, entry.expected) for entry in ledger))


def of_claims(paths: Sequence[Path], lean: bool, plots: bool, time_limit: float) -> Page:
    claims = [(path, claim) for path in paths for claim in read_claims(path)]
    shown = [finding(path, claim, lean, plots, time_limit) for path, claim in claims]
    values = {"claims": shown, "files": [path.name for path in paths]}
    return Page("claims.html", values, tuple((s.result.verdict, s.result.claim.expect) for s in shown))
