"""Deciding many claims on all cores."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def _start() -> None:
    # Ctrl-C reaches the parent, which ends the workers; and each worker has one core for its BLAS.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def mapper(parallel: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """`map`, or that of a pool of processes."""
    if not parallel or os.process_cpu_count() == 1:
        yield map
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(initializer=_start) as pool:
        try:
            yield pool.map
        except BaseException:
            pool.terminate_workers()
            raise
