import ast
from pathlib import Path

import pytest

import stepcert


def test_each_name_loads_and_type_checkers_see_it():
    tree = ast.parse(Path(stepcert.__file__).read_text())
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert declared == set(dir(stepcert)) - {"__version__"}
    assert all(getattr(stepcert, name).__doc__ for name in declared)


def test_an_unknown_name():
    with pytest.raises(AttributeError, match="verfy"):
        stepcert.verfy  # noqa: B018


def test_version(cli):
    assert cli("--version").stdout.strip() == f"stepcert {stepcert.__version__}"
