"""Run every benchmark, or the named ones: python -m benchmarks [NAME...]"""

import sys
from importlib import import_module

BENCHMARKS = (
    "claims",
    "lemmas",
    "plots",
    "lean",
    "covariance",
    "markov",
    "experiments",
    "intervals",
    "commands",
)

print("| Job | stepcert | Peer | Peer's figure | Ratio | Goal |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    for row in import_module(f"benchmarks.{name}").run():
        print(row, flush=True)
