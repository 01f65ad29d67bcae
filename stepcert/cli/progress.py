"""A line on stderr that shows long work going on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stepcert.cli.output import console


@contextmanager
def working(label: str, share: float | None = None, *, quiet: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. The line is gone afterwards, and needs a terminal."""
    if quiet or not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    screen = console(stderr=True)
    with Progress(
        *columns, console=screen, transient=True, refresh_per_second=4, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=None if share is None else 1)
        bar.update(task, completed=share)
        yield lambda share: bar.update(task, completed=share, total=1)
