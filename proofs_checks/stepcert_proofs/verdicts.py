"""The verdicts that a claim can get."""

from enum import StrEnum


class Verdict(StrEnum):
    """Each equals its name in lower case, such as "proved"."""

    PROVED = "proved"  # by a certificate that the exact checker accepted
    REFUTED = "refuted"  # by an instance that was run through the real update, exactly
    SUPPORTED = "supported"  # by simulation, at a stated false-alarm rate
    CITED = "cited"  # taken from the literature
    GAP = "gap"  # the paper's argument falls short
    UNCHECKED = "unchecked"  # an argument on paper that nothing here checks
    UNDECIDED = "undecided"
