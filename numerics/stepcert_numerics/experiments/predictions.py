"""What theory says: where a linear scheme is stable, how long its intervals are, and what a bias costs."""

import math
from contextlib import nullcontext, suppress
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from stepcert_numerics import models
from stepcert_numerics.experiments import logistic
from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.intervals.methods import Method
from stepcert_numerics.threads import one_blas_thread
from stepcert_theory.errors import InputError, UnstableStepError

if TYPE_CHECKING:
    from stepcert_numerics.covariance import LinearSA

_MAX_DIMENSION = 300  # beyond it, solving equation (18) would outlast many a simulation


def is_linear(model: models.Model) -> bool:
    """If so, the stationary mean is the optimum itself."""
    kinds = models.LinearRegression, models.TableRegression, models.GaussianLSA, models.SampledLSA
    is_bent = isinstance(model, models.FiniteSum) or getattr(model, "loss", "squared") != "squared"
    return isinstance(model, kinds) and not is_bent and getattr(model, "walk", None) is None


def _as_linear_sa(model: models.Model) -> LinearSA | None:
    if not is_linear(model) or model.dimension > _MAX_DIMENSION:
        return None
    from stepcert_numerics.covariance import LinearSA

    match model:
        case models.LinearRegression(design_root=root):
            design = model.dimension if root is None else root @ root.T
            return LinearSA.from_gaussian_regression(design, model.noise**2)
        case models.TableRegression() if model.U is model.X:
            return LinearSA.from_table(model.X, model.y, model.weights)
        case models.GaussianLSA(noise_root=root):
            return LinearSA.from_moments(
                model.A, model.factors if len(model.factors) else None, root @ root.T
            )
        case models.SampledLSA():
            return LinearSA.from_samples(model.A, model.b, model.weights)
    return None


@cache
def mean_bridge_norm() -> float:
    """E√X for X = ∫B², B a Brownian bridge, from E exp(−u²X/2) = √(u/sinh u)."""
    log_u, spacing = np.linspace(-15, 40, 551, retstep=True)
    u = np.exp(log_u)
    laplace = np.sqrt(2 * u * np.exp(-u) / -np.expm1(-2 * u))
    return float(math.sqrt(2 / math.pi) * spacing * ((1 - laplace) / u).sum())


class Prediction:
    """Knows nothing, and says so with None, unless the scheme is linear or logistic."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.max_step: float | None = None
        self._variances: dict[float, float] = {}
        self.logistic: dict[float, logistic.Coordinate] = {}
        if isinstance(setting.model, models.LogisticRegression) and setting.model.design_root is None:
            self.logistic = {eta: c for eta in setting.etas if (c := logistic.linearised(setting, eta))}
        # A model that equation (18) cannot take, such as a singular design, can still be simulated.
        with suppress(InputError), one_blas_thread() if is_linear(setting.model) else nullcontext():
            if (model := _as_linear_sa(setting.model)) is not None:
                self.max_step, i = model.max_step(), setting.coordinate
                for eta in setting.etas:
                    with suppress(UnstableStepError):
                        self._variances[eta] = float(model.long_run_covariance(eta)[i, i])

    def is_unstable(self, eta: float) -> bool:
        return self.max_step is not None and eta >= self.max_step

    def coverage(self, eta: float, n: int, method: Method) -> float | None:
        """Of the optimum, in percent."""
        return (
            logistic.coverage(self.setting, self.logistic[eta], n, method) if eta in self.logistic else None
        )

    def length(self, eta: float, n: int, method: Method) -> float | None:
        """The mean length to first order in n, from the long-run variance Σ of the coordinate."""
        if eta not in self._variances:
            return None
        scaling = self.setting.scaling_critical * mean_bridge_norm()
        critical = scaling if method is Method.RANDOM_SCALING else self.setting.normal_critical
        return 2 * critical * math.sqrt(self._variances[eta] / n)
