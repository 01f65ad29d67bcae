"""One HTML file that works offline: on the paper, or on the user's own claims."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from stepcert.reporting import contents
from stepcert.reporting.rendering import render
from stepcert_numerics.file_kinds import REPORT
from stepcert_numerics.saving import require_folder, require_writable, save
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

FILE_NAME = "report.html"


@dataclass(frozen=True)
class Report:
    path: Path
    verdicts: tuple[tuple[Verdict, Verdict], ...]  # each as found and as expected

    def __fspath__(self) -> str:
        return str(self.path)


def report(
    out: str | PathLike[str],
    files: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    *,
    seed: int = 0,
    replications: int | None = None,
    lean: bool = False,
    plots: bool = True,
    time_limit: float = DEFAULT_TIME_LIMIT,
) -> Report:
    """Write `report.html` in the folder `out`: on the claims of `files`, or with none on the paper.

    `plots` says whether each lemma of the files gets a plot of its region, which takes most of the time.
    """
    path = Path(out) / FILE_NAME
    require_folder(path.parent)
    if path.exists():
        require_writable(path, REPORT)
    paths = [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]
    if paths and replications is not None:
        raise InputError("replications belong to the paper's tables; leave them out for claim files")
    if paths:
        page = contents.of_claims(paths, lean, plots, time_limit)
    else:
        page = contents.of_paper(seed, replications, lean, time_limit)
    html = render(page.template, page.values)
    path.parent.mkdir(parents=True, exist_ok=True)
    save(path, REPORT, html)
    return Report(path, page.verdicts)
