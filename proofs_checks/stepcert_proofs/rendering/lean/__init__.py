"""Lean 4 checks a claim's own statement: about vectors, expectations and t steps."""

from stepcert_proofs.rendering.lean.certificates import check_certificate, export
from stepcert_proofs.rendering.lean.running import LeanResult
from stepcert_proofs.rendering.lean.toolchain import LEAN_VERSION, find_lean

__all__ = ["LEAN_VERSION", "LeanResult", "check_certificate", "export", "find_lean"]
