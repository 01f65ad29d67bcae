"""The one way in which inner loops get compiled."""

import re
import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

import numba

_SETTINGS = {"nogil": True, "error_model": "numpy"}
_OWN_IMPORT = re.compile(r"^from (stepcert[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel[Function: Callable[..., Any]](
    *, allocates: bool = True, **options: Any
) -> Callable[[Function], Function]:
    """`numba.njit` without the GIL, cached on disk wherever a cache can be written.

    A kernel that makes no arrays should say so: counting references to them can double a short step.
    """
    settings = {**_SETTINGS, "_nrt": allocates, **options}

    def compiled(function: Function) -> Function:
        # Numba files a kernel under this name, and by itself notices changes to the kernel's own file only.
        name = function.__qualname__
        function.__qualname__ += f"_{_digest_of_sources(function.__module__)}"
        try:
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # a read-only install with no writable home
            return cast(Function, numba.njit(**settings)(function))
        finally:
            function.__qualname__ = name

    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel, cached only with it. Python cannot call it, which spares compiling a wrapper."""
    compiled = numba.njit(**_SETTINGS, _nrt=False, forceinline=True, no_cpython_wrapper=True)
    return cast(Function, compiled(function))


@cache
def _digest_of_sources(module: str) -> str:
    """Of the module, and of all of ours that it imports, directly or not."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources and (file := getattr(sys.modules.get(name), "__file__", None)):
            sources[name] = Path(file).read_text(encoding="utf-8")
            for package, members in _OWN_IMPORT.findall(sources[name]):
                waiting += [package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))]
    return sha256("".join(sources.values()).encode()).hexdigest()[:12]
