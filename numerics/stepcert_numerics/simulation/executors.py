"""Running blocks through the standard `Executor` interface: on threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from typing import TypeVar

from stepcert_numerics.simulation.cluster import cluster_executor
from stepcert_theory.errors import InputError, checked_count

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 1024
_IN_FLIGHT = 1024  # enough to fill a cluster


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_blocks[Item, Result](
    job: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Generator[Result]:
    """`job(item)` for each item, in order, by default on all cores.

    Unlike `Executor.map`, it holds a bounded number of futures, however many items there are.
    """
    pending: deque[Future[Result]] = deque()
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(cores()))
        try:
            for item in items:
                pending.append(pool.submit(job, item))
                if len(pending) >= (_IN_FLIGHT if executor else 8 * cores()):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in reversed(pending):
                future.cancel()


def open_executor(
    workers: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[Executor]:
    """`workers` threads (one a core by default), or the Dask cluster whose scheduler has this address."""
    if scheduler is None:
        return ThreadPoolExecutor(
            cores() if workers is None else checked_count("workers", workers, most=MAX_WORKERS)
        )
    if workers is not None:
        raise InputError("give workers or a scheduler, not both: a cluster brings its own workers")
    return cluster_executor(scheduler)
