"""Runs the blocks of some settings through an executor, and adds up their totals in a fixed order."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import islice
from operator import call
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepcert_numerics.experiments import trials
from stepcert_numerics.experiments.export import file_names, save_again
from stepcert_numerics.experiments.fingerprints import fingerprint
from stepcert_numerics.experiments.journal import Journal
from stepcert_numerics.experiments.results import Results
from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.experiments.tabulating import tabulate
from stepcert_numerics.experiments.targets import Targets
from stepcert_numerics.models import OwnStep
from stepcert_numerics.models.base import Array
from stepcert_numerics.simulation import map_blocks
from stepcert_theory.errors import InputError

Progress = Callable[[float], None]  # gets the share of the work that is done


class _Batch(NamedTuple):
    job: Callable[[int], Array]
    blocks: int
    work: int  # of one block


def run(
    settings: Sequence[Setting], seed: int, executor: Executor, out: Path | None, progress: Progress | None
) -> Results:
    plans = [Targets(setting, seed) for setting in settings]
    journal = None if out is None else _journal(out, settings, seed)
    first = [_long_runs(plan, seed) for plan in plans]
    work = sum(batch.blocks * batch.work for batch in first + [_replications(plan, seed) for plan in plans])
    runner = _Runner(executor, journal, progress, work)

    long_runs: list[list[Array]] = [[] for _ in plans]
    runner.run(first, lambda i, means: long_runs[i].append(means))
    for plan, parts in zip(plans, long_runs, strict=True):
        if parts:
            plan.learn(np.concatenate(parts, axis=2))

    totals = [np.zeros((len(s.etas), len(s.ns), len(trials.METHODS), len(trials.Total))) for s in settings]
    runner.run(
        [_replications(plan, seed) for plan in plans], lambda i, part: np.add(totals[i], part, totals[i])
    )
    results = Results(tuple(map(tabulate, plans, totals, strict=False)), seed, runner.resumed)
    if out is not None:
        save_again(results.tables, results.figures(), out)
    return results


def _long_runs(plan: Targets, seed: int) -> _Batch:
    setting = plan.setting
    steps = 3 * trials.long_run_third(setting) * trials.long_run_width(setting)
    job = partial(trials.long_run_means, setting, seed)
    return _Batch(job, plan.long_run_blocks, steps * (setting.model.dimension + 8))


def _replications(plan: Targets, seed: int) -> _Batch:
    setting, width = plan.setting, trials.block_width(plan.setting)
    job = partial(trials.totals, setting, seed, plan.values(), plan.limits)
    return _Batch(
        job, -(-setting.replications // width), setting.ns[-1] * width * (setting.model.dimension + 8)
    )


def _journal(out: Path, settings: Sequence[Setting], seed: int) -> Journal:
    own = [(s.model.function, s.model.sampler) for s in settings if isinstance(s.model, OwnStep)]
    function = fingerprint(own) if own else None
    return Journal(out, _identity(settings, seed), file_names(settings), function)


def _identity(settings: Sequence[Setting], seed: int) -> dict[str, object]:
    identity: dict[str, object] = {"tables": [setting.table or "own" for setting in settings], "seed": seed}
    for setting in settings:
        description = setting.description()
        if isinstance(setting.model, OwnStep):  # it may read values that its source does not show
            sample = np.nan_to_num(trials.first_steps(setting, seed, 64))
            description["steps"] = hashlib.sha256(sample.tobytes()).hexdigest()[:16]
        identity |= {f"{setting.name}, {key}": value for key, value in description.items()}
    return identity


class _Runner:
    def __init__(
        self, executor: Executor, journal: Journal | None, progress: Progress | None, work: int
    ) -> None:
        self.executor, self.journal, self.progress, self.work = executor, journal, progress, work
        self.blocks = self.resumed = self.work_done = 0

    def run(self, batches: Sequence[_Batch], take: Callable[[int, Array], object]) -> None:
        """Hand each block's result to `take`, with the number of its batch."""

        def tasks() -> Iterator[tuple[int, int]]:
            return ((i, block) for i, batch in enumerate(batches) for block in range(batch.blocks))

        def finish(i: int, result: Array) -> None:
            take(i, result)
            self.blocks += 1
            self.work_done += batches[i].work
            if self.progress:
                self.progress(self.work_done / self.work)

        order, before = tasks(), self.blocks
        count = sum(batch.blocks for batch in batches)
        for result in self.journal.finished(before, count) if self.journal else ():
            i, block = next(order)
            if block == 0:
                self._require_same(batches[i], result)
            finish(i, result)
            self.resumed += 1
        jobs = (partial(batches[i].job, block) for i, block in islice(tasks(), self.blocks - before, None))
        with closing(map_blocks(call, jobs, self.executor)) as results:
            for (i, _), result in zip(order, results, strict=True):
                if self.journal:
                    self.journal.record(self.blocks, result)
                finish(i, result)

    def _require_same(self, batch: _Batch, recorded: Array) -> None:
        """A fingerprint misses the files that a step function reads, so one block is run again."""
        if not (self.journal and self.journal.function):
            return
        if not np.allclose(batch.job(0), recorded, rtol=1e-9, atol=0, equal_nan=True):
            raise InputError(
                f"{self.journal.path.parent} holds a run with other settings (the step function gives "
                "other numbers now); choose another folder"
            )
