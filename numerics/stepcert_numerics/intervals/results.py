"""The result of an inference, and how it reads as text and as JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.diagnostics import Diagnosis, Status, diagnose
from stepcert_numerics.intervals.methods import Band, Rule
from stepcert_numerics.intervals.region import Region
from stepcert_numerics.intervals.sums import Floats
from stepcert_theory.errors import InputError, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATIONARY_MEAN = "the stationary mean of the iterates, which need not be the optimum"
EXTRAPOLATED_MEAN = (
    "2·mean(η) − mean(2η) of the stationary means, which is nearer the optimum only if the problem is smooth"
)
_MOST_LINES = 60


@dataclass(frozen=True, eq=False, repr=False)
class Intervals:
    """A confidence interval for each coordinate. Print it for a table with every warning."""

    method: str
    level: float
    n: int  # steps used, after the burn-in
    width: int | None
    critical_value: float
    names: list[str]
    mean: Floats
    lower: Floats
    upper: Floats
    variance: Floats  # the method's own estimate: V for random scaling, else the long-run variance
    diagnoses: list[Diagnosis]
    _joint: Bridge | None = None
    history: Sequence[Band] = ()
    notes: Sequence[str] = ()
    burn_in: int = 0
    covers: str = STATIONARY_MEAN

    @classmethod
    def of(cls, rule: Rule, bridge: Bridge, band: Band, names: list[str]) -> Self:
        diagnoses = diagnose(bridge)
        for j in np.flatnonzero(np.isnan(band.lower)):
            diagnoses[j] = Diagnosis(Status.NEGATIVE)
        return cls(
            method=str(rule.method),
            level=float(rule.level),
            width=rule.width,
            critical_value=rule.critical_value,
            names=names,
            diagnoses=diagnoses,
            _joint=bridge if bridge.products.size else None,
            **vars(band),
        )

    @cached_property
    def region(self) -> Region:
        """The joint region of the coordinates that are not constant."""
        if not self._joint:
            raise InputError("this result has no joint region; ask for one with joint=True")
        names = [
            name for name, status in zip(self.names, self.status, strict=True) if status != Status.COUNTER
        ]
        return Region.of(self._joint, names, self.level)

    @property
    def status(self) -> list[str]:
        return [str(diagnosis.status) for diagnosis in self.diagnoses]

    @property
    def warnings(self) -> list[str]:
        """A sentence for each way in which some intervals cannot be trusted."""
        sentences = []
        for status, fault, proviso in (
            (Status.DRIFTING, "Still drifting", ", if it settles at all"),
            (Status.TOO_SHORT, "Too short for its memory", ""),
        ):
            if names := self._names_of(status):
                needed = self.burn_in + max(d.needed_steps or 0 for d in self.diagnoses if d.status is status)
                sentences.append(
                    f"{fault}: {listed(names)}. Do not rely on the interval; "
                    f"the run needs at least {needed:,} steps{proviso}."
                )
        if names := self._names_of(Status.NEGATIVE):
            first = self.variance[self.status.index(Status.NEGATIVE)]
            sentences.append(
                f"The variance estimate is negative ({first:.4g}): no interval for {listed(names)}. "
                "Use random scaling, whose estimate is never negative."
            )
        return sentences

    @property
    def advice(self) -> list[str]:
        """The notes, and the burn-in that a far start calls for."""
        names = [
            name for name, diagnosis in zip(self.names, self.diagnoses, strict=True) if diagnosis.burn_in
        ]
        if not names:
            return list(self.notes)
        steps = self.burn_in + max(diagnosis.burn_in or 0 for diagnosis in self.diagnoses)
        far = f"A far start pulls the mean and widens the interval of {listed(names)}"
        return [*self.notes, f"{far}; use a burn-in of {steps} steps."]

    def with_blanks(self, names: list[str], blank: Sequence[int]) -> Self:
        """The same, with an entry that holds no numbers at each of these positions among `names`."""
        before = [position - count for count, position in enumerate(blank)]

        def padded(values: Any) -> dict[str, Floats]:
            fields = ("mean", "lower", "upper", "variance")
            return {field: np.insert(getattr(values, field), before, np.nan) for field in fields}

        diagnoses = list(self.diagnoses)
        for position in blank:
            diagnoses.insert(position, Diagnosis(Status.COUNTER))
        history = [Band(band.n, **padded(band)) for band in self.history]
        changes: dict[str, Any] = padded(self)
        return replace(self, names=names, diagnoses=diagnoses, history=history, **changes)

    def plot(self) -> Figure:
        """The running mean of each coordinate, with its band. Needs `infer(..., history=True)`."""
        from stepcert_numerics.intervals.plotting import running_means

        if not self.history:
            raise InputError("this result kept no history to plot; call infer(..., history=True)")
        title = f"Running mean, with the {100 * self.level:.10g}% interval at each step ({self.method})"
        return running_means(self.history, self.names, self.status, burn_in=self.burn_in, title=title)

    def to_json(self) -> dict[str, Any]:
        """Plain values for JSON. A number that does not exist is None."""
        document: dict[str, Any] = {
            key: getattr(self, key)
            for key in ("method", "level", "n", "burn_in", "width", "critical_value", "covers")
        }
        document["coordinates"] = [
            {
                "name": name,
                **{key: _plain(getattr(self, key)[j]) for key in ("mean", "lower", "upper", "variance")},
                "status": str(diagnosis.status),
                "needed_steps": diagnosis.needed_steps and self.burn_in + diagnosis.needed_steps,
                "suggested_burn_in": diagnosis.burn_in and self.burn_in + diagnosis.burn_in,
            }
            for j, (name, diagnosis) in enumerate(zip(self.names, self.diagnoses, strict=True))
        ]
        if self._joint:
            with np.errstate(over="ignore"):
                variance = [[_plain(entry) for entry in row] for row in self.region.variance]
            c = self.region.critical_value
            document["region"] = {"names": self.region.names, "variance": variance, "critical_value": c}
        return document | {"warnings": self.warnings, "notes": self.advice}

    def __repr__(self) -> str:
        return self.to_text(_MOST_LINES)

    def to_text(self, most_lines: int | None = None) -> str:
        width = f" of width {self.width:,}" if self.width else ""
        burn_in = f" after a burn-in of {self.burn_in:,}" if self.burn_in else ""
        cells = [["name", "mean", "lower", "upper", "variance", "status"]]
        cells += [self._cells(j) for j in range(len(self.names))[:most_lines]]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        aligned = "  ".join(f"{{:{side}{size}}}" for side, size in zip("<>>>><", widths, strict=True))
        lines = [
            f"{100 * self.level:.10g}% intervals by {self.method}{width}, from {self.n:,} steps{burn_in}",
            "",
        ]
        lines += [aligned.format(*row).rstrip() for row in cells]
        if (hidden := len(self.names) + 1 - len(cells)) > 0:
            lines.append(f"and {hidden:,} more")
        lines += ["", f"Each interval covers {self.covers}."]
        if self._joint:
            try:
                bound = f"n(θ − mean)ᵀV⁻¹(θ − mean) ≤ {self.region.critical_value:.4g}²"
                lines.append(f"Joint region of {listed(self.region.names)}: {bound}.")
            except InputError as error:
                lines.append(f"No joint region: {error}.")
        return "\n".join([*lines, *self.advice, *(f"Warning: {warning}" for warning in self.warnings)])

    def _names_of(self, status: Status) -> list[str]:
        return [name for name, d in zip(self.names, self.diagnoses, strict=True) if d.status is status]

    def _cells(self, j: int) -> list[str]:
        """Enough digits to tell the bounds apart, however large the mean."""
        mean, spread = float(self.mean[j]), float(self.upper[j] - self.lower[j])
        digits = 3 + math.ceil(math.log10(abs(mean) / spread + 1)) if 0 < spread < math.inf else 10
        numbers = [(value[j], min(digits, 17)) for value in (self.mean, self.lower, self.upper)]
        shown = [
            "-" if np.isnan(value) else f"{value:.{size}g}"
            for value, size in [*numbers, (self.variance[j], 4)]
        ]
        name = "".join(letter if letter.isprintable() else "?" for letter in self.names[j])
        return [name, *shown, str(self.diagnoses[j].status)]


def _plain(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
