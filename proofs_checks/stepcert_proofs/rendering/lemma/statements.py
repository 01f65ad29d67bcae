"""What a lemma says, in words, and what follows from it after t steps."""

import json
from collections.abc import Iterator
from dataclasses import replace

from stepcert_proofs.language.exact import holds
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, all_of, names, symbol
from stepcert_proofs.language.lemma.claim import AUTO, LemmaClaim
from stepcert_proofs.language.lemma.potentials import Recursion
from stepcert_proofs.language.lemma.statement import Lemma, sketch
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.lemma import setting
from stepcert_proofs.rendering.lemma.wording import NEXT, Names
from stepcert_proofs.rendering.lines import EQUAL, Aside, Display, Line, Math, Piece, listed

_AT_MOST = Math("@ <= @", r"@ \le @")
_AT_TIME = Math("@_@", "{@}_{@}")
_POWER = Math("@^@", "@^{@}")


def _together(vectors: list[Expr]) -> Math:
    row = setting.in_a_row(vectors)
    return Math("(@)", "(@)")(row) if vectors[1:] else row


def _one_step(recursion: Recursion, rate: Expr, own: Names) -> Math:
    return _AT_MOST(own.mean(NEXT(own.potential)), rate * own.potential + recursion.offset)


def _recursion_lines(lemma: Lemma, recursion: Recursion, own: Names, found: bool) -> Iterator[Line]:
    claim, V = lemma.claim, own.potential
    states = _together([*map(symbol, recursion.following)]), _together([*recursion.following.values()])
    yield Line("One step takes the state ", states[0], " to ", states[1], ".")
    some = _some_unknowns(lemma)
    if claim.potential == AUTO and not found:
        yield Line("Write ", NEXT(V), " for the value at the new state of a function ", V, " of the state.")
        some.insert(0, ["some potential ", V])
    else:
        yield Line("Let ", NEXT(V), " be the value at the new state of the potential")
        yield Display(EQUAL(V, recursion.potential), ".")
    rate = recursion.rate
    if not (found or claim.rate):
        rate = own.rate
        some.append(["some rate ", Math("0 <= @ < 1", r"0 \le @ < 1")(rate) if claim.contracts else rate])
    yield _then(some)
    if recursion.measure is None:
        yield Display(_one_step(recursion, rate, own), ".")
    else:
        yield Display(_one_step(recursion, rate, own), ",")
        yield Line("and ", Math("@ >= @", r"@ \ge @")(V, recursion.measure), ".")


def _some_unknowns(lemma: Lemma) -> list[list[Piece]]:
    signs = [Expr("<=", ZERO, symbol(name)) for name in lemma.unknowns]
    return [["some ", *listed(signs)]] if signs else []


def _then(some: list[list[Piece]]) -> Line:
    if not some:
        return Line("Then")
    wanted = [piece for clause in some for piece in (" and ", *clause)][1:]
    return Line("Then, for ", *wanted, ", chosen from the parameters alone,")


def _stated(lemma: Lemma, own: Names, found: bool) -> Iterator[Line]:
    yield from setting.parameter_lines(lemma)
    yield from setting.object_lines(lemma, own)
    yield from setting.assumption_lines(lemma, own)
    yield from setting.step_lines(lemma, own)
    if lemma.recursion:
        yield from _recursion_lines(lemma, lemma.recursion, own, found)
        return
    yield _then(_some_unknowns(lemma))
    for n, goal in enumerate(lemma.goals, start=1):
        yield Display(goal, "." if n == len(lemma.goals) else ",")


def statement_lines(lemma: Lemma) -> list[Line]:
    """The claim as it was stated. Where it leaves a potential or a rate open, `lemma` is its sketch."""
    return list(_stated(lemma, Names(lemma), found=False))


def claim_lines(claim: LemmaClaim) -> list[Line]:
    return statement_lines(replace(sketch(claim), claim=claim))


