"""What a coverage study runs. The paper's settings are those of its authors' code (bangoz/sa-inference)."""

import hashlib
import inspect
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from stepcert_numerics.models import LinearRegression, LogisticRegression, Model, OwnStep, grid_world
from stepcert_numerics.models.base import Array


@dataclass(frozen=True, eq=False)
class Setting:
    title: str
    model: Model
    etas: tuple[float, ...]
    ns: tuple[int, ...]  # increasing
    replications: int
    scaling_critical: float
    width_exponent: Fraction  # the lag window is ⌊n to this power⌋ wide
    normal_critical: float = 1.96
    level: float = 0.95
    coordinate: int = 0
    start: Array | None = None  # 0 by default
    table: int | None = None
    omitted_etas: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return f"Table {self.table}" if self.table else "Study"

    @property
    def first_iterate(self) -> Array:
        return np.zeros(self.model.dimension) if self.start is None else self.start

    @property
    def optimum(self) -> Array | None:
        return self.model.known_optimum if isinstance(self.model, OwnStep) else self.model.optimum

    def lag_width(self, n: int) -> int:
        # Settled in whole numbers: 10,000^¾ must be 1,000, however the power is rounded.
        nearest, power = round(n ** float(self.width_exponent)), self.width_exponent
        return int(nearest - (nearest**power.denominator > n**power.numerator))

    def description(self) -> dict[str, object]:
        """All that the numbers depend on, as JSON. The model's parameters enter by their hash."""
        digest = hashlib.sha256(type(self.model).__name__.encode())
        for name, value in vars(self.model).items():
            if callable(value):
                with suppress(OSError, TypeError):  # a function typed at a prompt has no source
                    digest.update(inspect.getsource(value).encode())
            elif isinstance(value, np.ndarray | float | int) and not hasattr(type(self.model), name):
                digest.update(np.asarray(value).tobytes())
        return {
            "title": self.title,
            "eta": list(self.etas),
            "n": list(self.ns),
            "replications": self.replications,
            "level": self.level,
            "coordinate": self.coordinate,
            "start": hashlib.sha256(self.first_iterate.tobytes()).hexdigest()[:16],
            "model": digest.hexdigest()[:16],
        }


def _sgd(table: int, kind: type[LinearRegression | LogisticRegression], d: int) -> Setting:
    omitted = (0.1,) if table == 5 else ()
    return Setting(
        title=f"{'Linear' if kind is LinearRegression else 'Logistic'} regression, d = {d}",
        model=kind(d),
        etas=tuple(eta for eta in (0.01, 0.05, 0.1) if eta not in omitted),
        ns=(5_000, 10_000, 20_000, 40_000) if d == 5 else (20_000, 50_000, 80_000, 100_000),
        replications=1_000,
        scaling_critical=6.753,
        width_exponent=Fraction(3, 4),
        table=table,
        omitted_etas=omitted,
    )


def _q_learning(table: int, sigma: int) -> Setting:
    return Setting(
        title=f"Q-learning in the grid world, σ = {sigma}",
        model=grid_world(sigma),
        etas=(0.1, 0.2, 0.3),
        ns=(1_000, 2_000, 5_000),
        replications=200,
        scaling_critical=6.747,
        width_exponent=Fraction(5, 8),
        table=table,
    )


PAPER = {
    4: _sgd(4, LinearRegression, 5),
    5: _sgd(5, LinearRegression, 20),
    6: _sgd(6, LogisticRegression, 5),
    7: _sgd(7, LogisticRegression, 20),
    8: _q_learning(8, 2),
    9: _q_learning(9, 4),
}
