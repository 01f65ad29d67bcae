"""The one simulation path: blocks of replications in SIMD lanes, each block with a seed of its own."""

from stepcert_numerics.simulation.executors import map_blocks, open_executor
from stepcert_numerics.simulation.lanes import LANES
from stepcert_numerics.simulation.runs import Runs, paths, simulate, simulate_blocks, simulate_pair

__all__ = [
    "LANES",
    "Runs",
    "map_blocks",
    "open_executor",
    "paths",
    "simulate",
    "simulate_blocks",
    "simulate_pair",
]