def _is_shown(condition: Expr, lemma: Lemma) -> bool:
    return condition in lemma.signs or (not names(condition) and holds(condition, {}))


def _unrolled_lines(lemma: Lemma, recursion: Recursion, own: Names) -> Iterator[Line]:
    """Only one step is certified, so all else that the induction needs is stated as a condition."""
    V, rho, t, rate, offset = own.potential, own.rate, own.time, recursion.rate, recursion.offset
    assumed = lemma.scope.reached(*(term for key, term in lemma.terms if key == "assume"))
    conditions: list[list[Piece]] = []
    if any(symbol(state) in assumed for state in recursion.following):
        conditions.append(["the assumptions hold at each state that is reached"])
    if not _is_shown(Expr("<=", ZERO, rate), lemma):
        conditions.append([Expr("<=", ZERO, rho)])
    provided = [piece for n, c in enumerate(conditions) for piece in (" and " if n else "If ", *c)]
    anew = " with independent randomness, and" if own.is_random else " with"
    yield Line("Repeat the step", anew, " all but the state fixed, and let ", EQUAL(rho, rate), ".")
    at_t = _AT_TIME(V, t)
    yield Line(
        *provided, ", then the" if provided else "The", " potential ", at_t, " after ", t, " steps obeys"
    )
    bound = Math("@*@", r"@\, @")(_POWER(rho, t), _AT_TIME(V, ZERO))
    if offset != ZERO:
        series = Math("@ + #*(1 + @ + ... + @^(@ - 1))", r"@ + # \left(1 + @ + \dots + @^{@ - 1}\right)")
        bound = series(bound, offset, rho, rho, t)
    yield Display(_AT_MOST(own.mean(at_t), bound), ".")
    if recursion.measure is not None:
        yield Line(
            "The same bound holds for ",
            "the mean of " * own.is_random,
            recursion.measure,
            " after ",
            t,
            " steps.",
        )
    below_one = Expr("<", rate, ONE)
    if offset != ZERO and simplified(1 - rate) != ZERO and (names(rate) or _is_shown(below_one, lemma)):
        floor = offset / simplified(1 - rate)
        floor = simplified(floor) if lemma.scope.kind(offset) == "scalar" else floor
        start = "Since " if _is_shown(below_one, lemma) else "If also " if provided else "If "
        yield Line(start, Expr("<", rho, ONE), ", the bound tends to the noise floor ", floor, ".")


def found_keys(lemma: Lemma) -> dict[str, str]:
    """The keys of a claim that states outright what was found."""
    if not (recursion := lemma.recursion):
        return {"show": text(all_of(lemma.goals))}
    values = {key: getattr(recursion, key) for key in ("potential", "rate", "offset", "measure")}
    keys = values if lemma.claim.find else [key for key in values if key in lemma.found]
    return {key: text(values[key]) for key in keys if values[key] is not None}


def _found_lines(lemma: Lemma) -> Iterator[Line]:
    claim = lemma.claim
    if not (claim.find or claim.contracts or claim.potential == AUTO):
        return
    if claim.find:
        yield Aside(
            "Found: " + ", ".join(f"{k} = {v}" for k, v in lemma.found.items() if k in claim.find) + "."
        )
    dropped = " and ".join(["find"] * bool(claim.find) + ["contracts"] * claim.contracts)
    yield Aside(
        f"To state what was found, put this in the claim{f', and drop {dropped}' if dropped else ''}:"
    )
    for key, value in found_keys(lemma).items():
        yield Aside(f"{key} = {json.dumps(value)}", indent=1)


def certified_lines(lemma: Lemma) -> list[Line]:
    """The claim with what was found, and the bound after t steps."""
    own = Names(lemma)
    unrolled = _unrolled_lines(lemma, lemma.recursion, own) if lemma.recursion else ()
    return [*_stated(lemma, own, found=True), *unrolled, *_found_lines(lemma)]
