"""The ledger's inequalities and matrix identities, and their proofs, as lines for a reader."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sympy import And

from stepcert_proofs.kernel.matrices.identity import MatrixCertificate, MatrixIdentity
from stepcert_proofs.language.claim import from_sympy
from stepcert_proofs.language.expressions import symbol
from stepcert_proofs.rendering import Line, Math
from stepcert_proofs.rendering.lines import listed
from stepcert_proofs.rendering.matrices import sum_of_terms
from stepcert_proofs.rendering.signs import inequality_lines
from stepcert_proofs.search.inequality import InequalityResult
from stepcert_theory import catalogue
from stepcert_theory.typesetting import latex, text

# The catalogue names these by words, which a printed proof would show.
_LETTERS = {catalogue.initial: "x_0", catalogue.noise: "u", catalogue.lipschitz: "K", catalogue.spread: "w"}
_BY_NAME = {word.name: letter for word, letter in _LETTERS.items()}


# The same few conditions stand in most questions, and SymPy prints slowly.
in_words = cache(text)


@cache
def in_letters(condition: Any) -> str:
    """The condition as text for the prover."""
    return re.sub(r"\w+", lambda word: _BY_NAME.get(word[0], word[0]), from_sympy(condition))


def details(goal: str, given: list[str]) -> tuple[str, ...]:
    return (goal, f"given {', '.join(given)}") if given else (goal,)


def _math(expression: Any) -> Math:
    return Math(text(expression), latex(expression))


def _conjuncts(*conditions: Any) -> list[Math]:
    return [_math(part) for condition in conditions for part in And.make_args(condition)]


def _implication(given: Sequence[Math], goals: Sequence[Math]) -> list[Line]:
    premise = ["If ", *listed([*given]), ", then "] if given else []
    return [Line(*premise, *listed([*goals]), ".")]


def inequality(goal: Any, assuming: Sequence[Any]) -> list[Line]:
    return _implication(_conjuncts(*assuming), sorted(_conjuncts(goal), key=lambda part: part.text))


def inequality_proof(decision: InequalityResult, conditions: Sequence[Any]) -> Iterator[Line]:
    lines = inequality_lines(decision.implication, decision.arguments or ())
    for word, letter in _LETTERS.items():
        if word != catalogue.initial and any(condition.has(word) for condition in conditions):
            yield Line("Write ", symbol(letter), " for ", _math(word), ".")
    yield from lines


def identity(statement: MatrixIdentity) -> list[Line]:
    goal, *given = (Math("@ = @", "@ = @")(*map(_math, pair)) for pair in (statement.goal, *statement.given))
    given += [Math("det @ ≠ 0", r"\det @ \ne 0")(_math(matrix)) for matrix in statement.invertible]
    given += [Math("@ ≠ 0", r"@ \ne 0")(_math(scalar)) for scalar in statement.nonzero]
    return _implication(given, [goal])


def identity_proof(statement: MatrixIdentity, certificate: MatrixCertificate) -> list[Line]:
    if not certificate.terms:
        return [Line("Both sides expand to the same sum.")]
    used = sorted({term.hypothesis for term in certificate.terms})
    zeros = [(number + 1, *statement.hypotheses[number]) for number in used]
    names = [Line("Let ", _difference(*zero), ", which is 0.") for zero in zeros]
    return [*names, Line("The left side minus the right is ", sum_of_terms(certificate), ".")]


def _difference(number: int, left: Any, right: Any) -> Math:
    taken = "({})" if right.is_MatAdd else "{}"
    return Math(
        f"H{number} = {text(left)} − {taken.format(text(right))}",
        f"H_{number} = {latex(left)} - {taken.format(latex(right))}",
    )
