"""A claim that goes beyond its family, written as a lemma for the error message. No verdict rests on it."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import Any

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.language.claim import READERS, Claim, read_keys
from stepcert_proofs.language.expressions import ZERO, Expr, all_of, conjuncts, parts, replaced, symbol, total
from stepcert_proofs.language.families import FAMILIES
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.statement import sketch
from stepcert_proofs.language.parsing import FUNCTIONS, Parser, parse_condition, parse_value
from stepcert_proofs.language.statement import MAX_PARAMETERS, MAX_STATES, checked_names
from stepcert_proofs.language.tokens import Token, tokens
from stepcert_proofs.notation.printing import text, worded
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_theory.errors import InputError

_SECONDS = 2.0
_NOISE = re.compile(r"noise\w*|randn?|xi|zeta|eps|epsilon|z", re.IGNORECASE)
_M = symbol("m")
_NO_CURVATURE = {Expr("==", _M, ZERO), Expr("==", ZERO, _M), Expr("<=", _M, ZERO)}
_SAMPLES = {
    "smooth-samples": "each sample of f is smooth(L)",
    "convex-samples": "each sample of f is convex, smooth(L)",
    "strongly-convex-samples": "each sample of f is strongly_convex(m), smooth(L)",
    "mean-square-smooth": "f has mean_square_smooth(L)",
}
_VARIANCE = "for all u: E(norm2(f'(u, i) - f'(u))) <= d*(S + C/2 + 3*C/2*norm2(u - xs))"


@contextmanager
def offering_a_lemma(keys: Mapping[str, Any]) -> Iterator[None]:
    """Add the lemma to an error about a claim that needs one, if the lemma itself is good input."""
    try:
        yield
    except InputError as error:
        offer = None
        with suppress(InputError, *NO_DECISION):
            offer = _as_lemma(read_keys(keys, [item.name for item in fields(Claim)], READERS))
        if not offer:
            raise
        raise InputError(
            f"{error}\n\nThe family lemma can state this. Put in a claim file:\n\n{offer}"
        ) from None


class _UpdateParser(Parser):
    """It also reads proj(v) and prox(v), where a set, or a penalty and a step, may stand before v."""

    def call(self, token: Token) -> Expr:
        op = {"proj": "project", "prox": "prox"}.get(token.text.lower()[:4])
        if not (op and self.take("(")):
            return super().call(token)
        is_new = self.next.kind == "name" and self.next.text not in self.known
        if is_new and self.tokens[self.position + 1].text == ",":
            self.position += 2
        first = self.sum()
        if op == "project":
            return self.closed(Expr(op, symbol("K"), first), token)
        rest = (first, self.sum()) if self.take(",") else (symbol("eta"), first)
        return self.closed(Expr(op, symbol("h"), *rest), token)


class _Step:
    """The update of a claim, in the language of lemmas."""

    def __init__(self, claim: Mapping[str, Any], scalars: list[str]) -> None:
        written = claim.get("update") or {"x": "x - eta*grad(x)"}
        written = dict(zip(checked_names("states", written, MAX_STATES), written.values(), strict=True))
        words = dict.fromkeys(token.text for rule in written.values() for token in tokens(rule))
        self.noises = [w for w in words if _NOISE.fullmatch(w) and w not in (*scalars, *written)]
        self.batch = parse_value(claim["batch"], scalars, "batch") if "batch" in claim else None
        known = [*scalars, *written, *self.noises]
        read = {s: _UpdateParser(rule, known, "update", FUNCTIONS).whole() for s, rule in written.items()}
        self.rules = {state: self._translated(rule) for state, rule in read.items()}
        self.ops = {part.op for part in parts(*read.values())}
        self.has_two_points = sum(part.op == "grad" for part in parts(*read.values())) > 1

    def _translated(self, expr: Expr) -> Expr:
        if expr.name in self.noises:
            return Expr("entry", expr, symbol("j"))
        args = list(map(self._translated, expr.args))
        if expr.op != "grad":
            return Expr(expr.op, *args) if args else expr
        sample = Expr("gradient", symbol("f"), *args, symbol("i"))
        return Expr("average", self.batch, sample, symbol("i")) if self.batch else sample


def lemma_keys(claim: Mapping[str, Any], always: bool = False) -> tuple[list[str], dict[str, Any]] | None:
    """Notes and the keys of the lemma, by default only where the claim's own family cannot state it."""
    if claim["family"] not in ("sgd-contraction", "sgd-moment"):
        return None
    family = FAMILIES[claim["family"]]
    own = checked_names("parameters", claim.get("parameters", ()), MAX_PARAMETERS)
    scalars = list(dict.fromkeys(["eta", *family.symbols, *own]))
    step = _Step(claim, scalars)
    stated = [parse_condition(claim[key], scalars, key) for key in ("given", "when") if key in claim]
    is_flat = bool(_NO_CURVATURE & {*conjuncts(Expr("and", *stated))})
    foreign = {"offset", "update", "batch"} & {*claim} - {*family.keys}
    if not (
        always or is_flat or foreign or step.noises or step.has_two_points or step.ops & {"project", "prox"}
    ):
        return None
    domain = family.domain.replace("0 < m <= L", "0 <= m <= L and L > 0") if is_flat else family.domain
    given = [parse_condition(domain, scalars, "given"), *stated[: "given" in claim]]
    notes, states, assumed, bound = (_one_run if "offset" in family.keys else _two_runs)(claim, step, scalars)
    keys = {
        "name": claim.get("name"),
        "family": "lemma",
        "parameters": scalars[1:],
        "given": text(all_of(given)),
        "functions": ["f", "h"] if "prox" in step.ops else ["f"],
        "sets": ["K"] * ("project" in step.ops),
        "vectors": [*states, *(f"{noise}[j]" for noise in step.noises)],
        "draws": ["i", "j"] if step.noises else ["i"],
        "assume": [
            "f is strongly_convex(m), smooth(L)",
            *assumed,
            *["h is convex"] * ("prox" in step.ops),
            *(line for z in step.noises for line in (f"E({z}[j]) = 0", f"E(norm2({z}[j])) <= 1")),
        ],
        **bound,
        **{key: claim.get(key) for key in ("when", "rate", "offset", "contracts")},
    }
    keys = {key: value for key, value in keys.items() if value}
    if step.has_two_points:
        notes.append("All gradients use the sample i; for a fresh one, declare another draw.")
    if step.noises:
        notes.append("The noise is taken to have mean 0 and a second moment of at most 1.")
    return notes, keys


