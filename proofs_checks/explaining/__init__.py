"""Claims, proofs and counterexamples as a person reads them, in plain text and in LaTeX."""

from proofs_checks.explaining.lines import Line, Math
from proofs_checks.explaining.proofs import explain, latex_document
from proofs_checks.explaining.statements import statement_lines

__all__ = ["Line", "Math", "explain", "latex_document", "statement_lines"]
