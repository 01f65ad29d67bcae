"""Stochastic approximation schemes, each a pure step that is handed its noise."""

from numerics.models.base import Model, Noise
from numerics.models.linear import FiniteSum, GaussianLSA, SampledLSA
from numerics.models.mdp import MDP, grid_world
from numerics.models.own import OwnStep
from numerics.models.regression import LinearRegression, LogisticRegression, TableRegression

__all__ = [
    "MDP",
    "FiniteSum",
    "GaussianLSA",
    "LinearRegression",
    "LogisticRegression",
    "Model",
    "Noise",
    "OwnStep",
    "SampledLSA",
    "TableRegression",
    "grid_world",
]
