"""The paper as a graph of results and steps, each with a verdict that is computed when it is asked for."""

from proofs_checks.ledger.entries import Entry, Evidence, Ledger
from proofs_checks.ledger.running import check

__all__ = ["Entry", "Evidence", "Ledger", "check"]
