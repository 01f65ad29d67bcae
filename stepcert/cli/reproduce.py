"""`stepcert reproduce`: the paper's tables, or a coverage study of one's own."""

import atexit
import gc
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from stepcert.cli.options import JsonFlag, Seed
from stepcert.cli.output import console, print_json
from stepcert_theory.errors import InputError


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def reproduce(
    tables: Annotated[
        list[str] | None, typer.Argument(metavar="[TABLE]...", help="4 to 9; all by default.")
    ] = None,
    replications: Annotated[
        int | None, _option("N", "Runs for each cell; by default as in the paper.")
    ] = None,
    seed: Seed = 0,
    workers: Annotated[int | None, _option("N", "Threads; by default one for each core.")] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
    out: Annotated[Path | None, _option("DIR", "Write CSV, LaTeX and figures; resume from there.")] = None,
    model: Annotated[
        str | None, _option("NAME", "Own study: linear, logistic, grid, or an MDP file.")
    ] = None,
    d: Annotated[int | None, typer.Option("--d", "-d", metavar="D", help="Own study: the dimension.")] = None,
    eta: Annotated[list[str] | None, _option("H,...", "Own study: the step sizes.")] = None,
    n: Annotated[
        list[str] | None, typer.Option("--n", "-n", metavar="N,...", help="Own study: the numbers of steps.")
    ] = None,
    noise: Annotated[float | None, _option("SIGMA", "Own study: the noise of responses or rewards.")] = None,
    sampling: Annotated[
        str | None, _option("HOW", "Own study: markov runs Q-learning along a trajectory.")
    ] = None,
    restart: Annotated[
        int | None, _option("STATE", "Own study: where that trajectory's episodes begin.")
    ] = None,
    coordinate: Annotated[int | None, _option("I", "Own study: the entry to report, from 0.")] = None,
    level: Annotated[float | None, _option("P", "Own study: the confidence level (0.95).")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Recompute Tables 4 to 9 and say which cells agree.

    Any option marked "own study" runs a study of your own instead. What you leave out is taken from TABLE,
    or from the paper's first table for the model.
    """
    changes: dict[str, Any] = {"d": d, "eta": _numbers("--eta", eta), "n": _numbers("--n", n), "noise": noise}
    changes |= {"coordinate": coordinate, "level": level, "sampling": sampling, "restart": restart}
    own: dict[str, Any] = {name: value for name, value in changes.items() if value is not None}
    how: dict[str, Any] = {"replications": replications, "seed": seed, "workers": workers, "out": out}
    names = [name for given in tables or [] for name in given.split(",") if name]
    with _few_collections(), _progress_bar() as progress, warnings.catch_warnings(record=True) as notes:
        from stepcert_numerics import experiments

        warnings.simplefilter("default", UserWarning)
        how |= {"scheduler": scheduler, "progress": progress}
        if own or model is not None:
            results = experiments.study(_chosen_model(model, names, own), **own, **how)
        else:
            results = experiments.reproduce(names, **how)
    for note in notes:
        typer.echo(f"note: {note.message}", err=True)
    if as_json:
        print_json(results.to_json())
        return

    from rich.text import Text

    text = Text(str(results))
    text.highlight_regex(r"(?m)^(Table \d\.|Study\.|\d+ of \d+ cells).*", "bold")
    text.highlight_regex(r"[\d.]+±[\d.]+ ✗|diverged", "bold red")
    console().print(text, soft_wrap=True)
    if out is not None:
        resumed = (
            f" {results.resumed_blocks:,} finished blocks were reused." if results.resumed_blocks else ""
        )
        console().print(f"\nCSV, LaTeX and figures are in {out}.{resumed}", soft_wrap=True)


def _chosen_model(model: str | None, tables: list[str], own: dict[str, Any]) -> Any:
    if len(tables) + (model is not None) > 1:
        raise InputError("a study of your own starts from one table or one --model; give only one")
    if model is None:
        return tables[0] if tables else "grid" if own.get("sampling") == "markov" else "linear"
    if not Path(model).suffix:
        return model
    from stepcert.reading.mdps import read_mdp

    return read_mdp(model, noise=own.pop("noise", None))


def _numbers(option: str, given: list[str] | None) -> list[float] | None:
    if not given:
        return None
    text = " ".join(given)
    if re.search(r",0\d|(^|[ ,;])0,\d", text):
        raise InputError(f"{option} {text}: a comma separates values here; write numbers like 0.05 and 10000")
    try:
        numbers = [float(part) for part in re.split(r"[,;\s]+", text) if part]
    except ValueError:
        raise InputError(f"{option} takes numbers with commas between them, not {text!r}") from None
    return [int(number) if number.is_integer() else number for number in numbers]


@contextmanager
def _few_collections() -> Iterator[None]:
    """Numba and SciPy load a great many objects that live to the end; searching them for cycles is slow."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    from rich.progress import Progress

    screen = console(stderr=True)
    with Progress(
        console=screen, transient=True, refresh_per_second=4, disable=not screen.is_terminal
    ) as bar:
        task = bar.add_task("Simulating", total=1)
        yield lambda share: bar.update(task, completed=share)
