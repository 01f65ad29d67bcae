"""What `sharpest` and `rate` show, over two parameters."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stepcert import claims
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.language.lemma.claim import AnyClaim, LemmaClaim
from stepcert_proofs.notation.printing import worded
from stepcert_proofs.results.regions import Progress, Region, parsed, rate_region, step_region
from stepcert_proofs.search.planes import Axes, plane_of
from stepcert_theory.errors import InputError


def _covers_all_steps(outcome: claims.Outcome) -> bool:
    return bool(outcome.certificate and not outcome.certificate.claim.when)


def region(
    claim: str | AnyClaim,
    *,
    of: str = "sharpest",
    axes: Axes | None = None,
    at: Mapping[str, object] | None = None,
    cells: int = 40,
    time_limit: float = DEFAULT_TIME_LIMIT,
    progress: Progress = lambda share: None,
    **keys: Any,
) -> Region:
    """Where the claim is proved and where it is refuted, on a grid. `.plot(path)` draws it.

    `of` is "sharpest" or "rate". `axes` names the horizontal and the vertical parameter, as ("m", "eta"), or
    gives their ranges too, as {"m": (0, 1), "eta": None}. `at` gives the others, as {"L": 1}. `progress` is
    told which share of the grid is done. The other keywords are those of `verify`.
    """
    if of not in ("sharpest", "rate"):
        raise InputError(f'of must be "sharpest" or "rate", not {of!r}')
    with claims.stating(claim, keys) as stated, worded():
        parsed(stated)  # so that a fault in `when` is told before the long work
        plane = plane_of(parsed(replace(stated, when=None)), axes, at or {}, cells, Deadline(time_limit))
    job, survey = (claims.rate, rate_region) if of == "rate" else (claims.sharpest, step_region)
    outcomes: list[claims.Outcome] = [job(stated, time_limit=time_limit)]
    # The tight rate of a preset family leaves nothing to add.
    if stated.when and (of == "sharpest" or isinstance(stated, LemmaClaim)):
        with suppress(InputError):  # the condition may be empty, or come with no rate
            outcomes.append(claims.verify(replace(stated, shape=None), time_limit=time_limit))
    if isinstance(stated, LemmaClaim) and of == "rate" and not _covers_all_steps(outcomes[0]):
        contraction = replace(stated, rate=None, contracts=True)
        outcomes.append(claims.sharpest(contraction, time_limit=time_limit / 3))
    return survey(stated, plane, outcomes, time_limit, progress)
