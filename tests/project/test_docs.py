"""Every snippet and `$` command of the manual runs, and prints what the page shows."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)


def run_command(cli, command):
    words = shlex.split(command, comments=True)
    if words[0] == "stepcert" and not {"|", ">", "<", "&&"} & set(words):
        run = cli(*words[1:])
        return run.exit_code, run.output
    run = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
    return run.returncode, run.stdout + run.stderr


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_page(page, scratch, cli):
    namespace = {"__name__": "__main__"}
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "toml":
            if named := re.match(r"# (\S+\.toml)\n", block):
                Path(named[1]).write_text(block, "utf-8")
            continue
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
            continue
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            command, *shown = step.splitlines()
            code, output = run_command(cli, command)
            assert code == int((re.findall(r"# exits (\d)", command) or [0])[0]), f"{command}\n{output}"
            for line in shown:
                assert " ".join(line.removesuffix("...").split()) in " ".join(output.split()), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert not [link for link in links if not (page.parent / link).exists()]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme]


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_example(example, scratch, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
