"""`stepcert check`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from typer import Argument, Option

from stepcert.cli.options import JsonFlag, LeanFlag, Seed, TimeLimit
from stepcert.cli.output import console, exit_code, print_json
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT


@contextmanager
def _without_collecting() -> Iterator[None]:
    """SymPy and Numba make many objects that live to the end. Scanning them for garbage is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def check(
    labels: Annotated[
        list[str] | None, Argument(metavar="[LABEL]...", help="Show these step by step, such as B.3 or 18.")
    ] = None,
    every_step: Annotated[
        bool, Option("--all", help="List every step with its verdict, one a line.")
    ] = False,
    proofs: Annotated[bool, Option("--proofs", help="Write out each certificate as well.")] = False,
    seed: Seed = 0,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    lean: LeanFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Give a verdict on each result and proof step of the paper."""
    with _without_collecting():
        from stepcert.cli import check_text
        from stepcert_proofs import ledger as paper

        ledger = paper.check(labels or (), seed=seed, time_limit=time_limit, lean=lean)
    if as_json:
        print_json(ledger.to_json(proofs=proofs))
    else:
        if every_step:
            parts = check_text.index(ledger)
        elif labels or proofs:
            parts = check_text.step_by_step(ledger, proofs)
        else:
            parts = check_text.overview(ledger)
        check_text.show(console(), [*parts, *check_text.conclusion(ledger)])
    raise typer.Exit(exit_code((entry.verdict, entry.expected) for entry in ledger))
