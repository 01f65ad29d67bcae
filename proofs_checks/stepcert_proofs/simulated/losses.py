"""Finite sums that know their constants in the paper's Assumptions 3.3 and 3.4."""

from functools import cached_property

import numpy as np

from stepcert_numerics.models import FiniteSum
from stepcert_numerics.models.base import Array


class Loss(FiniteSum):
    """The mean of the sample losses fₖ(θ) = ½θᵀHₖθ − bₖᵀθ + Σᵢ cₖᵢ log cosh θᵢ, with symmetric Hₖ.

    The Hessian of fₖ is Hₖ + diag(cₖ sech²θ) and sech² fills (0, 1], so `m` and `L` are exact.
    """

    @cached_property
    def m(self) -> float:
        """The strong convexity of the mean loss."""
        return _least_curvature(np.tensordot(self.weights, self.A, 1), self.weights @ self.c)

    @cached_property
    def least_sample_curvature(self) -> float:
        """Negative if some sample loss is not convex."""
        return _least_curvature(self.A, self.c)

    @cached_property
    def L(self) -> float:
        """The Lipschitz constant of every sample gradient."""
        return -min(self.least_sample_curvature, _least_curvature(-self.A, -self.c))

    @cached_property
    def S(self) -> float:
        """The norm of the gradient noise's covariance at the optimum."""
        gradients = self.gradients(self.optimum)
        return float(np.linalg.norm(gradients.T * self.weights @ gradients, 2))

    @cached_property
    def C(self) -> float:
        """A constant with ‖Cov ε‖ ≤ S + Cr + Cr² at distance r from the optimum.

        If the noise is K-Lipschitz in mean square, then ‖Cov ε‖ ≤ (√S + Kr)² by Minkowski's inequality.
        """
        quadratic = np.linalg.norm(self.A - np.tensordot(self.weights, self.A, 1), 2, axis=(1, 2))
        bend = np.abs(self.c - self.weights @ self.c).max(axis=1)
        K = np.sqrt(self.weights @ (quadratic + bend) ** 2)
        return float(max(2 * np.sqrt(self.S) * K, K**2))

    @property
    def constants(self) -> dict[str, float]:
        """The keywords that the formulas of Lemmas B.1 and B.2 take."""
        return {"m": self.m, "L": self.L, "S": self.S, "C": self.C, "d": self.dimension}


def _least_curvature(H: Array, c: Array) -> float:
    return float(np.linalg.eigvalsh(H + np.minimum(c, 0)[..., None] * np.eye(c.shape[-1])).min())
