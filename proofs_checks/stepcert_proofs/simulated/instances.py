"""The models that the checks simulate. Each is chosen so that some wrong formula is far from right."""

import numpy as np

from stepcert_numerics.models import MDP, LinearRegression, SampledLSA
from stepcert_proofs.simulated.losses import Loss

# Neither A nor Ξ is symmetric, and Ξ depends on ξ. At this step every ‖I − ηAₖ‖ is below 1,
# so the iterates are bounded and no tail is heavy.
SKEW_LSA_STEP = 0.5
SKEW_LSA = SampledLSA(
    A=np.array([[[1.5, 1.5], [0, 1]], [[0.5, 0], [-0.5, 1.5]], [[1, 1], [-1, 0.5]]]),
    b=[[4, 0], [-1, 2], [3, -1]],
    weights=[2, 1, 1],
)

# θ₊ = (θ ± 1)/2, which halves every distance. Its stationary law is uniform on [−1, 1].
HALVING_STEP = 0.5
HALVING = SampledLSA(A=[[[1]], [[1]]], b=[[1], [-1]])

# The step is a quarter of the mean-square limit, where eighth moments are finite.
REGRESSION_STEP = 0.1
REGRESSION = LinearRegression(3)
# Cov ε = (1 + r²)I + ΔΔᵀ, and the mean loss is r²/2.
REGRESSION_CONSTANTS = {"m": 1.0, "L": 1.0, "S": 1.0, "C": 2.0, "d": 3.0}

# r²/2 with isotropic additive noise attains the first bound of A.4, and nearly the bound (19).
ROUND_LOSS = Loss(H=[np.eye(2)] * 4, b=[[2, 0], [-2, 0], [0, 2], [0, -2]], c=[0] * 4)

# Curvatures ±L with mean m attain the sharp rate of Lemma B.2.
WORST_LOSS = Loss(H=[[[2]], [[-2]]], b=[[1], [-1]], c=[0, 0], weights=[3, 1])
# So do curvatures 0 and L among convex samples, and a fixed curvature L among strongly convex ones.
WORST_CONVEX_LOSS = Loss(H=[[[3]], [[0]]], b=[[1], [-1]], c=[0, 0], weights=[1, 2])
STEEP_LOSS = Loss(H=[np.diag([1, 3])] * 2, b=[[1, 1], [-1, -1]], c=[0, 0])

# Not quadratic, and its second sample is not convex.
ROUGH_LOSS = Loss(
    H=np.array([[[2, 0.5], [0.5, 1]], [[0, -0.5], [-0.5, 1.5]], [[1, 0], [0, 0.5]]]),
    b=[[3, 0], [-1, 2], [0, -3]],
    c=[0.5, -0.5, 1],
)

# Well conditioned, so that the lemmas allow a step at which the chain mixes quickly. The noise
# is large enough to carry the iterates across the bend of log cosh.
_MILD_H = [[[1.1, 0.1], [0.1, 0.9]], [[0.9, 0.1], [0.1, 1.1]], [[1.1, 0], [0, 1.1]], [[0.9, 0], [0, 1.1]]]
_MILD_B = [[7, 3], [-5, -3], [2, -4], [0, 6]]
MILD_STEP = 0.08
MILD_QUADRATIC_LOSS = Loss(_MILD_H, _MILD_B, c=[0] * 4)
MILD_LOSS = Loss(_MILD_H, _MILD_B, c=[0.4, 0.4, 0.5, 0.5])

Q_STEP = 0.5
_TRANSITIONS = [[[0.5, 0.5], [0.25, 0.75]], [[0.625, 0.375], [0.5, 0.5]]]
# Both actions are nearly as good, so the greedy action keeps changing. Rewards lie in [0, 1].
TIED_MDP = MDP(_TRANSITIONS, [[0.6, 0.65], [0.35, 0.35]], 0.5, noise=0.2, bounded=True)
# The first action is greedy in every table that a run from Q* can reach, so Q-learning is an LSA.
CLEAR_MDP = MDP(_TRANSITIONS, [[0.9, 0.1], [0.75, 0.1]], 0.5, noise=0.05, bounded=True)
# Reward 1 everywhere attains the bound of A.5.
RICH_MDP = MDP(_TRANSITIONS, np.ones((2, 2)), 0.75)
