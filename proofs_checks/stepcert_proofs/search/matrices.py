"""Find a matrix certificate by linear algebra. Nothing here is trusted: the checker has the last word."""

import time
from collections.abc import Iterator
from typing import Any

from stepcert_proofs.kernel.matrices.checker import Expander, Polynomial, add, multiply, transpose
from stepcert_proofs.kernel.matrices.identity import MatrixCertificate, MatrixIdentity, Term, Word

ROUNDS = 4
MOST_CANDIDATES = 2000

Candidate = tuple[Word, int, bool, Word]  # a term without its coefficient
Combination = dict[Any, Any]  # a coefficient for each candidate
Basis = dict[Word, tuple[Polynomial, Combination]]  # by leading word


def find_certificate(identity: MatrixIdentity, time_limit: float = 30.0) -> MatrixCertificate | None:
    """Place each hypothesis wherever it shares a word with the goal, then with the words that this brings in.

    Raises TimeoutError past the time limit.
    """
    deadline = time.monotonic() + time_limit
    expander = Expander(identity)
    one = expander.field.one
    basis: Basis = {}
    tried: set[Candidate] = set()
    words = list(expander.goal)
    for _ in range(ROUNDS):
        brought_in: Polynomial = {}
        for candidate, hypothesis in _placements(words, expander.hypotheses):
            if time.monotonic() > deadline:
                raise TimeoutError
            if candidate not in tried and len(tried) < MOST_CANDIDATES:
                tried.add(candidate)
                row = {candidate[0] + word + candidate[3]: c for word, c in hypothesis.items()}
                brought_in |= row
                rest, used = _eliminate(row, {candidate: one}, basis)
                if rest:
                    basis[_leading(rest)] = rest, used
        rest, used = _eliminate(expander.goal, {}, basis)
        if not rest:
            terms = (Term(expander.field.to_sympy(-c), *candidate) for candidate, c in used.items())
            return MatrixCertificate(tuple(terms))
        words = list(brought_in)
    return None


def _placements(words: list[Word], hypotheses: list[Polynomial]) -> Iterator[tuple[Candidate, Polynomial]]:
    for index, hypothesis in enumerate(hypotheses):
        for transposed, form in ((False, hypothesis), (True, transpose(hypothesis))):
            for part in form:
                for word in words:
                    # The identity matrix fits anywhere; the two ends are enough to cancel a factor.
                    for start in range(len(word) - len(part) + 1) if part else (0, len(word)):
                        if word[start : start + len(part)] == part:
                            yield (word[:start], index, transposed, word[start + len(part) :]), form


def _leading(polynomial: Polynomial) -> Word:
    return max(polynomial, key=lambda word: (len(word), [(x.symbol.name, *x[1:]) for x in word]))


def _eliminate(row: Polynomial, used: Combination, basis: Basis) -> tuple[Polynomial, Combination]:
    while row and (word := _leading(row)) in basis:
        pivot, pivot_used = basis[word]
        factor = -row[word] / pivot[word]
        row = add(row, multiply({(): factor}, pivot))
        used = add(used, {candidate: factor * c for candidate, c in pivot_used.items()})
    return row, used
