"""The Lean statement of a claim, made from the claim and `theory` alone. No certificate enters it."""

from collections.abc import Iterable

from stepcert_proofs.language.expressions import Expr, parts, symbol
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.language.statement import ETA, Statement
from stepcert_proofs.rendering.lean.sources import template
from stepcert_proofs.rendering.lean.syntax import Mathematics, identifier, mathematics
from stepcert_theory import assumptions, updates

FIELD = "{K : Type} [OrderedField K]"

# These two classes are defined by a Lipschitz bound. That it bounds their curvature is for Lean to show.
_LIPSCHITZ = {
    "smooth-samples": "∀ ξ x y, norm2 (sample ξ x - sample ξ y) ≤ L ^ 2 * norm2 (x - y)",
    "mean-square-smooth": "∀ x y, 𝔼[ξ ∼ law, norm2 (sample ξ x - sample ξ y)] ≤ L ^ 2 * norm2 (x - y)",
}


def lowest_curvature(statement: Statement) -> Expr:
    lowest: Expr = assumptions.SAMPLE_CLASSES[statement.assume].lowest(symbol("m"), symbol("L"))
    return lowest


def samples(statement: Statement) -> str:
    curvature = f"∀ ξ, Curvature {mathematics.operand(lowest_curvature(statement))} L (sample ξ)"
    return _LIPSCHITZ.get(statement.assume, curvature)


def has_batch(statement: Statement) -> bool:
    return statement.family == "sgd-contraction" and bool(statement.whole)


def conditions(statement: Statement | Lemma) -> dict[str, Expr]:
    """The hypotheses on the parameters, by their names in Lean."""
    named = {"domain": statement.domain, "given": statement.given, "when": statement.when}
    return {name: condition for name, condition in named.items() if condition.args}


def state(statement: Statement, mark: str = "") -> str:
    """The pattern that names the state vectors."""
    return tupled([identifier(name) + mark for name in statement.update])


def tupled(items: list[str]) -> str:
    return f"({', '.join(items)})" if items[1:] else items[0]


def parameters(statement: Statement | Lemma, written: Iterable[Expr]) -> str:
    lines = [f"({' '.join(map(identifier, statement.variables))} : K)"]
    if any(part.op == "sqrt" for part in parts(statement.hypotheses, *written)):
        lines.append("(sqrt : K → K) (root : IsSqrt sqrt)")
    lines += [f"({name} : {mathematics(condition)})" for name, condition in conditions(statement).items()]
    return "\n    ".join(lines)


def _bound(statement: Statement, *names: str) -> str:
    if statement.contracts:
        return f"∃ {' '.join(names)} : K, 0 ≤ rate ∧ rate < 1 ∧"
    return "\n    ".join(f"let {name} : K := {mathematics(getattr(statement, name))}" for name in names)


def _sgd_contraction(statement: Statement) -> dict[str, str]:
    states = {name: identifier(name) for name in statement.update}
    differences = Mathematics({name: f"({x} - {x}')" for name, x in states.items()})
    batched = has_batch(statement)
    return {
        "samples": samples(statement),
        "batch": f"(size : Nat) (whole : {mathematics(statement.batch)} = (size : K))" * batched,
        "draw": "law.draws size" if batched else "law",
        "grad": "average size sample ξ" if batched else "sample ξ",
        "space": " × ".join("V" * len(states)),
        "first": state(statement),
        "second": state(statement, "'"),
        "update": tupled([Mathematics(states)(rule) for rule in statement.update.values()]),
        "distance": differences(statement.distance),
        "bound": _bound(statement, "rate"),
    }


def sgd_update(gradient: str) -> str:
    return Mathematics({"x": "x", "g": gradient})(updates.sgd_step(symbol("x"), symbol("g"), ETA))


def _sgd_moment(statement: Statement) -> dict[str, str]:
    r = symbol("r")
    return {
        "noise": mathematics(assumptions.noise_bound(symbol("S"), symbol("C"), r, r**2)),
        "update": sgd_update("sample ξ x"),
        "bound": _bound(statement, "rate", "offset"),
    }


def q_update(reward: str, following: str) -> str:
    entries = {"value": "Q s a", "reward": f"{reward} s a", "best": f"largest (Q ({following} s a))"}
    new = updates.q_step(symbol("value"), symbol("reward"), symbol("best"), ETA, symbol("gamma"))
    return Mathematics(scalars=entries)(new)


def _q_contraction(statement: Statement) -> dict[str, str]:
    return {"update": q_update("reward ξ", "next ξ"), "bound": _bound(statement, "rate")}


def hypotheses_and_conclusion(statement: Statement) -> tuple[str, str]:
    blanks = {"sgd-contraction": _sgd_contraction, "sgd-moment": _sgd_moment, "q-contraction": _q_contraction}
    written = statement.rate, statement.offset, statement.distance, *statement.update.values()
    filled = template(
        statement.family, parameters=parameters(statement, written), **blanks[statement.family](statement)
    )
    hypotheses, conclusion = filled.rstrip().split("\n\n")
    return hypotheses, conclusion


def stated(statement: Statement) -> str:
    return "{}\n{} :\n{}".format(FIELD, *hypotheses_and_conclusion(statement))
