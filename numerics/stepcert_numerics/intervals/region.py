"""The joint confidence region of random scaling: an ellipsoid about the mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.intervals.checking import as_numbers
from stepcert_numerics.intervals.critical import pooled_scaling
from stepcert_numerics.intervals.methods import Rule
from stepcert_numerics.intervals.pool import Pool, effective_count
from stepcert_numerics.intervals.sums import Floats
from stepcert_numerics.intervals.widening import region_factor, views
from stepcert_theory.errors import InputError


@dataclass(frozen=True, eq=False)
class Region:
    """The points θ with n(θ − mean)ᵀV⁻¹(θ − mean) ≤ c², in the coordinates `names`."""

    names: list[str]
    n: int
    mean: Floats
    scale: Floats  # √Vᵢᵢ
    correlation: Floats
    critical_value: float
    widening: float = 1.0  # the factor in `critical_value` that makes up for a short run

    @classmethod
    def of(cls, pool: Pool, names: list[str], rule: Rule) -> Self:
        columns = np.flatnonzero(pool.variance).tolist()
        if not columns:
            raise InputError("a joint region needs a column that is not constant")
        c = pooled_scaling(float(rule.level), len(columns), effective_count(pool.lengths))
        if (n := pool.n) < 10 * len(columns):
            raise InputError(
                f"a joint region in {len(columns)} dimensions needs at least {10 * len(columns)} steps, "
                f"and there are {n}; run longer, or choose fewer columns"
            )
        pool = pool.only(columns)
        roots = np.sqrt(pool.covariance.diagonal())
        correlation = pool.covariance / roots / roots[:, None]
        if np.linalg.eigvalsh(correlation)[0] < 1e-12:
            raise InputError(
                "the columns are linearly dependent, so their region is flat; leave out the redundant ones"
            )
        scale, c, widening = roots / pool.unit, c * rule.inflation(n), 1.0
        for view in views(pool) if rule.widens else ():
            # The region's shadow on each direction must hold that direction's interval.
            band, error = rule.band(view), np.sqrt(view.variance / n) / view.unit
            reach = np.maximum(band.upper - band.mean, band.mean - band.lower) / error
            widening = float(np.max(reach[band.widened] / c, initial=widening))
            if len(columns) > 1:
                widening = max(widening, region_factor(view, len(columns), rule.level))
        return cls([names[j] for j in columns], n, pool.mean, scale, correlation, c * widening, widening)

    @property
    def variance(self) -> Floats:
        """The matrix V."""
        return self.correlation * np.outer(self.scale, self.scale)

    def distance(self, point: ArrayLike) -> float:
        """√(n·eᵀV⁻¹e) for e = point − mean: at most `critical_value` inside the region."""
        values = np.atleast_1d(as_numbers(point, "the point"))
        if values.shape != self.mean.shape or not np.isfinite(values).all():
            raise InputError(
                f"give the point as {len(self.names)} finite numbers, for {', '.join(self.names)}"
            )
        error = (values - self.mean) / self.scale
        return float(np.sqrt(self.n * error @ np.linalg.solve(self.correlation, error)))

    def contains(self, point: ArrayLike) -> bool:
        return self.distance(point) <= self.critical_value
