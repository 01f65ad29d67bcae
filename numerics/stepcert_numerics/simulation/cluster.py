"""A Dask cluster as a standard `Executor`, with a short error wherever Dask would wait or trace back."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from stepcert_theory.errors import InputError

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 10  # they may have been started just before


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    if not address.strip():
        raise InputError("the scheduler's address is empty; give one, or leave it out to run on threads")
    try:
        from distributed.client import Client, ClosedClientError
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with: pip install 'dask[distributed]'") from None
    try:
        with ThreadPoolExecutor(1) as aside:  # a notebook's own thread has an event loop already
            aside.submit(asyncio.run, asyncio.wait_for(_greet(address), _CONNECT_SECONDS)).result()
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except Exception as error:  # another kind of server may answer anything
        raise InputError(
            f"no Dask scheduler answers at {address!r}; give the address that `dask scheduler` printed, "
            "such as tcp://127.0.0.1:8786"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the cluster has no workers; start one with: dask worker {address}") from None
        try:
            with _Watched(client) as executor:
                yield executor
        except CancelledError, ClosedClientError:
            # Closing cuts short the client's attempts to reconnect, which it would log with tracebacks.
            log = logging.getLogger("distributed.client")
            was_disabled, log.disabled = log.disabled, True
            client.close()  # type: ignore[no-untyped-call]
            log.disabled = was_disabled
            raise InputError(
                f"lost the cluster at {address}; run again, which resumes if there was an output folder"
            ) from None


class _Watched(Executor):
    """Dask's own executor leaves a future pending for ever if the scheduler dies as its result is fetched."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._is_over = Event()
        Thread(target=self._watch, daemon=True).start()

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(job, *arguments, **options)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_over.set()

    def _watch(self) -> None:
        while not self._is_over.wait(0.2):
            for future in self._pending.copy() if self._client.status != "running" else ():
                with suppress(InvalidStateError):  # it has just finished
                    future.set_exception(CancelledError())


async def _greet(address: str) -> None:
    """A `Client` would wait for ever on a port that accepts and then stays silent."""
    from distributed import Security
    from distributed.comm.core import connect

    security = Security().get_connection_args("client")  # type: ignore[no-untyped-call]
    comm = await connect(address, **security)  # type: ignore[no-untyped-call]
    try:
        await comm.write({"op": "identity"})
        if (kind := (await comm.read())["type"]) != "Scheduler":
            raise OSError(f"a {kind} answered")
    finally:
        comm.abort()
