"""Deciding the user's own step-size conditions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT
from stepcert_proofs.language.claim import Claim
from stepcert_proofs.language.lemma.claim import AUTO, AnyClaim, LemmaClaim, claim_from_keys
from stepcert_proofs.results.rate import TightRate, tight_rate
from stepcert_proofs.results.restating import offering_a_lemma
from stepcert_proofs.results.sharpest import SharpestStep, sharpest_step
from stepcert_proofs.results.verify import Result, verify_claim
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import InputError

if TYPE_CHECKING:
    from stepcert_proofs.certificates.rechecking import Recheck
    from stepcert_proofs.results.lemma_rate import ProvedRate
    from stepcert_proofs.results.limits import ProvedSteps

type Outcome = Result | SharpestStep | ProvedSteps | TightRate | ProvedRate


@contextmanager
def stating(claim: str | AnyClaim, keys: dict[str, Any]) -> Iterator[AnyClaim]:
    if isinstance(claim, PathLike) or (isinstance(claim, str) and claim.endswith(".toml")):
        raise InputError(f"{claim} is a file; pass each claim of read_claims({str(claim)!r}) in turn")
    whole = claim if isinstance(claim, Claim | LemmaClaim) else None
    own = {k: v for k, v in asdict(whole).items() if v} if whole else {"family": claim}
    with offering_a_lemma(own | keys):
        yield whole if whole and not keys else claim_from_keys(own | keys)


def checked_by_lean(result: Result) -> Result:
    """The result once Lean has seen its proof. If the two checkers disagree, nothing is proved."""
    from stepcert_proofs.rendering.lean import check_certificate

    if not result.certificate:
        return result
    if answer := check_certificate(result.certificate):
        return replace(result, checked_by=(*result.checked_by, "lean"))
    reason = f"the exact checker accepts the certificate, but Lean does not: {answer.reason}"
    return type(result)(result.claim, Verdict.UNDECIDED, reason=reason)


def verify(
    claim: str | AnyClaim, *, lean: bool = False, time_limit: float = DEFAULT_TIME_LIMIT, **keys: Any
) -> Result:
    """Prove a one-step bound for all parameters and dimensions, or refute it with an instance.

    `claim` is a family, such as "lemma" or "sgd-contraction", or one of `read_claims`. The keywords are the
    keys of a claim file, such as assume, given, steps, when and show.
    """
    result: Result
    with stating(claim, keys) as stated:
        if isinstance(stated, LemmaClaim):
            from stepcert_proofs.results.lemma import verify_lemma  # late, since it loads NumPy and Clarabel

            result = verify_lemma(stated, time_limit)
        elif stated.distance == AUTO:
            from stepcert_proofs.results.shapes import verify_in_any_distance

            result = verify_in_any_distance(stated, time_limit)
        else:
            result = verify_claim(stated, time_limit)
    return checked_by_lean(result) if lean else result


def sharpest(
    claim: str | AnyClaim, *, time_limit: float = DEFAULT_TIME_LIMIT, **keys: Any
) -> SharpestStep | ProvedSteps:
    """The largest step size for the claim, in closed form or as a multiple of `shape`.

    It keeps `given` and ignores `when`.
    """
    with stating(claim, keys) as stated:
        if isinstance(stated, LemmaClaim):
            from stepcert_proofs.results.limits import lemma_steps

            return lemma_steps(stated, time_limit)
        if stated.shape or stated.distance == AUTO:
            from stepcert_proofs.results.shapes import shaped_steps

            return shaped_steps(stated, time_limit)
        found = sharpest_step(stated, time_limit)
        if stated.family == "sgd-contraction" and found.wants_a_short_condition:
            from stepcert_proofs.results.shapes import with_short_condition

            return with_short_condition(found, stated, time_limit)
        return found


def rate(
    claim: str | AnyClaim, *, time_limit: float = DEFAULT_TIME_LIMIT, **keys: Any
) -> TightRate | ProvedRate:
    """The smallest factor that one step obeys, for every step size that `given` allows.

    A lemma falls back on the steps of `when` if no formula fits them all. The other families ignore `when`.
    """
    with stating(claim, keys) as stated:
        if isinstance(stated, LemmaClaim):
            from stepcert_proofs.results.lemma_rate import lemma_rate

            return lemma_rate(stated, time_limit)
        if stated.distance == AUTO:
            raise InputError(
                'rate needs a distance; to have one found, state the claim as a lemma with potential = "auto"'
            )
        return tight_rate(stated, time_limit)


def save_certificates(outcomes: Iterable[Outcome], path: str | PathLike[str]) -> None:
    """Save the certificates of all that the outcomes prove, for `recheck`."""
    from stepcert_proofs.certificates import files  # late, since it loads the checker of every kind

    if not (certificates := [certificate for outcome in outcomes for certificate in outcome.certificates]):
        raise InputError(f"nothing was proved, so there is no certificate to save in {path}")
    files.save_certificates(certificates, Path(path))


def recheck(path: str | PathLike[str], *, time_limit: float = DEFAULT_TIME_LIMIT) -> Recheck:
    """Check a saved file of certificates in exact arithmetic, trusting no solver."""
    from stepcert_proofs.certificates.rechecking import recheck_file

    return recheck_file(Path(path), time_limit)
