"""The certificate of a matrix identity, as a sum in which H1, H2, ... stand for the hypotheses."""

from collections.abc import Callable
from typing import Any

from stepcert_proofs.kernel.matrices.identity import MatrixCertificate, Term
from stepcert_proofs.rendering.lines import Math
from stepcert_theory import typesetting


def _written(term: Term, typeset: Callable[[Any], str], hypothesis: str, times: str) -> str:
    left, right = ([typeset(x.matrix) for x in word] for word in (term.left, term.right))
    coefficient = [] if term.coefficient == 1 else [f"({typeset(term.coefficient)})"]
    return times.join([*coefficient, *left, hypothesis, *right])


def sum_of_terms(certificate: MatrixCertificate) -> Math:
    terms = certificate.terms
    text = (_written(t, typesetting.text, f"H{t.hypothesis + 1}" + "ᵀ" * t.transposed, "·") for t in terms)
    latex = (
        _written(t, typesetting.latex, f"H_{t.hypothesis + 1}" + "^{T}" * t.transposed, " ") for t in terms
    )
    return Math(" + ".join(text), " + ".join(latex))
