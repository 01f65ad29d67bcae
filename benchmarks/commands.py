"""Each whole command: cold, with nothing compiled by Numba, and then warm."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, seconds

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMANDS = [
    "--help",
    "check",
    "check B.3",
    "verify sgd-contraction --when 'eta <= m/L^2' --rate '1 - eta*m' --certificate proof.json",
    "verify step-sizes.claims.toml",
    "sharpest sgd-contraction --rate '1 - eta*m'",
    "rate sgd-contraction",
    "recheck proof.json",
    "covariance jordan.model.toml --eta 0.5",
    "infer sgd-run.csv",
    "reproduce",
    "report --out report",
]


def run():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        for number, command in enumerate(COMMANDS):
            job = partial(
                subprocess.run,
                [sys.executable, "-m", "stepcert", *shlex.split(command)],
                cwd=folder,
                env=os.environ | {"NUMBA_CACHE_DIR": f"{folder}/cache-{number}"},
                check=True,
                capture_output=True,
            )
            name = command.split(" --")[0]
            yield Row(f"`stepcert {name}`, cold", seconds(job, 1))
            yield Row(f"`stepcert {name}`, warm", seconds(job, 3))
