"""Every command works when the package is installed away from the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHONS = os.environ.get("STEPCERT_TEST_PYTHONS", sys.executable).split(os.pathsep)
COMMANDS = [
    "check --lean",
    "verify own-updates.claims.toml --only momentum --lean --certificate proof.json",
    "recheck proof.json",
    "new sgd",
    "verify sgd.claims.toml",
    "sharpest q-contraction --contracts",
    "rate sgd-contraction",
    "covariance jordan.model.toml --eta 0.5 --simulate --plot variance.png",
    "reproduce 4 --replications 16 --out tables",
    "infer sgd-run.csv --plot mean.png",
    "report --out report --replications 16",
]


SCRIPT = """
import stepcert
import numerics.solver, proofs_checks, theory

assert (numerics.solver.OWNER, proofs_checks.OWNER, theory.OWNER) == ("user",) * 3
assert stepcert.verify("q-contraction", when="eta <= 1", rate="1")
assert stepcert.LinearSA.from_moments([[1]], None, [[1]]).max_step() == 2
"""


def add_namesakes(folder):
    """A user's modules with the names of our top folders: a file, a bare folder and a package."""
    for name in ("theory.py", "numerics/solver.py", "proofs_checks/__init__.py"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("OWNER = 'user'")
    (folder / "script.py").write_text(SCRIPT)


def test_this_install_works_beside_namesakes(tmp_path):
    """It is an editable one, if the README was followed."""
    add_namesakes(tmp_path)
    shutil.copy(ROOT / "examples" / "step-sizes.claims.toml", tmp_path)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    claims = [sys.executable, "-m", "pytest", "-q", "-k", "B3", "step-sizes.claims.toml"]
    subprocess.run(claims, cwd=tmp_path, env=os.environ | {"PYTEST_ADDOPTS": ""}, check=True)


@pytest.mark.slow
@pytest.mark.lean
@pytest.mark.parametrize(("source", "python"), list(zip(["wheel", "git"], cycle(PYTHONS))))
def test_every_command(python, source, tmp_path):
    environment = os.environ | {"PYTHONPATH": ""}

    def run(*command):
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    run(python, "-m", "venv", "venv")
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    if source == "wheel":
        run(programs / "pip", "wheel", "--quiet", "--no-deps", ROOT)
    run(programs / "pip", "install", "--quiet", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"))
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    add_namesakes(tmp_path)
    run(programs / "python", "script.py")
    run(programs / "stepcert", "--version")
    for command in COMMANDS:  # with -m, the user's folder comes first on the path
        run(programs / "python", "-m", "stepcert", *shlex.split(command))
    assert "498 published cells" in (tmp_path / "report" / "report.html").read_text("utf-8")
    shutil.rmtree(tmp_path / "venv")
