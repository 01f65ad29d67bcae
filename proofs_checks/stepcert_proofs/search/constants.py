"""The largest constant, to three digits, for which a claim is proved."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import floor, log10, sqrt

from stepcert_proofs.deadline import Deadline, OutOfTimeError
from stepcert_proofs.language.expressions import Expr, number

_SMALLEST, _LARGEST = 1e-7, 1e4
_TIME_KEPT = 0.3  # of the limit, for what follows once a constant is proved


def three_digits(value: float) -> Fraction:
    """Rounded down."""
    unit = Fraction(10) ** (floor(log10(value * (1 + 1e-9))) - 2)
    return floor(Fraction(value * (1 + 1e-9)) / unit) * unit


def written(constant: Fraction) -> Expr:
    """As 1/6 or 0.43, whichever is shorter."""
    is_decimal = 10**12 % constant.denominator == 0
    as_fraction = not is_decimal or len(str(constant)) <= 3
    return number(constant.numerator) / constant.denominator if as_fraction else number(constant)


def _near(cap: float) -> list[Fraction]:
    """Just below a numerical estimate, which is a little too large where the worst case is a limit."""
    top, simple = three_digits(cap * (1 + 2e-4)), Fraction(cap).limit_denominator(12)
    simple = simple if simple else 1 / Fraction(round(1 / cap))
    close = [simple] * (-3e-4 < cap / simple - 1 < 8e-3)
    return sorted(
        {*close, top, three_digits(float(top) * (1 - 1e-6)), three_digits(cap * 0.99)}, reverse=True
    )


def largest_constant[Certificate](
    prove: Callable[[Fraction], Certificate | None],
    deadline: Deadline,
    cap: float | None = None,
    bold: bool = True,
) -> tuple[Fraction, Certificate] | None:
    """None is sought above the `cap`. Unless it is `bold`, the search secures a small constant first."""
    best: tuple[Fraction, Certificate] | None = None
    failed = cap * (1 + 1e-3) if cap else None
    queue = _near(cap) if cap and bold else []
    with suppress(OutOfTimeError):
        while not best or deadline.remaining() > _TIME_KEPT * deadline.seconds:
            listed, low = bool(queue), float(best[0]) if best else None
            if queue:
                constant = queue.pop(0)
            elif low and failed:
                constant = three_digits(sqrt(low * failed) if failed > 1.5 * low else (low + failed) / 2)
            else:
                constant = Fraction(2) ** floor(
                    log10(low * 4 if low else failed / 2.5 if failed else 1) / log10(2)
                )
            if (best and constant <= best[0]) or not _SMALLEST < constant < _LARGEST:
                break
            deadline.remaining()
            if certificate := prove(constant):
                best, queue = (constant, certificate), []
                if (
                    listed
                    and (failed or 0) <= 1.011 * constant
                    and constant != three_digits((cap or 0) * 0.99)
                ):
                    break
            else:
                failed = min(failed or float(constant), float(constant))
    return best
