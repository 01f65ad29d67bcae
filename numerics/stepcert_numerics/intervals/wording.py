"""The sentences and the table in which intervals are reported."""

import math
from collections.abc import Sequence

from stepcert_numerics.intervals.diagnostics import Diagnosis, Status
from stepcert_theory.errors import listed

STATIONARY_MEAN = "the stationary mean of the iterates, which need not be the optimum"
EXTRAPOLATED_MEAN = (
    "2·mean(η) − mean(2η) of the stationary means, which is nearer the optimum only if the problem is smooth"
)
POPULATION_VALUE = "the population's value, up to any bias that the step size leaves"
OWN_NOISE = "It measures only the run's noise. For a fit to a table, --sample-size adds the sampling error."


def with_sampling(steps: int, passes: float) -> str:
    return (
        f"It measures the run's noise and the table's sampling error: the draws behind these {steps:,} "
        f"iterates are {passes:,.4g} passes, if rows were drawn with replacement."
    )


def warnings(
    names: Sequence[str], diagnoses: Sequence[Diagnosis], burn_in: int, *, widens: bool
) -> list[str]:
    """For the statuses that the run's outline shows."""
    sentences = []
    for status in (Status.DRIFTING, Status.TOO_SHORT, Status.RUNNING_AVERAGE):
        found = {j: diagnosis for j, diagnosis in enumerate(diagnoses) if diagnosis.status is status}
        if not found:
            continue
        which = listed([names[j] for j in found])
        steps = burn_in + max(diagnosis.needed_steps or 0 for diagnosis in found.values())
        needs = f"the run needs at least {steps:,} steps"
        if status is Status.DRIFTING:
            sentence = f"Still drifting: {which}. Do not rely on the interval; {needs}, if it settles at all."
        elif status is Status.TOO_SHORT:
            trust = (
                "The interval rests on a model of that memory" if widens else "Do not rely on the interval"
            )
            sentence = f"Too short for its memory: {which}. {trust}; {needs}."
        else:
            sentence = (
                f"Looks like a running average, since its moves shrink as 1/t: {which}. No interval from it "
                "would hold; give the iterates themselves, from a constant step size."
            )
        sentences.append(sentence)
    return sentences


def disagreement(name: str, chains: Sequence[str], means: Sequence[float]) -> str:
    found = {chain: mean for chain, mean in zip(chains, means, strict=True) if not math.isnan(mean)}
    digits = 2 + _digits(max(map(abs, found.values())), max(found.values()) - min(found.values()))
    each = [f"{mean:.{digits}g} (chain {chain})" for chain, mean in found.items()]
    return f"{name} has the means {listed(each, 16)}"


def estimates(mean: float, lower: float, upper: float) -> list[str]:
    """Enough digits to tell the bounds apart, however large the mean."""
    digits = _digits(mean, upper - lower) if upper >= lower else 6
    return [number(value, digits) for value in (mean, lower, upper)]


def number(value: float, digits: int = 4) -> str:
    return "-" if math.isnan(value) else f"{value:.{digits}g}"


def table(columns: dict[str, list[str]]) -> list[str]:
    """The first and the last column are text, and the others numbers."""
    cells = [[title, *map(_printable, column)] for title, column in columns.items()]
    sides = "<" + ">" * (len(cells) - 2) + "<"
    widths = [max(map(len, column)) for column in cells]
    aligned = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [aligned.format(*row).rstrip() for row in zip(*cells, strict=True)]


def _digits(size: float, spread: float) -> int:
    return min(3 + math.ceil(math.log10(abs(size) / spread + 1)), 17) if 0 < spread < math.inf else 10


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(letter if letter.isprintable() else "?" for letter in text)
