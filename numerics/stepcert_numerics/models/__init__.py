"""Stochastic approximation schemes, each a pure step that is handed its noise."""

from stepcert_numerics.models.base import Model, Noise
from stepcert_numerics.models.choice import Walk
from stepcert_numerics.models.linear import FiniteSum, GaussianLSA, SampledLSA
from stepcert_numerics.models.mdp import MDP, grid_world
from stepcert_numerics.models.own import OwnStep
from stepcert_numerics.models.regression import LinearRegression, LogisticRegression, TableRegression
from stepcert_numerics.models.trajectory import AsynchronousQ

__all__ = [
    "MDP",
    "AsynchronousQ",
    "FiniteSum",
    "GaussianLSA",
    "LinearRegression",
    "LogisticRegression",
    "Model",
    "Noise",
    "OwnStep",
    "SampledLSA",
    "TableRegression",
    "Walk",
    "grid_world",
]
