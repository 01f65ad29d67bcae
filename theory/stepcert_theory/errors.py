"""The errors that stepcert raises on purpose, and help in wording them. Each names a cause and a mend."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral


class InputError(ValueError):
    """An argument, expression or file cannot be used as given."""


class UnstableStepError(ValueError):
    """The step size is too long for second moments to stay bounded."""

    def __init__(self, message: str, max_step: float) -> None:
        super().__init__(message, max_step)
        self.max_step = max_step

    def __str__(self) -> str:
        return str(self.args[0])


@contextmanager
def located(place: object) -> Iterator[None]:
    """Say where bad input was met."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def checked_count(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    count = int(value) if is_whole and not isinstance(value, bool) else None  # type: ignore[call-overload]
    if count is None or count < least or (most is not None and count > most):
        span = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
    return int(count)
