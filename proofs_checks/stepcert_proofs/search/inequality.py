"""The verdict on an inequality between real numbers, for the scalar steps of a proof."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, Deadline
from stepcert_proofs.kernel.context import Implication, alternatives
from stepcert_proofs.kernel.proofs import Argument
from stepcert_proofs.language.claim import from_sympy
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.expressions import all_of
from stepcert_proofs.language.parsing import SCALAR_FUNCTIONS, parse_condition
from stepcert_proofs.language.tokens import tokens
from stepcert_proofs.search.decide import NO_DECISION, decide
from stepcert_proofs.search.validation import prove_defined, witness
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError


@dataclass(frozen=True)
class InequalityResult:
    verdict: Verdict
    implication: Implication
    arguments: tuple[Argument, ...] | None = None
    point: Point | None = None
    reason: str | None = None


def decide_inequality(
    goal: Any, assuming: Iterable[Any] = (), time_limit: float = DEFAULT_TIME_LIMIT
) -> InequalityResult:
    """Whether the goal holds for all real values that meet the assumptions; each is text or SymPy."""
    deadline, texts = Deadline(time_limit), [from_sympy(condition) for condition in (goal, *assuming)]
    words = {token.text for text in texts for token in tokens(text) if token.kind == "name"}
    variables = sorted(
        (w for w in words if w.lower() not in SCALAR_FUNCTIONS), key=lambda w: (w != "eta", w)
    ) or ["eta"]
    wanted, *assumed = (parse_condition(text, variables, "inequality") for text in texts)
    goals, *others = alternatives(wanted)
    if others:
        raise InputError(
            "a goal with `or` is not supported; assume that one side fails and ask for the other"
        )
    implication = Implication(variables, all_of(assumed), goals)
    try:
        prove_defined(
            variables, [("an assumption", implication.hypotheses)], [("the goal", wanted)], deadline
        )
        witness(variables, implication.hypotheses, deadline)
        decision = decide(implication, deadline)
    except NO_DECISION as error:
        return InequalityResult(Verdict.UNDECIDED, implication, reason=str(error))
    verdict = Verdict.REFUTED if decision.arguments is None else Verdict.PROVED
    return InequalityResult(verdict, implication, decision.arguments, decision.point)
