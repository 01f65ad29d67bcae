"""How Lean is found and run, with a small script in its place."""

import json
import sys

import pytest

from stepcert_proofs.ledger.lean_theorems import check_paper
from stepcert_proofs.rendering.lean import LEAN_VERSION, find_lean, sources, toolchain
from stepcert_proofs.rendering.lean.running import Theorem, check_theorem
from stepcert_theory.errors import InputError

TRUE = Theorem(": True", "  trivial")
LAST_LINE = {
    "pos": {"line": f"import\n{sources.chapters(['Settings'])}\n{TRUE.declared('claim')}\n".count("\n") + 1}
}
NO_AXIOMS = json.dumps(
    {"severity": "information", "data": "'claim' does not depend on any axioms"} | LAST_LINE
)
ERROR = json.dumps({"severity": "error", "data": "unknown constant\nand more", "pos": {"line": 1}})

SCRIPT = """#!{python} -S
import sys, time
if "--version" in sys.argv:
    print({banner!r})
elif "-o" in sys.argv:
    print("once", file=open({log!r}, "a"))
    open(sys.argv[sys.argv.index("-o") + 1], "w").write("compiled")
    {compiling}
else:
    assert open("Stepcert.olean").read() == "compiled"
    {checking}
"""


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Install the script. What it returns counts how often the library was compiled."""
    lean, log = tmp_path / "lean", tmp_path / "log"
    monkeypatch.setenv("STEPCERT_LEAN", str(lean))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def install(checking=f"print({NO_AXIOMS!r})", compiling="", banner="Lean (version 4.1.0, Release)"):
        blanks = {"checking": checking, "compiling": compiling, "banner": banner}
        lean.write_text(SCRIPT.format(python=sys.executable, log=str(log), **blanks))
        lean.chmod(0o755)
        return lambda: log.read_text().count("once")

    return install


def check_in_a_new_process():
    toolchain._compiled_library.cache_clear()
    assert check_theorem(TRUE).accepted


def test_without_lean_one_line_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.delenv("STEPCERT_LEAN", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(
        InputError, match=rf"^Lean 4 was not found; .*elan.*lean4={LEAN_VERSION}.*STEPCERT_LEAN$"
    ):
        check_paper()


def test_the_setting_comes_before_the_path(pretend, tmp_path, monkeypatch):
    pretend()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("STEPCERT_LEAN", str(tmp_path / "missing"))
    with pytest.raises(InputError, match=r"STEPCERT_LEAN is .*missing', which is not a program"):
        find_lean()
    monkeypatch.delenv("STEPCERT_LEAN")
    assert find_lean() == tmp_path / "lean"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ({"banner": "Lean (version 3.51.1)"}, "is not a working Lean 4"),
        ({"compiling": f"print({ERROR!r})"}, r"Lean 4.1.0 cannot compile the library \(unknown constant\)"),
    ],
)
def test_the_wrong_lean_is_bad_input(pretend, script, message):
    pretend(**script)
    with pytest.raises(InputError, match=f"{message}; install Lean {LEAN_VERSION}"):
        check_theorem(TRUE)


def test_a_file_that_cannot_be_run_is_bad_input(pretend):
    pretend()
    find_lean().write_text("no program")
    with pytest.raises(InputError, match="cannot run"):
        check_theorem(TRUE)


@pytest.mark.parametrize(
    ("checking", "reason"),
    [
        ("pass", "Lean did not list the axioms of the theorem"),
        (f"print({NO_AXIOMS.replace('claim', 'other')!r})", "Lean did not list the axioms of the theorem"),
        (f"print({ERROR!r}); print({NO_AXIOMS!r})", "unknown constant"),
        (f"print({NO_AXIOMS!r}); sys.exit('out of memory')", "Lean ended with status 1 out of memory"),
        ("print('{\"cut', end=''); sys.exit(9)", "Lean ended with status 9"),
    ],
)
def test_nothing_but_a_clean_run_is_accepted(pretend, checking, reason):
    pretend(checking)
    assert check_theorem(TRUE).reason == reason


def test_a_run_has_a_time_limit(pretend):
    pretend("time.sleep(60)")
    assert check_theorem(TRUE, time_limit=0.1).reason == "Lean did not finish in 0.1 s"


def test_the_library_is_compiled_again_only_for_another_lean_or_a_damaged_file(pretend, tmp_path):
    compilations = pretend()
    check_in_a_new_process()
    check_in_a_new_process()
    assert compilations() == 1
    (kept,) = (tmp_path / "cache" / "stepcert").iterdir()
    kept.write_text("comp")
    check_in_a_new_process()
    assert compilations() == 2
    pretend(banner="Lean (version 4.2.0, Release)")
    check_in_a_new_process()
    assert compilations() == 3


def test_no_cache_is_needed(pretend, tmp_path):
    (tmp_path / "cache").write_text("a file, so that no folder can be made here")
    compilations = pretend()
    assert check_theorem(TRUE).accepted
    assert check_theorem(TRUE).accepted
    assert compilations() == 1


def test_the_first_run_says_that_it_compiles_and_how_far_it_is(pretend, cli):
    reached = "[line.split('\"')[1] for line in open('Stepcert.lean', encoding='utf-8') if '#eval' in line]"
    pretend(compiling=f"print(*{reached}, sep='\\n', file=sys.stderr)")
    command = "verify", "q-contraction", "--when", "eta <= 1", "--rate", "1", "--lean", "--json"
    first, second, count = cli(*command), cli(*command), len(sources.FOR_FAMILIES)
    assert first.stderr.startswith("Lean is compiling")
    assert first.stderr.splitlines()[1 :: count - 1] == [
        f"  chapter 1 of {count}: Notation",
        f"  chapter {count} of {count}: Paper",
    ]
    assert json.loads(first.stdout) == json.loads(second.stdout)
    assert not second.stderr
