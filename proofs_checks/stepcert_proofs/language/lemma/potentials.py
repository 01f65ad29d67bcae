"""The form with `update`, `potential` and `rate`, as steps and an inequality."""

from dataclasses import dataclass

from stepcert_proofs.language.expressions import ZERO, Expr, parts, replaced, symbol
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.parsing import parse
from stepcert_proofs.language.lemma.scope import Kind, Role, Scope
from stepcert_proofs.language.tokens import NAME, spelt_out
from stepcert_theory.errors import InputError


@dataclass(frozen=True)
class Recursion:
    """E potential(next state) ≤ rate·potential + offset, and potential ≥ measure if there is one."""

    following: dict[str, Expr]  # each state's next value: a step, or another vector
    potential: Expr  # in the states alone, and with draws of its own under E
    after: Expr  # the potential of the next state
    rate: Expr
    offset: Expr
    measure: Expr | None

    @property
    def goals(self) -> tuple[Expr, ...]:
        bound = Expr("<=", Expr("E", self.after), self.rate * self.potential + self.offset)
        return (bound,) if self.measure is None else (bound, Expr("<=", self.measure, self.potential))


def read_update(claim: LemmaClaim, scope: Scope) -> dict[str, Expr]:
    """Make each rule a step. All rules read the old state."""
    rules = {}
    for written, text in claim.update.items():
        state = spelt_out(written) if NAME.fullmatch(written) else written
        if state not in scope.named(Role.VECTOR) or state in scope.indices or state in rules:
            raise InputError(
                f"update: {written} cannot be a state; each is a vector with no draw that is declared under "
                "vectors, and has one rule. For a table such as a[i], state the lemma with steps and show"
            )
        rules[state] = parse(text, scope, f"update of {state}", "vector")
    for state, rule in rules.items():
        if rule.op != "symbol":
            name = next(scope.unused(f"{state}1", f"{state}_next"))
            scope.roles[name], scope.steps[name], rules[state] = Role.VECTOR, rule, symbol(name)
    return rules


def _of_the_state(text: str, scope: Scope, where: str, kind: Kind = "number") -> Expr:
    """With the steps that it uses written out, so that a new state can be put in."""
    found = parse(text, scope, where, kind)
    reached = scope.reached(found)
    random_steps = [part.name for part in reached if part.name in scope.steps and scope.sources(part)]
    if scope.sources(found) or random_steps or any(part.op in ("choice", "average") for part in reached):
        raise InputError(
            f"{where} is random, but must be known from the state; put E(...) around each sample in it, "
            "and use no random step, coin or batch there"
        )
    for name in reversed(scope.steps):
        found = replaced(found, {symbol(name): scope.steps[name]})
    return found


def _with_own_draws(expr: Expr, scope: Scope) -> Expr:
    """A potential's E is over its own samples, and must leave those of the step alone."""
    fresh, draws = scope.unused("j", "k", "l", "i"), scope.named(Role.DRAW)
    renamed = {symbol(name): symbol(next(fresh)) for name in draws if symbol(name) in parts(expr)}
    scope.roles |= {draw.name: Role.DRAW for draw in renamed.values()}
    return scoped_means(replaced(expr, renamed), scope)


def scoped_means(expr: Expr, scope: Scope) -> Expr:
    """Each E that is over draws alone, with those draws named."""
    new: dict[Expr, Expr] = {}
    for part in parts(expr):
        args = [new[arg] for arg in part.args]
        if part.op == "E" and not args[1:]:
            sources = scope.sources(args[0])
            if not sources:
                new[part] = args[0]
                continue
            if all(scope.roles.get(source) == Role.DRAW for source in sources):
                args += map(symbol, sorted(sources))
        new[part] = Expr(part.op, *args) if args else part
    return new[expr]


def read_recursion(claim: LemmaClaim, scope: Scope, following: dict[str, Expr]) -> Recursion:
    if not (claim.rate and claim.potential):
        raise InputError("the lemma states no rate; give one, such as 1 - eta*m, or contracts")
    potential = _of_the_state(claim.potential, scope, "potential")
    offset = _of_the_state(claim.offset, scope, "offset") if claim.offset else ZERO
    if moving := [state for state in following if symbol(state) in parts(offset)]:
        raise InputError(
            f"offset depends on the state {moving[0]}; move that term to the potential, or use show"
        )
    measure = _of_the_state(claim.measure, scope, "measure") if claim.measure else None
    after = replaced(_with_own_draws(potential, scope), {symbol(x): new for x, new in following.items()})
    return Recursion(following, potential, after, parse(claim.rate, scope, "rate", "scalar"), offset, measure)
