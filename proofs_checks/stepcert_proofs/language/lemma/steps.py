"""Reading the declarations and the steps of a lemma."""

import re
from collections.abc import Iterable

from stepcert_proofs.language.expressions import ZERO, Expr, parts
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.parsing import RESERVED, LemmaParser
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.statement import MAX_PARAMETERS, checked_names
from stepcert_proofs.language.tokens import Token, spelt_out
from stepcert_theory.errors import InputError

MAX_DRAWS = 5
MAX_VECTORS = 24
MAX_MAPS = 8  # of each of functions, operators and sets
MAX_STEPS = 40
MAX_UNKNOWNS = 12
MAX_CHAIN = 170  # the depth of a step with the earlier ones written out; Python's stack bounds it

_SHARED = "x1, w1 = choice(p, (a, b), (c, d))"


def _declare(scope: Scope, key: str, written: Iterable[str], role: Role, most: int) -> None:
    for name in checked_names(key, written, most):
        if name == "E" or name.lower() in RESERVED:
            raise InputError(
                f"{name} is a word of the language, so it cannot name one of the {key}; rename it"
            )
        if name in scope.roles:
            raise InputError(f"{name} is among the {key}, but is a {scope.roles[name]} already; rename one")
        scope.roles[name] = role


def declarations(claim: LemmaClaim) -> Scope:
    """The step size comes first among the parameters."""
    scope, step = Scope(), spelt_out(checked_names("step sizes", [claim.step_size or "eta"], 1)[0])
    own = [name for name in checked_names("parameters", claim.parameters, MAX_PARAMETERS) if name != step]
    _declare(scope, "parameters", [step, *own], Role.PARAMETER, MAX_PARAMETERS + 1)
    _declare(scope, "unknowns", claim.find, Role.PARAMETER, MAX_UNKNOWNS)
    _declare(scope, "draws", claim.draws, Role.DRAW, MAX_DRAWS)
    for role in (Role.FUNCTION, Role.OPERATOR, Role.SET):
        _declare(scope, f"{role}s", getattr(claim, f"{role}s"), role, MAX_MAPS)
    vectors = [re.fullmatch(r"(.+?)\s*\[(.*)\]", text) or (text, text, "") for text in claim.vectors]
    _declare(scope, "vectors", [vector[1] for vector in vectors], Role.VECTOR, MAX_VECTORS)
    for vector in (vector for vector in vectors if vector[0] != vector[1]):
        draws = checked_names("draws", vector[2].replace(",", " ").split(), MAX_DRAWS)
        if not draws or set(draws) - set(scope.named(Role.DRAW)):
            raise InputError(f'{vector[0]} needs its draws declared, as in vectors = ["a[i]"], draws = ["i"]')
        scope.indices[spelt_out(vector[1])] = tuple(draws)
    return scope


def _outcome(parser: LemmaParser, size: int) -> list[Expr]:
    parser.expect("(", _SHARED)
    vectors = [parser.of_kind("vector")]
    for _ in range(size - 1):
        parser.expect(",", _SHARED)
        vectors.append(parser.of_kind("vector"))
    parser.expect(")", _SHARED)
    return vectors


def _shared_choice(parser: LemmaParser, size: int) -> list[Expr]:
    token = parser.name(_SHARED)
    if token.text != "choice":
        parser.fail(token, "only a choice sets several vectors at once", f"write it as in {_SHARED}")
    parser.expect("(", _SHARED)
    probability, outcomes = parser.of_kind("scalar"), []
    for _ in range(2):
        parser.expect(",", _SHARED)
        outcomes.append(_outcome(parser, size))
    parser.expect(")", _SHARED)
    coin = parser.coin(token)
    return [parser.node("choice", probability, *pair, coin) for pair in zip(*outcomes, strict=True)]


def _depth(scope: Scope) -> int:
    depths: dict[Expr, int] = {}
    for part in parts(*scope.steps.values()):
        below = [scope.steps[part.name]] if part.name in scope.steps else part.args
        depths[part] = 1 + max((depths[arg] for arg in below), default=0)
    return max(depths.values())


def _define(parser: LemmaParser, token: Token, rule: Expr) -> None:
    scope, name = parser.scope, token.text
    if name in scope.roles:
        fresh = next(scope.unused(f"{name}1"))
        parser.fail(
            token, f"{name} has a meaning already", f"give the new vector a new name, as in {fresh} = ..."
        )
    _declare(scope, "steps", [name], Role.VECTOR, 1)
    if rule == ZERO:  # written out in a potential, it would be taken for a number
        parser.fail(token, f"{name} is 0", "write 0 in its place")
    scope.steps[name] = rule
    if _depth(scope) > MAX_CHAIN:
        parser.fail(token, "the steps are nested too deeply", "state a lemma about fewer of them")


def read_steps(steps: tuple[str, ...], scope: Scope) -> None:
    """Add each assignment to the scope."""
    if len(steps) > MAX_STEPS:
        raise InputError(f"more than {MAX_STEPS} steps are not supported; a lemma is about one iteration")
    example = "x1 = x - eta*f'(x)"
    for n, text in enumerate(steps, start=1):
        parser = LemmaParser(text, scope, f"step {n}")
        targets = [parser.name(example)]
        while parser.take(","):
            targets.append(parser.name(_SHARED))
        parser.take(":")
        if not parser.take("←"):
            parser.expect("==", example)
        rules = _shared_choice(parser, len(targets)) if targets[1:] else [parser.of_kind("vector")]
        parser.end()
        for token, rule in zip(targets, rules, strict=True):
            _define(parser, token, rule)
