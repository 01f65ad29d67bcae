"""The time that one claim may take."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stepcert_theory.errors import InputError

DEFAULT_TIME_LIMIT = 30.0


class OutOfTimeError(Exception):
    pass


def checked_seconds(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {seconds}")
    return seconds


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = checked_seconds(seconds)
        self._end = time.monotonic() + seconds

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Let polynomial arithmetic, too, stop when the time is up."""
        from stepcert_proofs.kernel.polynomials import watchdog

        token = watchdog.set(self.remaining)
        try:
            yield
        finally:
            watchdog.reset(token)

    def remaining(self) -> float:
        """Seconds left; OutOfTimeError if there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise OutOfTimeError(
                f"the time limit of {self.seconds:g} s ran out; raise it, or simplify the claim"
            )
        return left
