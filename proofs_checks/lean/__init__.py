"""Lean 4 checks a claim's own statement: about vectors, expectations and t steps."""

from collections.abc import Iterable

from proofs_checks.lean.certificates import check_certificate, export
from proofs_checks.lean.running import TIME_LIMIT, LeanResult
from proofs_checks.lean.toolchain import LEAN_VERSION, find_lean

__all__ = ["LEAN_VERSION", "LeanResult", "check_certificate", "check_paper", "export", "find_lean"]


def check_paper(labels: Iterable[str] | None = None, time_limit: float = TIME_LIMIT) -> dict[str, LeanResult]:
    """Lean's verdict on each of these labels that has a theorem; by default, on all that have one."""
    from proofs_checks.lean import paper  # late, since it loads SymPy

    find_lean()
    return paper.check(set(paper.THEOREMS if labels is None else labels), time_limit)
