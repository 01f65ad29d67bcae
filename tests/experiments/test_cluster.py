"""A real Dask scheduler and workers, each a process of its own on 127.0.0.1."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from types import SimpleNamespace

import distributed
import pytest

import stepcert
from stepcert_numerics.simulation import open_executor
from stepcert_numerics.simulation.cluster import _Watched

# Dask serves a status page even with no dashboard, by default on every interface.
LOCAL = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
SERVER = """
import asyncio, distributed, sys
{}
async def serve():
    async with distributed.{} as server:
        print(server.address, flush=True)
        await server.finished()
asyncio.run(serve())
"""


@contextmanager
def cluster(workers, folder, lacking=""):
    """`lacking` is "Scheduler" or "Worker": those processes cannot import stepcert."""
    processes = []

    def start(call):
        hide = "sys.modules['stepcert_numerics'] = None" if call.partition("(")[0] == lacking else ""
        command = [sys.executable, "-c", SERVER.format(hide, call)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))

    try:
        start(f"Scheduler(port=0, **{LOCAL})")
        address = processes[0].stdout.readline().strip()
        for _ in range(workers):
            start(f"Worker({address!r}, nthreads=1, local_directory={str(folder)!r}, **{LOCAL})")
        by_address = {process.stdout.readline().strip(): process for process in processes[1:]}
        yield SimpleNamespace(address=address, scheduler=processes[0], workers=by_address)
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def test_a_cluster_gives_the_numbers_of_threads_even_after_a_worker_is_killed(cli, tmp_path):
    job = ("reproduce", 4, 6, 8, "--replications", 100, "--json")
    with (
        cluster(2, tmp_path) as ours,
        distributed.Client(ours.address, set_as_default=False) as watcher,
    ):
        assert cli(*job, "--scheduler", ours.address).stdout == cli(*job, "--workers", 1).stdout
        assert all(watcher.run(lambda dask_worker: dask_worker.state.executed_count).values())

        assert "no Dask scheduler" in cli(*job, "--scheduler", next(iter(ours.workers))).stderr

        def own_study(**where):
            results = stepcert.study(lambda x, z, eta: x - eta * (x + z), d=1, eta=0.1, n=100, **where)
            return results.cells

        assert own_study(scheduler=ours.address) == own_study()

        killed = []

        def kill_a_busy_worker(share):
            busy = [address for address, tasks in watcher.processing().items() if tasks]
            if busy and not killed:
                killed.append(ours.workers[busy[0]])
                killed[0].kill()

        survived = stepcert.reproduce(4, scheduler=ours.address, progress=kill_a_busy_worker)
        assert killed and len(watcher.nthreads()) == 1
        assert survived.cells == stepcert.reproduce(4).cells

        with pytest.raises(stepcert.InputError, match="lost the cluster"):
            stepcert.reproduce(5, scheduler=ours.address, progress=lambda share: ours.scheduler.kill())


@pytest.mark.parametrize("lacking", ["Scheduler", "Worker"])
def test_a_process_that_lacks_stepcert_is_named(cli, tmp_path, lacking):
    with cluster(1, tmp_path, lacking) as ours:
        result = cli("reproduce", 8, "--scheduler", ours.address)
    assert result.exit_code == 2
    assert f"{lacking.lower()} of the cluster lacks stepcert" in result.stderr


def test_a_missing_module_and_the_death_of_the_last_worker_are_named(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("stepcert_numerics.simulation.cluster._WORKER_SECONDS", 0.5)
    (tmp_path / "only_here.py").write_text("def step(x, z, eta): return x - eta * (x + z)")
    monkeypatch.syspath_prepend(tmp_path)
    from only_here import step

    with cluster(1, tmp_path) as ours:
        with pytest.raises(stepcert.InputError, match="a worker lacks the module 'only_here'"):
            stepcert.study(step, d=1, eta=0.1, n=50, replications=16, scheduler=ours.address)
        (worker,) = ours.workers.values()
        with pytest.raises(stepcert.InputError, match="lost its last worker"):
            stepcert.reproduce(5, scheduler=ours.address, progress=lambda share: worker.kill())
    assert not [record for record in caplog.records if record.exc_info]


def test_a_block_that_kills_its_workers_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with (
        cluster(1, tmp_path) as ours,
        pytest.raises(stepcert.InputError, match="workers died while they ran"),
        open_executor(scheduler=ours.address) as executor,
    ):
        executor.submit(os._exit, 1).result()


def test_a_result_that_will_never_come_is_not_awaited():
    client = SimpleNamespace(status="running")  # it cannot count its workers, as if the scheduler were busy
    client.get_executor = lambda pure: SimpleNamespace(submit=lambda *job: Future())
    with _Watched(client) as executor:
        future = executor.submit(print)
        assert wait([future], timeout=0.3).not_done
        client.status = "connecting"
        assert isinstance(future.exception(timeout=10), CancelledError)


def test_a_cluster_without_workers_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("stepcert_numerics.simulation.cluster._WORKER_SECONDS", 0.2)
    with cluster(0, tmp_path) as ours:
        result = cli("reproduce", 8, "--scheduler", ours.address)
    assert result.exit_code == 2
    assert "no workers" in result.stderr


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "silent"])
def test_an_unreachable_scheduler_gets_a_quick_error_and_nothing_is_written(cli, tmp_path, listens):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address, start = f"tcp://127.0.0.1:{ours.getsockname()[1]}", time.monotonic()
        result = cli("reproduce", 8, "--scheduler", address, "--out", tmp_path / "out")
    assert time.monotonic() - start < 20  # Dask by itself would wait for 30 s
    assert result.exit_code == 2
    assert f"no Dask scheduler answers at {address!r}" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_blank_address_is_refused_before_dask_could_guess_one(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed.client", None)
    assert "address is empty" in cli("reproduce", 8, "--scheduler", " ").stderr


def test_without_dask_the_error_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed.client", None)
    assert "dask[distributed]" in cli("reproduce", 8, "--scheduler", "never used").stderr
