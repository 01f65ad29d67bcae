"""Running blocks through the standard `Executor` interface: on threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from numerics.models.base import checked_count
from theory.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 1024
_IN_FLIGHT = 1024  # enough to fill a cluster
_CONNECT_SECONDS = 3


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_blocks(
    job: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Generator[Result, None, None]:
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


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """`workers` threads (one a core by default), or the Dask cluster whose scheduler has this address."""
    if scheduler is None:
        count = cores() if workers is None else checked_count("workers", workers, most=MAX_WORKERS)
        with ThreadPoolExecutor(count) as threads:
            yield threads
        return
    if workers is not None:
        raise InputError("give workers or a scheduler, not both: a cluster brings its own workers")
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with: pip install 'stepcert[dask]'") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {scheduler!r}; give the address that `dask scheduler` printed, "
            "such as tcp://127.0.0.1:8786"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the cluster has no workers; start one with: dask worker {scheduler}") from None
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
