"""The tuned kernels against the plain steps, on the same noise."""

import numpy as np
import pytest

from stepcert_numerics.chains import stationary_law
from stepcert_numerics.models import (
    MDP,
    AsynchronousQ,
    FiniteSum,
    GaussianLSA,
    LinearRegression,
    LogisticRegression,
    Noise,
    OwnStep,
    SampledLSA,
    TableRegression,
    Walk,
    grid_world,
)
from stepcert_numerics.simulation.block import Block
from stepcert_numerics.simulation.noise import NoiseStream

rng = np.random.default_rng(0)
A, b, weights = np.eye(3) + 0.4 * rng.normal(size=(5, 3, 3)), rng.normal(size=(5, 3)), [1, 0, 3, 2, 7]
design = A[0] @ A[0].T
transitions, rewards = rng.dirichlet(np.ones(4), size=(4, 3)), rng.normal(size=(4, 3))
chain = rng.dirichlet(np.ones(5), size=5) * (rng.random((5, 5)) < 0.7) + np.roll(np.eye(5), 1, axis=1)
chain /= chain.sum(axis=1, keepdims=True)
now, then = np.nonzero(chain)
pi = stationary_law(chain, "")
walk = Walk.of(now, then, chain[now, then], pi, now)
EPISODIC = {
    0: {0: [(0.5, 0, -1, False), (0.25, 1, 2, False), (0.25, 1, 5, True)], 1: [(1, 1, 0, False)]},
    1: {0: [(1, 0, 1, False)], 1: [(0.75, 1, 3, True), (0.25, 0, 0, False)]},
}

MODELS = {
    "along a chain": SampledLSA(A, b, pi, walk),
    "rank one along a chain": TableRegression(b, b[:, 0] ** 2, pi, A[:, 0], walk=walk),
    "episodic mdp": MDP(EPISODIC, gamma=0.9),
    "asynchronous grid": AsynchronousQ(grid_world(slip=0.2)),
    "asynchronous episodes": AsynchronousQ(
        MDP(EPISODIC, gamma=0.9, noise=1, bounded=True), [[0.2, 0.8]] * 2, 0
    ),
    "sampled": SampledLSA(A, b, weights),
    "finite sum": FiniteSum(A, b, rng.normal(size=(5, 3)), weights),
    "gaussian": GaussianLSA(A[0], design, A[1:3] / 2, optimum=b[0]),
    "additive": GaussianLSA(A[0], design),
    "linear": LinearRegression(5),
    "linear with a design": LinearRegression(3, noise=0.3, design_covariance=design, coefficients=b[1]),
    "logistic": LogisticRegression(20),
    "saturated logistic": LogisticRegression(3, design_covariance=design, coefficients=[900, -5, 0]),
    "table": TableRegression(b, b[:, 0] ** 2, weights),
    "rank one": TableRegression(b, b[:, 0] ** 2, instruments=A[:, 0]),
    "grid": grid_world(),
    "slippery grid": grid_world(4, slip=0.2),
    "mdp": MDP(transitions, rewards, 0.8, noise=np.abs(rewards)),
    "bounded mdp": MDP(transitions, rewards, 0.8, noise=1, bounded=True, pinned={2: 5.0}),
    "own": OwnStep(lambda theta, z, eta: theta - eta * (np.sin(theta) + z), 3, 3),
}
LOSSES = {
    "logistic table": TableRegression(b, [0, 1, 1, 0, 0.5], loss="logistic", ridge=0.3),
    "poisson table": TableRegression(b / 3, [0, 1, 4, 0, 2], loss="poisson"),
}


@pytest.mark.parametrize("name", MODELS | LOSSES)
def test_kernel_takes_the_plain_step(name):
    model, etas, steps, width = (MODELS | LOSSES)[name], [0.05, 0.2], 25, 32
    starts = np.random.default_rng(1).normal(size=(2, model.dimension, width))
    path = np.empty((2, model.dimension, steps, width))
    Block(model, etas, starts, width, 7, 3).advance(steps, path)

    normals = np.empty((steps, model.normals, width), np.float32)
    uniforms = np.empty((steps, model.uniforms, width))
    NoiseStream(7, 3).fill(normals, uniforms)
    for lane in (0, 5, 15, 16, 31):
        for run, eta in enumerate(etas):
            theta, position = starts[run, :, lane], -1
            for t in range(steps):
                noise = Noise(normals[t, :, lane].astype(float), uniforms[t, :, lane], position)
                theta = model.step(theta, noise, eta)
                if getattr(model, "walk", None):
                    position = model.walk.move(position, noise.uniforms[0])[1]
                np.testing.assert_allclose(path[run, :, t, lane], theta, rtol=1e-12, atol=1e-12)
