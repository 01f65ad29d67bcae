"""What a study returns: its tables, with the ways of showing and saving them."""

from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from stepcert_numerics.experiments import export, text
from stepcert_numerics.experiments.cells import Cell, TableData
from stepcert_numerics.experiments.published import RULE

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Table(TableData):
    def figure(self) -> Figure:
        from stepcert_numerics.experiments.figures import table_figure

        return table_figure(self)

    def latex(self) -> str:
        return export.latex_table(self)


@dataclass(frozen=True, eq=False)
class Results:
    tables: tuple[Table, ...]
    seed: int
    resumed_blocks: int = 0
    rule = RULE

    @property
    def cells(self) -> list[Cell]:
        return [cell for table in self.tables for cell in table.cells]

    @property
    def agreements(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.agrees]

    @property
    def disagreements(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.agrees is False]

    def figures(self) -> dict[str, Figure]:
        """By file name: Figures 1 to 3 for the paper's Tables 8 and 9, and one for any other table."""
        from stepcert_numerics.experiments.figures import all_figures

        return all_figures(self.tables)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the cells as CSV, the tables as LaTeX and the figures. Edited files are never replaced."""
        return export.save(self.tables, self.figures(), Path(folder))

    def to_json(self) -> dict[str, object]:
        tables = [
            {
                "table": table.setting.table,
                "title": table.setting.title,
                "level": table.setting.level,
                "coordinate": table.setting.coordinate,
                "optimum": table.optimum,
                "stationary_means": [asdict(mean) for mean in table.stationary_means],
                "notes": table.notes,
            }
            for table in self.tables
        ]
        return {
            "format_version": 1,
            "seed": self.seed,
            "rule": self.rule,
            "agreeing": len(self.agreements),
            "disagreeing": len(self.disagreements),
            "tables": tables,
            "cells": [asdict(cell) for cell in self.cells],
        }

    def __str__(self) -> str:
        return "\n".join(text.lines(self.tables))
