"""What every benchmark shares: a timer, and a row that puts stepcert beside its peer."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass


def _rounded(figure):
    return f"{float(f'{figure:.3g}'):g}"


@dataclass(frozen=True)
class Row:
    job: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    goal: float | None = None  # the least theirs/ours that we accept
    unit: str = "s"

    def __str__(self):
        ours = f"{_rounded(self.ours)} {self.unit}"
        if self.theirs is None:
            return f"| {self.job} | {ours} | | | | |"
        goal = "" if self.goal is None else f"{self.goal:g}×"
        ratio = f"{self.theirs / self.ours:.3g}×"
        return (
            f"| {self.job} | {ours} | {self.peer} | {_rounded(self.theirs)} {self.unit} | {ratio} | {goal} |"
        )


def seconds(job, repeats=5, clock=time.perf_counter):
    """The median time of `job()`."""
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return statistics.median(times)


def peak_megabytes(*arguments):
    """Of a stepcert command. A child inherits its parent's peak, so a small process starts it."""
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-m", "stepcert", *map(str, arguments)]
    peak = int(subprocess.check_output([sys.executable, "-c", watcher, *command]))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
