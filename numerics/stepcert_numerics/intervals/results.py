"""The result of an inference, and how it reads as text and as JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from stepcert_numerics.intervals import wording
from stepcert_numerics.intervals.diagnostics import Diagnosis, Status, diagnose
from stepcert_numerics.intervals.methods import Band, Rule
from stepcert_numerics.intervals.pool import Pool
from stepcert_numerics.intervals.region import Region
from stepcert_numerics.intervals.sums import Floats
from stepcert_numerics.intervals.widening import disagreeing
from stepcert_theory.errors import InputError, listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LINES = 60
_MOST_DISAGREEMENTS = 8
_BAND_BLANKS = {"mean": np.nan, "lower": np.nan, "upper": np.nan, "variance": np.nan, "widened": False}


class IntervalWarning(UserWarning):
    """Some interval is missing, or cannot be trusted."""


@dataclass(frozen=True, eq=False, repr=False)
class Intervals:
    """A confidence interval for each coordinate. Print it for a table with every warning."""

    n: int  # steps used, after the burn-in and in all chains together
    names: list[str]
    mean: Floats
    lower: Floats
    upper: Floats
    variance: Floats  # the method's own estimate: V for random scaling, else the long-run variance
    widened: NDArray[np.bool_]  # beyond mean ± critical_value·√(variance/n), since the run is short
    steps: NDArray[np.int_]  # n for each coordinate; a metric that was logged less often has fewer
    diagnoses: list[Diagnosis]
    chains: list[str]
    chain_means: Floats  # chain × coordinate
    _rule: Rule
    _joint: Pool | None = None
    bias: Floats | None = None  # of the run at η, as extrapolation estimates it
    history: Sequence[Band] = ()
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()  # warnings about how the steps were given
    burn_in: int = 0

    @classmethod
    def of(
        cls,
        rule: Rule,
        pool: Pool,
        band: Band,
        names: list[str],
        chains: Sequence[str] = ("1",),
        burn_in: int = 0,
        history: Sequence[Band] = (),
    ) -> Self:
        result = cls(
            **vars(band),
            names=names,
            steps=np.full(len(names), band.n),
            diagnoses=diagnose(pool, burn_in),
            chains=list(chains),
            chain_means=np.array([bridge.mean for bridge in pool.bridges]),
            _rule=rule,
            _joint=pool if pool.is_joint else None,
            burn_in=burn_in,
            history=history,
        )
        result = result.withheld(np.isnan(band.lower), Status.NEGATIVE)
        if rule.widens:
            result = result.withheld(result._has(Status.RUNNING_AVERAGE), Status.RUNNING_AVERAGE)
        return result.withheld(disagreeing(pool), Status.CHAINS_DISAGREE) if len(chains) > 1 else result

    def withheld(self, columns: NDArray[np.bool_], status: Status) -> Self:
        """The same, with no interval in these columns."""
        if not columns.any():
            return self

        def blanked(band: Any) -> Any:
            lower, upper = (np.where(columns, np.nan, bound) for bound in (band.lower, band.upper))
            return replace(band, lower=lower, upper=upper, widened=band.widened & ~columns)

        diagnoses = [Diagnosis(status) if out else d for out, d in zip(columns, self.diagnoses, strict=True)]
        return replace(blanked(self), diagnoses=diagnoses, history=list(map(blanked, self.history)))  # type: ignore[no-any-return]

    @classmethod
    def joined(cls, names: list[str], parts: Sequence[tuple[Self, list[int]]]) -> Self:
        """Each part's coordinates go to its positions among `names`. The rest are blank, as counters."""
        longest = max((part for part, _ in parts), key=lambda part: part.n)
        chains = list(dict.fromkeys(chain for part, _ in parts for chain in part.chains))

        def placed(sources: Sequence[tuple[Any, list[int]]], blanks: dict[str, Any]) -> dict[str, Any]:
            fields = {field: np.full(len(names), blank) for field, blank in blanks.items()}
            for source, positions in sources:
                for field, values in fields.items():
                    values[positions] = getattr(source, field)
            return fields

        blanks = _BAND_BLANKS | {"steps": 0, "diagnoses": Diagnosis(Status.COUNTER)}
        fields = placed(parts, blanks | ({} if longest.bias is None else {"bias": np.nan}))
        fields["diagnoses"], means = list(fields["diagnoses"]), np.full((len(chains), len(names)), np.nan)
        for part, positions in parts:
            means[np.ix_([chains.index(chain) for chain in part.chains], positions)] = part.chain_means
        history = [Band(b.n, **placed([(b, at)], _BAND_BLANKS)) for part, at in parts for b in part.history]
        return replace(longest, names=names, chains=chains, chain_means=means, history=history, **fields)

    @property
    def method(self) -> str:
        return str(self._rule.method)

    @property
    def level(self) -> float:
        return float(self._rule.level)

    @property
    def width(self) -> int | None:
        return self._rule.width

    @property
    def critical_value(self) -> float:
        """With a sample size, it holds the factor √(1 + passes)."""
        return self._rule.critical_value * self._rule.inflation(self.n)

    @property
    def covers(self) -> str:
        if self._rule.passes_per_step:
            return wording.POPULATION_VALUE
        return wording.STATIONARY_MEAN if self.bias is None else wording.EXTRAPOLATED_MEAN

    @cached_property
    def region(self) -> Region:
        """The joint region of the coordinates that are not constant."""
        if not self._joint:
            raise InputError("this result has no joint region; ask for one with joint=True")
        if self.without_interval:
            raise InputError(f"there is no interval for {listed(self.without_interval)}, so no region either")
        return Region.of(self._joint, self._names(~self._has(Status.COUNTER)), self._rule)

    @property
    def status(self) -> list[str]:
        return [str(diagnosis.status) for diagnosis in self.diagnoses]

    @property
    def without_interval(self) -> list[str]:
        """The coordinates that have a mean and no interval. The warnings say why."""
        return self._names(np.isnan(self.lower) & ~np.isnan(self.mean))

    @property
    def warnings(self) -> list[str]:
        """A sentence for each way in which some intervals cannot be trusted."""
        sentences = wording.warnings(self.names, self.diagnoses, self.burn_in, widens=self._rule.widens)
        if (negative := self._has(Status.NEGATIVE)).any():
            sentences.append(
                f"The variance estimate is negative ({self.variance[negative][0]:.4g}): no interval for "
                f"{listed(self._names(negative))}. Use random scaling, whose estimate is never negative."
            )
        if (apart := self._has(Status.CHAINS_DISAGREE)).any():
            means = [
                wording.disagreement(self.names[j], self.chains, self.chain_means[:, j].tolist())
                for j in np.flatnonzero(apart)[:_MOST_DISAGREEMENTS]
            ]
            sentences.append(
                f"The chains disagree, so there is no interval for {listed(self._names(apart))}: "
                f"{'; '.join(means)}. Run them longer, or check that they have the same settings."
            )
        return [*self.doubts, *sentences]

    @property
    def advice(self) -> list[str]:
        """The notes, what was widened, and the burn-in that a far start calls for."""
        sentences = list(self.notes)
        if self.widened.any():
            which = listed(self._names(self.widened))
            sentences.append(f"Widened, since the run seems too short for plain {self.method}: {which}.")
        if steps := max(diagnosis.burn_in or 0 for diagnosis in self.diagnoses):
            which = listed(self._names([bool(diagnosis.burn_in) for diagnosis in self.diagnoses]))
            sentences.append(
                f"A far start pulls the mean and widens the interval of {which}; "
                f"use a burn-in of {self.burn_in + steps} steps."
            )
        return sentences

    def plot(self) -> Figure:
        """The running mean of each coordinate, with its band. Needs `infer(..., history=True)`."""
        from stepcert_numerics.intervals.plotting import running_means

        if not self.history:
            raise InputError("this result kept no history to plot; call infer(..., history=True)")
        title = f"Running mean, with the {100 * self.level:.10g}% interval at each step ({self.method})"
        return running_means(self.history, self.names, self.status, burn_in=self.burn_in, title=title)

    def to_json(self) -> dict[str, Any]:
        """Plain values for JSON. A number that does not exist is None."""
        keys = ("method", "level", "n", "burn_in", "width", "critical_value", "covers", "chains")
        document: dict[str, Any] = {key: getattr(self, key) for key in keys}
        document["coordinates"] = [self._coordinate(j) for j in range(len(self.names))]
        if self._joint and not self.without_interval:
            region = self.region
            with np.errstate(over="ignore"):
                variance = [[_plain(entry) for entry in row] for row in region.variance]
            document["region"] = {
                key: getattr(region, key) for key in ("names", "critical_value", "widening")
            }
            document["region"]["variance"] = variance
        return document | {"warnings": self.warnings, "notes": self.advice}

    def __repr__(self) -> str:
        return self.to_text(_MOST_LINES)

    def to_text(self, most_lines: int | None = None) -> str:
        shown = range(len(self.names))[:most_lines]
        lines = [self._title(), "", *wording.table(self._columns(shown))]
        if hidden := len(self.names) - len(shown):
            lines.append(f"and {hidden:,} more")
        lines += ["", f"Each interval covers {self.covers}."]
        passes = self.n * self._rule.passes_per_step
        lines.append(wording.with_sampling(self.n, passes) if passes else wording.OWN_NOISE)
        if self.bias is not None:
            lines.append("The bias is that of the run at η, estimated as mean(2η) − mean(η) and taken off.")
        if self._joint:
            lines.append(self._region_line())
        return "\n".join([*lines, *self.advice, *(f"Warning: {warning}" for warning in self.warnings)])

    def _has(self, status: Status) -> NDArray[np.bool_]:
        return np.array([diagnosis.status is status for diagnosis in self.diagnoses], bool)

    def _names(self, chosen: Any) -> list[str]:
        return [self.names[j] for j in np.flatnonzero(chosen)]

    def _coordinate(self, j: int) -> dict[str, Any]:
        diagnosis = self.diagnoses[j]
        return {
            "name": self.names[j],
            **{key: _plain(getattr(self, key)[j]) for key in ("mean", "lower", "upper", "variance")},
            "status": str(diagnosis.status),
            "widened": bool(self.widened[j]),
            "n": int(self.steps[j]),
            "needed_steps": diagnosis.needed_steps and self.burn_in + diagnosis.needed_steps,
            "suggested_burn_in": diagnosis.burn_in and self.burn_in + diagnosis.burn_in,
            **({"chain_means": list(map(_plain, self.chain_means[:, j]))} if len(self.chains) > 1 else {}),
            **({} if self.bias is None else {"bias": _plain(self.bias[j])}),
        }

    def _is_ragged(self) -> bool:
        return bool((self.steps % self.n).any())

    def _title(self) -> str:
        width = f" of width {self.width:,}" if self.width else ""
        steps = f"{'up to ' * self._is_ragged()}{self.n:,} steps"
        chains = f" in {len(self.chains):,} chains" if len(self.chains) > 1 else ""
        burn_in = f"{', each' * bool(chains)} after a burn-in of {self.burn_in:,}" if self.burn_in else ""
        return f"{100 * self.level:.10g}% intervals by {self.method}{width}, from {steps}{chains}{burn_in}"

    def _columns(self, shown: range) -> dict[str, list[str]]:
        estimates = [wording.estimates(self.mean[j], self.lower[j], self.upper[j]) for j in shown]
        columns = {"name": [self.names[j] for j in shown]}
        columns |= {key: [row[k] for row in estimates] for k, key in enumerate(("mean", "lower", "upper"))}
        columns["variance"] = [wording.number(self.variance[j]) for j in shown]
        if self.bias is not None:
            columns["bias"] = [wording.number(self.bias[j]) for j in shown]
        if self._is_ragged():
            columns["steps"] = [f"{self.steps[j]:,}" for j in shown]
        columns["status"] = [
            f"{self.diagnoses[j].status}{', widened' * bool(self.widened[j])}" for j in shown
        ]
        return columns

    def _region_line(self) -> str:
        try:
            region = self.region
        except InputError as error:
            return f"No joint region: {error}."
        widened = f", widened {region.widening:.3g} times for a short run" if region.widening > 1 else ""
        bound = f"n(θ − mean)ᵀV⁻¹(θ − mean) ≤ {region.critical_value:.4g}²"
        return f"Joint region of {listed(region.names)}: {bound}{widened}."


def _plain(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
