"""Every command works when the package is installed away from the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHONS = os.environ.get("STEPCERT_TEST_PYTHONS", sys.executable).split(os.pathsep)
COMMANDS = [
    "check --lean",
    "verify own-updates.claims.toml --only momentum --lean --certificate proof.json",
    "recheck proof.json",
    "sharpest q-contraction --contracts",
    "rate sgd-contraction",
    "covariance jordan.model.toml --eta 0.5 --simulate --plot variance.png",
    "reproduce 4 --replications 16 --out tables",
    "infer sgd-run.csv --plot mean.png",
    "report --out report --replications 16",
]


@pytest.mark.slow
@pytest.mark.lean
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", PYTHONS)
def test_every_command(python, source, tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    run(python, "-m", "venv", "venv")
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    if source == "wheel":
        run(programs / "pip", "wheel", "--quiet", "--no-deps", ROOT)
    run(programs / "pip", "install", "--quiet", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"))
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for command in COMMANDS:
        run(programs / "stepcert", *shlex.split(command))
    assert "498 published cells" in (tmp_path / "report" / "report.html").read_text("utf-8")
    shutil.rmtree(tmp_path / "venv")
