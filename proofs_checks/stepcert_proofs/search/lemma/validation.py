"""Making sure that a lemma means something: it is defined, its constants are in range, it is not empty."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.checker import meaning_of, terms_of
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.exact import describe, holds
from stepcert_proofs.language.expressions import names
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, decide
from stepcert_proofs.search.lemma.instances import find_witness
from stepcert_proofs.search.lemma.proving import NoMultipliersError, Prover
from stepcert_proofs.search.lemma.region import Region
from stepcert_proofs.search.lemma.sampling import Sampler
from stepcert_proofs.search.validation import prove_defined, witness
from stepcert_theory.errors import InputError

type Meaning = tuple[tuple[Arguments, ...], Arguments]  # for `check_meaning`

_WITNESS_POINTS = 24


def require_rate(claim: LemmaClaim) -> None:
    if claim.update and not (claim.rate or claim.contracts):
        raise InputError("the lemma states no rate; give one, such as 1 - eta*m, or contracts")


def require_parameters(lemma: Lemma, deadline: Deadline) -> None:
    """Raises InputError if none meet the hypotheses. The sampler meets equations, and so spares z3."""
    sampler = Sampler(Space(lemma).ratios, lemma.variables, lemma.hypotheses, lemma.whole)
    points = (
        dict(zip(lemma.variables, map(Fraction, map(str, values)), strict=False))
        for values in sampler.drawn(2)
    )
    if not any(map(lemma.admits, points)):
        witness(lemma.variables, lemma.hypotheses, deadline, lemma.whole)


def prove_meaning(lemma: Lemma, deadline: Deadline) -> Meaning:
    """Raises InputError at parameters for which the lemma means nothing."""
    defined = prove_defined(lemma.variables, *terms_of(lemma), deadline, checked=False)
    decision = decide(meaning_of(lemma), deadline, checked=False)
    if decision.arguments is not None:
        return defined, decision.arguments
    assert decision.point is not None
    for condition, reason in lemma.side_conditions.items():
        if not holds(condition, decision.point):
            if not (used := names(condition)):
                raise InputError(f"{reason}, but {text(condition)} is false; correct it")
            place = describe({name: decision.point[name] for name in used})
            raise InputError(f"{reason}, but the conditions allow {place}; add {text(condition)} to given")
    raise UndecidedError(f"what was found is out of range at {describe(decision.point)}")


def witness_for(lemma: Lemma, region: Region, deadline: Deadline) -> Instance:
    """An instance that meets the assumptions. Raises InputError if it is proved that there is none."""
    points = region.exact_points(range(min(len(region), _WITNESS_POINTS)))
    points = points or [witness(lemma.variables, lemma.hypotheses, deadline, lemma.whole)]
    if found := find_witness(lemma, points, deadline):
        return found
    if _bounds_all_points(lemma, deadline):
        raise InputError(
            "nothing meets the assumptions together, so the lemma would be empty; drop or weaken one. A "
            "common cause is a bound on all gradients of a strongly convex function: assume it at the named "
            "points only"
        )
    raise UndecidedError(
        "no instance was found that meets the assumptions, so the lemma may be empty; check that they can "
        "hold together, and state a bound at the named points instead of for all points"
    )


def _bounds_all_points(lemma: Lemma, deadline: Deadline) -> bool:
    """Whether the assumptions imply that any two vectors lie within some distance, which is absurd."""
    fresh, scope = lemma.scope.unused("far"), lemma.scope
    u, v, bound = next(fresh), next(fresh), next(fresh)
    looks = [f"0*{f}({point})" for f in scope.named(Role.FUNCTION) for point in (u, v)]
    looks += [f"0*dot({F}({u}), {F}({v}))" for F in scope.named(Role.OPERATOR)]
    blank: dict[str, Any] = dict.fromkeys(("potential", "measure", "rate", "offset"))
    claim = replace(
        lemma.claim,
        vectors=(*lemma.claim.vectors, u, v),
        update={},
        contracts=False,
        show="1 <= 0",
        find=(),
        **blank,
    )
    distant = replace(claim, find=(bound,), show=f"{' + '.join([f'norm2({u} - {v})', *looks])} <= {bound}")
    for absurd in (claim, distant):
        with suppress(NoMultipliersError, InputError, *NO_DECISION):
            if Prover.of(parse_lemma(absurd), deadline).proof(effort=0):
                return True
    return False
