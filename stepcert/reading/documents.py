"""Reading a TOML file."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stepcert_theory.errors import InputError


def read_toml(
    path: Path, megabytes: int, too_large: str, invalid: str, parse_float: Callable[[str], Any] = float
) -> dict[str, Any]:
    """`too_large` and `invalid` are the mends to offer."""
    if path.stat().st_size > megabytes << 20:
        raise InputError(f"it is over {megabytes} MB; {too_large}")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=parse_float)
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text, as TOML must be; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {error}; {invalid}") from None
