"""The one way in which inner loops get compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` without the GIL, cached on disk wherever a cache can be written."""

    def compiled(function: Function) -> Function:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # a read-only install with no writable home
            return cast(Function, numba.njit(**settings)(function))

    return compiled
