"""Sections A and B of the appendix, one module for each main result or group of them."""

from stepcert_proofs.ledger.paper import (
    covariances,
    lemma_b1,
    lemma_b2,
    lemma_b3,
    limit_theorems,
    linear,
    q_learning,
    sgd,
)

_SECTIONS = (
    limit_theorems.scalar,
    limit_theorems.vector,
    limit_theorems.proposition,
    covariances.stationary,
    covariances.long_run,
    linear.section,
    sgd.section,
    q_learning.section,
    lemma_b1.section,
    lemma_b2.section,
    lemma_b3.section,
)
STEPS = {step.label: step for section in _SECTIONS for step in section.steps}

# A.1 and B.1 to B.3 number results as well, and are found as such.
SECTIONS_OF_THE_APPENDIX = {
    "A.2": ["proposition-2.1"],
    "A.3": ["theorem-3.1", "equation-18", "long-run-covariance"],
    "A.4": ["theorem-3.2"],
    "A.5": ["theorem-3.3"],
    "B": ["lemma-B.1", "lemma-B.2", "lemma-B.3"],
}
