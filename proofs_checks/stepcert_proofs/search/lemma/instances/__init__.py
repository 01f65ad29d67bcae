"""Looking for instances of a lemma. The kernel checks each one, so a fault here only loses one.

`points` are values of the parameters that the lemma admits, the most promising first.
"""

from collections.abc import Sequence
from contextlib import suppress

from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.growth import Growth, is_stated
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.replay import Replay
from stepcert_proofs.language.exact import Point
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.search.lemma.instances.guesses import guesses
from stepcert_proofs.search.lemma.instances.problem import Problem


def find_witness(lemma: Lemma, points: Sequence[Point], deadline: Deadline) -> Instance | None:
    """An instance that meets the assumptions."""
    problem = Problem(lemma, points)
    plain = (guess for point in problem.points[:3] for guess in guesses(problem, point))
    if found := next(filter(problem.is_witness, plain), None):
        return found
    from stepcert_proofs.search.lemma.instances.plans import first, witnesses

    return first(witnesses(problem), lambda each: each if problem.is_witness(each) else None, deadline)


def find_counterexample(
    lemma: Lemma, points: Sequence[Point], deadline: Deadline, thorough: bool = False
) -> Replay | None:
    """The thorough search does not repeat the quick one."""
    from stepcert_proofs.search.lemma.instances.plans import first, quick, slow

    problem = Problem(lemma, points)
    return first((slow if thorough else quick)(problem), problem.refutation, deadline)


def plainer(lemma: Lemma, found: Replay, deadline: Deadline) -> Replay:
    """The same refutation, or one at any admitted parameters that is shorter to write."""
    from stepcert_proofs.search.lemma.instances.plans import shortened

    with suppress(OutOfTimeError):
        return shortened(lemma, found, deadline)
    return found


def find_growth(lemma: Lemma, points: Sequence[Point], deadline: Deadline) -> Growth | None:
    """At one point the largest factor that is found; at several, one above the claimed rate if any is.

    The result says whether it `breaks_the_claim`, and whether it `bounds_the_rate` from below.
    """
    if not (lemma.recursion and points and is_stated(lemma)):
        return None
    from stepcert_proofs.search.lemma.instances.growing import fastest
    from stepcert_proofs.search.lemma.instances.plans import forgiving

    with forgiving(), suppress(InvalidCertificateError):
        return fastest(lemma, lemma.recursion, points, deadline)
    return None
