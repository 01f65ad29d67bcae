"""What the name of a column says about its role in a log."""

import re
from dataclasses import dataclass
from functools import lru_cache

from stepcert.reading.columns import loosely
from stepcert_theory.errors import InputError


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"[\W_]*(?:{pattern})[\W_]*", re.IGNORECASE)


_PREFIX = r"(?:\w+/)?(?:global|train(?:ing)?|time|total|num|n)?[\W_]*"
_NUMBERED = r"(?:[\W_]*(?:id|idx|index|no|num|number|name))?"
STEP = _named(rf"{_PREFIX}(?:steps?|iters?|iterations?|draws?)|t")
EPOCH = _named(rf"{_PREFIX}(?:epochs?|episodes?)")  # may hold many steps
INDEX = _named(rf"{_PREFIX}index|unnamed: 0")
CLOCK = _named(r"(?:wall|run|elapsed)?[\W_]*(?:time(?:stamp)?|clock|elapsed|seconds|epoch)(?:\W*\(\w+)?")
TIMESTAMP = _named(r"wall[\W_]*(?:time|clock)|time[\W_]*stamp")  # a clock that cannot be a duration
CHAIN = _named(rf"(?:chain|walker){_NUMBERED}")
RUN = _named(rf"(?:run|seed|rep|replica|replicate|replication){_NUMBERED}")  # a chain, if its values repeat
METRIC = _named(r"(?:tag|metric|variable|param|parameter|key|name|split|series)(?:[\W_]*name)?")
SAMPLER_SETTING = re.compile(r"(?!lp__)\w+__")  # Stan's, which differ from chain to chain
_KEYS = (STEP, EPOCH, INDEX, TIMESTAMP, CHAIN, RUN, METRIC)


def named(names: list[str], *patterns: re.Pattern[str]) -> list[int]:
    """The positions of the names that match any pattern."""
    return [j for j in _words(tuple(names)) if any(pattern.fullmatch(names[j]) for pattern in patterns)]


@lru_cache(maxsize=2)
def _words(names: tuple[str, ...]) -> list[int]:
    """Wide tables have names such as x17 or w[3], which are passed over once."""
    return [j for j, name in enumerate(names) if name[-1:] not in "0123456789]" or name.endswith(": 0")]


def names_steps(dimension: str) -> bool:
    return bool(named([dimension], STEP, EPOCH, CLOCK))


@dataclass(frozen=True)
class Roles:
    """What the user says of the columns, where their names do not."""

    columns: list[str] | None = None
    chain: list[str] | None = None
    by: list[str] | None = None
    one_run: bool = False

    def __post_init__(self) -> None:
        if self.one_run and (self.chain or self.by):
            raise InputError("--one-run takes the rows as they stand; leave it out, or --chain and --by")

    def names_chains(self, dimension: str) -> bool:
        return dimension in self.chain if self.chain else bool(named([dimension], CHAIN, RUN))

    def is_key(self, name: str) -> bool:
        told = map(loosely, [*(self.chain or ()), *(self.by or ())])
        return any(pattern.fullmatch(name) for pattern in _KEYS) or loosely(name) in told
