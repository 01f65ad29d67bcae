"""SGD on a table under the logistic or Poisson loss, or with a ridge penalty.

Row k has the loss ψ(xₖᵀθ) − yₖxₖᵀθ + λ‖θ‖²/2. Near the optimum, SGD is the linear scheme whose Aₜ is the
row's Hessian and whose noise is its gradient. For the squared loss that is exact. Otherwise the mean is bent
away from the optimum, by −½H⁻¹E[ψ‴(xᵀθ*)·xᵀΛx·x] to first order (Dieuleveut, Durmus and Bach, 2020).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stepcert_numerics.covariance.inputs import checked_inverse, require_independent_columns
from stepcert_numerics.covariance.laws import Law
from stepcert_numerics.covariance.matrices import EPSILON, Array, inverse, symmetric_part
from stepcert_numerics.covariance.noise import RowNoise, chunks, weighted_products
from stepcert_theory.errors import InputError, listed

LOSSES = ("squared", "logistic", "poisson")
_CURVATURES = {"squared": (1, 1), "logistic": (0, 0.25), "poisson": (0, np.inf)}  # the range of ψ″
_MOST_NEWTON_STEPS = 200


@dataclass(frozen=True)
class Constants:
    """Bounds on the curvature, as lemmas ask for them. Those that are not local hold at every θ."""

    m: float
    """The mean loss is m-strongly convex. It may be 0."""
    L: float | None
    """The loss of every row is convex and L-smooth. None if no L holds."""
    mean_L: float | None
    """The mean loss is this smooth."""
    local_m: float
    local_L: float
    local_mean_L: float
    gradient_variance: float
    """E‖∇f(θ*, row)‖²."""


def checked_targets(loss: str, y: Array) -> Array:
    """For the logistic loss, labels ±1 become 0 and 1."""
    if loss == "logistic" and (abs(y) == 1).all():
        return np.asarray(y > 0, float)
    wrong = {"squared": y != y, "logistic": (y < 0) | (y > 1), "poisson": y < 0}[loss]
    for k in np.flatnonzero(wrong)[:1]:
        needed = "0 and 1, shares between them, or −1 and 1" if loss == "logistic" else "counts of 0 or more"
        raise InputError(
            f"the target is {float(y[k]):g} in row {k + 1}, but the {loss} loss needs {needed}; recode it"
        )
    return y


def _derivatives(loss: str, z: Array, y: Array) -> tuple[Array, Array, Array]:
    """y − ψ′, ψ″ and ψ‴ at z = xᵀθ."""
    if loss == "squared":
        return y - z, np.ones_like(z), np.zeros_like(z)
    if loss == "poisson":
        mean = np.exp(z)
        return y - mean, mean, mean
    p, q = np.exp(-np.logaddexp(0, [-z, z]))
    return y * q - (1 - y) * p, p * q, p * q * (q - p)


class PenalisedRows(Law):
    noise: RowNoise
    loss: str

    def __init__(
        self, X: Array, y: Array, weights: Array, ridge: Array, *, loss: str, names: tuple[str, ...]
    ) -> None:
        self.X, self.y, self.weights, self.ridge = X, y, weights / weights.sum(), ridge.item()
        self.loss, self.is_linear, self._names = loss, loss == "squared", names
        if X.dtype == object and not self.is_linear:
            raise InputError(f"the optimum of the {loss} loss is no fraction; leave out `exact`")
        self._penalty = self.ridge * np.eye(X.shape[1], dtype=X.dtype)
        require_independent_columns(self._over_rows(1) + self._penalty, names)
        self.theta_star = self._optimum()
        self.errors, self._curvatures, self._bends = _derivatives(loss, X @ self.theta_star, y)
        H = self._over_rows(self._curvatures)
        self.A = H + self._penalty
        self.A_inverse = checked_inverse(self.A, abs(self.A))
        self.noise = RowNoise(
            X if self.is_linear else X * np.sqrt(self._curvatures)[:, None], self.weights, H
        )
        self._pull = self.ridge * self.theta_star  # the mean of errorₖxₖ
        self.sigma_star = np.zeros_like(H)
        for k in chunks(*X.shape):
            w = self.errors[k, None] * X[k] - self._pull
            self.sigma_star += symmetric_part(weighted_products(w, self.weights[k], w))

    def _over_rows(self, values: Array | int) -> Array:
        return symmetric_part(weighted_products(self.X, self.weights * values, self.X))

    def _newton_move(self, theta: Array) -> Array:
        errors, curvatures, _ = _derivatives(self.loss, self.X @ theta, self.y)
        descent = (self.weights * errors) @ self.X - self.ridge * theta
        return np.asarray(inverse(self._over_rows(curvatures) + self._penalty) @ descent)

    def _mean_loss(self, theta: Array) -> float:
        z, y = self.X @ theta, self.y
        losses = (np.exp(z) if self.loss == "poisson" else np.logaddexp(0, z)) - y * z
        return float(self.weights @ losses + self.ridge * theta @ theta / 2)

    @np.errstate(all="ignore")
    def _optimum(self) -> Array:
        """By Newton's method, with a long move halved until the loss falls."""
        theta = np.zeros_like(self._penalty[0])
        if self.is_linear:
            theta = self._newton_move(theta)
            return np.asarray(theta + self._newton_move(theta))
        for _ in range(_MOST_NEWTON_STEPS):
            try:
                move = self._newton_move(theta)
            except np.linalg.LinAlgError:
                break
            reach = abs(self.X @ move).max()
            if reach < 1e-7:  # the next move would be its square
                return np.asarray(theta + move)
            if not self.ridge:
                self._refuse_separating(move)
                self._refuse_separating(theta)
            before = self._mean_loss(theta)
            while 0.5 < reach < np.inf and not self._mean_loss(theta + move) < before:
                move, reach = move / 2, reach / 2
            theta = theta + move
        raise InputError(
            f"the {self.loss} loss has no optimum that floating point can find: the data are separable or "
            "nearly so, or the columns nearly collinear; add a ridge penalty, or a larger one"
        )

    def _refuse_separating(self, direction: Array) -> None:
        """The loss falls for ever along a direction that moves rows only towards their targets."""
        z = self.X @ direction
        doubt = 1e-7 * abs(z).max()
        rises, falls = z > doubt, z < -doubt
        may_rise = (self.y == 1) & (self.loss == "logistic")
        if doubt > 0 and not (rises & ~may_rise).any() and not (falls & (self.y != 0)).any():
            shares = abs(direction) * abs(self.X).max(axis=0)
            columns = [repr(self._names[k]) for k in np.argsort(-shares) if shares[k] > 1e3 * doubt]
            raise InputError(
                f"the data are separable: {(abs(z) > 1e3 * doubt).sum():,} of the {len(z):,} rows are "
                f"predicted perfectly by {listed(columns)}, so the {self.loss} loss has no optimum and SGD "
                "drifts for ever; add a ridge penalty, such as --ridge 0.01, or leave out a column"
            )

    def _coupling(self, m: Array) -> Array:
        pulled = np.outer(self.noise.A @ m, self._pull)
        return np.asarray(self._over_rows(self.errors * self._curvatures * (self.X @ m)) - pulled)

    def stationary_bias(self, Lambda: Array) -> Array:
        if self.is_linear:
            return super().stationary_bias(Lambda)
        spreads = np.concatenate([np.vecdot(self.X[k] @ Lambda, self.X[k]) for k in chunks(*self.X.shape)])
        return np.asarray(-self.A_inverse @ ((self.weights * self._bends * spreads) @ self.X) / 2)

    @cached_property
    def w_error(self) -> Array:
        fitted = np.concatenate([abs(self.X[k]) @ abs(self.theta_star) for k in chunks(*self.X.shape)])
        squares = (EPSILON * (abs(self.y) + self._curvatures * fitted)) ** 2
        return self._over_rows(squares + self.weights @ squares)

    @cached_property
    def longest_advised_step(self) -> float:
        """The Poisson loss steepens without bound, so no row may raise its own log-mean by more than 2."""
        kicks = self.errors * np.vecdot(self.X, self.X)
        return float(2 / kicks.max()) if self.loss == "poisson" and kicks.max() > 0 else np.inf


def constants(law: Law, X: Array, weights: Array) -> Constants:
    (least, most), squares = _CURVATURES[law.loss or "squared"], np.vecdot(X, X)
    gram, local = np.linalg.eigvalsh(weighted_products(X, weights, X)), np.linalg.eigvalsh(law.A)
    assert isinstance(law.noise, RowNoise)
    is_smooth = most < np.inf
    return Constants(
        m=float(least * max(gram[0], 0) + law.ridge),
        L=float(most * squares.max() + law.ridge) if is_smooth else None,
        mean_L=float(most * gram[-1] + law.ridge) if is_smooth else None,
        local_m=float(local[0]),
        local_L=float(np.vecdot(law.noise.rows, law.noise.rows).max() + law.ridge),
        local_mean_L=float(local[-1]),
        gradient_variance=float(law.sigma_star.trace()),
    )
