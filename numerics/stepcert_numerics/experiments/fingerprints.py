"""A digest of a user's function together with the values that it can read."""

import sys
import sysconfig
from collections.abc import Iterator
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_INSTALLED = tuple(sysconfig.get_path(place) for place in ("stdlib", "purelib", "platlib"))


def fingerprint(root: object) -> str:
    """It follows globals, closures, defaults and attributes, but not into installed libraries.

    It errs towards differing for equal functions, which only costs a recomputation.
    """
    digest, waiting = sha256(), [root]
    seen: dict[int, tuple[int, object]] = {}  # holding each object keeps its id from being used again
    while waiting:
        value = waiting.pop()
        if type(value) in (type(None), bool, int, float, complex, str, bytes):
            digest.update(f"{value!r};".encode(errors="backslashreplace"))
        elif id(value) in seen:
            digest.update(b"again %d;" % seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value
            parts = list(_parts(value))
            digest.update(f"{type(value).__qualname__} {len(parts)};".encode())
            waiting += parts
    return digest.hexdigest()[:16]


def _parts(value: Any) -> Iterator[object]:
    if type(value) in (list, tuple):
        yield from value
    elif type(value) is dict:
        yield from value.items()
    elif type(value) in (set, frozenset):
        yield from sorted(value, key=repr)
    elif type(value) is np.ndarray and not value.dtype.hasobject:
        yield from (str(value.dtype), str(value.shape), sha256(value.tobytes()).digest())
    elif isinstance(value, CodeType):
        yield from (value.co_code, *value.co_names, *value.co_consts)
    elif isinstance(value, FunctionType):
        yield from _of_function(value)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if _is_users(value.__name__):
            yield {name: member for name, member in vars(value).items() if not name.startswith("__")}
    elif isinstance(value, type):
        yield value.__qualname__
        if _is_users(value.__module__):
            yield from (value.__bases__, {**vars(value), "__firstlineno__": 0, "__slotnames__": 0})
    elif isinstance(value, property):
        yield value.fget
    elif hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # compiled, cached or static
        yield value.__wrapped__
    else:
        yield _pickled_form(value)


def _of_function(function: FunctionType) -> Iterator[object]:
    yield from (function.__defaults__, function.__kwdefaults__, vars(function))
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not assigned yet
            yield None
    if _is_users(function.__module__):
        yield function.__code__
        yield {name: function.__globals__.get(name) for name in _names(function.__code__)}
    else:
        yield function.__qualname__


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_users(module: str) -> bool:
    if module == "__main__" or module not in sys.modules:
        return True
    file = getattr(sys.modules[module], "__file__", None)
    return bool(file) and not str(file).startswith(_INSTALLED) and not module.startswith("stepcert")


def _pickled_form(value: object) -> object:
    try:
        form = value.__reduce_ex__(4)
    except Exception:  # an open file or a lock; each kind raises its own error
        return getattr(value, "__dict__", None)
    if isinstance(form, str):
        return form
    return [*form[:3], *(list(items or ()) for items in form[3:5])]  # the last two are iterators
