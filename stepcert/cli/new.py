"""`stepcert new`: a claim file to start from."""

import shlex
from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument

from stepcert.cli.options import JsonFlag
from stepcert.cli.output import print_json


def new(
    method: Annotated[str | None, Argument(metavar="[METHOD]", help="Such as sgd or extragradient.")] = None,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="By default METHOD.claims.toml.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Start a claim file from a lemma of the atlas, or list the methods. No file is ever replaced."""
    from stepcert import atlas

    if method is None:
        _list(as_json)
    elif as_json:
        print_json({"file": str(atlas.new(method, file))})
    else:
        written = shlex.quote(str(atlas.new(method, file)))
        print(f"Wrote {written}. Edit it, and run: stepcert verify {written}")


def _list(as_json: bool) -> None:
    from stepcert.atlas import methods

    if as_json:
        print_json({"methods": [{"name": method.name, "topic": method.topic} for method in methods()]})
        return
    for topic, group in groupby(methods(), lambda method: method.topic):
        names = ", ".join(method.name for method in group)
        print(
            topic,
            fill(names, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False),
            sep="\n",
        )
    print("\nTo write one to a file, run: stepcert new METHOD")
