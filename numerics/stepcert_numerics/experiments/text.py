"""The results as plain text, with each table laid out as in the paper."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import wrap

from stepcert_numerics.experiments.cells import Cell, Quantity, TableData
from stepcert_numerics.experiments.published import RULE
from stepcert_numerics.intervals.methods import Method

DISAGREES = "✗"
_WIDTH = 80
_SHORT = {Method.SPECTRAL_VARIANCE: "spectral", Method.BATCH_MEANS: "batch", Method.RANDOM_SCALING: "scaling"}


def lines(tables: Sequence[TableData]) -> Iterator[str]:
    for table in tables:
        yield from _table(table)
        yield ""
    methods = "spectral: spectral variance; batch: batch means; scaling: random scaling."
    compared = [cell for table in tables for cell in table.cells if cell.agrees is not None]
    disagreements = [cell for cell in compared if not cell.agrees]
    if not compared:
        yield from wrap(f"Each cell is a value ± its standard error. {methods}", _WIDTH)
        return
    legend = f"Each cell shows the printed value over the recomputed one ± its standard error; {methods}"
    yield from wrap(f"{legend} {RULE}", _WIDTH)
    yield ""
    ending = f" The others, marked {DISAGREES} above:" if disagreements else ""
    yield f"{len(compared) - len(disagreements)} of {len(compared)} cells agree.{ending}"
    for (number, quantity), cells in groupby(sorted(disagreements, key=_heading), _heading):
        yield f"  Table {number}, {quantity.label}"
        for cell in cells:
            place = f"η = {cell.eta:g}, n = {cell.n:,}, {cell.method}"
            yield f"    {place}: printed {cell.published_text}, found {_recomputed(cell)}"


def _heading(cell: Cell) -> tuple[int, Quantity]:
    return cell.table or 0, cell.quantity


def _recomputed(cell: Cell) -> str:
    return f"{cell.value_text}±{cell.error_text}" if cell.error_text else cell.value_text


def _table(table: TableData) -> Iterator[str]:
    yield table.title
    grid: list[str | list[str]] = [["", "n =", *(f"{n:,}" for n in table.setting.ns)]]
    for (eta, quantity), rows in groupby(table.rows(), lambda row: row[:2]):
        grid.append(f"η = {eta:g}, {quantity.label}")
        for row in rows:
            parts = {
                "printed": [cell.published_text for cell in row.cells],
                "found": [_recomputed(c) + (f" {DISAGREES}" if c.agrees is False else "") for c in row.cells],
                "theory": [cell.predicted_text for cell in row.cells],
            }
            shown = [[kind, *texts] for kind, texts in parts.items() if any(texts)]
            grid += [["" if i else _SHORT[row.method], *entries] for i, entries in enumerate(shown)]
    yield from _aligned(grid)
    for note in table.notes:
        yield from wrap(note, _WIDTH, subsequent_indent="  ")


def _aligned(grid: Sequence[str | list[str]]) -> Iterator[str]:
    widths = [
        max(map(len, column)) for column in zip(*(row for row in grid if isinstance(row, list)), strict=True)
    ]
    for row in grid:
        yield (
            row
            if isinstance(row, str)
            else ("  " + "  ".join(map(str.ljust, row, widths, strict=False))).rstrip()
        )
