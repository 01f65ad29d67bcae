"""Random scaling's V = n⁻² Σₜ Bₜ², Bₜ = Σ_{s≤t} (θₛ − mean), in memory that does not grow with n.

The sums are kept about the current mean and moved when it moves, so no large terms cancel.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stepcert_numerics.intervals.estimators import is_long, passes
from stepcert_numerics.intervals.sums import Floats, Rows, partial_sums

MOST_MARKS = 128
_CACHED_VALUES = 1 << 16
_LONG_STREAM = 1 << 25  # values, after which small blocks too are worth compiled code
_SAFE_SQUARES = 1e180


@dataclass(frozen=True)
class Bridge:
    """What is kept of n steps. The fields after `unit` describe (θ − origin)·unit."""

    n: int
    stride: int
    origin: Floats  # the first row
    unit: Floats  # powers of two that keep the squares in range: 1 for any ordinary column
    centre: Floats  # the mean
    squares: Floats  # ΣBₜ²
    weighted: Floats  # ΣtBₜ
    marks: Floats  # the sum of the first stride, 2·stride, … steps: an outline of the run
    products: Floats  # ΣBₜBₜᵀ if joint, else empty

    @classmethod
    def at(cls, first_row: Rows, *, joint: bool = False) -> Self:
        """No steps yet; `first_row` is still to be given to `extended`."""
        d = len(first_row)
        zeros, products = np.zeros(d), np.zeros((d, d) if joint else (0, 0))
        return cls(0, 1, first_row.astype(float), np.ones(d), zeros, zeros, zeros, np.zeros((0, d)), products)

    @property
    def mean(self) -> Floats:
        return self.origin + self.centre / self.unit

    @property
    def variance(self) -> Floats:
        """V."""
        return self.squares / self.n**2 / self.unit / self.unit

    def batch_sums(self) -> Floats:
        """Of (θ − mean)·unit, over each whole stride."""
        sums = self.marks - self.stride * self.centre
        sums[1:] -= self.marks[:-1]
        return sums

    def extended(self, rows: Rows) -> Self:
        """The bridge after these steps too. A column that holds NaN or infinity gets NaN `squares`."""
        is_worth_it = is_long(rows) or self.n * rows.shape[1] >= _LONG_STREAM
        compiled = is_worth_it and not self.products.size
        longest = len(rows) if compiled else max(_CACHED_VALUES // rows.shape[1], 16)
        bridge, done = self._with_room_for(len(rows)), 0
        with np.errstate(all="ignore"):
            while done < len(rows):
                # A piece much longer than the past could move the mean far enough to cost digits.
                piece = rows[done : done + min(longest, 4 * bridge.n or 1024)]
                bridge = bridge._in_range_after(piece, compiled)
                done += len(piece)
        return bridge

    def only(self, columns: list[int] | slice) -> Self:
        per_column = ("origin", "unit", "centre", "squares", "weighted", "marks")
        kept = {name: getattr(self, name)[..., columns] for name in per_column}
        if self.products.size:
            kept["products"] = self.products[columns][:, columns]
        return replace(self, **kept)

    def combined(self, weights: Floats) -> Self:
        """The bridge of weights·θ, a combination for each row of `weights`. It must be joint."""
        scaled = weights / self.unit
        unit = np.ldexp(1.0, -np.frexp(np.abs(scaled).max(axis=1))[1])
        scaled = scaled * unit[:, None]
        products = scaled @ self.products @ scaled.T
        return replace(
            self,
            origin=weights @ self.origin,
            unit=unit,
            centre=scaled @ self.centre,
            squares=np.maximum(products.diagonal(), 0),
            weighted=scaled @ self.weighted,
            marks=self.marks @ scaled.T,
            products=products,
        )

    def _with_room_for(self, steps: int) -> Self:
        factor = 1 << ((self.n + steps) // (self.stride * (MOST_MARKS + 1))).bit_length()
        if factor == 1:
            return self
        return replace(self, stride=self.stride * factor, marks=self.marks[factor - 1 :: factor])

    def _in_range_after(self, rows: Rows, compiled: bool) -> Self:
        after = self._after(rows, compiled)
        strays = ~((after.squares > 1 / _SAFE_SQUARES) & (after.squares < _SAFE_SQUARES))
        if not strays.any():
            return after
        size = np.abs(rows[:, strays] - self.origin[strays]).max(axis=0)
        size = np.maximum(size, np.sqrt(self.squares[strays]) / self.unit[strays])
        if not size.any():  # constant columns
            return after
        unit = self.unit.copy()
        unit[strays] = np.ldexp(1.0, np.clip(-np.frexp(size)[1], -1000, 1000))
        return self.in_units(unit)._after(rows, compiled)

    def in_units(self, unit: Floats) -> Self:
        ratio = unit / self.unit
        return replace(
            self,
            unit=unit,
            centre=self.centre * ratio,
            squares=self.squares * ratio * ratio,
            weighted=self.weighted * ratio,
            marks=self.marks * ratio,
            products=self.products * ratio * ratio[:, None] if self.products.size else self.products,
        )

    def _after(self, rows: Rows, compiled: bool) -> Self:
        centre = self.centre
        if not self.n and (self.unit == 1).all():
            centre = passes(compiled).batch_sums(rows, self.origin, len(rows))[0] / len(rows)
        elif not self.n:
            centre = partial_sums(rows, self.origin, self.unit, centre)[-1] / len(rows)
        last, squares, weighted, marked = passes(compiled).bridge_sums(
            rows, self.origin, self.unit, centre, self.n, self.stride
        )
        # The mean moves by `shift`, which takes t·shift from each partial sum.
        n = self.n + len(rows)
        shift, weighted = last / n, self.weighted + weighted
        halfway = shift * (n * (n + 1) * (2 * n + 1) / 12)
        pull = weighted - halfway
        products, marks = self.products, self.marks
        if products.size:
            sums = partial_sums(rows, self.origin, self.unit, centre)
            products = products + sums.T @ sums - np.outer(shift, pull) - np.outer(pull, shift)
        if len(marked):
            steps = self.stride * np.arange(len(marks) + 1.0, len(marks) + len(marked) + 1)
            marks = np.concatenate([marks, marked + np.outer(steps, centre)])
        return replace(
            self,
            n=n,
            centre=centre + shift,
            squares=self.squares + squares - 2 * shift * pull,
            weighted=pull - halfway,
            marks=marks,
            products=products,
        )
