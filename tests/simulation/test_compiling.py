import json
import os
import shutil
import subprocess
import sys
from importlib.resources import files

import stepcert


def test_a_read_only_install_with_no_home_works_without_a_cache(tmp_path):
    # Even root cannot make a folder where a file is, so this holds whoever runs the tests.
    install, no_home = tmp_path / "install", tmp_path / "home"
    no_home.touch()
    for package in ("stepcert_theory", "stepcert_numerics", "stepcert_proofs", "stepcert"):
        shutil.copytree(files(package), install / package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {path.parent for path in install.rglob("*.py")}:
        (folder / "__pycache__").touch()
    before = set(tmp_path.rglob("*"))
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("NUMBA", "COVERAGE"))}
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(no_home))
    script = (
        "import json, stepcert; from stepcert_numerics.simulation import kernels\n"
        "cells = stepcert.reproduce(8, replications=4).to_json()['cells']\n"
        "print(json.dumps([kernels.__file__, kernels.q_learning.stats.cache_path, cells]))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=install, env=inherited | homes)

    source, cache, cells = json.loads(printed)
    assert source.startswith(str(install))
    assert cache is None
    assert set(tmp_path.rglob("*")) == before
    assert cells == stepcert.reproduce(8, replications=4).to_json()["cells"]
