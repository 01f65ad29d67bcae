"""The options with which sharpest and rate draw a claim over two parameters."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from stepcert_numerics.saving import require_writable_plot
from stepcert_theory.errors import InputError

Plot = Annotated[
    Path | None,
    Option(metavar="FILE", help="Draw where the claim is proved and refuted, as .png, .svg or .pdf."),
]
Axes = Annotated[
    str | None,
    Option(metavar="X,Y", help="The plot's parameters, such as m,eta; or with ranges, m=0:1,eta=0:2."),
]
At = Annotated[
    list[str] | None, Option(metavar="VALUES", help="The plot's other parameters, such as L=1,b=1/2.")
]
Cells = Annotated[int | None, Option(metavar="N", help="The plot's cells along each axis; 40 by default.")]


def _values(written: Sequence[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for part in (part for text in written for part in re.split(r",(?=\s*\w+\s*=)", text)):
        name, _, value = map(str.strip, part.partition("="))
        if not value or name in values:
            raise InputError(f"--at gives each parameter one value, as in L=1,b=1/2; mend {part!r}")
        values[name] = value
    return values


def plot_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of `region`, once it is known that the plot can be saved."""
    keys = {key: options[key] for key in ("axes", "at", "cells") if options.get(key) not in (None, (), [])}
    if not options.get("plot"):
        if keys:
            raise InputError(f"--{min(keys)} describes a plot; add --plot FILE")
        return {}
    require_writable_plot(path := Path(options["plot"]))
    if options["certificate"] and Path(options["certificate"]).resolve() == path.resolve():
        raise InputError("--certificate and --plot name the same file; give each its own")
    if "axes" in keys:
        axes = (part.partition("=") for part in keys["axes"].split(","))
        keys["axes"] = {
            name.strip(): ends.split(":") if has_range else None for name, has_range, ends in axes
        }
    return keys | {"at": _values(keys.get("at", ()))}
