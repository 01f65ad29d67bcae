"""What every benchmark shares: a timer, and a row that puts stepcert beside its peer."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    job: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None  # the least theirs/ours that we accept
    unit: str = "s"

    def __str__(self):
        ours = f"{self.ours:.3g} {self.unit}"
        if self.theirs is None:
            return f"| {self.job} | {ours} | | | | |"
        goal = "" if self.goal is None else f"{self.goal:g}×"
        ratio = f"{self.theirs / self.ours:.3g}×"
        return f"| {self.job} | {ours} | {self.peer} | {self.theirs:.3g} {self.unit} | {ratio} | {goal} |"


def seconds(job, repeats=5, clock=time.perf_counter):
    """The median time of `job()`."""
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return statistics.median(times)
