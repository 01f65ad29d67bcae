"""What can be certified at parameters where the valid steps seem to be no interval from 0."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.replay import Replay
from stepcert_proofs.kernel.steps import FailureCertificate, failure
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.exact import Point, describe, tidy
from stepcert_proofs.language.expressions import number
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.printing import text
from stepcert_proofs.search.decide import NO_DECISION, UndecidedError, prove
from stepcert_proofs.search.refutation import counterexample_at
from stepcert_proofs.search.thresholds import Stretch, short_decimal_between
from stepcert_proofs.search.validation import validate
from stepcert_proofs.search.verify import decide_claim
from stepcert_theory.errors import InputError


@dataclass(frozen=True)
class NoBound:
    """Either no step is valid at some parameters, or a step fails and longer ones are valid."""

    failure: FailureCertificate
    replay: Replay | None
    longer: Certificate | None = None


def _failure(claim: Claim, deadline: Deadline) -> FailureCertificate:
    statement = parse_claim(claim)
    start, defined = validate(statement, deadline)
    return FailureCertificate(claim, start, prove(failure(statement), deadline, "it may hold"), defined)


def _inner_range(stretch: Stretch) -> str:
    """Short numbers just inside its ends."""
    width = (stretch.end or 2 * stretch.start) - stretch.start
    low = short_decimal_between(stretch.start, stretch.start + width / 1000)
    if stretch.end is None:
        return f"eta >= {_decimal(low)}"
    high = short_decimal_between(stretch.end - width / 1000, stretch.end)
    return f"{_decimal(low)} <= eta <= {_decimal(high)}"


def _decimal(value: Fraction) -> str:
    return text(number(value))


def no_bound(claim: Claim, parameters: Point, stretches: Sequence[Stretch], deadline: Deadline) -> NoBound:
    def there(*conditions: str) -> Claim:
        pins = (f"{name} == {tidy(value)}" for name, value in parameters.items())
        return replace(claim, when=" and ".join([*pins, *conditions]))

    first = next(i for i, stretch in enumerate(stretches) if not stretch.valid)
    step, later = stretches[first].inside, [stretch for stretch in stretches[first:] if stretch.valid]
    replay = counterexample_at(parse_claim(claim), {"eta": step, **parameters})
    with suppress(InputError, *NO_DECISION):  # `given` may allow no such step
        if not later:
            return NoBound(_failure(there(), deadline), replay)
        if isinstance(longer := decide_claim(there(_inner_range(later[0])), deadline), Certificate):
            return NoBound(_failure(there(f"eta == {_decimal(step)}"), deadline), replay, longer)
    raise UndecidedError(
        f"the valid steps seem to be no interval from 0 at {describe(parameters)}; "
        "ask for another rate, or change given"
    )
