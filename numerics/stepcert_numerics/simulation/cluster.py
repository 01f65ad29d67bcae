"""A Dask cluster as a standard `Executor`, with a short error wherever Dask would wait or trace back."""

import asyncio
import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from threading import Event, Thread
from time import monotonic
from typing import Any

from stepcert_theory.errors import InputError

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 10  # they may have been started just before, or be restarting
_AGAIN = "run again, which resumes if there was an output folder"


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    if not address.strip():
        raise InputError("the scheduler's address is empty; give one, or leave it out to run on threads")
    try:
        from distributed.client import Client, ClosedClientError
        from distributed.scheduler import KilledWorker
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
            _require_installed("the scheduler", client.run_on_scheduler)
            _require_installed("a worker", client.run)
            with _Watched(client) as executor:
                try:
                    yield executor
                except CancelledError:
                    if not executor.is_deserted:
                        raise
                    raise InputError(f"the cluster lost its last worker; start one and {_AGAIN}") from None
        except KilledWorker:
            raise InputError(
                "workers died while they ran the same block; see their logs, and give them more memory, "
                "and the same version of stepcert"
            ) from None
        except CancelledError, ClosedClientError:
            # Closing cuts short the client's attempts to reconnect, which it would log with tracebacks.
            log = logging.getLogger("distributed.client")
            was_disabled, log.disabled = log.disabled, True
            client.close()  # type: ignore[no-untyped-call]
            log.disabled = was_disabled
            raise InputError(f"lost the cluster at {address}; {_AGAIN}") from None


def _require_installed(where: str, run: Callable[..., object]) -> None:
    try:
        run(resolve_name, "stepcert_numerics:__name__")  # the standard library's, so it can be sent
    except ImportError:
        raise InputError(
            f"{where} of the cluster lacks stepcert; install this version for the scheduler and each worker"
        ) from None


class _Watched(Executor):
    """Dask's own executor leaves a future pending for ever if the scheduler or the last worker dies."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._pending: set[Future[Any]] = set()
        self._is_over = Event()
        self.is_deserted = False
        self._watcher = Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        from distributed.protocol.pickle import dumps

        packed = dumps(partial(job, *arguments, **options))  # type: ignore[no-untyped-call]
        future: Future[Any] = self._executor.submit(_run_packed, packed)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_over.set()
        self._watcher.join(_CONNECT_SECONDS)

    def _watch(self) -> None:
        last_staffed = monotonic()
        while not self._is_over.wait(0.2):
            if self._client.status != "running":
                for future in self._pending.copy():  # to cancel them would take a scheduler
                    with suppress(InvalidStateError):  # it has just finished
                        future.set_exception(CancelledError())
            elif self._has_workers():
                last_staffed = monotonic()
            elif monotonic() - last_staffed > _WORKER_SECONDS:
                self.is_deserted = True
                for future in self._pending.copy():
                    future.cancel()

    def _has_workers(self) -> bool:
        try:
            return bool(self._client.nthreads(callback_timeout=_CONNECT_SECONDS))
        except Exception:  # the scheduler is busy, or it is gone, which the status will show
            return True


def _run_packed(job: bytes) -> object:
    """A worker would die of a missing module if Dask unpacked the job."""
    try:
        return pickle.loads(job)()
    except ModuleNotFoundError as error:
        raise InputError(f"a worker lacks the module {error.name!r}; install it for each worker") from None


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
