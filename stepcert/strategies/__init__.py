"""Hypothesis strategies for matrices, linear schemes, losses and MDPs that meet the paper's assumptions.

Every value is built to be valid, so none is filtered out.
"""

from stepcert.strategies.convex import strongly_convex_losses
from stepcert.strategies.decisions import mdps
from stepcert.strategies.linear import LinearProblem, hurwitz_matrices, linear_problems
from stepcert.strategies.markov import MarkovProblem, markov_chains, markov_problems
from stepcert_proofs.simulated.losses import Loss

__all__ = [
    "LinearProblem",
    "Loss",
    "MarkovProblem",
    "hurwitz_matrices",
    "linear_problems",
    "markov_chains",
    "markov_problems",
    "mdps",
    "strongly_convex_losses",
]
