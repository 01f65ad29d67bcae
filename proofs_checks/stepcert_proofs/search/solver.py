"""Asking z3 for real numbers that satisfy polynomial inequalities."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from stepcert_proofs.kernel.context import Fact
from stepcert_proofs.kernel.polynomials import Poly, content
from stepcert_proofs.language.exact import Number, square_root

_GRACE_SECONDS = 0.2
_idle_contexts: list[Any] = []  # a new z3 context costs as much as ten queries


@dataclass(frozen=True)
class Answer:
    """`model` has a value for each variable, or None for one that needs more than a square root."""

    model: tuple[Number | None, ...] | None = None
    impossible: bool = False


def _term(poly: Poly) -> str:
    terms = []
    for exponents, coefficient in (poly / content(poly)).terms():
        factors = "".join(f" v{i}" * int(e) for i, e in enumerate(exponents))
        terms.append(f"(* {coefficient}{factors})" if coefficient > 0 else f"(* (- {-coefficient}){factors})")
    return f"(+ 0 {' '.join(terms)})"


def solve(facts: Iterable[Fact], variables: int, seconds: float) -> Answer:
    import z3

    script = "".join(f"(declare-const v{i} Real)" for i in range(variables))
    script += "".join(f"(assert ({'>' if fact.strict else '>='} {_term(fact.poly)} 0))" for fact in facts)
    context = _idle_contexts.pop() if _idle_contexts else z3.Context()
    answers: list[Answer] = []

    def work() -> None:
        solver = z3.Tactic("qfnra-nlsat", context).solver()
        solver.set(timeout=int(1000 * min(seconds, 1e6)) + 1, ctrl_c=False)
        solver.from_string(script)
        outcome = solver.check()
        if outcome != z3.sat:
            answers.append(Answer(impossible=outcome == z3.unsat))
            return
        model = solver.model()
        answers.append(
            Answer(tuple(_number(model.eval(z3.Real(f"v{i}", context), True)) for i in range(variables)))
        )

    # z3 can overrun its time-out; waiting from outside keeps the limit and lets Ctrl-C through.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        worker.join(min(seconds, 1e6) + _GRACE_SECONDS)
    finally:
        if worker.is_alive():
            context.interrupt()
        else:
            _idle_contexts.append(context)
    return answers[0] if answers else Answer()


def _number(value: Any) -> Number | None:
    if hasattr(value, "numerator"):
        return value.as_fraction()
    coefficients = [c.as_fraction() for c in value.poly()]
    if len(coefficients) != 3:
        return None
    c, b, a = coefficients
    middle: Fraction = -b / (2 * a)
    return middle + (-1 if value.index() == 1 else 1) * square_root(middle**2 - c / a)
