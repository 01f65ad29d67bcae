"""The joint confidence region of random scaling: an ellipsoid about the mean."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.intervals.bridge import Bridge
from stepcert_numerics.intervals.checking import as_numbers
from stepcert_numerics.intervals.critical import critical_value
from stepcert_numerics.intervals.sums import Floats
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

    @classmethod
    def of(cls, bridge: Bridge, names: list[str], level: float) -> Self:
        columns = np.flatnonzero(bridge.squares).tolist()
        if not columns:
            raise InputError("a joint region needs a column that is not constant")
        c = critical_value(level, len(columns))
        if bridge.n < 10 * len(columns):
            raise InputError(
                f"a joint region in {len(columns)} dimensions needs at least {10 * len(columns)} steps, "
                f"and there are {bridge.n}; run longer, or choose fewer columns"
            )
        products = bridge.products[np.ix_(columns, columns)]
        roots = np.sqrt(products.diagonal())
        correlation = products / roots / roots[:, None]
        if np.linalg.eigvalsh(correlation)[0] < 1e-12:
            raise InputError(
                "the columns are linearly dependent, so their region is flat; leave out the redundant ones"
            )
        scale = roots / bridge.n / bridge.unit[columns]
        return cls([names[j] for j in columns], bridge.n, bridge.mean[columns], scale, correlation, c)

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
