"""Collects `*.claims.toml` files. It loads in every pytest run, so it imports nothing until it meets one."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stepcert")
    group.addoption("--stepcert-lean", action="store_true", help="have Lean 4 check each proved claim too")
    group.addoption("--stepcert-time-limit", type=float, metavar="SECONDS", help="for each claim")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not file_path.name.lower().endswith(".claims.toml"):
        return None
    from stepcert.pytest_items import ClaimFile

    return ClaimFile.from_parent(parent, path=file_path)
