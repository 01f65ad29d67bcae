"""The assumptions, in words and in symbols, and our readings of the paper's main text."""

from stepcert_proofs.ledger.provers import at_most
from stepcert_theory.symbols import C, L, S, d, eta, gamma, m

LOSS = "f is m-strongly convex and L-smooth"
SAMPLES = "each sample loss has L-Lipschitz gradients"
NOISE = "the gradient noise has mean 0 and ‖Cov‖ ≤ [[lemma-B.1/noise]] at distance r from θ*"
SHARED = "both runs see the same samples"
MDP = "the MDP is finite, and 0 ≤ γ < 1"
REWARDS = "rewards lie in [0, 1]"
SHORT_Q_STEP = "0 < η ≤ [[lemma-B.3/max-step]]"
LSA = "(Aₜ, bₜ) are independent over t with one law and finite second moments, and A = E Aₜ is invertible"
STATIONARY = "there is a stationary law with a second moment"

CURVATURES = (eta > 0, m > 0, at_most(m, L))
NOISE_CONSTANTS = (C >= 0, S >= 0, d >= 1)
DISCOUNT = (eta > 0, gamma >= 0, gamma < 1)

SGD_READING = (
    "Assumptions 3.3 and 3.4 are in the main text. We read them, from their use in the proofs, "
    "as the assumptions listed here."
)
Q_RANGE_READING = (
    "This takes Theorem 3.3 to allow the steps of Lemma B.3. "
    "If the main text asks for η ≤ 1, nothing is wrong here."
)
LIMIT_READING = "The theorem and its range of steps are in the main text. We state what its proof needs."
