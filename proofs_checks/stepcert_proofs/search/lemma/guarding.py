"""The bounds within which a numerical search runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.search.decide import UndecidedError
from stepcert_theory.errors import InputError


@contextmanager
def searching(deadline: Deadline) -> Iterator[None]:
    """Floats may overflow and matrices be singular. That costs a verdict, and must cost no more."""
    try:
        with deadline.watching(), np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (ArithmeticError, LookupError, ValueError) as error:
        raise UndecidedError(
            f"the search broke down ({error}); bring the numbers nearer to 1, or fix a parameter in given"
        ) from error
