"""The paper as a graph of results and steps, each with a verdict that is computed when it is asked for."""

from stepcert_proofs.ledger.entries import Entry, Evidence, Ledger
from stepcert_proofs.ledger.running import check

__all__ = ["Entry", "Evidence", "Ledger", "check"]
