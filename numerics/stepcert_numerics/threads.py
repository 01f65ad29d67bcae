"""Keeping BLAS to one thread. After a short call its other threads spin, and slow whatever runs next."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401  # SciPy has a pool of its own, which must be loaded to be found

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    limited: AbstractContextManager[object] = _pools().limit(limits=1, user_api="blas")
    return limited
