"""The files of a study: CSV, LaTeX and figures."""

import csv
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import astuple, fields
from io import StringIO
from itertools import groupby, product
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import warn

from stepcert_numerics import saving
from stepcert_numerics.experiments.cells import Cell, TableData
from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.file_kinds import CSV, LATEX, PLOTS, Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CELLS = "cells.csv"
GRID_FIGURE = "figure-1"
_PAPER_FIGURES = {8: "figure-2", 9: "figure-3"}
_IMAGE_FORMATS = ("png", "pdf")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$"}
    | {"η": r"$\eta$", "σ": r"$\sigma$", "±": r"$\pm$"}
)


def stem(setting: Setting) -> str:
    return f"table-{setting.table}" if setting.table else "study"


def figure_name(setting: Setting) -> str:
    return _PAPER_FIGURES.get(setting.table or 0, stem(setting))


def shows_grid(setting: Setting) -> bool:
    return setting.table in _PAPER_FIGURES


def file_names(settings: Sequence[Setting]) -> list[str]:
    figures = [*map(figure_name, settings), *[GRID_FIGURE] * any(map(shows_grid, settings))]
    images = [f"{name}.{suffix}" for name in figures for suffix in _IMAGE_FORMATS]
    return [CELLS, *(f"{stem(setting)}.tex" for setting in settings), *images]


def save(tables: Sequence[TableData], figures: Mapping[str, Figure], folder: Path) -> list[Path]:
    saving.require_folder(folder)
    paths = _paths(tables, folder)
    for path in filter(Path.exists, paths):
        saving.require_writable(path, _kind(path))
    _write(tables, figures, folder, ())
    return paths


def save_again(tables: Sequence[TableData], figures: Mapping[str, Figure], folder: Path) -> None:
    """For a folder that is known to belong to these very settings, so that what is there may stay."""
    kept = [path.name for path in _paths(tables, folder) if saving.obstacle(path, _kind(path))]
    _write(tables, figures, folder, kept)
    if kept:
        warn(
            f"kept {', '.join(kept)} in {folder}, which may hold your edits; "
            "delete a file to have it written anew",
            skip_file_prefixes=(str(Path(__file__).parent),),
        )


def _paths(tables: Sequence[TableData], folder: Path) -> list[Path]:
    return [folder / name for name in file_names([table.setting for table in tables])]


def _kind(path: Path) -> Kind:
    return {".csv": CSV, ".tex": LATEX, **PLOTS}[path.suffix]


def _write(
    tables: Sequence[TableData], figures: Mapping[str, Figure], folder: Path, kept: Container[str]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    cells = StringIO()
    rows = [astuple(cell) for table in tables for cell in table.cells]
    csv.writer(cells).writerows([[column.name for column in fields(Cell)], *rows])
    texts = {f"{stem(table.setting)}.tex": latex_table(table) for table in tables}
    for name, text in {CELLS: cells.getvalue(), **texts}.items():
        if name not in kept:
            saving.save(folder / name, _kind(Path(name)), text)
    for (title, figure), suffix in product(figures.items(), _IMAGE_FORMATS):
        if (name := f"{title}.{suffix}") not in kept:
            saving.save_figure(figure, folder / name)


def latex_table(table: TableData) -> str:
    """A float that needs no package."""
    return "\n".join(_latex_lines(table)) + "\n"


def _latex_lines(table: TableData) -> Iterator[str]:
    ns, compared = table.setting.ns, table.setting.table is not None
    caption = table.title.translate(_LATEX) + ". Standard errors are in parentheses."
    if compared:
        caption += r" Each cell is printed / recomputed; $\dagger$ marks a disagreement."
    if any(cell.predicted is not None for cell in table.cells):
        caption += " The values that theory predicts are in italics."
    yield from (
        r"\begin{table}",
        r"\centering\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}",
    )
    yield rf"\begin{{tabular}}{{l{'r' * len(ns)}}}"
    yield r"\hline"
    yield _latex_row("", [f"$n = {n:,}$".replace(",", "{,}") for n in ns])
    for (eta, quantity), rows in groupby(table.rows(), lambda row: row[:2]):
        heading = rf"$\eta = {eta:g}$, {quantity.label.translate(_LATEX)}"
        yield rf"\hline\multicolumn{{{len(ns) + 1}}}{{l}}{{{heading}}} \\"
        for row in rows:
            yield _latex_row(row.method.replace("-", " "), [_latex_cell(cell) for cell in row.cells])
            if row.cells[0].predicted is not None:
                yield _latex_row("", [rf"\textit{{{cell.predicted_text}}}" for cell in row.cells])
    yield from (r"\hline", r"\end{tabular}")
    yield from (rf"\par {note.translate(_LATEX)}" for note in table.notes)
    yield r"\end{table}"


def _latex_row(label: str, entries: list[str]) -> str:
    return " & ".join([label, *entries]) + r" \\"


def _latex_cell(cell: Cell) -> str:
    printed = f"{cell.published_text} / " if cell.published_text else ""
    error = f" ({cell.error_text})" if cell.error_text else ""
    return printed + cell.value_text + error + (r"$^\dagger$" if cell.agrees is False else "")