def _as_lemma(claim: Mapping[str, Any]) -> str | None:
    if not (found := lemma_keys(claim)):
        return None
    notes, keys = found
    _require_meaning(LemmaClaim.from_keys(keys))
    lines = (f"{key} = {_toml(value)}" for key, value in keys.items())
    return "\n".join([*(f"# {note}" for note in notes), "[[claim]]", *lines])


type _Runs = tuple[list[str], list[str], list[str], dict[str, Any]]  # notes, vectors, assumptions, the bound


def _two_runs(claim: Mapping[str, Any], step: _Step, scalars: list[str]) -> _Runs:
    twins = {state: f"{state}_other" for state in step.rules}
    renamed = {symbol(state): symbol(twin) for state, twin in twins.items()}
    update = step.rules | {twins[state]: replaced(rule, renamed) for state, rule in step.rules.items()}
    is_open = claim.get("distance", "").lower() == AUTO
    distance = (
        parse_value(claim["distance"], [*scalars, *twins], "distance", FUNCTIONS)
        if "distance" in claim and not is_open
        else total(Expr("norm2", state) for state in renamed)
    )
    gap = text(replaced(distance, {state: state - twin for state, twin in renamed.items()}))
    bound = {"update": {state: text(rule) for state, rule in update.items()}}
    potential = {"potential": AUTO, "measure": gap} if is_open else {"potential": gap}
    if (samples := _SAMPLES.get(claim.get("assume", "smooth-samples"))) is None:
        raise InputError("the samples' class is unknown")
    return ["The two runs share all draws."], list(update), [samples], bound | potential


def _one_run(claim: Mapping[str, Any], step: _Step, scalars: list[str]) -> _Runs:
    if len(step.rules) > 1 or {"assume", "distance"} & {*claim}:
        raise InputError("the claim is not about the distance of one state from the optimum")
    ((state, rule),) = step.rules.items()
    minimum = "xs minimizes f" + " + h" * ("prox" in step.ops) + " over K" * ("project" in step.ops)
    note = "A lemma has no plain norms, so (1 + r^2)/2 stands for r in the noise bound, which assumes less."
    bound = {"update": {state: text(rule)}, "potential": f"norm2({state} - xs)"}
    return [note], [state, "xs"], [minimum, _VARIANCE], bound


def _require_meaning(claim: LemmaClaim) -> None:
    from stepcert_proofs.search.lemma.deciding import validated  # late, since it loads NumPy and Clarabel

    with worded():
        validated(sketch(claim), Deadline(_SECONDS))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(item)}' for key, item in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)
