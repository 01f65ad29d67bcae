"""A claim with its expressions parsed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, evaluate, holds, is_whole
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, all_of, is_scalar, symbol, total
from stepcert_proofs.language.families import FAMILIES
from stepcert_proofs.language.parsing import FUNCTIONS, parse_condition, parse_value
from stepcert_proofs.language.tokens import KEYWORDS, NAME, spelt_out
from stepcert_theory.errors import InputError
from stepcert_theory.updates import sgd_step

MAX_STATES = 4
MAX_PARAMETERS = 20
MAX_HINTS = 50

ETA = symbol("eta")


@dataclass(frozen=True)
class Statement:
    family: str
    assume: str
    variables: tuple[str, ...]
    whole: tuple[Expr, ...]  # proofs let these be real; instances do not
    domain: Expr
    given: Expr
    when: Expr
    update: Mapping[str, Expr]
    batch: Expr
    distance: Expr
    rate: Expr  # 1 where the claim only says that the step contracts
    offset: Expr
    contracts: bool
    hints: tuple[Expr, ...]

    @property
    def hypotheses(self) -> Expr:
        return all_of([self.domain, self.given, self.when])

    def admits(self, point: Point) -> bool:
        return holds(self.hypotheses, point) and all(is_whole(evaluate(expr, point)) for expr in self.whole)


def parse_claim(claim: Claim) -> Statement:
    family = FAMILIES[claim.family]
    own = [
        name
        for name in checked_names("parameters", claim.parameters, MAX_PARAMETERS)
        if name not in ("eta", *family.symbols)
    ]
    variables = ("eta", *family.symbols, *own)
    states = checked_names("state vectors", claim.update, MAX_STATES) or ["x"]
    if "update" in family.keys and (clashes := set(states) & set(variables)):
        raise InputError(f"{min(clashes)} is both a state vector and a parameter; rename one")
    if len(claim.hints) > MAX_HINTS:
        raise InputError(f"more than {MAX_HINTS} hints; keep those that matter")

    def condition(where: str, written: str | None) -> Expr:
        return parse_condition(written, variables, where) if written else all_of([])

    def scalar(where: str, written: str | None, default: Expr) -> Expr:
        return parse_value(written, variables, where) if written else default

    def vectorial(where: str, written: str, *functions: str) -> Expr:
        return parse_value(written, (*variables, *states), where, ("min", "max", "abs", "sqrt", *functions))

    rules = [vectorial("update", rule, "grad") for rule in claim.update.values()]
    rules = rules or [sgd_step(symbol("x"), Expr("grad", symbol("x")), ETA)]
    batch = scalar("batch", claim.batch, ONE)
    batches = [batch] if claim.batch else []
    hints = [parse_value(hint, (*variables, *states, "r"), "hints", FUNCTIONS) for hint in claim.hints]
    return Statement(
        family=claim.family,
        assume=claim.assume or "smooth-samples",
        variables=variables,
        whole=(*map(symbol, family.whole), *batches),
        domain=all_of(
            [condition("domain", f"eta > 0 and {family.domain}"), *(Expr("<=", ONE, b) for b in batches)]
        ),
        given=condition("given", claim.given),
        when=condition("when", claim.when),
        update=dict(zip(states, rules, strict=True)),
        batch=batch,
        distance=vectorial("distance", str(claim.distance), "norm2", "dot")
        if claim.distance not in (None, "auto")
        else total(Expr("norm2", symbol(state)) for state in states),
        rate=scalar("rate", claim.rate, ONE),
        offset=scalar("offset", claim.offset, ZERO),
        contracts=claim.contracts,
        # The reduction loses nothing, so squares of vectors cannot add to it.
        hints=tuple(hint for hint in hints if is_scalar(hint, {*states, "r"} - set(variables))),
    )


def checked_names(what: str, written: Iterable[str], most: int) -> list[str]:
    found: list[str] = []
    for name in written:
        if not NAME.fullmatch(name) or name.lower() in (*FUNCTIONS, *KEYWORDS) or len(name) > 40:
            raise InputError(
                f"{name!r} cannot name one of the {what}; use a short word such as lam, beta1 or θ_star"
            )
        if spelt_out(name) in found:
            raise InputError(f"{name} is named twice among the {what}; keep one")
        found.append(spelt_out(name))
        if len(found) > most:
            raise InputError(f"more than {most} {what} are not supported")
    return found
