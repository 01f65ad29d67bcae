"""Laying out the main results from left to right, each after those that it uses."""

from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import fmean
from typing import TYPE_CHECKING

from stepcert_proofs.verdicts import Verdict

if TYPE_CHECKING:
    from stepcert_proofs.ledger.entries import Entry, Ledger

WIDTH, HEIGHT = 236, 74
_COLUMN, _ROW = WIDTH + 76, HEIGHT + 14


@dataclass(frozen=True)
class Node:
    entry: Entry
    steps: tuple[Entry, ...]
    x: float
    y: float


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[str]  # SVG paths
    width: float
    height: float
    node_size = WIDTH, HEIGHT


def _uses(ledger: Ledger, label: str) -> set[str]:
    """The other main results under this one. A shared citation links nothing."""
    needed = (ledger[name] for entry in (ledger[label], *ledger.below(label)) for name in entry.depends_on)
    return {e.label.split("/")[0] for e in needed if e.is_main or e.verdict != Verdict.CITED} - {label}


def _edge(start: Node, end: Node) -> str:
    x0, y0, x1, y1 = start.x + WIDTH, start.y + HEIGHT / 2, end.x, end.y + HEIGHT / 2
    turn = x1 - (_COLUMN - WIDTH)
    middle = (turn + x1) / 2
    return f"M{x0:g},{y0:g} H{turn:g} C{middle:g},{y0:g} {middle:g},{y1:g} {x1 - 2:g},{y1:g}"


def draw(ledger: Ledger) -> Graph:
    uses = {entry.label: _uses(ledger, entry.label) for entry in ledger.main_results}
    columns: dict[str, int] = {}
    for label in TopologicalSorter(uses).static_order():
        columns[label] = max((columns[used] + 1 for used in uses[label]), default=0)
    nodes: dict[str, Node] = {}
    lowest: dict[int, float] = {}
    for label in sorted(uses, key=columns.__getitem__):
        column, beside = columns[label], fmean([nodes[used].y for used in uses[label]] or [0])
        lowest[column] = max(beside, lowest.get(column, -_ROW) + _ROW)
        nodes[label] = Node(ledger[label], ledger.below(label), column * _COLUMN, lowest[column])
    edges = [_edge(nodes[used], nodes[label]) for label in uses for used in sorted(uses[label])]
    return Graph(list(nodes.values()), edges, max(lowest) * _COLUMN + WIDTH, max(lowest.values()) + HEIGHT)
