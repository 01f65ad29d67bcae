"""Finding Lean, running it, and compiling the library once."""

import json
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from stepcert_numerics.saving import write_whole
from stepcert_proofs.rendering.lean import sources
from stepcert_theory.errors import InputError

LEAN_VERSION = "4.33.0"
LIBRARY = "Stepcert"

_SETTING = "STEPCERT_LEAN"
_INSTALL = (
    f"install Lean {LEAN_VERSION} with `elan default leanprover/lean4:v{LEAN_VERSION}` or "
    f"`conda install -c conda-forge lean4={LEAN_VERSION}`, and put it on PATH or in {_SETTING}"
)
_MEGABYTES = 8192
_REACHED = "stepcert reached "
_compiling = Lock()

progress = logging.getLogger("stepcert.lean")


@dataclass(frozen=True)
class Output:
    fault: str  # the first line of the first error; empty if there was none
    answers: tuple[str, ...] = ()  # to the file's last line alone: an earlier one can print anything
    saw_sorry: bool = False


def find_lean() -> Path:
    """The program that STEPCERT_LEAN names, or else `lean` on PATH."""
    setting = os.environ.get(_SETTING)
    if found := shutil.which(setting or "lean"):
        return Path(found).absolute()
    cause = f"{_SETTING} is {setting!r}, which is not a program" if setting else "Lean 4 was not found"
    raise InputError(f"{cause}; {_INSTALL}")


def _reported(errors: Iterable[str]) -> Iterator[str]:
    """Lean holds back its standard output, so progress comes among the errors."""
    for line in errors:
        if line.startswith(_REACHED):
            progress.info("  %s", line.removeprefix(_REACHED).strip())
        else:
            yield line


def _run(
    lean: Path, *arguments: str, folder: Path, seconds: float | None
) -> subprocess.CompletedProcess[str]:
    try:
        process = subprocess.Popen(
            [lean, *arguments],
            cwd=folder,
            env=os.environ | {"LEAN_PATH": "."},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise InputError(f"cannot run {lean}: {error.strerror}; {_INSTALL}") from None

    with process, ThreadPoolExecutor(2) as readers:
        streams = process.stdout or (), _reported(process.stderr or ())
        output, errors = (readers.submit("".join, stream) for stream in streams)
        try:
            process.wait(seconds)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, output.result(), errors.result())


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="stepcert-") as folder:
        yield Path(folder)


def _elaborate(lean: Path, path: Path, source: str, seconds: float | None, *options: str) -> Output:
    path.write_text(source, encoding="utf-8")
    try:
        ended = _run(
            lean, "--json", f"-M{_MEGABYTES}", *options, path.name, folder=path.parent, seconds=seconds
        )
    except subprocess.TimeoutExpired:
        return Output(f"Lean did not finish in {seconds:g} s")
    *whole_lines, _ = ended.stdout.split("\n")
    messages = [json.loads(line) for line in whole_lines if line.startswith("{")]
    faults = [message["data"] for message in messages if message["severity"] == "error"]
    if ended.returncode:
        faults.append(f"Lean ended with status {ended.returncode} {ended.stderr}")
    last_line = source.rstrip().count("\n") + 1
    answers = tuple(message["data"] for message in messages if message["pos"]["line"] == last_line)
    saw_sorry = any(message.get("kind") == "hasSorry" for message in messages)
    return Output(faults[0].strip().partition("\n")[0].strip() if faults else "", answers, saw_sorry)


def _compile(lean: Path, library: sources.Library, version: str) -> bytes:
    progress.info("Lean is compiling stepcert's library, which takes about a minute. Later runs reuse it.")
    source = "".join(
        f'#eval IO.eprintln "{_REACHED}chapter {n} of {len(library)}: {name}"\n{sources.chapters([name])}\n'
        for n, name in enumerate(library, start=1)
    )
    with _scratch() as folder:
        target = folder / f"{LIBRARY}.olean"
        options = "-DstderrAsMessages=false", "-o", target.name
        output = _elaborate(lean, target.with_suffix(".lean"), source, None, *options)
        if output.fault:
            raise InputError(f"Lean {version} cannot compile the library ({output.fault}); {_INSTALL}")
        return target.read_bytes()


def _cache_name(stem: str, compiled: bytes) -> str:
    """Lean does not notice a damaged file, so the name holds a checksum."""
    return f"{stem}-{sha256(compiled).hexdigest()[:16]}.olean"


@cache
def _compiled_library(lean: Path, library: sources.Library) -> bytes:
    """From the user's cache, where it is filed under the exact Lean and the exact source."""
    with _scratch() as folder:  # elan picks a version by the folder, so ask where the checks will run
        banner = _run(lean, "--version", folder=folder, seconds=None).stdout
    if not (version := re.match(r"Lean \(version (4\.[^,)]+)", banner)):
        raise InputError(f"{lean} is not a working Lean 4; {_INSTALL}")
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stepcert"
    stem = sha256((banner + sources.chapters(library)).encode()).hexdigest()[:32]
    with suppress(OSError):
        for kept in home.glob(f"{stem}-*.olean"):
            if kept.name == _cache_name(stem, compiled := kept.read_bytes()):
                return compiled
    compiled = _compile(lean, library, version[1])
    with suppress(OSError):  # with nowhere to keep it, each process compiles it anew
        home.mkdir(parents=True, exist_ok=True)
        write_whole(home / _cache_name(stem, compiled), compiled)
    return compiled


def run_lean(source: str, seconds: float, library: sources.Library) -> Output:
    """Check one file, which may import the library."""
    lean = find_lean()
    with _compiling:
        compiled = _compiled_library(lean, library)
    with _scratch() as folder:
        (folder / f"{LIBRARY}.olean").write_bytes(compiled)
        return _elaborate(lean, folder / "Claim.lean", source, seconds)
