"""Claims, proofs and counterexamples as a person reads them, in plain text and in LaTeX."""

from stepcert_proofs.rendering.lines import Line, Math
from stepcert_proofs.rendering.proofs import explain, latex_document
from stepcert_proofs.rendering.statements import statement_lines

__all__ = ["Line", "Math", "explain", "latex_document", "statement_lines"]
