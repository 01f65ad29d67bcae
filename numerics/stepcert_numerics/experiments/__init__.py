"""Coverage studies: the paper's Tables 4 to 9, and the user's own."""

from stepcert_numerics.experiments.cells import Cell
from stepcert_numerics.experiments.results import Results, Table
from stepcert_numerics.experiments.studies import reproduce, study

__all__ = ["Cell", "Results", "Table", "reproduce", "study"]
