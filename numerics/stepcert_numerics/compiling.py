"""The one way in which inner loops get compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, allocates: bool = True, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` without the GIL, cached on disk wherever a cache can be written.

    A kernel that makes no arrays should say so: counting references to them can double a short step.
    """
    settings = {"nogil": True, "error_model": "numpy", "_nrt": allocates, **options}

    def compiled(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # a read-only install with no writable home
            return cast(Function, numba.njit(**settings)(function))

    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel. Python cannot call it, which spares compiling a wrapper."""
    return kernel(allocates=False, forceinline=True, no_cpython_wrapper=True)(function)
