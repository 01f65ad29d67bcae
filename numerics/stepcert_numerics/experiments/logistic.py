"""The bias of logistic SGD on N(0, I) features, to first order in η, and the coverage of β* that it leaves.

By symmetry, the Hessian and Λ each have one eigenvalue along β* and one across it, so equation (18) has two
unknowns. The reported coordinate is then its mean plus two independent autoregressions.
"""

import math
from dataclasses import dataclass

import numpy as np

from stepcert_numerics.experiments.settings import Setting
from stepcert_numerics.intervals.methods import Method
from stepcert_numerics.models.base import Array

_WAVES = 200  # the cosines that carry an estimate of the variance


@dataclass(frozen=True, eq=False)
class Coordinate:
    """The arrays hold the part along β*, then the part across it."""

    bias: float
    rates: Array  # what a step takes from the distance to the mean
    variances: Array
    distances: Array  # of the start from the mean


def linearised(setting: Setting, eta: float) -> Coordinate | None:
    """None if the linearised scheme is unstable, or the step too short for floating point here."""
    beta, i = setting.model.optimum, setting.coordinate
    size, across = float(np.linalg.norm(beta)), len(beta) - 1
    u = beta / size if size else np.eye(1, len(beta))[0]
    g = np.linspace(-9, 9, 500 + int(40 * min(size, 1000)))  # xᵀu, on a grid that resolves the curvature
    weights, slope = np.exp(-g * g / 2) * (g[1] - g[0]) / math.sqrt(2 * math.pi), np.tanh(size * g / 2)
    h = (1 - slope**2) / 4
    H, (q0, q2, q4) = (
        np.array([weights @ (h * g**2), weights @ h]),
        (weights @ (h * h * g**k) for k in (0, 2, 4)),
    )
    matrix = np.diag(2 * H) - eta * np.array([[q4, across * q2], [q2 * bool(across), (across + 2) * q0]])
    if eta * H.min() < 1e-5 or matrix[0, 0] <= 0 or np.linalg.det(matrix) <= 0:
        return None
    Lambda = np.linalg.solve(matrix, eta * H)  # the gradient's covariance is the Hessian
    shift = weights @ (h * slope * g * (Lambda[0] * g**2 + across * Lambda[1])) / (2 * H[0])
    offset = setting.first_iterate - beta - shift * u
    along, gaps = (
        (u @ offset) * u[i],
        np.copysign(max(abs(u @ offset), 1e-6), u @ offset) * np.linspace(0.05, 0.95, 10),
    )
    # On the way in the curvature is not yet H. Scale the distance, so that its sum over time is right.
    pulls = (np.tanh(np.outer(size + gaps, g) / 2) - slope) / 2 @ (weights * g)
    distances = np.array([along * H[0] * (gaps / pulls).mean(), offset[i] - along])
    shares = np.array([u[i] ** 2, 1 - u[i] ** 2])
    return Coordinate(float(shift * u[i]), eta * H, Lambda * shares, distances)


def coverage(setting: Setting, coordinate: Coordinate, n: int, method: Method) -> float:
    """In percent. The average is normal, and each estimate of its variance is a weighted sum of χ²(1)."""
    rho = 1 - coordinate.rates
    memory = rho * (1 - rho**n) / (1 - rho) / n
    variance = coordinate.variances @ ((1 + rho - 2 * memory) / (1 - rho))
    miss = float(coordinate.bias + coordinate.distances @ memory) ** 2 * n / variance
    critical = setting.scaling_critical if method is Method.RANDOM_SCALING else setting.normal_critical
    weights, shifts = _estimate(setting, coordinate, n, method)
    if math.sqrt(miss) > 6 + critical * math.sqrt(abs(weights) @ (6 + np.sqrt(shifts)) ** 2 / variance):
        return 0.0
    return 100 * _chance_negative(np.append(-(critical**2) * weights / variance, 1), np.append(shifts, miss))


def _estimate(setting: Setting, coordinate: Coordinate, n: int, method: Method) -> tuple[Array, Array]:
    """The weight of each cosine's χ²(1), and the square of the mean that the start gives its normal."""
    rho, b = 1 - coordinate.rates, math.isqrt(n) if method is Method.BATCH_MEANS else 1
    count = b if method is Method.BATCH_MEANS else n  # the series is that of the batch sums, over √b
    angles = np.pi * np.arange(1, count if b > 1 else min(n, _WAVES)) / count
    turn, first = np.exp(1j * angles[:, None]), (1 - rho**b) / (1 - rho)
    own = (b * (1 + rho) - 2 * rho * first) / (1 - rho)
    spectrum = (own + 2 * rho * first**2 * (turn / (1 - rho**b * turn)).real) @ coordinate.variances / b
    waves = (np.sqrt(turn) * (1 - (rho**b * turn) ** count) / (1 - rho**b * turn)).real
    shifts = 2 / (count * b) * (waves @ (coordinate.distances * rho * first)) ** 2 / spectrum
    if method is Method.BATCH_MEANS:
        return spectrum / (b - 1), shifts
    if method is Method.RANDOM_SCALING:
        return spectrum / (n * angles) ** 2, shifts
    x = setting.lag_width(n) * angles / np.pi
    return spectrum * setting.lag_width(n) / n * (np.sinc(x) + (np.sinc(x - 1) + np.sinc(x + 1)) / 2), shifts


def _chance_negative(weights: Array, shifts: Array) -> float:
    """P(Σ weightₖ(Zₖ + √shiftₖ)² ≤ 0), by inverting the characteristic function (Imhof, 1961)."""
    log_u, spacing = np.linspace(-15, 12, 150 + 30 * int(min(shifts.max(), 1e4) ** 0.5), retstep=True)
    scaled = np.outer(np.exp(log_u) / abs(weights).max(), weights)
    damped = scaled / (1 + scaled * scaled)
    angle = np.arctan(scaled).sum(axis=1) + damped @ shifts
    decay = np.log1p(scaled * scaled).sum(axis=1) + 2 * (damped * scaled) @ shifts
    return float(np.clip(0.5 - spacing / np.pi * np.sin(angle / 2) @ np.exp(-decay / 4), 0, 1))
