"""Claims, proofs and counterexamples as a person reads them, in plain text and in LaTeX."""

from stepcert_proofs.rendering.documents import latex_sections
from stepcert_proofs.rendering.lines import Line, Math
from stepcert_proofs.rendering.proofs import proof_lines
from stepcert_proofs.rendering.statements import statement_lines

__all__ = ["Line", "Math", "latex_sections", "proof_lines", "statement_lines"]
