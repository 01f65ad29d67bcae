"""Reads a Markov decision process, or the layout of a grid world, from a `.toml` or `.npz` file."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from stepcert.reading.documents import read_toml
from stepcert.reading.npz import read_npz
from stepcert_numerics.arrays import checked_array, finite_array
from stepcert_numerics.models import MDP, grid_world
from stepcert_theory.errors import InputError, checked_count, located

_NEEDED = ("transitions", "rewards", "gamma")
_OPTIONAL = ("noise", "bounded", "pinned", "layout")
_GRID = ("shape", "walls", "terminals", "reward", "gamma", "slip", "noise")
_TOML_MENDS = (
    "save an MDP this large with numpy.savez",
    'write arrays as [[1, 0.5], [0, "1/3"]], fractions quoted',
)
_SPELLINGS = {"p": "transitions", "r": "rewards", "discount": "gamma", "sigma": "noise"}


def read_mdp(source: str | PathLike[str], *, noise: float | None = None) -> MDP:
    """Its keys are the arguments of `MDP`, or with `shape` of `grid_world`. `noise` overrides the file."""
    path = Path(source)
    if path.suffix.lower() not in (".toml", ".npz"):
        raise InputError(f"{source} is no model: choose linear, logistic or grid, or an MDP in .toml or .npz")
    with located(source):
        given = read_toml(path, 32, *_TOML_MENDS) if path.suffix.lower() == ".toml" else read_npz(path)
        entries = {_SPELLINGS.get(key.casefold(), key.casefold()): value for key, value in given.items()}
        if len(entries) < len(given):
            raise InputError("two keys mean the same; keep one")
        if noise is not None:
            entries["noise"] = noise
        return _grid(entries) if "shape" in entries else _process(entries)


def _require_known(entries: dict[str, Any], known: tuple[str, ...]) -> None:
    if unknown := [key for key in entries if key not in known]:
        raise InputError(f"the key {unknown[0][:40]!r} has no meaning here; the keys are {', '.join(known)}")


def _rows(name: str, value: object, *columns: str) -> list[list[float]]:
    array = finite_array(name, value)
    if array.size and (array.ndim > 2 or array.shape[-1:] != (len(columns),)):
        raise InputError(f"{name} must be a list of [{', '.join(columns)}]")
    return list(array.reshape(-1, len(columns)).tolist())


def _process(entries: dict[str, Any]) -> MDP:
    has_rewards = isinstance(entries.get("transitions"), dict)  # as Gymnasium's P has
    if missing := [key for key in _NEEDED if key not in entries and not (key == "rewards" and has_rewards)]:
        raise InputError(
            f"{missing[0]} is missing; an MDP needs {', '.join(_NEEDED)}, and a grid needs shape"
        )
    _require_known(entries, _NEEDED + _OPTIONAL)
    bounded = np.asarray(entries.pop("bounded", False), dtype=object)
    if bounded.shape or bounded.item() not in (True, False):
        raise InputError("bounded must be true or false, without quotes")
    pinned = _rows("pinned", entries.pop("pinned", []), "state", "value")
    return MDP(
        layout=str(entries.pop("layout", "state-first")).replace("_", "-"),
        transitions=entries.pop("transitions"),
        **{key: finite_array(key, value)[()] for key, value in entries.items()},  # type: ignore[arg-type]
        bounded=bounded.item(),
        pinned={checked_count("a pinned state", state, 0): value for state, value in pinned},
    )


def _grid(entries: dict[str, Any]) -> MDP:
    def cell(row: float, column: float) -> tuple[int, int]:
        return checked_count("a row", row, 0), checked_count("a column", column, 0)

    _require_known(entries, _GRID)
    shape = checked_array("shape", entries.pop("shape"), 2).tolist()
    walls = _rows("walls", entries.pop("walls", []), "row", "column")
    terminals = _rows("terminals", entries.pop("terminals", []), "row", "column", "value")
    return grid_world(
        shape=cell(*shape),
        walls=[cell(*wall) for wall in walls],
        terminals={cell(row, column): value for row, column, value in terminals},
        **{key: float(checked_array(key, value)) for key, value in entries.items()},
    )
