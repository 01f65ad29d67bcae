"""Stochastic approximation schemes, each a pure step that is handed its noise."""

from stepcert_numerics.models.base import Model, Noise
from stepcert_numerics.models.linear import FiniteSum, GaussianLSA, SampledLSA
from stepcert_numerics.models.mdp import MDP, grid_world
from stepcert_numerics.models.own import OwnStep
from stepcert_numerics.models.regression import LinearRegression, LogisticRegression, TableRegression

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
